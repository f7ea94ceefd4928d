//! Pushes are compared with the last commit that was judged, and their jobs always finish.

use std::time::Duration;

use crate::{
    fake::Commit,
    world::{World, states},
};

const RULES: &str = "
version: 1
on:
  push: { branches: [main, 'release/**'] }
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  build: { paths: ['mlir/**'], runner: hosted, run: 'true' }
";

const SKIPPED: [&str; 2] = ["build [push]: skipped", "proofgate [push]: success"];
const WAITING: [&str; 2] = ["build [push]: queued", "proofgate [push]: in_progress"];

fn docs(text: &str) -> Commit {
    Commit::new().write("docs/a.md", text)
}

#[tokio::test]
async fn a_later_push_cancels_nothing() {
    let world = World::new(RULES).await;
    let first = world.repo.push("main", Commit::new().write("mlir/a.cpp", ""));
    world.settle().await;
    let second = world.repo.push("main", docs("new"));
    world.settle().await;
    assert_eq!(states(&world.repo.checks(&first)), WAITING);
    assert_eq!(states(&world.repo.checks(&second)), WAITING);
    assert_eq!(world.repo.live_runs().len(), 1);
    world.finish_jobs(0).await;
    assert_eq!(states(&world.repo.checks(&second)), SKIPPED);
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn a_push_that_was_never_heard_of_is_part_of_the_next() {
    let world = World::new(RULES).await;
    world.repo.push("main", docs("judged"));
    world.settle().await;
    world.repo.push("main", Commit::new().write("mlir/a.cpp", ""));
    world.github.take_deliveries();
    let next = world.repo.push("main", docs("next"));
    world.settle().await;
    assert_eq!(world.repo.check(&next, "build [push]").state(), "queued");
}

#[tokio::test]
async fn a_new_branch_and_a_force_push_run_every_check_and_say_why() {
    let world = World::new(RULES).await;
    let start = world.repo.sha("main");
    let created = world.repo.push("release/1", docs("new"));
    world.settle().await;
    let rewritten = world.repo.commit(&start, docs("rewritten"));
    world.repo.force_push("release/1", &rewritten);
    world.settle().await;
    for (commit, why) in [(created, "new"), (rewritten, "rewrote")] {
        assert_eq!(states(&world.repo.checks(&commit)), WAITING);
        let summary = world.repo.check(&commit, "proofgate [push]").summary;
        assert!(summary.contains(why), "{summary}");
    }
}

#[tokio::test]
async fn a_push_from_a_commit_that_is_gone_runs_every_check() {
    let world = World::new(RULES).await;
    let pushed = world.repo.push("release/1", docs("new"));
    for mut delivery in world.github.take_deliveries() {
        delivery.payload["before"] = "1".repeat(40).into();
        world.github.deliver(&delivery, &world.server.webhook_url()).await;
    }
    world.settle().await;
    assert_eq!(states(&world.repo.checks(&pushed)), WAITING);
    let summary = world.repo.check(&pushed, "proofgate [push]").summary;
    assert!(summary.contains("rewrote"), "{summary}");
}

#[tokio::test]
async fn installing_tagging_and_deleting_start_nothing() {
    let world = World::new(RULES).await;
    world.repo.push("topic", Commit::new().write("mlir/a.cpp", ""));
    world.repo.tag("v1", &world.repo.sha("topic"));
    world.repo.delete_branch("topic");
    world.wait(Duration::from_mins(5)).await;
    assert!(world.repo.check_history().is_empty());
}
