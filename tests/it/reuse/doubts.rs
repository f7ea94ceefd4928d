//! What speaks against a pass, though the files are the same.

use super::stories::{runs_after, write};
use crate::{
    exec::rig::RUN_SUITE,
    fake::{Commit, Pr},
    stories::shards::SHARDED_SUITE,
    support::{DAY, MINUTE},
    world::{World, finish},
};

const HEADER: &str = "
version: 1
on: { pull_request: {}, push: { branches: [main] } }
runners: { gpu: { labels: [gpu] } }
checks:
";
const UNIT: &str = "  unit: { checkout: [src], reuse: true, runner: gpu, run: 'true' }\n";

/// A job with `LIST=bad.txt` has a failure.
const SUITE: &str = "  unit: { checkout: [src], reuse: true, runner: gpu, run: 'cd src; sh run $LIST', \
                     tests: { reports: [src/lit.json] } }\n";

async fn world(checks: &str) -> World {
    let files = write("src/run", SHARDED_SUITE)
        .write("src/suite.txt", "a PASS\nb PASS\n")
        .write("src/bad.txt", "a FAIL\nb PASS\n");
    World::with(&format!("{HEADER}{checks}"), files, &[]).await
}

async fn passed(checks: &str) -> (World, Pr) {
    let world = world(checks).await;
    let pr = world.open("work", &["src/b"]).await;
    world.run_jobs().await;
    (world, pr)
}

#[tokio::test]
async fn a_pass_is_reused_only_once_the_needs_are_met() {
    let smoke = "  smoke: { required: false, runner: gpu, run: 'true' }\n";
    let checks = format!("{smoke}{}", UNIT.replace("reuse:", "needs: [smoke], reuse:"));
    for (exit, title) in [(0, "Reused: Passed"), (1, "smoke")] {
        let (world, pr) = passed(&checks).await;
        assert!(runs_after(&world, &pr, Commit::new()).await);
        assert_eq!(pr.check("unit").title, "Waiting for smoke");
        world.finish_jobs(exit).await;
        assert!(pr.check("unit").title.contains(title));
        assert_eq!(pr.check("proofgate").is_green(), exit == 0);
    }
}

#[tokio::test]
async fn the_pass_of_a_job_that_is_carried_over_waits_for_the_needs_too() {
    let smoke = "  smoke: { required: false, runner: gpu, run: 'true' }\n";
    let checks = format!("{smoke}{}", UNIT.replace("reuse:", "needs: [smoke], reuse:"));
    for exit in [0, 1] {
        let world = world(&checks).await;
        let pr = world.open("work", &["src/b"]).await;
        finish(&world.live("smoke"), 0);
        world.settle().await;
        assert!(runs_after(&world, &pr, Commit::new()).await);
        finish(&world.live("unit"), 0);
        world.settle().await;
        assert_eq!(pr.check("unit").title, "Waiting for smoke");
        world.finish_jobs(exit).await;
        assert_eq!(pr.check("proofgate").is_green(), exit == 0);
        assert_eq!(world.works(), ["smoke", "unit", "smoke"]);
    }
}

#[tokio::test]
async fn a_fresh_run_outlives_a_push_and_decides() {
    let (world, pr) = passed(UNIT).await;
    world.say(&pr, "writer", "/test unit").await;
    assert!(!runs_after(&world, &pr, write("docs/a", "")).await);
    world.finish_jobs(1).await;
    assert_eq!(pr.check("unit").state(), "failure");
}

#[tokio::test]
async fn a_time_out_and_a_lost_runner_take_the_pass_back() {
    for ending in ["timed_out", "lost", "hang"] {
        let (world, pr) = passed(UNIT).await;
        world.say(&pr, "writer", "/test unit").await;
        match ending {
            "lost" => {
                while let Some(run) = world.repo.live_runs().first() {
                    run.lose_runner("failure");
                    world.settle().await;
                }
            }
            "hang" => {
                world.live("unit").start();
                world.settle().await;
                world.wait(MINUTE * 60 * 8).await;
            }
            _ => world.live("unit").finish(ending, Vec::new()),
        }
        world.settle().await;
        assert!(runs_after(&world, &pr, write("docs/a", "")).await, "{ending}");
    }
}

#[tokio::test]
async fn a_failure_in_the_queue_takes_the_pull_requests_pass_back() {
    let (world, pr) = passed(UNIT).await;
    let group = pr.enqueue();
    world.wait(MINUTE).await;
    world.repo.rerun_check("writer", &group.check("unit"));
    world.finish_jobs(1).await;
    group.dequeue();
    world.repo.push("main", write("docs/a", ""));
    world.finish_jobs(0).await;
    let group = pr.enqueue();
    world.settle().await;
    assert!(!group.check("unit").is_green());
    assert_eq!(world.repo.live_runs().len(), 1);
}

#[tokio::test]
async fn a_nightly_failure_takes_passes_back_under_any_flags() {
    let header = HEADER.replace("[main] }", "[main] }, schedule: [{ cron: '0 3 * * *' }]");
    let policy = format!("{header}{UNIT}flags: {{ tools: ['tools/**'] }}\n");
    let world = World::with(&policy, write("src/a", ""), &[]).await;
    for file in ["src/b", "src/c"] {
        world.repo.push("main", write(file, ""));
        world.finish_jobs(0).await;
    }
    assert_eq!(world.open("early", &["docs/a"]).await.check("unit").title, "Reused: Passed");
    world.wait(MINUTE * 60).await;
    world.wait(MINUTE * (14 * 60 + 1)).await;
    assert_eq!(world.repo.live_runs().len(), 1);
    world.finish_jobs(1).await;
    assert!(!world.open("late", &["docs/a"]).await.check("unit").is_green());
}

#[tokio::test]
async fn excused_failures_speak_against_an_older_pass() {
    let world = world(SUITE).await;
    world.repo.push("main", write("src/x", ""));
    world.run_jobs().await;
    world.wait(MINUTE).await;
    let pr = world.open("work", &["docs/a"]).await;
    world.say(&pr, "writer", "/test unit").await;
    world.repo.live_runs()[0].execute_with(&[("LIST", "bad.txt")]);
    world.settle().await;
    assert!(pr.check("unit").summary.contains("only the files in the check's `checkout`"));
    let group = pr.enqueue();
    world.settle().await;
    group.merge();
    world.settle().await;
    assert!(!world.repo.check(&group.head, "unit [push]").is_green());
}

#[tokio::test]
async fn a_pass_without_some_reports_does_not_hide_their_removal() {
    let run =
        "cd src; sh run; cp lit.json cpu.json; [ ! -f gpu ] || sed s/::/G::/ lit.json >gpu-1.json";
    let checks = format!(
        "  unit: {{ checkout: [src], reuse: true, runner: gpu, run: '{run}', \
         tests: {{ reports: [src/cpu.json, 'src/gpu-*.json'] }} }}\n"
    );
    let files = write("src/run", RUN_SUITE).write("src/suite.txt", "a PASS\n");
    let world = World::with(&format!("{HEADER}{checks}"), files, &[]).await;
    for file in ["src/x", "src/gpu"] {
        let pushed = world.repo.push("main", write(file, ""));
        world.run_jobs().await;
        assert!(world.repo.check(&pushed, "unit [push]").is_green());
    }
    let pr = world.repo.open_pr("revert", Commit::new().delete("src/gpu"));
    world.run_jobs().await;
    assert_eq!(pr.check("unit").state(), "failure");
}

#[tokio::test]
async fn a_pass_expires_with_the_build_that_it_got() {
    let build = "  build: { checkout: [src], reuse: { max-age: 1d }, runner: gpu, run: cp -r src out, \
                 outputs: [out] }\n";
    let (world, pr) =
        passed(&format!("{build}{}", UNIT.replace("reuse:", "needs: [build], reuse:"))).await;
    world.wait(DAY * 2).await;
    pr.push(write("docs/a", ""));
    world.run_jobs().await;
    assert_eq!(world.works(), ["build", "unit", "build", "unit"]);
}
