//! `if`, `on: merge_group`, `forks: writers`, and commands for one cell.

use crate::{
    fake::{Commit, NewPr},
    world::{POLICY as POLICY_PATH, World, states},
};

const LABELLED: &str = "
version: 1
runners: { gpu: { labels: [gpu] } }
checks: { gpu: { if: { labels: [CI-GPU, nightly] }, runner: gpu, run: ./test } }
";

#[tokio::test]
async fn a_label_makes_a_check_required_for_as_long_as_it_stays() {
    let world = World::new(LABELLED).await;
    let pr = world.open("work", &["a"]).await;
    assert_eq!(pr.check("gpu").title, "It runs only with the label CI-GPU or nightly");
    assert_eq!(pr.check("proofgate").state(), "success");

    pr.add_label("ci-gpu");
    world.settle().await;
    assert_eq!(pr.check("proofgate").state(), "in_progress");
    pr.push(Commit::new().write("b", ""));
    world.finish_jobs(1).await;
    assert_eq!(pr.check("proofgate").state(), "failure");

    let runs = world.repo.runs().len();
    pr.remove_label("ci-gpu");
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["gpu: skipped", "proofgate: success"]);
    pr.add_label("nightly");
    world.settle().await;
    assert_eq!((pr.check("proofgate").state(), world.repo.runs().len()), ("failure", runs));
}

#[tokio::test]
async fn a_label_goes_into_the_queue_even_if_it_comes_late() {
    let world = World::new(LABELLED).await;
    let pr = world.open("work", &["a"]).await;
    let group = pr.enqueue();
    world.settle().await;
    assert_eq!(group.check("gpu").state(), "skipped");
    pr.add_label("ci-gpu");
    world.settle().await;
    assert_eq!(group.check("proofgate").state(), "in_progress");
}

#[tokio::test]
async fn a_label_whose_delivery_is_lost_is_found_and_never_approves_a_fork() {
    let world = World::new(LABELLED).await;
    let pr = world.repo.open_pr(NewPr::from("work").fork("stranger"), Commit::new().write("a", ""));
    world.wait(crate::support::MINUTE).await;
    world.clock.advance(crate::support::SECOND);
    pr.add_label("ci-gpu");
    world.github.take_deliveries();
    world.wait(crate::support::MINUTE * 2).await;
    assert_eq!(pr.check("gpu").state(), "action_required");
    assert!(world.repo.runs().is_empty());
}

#[tokio::test]
async fn flags_skip_only_on_proof() {
    let policy = "
version: 1
runners: { r: { labels: [linux] } }
flags: { core: ['core/**'], docs: ['docs/**'], trapped: ['*.{c,h}'] }
checks:
  full: { if: { flags: [core] }, runner: r, run: a }
  lite: { if: { not-flags: [core, trapped] }, runner: r, run: a }
  both: { if: { flags: [core, docs], not-flags: [docs], labels: [x] }, runner: r, run: a }
  doubt: { if: { flags: [trapped] }, runner: r, run: a }
";
    for (paths, expected) in [
        (&["core/a"][..], &["full", "doubt"][..]),
        (&["docs/a"], &["lite", "doubt"]),
        // An empty diff proves nothing.
        (&[], &["full", "lite", "both", "doubt"]),
    ] {
        let world = World::new(policy).await;
        world.open("work", paths).await;
        assert_eq!(world.works(), expected, "{paths:?}");
    }
}

#[tokio::test]
async fn a_check_for_the_queue_alone_is_skipped_on_the_pull_request() {
    let policy = "version: 1\nrunners: { r: { labels: [linux] } }\nchecks:
  speed: { on: [merge_group], runner: r, run: a }";
    let world = World::new(policy).await;
    let pr = world.open("work", &["a"]).await;
    assert_eq!(states(&pr.checks()), ["proofgate: success", "speed: skipped"]);
    let group = pr.enqueue();
    world.finish_jobs(1).await;
    assert_eq!(group.check("proofgate").state(), "failure");
}

#[tokio::test]
async fn only_a_writers_own_fork_runs_at_once() {
    let policy = "version: 1\nrunners: { r: { labels: [linux] } }\nchecks:
  open: { forks: writers, runner: r, run: a }
  guarded: { runner: r, run: a }";
    for (author, expected) in [("writer", &["open"][..]), ("stranger", &[])] {
        let world = World::new(policy).await;
        let pr = world.repo.open_pr(NewPr::from("work").fork(author), Commit::new().write("a", ""));
        world.settle().await;
        assert_eq!(world.works(), expected);
        world.say(&pr, "writer", &format!("/ok-to-test {}", pr.head())).await;
        assert_eq!(world.works().len(), 2);
    }
}

#[tokio::test]
async fn a_command_that_names_a_cell_runs_that_cell() {
    let policy = "version: 1\nrunners: { r: { labels: [linux] } }\nchecks:
  core: { paths: ['src/**'], matrix: { n: [a, b] }, runner: r, run: a }
  named: { paths: ['src/**'], name: 'On ${{ matrix.n }}', matrix: { n: [a, b] }, runner: r, run: a }";
    let world = World::new(policy).await;
    let pr = world.open("work", &["docs"]).await;
    world.say(&pr, "writer", r#"/test "core (a)" "On b""#).await;
    assert_eq!(world.works(), ["core a", "named b"]);
    assert_eq!((pr.check("core (b)").state(), pr.check("On a").state()), ("skipped", "skipped"));
}

#[tokio::test]
async fn a_command_on_a_target_without_a_policy_gets_a_reply() {
    let world = World::new(LABELLED).await;
    world.repo.push("main", Commit::new().delete(POLICY_PATH));
    let pr = world.open("work", &["a"]).await;
    assert!(
        world.say(&pr, "writer", "/test").await.contains("`main` has no `.github/proofgate.yml`")
    );
}

#[tokio::test]
async fn the_printed_command_repeats_a_failure_that_only_the_merge_has() {
    let policy = "version: 1\nrunners: { r: { labels: [linux] } }\nchecks:
  unit: { runner: r, run: '! test -e a -a -e b' }";
    let world = World::new(policy).await;
    let head = world.repo.commit("main", Commit::new().write("a", ""));
    world.repo.push("main", Commit::new().write("b", ""));
    let pr = world.repo.open_pr_at("work", &head);
    world.run_jobs().await;
    let summary = pr.check("unit").summary;
    let printed = summary.lines().find_map(|line| line.strip_prefix("proofgate run ")).unwrap();
    let mut command = crate::support::proofgate();
    command.arg("run").args(printed.split(' ')).arg("--repo").arg(world.repo.git_dir());
    assert_eq!(crate::support::run(&mut command).status, 1);
}

#[tokio::test]
async fn a_red_check_on_a_branch_runs_for_its_files_though_a_flag_refuses_it() {
    let policy = "
version: 1
on: { push: { branches: [main] } }
runners: { r: { labels: [r] } }
flags: { core: ['src/core/**'] }
checks:
  lite: { paths: ['src/**'], if: { not-flags: [core] }, runner: r, run: a }
";
    let world = World::new(policy).await;
    for (text, exit) in [("good", 0), ("bad", 1)] {
        world.repo.push("main", Commit::new().write("src/a", text));
        world.finish_jobs(exit).await;
    }
    let mended = world.repo.push("main", Commit::new().write("src/a", "").write("src/core/b", ""));
    world.finish_jobs(0).await;
    assert_eq!(world.repo.check(&mended, "lite [push]").state(), "success");
}
