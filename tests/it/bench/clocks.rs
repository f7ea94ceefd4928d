//! A GPU's clocks. The recorded runs have no throttling, so these cases are derived: a time is scaled
//! as a kernel's would be at another clock.

use proofgate::internals::{
    bench::{BenchComparison, RoundPair, SeriesStatus, compare},
    model::{BenchRules, Verdict},
    render,
};
use serde_json::json;

use super::{nvbench, read, state};

/// A run's time and its clock, as fractions of the usual ones.
type Run = (f64, f64);
const USUAL: Run = (1.0, 1.0);
/// A kernel that computes, on a GPU that has slowed down.
const THROTTLED: Run = (1.25, 0.8);

fn judge(rounds: &[(Run, Run)]) -> BenchComparison {
    let run = |(time, clock): Run, wobble: f64| {
        let mut state = state("Device=0", 1.000_123e-3 * time * (1.0 + wobble), Some(0.001));
        for (tag, value) in [("mean", 2e9 * clock), ("scaling/percent", clock)] {
            let data = json!([{ "name": "value", "value": value.to_string() }]);
            state["summaries"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "tag": format!("nv/cold/sm_clock_rate/{tag}"), "data": data }));
        }
        read(&nvbench("H200", &[state]))
    };
    let pair = |(round, (base, head)): (usize, &(Run, Run))| RoundPair {
        base: run(*base, 0.0),
        head: run(*head, 1e-4 * (round % 3) as f64),
    };
    compare(&rounds.iter().enumerate().map(pair).collect::<Vec<_>>(), &BenchRules::default())
}

#[test]
fn the_clock_alone_is_never_blamed_and_never_excuses() {
    use SeriesStatus::*;
    let always = |base, head| vec![(base, head); 10];
    let once_then = |odd: (Run, Run), rest: (Run, Run)| [vec![odd], vec![rest; 3]].concat();
    let mostly = [vec![(USUAL, THROTTLED); 7], vec![(USUAL, USUAL); 3]].concat();
    for (case, rounds, status) in [
        ("one throttled round", once_then((USUAL, THROTTLED), (USUAL, USUAL)), Same),
        (
            "a slowdown that one round hides",
            once_then((THROTTLED, (1.1, 1.0)), (USUAL, (1.1, 1.0))),
            Regressed,
        ),
        ("always at a lower clock", always(USUAL, THROTTLED), Unconfirmed),
        ("mostly at a lower clock", mostly, Unconfirmed),
        ("slower than its clock explains", always(USUAL, (1.5, 0.8)), Regressed),
        ("hidden by a throttled base", always(THROTTLED, (1.25, 1.0)), Unconfirmed),
        ("faster by the clock alone", always(THROTTLED, USUAL), Inconclusive),
        ("waits for memory", always(USUAL, (1.0, 0.8)), Same),
        ("both throttled alike", always(THROTTLED, (1.4, 0.8)), Regressed),
    ] {
        let comparison = judge(&rounds);
        assert_eq!(comparison.benchmarks[0].status, status, "{case}");
        assert!(comparison.benchmarks[0].clock.as_ref().unwrap().is_throttled, "{case}");
    }
    assert_eq!(judge(&[(USUAL, (1.0, 1.005)); 3]).benchmarks[0].clock, None);
}

#[test]
fn a_round_at_other_clocks_is_measured_again_and_told() {
    assert!(judge(&[(USUAL, THROTTLED), (USUAL, USUAL), (USUAL, USUAL)]).wants_more_rounds());
    assert!(judge(&[(USUAL, THROTTLED); 3]).wants_more_rounds());

    let last = judge(&[(USUAL, THROTTLED); 10]);
    assert_eq!((last.verdict(), last.wants_more_rounds()), (Verdict::Unknown, false));
    insta::assert_snapshot!(render::bench::markdown(&last, 10_000));
}

#[test]
fn cycles_decide_where_the_clocks_wander_and_a_small_dip_hides_nothing() {
    let at = |clock: f64, work: f64| (work / clock, clock);
    let wandering = |work: f64| {
        let clocks = [(0.85, 1.0), (1.0, 0.86), (0.9, 0.97), (0.98, 0.9)];
        judge(&clocks.map(|(base, head)| (at(base, 1.0), at(head, work))).repeat(2))
    };
    assert_eq!(wandering(1.08).verdict(), Verdict::Fail);
    assert_ne!(wandering(1.0).verdict(), Verdict::Fail);

    let now_and_then = [(USUAL, USUAL), (USUAL, USUAL), (USUAL, (1.5, 0.985))].repeat(3);
    assert_ne!(judge(&now_and_then).verdict(), Verdict::Pass);

    let noisy_cycles = [1.06, 0.98, 1.04].map(|work| (USUAL, at(0.8, work)));
    assert!(judge(&noisy_cycles).wants_more_rounds() && !judge(&noisy_cycles).has_regression());
}
