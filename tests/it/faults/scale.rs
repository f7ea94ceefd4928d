//! Many cells and many pull requests stay within GitHub's limits.

use std::time::Duration;

use super::{GREEN, assert_ends_green, dispatched};
use crate::{
    fake::Commit,
    support::{DAY, MINUTE},
    world::{
        POLICY, World,
        load::{self, Cost, ONE_CHECK},
        report, states,
    },
};

#[tokio::test]
async fn a_large_matrix_is_one_check_run_that_tells_a_shared_failure_once() {
    let (world, pr, cost) = load::run_matrix(24, |place| i32::from(place % 8 == 7)).await;
    assert!(cost.writes < 30 && cost.calls < 24 * 9, "{cost:?}");
    assert_eq!(states(&pr.checks()), ["proofgate: failure", "unit: failure"]);
    let unit = pr.check("unit");
    assert_eq!(unit.title, "3 failed, 21 passed");
    assert_eq!(unit.summary.lines().filter(|line| line.contains("| `unit (")).count(), 24);
    for text in [unit.summary, report(&pr).unwrap()] {
        assert_eq!(text.matches("#### ").count(), 1, "{text}");
        assert!(text.contains("The same in 2 more cells"));
    }

    pr.press("writer", "unit", "Run");
    world.settle().await;
    assert_eq!((world.repo.live_runs().len(), pr.check("unit").is_green()), (3, false));
    world.finish_jobs(0).await;
    assert_eq!(states(&pr.checks()), ["proofgate: success", "unit: success"]);
    assert_eq!(pr.check("unit").title, "24 passed");
}

#[tokio::test]
async fn the_policy_chooses_between_one_check_run_and_one_for_each_cell() {
    for (cells, key, more, expected) in [
        (16, "", "", 16),
        (17, "", "", 1),
        (17, "check-runs: per-cell, ", "", 17),
        (2, "check-runs: one, ", "", 1),
        // The matrix's own name is taken.
        (17, "", "  other: { name: UNIT, paths: [x], runner: gpu, run: x }", 18),
    ] {
        let policy =
            load::matrix_policy(cells, 4).replace("matrix:", &format!("{key}matrix:")) + more;
        let world = World::new(&policy).await;
        let checks = world.open("typo", &["docs/a.md"]).await.checks();
        let skipped = checks.iter().filter(|check| check.state() == "skipped");
        assert_eq!(skipped.count(), expected, "{policy}");
    }
}

#[tokio::test]
async fn a_long_line_costs_each_job_a_few_writes() {
    let policy = load::matrix_policy(30, 1).replace("matrix:", "check-runs: per-cell, matrix:");
    let world = World::new(&policy).await;
    let pr = world.open("work", &["src/a.c"]).await;
    assert_eq!(pr.check("unit (29)").title, "Waiting for gpu: at least 10 jobs are ahead");
    load::work_off(&world, &[pr]).await;
    let cost = Cost::since(&world, 0);
    assert!(cost.writes < 30 * 9 && cost.refused == 0, "{cost:?}");
}

#[tokio::test]
async fn a_backlog_gives_way_and_a_comment_in_the_policy_writes_nothing() {
    let (world, pulls) = load::with_backlog(30, 2).await;
    assert!(pulls.iter().any(|pr| pr.checks().is_empty()));
    assert_eq!(load::overtake_backlog(&world).await, (Duration::ZERO, 0));
    load::work_off(&world, &pulls).await;
    assert_eq!(Cost::since(&world, 0).refused, 0);

    for idle_for in [MINUTE, 8 * DAY] {
        world.wait(idle_for).await;
        let cost = load::push_policy(&world, &format!("# {idle_for:?}{ONE_CHECK}")).await;
        assert_eq!(cost.writes, 0);
    }
}

#[tokio::test]
async fn every_free_slot_is_filled_at_once() {
    assert_eq!(load::free_all_slots(12).await, 12);
    assert_eq!(load::raise_slots(12).await, 12);
}

#[tokio::test]
async fn the_last_calls_of_the_hour_take_a_green_back() {
    for by_retargeting in [false, true] {
        let (world, pr, _) = dispatched().await;
        assert_ends_green(&world, &pr).await;
        world.repo.push("release", Commit::new().write(POLICY, ONE_CHECK));
        world.wait(MINUTE).await;
        world.repo.installation().set_remaining_calls(30);
        world.wait(MINUTE).await;
        assert_eq!(states(&pr.checks()), GREEN);

        if by_retargeting {
            pr.retarget("release");
        } else {
            pr.comment("writer", "/test lint");
        }
        world.settle().await;
        assert!(!pr.check("proofgate").is_green());
        assert_eq!(Cost::since(&world, 0).refused, 0);
    }
}

#[tokio::test]
async fn a_burst_of_dispatches_is_spread_over_minutes() {
    let world = World::new(&load::matrix_policy(100, 100)).await;
    let pr = world.open("work", &["src/a.c"]).await;
    assert!(world.repo.runs().len() < 80);
    world.wait(MINUTE).await;
    assert_eq!((world.repo.runs().len(), pr.checks().len()), (100, 2));
    assert_eq!(Cost::since(&world, 0).refused, 0);
}
