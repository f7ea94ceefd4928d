//! On a branch, a check stays red until it is mended.

use crate::{
    fake::Commit,
    support::MINUTE,
    world::{POLICY, World, states},
};

const RULES: &str = "
version: 1
on:
  push: { branches: [main] }
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  build: { paths: ['src/**'], runner: hosted, run: 'true' }
";

const RED: [&str; 2] = ["build [push]: failure", "proofgate [push]: failure"];
const WAITING: [&str; 2] = ["build [push]: queued", "proofgate [push]: in_progress"];
const SKIPPED: [&str; 2] = ["build [push]: skipped", "proofgate [push]: success"];

async fn push(world: &World, path: &str) -> String {
    let commit = world.repo.push("main", Commit::new().write(path, ""));
    world.settle().await;
    commit
}

#[tokio::test]
async fn a_failure_outlasts_pushes_that_do_not_touch_it_and_says_since_when() {
    let world = World::new(RULES).await;
    let culprit = push(&world, "src/broken").await;
    world.finish_jobs(1).await;
    for path in ["docs/1", "docs/2", "src/still-broken"] {
        let tip = push(&world, path).await;
        world.finish_jobs(1).await;
        assert_eq!(states(&world.repo.checks(&tip)), RED, "{path}");
        let check = world.repo.check(&tip, "build [push]");
        assert!(check.title.contains(&format!("since {}", &culprit[..9])), "{}", check.title);
    }
    assert_eq!(world.repo.runs().len(), 2);

    push(&world, "src/mended").await;
    world.finish_jobs(0).await;
    let tip = push(&world, "docs/3").await;
    assert_eq!(states(&world.repo.checks(&tip)), SKIPPED);
}

#[tokio::test]
async fn a_push_on_top_of_a_running_one_ends_as_that_does() {
    for (exit, end) in [(0, SKIPPED), (1, RED)] {
        let world = World::new(RULES).await;
        push(&world, "src/a").await;
        push(&world, "docs/1").await;
        let tip = push(&world, "docs/2").await;
        assert_eq!(states(&world.repo.checks(&tip)), WAITING);
        world.finish_jobs(exit).await;
        assert_eq!(states(&world.repo.checks(&tip)), end);
        assert_eq!(world.repo.runs().len(), 1);
    }
}

#[tokio::test]
async fn a_check_that_never_concluded_runs_on_the_next_push() {
    for conclusion in ["cancelled", "timed_out", "failure"] {
        let world = World::new(RULES).await;
        push(&world, "src/a").await;
        while let Some(run) = world.repo.live_runs().pop() {
            run.finish(conclusion, Vec::new());
            world.settle().await;
            world.wait(5 * MINUTE).await;
        }
        let tip = push(&world, "docs/1").await;
        assert_eq!(states(&world.repo.checks(&tip)), WAITING, "{conclusion}");
        assert_eq!(world.repo.live_runs()[0].job()["head"], tip);
        world.finish_jobs(0).await;
        assert_eq!(world.repo.check(&tip, "build [push]").state(), "success");
    }
}

#[tokio::test]
async fn a_rerun_that_mends_the_earlier_push_mends_the_tip() {
    let world = World::new(RULES).await;
    let flaky = push(&world, "src/a").await;
    world.finish_jobs(1).await;
    let tip = push(&world, "docs/1").await;
    world.repo.rerun_check("writer", &world.repo.check(&flaky, "build [push]"));
    world.finish_jobs(0).await;
    assert_eq!(states(&world.repo.checks(&tip)), SKIPPED);
}

#[tokio::test]
async fn a_test_that_an_earlier_push_broke_keeps_later_pushes_red() {
    let suite =
        "run: cp src/report junit.xml; ! grep -q failure junit.xml, tests: { reports: junit.xml }";
    let report = |result: &str| {
        let cases = format!("<testcase name='a'/><testcase name='b'>{result}</testcase>");
        Commit::new().write("src/report", format!("<testsuite>{cases}</testsuite>"))
    };
    let world = World::with(&RULES.replace("run: 'true'", suite), report(""), &[]).await;
    let culprit = world.repo.push("main", report("<failure/>"));
    world.run_jobs().await;
    let tip = push(&world, "src/other").await;
    world.run_jobs().await;
    assert_eq!(states(&world.repo.checks(&tip)), RED);
    assert!(world.repo.check(&tip, "build [push]").title.contains(&culprit[..9]));

    let mended = world.repo.push("main", report(""));
    world.run_jobs().await;
    assert_eq!(world.repo.check(&mended, "proofgate [push]").state(), "success");
}

#[tokio::test]
async fn a_run_that_was_not_told_its_commit_counts_only_where_it_ran() {
    let policy = "
version: 1
on:
  push: { branches: [main, 'release/**'] }
checks:
  build: { workflow: { file: team.yml } }
";
    let workflow = "on: workflow_dispatch\njobs: { build: { runs-on: big } }";
    let files = Commit::new().write(".github/workflows/team.yml", workflow);
    let world = World::with(policy, files, &[]).await;
    for (branch, state) in [("main", "success"), ("release/1", "failure")] {
        let commit = world.repo.push(branch, Commit::new().write("src/a", branch));
        world.settle().await;
        world.repo.live_runs()[0].finish("success", Vec::new());
        world.settle().await;
        let check = world.repo.check(&commit, "build [push]");
        assert_eq!(check.state(), state, "{}", check.summary);
        assert_eq!(check.summary.contains("head.sha"), state == "failure");
    }
}

#[tokio::test]
async fn a_check_is_skipped_only_after_a_result_that_is_known() {
    let world = World::new(RULES).await;
    let first = push(&world, "docs/1").await;
    assert_eq!(states(&world.repo.checks(&first)), WAITING);
    world.finish_jobs(1).await;

    let renamed =
        world.repo.push("main", Commit::new().write(POLICY, RULES.replace("build", "make")));
    world.settle().await;
    assert_eq!(world.repo.check(&renamed, "make [push]").state(), "queued");
}

#[tokio::test]
async fn a_flag_stays_set_until_a_run_with_it_has_passed() {
    let world = World::new(&format!("{RULES}flags: {{ vendored: ['src/vendor/**'] }}")).await;
    push(&world, "src/first").await;
    world.finish_jobs(0).await;
    for (path, flag, exit) in [("src/vendor/a", true, 1), ("src/b", true, 0), ("src/c", false, 0)] {
        push(&world, path).await;
        assert_eq!(world.repo.live_runs()[0].job()["flags"]["vendored"], flag, "{path}");
        world.finish_jobs(exit).await;
    }
}

#[tokio::test]
async fn the_roll_ups_button_runs_what_is_still_red() {
    let world = World::new(RULES).await;
    push(&world, "src/a").await;
    world.finish_jobs(1).await;
    let tip = push(&world, "docs/1").await;
    world.repo.rerun_check("writer", &world.repo.check(&tip, "proofgate [push]"));
    world.finish_jobs(0).await;
    assert_eq!(world.repo.check(&tip, "build [push]").state(), "success");
}
