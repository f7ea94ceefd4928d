//! Catching up on what happened while the server was down.

use super::*;
use crate::world::Server;

/// Opens a pull request, posts a command and finishes a run, unheard.
async fn check_recovery(log_is_down: bool) {
    let (mut world, finished, run) = dispatched().await;
    let commanded = world.open("typo", &["docs/a.md"]).await;
    world.clock.advance(SECOND);
    let opened = world.repo.open_pr("new", source("new"));
    commanded.comment("writer", "/test lint");
    finish(&run, 0);
    world.github.take_deliveries();
    if log_is_down {
        world.github.on_request(without_delivery_log);
    }

    world.server.restart().await;
    for _ in 0..3 {
        work_unheard(&world, 10 * MINUTE).await;
        assert_eq!(states(&finished.checks()), GREEN);
        assert_eq!(opened.check("lint").state(), "queued");
        assert_eq!(commanded.app_comments().len(), 1);
        assert_eq!(world.repo.runs().len(), 3);
    }
}

#[tokio::test]
async fn a_pull_request_a_command_and_a_finished_run_are_recovered_once() {
    check_recovery(false).await;
}

#[tokio::test]
async fn sweeping_alone_recovers_them_too() {
    check_recovery(true).await;
}

#[tokio::test]
async fn a_press_of_a_button_is_recovered_from_the_delivery_log() {
    let (world, pr, run) = dispatched().await;
    finish(&run, 1);
    world.settle().await;
    world.repo.rerun_check("writer", &pr.check("lint"));
    // Behind more than a page of other events.
    (0..120).for_each(|n| pr.edit_title(&format!("Title {n}")));
    world.github.take_deliveries();
    work_unheard(&world, MINUTE).await;
    work_unheard(&world, MINUTE).await;
    assert_eq!(world.repo.runs().len(), 2);
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn a_command_that_the_list_does_not_show_yet_is_looked_for_again() {
    let world = World::new(LINT).await;
    let pr = world.open("typo", &["docs/a.md"]).await;
    world.github.on_request(without_delivery_log);
    world.github.set_list_lag(30 * SECOND);
    world.clock.advance(50 * SECOND);
    pr.comment("writer", "/test lint");
    work_unheard(&world, 10 * SECOND).await;
    assert!(world.repo.runs().is_empty());
    work_unheard(&world, MINUTE).await;
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn sweeping_finds_a_push_a_merge_group_and_a_closing() {
    let policy = format!("{LINT}on: {{ pull_request: {{}}, push: {{ branches: [main] }} }}\n");
    let world = World::new(&policy).await;
    world.repo.push("main", Commit::new().write("src/first.c", ""));
    world.finish_jobs(0).await;
    let closed = world.open("closed", &["src/b.c"]).await;
    let queued = world.open("queued", &["docs/a.md"]).await;
    world.github.on_request(without_delivery_log);
    world.clock.advance(SECOND);
    let pushed = world.repo.push("main", Commit::new().write("docs/b.md", ""));
    let group = queued.enqueue();
    closed.close();
    work_unheard(&world, MINUTE).await;
    assert_eq!(world.repo.check(&pushed, "proofgate [push]").state(), "success");
    assert_eq!(group.check("proofgate").state(), "success");
    assert_eq!(closed.check("lint").state(), "cancelled");
    assert!(world.repo.live_runs().is_empty());
}

#[tokio::test]
async fn a_server_that_has_lost_its_database_edits_the_report_that_exists() {
    let (mut world, pr, run) = dispatched().await;
    finish(&run, 1);
    world.settle().await;
    world.server = Server::start(&world.github, &[]).await;
    world.wait(MINUTE).await;
    finish(&world.repo.live_runs()[0], 1);
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["lint: failure", "proofgate: failure"]);
    assert!(matches!(&pr.app_comments()[..], [only] if only.edits > 0));
}
