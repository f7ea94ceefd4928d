//! Reuse for builds that are handed on, and for shards.

use super::stories::write;
use crate::{
    fake::Pr,
    stories::shards::SHARDED_SUITE,
    world::{World, states},
};

const POLICY: &str = "
version: 1
on: { pull_request: {}, push: { branches: [main] } }
runners: { hosted: { labels: [linux] } }
checks:
  build: { checkout: [src], reuse: true, runner: hosted, run: cp -r src build, outputs: [build] }
  unit:
    needs: [build]
    checkout: [tests]
    reuse: true
    shards: 2
    runner: hosted
    run: cat build/* tests/list > suite.txt; sh tests/suite.sh
    tests: { reports: [lit.json] }
";

async fn opened(policy: &str, old: &str) -> (World, Pr) {
    let files = write("tests/suite.sh", SHARDED_SUITE)
        .write("tests/list", "a PASS\nb PASS\n")
        .write("src/old", old);
    let world = World::with(policy, files, &[]).await;
    let pr = world.repo.open_pr("work", write("src/new", "new PASS\n"));
    world.settle().await;
    (world, pr)
}

/// The jobs that an action leads to.
async fn works_after<T>(world: &World, action: impl FnOnce() -> T) -> Vec<String> {
    let before = world.repo.runs().len();
    action();
    world.run_jobs().await;
    world.works().split_off(before)
}

#[tokio::test]
async fn a_builds_outputs_are_reused_while_they_exist() {
    let (world, pr) = opened(POLICY, "old PASS\n").await;
    world.run_jobs().await;
    assert_eq!(works_after(&world, || pr.push(write("docs/a", ""))).await, [""; 0]);
    assert_eq!(pr.check("proofgate").title, "Required checks: 2 reused");

    let tests = ["unit head 1", "unit head 2"];
    assert_eq!(works_after(&world, || pr.push(write("tests/list", "c PASS\n"))).await, tests);
    assert!(pr.check("proofgate").is_green());

    world.repo.runs()[0].expire_artifacts();
    assert_eq!(works_after(&world, || pr.push(write("docs/b", ""))).await, [""; 0]);
    let works = works_after(&world, || pr.push(write("tests/list", "d PASS\n"))).await;
    assert_eq!(works, ["build", "unit head 1", "unit head 2"]);

    works_after(&world, || pr.push(write("src/new", "new FAIL\n"))).await;
    assert!(pr.check("unit").title.starts_with("1 new failure"));
}

#[tokio::test]
async fn a_job_on_a_branch_gets_no_outputs_from_a_pull_request() {
    let (world, pr) = opened(&POLICY.replace("    reuse: true\n", ""), "old PASS\n").await;
    world.run_jobs().await;
    let group = pr.enqueue();
    assert_eq!(works_after(&world, || ()).await, ["unit head 1", "unit head 2"]);
    assert_eq!(
        works_after(&world, || group.merge()).await,
        ["build", "unit head 1", "unit head 2"]
    );
    assert!(world.repo.check(&group.head, "proofgate [push]").is_green());
}

#[tokio::test]
async fn a_build_and_shards_under_way_are_kept_across_pushes() {
    let (world, pr) = opened(POLICY, "old FAIL\n").await;
    let mut pushes = 0;
    while let Some(run) = world.repo.live_runs().first() {
        pushes += 1;
        pr.push(write("docs/a", &pushes.to_string()));
        world.settle().await;
        run.execute();
        world.settle().await;
    }
    let once =
        ["build", "unit head 1", "unit head 2", "build base 1", "unit base 1", "unit base 2"];
    assert_eq!(world.works(), once);
    assert_eq!(states(&pr.checks()), ["build: success", "proofgate: success", "unit: success"]);
    assert_eq!(works_after(&world, || pr.push(write("docs/a", "last"))).await, [""; 0]);
}

#[tokio::test]
async fn a_plain_check_is_reused_only_if_every_shard_has_passed() {
    let policy = "version: 1\nrunners: { r: { labels: [linux] } }\nchecks:
  unit: { runner: r, shards: 2, checkout: [src], reuse: true, run: '! grep -x $PROOFGATE_SHARD src/old' }";
    for (failing_shard, jobs) in [("none", 0), ("1", 2), ("2", 2)] {
        let (world, pr) = opened(policy, failing_shard).await;
        world.run_jobs().await;
        assert_eq!(works_after(&world, || pr.push(write("docs/a", ""))).await.len(), jobs);
    }
}
