//! `/metrics` and `/healthz`

use super::*;

async fn get(world: &World, path: &str, token: Option<&str>) -> (u16, String) {
    let headers = Vec::from_iter(token.map(|token| ("authorization", format!("Bearer {token}"))));
    let answer = ask("GET", format!("{}{path}", world.server.url), headers, Vec::new()).await;
    (answer.status, String::from_utf8(answer.body).unwrap())
}

#[tokio::test]
async fn metrics_are_private_unless_configured() {
    let closed = World::new(LINT).await;
    assert_eq!(get(&closed, "/metrics", Some("")).await.0, 401);
    let settings = [("metrics_token", "hush"), ("metrics_public", "true")];
    let guarded = World::with(LINT, Commit::new(), &settings).await;
    for (token, status) in [(None, 401), (Some("hus"), 401), (Some("hush"), 200)] {
        assert_eq!(get(&guarded, "/metrics", token).await.0, status);
    }
}

#[tokio::test]
async fn metrics_show_lag_queues_verdicts_and_quota() {
    let policy = with_slots(1);
    let world = World::with(&policy, Commit::new(), &[("metrics_public", "true")]).await;
    for branch in ["first", "second", "third"] {
        world.open(branch, &["src/a.c"]).await;
        world.clock.advance(SECOND);
    }
    finish(&world.repo.runs()[0], 1);
    world.settle().await;
    world.repo.runs()[1].start();
    world.settle().await;
    world.repo.open_pr("unread", source(""));
    world.github.deliver_all(&world.server.webhook_url()).await;
    world.clock.advance(7 * SECOND);

    let (_, text) = get(&world, "/metrics", None).await;
    let runner = r#"{repository="acme/compiler",runner="hosted"}"#;
    let installation = world.repo.installation();
    let (id, left) = (installation.id, 5000 - installation.counted_calls());
    for sample in [
        "inbox_lag_seconds 7.0".into(),
        "decision_seconds_count 3".into(),
        format!("queue_depth{runner} 1"),
        format!("running_jobs{runner} 1"),
        format!("queue_wait_seconds_sum{runner} 5.0"),
        r#"verdicts_total{verdict="fail"} 1"#.into(),
        format!(r#"github_quota_remaining{{installation="{id}"}} {left}"#),
    ] {
        assert!(text.contains(&format!("\nproofgate_{sample}\n")), "no {sample} in:\n{text}");
    }
}

#[tokio::test]
async fn health_notices_a_silent_worker_and_a_dead_database() {
    let world = World::new(LINT).await;
    assert_eq!(get(&world, "/healthz", None).await, (200, "ok\n".into()));
    world.clock.advance(2 * MINUTE);
    assert_eq!(get(&world, "/healthz", None).await.0, 503);
    world.settle().await;
    assert_eq!(get(&world, "/healthz", None).await.0, 200);
    world.server.engine.store.close().await;
    assert_eq!(get(&world, "/healthz", None).await.0, 503);
}
