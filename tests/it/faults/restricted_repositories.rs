//! Repositories that are empty, archived or without pull requests.

use proofgate::internals::model::{CheckId, Login};

use super::*;

async fn failed_reconciles(world: &World) -> u32 {
    let metrics = world.server.engine.metrics().await.unwrap();
    let count =
        metrics.lines().find_map(|line| line.strip_prefix("proofgate_failed_passes_total "));
    count.unwrap().parse().unwrap()
}

async fn sweep_for_an_hour(world: &World) {
    for _ in 0..4 {
        world.wait(15 * MINUTE).await;
    }
}

fn has_answered(world: &World, status: u16) -> bool {
    world.github.requests().iter().any(|request| request.status == Some(status))
}

#[tokio::test]
async fn an_empty_repository_fails_no_resync_and_is_served_from_its_first_push() {
    let world = World::new(LINT).await;
    let repo = world.github.create_repo("acme/new");
    let first = repo.commit("main", Commit::new().write(crate::world::POLICY, LINT).job_workflow());
    repo.empty();
    world.github.take_deliveries();
    repo.install();
    sweep_for_an_hour(&world).await;
    assert!(has_answered(&world, 409));

    repo.force_push("main", &first);
    let pr = repo.open_pr("tidy", source(""));
    world.settle().await;
    assert_eq!(pr.check("lint").state(), "queued");

    // With a policy, the merge queue's branches are listed too.
    world.repo.empty();
    sweep_for_an_hour(&world).await;
    assert_eq!(failed_reconciles(&world).await, 0);
}

#[tokio::test]
async fn without_pull_requests_no_resync_fails_and_pushes_are_judged() {
    let world = World::new(&format!("{LINT}on: {{ push: {{ branches: [main] }} }}\n")).await;
    world.repo.set_has_pull_requests(false);
    sweep_for_an_hour(&world).await;
    let pushed = world.repo.push("main", source(""));
    work_unheard(&world, MINUTE).await;
    world.finish_jobs(0).await;
    assert_eq!(world.repo.check(&pushed, "proofgate [push]").state(), "success");
    assert_eq!(failed_reconciles(&world).await, 0);
}

#[tokio::test]
async fn turning_pull_requests_off_frees_their_runners_and_turning_them_on_brings_them_back() {
    let (world, pr, _) = dispatched().await;
    world.repo.set_has_pull_requests(false);
    sweep_for_an_hour(&world).await;
    sweep_for_an_hour(&world).await;
    assert!(world.repo.live_runs().is_empty());
    let failed = failed_reconciles(&world).await;
    sweep_for_an_hour(&world).await;
    assert_eq!(failed_reconciles(&world).await, failed);

    world.repo.set_has_pull_requests(true);
    world.wait(MINUTE).await;
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn a_missing_list_is_a_failure_where_pull_requests_are_on() {
    let (world, ..) = dispatched().await;
    world.github.fault_once("GET", "/pulls", Fault::FailBefore(404));
    world.wait(MINUTE).await;
    assert_eq!(failed_reconciles(&world).await, 1);
}

#[tokio::test]
async fn a_repository_that_is_archived_at_installation_costs_no_request() {
    let world = World::new(LINT).await;
    let repo = world.github.create_repo("acme/old");
    repo.push("main", Commit::new().write(crate::world::POLICY, LINT).job_workflow());
    let pr = repo.open_pr("tidy", source(""));
    repo.set_archived(true);
    world.github.take_deliveries();
    repo.install();
    sweep_for_an_hour(&world).await;
    assert!(world.github.requests().iter().all(|request| !request.path.contains("acme/old")));
    assert_eq!(failed_reconciles(&world).await, 0);

    repo.set_archived(false);
    world.settle().await;
    assert_eq!(pr.check("lint").state(), "queued");
}

#[tokio::test]
async fn archiving_puts_work_aside_until_it_is_undone() {
    let nightly = "  nightly:
    on: { schedule: [{ cron: '0 3 * * *' }], manual: {} }
    required: false
    runner: hosted
    run: ./all
";
    let world = World::new(&format!("{LINT}{nightly}")).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    world.repo.set_archived(true);
    world.settle().await;
    finish(&world.repo.runs()[0], 0);
    sweep_for_an_hour(&world).await;
    world.wait(3 * crate::support::DAY).await;

    let engine = &world.server.engine;
    let listed = engine.store.active_repos().await.unwrap();
    let by = Login::new("writer");
    let check = CheckId::new("nightly");
    let refusal = engine.start_manual(&listed[0], &by, &check, "", &Default::default()).await;
    assert!(refusal.unwrap_err().to_string().contains("archived"));
    assert!(!has_answered(&world, 403));
    assert_eq!(failed_reconciles(&world).await, 0);

    world.repo.set_archived(false);
    world.settle().await;
    assert_eq!(states(&pr.checks()), GREEN);
}
