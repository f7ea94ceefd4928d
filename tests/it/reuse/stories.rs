//! When a pass stands for a later job, and when it does not.

use std::time::Duration;

use proofgate::internals::{Clock, model::RepoId};
use tempfile::TempDir;

use crate::{
    exec::rig::RUN_SUITE,
    fake::{Commit, GitHub, Mergeability, NewPr, Pr},
    support::{DAY, MINUTE},
    world::{Binary, POLICY as POLICY_PATH, World, finish, installed_repo, shown},
};

const POLICY: &str = "
version: 1
on: { pull_request: {}, push: { branches: [main] } }
runners: { gpu: { labels: [gpu] } }
checks:
  unit:
    paths: ['src/**', 'docs/**']
    checkout: [src]
    reuse: true
    runner: gpu
    run: '! grep -r broken src'
";
const WORKFLOW: &str = ".github/workflows/proofgate-job.yml";

pub fn write(path: &str, text: &str) -> Commit {
    Commit::new().write(path, text)
}

async fn world(policy: &str) -> World {
    World::with(policy, write("src/a", "1\n2\n3\n4\n5\n"), &[]).await
}

async fn passed(world: &World, pull: impl Into<NewPr>) -> Pr {
    let pr = world.repo.open_pr(pull, write("src/b", "new"));
    world.finish_jobs(0).await;
    pr
}

/// Pushes, and says whether that started a job.
pub async fn runs_after(world: &World, pr: &Pr, commit: Commit) -> bool {
    let before = world.repo.runs().len();
    pr.push(commit);
    world.settle().await;
    world.repo.runs().len() > before
}

#[tokio::test]
async fn one_source_change_costs_one_job_from_its_opening_to_its_landing() {
    let (github, data) = (GitHub::start(Clock::System), TempDir::new().unwrap());
    let repo = installed_repo(&github, POLICY, write("src/a", "old"));
    let server = Binary::start(&github, data.path(), &[]);
    let change = || write("src/a", "new").write("docs/a", "told");

    let pr = repo.open_pr("work", write("src/a", "new"));
    server.judge(&github, &pr).await;
    pr.push(write("docs/a", "told"));
    server.judge(&github, &pr).await;
    pr.force_push(&repo.commit(&repo.sha("main"), change()));
    server.judge(&github, &pr).await;
    let moved = repo.push("main", write("README", "more"));
    pr.force_push(&repo.commit(&moved, change()));
    server.judge(&github, &pr).await;
    assert_eq!(pr.check("unit").title, "Reused: Passed");

    let group = pr.enqueue();
    let is_green = |name: &str| repo.find_check(&group.head, name).filter(|check| check.is_green());
    server.until(&github, || is_green("proofgate")).await;
    group.merge();
    server.until(&github, || is_green("unit [push]")).await;
    assert_eq!(repo.check(&group.head, "unit [push]").title, "Reused: Passed");
    // The move of main is the first push that the server sees, so it has no result to take over.
    let of_the_change = repo.runs().into_iter().filter(|run| run.job()["head"] != moved.as_str());
    assert_eq!(of_the_change.count(), 1);
}

#[tokio::test]
async fn the_check_says_why_it_is_reused_and_what_has_changed() {
    let world = world(POLICY).await;
    let pr = world.repo.open_pr("work", write("src/b", "new"));
    world.settle().await;
    world.repo.runs()[0].start();
    world.settle().await;
    world.clock.advance(MINUTE * 90);
    world.run_jobs().await;
    assert!(!runs_after(&world, &pr, write("docs/a", "")).await);
    let reused = shown(&pr.check("unit"));
    assert!(runs_after(&world, &pr, write("docs/a", "more").many("src/gen", 7, "")).await);
    insta::assert_snapshot!(format!("{reused}\n\n{}", shown(&pr.check("unit"))));

    let overview =
        world.server.engine.store.overview(RepoId(world.repo.id as i64), None).await.unwrap();
    let savings = overview.savings;
    assert_eq!((savings.started, savings.reused, savings.reused_seconds), (2, 1, 90 * 60));
    world.open("other", &["README"]).await;
    let overview =
        world.server.engine.store.overview(RepoId(world.repo.id as i64), None).await.unwrap();
    assert_eq!((overview.savings.spared, overview.savings.spared_seconds), (1, 90 * 60));
}

#[tokio::test]
async fn any_change_to_what_the_job_gets_costs_another() {
    let policy = POLICY.replace("checks:\n", "flags: { tools: ['tools/**'] }\nchecks:\n  lint: { checkout: [ci], reuse: true, runner: gpu, run: ./lint }\n")
        + "    needs: [lint]\n    container: image:1\n    inputs: { seed: { default: a } }\n";
    let edited = |from: &str, to: &str| write(POLICY_PATH, &policy.replace(from, to));
    let workflow = crate::support::read("config/proofgate-job.yml") + "# more\n";
    let none = Commit::new;
    for (on_main, on_head, named) in [
        (none(), write("src/b", "newer"), "`src/b`"),
        (none(), none().delete("src/a"), "`src/a`"),
        (none(), none().symlink("src/b", "new"), "`src/b`"),
        (
            none(),
            none().submodule("src/sub", "https://example.invalid/sub", &"1".repeat(40)),
            "`src/sub`; a check that it needs",
        ),
        (write("src/c", ""), none(), "`src/c`"),
        (none(), write("ci/lint", "stricter"), "a check that it needs"),
        (none(), write("tools/x", ""), "the flags; a check that it needs"),
        (edited("grep -r", "grep -ri"), none(), "the check's definition"),
        (edited("./lint", "./lint -W"), none(), "a check that it needs"),
        (edited("image:1", "image:2"), none(), "the container"),
        (edited("[gpu]", "[h100]"), none(), "the runner; a check that it needs"),
        (write(WORKFLOW, &workflow), none(), "the job workflow; a check that it needs"),
    ] {
        let policy = policy.replace(", push: { branches: [main] }", "");
        let world = World::with(&policy, write("src/a", "").write("ci/lint", ""), &[]).await;
        let pr = passed(&world, "work").await;
        world.repo.push("main", on_main);
        pr.push(on_head.write("docs/a", ""));
        world.finish_jobs(0).await;
        let summary = pr.check("unit").summary;
        assert!(
            summary.contains(&format!("this has changed since: {named}.")),
            "{named}: {summary}"
        );
    }
}

#[tokio::test]
async fn a_failure_an_unknown_and_an_override_are_never_reused() {
    for ending in ["failure", "unknown", "override"] {
        let world = world(POLICY).await;
        let pr = world.open("work", &["src/b"]).await;
        match ending {
            "unknown" => world.repo.runs()[0].finish("success", Vec::new()),
            _ => finish(&world.repo.runs()[0], 1),
        }
        world.wait_out_late_artifacts().await;
        if ending == "override" {
            world.say(&pr, "admin", "/override unit known").await;
            assert!(pr.check("unit").is_green());
        }
        assert!(runs_after(&world, &pr, write("docs/a", "")).await, "{ending}");
    }
}

#[tokio::test]
async fn a_test_runs_afresh_and_its_failure_takes_the_pass_back() {
    for is_by_button in [false, true] {
        let world = world(POLICY).await;
        let pr = passed(&world, "work").await;
        assert!(!runs_after(&world, &pr, write("docs/a", "")).await);
        if is_by_button {
            pr.press("writer", "unit", "Run");
        } else {
            world.say(&pr, "writer", "/test unit").await;
        }
        world.finish_jobs(1).await;
        assert_eq!(pr.check("proofgate").state(), "failure");
        assert!(runs_after(&world, &pr, write("docs/b", "")).await);
        assert!(pr.check("unit").summary.contains("as it was no pass"));
    }
}

#[tokio::test]
async fn a_pass_expires_however_often_it_is_reused() {
    for (reuse, days) in [("true", 7), ("{ max-age: 2d }", 2)] {
        let world = world(&POLICY.replace("reuse: true", &format!("reuse: {reuse}"))).await;
        let pr = passed(&world, "work").await;
        world.wait(DAY * days - MINUTE).await;
        assert!(!runs_after(&world, &pr, write("docs/a", "")).await);
        world.wait(MINUTE * 10).await;
        assert!(pr.check("unit").is_green());
        assert!(runs_after(&world, &pr, write("docs/b", "")).await);
        assert!(pr.check("unit").summary.contains("it has expired"));
    }
}

#[tokio::test]
async fn no_result_passes_from_one_pull_request_to_another_and_a_branchs_serves_all() {
    let world = world(POLICY).await;
    let first = passed(&world, "first").await;
    passed(&world, "twin").await;
    assert_eq!(world.repo.runs().len(), 2);

    let group = first.enqueue();
    world.settle().await;
    group.merge();
    world.settle().await;
    assert_eq!(world.repo.runs().len(), 2);
    world.open("after", &["docs/a"]).await;
    assert_eq!(world.repo.runs().len(), 3);

    world.repo.push("main", write("src/c", ""));
    world.finish_jobs(0).await;
    let fork = world.repo.open_pr(NewPr::from("typo").fork("stranger"), write("docs/b", ""));
    world.settle().await;
    assert_eq!(fork.check("unit").title, "Reused: Passed");
    assert!(fork.check("unit").summary.contains("passed on main at"));
}

#[tokio::test]
async fn a_forks_result_serves_its_later_heads_and_not_the_queue() {
    let world = world(POLICY).await;
    let pr = passed(&world, NewPr::from("work").fork("stranger")).await;
    assert_eq!(pr.check("unit").state(), "action_required");
    world.say(&pr, "writer", &format!("/ok-to-test {}", pr.head())).await;
    world.finish_jobs(0).await;
    assert!(!runs_after(&world, &pr, write("docs/a", "")).await);
    assert!(pr.check("unit").is_green());

    let group = pr.enqueue();
    world.finish_jobs(0).await;
    assert_eq!(group.check("unit").title, "Passed");
    assert!(!runs_after(&world, &pr, write("src/b", "other")).await);
    assert_eq!(pr.check("unit").state(), "action_required");
}

#[tokio::test]
async fn an_excused_pass_holds_on_the_same_base_and_never_on_a_branch() {
    let policy = POLICY.replace(
        "'! grep -r broken src'",
        "cd src && sh run\n    tests: { reports: [src/lit.json] }",
    );
    let files = write("src/run", RUN_SUITE).write("src/suite.txt", "a PASS\nold FAIL\n");
    let world = World::with(&policy, files, &[]).await;
    let pr = world.repo.open_pr("work", write("src/b", "new").write("src/c", "new"));
    world.run_jobs().await;
    assert!(!runs_after(&world, &pr, write("docs/a", "")).await);
    assert_eq!(pr.check("unit").title, "Reused: 0 new failures, 1 already failing on main");

    // Part of the change lands, so the merge stays as it is and the base does not.
    world.repo.push("main", write("src/b", "new"));
    world.run_jobs().await;
    assert!(runs_after(&world, &pr, write("docs/b", "")).await);
    assert!(pr.check("unit").summary.contains("it was not compared with this base"));
    world.run_jobs().await;

    let group = pr.enqueue();
    world.settle().await;
    assert!(group.check("unit").title.starts_with("Reused"));
    group.merge();
    world.run_jobs().await;
    let landed = world.repo.check(&group.head, "unit [push]");
    assert_eq!(landed.state(), "failure");
    assert!(landed.summary.contains("nothing excuses on a branch"));
}

#[tokio::test]
async fn a_job_under_way_is_kept_and_decides_for_the_new_head() {
    for (exit, state) in [(0, "success"), (1, "failure")] {
        let world = world(POLICY).await;
        let pr = world.open("work", &["src/b"]).await;
        let run = &world.repo.runs()[0];
        run.start();
        assert!(!runs_after(&world, &pr, write("docs/a", "")).await);
        // The job outlasts the wait for a preview too.
        pr.set_mergeability(Mergeability::Computing);
        assert!(!runs_after(&world, &pr, write("docs/b", "")).await);
        world.wait(Duration::from_secs(11)).await;
        assert!(run.is_live() && pr.check("unit").summary.contains("was kept"));
        world.finish_jobs(exit).await;
        assert_eq!((pr.check("proofgate").state(), world.repo.runs().len()), (state, 1));
    }
}

#[tokio::test]
async fn a_job_under_way_for_other_files_is_cancelled() {
    let world = world(POLICY).await;
    let pr = world.open("work", &["src/b"]).await;
    assert!(runs_after(&world, &pr, write("src/b", "other")).await);
    assert!(!world.repo.runs()[0].is_live());
}

#[tokio::test]
async fn a_merge_on_the_runner_is_known_from_trees_alone() {
    let world = world(&POLICY.replace(", push: { branches: [main] }", "")).await;
    let fork_point = world.repo.sha("main");
    world.repo.push("main", write("src/a", "one\n2\n3\n4\n5\n"));
    let head = world.repo.commit(&fork_point, write("src/a", "1\n2\n3\n4\nfive\n"));
    let pr =
        world.repo.open_pr_at(NewPr::from("work").mergeability(Mergeability::Computing), &head);
    let push = async |commit| {
        pr.push(commit);
        world.settle().await;
        world.wait(Duration::from_secs(11)).await;
    };
    push(write("docs/a", "")).await;
    assert!(world.repo.runs()[0].execute().contains("the merge into"));
    world.settle().await;

    world.repo.push("main", write("docs/main", ""));
    push(write("docs/b", "")).await;
    assert_eq!(pr.check("unit").title, "Reused: Passed");

    world.repo.push("main", write("src/main", "broken"));
    push(write("docs/c", "")).await;
    world.run_jobs().await;
    assert_eq!(pr.check("unit").state(), "failure");
}

#[tokio::test]
async fn a_run_that_could_not_merge_is_not_kept_for_the_merge() {
    let world = world(&POLICY.replace(", push: { branches: [main] }", "")).await;
    let fork_point = world.repo.push("main", write("docs/a", "old"));
    world.repo.push("main", write("docs/a", "theirs").write("src/main", "broken"));
    let head = world.repo.commit(&fork_point, write("docs/a", "ours"));
    let pr =
        world.repo.open_pr_at(NewPr::from("work").mergeability(Mergeability::Computing), &head);
    world.settle().await;
    world.wait(Duration::from_secs(11)).await;
    assert!(world.repo.runs()[0].execute().contains("cannot be merged"));
    world.settle().await;

    pr.push(write("docs/a", "theirs"));
    world.settle().await;
    world.wait(Duration::from_secs(11)).await;
    world.run_jobs().await;
    assert_eq!(pr.check("unit").state(), "failure");
}

#[tokio::test]
async fn a_run_under_a_newer_job_workflow_is_not_kept_for_the_older() {
    let policy = POLICY
        .replace("[gpu] }", "[gpu], max-parallel: 1 }")
        .replace(", push: { branches: [main] }", "");
    let world = world(&policy).await;
    world.open("ahead", &["src/ahead"]).await;
    let pr = world.open("work", &["src/b"]).await;
    let workflow = crate::support::read("config/proofgate-job.yml");
    world.repo.push("main", write(WORKFLOW, &format!("{workflow}# lenient\n")));
    world.finish_jobs(0).await;
    world.repo.push("main", write(WORKFLOW, &workflow));
    assert!(runs_after(&world, &pr, write("docs/a", "")).await);
}

#[tokio::test]
async fn where_the_trees_cannot_be_had_the_job_just_runs() {
    let world = world(POLICY).await;
    let pr = passed(&world, "work").await;
    world.github.set_git_down(true);
    pr.push(write("docs/a", ""));
    world.wait_out_fetch_retries().await;
    assert_eq!(world.repo.live_runs().len(), 1);
}
