//! Messages to Slack, which a loopback server plays.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{Json, Router, extract::State, http::StatusCode, routing::post};
use insta::assert_snapshot;
use serde_json::Value;

use super::nights::{Nightly, POLICY};
use crate::{
    fake::{Artifact, Commit},
    support::{DAY, serve},
    world::{Binary, installed_repo, steady},
};

#[derive(Clone, Default)]
pub struct Slack {
    /// The statuses of the next answers; after them, 200.
    refusals: Arc<Mutex<VecDeque<StatusCode>>>,
    taken: Arc<Mutex<Vec<String>>>,
}

impl Slack {
    pub async fn start() -> (Self, String) {
        let receive = async |State(slack): State<Self>, Json(body): Json<Value>| {
            let refusal = slack.refusals.lock().unwrap().pop_front();
            refusal.unwrap_or_else(|| {
                let text = body["blocks"][0]["text"]["text"].as_str().unwrap();
                slack.taken.lock().unwrap().push(text.into());
                StatusCode::OK
            })
        };
        let slack = Self::default();
        let router = Router::new().route("/hook/s3cret", post(receive)).with_state(slack.clone());
        (slack, serve(router).await + "/hook/s3cret")
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.taken.lock().unwrap())
    }
}

#[tokio::test]
async fn each_night_is_told_once_however_it_ends() {
    let (slack, url) = Slack::start().await;
    let mut nightly = Nightly::new(&[("slack_webhook_url", &url)]).await.seasoned().await;
    nightly.night(100.0).await;
    nightly.night(120.0).await;
    nightly.measure(120.0).await;
    nightly.dusk().await;
    nightly.repo.live_runs()[0].finish("failure", vec![]);
    nightly.dusk().await;
    nightly.wait(DAY / 2 + Duration::from_mins(1)).await;
    assert_snapshot!(steady(&slack.take().join("\n\n")));

    nightly.server.database().execute("UPDATE work_items SET due_at = 0").await;
    nightly.0.server.restart().await;
    nightly.settle().await;
    assert_eq!(slack.take(), [""; 0]);
}

#[tokio::test]
async fn a_push_is_told_only_as_a_regression_and_its_names_stay_text() {
    let (slack, url) = Slack::start().await;
    let policy = POLICY.replace("manual: {}", "push: {}");
    let nightly = Nightly::under(&policy, &[("slack_webhook_url", &url)]).await;
    for millis in [100.0, 100.0, 100.0, 100.0, 120.0] {
        nightly.commit("main");
        nightly.settle().await;
        let results = super::results(millis).replace("link", "<!channel> `a` & b");
        let artifact = || vec![Artifact::new("sweep").file("results.json", &results)];
        while let Some(run) = nightly.repo.live_runs().first() {
            run.finish("success", artifact());
            nightly.settle().await;
        }
    }
    let told = slack.take();
    assert!(
        matches!(&told[..], [it] if it.contains("`&lt;!channel&gt; 'a' &amp; b|compileInner` regressed")),
        "{told:?}"
    );
}

#[tokio::test]
async fn a_message_is_repeated_only_while_slack_is_busy() {
    let (slack, url) = Slack::start().await;
    let nightly = Nightly::new(&[("slack_webhook_url", &url)]).await.seasoned().await;
    for (status, arrives) in [(503, 1), (429, 1), (404, 0)] {
        slack.refusals.lock().unwrap().push_back(status.try_into().unwrap());
        assert!(nightly.night(100.0).await.is_green());
        nightly.wait(Duration::from_mins(1)).await;
        nightly.wait(Duration::from_mins(10)).await;
        assert_eq!(slack.take().len(), arrives, "{status}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_webhooks_address_stays_out_of_the_log() {
    let (slack, url) = Slack::start().await;
    slack.refusals.lock().unwrap().extend([StatusCode::BAD_GATEWAY, StatusCode::NOT_FOUND]);
    let github = crate::fake::GitHub::start(proofgate::internals::Clock::System);
    installed_repo(&github, POLICY, Commit::new());
    let data = tempfile::tempdir().unwrap();
    let settings =
        [("slack_webhook_url", url.as_str()), ("log", "trace"), ("sweep_interval", "200ms")];
    let server = Binary::start(&github, data.path(), &settings);
    let database = crate::world::Database::of(data.path());
    let is_swept = || github.requests().iter().any(|it| it.is("GET", "/git/ref/heads/main"));
    server.until(&github, || is_swept().then_some(())).await;
    database.execute(
        "INSERT INTO notices SELECT work_key, 'story', repo_id, 0, '{}' FROM work_items WHERE work_key LIKE '%/sweep';
         INSERT INTO work_items (work_key, repo_id, times_enqueued, due_at, priority, updated_at)
         SELECT CAST(id AS TEXT) || '/history', id, 1, 0, 0, 0 FROM repositories",
    ).await;
    let log = server
        .until(&github, || Some(server.log()).filter(|log| log.contains("Slack refused")))
        .await;
    assert!(log.contains("Slack answered 502") && !log.contains("s3cret"));
}
