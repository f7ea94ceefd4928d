//! What GitHub gets wrong for a moment is tried again, with no person's help.

use super::{
    GREEN, LINT, TEAM_WORKFLOW, assert_ends_green, dispatched, source, with_team_workflow,
};
use crate::{
    fake::{Artifact, Commit, Fault},
    support::{MINUTE, SECOND},
    world::{World, finish, report, result_of, states},
};

#[tokio::test]
async fn an_artifact_that_is_late_or_comes_corrupt_is_fetched_again() {
    for is_late in [true, false] {
        let (world, pr, run) = dispatched().await;
        if is_late {
            run.finish("success", Vec::new());
        } else {
            finish(&run, 0);
            run.corrupt_artifacts();
        }
        world.settle().await;
        world.wait(20 * SECOND).await;
        assert_ne!(pr.check("lint").status, "completed");

        if is_late {
            run.upload(result_of(&run, 0, &[]))
        } else {
            run.corrupt_artifacts()
        }
        world.wait(20 * SECOND).await;
        assert_eq!(states(&pr.checks()), GREEN);
    }
}

#[tokio::test]
async fn an_artifact_that_stays_corrupt_is_unknown() {
    let (world, pr, run) = dispatched().await;
    finish(&run, 0);
    run.corrupt_artifacts();
    world.settle().await;
    world.wait(MINUTE).await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
    assert!(pr.check("lint").summary.contains("does not match its digest"));
}

#[tokio::test]
async fn a_forbidden_dispatch_is_tried_for_five_minutes() {
    for passes in [true, false] {
        let world = World::new(LINT).await;
        world.github.fault_always(Fault::FailBefore(403), |it| it.is("POST", "/dispatches"));
        let pr = world.open("tidy", &["src/a.c"]).await;
        world.wait(4 * MINUTE).await;
        assert_eq!(pr.check("lint").state(), "queued");

        if passes {
            world.github.clear_faults();
        }
        world.wait(MINUTE).await;
        if passes {
            assert_ends_green(&world, &pr).await;
        } else {
            assert!(pr.check("lint").title.contains("GitHub refused to start"));
        }
    }
}

#[tokio::test]
async fn a_comment_that_gets_a_422_is_posted_later() {
    let (world, pr, run) = dispatched().await;
    world.github.fault_once("POST", "/comments", Fault::FailBefore(422));
    finish(&run, 1);
    world.settle().await;
    assert_eq!(pr.check("lint").state(), "failure");
    world.wait(5 * SECOND).await;
    assert!(report(&pr).unwrap().contains("1 failed"));
}

#[tokio::test]
async fn a_run_that_is_not_queued_yet_is_cancelled_once_it_is() {
    let (world, pr, run) = dispatched().await;
    run.stay_unqueued_until(world.clock.now() + 10 * SECOND);
    pr.push(source("more"));
    world.settle().await;
    assert!(run.is_live());
    for _ in 0..4 {
        world.wait(5 * SECOND).await;
    }
    assert!(!run.is_live());
}

#[tokio::test]
async fn a_named_job_counts_while_its_run_is_still_queued() {
    let policy = "version: 1\nchecks: { team: { workflow: { file: team.yml, job: build, inputs: { sha: '${{ head.sha }}' } } } }";
    let files = Commit::new().write(".github/workflows/team.yml", TEAM_WORKFLOW);
    let world = World::with(policy, files, &[]).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    let run = world.repo.runs().remove(0);
    run.finish_job("build", "success");
    run.add_waiting_job("gpu");
    world.wait(MINUTE).await;
    assert_eq!(pr.check("team").state(), "success");
}

#[tokio::test]
async fn a_named_job_waits_for_reports_that_are_listed_only_after_its_run() {
    let policy = "version: 1\nchecks: { team: { tests: { head-reports: [out/r.xml] }, \
                  workflow: { file: team.yml, job: build, inputs: { sha: '${{ head.sha }}' } } } }";
    let files = Commit::new().write(".github/workflows/team.yml", TEAM_WORKFLOW);
    let world = World::with(policy, files, &[]).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    let run = world.repo.runs().remove(0);
    run.finish_job("build", "success");
    for _ in 0..3 {
        world.wait(20 * MINUTE).await;
    }
    run.finish(
        "success",
        vec![Artifact::new("out").file("r.xml", "<testsuite><testcase name='t'/></testsuite>")],
    );
    world.settle().await;
    assert_eq!(pr.check("team").state(), "success");
}

#[tokio::test]
async fn a_failure_outranks_the_siblings_that_it_cancelled() {
    for (first, expected) in [("failure", "failure"), ("success", "cancelled")] {
        let world = with_team_workflow("", &[]).await;
        let pr = world.open("tidy", &["src/a.c"]).await;
        let run = world.repo.runs().remove(0);
        run.finish_job("build (a)", first);
        run.finish("cancelled", Vec::new());
        world.settle().await;
        assert_eq!(pr.check("team").state(), expected);
    }
}
