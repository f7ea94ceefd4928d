//! When a change counts.

use proofgate::internals::{
    bench::{BenchRound, Measurement, RoundPair, SeriesStatus, SeriesStatus::*, compare},
    model::{BenchRules, Patterns, Verdict, Verdict::*},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};

use super::{pairs, read, replay};

const MORE: bool = true;
const DONE: bool = false;

#[track_caller]
fn check(pairs: &[RoundPair], rules: &BenchRules, expected: (SeriesStatus, Verdict, bool)) {
    let comparison = compare(pairs, rules);
    let found =
        (comparison.benchmarks[0].status, comparison.verdict(), comparison.wants_more_rounds());
    assert_eq!(found, expected, "{comparison:#?}");
}

#[track_caller]
fn check_values(unit: &str, base: &[f64], head: &[f64], expected: (SeriesStatus, Verdict, bool)) {
    check(&pairs(unit, base, head), &BenchRules::default(), expected);
}

/// Rounds in which every value is off by up to `noise`, and the head's by `factor` of its series.
fn suite(seed: u64, rounds: usize, noise: f64, factor: impl Fn(usize) -> f64) -> Vec<RoundPair> {
    let mut rng = StdRng::seed_from_u64(seed);
    let mut run = |factor: &dyn Fn(usize) -> f64| -> BenchRound {
        let mut value = |n| factor(n) * (1.0 + rng.random_range(-noise..noise));
        (0..40).map(|n| Measurement::new(n.to_string(), value(n), "s")).collect()
    };
    (0..rounds).map(|_| RoundPair { base: run(&|_| 1.0), head: run(&factor) }).collect()
}

#[test]
fn identical_values_in_every_round_are_exact() {
    check_values("s", &[100.0; 3], &[100.0; 3], (Same, Pass, DONE));
    check_values("s", &[100.0; 3], &[102.0; 3], (Same, Pass, DONE));
    check_values("s", &[100.0; 3], &[102.1; 3], (Regressed, Fail, DONE));
    check_values("s", &[100.0; 3], &[90.0; 3], (Improved, Pass, DONE));
    check_values("ops/s", &[100.0; 3], &[90.0; 3], (Regressed, Fail, DONE));
    check_values("s", &[100.0; 2], &[110.0; 2], (Unconfirmed, Unknown, MORE));
}

#[test]
fn zeros_and_negative_values_are_compared() {
    check_values("allocs", &[0.0; 3], &[0.0; 3], (Same, Pass, DONE));
    check_values("allocs", &[0.0; 3], &[1.0; 3], (Regressed, Fail, DONE));
    check_values("allocs", &[1.0; 3], &[0.0; 3], (Improved, Pass, DONE));
    check_values("allocs", &[0.0; 3], &[0.0, 1.0, 0.0], (Inconclusive, Unknown, MORE));
    check_values("s", &[-10.0; 3], &[-5.0; 3], (Regressed, Fail, DONE));
}

#[test]
fn rounds_go_on_only_while_a_series_is_undecided() {
    let base = [100.0, 100.4, 99.8];
    check_values("s", &base, &[100.2, 100.1, 100.0], (Same, Pass, DONE));
    check_values("s", &base, &[200.0, 201.0, 199.0], (Regressed, Fail, DONE));
    check_values("s", &base, &[108.0, 112.0, 110.0], (Unconfirmed, Unknown, MORE));
    check_values("s", &base, &[90.0, 120.0, 100.0], (Inconclusive, Unknown, MORE));
}

#[test]
fn a_second_round_does_not_average_an_alarming_one_away() {
    check_values("s", &[100.0; 2], &[140.0, 70.0], (Inconclusive, Unknown, MORE));
    check_values("s", &[100.0; 2], &[50.0, 140.0], (Inconclusive, Unknown, MORE));
    check_values("ops/s", &[100.0; 2], &[70.0, 143.0], (Inconclusive, Unknown, MORE));
    check_values("s", &[100.0; 2], &[103.0, 99.0], (Same, Pass, DONE));
    let trusting = BenchRules { trust_single_run: true, ..BenchRules::default() };
    check(&pairs("s", &[100.0; 2], &[140.0, 70.0]), &trusting, (Inconclusive, Unknown, MORE));
}

#[test]
fn rounds_are_paired_so_that_drift_cancels() {
    let base = [100.0, 150.0, 80.0, 120.0, 200.0, 90.0];
    check_values("s", &base, &[105.1, 157.2, 84.1, 126.0, 210.3, 94.4], (Regressed, Fail, DONE));
}

#[test]
fn wildly_scattered_rates_are_no_regression() {
    check_values("ops/s", &[4455.0, 5259.0, 9129.0], &[4485.0; 3], (Inconclusive, Unknown, MORE));
}

#[test]
fn one_run_can_clear_a_change_but_convicts_only_if_trusted() {
    let single = |head: f64, noise: f64| {
        let round =
            |value| BenchRound::from_iter([Measurement::new("x", value, "s").with_noise(noise)]);
        [RoundPair { base: round(100.0), head: round(head) }]
    };
    let wary = BenchRules::default();
    let trusting = BenchRules { trust_single_run: true, ..BenchRules::default() };
    check(&single(101.0, 0.01), &wary, (Same, Pass, DONE));
    check(&single(110.0, 0.01), &wary, (Unconfirmed, Unknown, MORE));
    check(&single(110.0, f64::NAN), &wary, (Unconfirmed, Unknown, MORE));
    check(&single(110.0, 0.2), &wary, (Inconclusive, Unknown, MORE));
    check(&single(110.0, 0.01), &trusting, (Regressed, Fail, DONE));
    check(
        &single(110.0, 0.01),
        &BenchRules { max_rounds: 1, ..wary },
        (Unconfirmed, Unknown, DONE),
    );
}

#[test]
fn a_unit_declared_exact_needs_one_run() {
    let side =
        |size| read(&format!("Unit size assume=exact better=lower\nBenchmarkA 1 {size} size\n"));
    assert_eq!(replay(side(100), side(105), 1).verdict(), Fail);
}

#[test]
fn a_direction_is_never_guessed() {
    let all = Patterns::parse(&["**"]).unwrap();
    let higher = BenchRules { higher_is_better: all.clone(), ..BenchRules::default() };
    let lower = BenchRules { lower_is_better: all, ..BenchRules::default() };
    check_values("points", &[50.0; 3], &[50.0; 3], (Same, Pass, DONE));
    check_values("points", &[50.0; 3], &[40.0; 3], (Changed, Unknown, DONE));
    check(&pairs("points", &[50.0; 3], &[40.0; 3]), &higher, (Regressed, Fail, DONE));
    check(&pairs("points", &[50.0; 3], &[40.0; 3]), &lower, (Improved, Pass, DONE));
    check(&pairs("s", &[50.0; 3], &[40.0; 3]), &higher, (Regressed, Fail, DONE));
}

#[test]
fn min_delta_applies_to_series_of_its_kind() {
    let rules = BenchRules { min_delta: Some("2ms".parse().unwrap()), ..BenchRules::default() };
    check(&pairs("us", &[1000.0; 3], &[2900.0; 3]), &rules, (Same, Pass, DONE));
    check(&pairs("us", &[1000.0; 3], &[3100.0; 3]), &rules, (Regressed, Fail, DONE));
    check(&pairs("ms", &[0.0; 3], &[1.0; 3]), &rules, (Same, Pass, DONE));
    check(&pairs("allocs", &[0.001; 3], &[0.002; 3]), &rules, (Regressed, Fail, DONE));
}

#[test]
fn a_noisy_unchanged_suite_passes_only_if_it_could_clear_something() {
    for (seed, noise, verdict) in (0..10).flat_map(|it| [(it, 0.06, Pass), (it, 0.5, Unknown)]) {
        let comparison = compare(&suite(seed, 10, noise, |_| 1.0), &BenchRules::default());
        assert_eq!(
            (comparison.verdict(), comparison.wants_more_rounds()),
            (verdict, DONE),
            "{seed}"
        );
        assert!(comparison.count(Inconclusive) > 5 && comparison.detectable > Some(noise * 0.75));
    }
}

#[test]
fn an_erratic_series_that_looks_much_worse_is_no_pass() {
    let erratic = [70.0, 210.0, 80.0, 190.0, 75.0, 220.0, 90.0, 180.0, 85.0, 200.0];
    for (scale, beside_steady, verdict) in
        [(1.0, false, Unknown), (1.0, true, Unknown), (0.82, true, Pass), (0.82, false, Unknown)]
    {
        let round = |value: f64| -> BenchRound {
            let steady = beside_steady.then(|| Measurement::new("steady", 5.0, "s"));
            steady.into_iter().chain([Measurement::new("erratic", value, "s")]).collect()
        };
        let rounds =
            erratic.map(|head| RoundPair { base: round(100.0), head: round(head * scale) });
        let comparison = compare(&rounds, &BenchRules::default());
        assert_eq!((comparison.verdict(), comparison.count(Inconclusive)), (verdict, 1), "{scale}");
    }
}

#[test]
fn five_percent_is_caught_in_one_series_and_in_all() {
    let rules = BenchRules::default();
    let one = compare(&suite(1, 10, 0.02, |n| if n == 7 { 1.05 } else { 1.0 }), &rules);
    assert_eq!(Vec::from_iter(one.rows(Regressed).map(|row| &row.name)), ["7"]);
    let all = compare(&suite(1, 10, 0.02, |_| 1.05), &rules);
    assert_eq!(all.count(Regressed), 40);
    assert!((all.geomean.unwrap() - 0.05).abs() < 0.005);
}

#[test]
fn a_rerun_does_not_outwait_a_regression() {
    let head =
        [101.0, 108.0, 103.0, 106.0, 99.0, 109.0, 104.0, 100.0, 107.0, 102.0, 102.0, 104.0, 101.0];
    let rounds = pairs("s", &[100.0; 13], &head);
    check(&rounds[..9], &BenchRules::default(), (Unconfirmed, Unknown, MORE));
    for seen in 10..=13 {
        check(&rounds[..seen], &BenchRules::default(), (Regressed, Fail, DONE));
    }
}

#[test]
fn a_coarse_timer_that_repeated_itself_by_chance_is_not_held_to_it() {
    let base = [3.0, 3.0, 3.0, 4.0, 4.0, 3.0];
    let head = [4.0, 4.0, 4.0, 3.0, 3.0, 4.0];
    check_values("ms", &base, &head, (Inconclusive, Unknown, MORE));
}

#[test]
fn the_interval_is_students() {
    // ln(head / base) is 0.09, 0.10 and 0.11, and t with 2 degrees of freedom is 4.3027.
    let comparison =
        compare(&pairs("s", &[1.0; 3], &[0.09, 0.10, 0.11].map(f64::exp)), &BenchRules::default());
    let (low, high) = comparison.benchmarks[0].interval.unwrap();
    let margin = 4.3027 * 0.01 / 3f64.sqrt();
    assert!(
        (low.ln_1p() - (0.1 - margin)).abs() < 1e-5 && (high.ln_1p() - (0.1 + margin)).abs() < 1e-5
    );
}

#[test]
fn a_low_max_rounds_does_not_pass_a_plain_slowdown() {
    let rules = BenchRules { max_rounds: 3, ..BenchRules::default() };
    let base = [100.0; 3];
    check(&pairs("s", &base, &[112.0, 118.0, 124.0]), &rules, (Unconfirmed, Unknown, DONE));
    check(&pairs("s", &base, &[102.0, 103.0, 104.0]), &rules, (Inconclusive, Unknown, DONE));
}
