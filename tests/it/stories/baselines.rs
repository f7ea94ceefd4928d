//! Stored baselines, and what the target branch's own runs say about its tests.

use std::time::Duration;

use insta::assert_snapshot;

use crate::{
    fake::{Commit, Run},
    world::{World, report, steady},
};

/// Each file in `t/` is a test, which fails if it says `fail`.
const RULES: &str = r#"
version: 1
on: { pull_request: {}, push: { branches: [main] } }
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  suite:
    runner: hosted
    run: |
      echo "side=$PROOFGATE_SIDE"
      status=0
      { echo '<testsuite name="t">'
        for test in t/*; do
          if grep -q fail "$test"; then status=1; result="<failure>$test says fail</failure>"; else result=; fi
          echo "<testcase classname=\"t\" name=\"${test#t/}\">$result</testcase>"
        done
        echo '</testsuite>'
      } > junit.xml
      exit $status
    tests: { reports: [junit.xml] }
"#;

fn tests(results: &[(&str, &str)]) -> Commit {
    results
        .iter()
        .fold(Commit::new(), |commit, (name, result)| commit.write(format!("t/{name}"), result))
}

async fn with_an_old_failure() -> World {
    World::with(RULES, tests(&[("a", "pass"), ("b", "pass"), ("c", "fail"), ("old", "fail")]), &[])
        .await
}

/// Executes the one waiting job on a machine, and says whether it had to run the base.
async fn runs_the_base(world: &World, machine: &str) -> bool {
    world.settle().await;
    let [run]: [Run; 1] = world.repo.live_runs().try_into().unwrap();
    let printed = run.execute_with(&[("PROOFGATE_MACHINE", machine)]);
    world.wait(Duration::from_secs(1)).await;
    printed.contains("side=base")
}

#[tokio::test]
async fn only_the_failures_that_a_change_brings_block_it() {
    let world = with_an_old_failure().await;
    let pr = world.repo.open_pr("work", tests(&[("a", "fail"), ("c", "pass")]));
    assert!(runs_the_base(&world, "one").await);
    assert_eq!(pr.check("proofgate").state(), "failure");
    assert_snapshot!(steady(&report(&pr).unwrap()));

    pr.push(tests(&[("a", "pass")]));
    world.run_jobs().await;
    assert_eq!(pr.check("suite").title, "0 new failures, 1 fixed, 1 already failing on main");
    assert_eq!(pr.check("proofgate").state(), "success");
}

#[tokio::test]
async fn a_pushs_result_spares_the_base_on_the_same_machine() {
    let world = with_an_old_failure().await;
    world.repo.push("main", Commit::new().write("notes", ""));
    runs_the_base(&world, "one").await;

    let pr = world.repo.open_pr("work", tests(&[("a", "fail")]));
    assert!(!runs_the_base(&world, "one").await);
    assert_eq!(pr.check("suite").title, "1 new failure, 2 already failing on main");
    pr.push(tests(&[("b", "fail")]));
    assert!(runs_the_base(&world, "another").await);
    world.say(&pr, "writer", "/retest").await;
    assert!(runs_the_base(&world, "one").await, "a rerun measures the base afresh");
}

#[tokio::test]
async fn a_result_of_an_earlier_commit_is_no_substitute() {
    let world = with_an_old_failure().await;
    world.repo.push("main", Commit::new().write("notes", ""));
    runs_the_base(&world, "one").await;
    world.repo.push("main", tests(&[("old", "pass")]));
    world.settle().await;
    world.repo.live_runs()[0].cancel();

    let pr = world.repo.open_pr("work", tests(&[("old", "fail")]));
    assert!(runs_the_base(&world, "one").await);
    assert_eq!(pr.check("proofgate").state(), "failure");
}

#[tokio::test]
async fn nothing_that_ran_beside_a_pull_request_becomes_a_baseline() {
    let world = with_an_old_failure().await;
    for branch in ["first", "second"] {
        world.repo.open_pr(branch, Commit::new().write(branch, ""));
        assert!(runs_the_base(&world, "one").await);
    }
}

#[tokio::test]
async fn a_failure_that_is_a_known_flake_on_the_target_is_said_to_be() {
    let world = with_an_old_failure().await;
    for result in ["fail", "pass", "fail", "pass"] {
        world.repo.push("main", tests(&[("a", result)]));
        runs_the_base(&world, "one").await;
    }
    let pr = world.repo.open_pr("work", tests(&[("a", "fail"), ("b", "fail")]));
    world.run_jobs().await;
    assert_eq!(pr.check("proofgate").state(), "failure");
    assert_eq!(
        pr.check("suite").summary.matches("known flake").count(),
        1,
        "{}",
        pr.check("suite").summary
    );
}

#[tokio::test]
async fn a_policy_against_deleting_failing_tests_holds_though_the_head_is_clean() {
    let strict = RULES.replace("[junit.xml]", "[junit.xml], fail-on: [removed_failing]");
    let world = World::with(&strict, tests(&[("a", "pass"), ("old", "fail")]), &[]).await;
    let pr = world.repo.open_pr("work", Commit::new().delete("t/old"));
    world.run_jobs().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 failed");
}
