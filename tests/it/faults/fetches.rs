//! Fetches that fail on the server.

use super::*;

const SKIPPED: [&str; 2] = ["lint: skipped", "proofgate: success"];

#[tokio::test]
async fn a_passing_failure_does_not_make_a_docs_change_run_everything() {
    for (status, times) in [(503, 1), (404, 2), (502, 5)] {
        let world = World::new(LINT).await;
        world.github.refuse_git(status, times);
        let pr = world.open("typo", &["docs/a.md"]).await;
        assert!(pr.checks().iter().all(|check| !check.is_green()), "{status}");
        world.wait_out_fetch_retries().await;
        assert_eq!(states(&pr.checks()), SKIPPED, "{status}");
        assert!(world.repo.runs().is_empty());
    }
}

#[tokio::test]
async fn a_lasting_failure_is_shown_as_a_wait_and_then_runs_everything() {
    let mut world = World::new(LINT).await;
    world.github.set_git_down(true);
    let pr = world.open("typo", &["docs/a.md"]).await;
    for _ in 0..30 {
        world.wait(SECOND).await;
    }
    assert_ne!(pr.check("proofgate").status, "completed");
    assert!(world.repo.runs().is_empty());

    // A restart does not start the wait anew.
    world.server.restart().await;
    world.wait(SECOND).await;
    assert!(pr.check("proofgate").summary.contains("503"), "{}", pr.check("proofgate").summary);
    assert_ends_green(&world, &pr).await;

    world.github.set_git_down(false);
    world.github.refuse_git(503, 1);
    pr.push(Commit::new().write("docs/b.md", ""));
    world.wait_out_fetch_retries().await;
    assert_eq!(states(&pr.checks()), SKIPPED, "the next push is retried too");
}

#[tokio::test]
async fn a_merge_group_and_a_push_are_retried_too() {
    let policy = format!("{LINT}on: {{ pull_request: {{}}, push: {{ branches: [main] }} }}\n");
    let world = World::new(&policy).await;
    world.repo.push("main", source("first"));
    world.finish_jobs(0).await;
    let pr = world.open("typo", &["docs/a.md"]).await;
    let runs = world.repo.runs().len();

    world.github.set_git_down(true);
    let pushed = world.repo.push("main", Commit::new().write("docs/b.md", ""));
    let group = pr.enqueue();
    world.settle().await;
    world.github.set_git_down(false);
    world.wait(SECOND).await;
    assert_eq!(world.repo.check(&pushed, "proofgate [push]").state(), "success");
    assert_eq!(group.check("proofgate").state(), "success");
    assert_eq!(world.repo.runs().len(), runs);
}
