//! Several suites in one check: what an old failure kept from running is never a pass.

use std::fs;

use proofgate::internals::{model::Verdict, protocol::ExecJob};
use serde_json::{Value, json};

use super::rig::{RUN_SUITE, Rig, job, judged_as, report};

/// `unit` has an old failure, and the head's `e2e` has this result.
fn suites_job(rig: &Rig, shell: &str, run: Value, e2e: &str) -> ExecJob {
    let suite = RUN_SUITE.replace("suite.txt > lit.json", "$1.txt > $1.json");
    let base = rig.commit(&[
        ("suite", &suite),
        ("all", "set -e\nsh suite unit\nsh suite e2e\n"),
        ("ci/chained", "#!/bin/sh\ncd ..; sh suite unit && sh suite e2e\n"),
        ("guarded", "sh suite unit || exit 1\nsh suite e2e || exit 1\n"),
        ("smoke", "grep -q PASS e2e.txt"),
        (
            "Makefile",
            "test: unit e2e\nunit e2e:\n\tsh suite $@\nboth:\n\tsh suite unit\n\tsh suite e2e\n",
        ),
        ("unit.txt", "a PASS\nold FAIL"),
        ("e2e.txt", "flow PASS"),
    ]);
    let head = rig.commit(&[("e2e.txt", &format!("flow {e2e}"))]);
    let scripts = json!({ "shell": shell, "run": run });
    let fields = json!({ "version": 2, "scripts": scripts, "judge": judged_as("tests", &["*.json"], json!({})) });
    job(Some(&base), &head, fields)
}

#[track_caller]
fn assert_verdict(shell: &str, run: &str, e2e: &str, expected: Verdict) -> String {
    let rig = Rig::new();
    let outcome = rig.exec(&suites_job(&rig, shell, json!(run), e2e)).outcome();
    assert_eq!(outcome.verdict, expected, "{run}\n{}", report(&outcome));
    report(&outcome)
}

/// Only an unknown verdict names the way to run several suites.
#[track_caller]
fn check(shell: &str, run: &str, e2e: &str, expected: Verdict) {
    let report = assert_verdict(shell, run, e2e, expected);
    assert_eq!(report.contains("a list of scripts"), expected == Verdict::Unknown, "{run}");
}

#[test]
fn a_script_that_an_old_failure_ends_is_unknown_and_is_told_the_way_out() {
    for run in [
        "sh suite unit; sh suite e2e",
        "sh suite unit && sh suite e2e",
        "sh suite unit && sh suite e2e || true",
        "sh suite unit || exit 0\nsh suite e2e",
        "for it in unit e2e; do sh suite $it; done",
        "(sh suite unit; sh suite e2e) | tee log",
        "if true; then\n  sh suite unit\n  sh suite e2e\nfi",
        "both() { sh suite unit; sh suite e2e; }\nboth",
        "sh all",
        "timeout 60 sh all",
        "sh guarded",
        "cd ci && sh chained",
        "bash -c 'sh suite unit && sh suite e2e'",
        "if sh suite unit; then sh suite e2e; else exit 1; fi",
        "if false; then :; elif sh suite unit; then sh suite e2e; else exit 1; fi",
    ] {
        check("bash", run, "FAIL", Verdict::Unknown);
    }
    check("sh", "sh suite unit; sh suite e2e", "FAIL", Verdict::Unknown);
}

#[test]
fn a_script_that_got_to_its_last_suite_may_excuse_an_old_failure() {
    for run in [
        "sh suite e2e; sh suite unit",
        "sh suite e2e && sh suite unit # the last one",
        "sh suite e2e\nsh suite unit 2>&1 | tee log\necho done",
        "status=0; for it in unit e2e; do sh suite $it || status=1; done; exit $status",
        "sh suite e2e; sh suite unit; chmod -R a+r .",
        "case $PROOFGATE_SIDE in\n  head|base) sh suite unit;;\n  *) ;;\nesac",
        "set +e; sh suite unit; a=$?; sh suite e2e; exit $((a | $?))",
        "sh suite e2e\nsh suite \\\n  unit <<END\ninput\nEND",
    ] {
        check("bash", run, "PASS", Verdict::Pass);
    }
    check("sh", "sh suite e2e; sh suite unit", "PASS", Verdict::Pass);
}

#[test]
#[ignore = "needs make"]
fn make_must_not_have_stopped_with_work_left() {
    for run in ["make test", "make unit e2e", "make both", "make -f <(cat Makefile) test"] {
        check("bash", run, "FAIL", Verdict::Unknown);
    }
    for run in ["make -k test", "make e2e unit", "make unit"] {
        check("bash", run, "PASS", Verdict::Pass);
    }
}

#[test]
fn an_old_failure_neither_explains_a_caught_one_nor_stops_its_runner() {
    for (run, e2e, verdict) in [
        ("sh smoke || rc=1; sh suite unit || rc=1; exit $rc", "FAIL", Verdict::Unknown),
        ("sh smoke || rc=1; sh suite unit || rc=1; exit $rc", "PASS", Verdict::Pass),
        ("sh suite unit --fail-fast", "PASS", Verdict::Unknown),
        ("sh suite unit --no-fail-fast", "PASS", Verdict::Pass),
    ] {
        assert_verdict("bash", run, e2e, verdict);
    }
}

#[test]
fn a_script_sees_its_own_last_command_and_not_ours() {
    for (run, verdict) in [
        ("set +o pipefail; sh suite e2e; false | cat; exit ${PIPESTATUS[0]}", Verdict::Unknown),
        ("set +o pipefail; sh suite e2e; false | cat; [ ${PIPESTATUS[0]} = 0 ]", Verdict::Unknown),
        ("echo e2e; sh suite $_", Verdict::Pass),
    ] {
        assert_verdict("bash", run, "PASS", verdict);
    }
}

#[test]
#[ignore = "needs pwsh"]
fn powershell_is_held_to_the_same() {
    check("pwsh", "sh suite unit\nsh suite e2e", "FAIL", Verdict::Unknown);
    check("pwsh", "sh suite unit; sh suite e2e", "FAIL", Verdict::Unknown);
    check("pwsh", "sh suite e2e\nsh suite unit", "PASS", Verdict::Pass);
}

#[test]
fn each_script_of_a_list_runs_and_must_explain_its_own_exit() {
    for (second, e2e, verdict, headline) in [
        ("sh suite e2e", "FAIL", Verdict::Fail, "1 new failure, 1 already failing"),
        ("sh suite e2e", "PASS", Verdict::Pass, "1 already failing"),
        ("sh suite e2e; exit 1", "PASS", Verdict::Unknown, "No verdict"),
        ("echo it crashed; exit 1", "PASS", Verdict::Unknown, "exit"),
        ("grep -q old unit.json", "PASS", Verdict::Pass, "1 already failing"),
    ] {
        let rig = Rig::new();
        let job = suites_job(&rig, "bash", json!(["sh suite unit", second]), e2e);
        rig.exec(&job).assert(verdict, headline);
    }
}

#[test]
fn a_runner_that_does_not_tell_how_far_it_got_excuses_nothing() {
    let rig = Rig::new();
    let mut done = rig.exec(&suites_job(&rig, "bash", json!("sh suite unit"), "PASS"));
    done.result.steps.iter_mut().for_each(|step| step.reach = None);
    fs::write(done.out.join("result.json"), json!(done.result).to_string()).unwrap();
    assert_eq!(done.outcome().verdict, Verdict::Unknown);
    assert!(report(&done.outcome()).contains("is too old"));
}
