//! What must hold for any input.

use proofgate::internals::{model::Verdict, render, render::ReportContext};
use proptest::{prelude::*, sample::Index};

use super::*;
use crate::support::seeded;

/// A tool's head, which has new failures, in each format that gives a verdict alone.
const REPORTS: [(&str, &str); 11] = [
    ("lit/head", "lit.json"),
    ("lit/head", "xunit.xml"),
    ("lit/head", "console.log"),
    ("lit/head-terse", "console.log"),
    ("ctest/head", "Test.xml"),
    ("ctest/compressed", "Test.xml"),
    ("ctest/head", "junit.xml"),
    ("gtest/head", "report.xml"),
    ("gtest/head", "report.json"),
    ("pytest/head", "junit.xml"),
    ("nextest/head", "junit.xml"),
];

#[test]
fn no_truncation_of_a_failing_report_passes() {
    for (head, name) in REPORTS {
        let base = base_of(head);
        let whole = files(head, name).remove(0).bytes;
        assert_eq!(word(&diff(&base, &run(head, name)).verdict()), "fail");
        let line_ends = (0..whole.len()).filter(|&at| b"\n>".contains(&whole[at])).map(|at| at + 1);
        for length in (0..whole.len()).step_by(29).chain(line_ends) {
            let cut = read(&[file("report", &whole[..length])], None);
            assert_ne!(diff(&base, &cut).verdict(), Verdict::Pass, "{head}/{name} at {length}");
        }
    }
}

#[test]
fn no_truncation_of_a_log_of_two_runs_passes() {
    let first = text("lit/base-terse/console.log");
    let log = |second: &str| first.clone() + &text(second).replace("demo ::", "other ::");
    let base = read(&[file("log", log("lit/clean/console.log"))], None);
    let head = log("lit/head-terse/console.log");
    for (length, _) in head.match_indices('\n') {
        let cut = read(&[file("log", &head[..length])], None);
        assert_ne!(diff(&base, &cut).verdict(), Verdict::Pass, "at {length}");
    }
}

fn exercise(head: &TestRun, budget: usize) {
    let diff = diff(&lit("a=PASS"), head);
    assert!(render::tests::markdown(&diff, &ReportContext::default(), budget).len() <= budget);
    assert!(!render::tests::terminal(&diff, &ReportContext::default()).contains('\0'));
}

fn splinter() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "18446744073709551615",
        "\n  Passed: 18446744073709551615\n",
        "\n********************\n",
        "\n-- Testing: 0 tests --\n",
        "</testcase>",
        "<testcase>",
        "&#xD800;",
        "\\ud800",
        "\x1b[",
        "é",
    ];
    prop_oneof![
        prop::collection::vec(any::<u8>(), 0..4),
        prop::sample::select(pieces.to_vec()).prop_map(Vec::from),
    ]
}

/// Short, and so often equal, or alike in their first bytes.
fn similar_name() -> impl Strategy<Value = String> {
    let start = prop::sample::select(&["suite :: ", "suite :: aaaaaaa"][..]);
    let end = prop::collection::vec(prop::sample::select(&['a', '\0', 'é'][..]), 0..4);
    (start, end).prop_map(|(start, end)| start.chars().chain(end).collect())
}

proptest! {
    #![proptest_config(seeded(4, 256))]

    #[test]
    fn a_cut_shard_never_passes_beside_a_clean_one(report: Index, at: Index, exit in prop::option::of(0..2)) {
        let (head, name) = *report.get(&REPORTS);
        let whole = files(head, name).remove(0).bytes;
        // A log that is cut within its first line is no longer recognisable as one.
        let least = if name == "console.log" { 40 } else { 0 };
        let cut = file(name, &whole[..at.index(whole.len()).max(least)]);
        let head_run = read(&[lit_json("ok=PASS"), cut], exit);
        prop_assert_ne!(diff(&base_of(head), &head_run).verdict(), Verdict::Pass);
    }

    #[test]
    fn no_damaged_report_panics(
        report: Index,
        edits in prop::collection::vec((any::<Index>(), 0..40_usize, splinter()), 1..6),
        exit: Option<i32>,
        budget in 0..8_000_usize,
    ) {
        let (head, name) = *report.get(&REPORTS);
        let mut bytes = files(head, name).remove(0).bytes;
        for (at, removed, inserted) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + removed).min(bytes.len()), inserted);
        }
        exercise(&read(&[file(name, bytes.clone())], exit), budget);
        exercise(&read(&[files(head, "*"), vec![file(name, bytes)]].concat(), exit), budget);
    }

    #[test]
    fn tests_come_out_in_the_order_of_their_names(
        mut names in prop::collection::vec(similar_name(), 0..300),
    ) {
        let tests: Vec<_> = names.iter().map(|name| json!({ "name": name, "code": "PASS" })).collect();
        let run = read(&[file("lit.json", json!({ "tests": tests }).to_string())], None);
        names.sort();
        prop_assert_eq!(run.passed().collect::<Vec<_>>(), names);
    }

    #[test]
    fn noise_is_never_a_complete_run(
        start in prop::sample::select(&["", "{", "<testsuites>", "\u{feff}", "-- Testing: 1 tests --\n"][..]),
        noise: Vec<u8>,
    ) {
        let run = read(&[file("noise", [start.as_bytes(), &noise].concat())], None);
        prop_assert!(!run.is_complete());
        exercise(&run, 500);
    }
}
