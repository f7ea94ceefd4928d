//! A request that may have had its effect is looked for before it is sent again.

use super::*;
use crate::world::report;

/// Strikes the first such `POST`. The delivery log is down, so it cannot tell of the effect.
fn fault_once_without_log(world: &World, path_end: &'static str, fault: Fault) {
    let mut pending = Some(fault);
    world.github.on_request(move |request| {
        let struck = pending.take_if(|_| request.is("POST", path_end));
        struck.unwrap_or_else(|| without_delivery_log(request))
    });
}

/// Loses the answer to the first such request, under lagging lists, while a check fails.
async fn check_once(path_end: &'static str, fault: Fault) {
    let world = World::new(LINT).await;
    world.github.set_list_lag(40 * SECOND);
    fault_once_without_log(&world, path_end, fault);
    let pr = world.repo.open_pr("tidy", source(""));
    world.github.deliver_all(&world.server.webhook_url()).await;
    for _ in 0..20 {
        work_unheard(&world, 15 * SECOND).await;
        world.repo.live_runs().iter().for_each(|run| finish(run, 1));
    }
    assert_eq!(states(&world.repo.all_checks(&pr.head())), ["lint: failure", "proofgate: failure"]);
    assert_eq!((world.repo.runs().len(), pr.app_comments().len()), (1, 1));
    assert!(report(&pr).is_some());
    let failed = world.github.requests().into_iter().filter(|one| one.status == Some(502));
    assert_eq!(failed.count(), 1);
}

#[tokio::test]
async fn a_dispatch_is_made_once_whether_its_request_or_its_answer_is_lost() {
    check_once("/dispatches", Fault::FailBefore(502)).await;
    check_once("/dispatches", Fault::FailAfter(502)).await;
}

#[tokio::test]
async fn a_check_run_is_made_once_whether_its_request_or_its_answer_is_lost() {
    check_once("/check-runs", Fault::FailBefore(502)).await;
    check_once("/check-runs", Fault::FailAfter(502)).await;
}

#[tokio::test]
async fn a_comment_is_made_once_whether_its_request_or_its_answer_is_lost() {
    check_once("/comments", Fault::FailBefore(502)).await;
    check_once("/comments", Fault::FailAfter(502)).await;
}

#[tokio::test]
async fn a_run_that_turns_up_after_its_job_was_sent_again_is_cancelled() {
    let world = World::new(LINT).await;
    world.github.set_list_lag(10 * MINUTE);
    fault_once_without_log(&world, "/dispatches", Fault::FailAfter(502));
    let pr = world.repo.open_pr("tidy", source(""));
    world.github.deliver_all(&world.server.webhook_url()).await;
    work_unheard(&world, SECOND).await;
    work_unheard(&world, 2 * MINUTE).await;
    assert_eq!(world.repo.live_runs().len(), 2);

    work_unheard(&world, 10 * MINUTE).await;
    let states: Vec<_> = world.repo.runs().iter().map(Run::state).collect();
    assert_eq!(states, ["cancelled", "queued"]);
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn a_workflow_that_cannot_be_identified_is_unknown_and_not_sent_again() {
    let world = with_team_workflow("", &[]).await;
    world.github.fault_once("POST", "/dispatches", Fault::FailAfter(502));
    let pr = world.open("tidy", &["src/a.c"]).await;
    world.repo.runs()[0].finish("success", Vec::new());
    world.wait(30 * MINUTE).await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
    assert!(pr.check("team").summary.contains("run-name"));
    assert_eq!(requests(&world, "POST", "/dispatches"), 1);
}

#[tokio::test]
async fn a_dispatch_is_tried_three_times_and_then_only_when_a_person_asks() {
    let world = World::new(LINT).await;
    world.github.fault_always(Fault::FailBefore(502), |request| request.is("POST", "/dispatches"));
    let pr = world.open("tidy", &["src/a.c"]).await;
    for _ in 0..6 {
        world.wait(2 * MINUTE).await;
    }
    assert_eq!(requests(&world, "POST", "/dispatches"), 3);
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");

    world.github.clear_faults();
    world.say(&pr, "writer", "/retest").await;
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn retries_back_off() {
    let world = World::new(LINT).await;
    world.github.fault_always(Fault::FailBefore(503), |request| request.is("GET", "/pulls/1"));
    let pr = world.open("tidy", &["src/a.c"]).await;
    for _ in 0..40 {
        world.wait(SECOND).await;
    }
    // After 0, 1, 3, 7, 15 and 31 seconds.
    assert_eq!(requests(&world, "GET", "/pulls/1"), 6);
    world.github.clear_faults();
    world.wait(MINUTE).await;
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
#[ignore = "takes 20 seconds"]
async fn a_dispatch_that_is_never_answered_times_out_and_is_not_repeated() {
    let world = World::new(LINT).await;
    world.github.fault_once("POST", "/dispatches", Fault::HangAfter);
    let pr = world.open("tidy", &["src/a.c"]).await;
    assert_ends_green(&world, &pr).await;
    assert_eq!(requests(&world, "POST", "/dispatches"), 1);
}
