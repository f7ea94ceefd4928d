//! The hourly allowance, secondary limits, and what everyday work costs.

use super::*;

const THREE_CHECKS: &str = "
version: 1
on: { pull_request: {}, push: { branches: [main] } }
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  lint: { paths: ['src/**'], runner: hosted, run: ./lint }
  build: { paths: ['src/**'], runner: hosted, run: ./build }
  test: { paths: ['src/**'], runner: hosted, run: ./test }
";

fn refusals(world: &World) -> usize {
    world.github.requests().iter().filter(|request| request.status == Some(403)).count()
}

/// The counted calls while time passes, sweep by sweep.
async fn cost_of(world: &World, minutes: u32) -> u64 {
    let before = world.repo.installation().counted_calls();
    world.settle().await;
    for _ in 0..minutes {
        world.wait(MINUTE).await;
    }
    world.repo.installation().counted_calls() - before
}

#[tokio::test]
async fn a_spent_allowance_is_waited_out_without_another_request() {
    let (world, pr, run) = dispatched().await;
    world.repo.installation().set_remaining_calls(0);
    finish(&run, 0);
    for _ in 0..5 {
        world.wait(10 * MINUTE).await;
    }
    assert_eq!((refusals(&world), pr.check("lint").state()), (1, "queued"));
    world.wait(10 * MINUTE).await;
    assert_eq!(states(&pr.checks()), GREEN);
}

#[tokio::test]
async fn a_secondary_limit_is_obeyed_and_holds_up_no_other_installation() {
    let (world, pr, run) = dispatched().await;
    world.repo.installation().impose_secondary_limit(5 * MINUTE);
    finish(&run, 0);
    let other = another_repo(&world, "other/library");
    let elsewhere = other.open_pr("typo", Commit::new().write("docs/a.md", ""));
    world.settle().await;
    assert_eq!(elsewhere.check("proofgate").state(), "success");
    world.wait(4 * MINUTE).await;
    assert_eq!(refusals(&world), 1);
    world.wait(MINUTE).await;
    assert_eq!(states(&pr.checks()), GREEN);
}

#[tokio::test]
async fn the_last_calls_are_kept_for_conclusions() {
    let (world, pr, _) = dispatched().await;
    world.repo.installation().set_remaining_calls(100);
    world.wait(MINUTE).await;
    let waiting = world.open("new", &["src/b.c"]).await;
    assert_eq!(cost_of(&world, 3).await, 0);
    assert_ends_green(&world, &pr).await;
    assert!(waiting.checks().is_empty());

    world.wait(60 * MINUTE).await;
    assert_ends_green(&world, &waiting).await;
    assert_eq!(refusals(&world), 0);
}

#[tokio::test]
async fn rapid_pushes_are_gated_once() {
    let world = World::new(LINT).await;
    let pr = world.repo.open_pr("tidy", source(""));
    (0..5).for_each(|n| drop(pr.push(source(&n.to_string()))));
    world.settle().await;
    assert_eq!((world.repo.runs().len(), requests(&world, "GET", "/pulls/1")), (1, 1));
}

#[tokio::test]
async fn an_out_of_scope_push_costs_at_most_eight_calls() {
    let world = World::new(THREE_CHECKS).await;
    world.repo.push("main", Commit::new().write("docs/first.md", ""));
    world.finish_jobs(0).await;
    let pr = world.open("typo", &["docs/a.md"]).await;
    world.clock.advance(SECOND);
    pr.comment("reviewer", "Thanks");
    cost_of(&world, 2).await;

    pr.push(Commit::new().write("docs/a.md", "again"));
    let to_a_pull_request = cost_of(&world, 3).await;
    assert_eq!(pr.checks().iter().filter(|check| check.is_green()).count(), 4);
    let pushed = world.repo.push("main", Commit::new().write("docs/b.md", ""));
    let to_a_branch = cost_of(&world, 3).await;
    let checks = world.repo.checks(&pushed);
    let verdicts = checks.iter().filter(|check| check.name != "proofgate dashboard");
    assert_eq!(verdicts.filter(|check| check.is_green()).count(), 4);
    eprintln!("{to_a_pull_request} calls to a pull request, {to_a_branch} to a branch");
    assert!(to_a_pull_request <= 8 && to_a_branch <= 8);
}

/// The counted calls of each of `hours`, once every pull request has its checks.
async fn idle_hours(pulls: usize, hours: usize) -> Vec<u64> {
    let world = World::new(LINT).await;
    world.repo.uninstall();
    let head = world.repo.commit("main", source(""));
    let open = |n| world.repo.open_pr_at(format!("topic-{n}").as_str(), &head);
    let opened: Vec<Pr> = (0..pulls).map(open).collect();
    world.clock.advance(8 * 24 * 60 * MINUTE);
    world.repo.install();
    cost_of(&world, 1).await;
    assert_eq!(opened[0].check("proofgate").state(), "action_required");
    assert_eq!(world.server.database().count("wanted_checks").await, pulls as i64);
    let mut costs = Vec::new();
    for _ in 0..hours {
        costs.push(cost_of(&world, 60).await);
    }
    costs
}

#[tokio::test]
async fn idle_pull_requests_are_not_read_again() {
    let costs = idle_hours(12, 1).await;
    assert!(costs[0] < 12, "{costs:?}");
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn five_hundred_idle_pull_requests_cost_under_two_hundred_calls_an_hour() {
    let costs = idle_hours(500, 1).await;
    eprintln!("counted calls in each hour: {costs:?}");
    assert!(costs.iter().all(|calls| *calls < 200));
}
