//! A required check is never stuck and never wrongly green, whatever happens to the pull request.

use std::time::Duration;

use crate::{
    fake::{Commit, Fault, Mergeability, NewPr},
    world::{POLICY, World, report, states},
};

pub const RULES: &str = "
version: 1
on:
  pull_request: { branches: [main, 'release/**'] }
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  build:
    paths: ['mlir/**']
    runner: hosted
    run: '! grep -r broken mlir'
";

pub const SKIPPED: [&str; 2] = ["build: skipped", "proofgate: success"];
pub const WAITING: [&str; 2] = ["build: queued", "proofgate: in_progress"];
const PASSED: [&str; 2] = ["build: success", "proofgate: success"];

pub fn code() -> Commit {
    Commit::new().write("mlir/a.cpp", "code")
}

/// A release branch on which documents are checked too.
fn branch_release(world: &World) {
    world.repo.push("release/1", Commit::new().write(POLICY, RULES.replace("'mlir/**'", "'**'")));
}

#[tokio::test]
async fn a_new_target_is_judged_anew_and_a_new_title_is_not() {
    let world = World::new(RULES).await;
    branch_release(&world);
    let pr = world.open("docs", &["docs/a.md"]).await;
    assert_eq!(states(&pr.checks()), SKIPPED);

    pr.retarget("release/1");
    world.settle().await;
    assert_eq!(states(&pr.checks()), WAITING);

    let writes = world.repo.check_history().len();
    pr.edit_title("A better title");
    world.settle().await;
    assert_eq!(world.repo.check_history().len(), writes);
    assert_eq!(world.repo.runs().iter().map(|run| run.state()).collect::<Vec<_>>(), ["queued"]);
}

#[tokio::test]
async fn a_new_head_cancels_the_old_heads_job_and_says_so() {
    let world = World::new(RULES).await;
    let pr = world.open("work", &["mlir/a.cpp"]).await;
    let (old, first) = (pr.head(), world.repo.runs().remove(0));
    first.start();
    world.settle().await;
    assert_eq!(pr.check("build").state(), "in_progress");

    let new = pr.push(code());
    world.settle().await;
    assert_eq!(first.state(), "cancelled");
    assert_eq!(states(&world.repo.checks(&old)), ["build: cancelled", "proofgate: cancelled"]);
    assert_eq!(world.repo.check(&old, "build").title, format!("Replaced by {}", &new[..9]));
    world.finish_jobs(0).await;
    assert_eq!(states(&pr.checks()), PASSED);
}

#[tokio::test]
async fn a_target_that_merely_moves_on_starts_nothing() {
    let world = World::new(RULES).await;
    let (docs, work) =
        (world.open("docs", &["docs/a.md"]).await, world.open("work", &["mlir/b.cpp"]).await);
    world.finish_jobs(0).await;
    world.repo.push("main", code());
    docs.edit_title("Looked at again");
    work.edit_title("Looked at again");
    world.wait(Duration::from_hours(1)).await;
    assert_eq!(
        (states(&docs.checks()), states(&work.checks())),
        (SKIPPED.map(String::from).into(), PASSED.map(String::from).into())
    );
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn a_draft_that_the_policy_leaves_out_is_not_green() {
    let world =
        World::new(&RULES.replace("'release/**'] }", "'release/**'], drafts: false }")).await;
    let pr = world.repo.open_pr(NewPr::from("work").draft(), code());
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["build: action_required", "proofgate: action_required"]);
    assert_eq!((world.repo.runs().len(), report(&pr)), (0, None));

    pr.mark_ready();
    world.finish_jobs(0).await;
    pr.convert_to_draft();
    world.settle().await;
    assert_eq!(states(&pr.checks()), PASSED);
}

#[tokio::test]
async fn closing_cancels_and_reopening_starts_what_had_not_finished() {
    let world = World::new(RULES).await;
    let pr = world.open("work", &["mlir/a.cpp"]).await;
    pr.close();
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["build: cancelled", "proofgate: cancelled"]);
    assert!(world.repo.live_runs().is_empty());

    pr.reopen();
    world.finish_jobs(0).await;
    pr.close();
    world.settle().await;
    pr.reopen();
    world.settle().await;
    assert_eq!(states(&pr.checks()), PASSED);
    assert_eq!(world.repo.runs().len(), 2);
}

#[tokio::test]
async fn of_two_pull_requests_with_one_head_the_worse_is_shown() {
    let world = World::new(RULES).await;
    branch_release(&world);
    let to_main = world.open("docs", &["docs/a.md"]).await;
    let to_release =
        world.repo.open_pr_at(NewPr::from("backport").base("release/1"), &to_main.head());
    world.settle().await;
    assert_eq!(states(&to_main.checks()), WAITING);
    assert!(to_main.check("proofgate").summary.contains("the head of 2 changes"));

    to_main.edit_title("Still nothing in scope here");
    world.settle().await;
    assert_eq!(states(&to_main.checks()), WAITING);
    to_release.close();
    world.settle().await;
    assert_eq!(states(&to_main.checks()), SKIPPED);
}

#[tokio::test]
async fn a_stacked_pull_request_is_judged_by_the_trunks_rules() {
    let world = World::new(RULES).await;
    let lenient = Commit::new().write(POLICY, RULES.replace("mlir/**", "nothing/**"));
    let below = world.repo.open_pr("below", lenient);
    let above = world.repo.open_pr(NewPr::from("above").stacked_on(&below), code());
    world.settle().await;
    assert_eq!(states(&above.checks()), WAITING);
    world.finish_jobs(0).await;
    assert_eq!(states(&above.checks()), PASSED);
}

#[tokio::test]
async fn a_target_that_no_check_covers_still_gets_its_roll_up() {
    let world = World::new(RULES).await;
    world.repo.push("experiment", Commit::new().write("notes", ""));
    let pr = world.repo.open_pr(NewPr::from("work").base("experiment"), code());
    world.settle().await;
    assert_eq!(states(&pr.checks()), SKIPPED);
}

#[tokio::test]
async fn a_merge_group_is_compared_with_the_target_and_not_with_the_entry_before() {
    let world = World::new(RULES).await;
    let (work, docs) =
        (world.open("work", &["mlir/a.cpp"]).await, world.open("docs", &["docs/a.md"]).await);
    world.finish_jobs(0).await;
    let alone = docs.enqueue();
    world.settle().await;
    assert_eq!(states(&world.repo.checks(&alone.head)), SKIPPED);
    alone.dequeue();

    let (first, second) = (work.enqueue(), docs.enqueue());
    world.settle().await;
    assert_eq!(states(&world.repo.checks(&second.head)), WAITING);
    second.dequeue();
    world.settle().await;
    assert_eq!(second.check("proofgate").state(), "cancelled");
    assert_eq!(world.repo.live_runs().len(), 1);

    world.finish_jobs(0).await;
    first.merge();
    world.settle().await;
    assert_eq!(first.check("proofgate").state(), "success");
}

#[tokio::test]
async fn when_git_fails_every_check_runs_against_githubs_merge_base_and_the_summary_says_why() {
    let world = World::new(RULES).await;
    world.github.set_git_down(true);
    let fork_point = world.repo.sha("main");
    let conflicting = NewPr::from("docs").mergeability(Mergeability::Conflict);
    let pr = world.repo.open_pr(conflicting, Commit::new().write("docs/a.md", ""));
    world.repo.push("main", code());
    world.wait_out_fetch_retries().await;
    assert_eq!(states(&pr.checks()), WAITING);
    let summary = pr.check("proofgate").summary;
    assert!(summary.contains("Nothing is skipped"), "{summary}");
    assert_eq!(world.repo.runs()[0].job()["base"], fork_point);
    assert!(world.github.tokens().iter().all(|token| !summary.contains(token)));
}

#[tokio::test]
async fn the_merge_preview_is_tested_only_if_it_is_of_this_head_and_this_target() {
    let world = World::new(RULES).await;
    let (fork_point, tested) = (world.repo.sha("main"), || world.repo.runs().last().unwrap().job());
    let commits = |n| world.repo.commit(&fork_point, code().write("mlir/n", format!("{n}")));
    let tip = world.repo.push("main", Commit::new().write("notes", ""));

    let fresh = world.repo.open_pr_at("fresh", &commits(1));
    world.settle().await;
    assert_eq!(
        (&tested()["head"], &tested()["base"]),
        (&fresh.merge_preview().unwrap().into(), &tip.into())
    );
    assert!(fresh.check("build").summary.contains("merge preview"));

    let slow = world
        .repo
        .open_pr_at(NewPr::from("slow").mergeability(Mergeability::Computing), &commits(2));
    world.settle().await;
    assert_eq!(slow.check("build").title, "Waiting for GitHub's merge preview");
    world.wait(Duration::from_secs(10)).await;
    assert_eq!(
        (&tested()["head"], &tested()["base"]),
        (&slow.head().into(), &fork_point.clone().into())
    );

    let late = NewPr::from("late").mergeability(Mergeability::Computing);
    let late = world.repo.open_pr_at(late, &commits(5));
    world.settle().await;
    late.set_mergeability(Mergeability::Computed);
    world.wait(Duration::from_secs(10)).await;
    assert_eq!(tested()["head"], late.merge_preview().unwrap());

    let conflicting = NewPr::from("conflict").mergeability(Mergeability::Conflict);
    let conflicting = world.repo.open_pr_at(conflicting, &commits(4));
    world.settle().await;
    assert_eq!(tested()["head"], conflicting.head());

    let stale = world.repo.open_pr_at("stale", &commits(3));
    world.repo.push("main", Commit::new().write("notes", "more"));
    world.settle().await;
    assert_eq!(tested()["head"], stale.head());
    assert!(stale.check("build").summary.contains("against the merge base"));
}

#[tokio::test]
async fn what_only_refines_a_check_cannot_hold_it_up_for_ever() {
    let world = World::new(RULES).await;
    let pr = world.repo.open_pr("work", code().write(POLICY, format!("{RULES}# edited")));
    let head = pr.head();
    world.github.fault_always(Fault::FailBefore(500), move |request| {
        request.path.contains("/git/commits/") || request.query.get("ref") == Some(&head)
    });
    for _ in 0..8 {
        world.wait(Duration::from_mins(1)).await;
    }
    assert_eq!(world.repo.runs()[0].job()["head"], pr.head());
    world.finish_jobs(0).await;
    assert_eq!(pr.check("build").state(), "success");
    assert!(!pr.check("proofgate").is_green(), "nothing shows that the edit is valid");

    world.github.clear_faults();
    world.wait(Duration::from_mins(6)).await;
    assert_eq!(pr.check("proofgate").state(), "success");
}

#[tokio::test]
async fn a_stack_whose_lower_branch_cannot_be_read_is_compared_with_the_trunk() {
    let world = World::new(RULES).await;
    let below = world.open("below", &["mlir/a.cpp"]).await;
    world.github.fault_always(Fault::FailBefore(502), |request| request.is("GET", "/heads/below"));
    let docs = Commit::new().write("docs/a.md", "");
    let above = world.repo.open_pr(NewPr::from("above").stacked_on(&below), docs);
    for _ in 0..5 {
        world.wait(Duration::from_secs(20)).await;
    }
    assert_eq!(states(&above.checks()), WAITING);
}
