//! Which series of the head is held against which of the base, and what if there is none.

use proofgate::internals::{
    bench::{BenchComparison, RoundPair, SeriesStatus::*, compare},
    model::{BenchAllowance, BenchRules, MachineName, Patterns, Verdict},
};
use serde_json::{Value, json};

use super::{
    custom, fixture, nvbench, pairs, read, replay, skipped_state, state, statuses, try_read,
};

fn including(patterns: &[&str], base: &str, head: &str) -> BenchComparison {
    let rules = BenchRules { include: Patterns::parse(patterns).unwrap(), ..BenchRules::default() };
    compare(&vec![RoundPair { base: read(base), head: read(head) }; 3], &rules)
}

#[test]
fn files_with_the_same_series_match_across_folders_and_names() {
    let side = |names: &[&'static str]| {
        let values = [1.0, 50.0, 900.0].map(|value| custom(&[("base", value)]));
        try_read(&names.iter().copied().zip(values).collect::<Vec<_>>()).unwrap()
    };
    let check = |base: &[&'static str], head: &[&'static str], same, added| {
        let comparison = replay(side(base), side(head), 3);
        let counts = (comparison.count(Same), comparison.count(Added), comparison.benchmarks.len());
        assert_eq!(counts, (same, added, same + added), "{base:?} against {head:?}");
    };
    check(&["test_ref.json"], &["test_cmp.json"], 1, 0);
    check(&["base/a.json", "base/b.json"], &["test/a.json", "test/b.json"], 2, 0);
    check(&["a_ref.json", "b_ref.json"], &["a_cmp.json", "b_cmp.json"], 2, 0);
    check(&["a/base/out.json", "b/base/out.json"], &["a/test/out.json", "b/test/out.json"], 2, 0);
    check(&["base/a/out.json", "base/b/out.json"], &["test/a/out.json", "test/b/out.json"], 2, 0);
    check(&["base/z.json"], &["test/z.json", "test/a.json"], 1, 1);
    check(&["r.sum.json", "r.max.json"], &["r.sum.json", "r.max.json", "s.sum.json"], 2, 1);
}

#[test]
fn what_is_left_is_compared_and_nothing_is_never_a_pass() {
    let states: Vec<Value> = (0..8).map(|n| state(&format!("N={n}"), 1.0, Some(0.01))).collect();
    let side = |states: &[Value]| read(&nvbench("H100", states));
    let one = replay(side(&states), side(&states[..1]), 1);
    assert_eq!((one.verdict(), one.count(Same), one.count(Removed)), (Verdict::Unknown, 1, 7));
    let none = replay(side(&states[1..]), side(&states[..1]), 1);
    assert_eq!((none.verdict(), none.wants_more_rounds()), (Verdict::Unknown, false));
    assert_eq!(compare(&[], &BenchRules::default()).verdict(), Verdict::Unknown);
}

#[test]
fn different_devices_are_not_comparable_and_keep_their_numbers() {
    let side = |device, seconds| read(&nvbench(device, &[state("N=1", seconds, Some(0.01))]));
    let comparison = replay(side("H100", 1.0), side("L4", 3.0), 3);
    let row = &comparison.benchmarks[0];
    assert_eq!((row.status, row.base, row.head), (NotComparable, Some(1.0), Some(3.0)));
    assert_eq!((comparison.verdict(), comparison.wants_more_rounds()), (Verdict::Unknown, false));
}

#[test]
fn a_round_split_over_two_machines_is_no_evidence_but_a_rerun_on_one_is() {
    let on = |pair: RoundPair, base: &str, head: &str| RoundPair {
        base: pair.base.with_machine(MachineName::new(base)),
        head: pair.head.with_machine(MachineName::new(head)),
    };
    let split = on(pairs("s", &[1.0], &[9.0]).remove(0), "x86", "arm");
    let rerun = on(pairs("s", &[9.0], &[9.0]).remove(0), "arm", "arm");
    let rounds = [split, rerun];
    assert_eq!(statuses(&compare(&rounds[..1], &BenchRules::default())), [("x", NotComparable)]);
    assert_eq!(statuses(&compare(&rounds, &BenchRules::default())), [("x", Same)]);
}

#[test]
fn a_file_that_names_another_processor_is_not_comparable() {
    let base = fixture("go.txt");
    let comparison = replay(read(&base), read(&base.replace("AMD EPYC", "Apple M2")), 3);
    assert_eq!((comparison.verdict(), comparison.count(NotComparable)), (Verdict::Unknown, 3));
}

#[test]
fn what_the_head_lacks_is_judged_by_its_cause() {
    let good = || state("N=1", 1.0, Some(0.01));
    let threw = || skipped_state("N=1", "Unexpected error: out of memory");
    for (base, head, status, verdict) in [
        (good(), threw(), Failed, Verdict::Fail),
        (good(), state("N=1", f64::NAN, None), Unreadable, Verdict::Unknown),
        (good(), skipped_state("N=1", "Too small."), Removed, Verdict::Unknown),
        (threw(), threw(), NotMeasured, Verdict::Pass),
        (threw(), good(), Added, Verdict::Pass),
    ] {
        let side = |first| read(&nvbench("H100", &[first, state("N=2", 1.0, Some(0.01))]));
        let comparison = replay(side(base), side(head), 3);
        assert!(statuses(&comparison).contains(&("copy N=1", status)), "{comparison:?}");
        assert_eq!(comparison.verdict(), verdict);
    }
}

#[test]
fn a_failure_of_a_whole_workload_or_package_reaches_its_series() {
    let slang = |ok: bool| {
        let timers = json!({ "compileInner": { "median": 5 }, "lex": { "median": 1 } });
        json!([{ "workload": "parse", "ok": ok, "timers": timers }]).to_string()
    };
    let comparison = including(&["*|compileInner"], &slang(true), &slang(false));
    assert_eq!(statuses(&comparison), [("parse|compileInner", Failed)]);

    let base = "pkg: a/b\nBenchmarkX-8 1 5 ns/op\nBenchmarkY-8 1 5 ns/op\nPASS\n";
    for ending in
        ["panic: oops\nFAIL\ta/b\t0.1s\n", "--- FAIL: BenchmarkY\nFAIL\nFAIL\ta/b\t0.1s\n"]
    {
        let comparison =
            including(&[], base, &format!("pkg: a/b\nBenchmarkX-8 1 5 ns/op\n{ending}"));
        assert_eq!(
            statuses(&comparison),
            [("a/b.BenchmarkY-8", Failed), ("a/b.BenchmarkX-8", Same)]
        );
    }
}

#[test]
fn a_nan_counter_among_100_good_rows_is_named_and_decides_nothing() {
    let row = |n| {
        let hits = if n == 42 { "NaN" } else { "1.0" };
        format!(r#"{{"name": "BM/{n}", "real_time": 5, "time_unit": "ns", "hits": {hits}}}"#)
    };
    let file =
        format!(r#"{{"benchmarks": [{}]}}"#, (0..101).map(row).collect::<Vec<_>>().join(","));
    let comparison = replay(read(&file), read(&file), 1);
    assert_eq!((comparison.verdict(), comparison.count(Same)), (Verdict::Pass, 101));
    assert_eq!(statuses(&comparison)[101..], [("BM/42|hits", NotMeasured)]);
}

#[test]
fn a_state_without_noise_is_inconclusive_and_a_skipped_one_is_listed() {
    let side = |seconds| {
        let good = state("N=1", 1.0, Some(0.01));
        let thin = state("N=2", seconds, None);
        read(&nvbench("H100", &[good, thin, skipped_state("N=3", "Too large.")]))
    };
    for (seconds, verdict) in [(1.0, Verdict::Pass), (1.5, Verdict::Unknown)] {
        let comparison = replay(side(1.0), side(seconds), 1);
        let expected = [("copy N=2", Inconclusive), ("copy N=1", Same), ("copy N=3", NotMeasured)];
        assert_eq!((statuses(&comparison), comparison.verdict()), (expected.into(), verdict));
    }
}

#[test]
fn include_narrows_the_series_and_can_name_a_detail() {
    let file = "BenchmarkA 1 5 ns/op 7 MB/s\nBenchmarkB 1 5 ns/op\n";
    for (patterns, names) in [
        (&[][..], &["BenchmarkA", "BenchmarkB"][..]),
        (&["BenchmarkA**"], &["BenchmarkA"]),
        (&["!BenchmarkA"], &["BenchmarkB"]),
        (&["**|MB/s"], &["BenchmarkA|MB/s"]),
        (&["nothing"], &[]),
    ] {
        let comparison = including(patterns, file, file);
        assert_eq!(Vec::from_iter(comparison.benchmarks.iter().map(|row| &row.name)), names);
        assert_eq!(comparison.verdict() == Verdict::Pass, !names.is_empty());
    }
}

#[test]
fn a_benchmark_that_logs_or_shares_its_name_is_judged_by_itself() {
    for (name, ending, slowed, others) in [
        ("logging/go", "txt", "demo.BenchmarkLogs-2", 1),
        ("namesakes/google", "json", "nap/iterations:20 #3", 2),
        ("namesakes/libtest", "txt", "json: parse", 1),
    ] {
        let [base, head] = ["base", "head"].map(|side| fixture(&format!("{name}-{side}.{ending}")));
        let comparison = replay(read(&base), read(&head), 3);
        assert_eq!(statuses(&comparison)[0], (slowed, Regressed));
        assert_eq!(comparison.compared(), 1 + others, "{:?}", statuses(&comparison));
    }
}

#[test]
fn namesakes_are_not_paired_by_position_once_their_number_changes() {
    let base = custom(&[("a", 1.0), ("p", 9.0)]);
    let head = custom(&[("a", 1.0), ("p", 9.0), ("p", 90.0)]);
    let comparison = replay(read(&base), read(&head), 3);
    assert_eq!((comparison.verdict(), comparison.count(Ambiguous)), (Verdict::Unknown, 2));
}

#[test]
fn a_benchmark_that_the_head_lacks_in_any_round_passes_only_if_allowed() {
    let whole = custom(&[("a", 1.0), ("b", 1.0)]);
    let less = custom(&[("a", 1.0)]);
    let allowing = BenchRules { allow: [BenchAllowance::Removed].into(), ..BenchRules::default() };
    for heads in [[&less, &less, &less], [&whole, &less, &whole]] {
        let pairs = heads.map(|head| RoundPair { base: read(&whole), head: read(head) });
        let comparison = compare(&pairs, &BenchRules::default());
        assert_eq!(
            (comparison.verdict(), comparison.only_lacks_benchmarks()),
            (Verdict::Unknown, true)
        );
        assert_eq!(compare(&pairs, &allowing).verdict(), Verdict::Pass);
    }
}
