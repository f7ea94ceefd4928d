//! What large matrices and many pull requests cost at the fake GitHub, on a clock that is moved by
//! hand: `cargo bench --bench limits`. It exits 1 if a target is missed.

#[path = "../tests/it/fake/mod.rs"]
#[allow(dead_code, unused_imports)]
mod fake;
#[path = "../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports)]
mod support;
#[path = "../tests/it/world/mod.rs"]
#[allow(dead_code, unused_imports)]
mod world;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use world::{
    World,
    load::{self, Cost},
};

const PULL_REQUESTS: usize = 1000;
const SLOTS: usize = 30;

#[tokio::main]
async fn main() -> ExitCode {
    let mut are_met = true;
    let mut report = |is_met: bool, line: String| {
        println!("{} {line}", if is_met { "ok    " } else { "MISSED" });
        are_met &= is_met;
    };

    for (cells, limit) in [(64, 30), (256, 100)] {
        let start = Instant::now();
        let (_world, pr, cost) = load::run_matrix(cells, |place| i32::from(place % 10 == 9)).await;
        let is_met =
            cost.writes < limit && cost.refused == 0 && pr.check("unit").state() == "failure";
        report(is_met, format!("{cells} cells on 4 slots: {cost:?} in {:.1?}", start.elapsed()));
    }

    let world = World::new(&load::policy_of_matrices(&[256, 256, 81], 4)).await;
    let check_runs = world.open("typo", &["docs/a.md"]).await.checks().len();
    report(
        check_runs == 4,
        format!("a docs change under 593 cells in 3 checks: {check_runs} check runs"),
    );

    let refilled = load::free_all_slots(SLOTS).await;
    report(
        refilled == SLOTS,
        format!("{SLOTS} slots free at once: {refilled} are refilled in a second"),
    );
    let running = load::raise_slots(SLOTS).await;
    report(
        running == SLOTS,
        format!("max-parallel goes from 1 to {SLOTS}: {running} run in a second"),
    );

    let start = Instant::now();
    let (world, pulls) = load::with_backlog(PULL_REQUESTS, 2).await;
    let (waited, ahead) = load::overtake_backlog(&world).await;
    report(
        waited < Duration::from_secs(10) && ahead == 0,
        format!(
            "a backlog of {PULL_REQUESTS}: fresh changes wait {waited:?}, behind {ahead} of its jobs"
        ),
    );
    let minutes = load::work_off(&world, &pulls).await.as_secs() / 60;
    let cost = Cost::since(&world, 0);
    report(
        cost.refused == 0,
        format!("the backlog takes {minutes} minutes: {cost:?} in {:.1?}", start.elapsed()),
    );

    let cost = load::push_policy(&world, &format!("# A comment.{}", load::ONE_CHECK)).await;
    report(cost.writes == 0 && cost.refused == 0, format!("a comment in the policy: {cost:?}"));
    ExitCode::from(u8::from(!are_met))
}
