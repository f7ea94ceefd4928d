//! The accounts of a test's results. Before the culprit it fails by chance, at a rate that is not
//! known, and after it mostly or always.

use itertools::iproduct;

use super::{
    belief::{Account, Belief, NO_CULPRIT, ProbeQuality, Stretch, chances},
    probe::{CommitPlace, TestTally},
};

/// How often a test fails on good commits, each rate with its chance.
const FLAKE_RATES: [(f64, f64); 6] =
    [(0.001, 0.5), (0.03, 0.12), (0.1, 0.15), (0.2, 0.11), (0.35, 0.09), (0.6, 0.03)];
/// How often it fails after the culprit.
const BROKEN_RATES: [(f64, f64); 3] = [(0.999, 0.78), (0.9, 0.17), (0.7, 0.05)];
/// With no culprit it may also fail everywhere, as after a change of the machine.
const FAILS_EVERYWHERE: (f64, f64) = (0.999, 0.15);
/// The chance that something in one job makes all of its runs fail.
const BAD_JOB: f64 = 0.002;

pub fn belief(
    tallies: &[(CommitPlace, TestTally)],
    stretches: Vec<Stretch>,
    most_runs: u32,
) -> Belief {
    let likelihood = |first_bad: CommitPlace, flaky: f64, broken: f64| -> f64 {
        let rate = |place| if place < first_bad { flaky } else { broken };
        tallies.iter().map(|(place, tally)| log_chance(*tally, rate(*place))).sum()
    };
    // Each case is a culprit's stretch and a flake rate.
    let mut cases = Vec::new();
    let mut logs = Vec::new();
    for (flaky, chance) in FLAKE_RATES.into_iter().chain([FAILS_EVERYWHERE]) {
        cases.push((None, flaky));
        logs.push((NO_CULPRIT * chance).ln() + likelihood(usize::MAX, flaky, flaky));
    }
    for ((index, stretch), flaky, broken) in
        iproduct!(stretches.iter().enumerate(), FLAKE_RATES, BROKEN_RATES)
    {
        let prior = (1.0 - NO_CULPRIT) * stretch.prior * flaky.1 * broken.1;
        cases.push((Some(index), flaky.0));
        logs.push(prior.ln() + likelihood(stretch.last, flaky.0, broken.0));
    }
    let chances = chances(&logs);

    let mean = |of: &dyn Fn(f64) -> f64| -> f64 {
        cases.iter().zip(&chances).map(|((_, flaky), chance)| chance * of(*flaky)).sum()
    };
    let quality = |runs: u32| {
        let looks_bad = mean(&|flaky| BAD_JOB + flaky.powi(runs as i32));
        let until_pass = mean(&|flaky| (1.0 - flaky.powi(runs as i32)) / (1.0 - flaky));
        let expected_runs = until_pass.midpoint(f64::from(runs));
        ProbeQuality { runs, sharpness: -0.5 * looks_bad.min(0.99).ln(), expected_runs }
    };
    // A level is 1 where the test is broken, and else 0.
    let account = |(&(culprit, flaky), &chance): (&(Option<usize>, f64), &f64)| {
        let is_broken = |at| flaky == FAILS_EVERYWHERE.0 || culprit.is_some_and(|it| at > it);
        let levels = (0..=stretches.len()).map(|at| f64::from(is_broken(at))).collect();
        Account { culprits: Vec::from_iter(culprit), chance, levels }
    };
    Belief {
        accounts: cases.iter().zip(&chances).map(account).collect(),
        probes: (1..=most_runs).map(quality).collect(),
        stretches,
    }
}

fn log_chance(TestTally { failed, passed }: TestTally, rate: f64) -> f64 {
    let by_chance = f64::from(failed) * rate.ln() + f64::from(passed) * (1.0 - rate).ln();
    if passed > 0 { by_chance } else { (BAD_JOB + (1.0 - BAD_JOB) * by_chance.exp()).ln() }
}
