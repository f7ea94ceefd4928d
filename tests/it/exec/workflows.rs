//! A team's own workflow: its conclusion together with the reports in its artifacts.

use proofgate::internals::{
    files::FolderFiles,
    judge,
    judge::{OutcomeWithEvidence, PriorEvidence, WorkflowEnd},
    model::{CheckKind, Verdict},
};
use serde_json::{Value, json};

use super::rig::{assert_outcome, report};
use crate::support::write;

fn kind(kind: &str, base: &[&str], head: &[&str]) -> CheckKind {
    let reports = json!({ "uploaded": { "base": base, "head": head } });
    serde_json::from_value(json!({ "kind": kind, "reports": reports, "rules": {} })).unwrap()
}

fn judge(
    kind: &CheckKind,
    succeeded: bool,
    files: &[(&str, &str)],
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), files);
    let end = WorkflowEnd { succeeded, ..WorkflowEnd::default() };
    judge::workflow_run(kind, &end, &FolderFiles::open(folder.path()).unwrap(), prior)
}

fn lit(code: &str) -> String {
    let tests: [Value; 2] = [("a", "PASS"), ("b", code)]
        .map(|(name, code)| json!({ "name": format!("S :: {name}"), "code": code }));
    json!({ "__version__": [18, 1, 0], "tests": tests }).to_string()
}

fn timing(ms: u32) -> String {
    json!([{ "name": "sort", "unit": "ms", "value": ms }]).to_string()
}

#[test]
fn a_plain_check_follows_the_conclusion() {
    for (succeeded, verdict, headline) in
        [(true, Verdict::Pass, "Passed"), (false, Verdict::Fail, "The workflow failed")]
    {
        assert_outcome(
            &judge(&CheckKind::Plain, succeeded, &[], &PriorEvidence::default()).outcome,
            verdict,
            headline,
        );
    }
}

#[test]
fn tests_decide_together_with_the_conclusion() {
    let kind = kind("tests", &["*/base"], &["**/head/*.json"]);
    for (succeeded, base, head, verdict) in [
        (true, Some("PASS"), Some("PASS"), Verdict::Pass),
        (true, Some("PASS"), Some("FAIL"), Verdict::Fail),
        (false, Some("FAIL"), Some("FAIL"), Verdict::Pass),
        (false, Some("PASS"), Some("PASS"), Verdict::Unknown),
        (false, Some("FAIL"), Some("PASS"), Verdict::Unknown),
        (false, None, Some("FAIL"), Verdict::Unknown),
        (true, Some("PASS"), None, Verdict::Unknown),
    ] {
        let sides = [("run/base/lit.json", base.map(lit)), ("run/head/lit.json", head.map(lit))];
        let files: Vec<_> =
            sides.iter().filter_map(|(name, text)| Some((*name, text.as_deref()?))).collect();
        let outcome = judge(&kind, succeeded, &files, &PriorEvidence::default()).outcome;
        assert_eq!(outcome.verdict, verdict, "{succeeded} {base:?} {head:?}");
    }
}

#[test]
fn with_no_base_by_design_every_failure_blocks() {
    let files = [("run/head/lit.json", &*lit("FAIL"))];
    for (base, head_only) in [(&[][..], false), (&["*/base"], true)] {
        let prior = PriorEvidence { head_only, ..PriorEvidence::default() };
        assert_eq!(
            judge(&kind("tests", base, &["*/head"]), false, &files, &prior).outcome.verdict,
            Verdict::Fail
        );
    }
}

#[test]
fn a_report_is_never_compared_with_itself() {
    let files = [("run/lit.json", &*lit("FAIL"))];
    let outcome =
        judge(&kind("tests", &["**/*.json"], &["run"]), true, &files, &PriorEvidence::default())
            .outcome;
    assert_outcome(&outcome, Verdict::Unknown, "both the base and the commit");
}

#[test]
fn a_workflow_of_one_round_is_asked_for_more_until_they_settle_it() {
    let kind = kind("benchmark", &["**/base/*.json"], &["**/test/*.json"]);
    let files = [
        ("run/base/a.json", &*timing(100)),
        ("run/test/a.json", &timing(130)),
        ("run/summary.md", "On one H100"),
    ];
    let mut prior = PriorEvidence::default();
    let mut seen = Vec::new();
    for _ in 0..3 {
        let OutcomeWithEvidence { outcome, rounds, .. } = judge(&kind, true, &files, &prior);
        assert!(report(&outcome).contains("On one H100"));
        seen.push((outcome.verdict, outcome.wants_more_rounds()));
        prior.rounds.extend(rounds);
    }
    assert_eq!(seen, [(Verdict::Unknown, true), (Verdict::Unknown, true), (Verdict::Fail, false)]);
}

#[test]
fn a_point_without_any_value_is_unknown_and_says_why() {
    let kind = kind("benchmark", &["*/base"], &["*/test"]);
    let rows = r#"[{"workload": "link", "ok": false, "error": "out of\nmemory", "timers": {}}]"#;
    let prior = PriorEvidence { head_only: true, ..PriorEvidence::default() };
    let judgement = judge(&kind, true, &[("run/test/results.json", rows)], &prior);
    let headline = r"1 gave no value (link failed: out of\nmemory)";
    assert_outcome(&judgement.outcome, Verdict::Unknown, headline);
}

#[test]
fn benchmarks_are_green_only_with_both_sides_and_a_success() {
    let kind = kind("benchmark", &["*/base"], &["*/test"]);
    let files = [("run/test/a.json", &*timing(100)), ("run/base/a.json", &timing(100))];
    for (succeeded, sides, head_only, verdict, headline) in [
        (false, 2, false, Verdict::Unknown, "The workflow failed"),
        (true, 1, false, Verdict::Unknown, "The base's run left no readable results"),
        (true, 0, false, Verdict::Unknown, "The commit's run left no readable results"),
        (true, 1, true, Verdict::Pass, "Measured 1 benchmark"),
        (false, 1, true, Verdict::Unknown, "The workflow failed"),
    ] {
        let judgement = judge(
            &kind,
            succeeded,
            &files[..sides],
            &PriorEvidence { head_only, ..PriorEvidence::default() },
        );
        assert_outcome(&judgement.outcome, verdict, headline);
        assert_eq!(judgement.point.is_some(), verdict == Verdict::Pass);
    }
}

#[test]
fn a_failed_run_that_lacks_a_named_report_is_not_excused_by_its_old_failures() {
    let kind = kind("tests", &["run/base"], &["run/head/lit.json", "run/head/second.json"]);
    let files = [("run/base/lit.json", &*lit("FAIL")), ("run/head/lit.json", &*lit("FAIL"))];
    let outcome = judge(&kind, false, &files, &PriorEvidence::default()).outcome;
    assert_outcome(&outcome, Verdict::Unknown, "lacks a report that the policy names");
}
