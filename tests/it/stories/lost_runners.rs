//! A job whose machine goes away is sent again. One that fails, or is cancelled, is not.

use crate::{
    fake::Commit,
    world::{World, finish, result_of},
};

const POLICY: &str = "
version: 1
runners: { gpu: { labels: [gpu] } }
checks: { unit: { runner: gpu, run: ./test } }
";

#[tokio::test]
async fn a_lost_job_is_sent_again_and_the_check_says_so() {
    for conclusion in ["failure", "cancelled"] {
        let world = World::new(POLICY).await;
        let pr = world.open("work", &["a"]).await;
        world.live("unit").lose_runner(conclusion);
        world.finish_jobs(0).await;
        assert_eq!(pr.check("unit").title, "Passed (sent again after a lost runner)");
        assert!(world.repo.check_history().iter().all(|write| write.state() != "failure"));
    }
}

#[tokio::test]
async fn a_job_that_keeps_losing_its_runner_ends_as_unknown_until_someone_asks() {
    let world = World::new(POLICY).await;
    let pr = world.open("work", &["a"]).await;
    for asked in [1, 2] {
        while let Some(run) = world.repo.live_runs().first() {
            run.lose_runner("failure");
            world.settle().await;
        }
        assert_eq!(world.repo.runs().len(), 3 * asked);
        assert!(pr.check("unit").title.starts_with("Unknown. A runner with gpu was lost"));
        world.say(&pr, "writer", "/retest").await;
    }
}

#[tokio::test]
async fn a_failure_and_a_cancellation_are_never_sent_again() {
    let world = World::new(POLICY).await;
    let mut pulls = Vec::new();
    for name in ["fails", "cancelled", "no-image", "saved"] {
        pulls.push(world.open(name, &[name]).await);
    }
    let runs = world.repo.runs();
    finish(&runs[0], 1);
    runs[1].start();
    runs[1].cancel();
    runs[2].finish_job_after("exec", &[("Initialize containers", "failure")], "failure");
    runs[2].finish("failure", Vec::new());
    // The runner goes away only after the failure has been uploaded.
    runs[3].upload(result_of(&runs[3], 1, &[]));
    runs[3].lose_runner("failure");
    world.wait_out_late_artifacts().await;

    assert_eq!(world.repo.runs().len(), 4);
    let states: Vec<_> = pulls.iter().map(|pr| pr.check("unit").state().to_owned()).collect();
    assert_eq!(states, ["failure", "cancelled", "failure", "failure"]);
}

#[tokio::test]
async fn a_teams_workflow_is_sent_again_unless_another_of_its_jobs_has_really_failed() {
    let policy = "version: 1\nchecks:
  own: { workflow: { file: own.yml, inputs: { head: '${{ head.sha }}' } } }";
    let workflow = "on: { workflow_dispatch: { inputs: { head: {} } } }
jobs: { a: { runs-on: x, steps: [{ run: a }] }, b: { runs-on: x, steps: [{ run: b }] } }";
    for (first_job, runs) in [("success", 2), ("failure", 1)] {
        let world =
            World::with(policy, Commit::new().write(".github/workflows/own.yml", workflow), &[])
                .await;
        world.open("work", &["a"]).await;
        let run = &world.repo.runs()[0];
        run.finish_job_after("a", &[("Test", first_job)], first_job);
        run.lose_runner("failure");
        world.settle().await;
        assert_eq!(world.repo.runs().len(), runs);
    }
}
