//! What people, runners and time do to a run behind the server's back.

use super::*;

#[tokio::test]
async fn a_persons_cancellation_stays() {
    let (mut world, pr, run) = dispatched().await;
    run.cancel();
    world.settle().await;
    world.server.restart().await;
    pr.edit_title("Another title");
    world.wait(120 * MINUTE).await;
    assert_eq!(states(&pr.checks()), ["lint: cancelled", "proofgate: cancelled"]);
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn a_rerun_from_the_actions_page_is_judged_by_its_own_results() {
    let (world, pr, run) = dispatched().await;
    assert_ends_green(&world, &pr).await;
    run.rerun("writer");
    run.start();
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["lint: in_progress", "proofgate: in_progress"]);

    // The first attempt's artifact is still listed, and must not stand in.
    run.finish("success", Vec::new());
    world.wait_out_late_artifacts().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");

    run.rerun("writer");
    assert_ends_green(&world, &pr).await;
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn of_two_attempts_that_both_ended_unheard_the_later_counts() {
    let (world, pr, run) = dispatched().await;
    finish(&run, 0);
    world.clock.advance(SECOND);
    run.rerun("writer");
    finish(&run, 1);
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["lint: failure", "proofgate: failure"]);
    assert!(!world.repo.check_history().iter().any(|write| write.is_green()));
}

#[tokio::test]
async fn a_run_that_ignores_its_cancellation_is_forced_and_keeps_its_slot_until_then() {
    let world = World::new(&with_slots(1)).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    let stubborn = world.repo.runs().remove(0);
    stubborn.start();
    stubborn.ignore_cancel();
    pr.push(source("again"));
    world.settle().await;
    world.wait(5 * MINUTE).await;
    assert_eq!((stubborn.state(), world.repo.runs().len()), ("in_progress".into(), 1));

    world.wait(2 * MINUTE).await;
    assert_eq!(stubborn.state(), "cancelled");
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn an_artifact_that_expired_before_it_was_read_is_unknown() {
    let (world, pr, run) = dispatched().await;
    finish(&run, 0);
    run.expire_artifacts();
    world.settle().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
    assert!(pr.check("lint").summary.contains("expired"));
}

#[tokio::test]
async fn a_verdict_outlives_its_artifact_and_its_run() {
    let (mut world, pr, run) = dispatched().await;
    assert_ends_green(&world, &pr).await;
    let before = pr.check("lint").summary;
    run.delete();
    world.server.restart().await;
    pr.close();
    world.wait(MINUTE).await;
    pr.reopen();
    world.wait(MINUTE).await;
    assert_eq!(states(&pr.checks()), GREEN);
    assert_eq!(pr.check("lint").summary, before);
}

#[tokio::test]
async fn a_run_that_is_deleted_midway_is_unknown() {
    let (world, pr, run) = dispatched().await;
    run.delete();
    world.wait(6 * MINUTE).await;
    world.wait(2 * MINUTE).await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
}

#[tokio::test]
async fn a_result_that_cannot_be_downloaded_is_unknown_after_half_an_hour() {
    let (world, pr, run) = dispatched().await;
    world
        .github
        .fault_always(Fault::FailBefore(503), |request| request.path.starts_with("/blobs/"));
    finish(&run, 0);
    world.settle().await;
    world.wait(20 * MINUTE).await;
    assert_eq!(pr.check("proofgate").state(), "in_progress");
    world.wait(11 * MINUTE).await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
}

#[tokio::test]
async fn a_pull_request_that_github_hides_gives_its_slot_back() {
    let world = World::new(&with_slots(1)).await;
    world.open("spam", &["src/a.c"]).await;
    let honest = world.open("honest", &["src/b.c"]).await;
    world.github.fault_always(Fault::FailBefore(404), |request| request.is("GET", "/pulls/1"));
    for _ in 0..7 {
        world.wait(MINUTE).await;
    }
    assert_eq!(world.repo.runs()[0].state(), "cancelled");
    assert_ends_green(&world, &honest).await;
}
