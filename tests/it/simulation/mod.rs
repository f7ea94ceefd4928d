//! One scenario, played under faults that a seed picks, must end as it does without them.
//!
//! `PROOFGATE_TEST_SEEDS` is a count, or a range such as `417..418`. A seed fixes the choices made
//! here. A crash in the middle of a pass also depends on how the database's threads are scheduled.

mod mischief;
mod oracle;
mod pools;
mod scenario;
mod stage;

use std::{ops::Range, sync::Arc, time::Duration};

use mischief::Mischief;
use stage::{Played, Stage};
use tokio::sync::OnceCell;

use crate::fake::Fault;

const QUICK_SEEDS: Range<u64> = 0..4;

fn seeds() -> Range<u64> {
    seeds_or(QUICK_SEEDS)
}

pub fn seeds_or(usual: Range<u64>) -> Range<u64> {
    let Ok(given) = std::env::var("PROOFGATE_TEST_SEEDS") else { return usual };
    let (from, to) = given.split_once("..").unwrap_or(("0", &given));
    from.parse().unwrap()..to.parse().unwrap()
}

async fn faultless() -> &'static Played {
    static PLAYED: OnceCell<Played> = OnceCell::const_new();
    let play = || async { Stage::new(Mischief::none(), None).await.play().await.unwrap() };
    PLAYED.get_or_init(play).await
}

async fn stage(mischief: Mischief) -> Stage {
    Stage::new(mischief, Some(&faultless().await.mirrors)).await
}

#[tokio::test]
async fn the_faultless_run_ends_as_the_scenario_means() {
    insta::assert_snapshot!(faultless().await.end_state);
}

#[tokio::test]
async fn faults_change_nothing_in_the_end() {
    let reference = faultless().await;
    let (mut broken, mut crashes, mut failures) = (Vec::new(), 0, 0);
    for seed in seeds() {
        let mischief = Mischief::seeded(seed, reference.requests);
        let tally = Arc::clone(&mischief.tally);
        let breach = match stage(mischief).await.play().await {
            Ok(played) if played.end_state == reference.end_state => None,
            Ok(played) => Some(format!("another end:\n{}", played.end_state)),
            Err(breach) => Some(breach),
        };
        if let Some(breach) = breach {
            eprintln!("seed {seed}: {breach}");
            broken.push(seed);
        }
        let tally = tally.lock().unwrap();
        (crashes, failures) = (crashes + tally.crashes, failures + tally.failures);
    }
    eprintln!("seeds {:?}: {crashes} crashes and stalls, {failures} failed requests", seeds());
    assert_eq!(broken, [0_u64; 0], "these seeds break a promise");
    assert!(crashes + failures > 0, "no fault was injected");
}

#[tokio::test]
async fn a_result_that_lies_is_caught_as_a_false_green() {
    let mut stage = stage(Mischief::none()).await;
    stage.runners.hide_failures = true;
    let breach = stage.play().await.err().unwrap();
    assert!(breach.starts_with("false green"), "{breach}");
}

#[tokio::test]
async fn lists_that_lag_beyond_the_allowance_are_caught_as_a_second_job() {
    let stage = stage(Mischief { drop: 1.0, ..Mischief::none() }).await;
    stage.github.set_list_lag(Duration::from_hours(1));
    stage.github.on_request(|request| match request {
        _ if request.is("POST", "/dispatches") => Fault::FailAfter(502),
        _ if request.is("GET", "/deliveries") => Fault::FailBefore(500),
        _ => Fault::Proceed,
    });
    let breach = stage.play().await.err().unwrap();
    assert!(breach.starts_with("second job"), "{breach}");
}
