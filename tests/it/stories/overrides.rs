//! An override records who and why, and lasts for one head and one target.

use std::time::Duration;

use insta::assert_snapshot;

use crate::{
    fake::{Commit, Pr},
    world::{World, report, shown, states},
};

const RULES: &str = r#"
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  build: { paths: ['src/**'], runner: hosted, run: 'false' }
  speed:
    paths: [time]
    runner: hosted
    run: |
      echo "[{\"name\": \"parse\", \"unit\": \"ms\", \"value\": $(cat time)}]" > out.json
    benchmark: { reports: [out.json] }
"#;

async fn failing(policy: &str, commit: Commit) -> (World, Pr) {
    let world = World::with(policy, Commit::new().write("time", "100"), &[]).await;
    let pr = world.repo.open_pr("work", commit);
    world.run_jobs().await;
    assert!(!pr.check("proofgate").is_green());
    (world, pr)
}

fn code() -> Commit {
    Commit::new().write("src/a.c", "")
}

#[tokio::test]
async fn an_admin_overrides_a_failure_for_this_head_only() {
    let (world, pr) = failing(RULES, code()).await;
    assert!(world.say(&pr, "writer", "/override build it is fine").await.contains("admin"));
    assert!(
        world.say(&pr, "admin", "/override biuld typo").await.contains("Did you mean `build`?")
    );
    assert_eq!(pr.check("proofgate").state(), "failure");

    world.say(&pr, "admin", "/override build the runner's disk is full, @team").await;
    assert_eq!(states(&pr.checks()), ["build: success", "proofgate: success", "speed: skipped"]);
    assert_snapshot!(shown(&pr.check("build")));
    assert!(report(&pr).unwrap().contains("`the runner's disk is full, @team`"));

    pr.push(Commit::new().write("src/b.c", ""));
    world.run_jobs().await;
    assert_eq!(pr.check("proofgate").state(), "failure");
}

#[tokio::test]
async fn an_override_does_not_follow_a_new_target() {
    let (world, pr) = failing(RULES, code()).await;
    world.say(&pr, "admin", "/override proofgate urgent").await;
    assert_eq!(states(&pr.checks()), ["build: failure", "proofgate: success", "speed: skipped"]);
    world.repo.push("release", Commit::new().write("notes", ""));
    pr.retarget("release");
    world.run_jobs().await;
    assert_eq!(pr.check("proofgate").state(), "failure");
}

#[tokio::test]
async fn an_override_that_arrives_after_a_push_is_not_for_the_new_head() {
    let (world, pr) = failing(RULES, code()).await;
    pr.comment("admin", "/override proofgate urgent");
    world.clock.advance(Duration::from_secs(5));
    pr.push(Commit::new().write("src/b.c", "unseen"));
    world.run_jobs().await;
    assert_eq!(pr.check("proofgate").state(), "failure");
    assert!(pr.app_comments().iter().any(|reply| reply.body.contains("say it again")));
}

#[tokio::test]
async fn the_roll_up_can_be_overridden_under_an_invalid_policy() {
    let (world, pr) = failing(&format!("override: write\n{RULES}  oops: 1\n"), code()).await;
    world.say(&pr, "writer", "/override proofgate this mends it").await;
    assert_eq!(states(&pr.checks()), ["proofgate: action_required"]);
    world.say(&pr, "admin", "/override proofgate this mends it").await;
    assert_eq!(states(&pr.checks()), ["proofgate: success"]);
}

#[tokio::test]
async fn the_policy_can_let_writers_override() {
    let (world, pr) = failing(&format!("override: write\n{RULES}"), code()).await;
    world.say(&pr, "writer", "/override build known").await;
    assert_eq!(pr.check("proofgate").state(), "success");
}

#[tokio::test]
async fn a_writer_accepts_a_regression_by_command_or_by_button() {
    let (world, pr) = failing(RULES, Commit::new().write("time", "150")).await;
    world.say(&pr, "writer", "/override speed worth it").await;
    assert_eq!(pr.check("proofgate").state(), "success");

    pr.push(Commit::new().write("time", "160"));
    world.run_jobs().await;
    pr.press("visitor", "speed", "Accept regression");
    world.settle().await;
    assert_eq!(pr.check("proofgate").state(), "failure");
    pr.press("writer", "speed", "Accept regression");
    world.settle().await;
    assert_eq!(pr.check("proofgate").state(), "success");
}

#[tokio::test]
async fn a_writer_cannot_accept_a_benchmark_that_is_broken() {
    let (world, pr) = failing(RULES, Commit::new().write("time", "not a number")).await;
    assert!(world.say(&pr, "writer", "/override speed worth it").await.contains("admin"));
    assert_eq!(pr.check("proofgate").state(), "failure");
}

#[tokio::test]
async fn a_regression_does_not_let_a_writer_accept_a_broken_benchmark_beside_it() {
    let policy = RULES.replace(
        r#"$(cat time)}]""#,
        r#"$(cat time)}, {\"name\": \"link\", \"unit\": \"ms\", \"value\": $(cat link || echo 1)}]""#,
    );
    let (world, pr) =
        failing(&policy, Commit::new().write("time", "150").write("link", "null")).await;
    assert!(pr.check("speed").title.contains("regressed"));
    assert!(world.say(&pr, "writer", "/override speed worth it").await.contains("admin"));
    assert_eq!(pr.check("proofgate").state(), "failure");
}
