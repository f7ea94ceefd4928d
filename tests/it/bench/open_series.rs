//! Measuring again only what is undecided, and what a coarse timer decides.

use proofgate::internals::{
    bench::{BenchComparison, BenchRound, Measurement, RoundPair, SeriesStatus, compare},
    model::{BenchRules, Verdict},
};

use super::{pairs, statuses};

/// A series' name, its change, and how far its rounds swing around that.
type Series = (&'static str, f64, f64);
/// Whether a side's script measures a series, given those that it was asked for.
type Filter = fn(name: &str, asked: &[String]) -> bool;

const HONOURS: Filter = |name, asked| asked.is_empty() || asked.iter().any(|it| it == name);
const IGNORES: Filter = |_, _| true;
const FAULTY: Filter = |_, asked| asked.is_empty();

/// The comparison, and what each round was asked for.
fn play(suite: &[Series], filters: [Filter; 2]) -> (BenchComparison, Vec<String>) {
    let mut pairs = Vec::new();
    let mut requests = Vec::new();
    let mut asked = Vec::new();
    loop {
        let swing = [1.0, -1.0, 0.0, 0.5, -0.5][pairs.len() % 5];
        let run = |side: usize| {
            let measured = suite.iter().filter(|(name, ..)| filters[side](name, &asked));
            let value = |&(name, change, noise): &Series| {
                Measurement::new(name, 1.000_001 + side as f64 * (change + swing * noise), "s")
            };
            measured.map(value).collect::<BenchRound>().asked_for(asked.iter().cloned().collect())
        };
        pairs.push(RoundPair { base: run(0), head: run(1) });
        requests.push(asked.join(" "));
        if pairs.len() >= 3 {
            let comparison = compare(&pairs, &BenchRules::default());
            if !comparison.wants_more_rounds() {
                return (comparison, requests);
            }
            asked = comparison.open_series;
        }
    }
}

const QUIET: Series = ("quiet", 0.0, 0.001);
const PLAIN: Series = ("plain", 0.2, 0.001);

#[test]
fn every_slowdown_is_named_whatever_the_scripts_make_of_the_request() {
    let suite = [QUIET, PLAIN, ("slight", 0.05, 0.01), ("noisy", 0.0, 0.1)];
    for filters in [
        [HONOURS; 2],
        [IGNORES; 2],
        [IGNORES, HONOURS],
        [HONOURS, IGNORES],
        [FAULTY; 2],
        [FAULTY, HONOURS],
    ] {
        let (comparison, requests) = play(&suite, filters);
        let expected = [
            ("plain", SeriesStatus::Regressed),
            ("slight", SeriesStatus::Regressed),
            ("noisy", SeriesStatus::Inconclusive),
            ("quiet", SeriesStatus::Same),
        ];
        assert_eq!(statuses(&comparison), expected);
        assert_eq!(requests[..4], ["", "", "", "slight"]);
    }
}

#[test]
fn only_a_script_that_spares_work_gets_rounds_past_the_limit() {
    let suite = [QUIET, ("calm", 0.0, 0.001), ("faint", 0.04, 0.055)];
    let (whole, requests) = play(&suite, [IGNORES; 2]);
    assert_eq!((whole.verdict(), requests.len()), (Verdict::Pass, 10));
    let (narrow, requests) = play(&suite, [HONOURS; 2]);
    assert_eq!(narrow.verdict(), Verdict::Fail);
    assert!((11..=30).contains(&requests.len()));
    assert_eq!(play(&[QUIET, ("noisy", 0.0, 0.2)], [HONOURS; 2]).1.len(), 10);
}

#[test]
fn a_series_that_the_head_was_asked_for_and_lacks_is_not_cleared() {
    let (comparison, _) = play(&[QUIET, ("slight", 0.01, 0.03)], [HONOURS, FAULTY]);
    assert_eq!(statuses(&comparison)[1], ("slight", SeriesStatus::Removed));
    assert_eq!(comparison.verdict(), Verdict::Unknown);
}

#[test]
fn a_head_that_ignores_the_request_answers_for_all_its_series() {
    let loses: Filter = |name, asked| asked.is_empty() || name != "quiet";
    let suite = [QUIET, ("calm", 0.0, 0.001), ("still", 0.0, 0.001), ("slight", 0.01, 0.03)];
    let (comparison, _) = play(&suite, [IGNORES, loses]);
    assert_eq!(
        (comparison.verdict(), comparison.count(SeriesStatus::Removed)),
        (Verdict::Unknown, 1)
    );
}

#[test]
fn a_tick_shows_in_the_times_of_the_whole_suite() {
    for (base, head, others, is_regression) in [
        (156.0, 172.0, [515.0, 531.0, 47.0], false),
        (156.001, 171.601, [514.803, 530.403, 46.8], false),
        (100.0, 110.0, [250.0, 30.0, 1230.0], false),
        (100.0, 120.0, [250.0, 30.0, 1230.0], true),
        (100.0, 110.0, [251.0, 30.0, 1230.0], true),
    ] {
        let run = |first: f64| {
            let times = [first].into_iter().chain(others).enumerate();
            times.map(|(name, time)| Measurement::new(name.to_string(), time, "ms")).collect()
        };
        let rounds = vec![RoundPair { base: run(base), head: run(head) }; 3];
        assert_eq!(
            compare(&rounds, &BenchRules::default()).has_regression(),
            is_regression,
            "{head}"
        );
    }
}

#[test]
fn one_tick_of_a_coarse_timer_proves_nothing() {
    use Verdict::*;
    for (unit, base, head, verdict) in [
        ("ms", [10.0; 10], [10.0; 10], Pass),
        ("ms", [10.0; 10], [11.0; 10], Unknown),
        ("s", [0.03; 10], [0.04; 10], Unknown),
        ("ms", [31.25; 10], [46.875; 10], Unknown),
        ("ms", [30.0; 10], [40.0, 40.0, 30.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0], Unknown),
        ("ms", [10.0; 10], [12.0; 10], Fail),
        ("ms", [10.01; 10], [11.01; 10], Fail),
        ("instructions", [10.0; 10], [11.0; 10], Fail),
    ] {
        let comparison = compare(&pairs(unit, &base, &head), &BenchRules::default());
        assert_eq!(comparison.verdict(), verdict, "{base:?} {head:?} {unit}");
    }
}
