//! Large matrices and many pull requests. Stories play these small, and `benches/limits.rs` in full.

use std::time::Duration;

use itertools::Itertools as _;

use super::{POLICY, World, finish};
use crate::{
    fake::{Commit, Pr, Request, Run},
    support::{DAY, MINUTE, SECOND},
};

/// `unit` has this many cells on a runner with this many slots.
pub fn matrix_policy(cells: usize, slots: usize) -> String {
    policy_of_matrices(&[cells], slots)
}

pub fn policy_of_matrices(sizes: &[usize], slots: usize) -> String {
    let mut policy = format!(
        "version: 1\nrunners: {{ gpu: {{ labels: [gpu], max-parallel: {slots} }} }}\nchecks:\n"
    );
    for (index, cells) in sizes.iter().enumerate() {
        let id = if index == 0 { "unit".into() } else { format!("unit{index}") };
        let values = (0..*cells).join(", ");
        policy += &format!(
            "  {id}: {{ paths: ['src/**'], runner: gpu, run: ./test, matrix: {{ n: [{values}] }} }}\n"
        );
    }
    policy
}

pub const ONE_CHECK: &str = "
version: 1
runners: { gpu: { labels: [gpu], max-parallel: 4 } }
checks: { unit: { paths: ['src/**'], runner: gpu, run: ./test } }
";

/// What the server asked of GitHub during a scenario.
#[derive(Debug)]
pub struct Cost {
    /// Apart from dispatches, and from the dashboard's check run.
    pub writes: usize,
    /// Calls that count against the hourly allowance.
    pub calls: usize,
    pub refused: usize,
}

impl Cost {
    pub fn since(world: &World, first: usize) -> Self {
        let mut requests = world.github.requests().split_off(first);
        requests.retain(|it| it.path.starts_with("/repos/"));
        let count = |is: fn(&Request) -> bool| requests.iter().filter(|it| is(it)).count();
        Self {
            writes: count(|it| {
                it.method != "GET"
                    && !it.path.ends_with("/dispatches")
                    && it.body["name"] != "proofgate dashboard"
            }),
            calls: count(|it| it.status != Some(304)),
            refused: count(|it| it.status == Some(403)),
        }
    }
}

/// On four slots, a job ends every 75 s, and exits as `exit` says for its place.
pub async fn run_matrix(cells: usize, exit: fn(usize) -> i32) -> (World, Pr, Cost) {
    let world = World::new(&matrix_policy(cells, 4)).await;
    let first = world.github.requests().len();
    let pr = world.open("work", &["src/a.c"]).await;
    for place in 0..cells {
        let run = world.repo.live_runs().remove(0);
        run.start();
        world.wait(75 * SECOND).await;
        finish(&run, exit(place));
        world.settle().await;
    }
    let cost = Cost::since(&world, first);
    (world, pr, cost)
}

/// Pull requests that were open before the App was installed. Every `nth` needs a job.
pub async fn with_backlog(pulls: usize, nth: usize) -> (World, Vec<Pr>) {
    let world = World::new(ONE_CHECK).await;
    world.repo.uninstall();
    world.settle().await;
    let open = |n: usize| {
        let path = if n.is_multiple_of(nth) { "src/a.c" } else { "docs/a.md" };
        world.repo.open_pr(format!("topic-{n}").as_str(), Commit::new().write(path, n.to_string()))
    };
    let opened = (0..pulls).map(open).collect();
    world.github.take_deliveries();
    world.server.database().execute("DELETE FROM work_items WHERE work_key LIKE '%/sweep'").await;
    world.repo.install();
    world.settle().await;
    (world, opened)
}

/// A fresh pull request and a merge group arrive. Returns how long both took to get their check
/// runs, and how many of the backlog's waiting jobs were dispatched ahead of theirs.
pub async fn overtake_backlog(world: &World) -> (Duration, usize) {
    let fresh = world.open("fresh", &["src/fresh.c"]).await;
    let group = fresh.enqueue();
    world.settle().await;
    let mut waited = Duration::ZERO;
    while [fresh.head(), group.head.clone()].iter().any(|head| world.repo.checks(head).len() < 2) {
        world.wait(SECOND).await;
        waited += SECOND;
    }

    let sent_before = world.repo.runs().len();
    while !(fresh.check("proofgate").is_green() && group.check("proofgate").is_green()) {
        finish(&world.repo.live_runs()[0], 0);
        world.wait(SECOND).await;
    }
    let is_fresh =
        |run: &Run| run.job()["pr"] == fresh.number || run.job()["event"] == "merge_group";
    let later = world.repo.runs().split_off(sent_before);
    let last_fresh = later.iter().rposition(is_fresh).unwrap_or(0);
    (waited, later[..last_fresh].iter().filter(|run| !is_fresh(run)).count())
}

/// Returns how long it took until every pull request was green.
pub async fn work_off(world: &World, pulls: &[Pr]) -> Duration {
    let start = world.clock.now();
    let is_green =
        |pr: &Pr| world.repo.find_check(&pr.head(), "proofgate").is_some_and(|it| it.is_green());
    while !pulls.iter().rev().all(is_green) {
        assert!(world.clock.now() < start + DAY, "the backlog does not end");
        world.finish_jobs(0).await;
        world.wait(MINUTE).await;
    }
    world.clock.now().duration_since(start).unsigned_abs()
}

/// The cost of pushing this policy, until every pull request has been gated under it.
pub async fn push_policy(world: &World, policy: &str) -> Cost {
    let first = world.github.requests().len();
    world.repo.push("main", Commit::new().write(POLICY, policy));
    world.settle().await;
    while world.server.database().count("work_items WHERE priority > 2").await > 0 {
        world.wait(MINUTE).await;
    }
    Cost::since(world, first)
}

/// As many pull requests wait as run, and then all runs end at once. Returns how many jobs are
/// running a second later.
pub async fn free_all_slots(slots: usize) -> usize {
    let world = with_line(slots, 2 * slots).await;
    world.repo.live_runs().iter().for_each(|run| finish(run, 0));
    world.wait(SECOND).await;
    world.repo.live_runs().len()
}

/// `max-parallel` goes from 1 to `slots`. Returns how many jobs are running a second later.
pub async fn raise_slots(slots: usize) -> usize {
    let world = with_line(1, slots).await;
    world.repo.push("main", Commit::new().write(POLICY, with_slots(slots)));
    world.wait(SECOND).await;
    world.repo.live_runs().len()
}

fn with_slots(slots: usize) -> String {
    ONE_CHECK.replace("max-parallel: 4", &format!("max-parallel: {slots}"))
}

async fn with_line(slots: usize, pulls: usize) -> World {
    let world = World::new(&with_slots(slots)).await;
    for n in 0..pulls {
        world.open(&format!("topic-{n}"), &["src/a.c"]).await;
        world.wait(5 * SECOND).await;
    }
    world.wait(MINUTE).await;
    assert_eq!(world.repo.live_runs().len(), slots);
    world
}
