//! A fork's code runs only after a writer has approved that exact commit.

use crate::{
    fake::{Commit, NewPr, Pr},
    world::{POLICY, World, states},
};

const RULES: &str = "
version: 1
runners:
  gpu: { labels: [h100] }
checks:
  build: { paths: ['src/**'], runner: gpu, run: '! grep -r broken src' }
";

const WITHHELD: [&str; 2] = ["build: action_required", "proofgate: action_required"];

async fn from_a_fork(world: &World, commit: Commit) -> Pr {
    let pr =
        world.repo.open_pr(NewPr::from("work").fork("visitor"), commit.write("src/a.c", "broken"));
    world.settle().await;
    pr
}

#[tokio::test]
async fn no_command_and_no_rerun_gets_round_the_approval() {
    let world = World::new(RULES).await;
    let pr = from_a_fork(&world, Commit::new()).await;
    let line = format!("/ok-to-test {}", pr.head());
    for text in ["/test", "/test build", "/retest", "/test policy=head", "/ok-to-test", &line[..24]]
    {
        assert!(world.say(&pr, "admin", text).await.contains(&line), "{text}");
    }
    assert!(world.say(&pr, "visitor", &line).await.contains("write access"));
    world.repo.rerun_check("admin", &pr.check("build"));
    world.repo.rerun_suite("admin", &pr.head());
    pr.press("visitor", "build", "Approve this commit");
    world.settle().await;
    assert!(world.repo.runs().is_empty());
    assert_eq!(pr.check("proofgate").state(), "action_required");
}

#[tokio::test]
async fn an_approval_is_of_one_commit() {
    let world = World::new(RULES).await;
    let pr = from_a_fork(&world, Commit::new()).await;
    world.say(&pr, "writer", &format!("/ok-to-test {}", pr.head())).await;
    world.run_jobs().await;
    assert_eq!(states(&pr.checks()), ["build: failure", "proofgate: failure"]);

    // GitHub names no pull request and no branch in this event for a fork.
    world.repo.rerun_check("writer", &pr.check("build"));
    world.finish_jobs(1).await;
    assert_eq!(world.repo.runs().len(), 2);

    pr.push(Commit::new().write("src/a.c", "mended"));
    world.settle().await;
    assert_eq!(states(&pr.checks()), WITHHELD);
    pr.press("writer", "proofgate", "Approve this commit");
    world.run_jobs().await;
    assert_eq!(states(&pr.checks()), ["build: success", "proofgate: success"]);
}

#[tokio::test]
async fn a_push_between_the_approval_and_its_delivery_is_not_approved() {
    let world = World::new(RULES).await;
    let pr = from_a_fork(&world, Commit::new()).await;
    pr.comment("writer", &format!("/ok-to-test {}", pr.head()));
    pr.press("writer", "build", "Approve this commit");
    let unseen = pr.push(Commit::new().write("src/a.c", "unseen"));
    world.settle().await;
    assert!(world.repo.runs().is_empty());
    assert_eq!(states(&pr.checks()), WITHHELD);
    let replies = pr.app_comments().into_iter().filter(|comment| comment.body.contains("Not done"));
    assert_eq!(
        replies.filter(|reply| reply.body.contains(&format!("/ok-to-test {unseen}"))).count(),
        2
    );
}

#[tokio::test]
async fn rights_come_from_the_permission_endpoint() {
    let world = World::new(RULES).await;
    let pr = world.open("docs", &["docs/a.md"]).await;
    for (login, role, association, allowed) in [
        ("member", "read", "MEMBER", false),
        ("triager", "triage", "COLLABORATOR", false),
        ("contributor", "write", "CONTRIBUTOR", true),
    ] {
        world.repo.grant(login, role);
        pr.comment(login, "/test build");
        for mut delivery in world.github.take_deliveries() {
            delivery.payload["comment"]["author_association"] = association.into();
            world.github.deliver(&delivery, &world.server.webhook_url()).await;
        }
        world.settle().await;
        assert_eq!(world.repo.runs().len(), usize::from(allowed), "{login}");
        assert_eq!(pr.app_comments().pop().unwrap().body.contains("needs write access"), !allowed);
    }
}

#[tokio::test]
async fn each_check_says_how_far_it_trusts_forks() {
    let more = "  lint: { runner: gpu, forks: run, run: 'true' }
  secret: { runner: gpu, forks: never, run: 'true' }
  team: { workflow: { file: team.yml, inputs: { commit: '${{ head.sha }}' } } }
";
    let world = World::new(&format!("{RULES}{more}")).await;
    let pr = from_a_fork(&world, Commit::new()).await;
    let started =
        || world.repo.runs().iter().map(|run| run.job()["check"].to_string()).collect::<Vec<_>>();
    assert_eq!(started(), [r#""lint""#]);
    world.say(&pr, "admin", &format!("/ok-to-test {}\n/test secret team", pr.head())).await;
    assert_eq!(started(), [r#""lint""#, r#""build""#]);
    assert_eq!(pr.check("team").title, "Not run for forks");
    assert!(!pr.check("secret").is_green() && !pr.check("proofgate").is_green());
}

#[tokio::test]
async fn a_forks_own_policy_uses_only_what_the_targets_opens_to_forks() {
    let policy = |checks: &str| {
        let runners = "
  open: { labels: [linux] }
  gpu: { labels: [h100] }
  any: { labels: ['${{ inputs.label }}'] }";
        format!("version: 1\nrunners:{runners}{checks}")
    };
    let target = policy(
        "
checks:
  build: { runner: open, paths: [never], run: 'true' }
  secret: { runner: gpu, forks: never, run: 'true' }
  release: { on: push, runner: gpu, run: 'true' }
  picked: { runner: any, paths: [never], inputs: { label: { default: linux } }, run: 'true' }
  team: { workflow: { file: team.yml, inputs: { commit: '${{ head.sha }}' } } }",
    );
    let own = policy(
        "
  alias: { labels: [h100] }
checks:
  fresh: { runner: open, forks: run, run: 'true' }
  secret: { runner: open, forks: run, run: 'true' }
  renamed: { runner: gpu, forks: run, run: 'true' }
  picked: { runner: any, inputs: { label: { default: h100 } }, run: 'true' }
  relabelled: { runner: alias, forks: run, run: 'true' }
  other-team: { forks: run, workflow: { file: team.yml, inputs: { commit: '${{ head.sha }}' } } }",
    );
    let relabelled = own.replace("[linux]", "[h100]");
    for (own, expected) in [(own, &["fresh"][..]), (relabelled, &[])] {
        let world = World::new(&target).await;
        let pr = from_a_fork(&world, Commit::new().write(POLICY, own)).await;
        world.say(&pr, "writer", "/test policy=head").await;
        assert!(world.repo.runs().is_empty());
        world.say(&pr, "writer", &format!("/ok-to-test {}", pr.head())).await;
        let started: Vec<_> =
            world.repo.runs().iter().map(|run| run.job()["check"].clone()).collect();
        assert_eq!(started, expected);
    }
}

#[tokio::test]
async fn a_fork_with_nothing_in_scope_needs_no_approval() {
    let world = World::new(RULES).await;
    let pr = world
        .repo
        .open_pr(NewPr::from("typo").fork("visitor"), Commit::new().write("docs/a.md", ""));
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["build: skipped", "proofgate: success"]);
}
