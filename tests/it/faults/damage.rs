//! A row that cannot be read, or a change that keeps failing, is neither stuck nor green.

use super::{GREEN, assert_ends_green, dispatched, source, with_slots};
use crate::{
    fake::{Fault, Pr},
    support::MINUTE,
    world::{World, states},
};

const RED: [&str; 2] = ["lint: failure", "proofgate: failure"];

async fn damage(world: &World, pr: &Pr, update: &str) {
    world.server.database().execute(update).await;
    pr.edit_title("Look again");
    world.settle().await;
}

#[tokio::test]
async fn a_damaged_job_ends_as_unknown_gives_its_slot_back_and_can_be_run_again() {
    for columns in ["job = '{'", "job = '{}', cell_names = NULL"] {
        let world = World::new(&with_slots(1)).await;
        let pr = world.open("first", &["src/a.c"]).await;
        let next = world.open("next", &["src/b.c"]).await;
        let run = world.repo.runs().remove(0);

        let update =
            format!("UPDATE jobs SET {columns} WHERE work_key LIKE '%/pull/{}'", pr.number);
        damage(&world, &pr, &update).await;
        assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
        assert!(pr.check("lint").summary.contains("cannot read"));
        assert!(!run.is_live());
        assert_ends_green(&world, &next).await;

        world.say(&pr, "writer", "/retest").await;
        assert_ends_green(&world, &pr).await;
    }
}

#[tokio::test]
async fn an_earlier_pass_does_not_stand_in_for_a_damaged_rerun() {
    let (world, pr, _) = dispatched().await;
    assert_ends_green(&world, &pr).await;
    world.say(&pr, "writer", "/test lint").await;
    world.finish_jobs(1).await;

    damage(&world, &pr, "UPDATE jobs SET job = 'null' WHERE serial = 1").await;
    assert_eq!(states(&pr.checks()), RED);
    assert_eq!(world.repo.runs().len(), 2);
}

#[tokio::test]
async fn a_pass_whose_evidence_is_lost_becomes_unknown() {
    for update in ["UPDATE evidence SET outcome = '[]'", "DELETE FROM evidence"] {
        let (world, pr, _) = dispatched().await;
        assert_ends_green(&world, &pr).await;
        damage(&world, &pr, update).await;
        assert_eq!(states(&pr.checks()), RED);

        world.say(&pr, "writer", "/retest").await;
        assert_ends_green(&world, &pr).await;
    }
}

#[tokio::test]
async fn a_damaged_change_is_red_until_a_writer_or_a_new_head_starts_it_anew() {
    for by_push in [false, true] {
        let (world, pr, run) = dispatched().await;
        damage(&world, &pr, "UPDATE work_items SET state = '7' WHERE work_key LIKE '%/pull/%'")
            .await;
        assert_eq!(states(&pr.checks()), RED);
        assert!(pr.check("proofgate").summary.contains("column state"));

        if by_push {
            pr.push(source("more"));
        } else {
            pr.press("writer", "proofgate", "Run");
        }
        world.settle().await;
        assert!(!run.is_live());
        assert_ends_green(&world, &pr).await;
    }
}

#[tokio::test]
async fn someone_without_write_access_cannot_have_a_damaged_change_dropped() {
    let (world, pr, _) = dispatched().await;
    damage(&world, &pr, "UPDATE work_items SET state = '7' WHERE work_key LIKE '%/pull/%'").await;
    pr.comment("stranger", "/retest");
    world.settle().await;
    assert_eq!(states(&pr.checks()), RED);
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn what_can_be_read_from_github_again_mends_itself() {
    let (world, pr, _) = dispatched().await;
    let update = "UPDATE wanted_checks SET check_runs = '{';
        UPDATE work_items SET state = '7', due_at = 0 WHERE state IS NOT NULL AND work_key NOT LIKE '%/pull/%'";
    world.server.database().execute(update).await;
    world.settle().await;
    assert!(!pr.check("proofgate").is_green());
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn a_change_that_keeps_failing_gets_a_red_roll_up_with_the_cause() {
    let (world, pr, _) = dispatched().await;
    assert_ends_green(&world, &pr).await;
    let path = format!("/pulls/{}", pr.number);
    world.github.fault_always(Fault::FailBefore(500), move |request| request.is("GET", &path));
    pr.edit_title("Look again");

    for _ in 0..5 {
        world.wait(10 * MINUTE).await;
    }
    assert_eq!(states(&pr.checks()), GREEN);
    for _ in 0..7 {
        world.wait(10 * MINUTE).await;
    }
    let rollup = pr.check("proofgate");
    assert_eq!((rollup.state(), rollup.summary.contains("500")), ("failure", true));

    world.github.clear_faults();
    world.wait(10 * MINUTE).await;
    assert_eq!(states(&pr.checks()), GREEN);
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn an_outage_of_all_of_github_turns_nothing_red() {
    let (world, pr, _) = dispatched().await;
    assert_ends_green(&world, &pr).await;
    let before = world.repo.check_history();
    world.github.fault_always(Fault::FailBefore(503), |_| true);
    pr.edit_title("Look again");
    for _ in 0..14 {
        world.wait(10 * MINUTE).await;
    }

    world.github.clear_faults();
    world.wait(10 * MINUTE).await;
    assert!(world.repo.check_history() == before);
}
