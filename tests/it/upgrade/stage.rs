//! Plays the story. While recording, a server takes its turns and its writes to GitHub are noted.
//! Afterwards the notes stand in for it, and bring a new fake GitHub to the same state.

use std::{cell::RefCell, collections::VecDeque, time::Duration};

use proofgate::internals::Clock;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    fake::{GitHub, Repo, Request, send},
    support::SECOND,
    world::Server,
};

/// The story fails a request with this status only after it has had its effect.
pub const ANSWER_LOST: u16 = 502;

#[derive(Serialize, Deserialize)]
pub struct Write {
    method: String,
    path: String,
    body: Value,
}

pub struct Stage {
    pub github: GitHub,
    pub repo: Repo,
    pub clock: Clock,
    /// Only while recording.
    pub server: Option<Server>,
    /// The server's writes in each of its turns.
    pub turns: RefCell<VecDeque<Vec<Write>>>,
}

impl Stage {
    pub fn new(turns: VecDeque<Vec<Write>>) -> Self {
        let clock = Clock::manual("2026-03-02T12:00:00Z".parse().unwrap());
        let github = GitHub::start(clock.clone());
        let repo = github.create_repo("acme/compiler");
        Self { github, repo, clock, server: None, turns: turns.into() }
    }

    /// The server's turn, a second later.
    pub async fn settle(&self) {
        self.wait(SECOND).await;
    }

    pub async fn wait(&self, time: Duration) {
        self.turn(time, async |server| {
            while self.github.deliver_all(&server.webhook_url()).await + server.drain().await > 0 {}
        })
        .await;
    }

    /// A turn in which the server hears nothing of what its own writes bring about.
    pub async fn deaf_turn(&self) {
        self.turn(SECOND, async |server| {
            self.github.deliver_all(&server.webhook_url()).await;
            server.drain().await;
        })
        .await;
        self.github.take_deliveries();
    }

    /// Calls the API as the App.
    pub fn send(&self, method: &str, path: &str, body: &Value) {
        let headers = [("authorization", format!("Bearer {}", self.repo.installation().token()))];
        let url = format!("{}{path}", self.github.api_url());
        let answer = send(method, &url, &headers, body.to_string().as_bytes()).unwrap();
        assert!(answer.status < 300, "{method} {path}: {answer:?}");
    }

    /// For what leaves traces in the database alone.
    pub async fn on_server(&self, act: impl AsyncFnOnce(&Server)) {
        if let Some(server) = &self.server {
            act(server).await;
        }
    }

    async fn turn(&self, after: Duration, work: impl AsyncFnOnce(&Server)) {
        self.clock.advance(after);
        let Some(server) = &self.server else { return self.replay_turn() };
        let earlier = self.github.requests().len();
        work(server).await;
        let writes = self.github.requests().into_iter().skip(earlier).filter_map(effective_write);
        self.turns.borrow_mut().push_back(writes.collect());
    }

    fn replay_turn(&self) {
        self.github.clear_faults();
        for Write { method, path, body } in self.turns.borrow_mut().pop_front().unwrap() {
            self.send(&method, &path, &body);
        }
        self.github.take_deliveries();
    }
}

fn effective_write(Request { method, path, mut body, status, .. }: Request) -> Option<Write> {
    let had_effect = matches!(status, Some(200..300 | ANSWER_LOST));
    if method == "GET" || !path.starts_with("/repos/") || !had_effect {
        return None;
    }
    // The database has the summaries already, and they would triple the notes.
    if let Some(summary) = body.pointer_mut("/output/summary") {
        *summary = "…".into();
        body.as_object_mut()?.remove("details_url");
    }
    Some(Write { method, path, body })
}
