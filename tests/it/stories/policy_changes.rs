//! Open pull requests under a policy that arrives, changes, goes or cannot be read.

use std::time::Duration;

use super::always_reported::{RULES, SKIPPED, WAITING, code};
use crate::{
    fake::{Commit, Fault},
    world::{POLICY, World, report, states},
};

#[tokio::test]
async fn a_repository_without_a_policy_gets_only_an_answer_to_a_command() {
    let world = World::new(RULES).await;
    world.repo.push("main", Commit::new().delete(POLICY));
    let pr = world.open("work", &["mlir/a.cpp"]).await;
    assert!(pr.app_comments().is_empty());
    assert!(world.say(&pr, "writer", "/test").await.contains(POLICY));
    assert!(world.repo.check_history().is_empty());
}

#[tokio::test]
async fn a_policy_that_cannot_be_read_is_not_no_policy() {
    let world = World::new(RULES).await;
    world
        .github
        .fault_always(Fault::FailBefore(502), |request| request.path.contains("/contents/"));
    world.repo.push("main", Commit::new().write("notes", ""));
    let pr = world.open("docs", &["docs/a.md"]).await;
    assert_eq!(states(&pr.checks()), ["proofgate: queued"]);
    world.wait(Duration::from_mins(11)).await;
    assert_eq!(pr.check("proofgate").title, "Unknown: the policy could not be read");
    assert_eq!(states(&pr.checks()), ["proofgate: failure"]);

    world.github.clear_faults();
    world.wait(Duration::from_mins(11)).await;
    assert_eq!(states(&pr.checks()), SKIPPED);
}

#[tokio::test]
async fn an_edit_of_the_policy_is_validated_with_annotations() {
    let world = World::new(RULES).await;
    let pr = world.repo.open_pr(
        "edit",
        Commit::new().write(POLICY, RULES.replace("runner: hosted", "runner: hostd")),
    );
    world.settle().await;
    assert_eq!(
        states(&pr.checks()),
        ["build: skipped", "proofgate policy: failure", "proofgate: action_required"]
    );
    let annotations = pr.check("proofgate policy").annotations;
    assert_eq!(
        (annotations.len(), &annotations[0]["path"], &annotations[0]["start_line"]),
        (1, &POLICY.into(), &10.into())
    );
    assert!(report(&pr).unwrap().contains("did you mean `hosted`?"));
}

#[tokio::test]
async fn a_new_required_check_reaches_every_open_pull_request() {
    let world = World::new(RULES).await;
    let open = |n: usize| {
        let path = if n.is_multiple_of(3) { format!("gpu/{n}.cu") } else { format!("docs/{n}.md") };
        world.repo.open_pr(&*format!("branch-{n}"), Commit::new().write(path, ""))
    };
    let prs: Vec<_> = (0..8).map(open).collect();
    world.settle().await;

    let policy = RULES.replace("runners:", "runners:\n  gpu: { labels: [h100], max-parallel: 2 }")
        + "  kernels: { paths: ['gpu/**'], runner: gpu, run: 'true' }\n";
    world.repo.push("main", Commit::new().write(POLICY, policy));
    world.settle().await;
    let with = |state| prs.iter().filter(|pr| pr.check("kernels").state() == state).count();
    assert_eq!((with("skipped"), with("queued"), world.repo.runs().len()), (5, 3, 2));
    world.finish_jobs(0).await;
    assert!(prs.iter().all(|pr| pr.check("proofgate").state() == "success"));
}

#[tokio::test]
async fn a_change_of_policy_repeats_only_the_jobs_that_it_changes() {
    let lint = "  lint: { runner: hosted, run: 'true' }\n";
    let world = World::new(&format!("{RULES}{lint}")).await;
    let pr = world.open("work", &["mlir/a.cpp"]).await;
    world.finish_jobs(0).await;
    world.repo.push(
        "main",
        Commit::new().write(POLICY, format!("{RULES}{}", lint.replace("true", "false"))),
    );
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["build: success", "lint: queued", "proofgate: in_progress"]);

    world.repo.push("main", Commit::new().write(POLICY, RULES));
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["build: success", "lint: cancelled", "proofgate: success"]);
    assert!(world.repo.live_runs().is_empty());
}

#[tokio::test]
async fn a_first_installation_gates_active_pull_requests_and_asks_about_idle_ones() {
    let world = World::new(RULES).await;
    let repo = world.github.create_repo("other/library");
    repo.push("main", Commit::new().write(POLICY, RULES).job_workflow());
    repo.grant("writer", "write");
    let idle = repo.open_pr("old", code());
    idle.comment("writer", "/cancel");
    world.clock.advance(Duration::from_hours(8 * 24));
    let active = repo.open_pr("new", code().write("mlir/b.cpp", ""));
    repo.install();
    world.settle().await;
    assert_eq!(states(&active.checks()), WAITING);
    assert_eq!(states(&idle.checks()), ["proofgate: action_required"]);
    assert!(idle.check("proofgate").title.contains("/test"));
    assert!(idle.app_comments().is_empty());

    world.clock.advance(Duration::from_secs(5));
    idle.comment("visitor", "Any news?");
    world.wait(Duration::from_mins(2)).await;
    assert_eq!(repo.runs().len(), 1);
    world.say(&idle, "writer", "/test").await;
    assert_eq!(states(&idle.checks()), WAITING);
}

#[tokio::test]
async fn a_branch_that_is_older_than_the_policy_is_not_said_to_edit_it() {
    let world = World::with("version: 1\nchecks: mistaken", Commit::new(), &[]).await;
    let fork_point = world.repo.push("main", Commit::new().write("docs/a.md", ""));
    world.repo.push("main", Commit::new().write(POLICY, RULES).delete("docs/a.md"));
    let head = world.repo.commit(&fork_point, Commit::new().write("docs/a.md", "edited"));
    let pr = world.repo.open_pr_at("old", &head);
    world.wait(Duration::from_secs(10)).await;
    world.wait(Duration::from_secs(10)).await;
    assert_eq!(states(&pr.checks()), WAITING);
    assert_eq!(report(&pr), None);
}

#[tokio::test]
async fn a_green_roll_up_does_not_follow_to_a_target_without_a_policy() {
    let world = World::new(RULES).await;
    world.repo.push("release/0", Commit::new().delete(POLICY));
    let pr = world.open("docs", &["docs/a.md"]).await;
    assert_eq!(states(&pr.checks()), SKIPPED);
    pr.retarget("release/0");
    world.settle().await;
    assert_eq!(pr.check("proofgate").state(), "cancelled");
    pr.retarget("main");
    world.settle().await;
    assert_eq!(states(&pr.checks()), SKIPPED);
}
