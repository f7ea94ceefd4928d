//! An old failure hides no new one and is not taken for one, and no file is passed over.

use proofgate::internals::model::{TestAllowance, TestConcern};

use super::*;
use crate::support::stored_json;

fn junit(name: &str, suites: &str) -> ReportFile {
    file(name, format!("<testsuites>{suites}</testsuites>"))
}

/// A suite of results written as `a=PASS b=FAIL`.
fn suite(name: &str, results: &str) -> String {
    let case = |result: &str| {
        let (name, code) = result.split_once('=').unwrap();
        let failure = if code == "FAIL" { "<failure/>" } else { "" };
        format!(r#"<testcase classname="C" name="{name}">{failure}</testcase>"#)
    };
    let cases: String = results.split(' ').map(case).collect();
    format!(r#"<testsuite name="{name}">{cases}</testsuite>"#)
}

#[test]
fn what_real_tools_leave_is_judged_right() {
    for (head, names, expected) in [
        ("jest/cannot-load", "*", "unknown unreported"),
        ("bazel/times-out", "*", "unknown unreported"),
        ("go/cannot-build", "junit.xml", "fail"),
        ("playwright/other-project", "junit.xml", "fail"),
        ("subtests/more", "junit.xml", "fail"),
        ("subtests/other", "junit.xml", "unknown other_subtests"),
        ("programs/both", "host.xml device.xml", "fail"),
        ("programs/other", "host.xml device.xml", "fail"),
        ("programs/other", "*", "fail"),
        ("targets/both", "arm.json x86.json", "fail"),
        ("targets/other", "arm.json x86.json", "fail"),
        ("targets/other", "*", "fail"),
        ("targets/both", "console.log", "fail namesakes"),
        ("targets/other", "console.log", "unknown namesakes"),
        ("wrapped/more", "junit.xml", "unknown other_subtests"),
        ("addresses/relinked", "junit.xml", "pass"),
        ("addresses/relinked", "*", "pass"),
    ] {
        let base = run(&format!("{}/base", head.split('/').next().unwrap()), names);
        assert_eq!(conclusion(&diff(&base, &run(head, names))), expected, "{head} {names}");
        assert_eq!(conclusion(&diff(&base, &base)), "pass", "the base of {head}, {names}");
    }
}

#[test]
fn an_old_failure_that_stops_its_runner_on_both_sides_is_no_pass() {
    for (stopped, names) in [
        ("go/panics", "junit.xml"),
        ("jest/bails", "*"),
        ("wrapped/fixture-fails", "junit.xml"),
        ("playwright/stops", "*"),
        ("gtest/stopped", "report.xml"),
    ] {
        let both = run(stopped, names);
        assert_eq!(word(&diff(&both, &both).verdict()), "unknown", "{stopped}");
    }
}

#[test]
fn a_suite_that_runs_twice_keeps_its_old_failures_old() {
    for names in ["arm.json x86.json", "console.log", "*"] {
        let twice = run("targets/both", names);
        assert_eq!(conclusion(&diff(&twice, &twice)), "pass", "{names}");
    }
}

#[test]
fn a_runners_own_retry_is_a_flake() {
    let retried = run("go/retried", "*");
    let passed = diff(&retried, &retried);
    assert_eq!((&*conclusion(&passed), &*findings(&passed)), ("pass", "demo/cpu.TestFlaky:flaky"));
    let repeated = read(&files("go/retried", "junit.xml"), Some(1));
    assert!(repeated.has_failures(), "a failing exit shows that nothing was retried");
    let strict = TestRules { fail_on: [TestConcern::Flaky].into(), ..TestRules::default() };
    assert_eq!(conclusion(&compare(None, &retried, &[], &strict)), "fail");
}

#[test]
fn a_test_stays_itself_across_shards_and_apart_from_its_namesakes() {
    let side = |side: &str, files: &[(&str, &str, &str)]| {
        let report = |(file, name, results): &(&str, &str, &str)| {
            junit(&format!("{side}/{file}.xml"), &suite(name, &format!("ok=PASS {results}")))
        };
        read(&files.iter().map(report).collect::<Vec<_>>(), Some(1))
    };
    let base = [("shard-1", "s", "t=FAIL"), ("shard-2", "s", "u=PASS")];
    for (head, expected) in [
        ([("shard-1", "s", "u=PASS"), ("shard-2", "s", "t=FAIL")], "pass"),
        ([("shard-1", "s", "u=PASS"), ("shard-2", "other", "t=FAIL")], "fail"),
        ([("shard-1", "s", "t=PASS"), ("shard-2", "s", "t=FAIL u=PASS")], "fail"),
        ([("shard-1", "s", "t=PASS t=FAIL"), ("shard-2", "s", "u=PASS")], "unknown"),
    ] {
        let verdict = diff(&side("base", &base), &side("head", &head)).verdict();
        assert_eq!(word(&verdict), expected, "{head:?}");
    }
}

#[test]
fn a_suite_that_counts_what_it_does_not_show_is_not_excused_by_another() {
    let old = suite("s", "a=PASS b=FAIL");
    let base = read(&[junit("junit.xml", &old)], Some(1));
    for (suites, expected) in [
        (
            old.clone() + r#"<testsuite name="new" errors="1"/>"#,
            "unknown head_incomplete tool_failed",
        ),
        (old.replace(r#"name="s""#, r#"name="s" failures="2""#), "unknown unreported"),
    ] {
        let head = read(&[junit("junit.xml", &suites)], Some(1));
        assert_eq!(conclusion(&diff(&base, &head)), expected);
    }
}

#[test]
fn a_status_is_never_taken_for_a_pass_unless_it_says_so() {
    let with = |status: &str| {
        let case = format!(r#"<testcase name="a"/><testcase name="t" status="{status}"/>"#);
        read(&[junit("junit.xml", &format!("<testsuite>{case}</testsuite>"))], None)
    };
    assert_eq!(findings(&diff(&with("passed"), &with("ignored"))), "t:no_longer_checked");
    let odd = diff(&with("passed"), &with("aborted"));
    assert_eq!(conclusion(&odd), "unknown head_incomplete unreadable");
}

#[test]
fn a_report_in_a_format_that_is_not_read_is_named_with_what_to_ask_for() {
    let trx = r#"<?xml version="1.0"?><TestRun><ResultSummary outcome="Failed"/></TestRun>"#;
    for (other, format, advice) in [
        (files("nunit/fails", "nunit.xml").remove(0), "NUnit", "--logger junit"),
        (files("jest/json", "jest.json").remove(0), "Jest", "jest-junit"),
        (file("results.trx", trx), "TRX", "--logger junit"),
        (file("results.tap", "1..1\nnot ok 1 - adds\n"), "TAP", "JUnit"),
    ] {
        let head = read(&[lit_json("a=PASS"), other], Some(0));
        let cause = stored_json(head.summary())["gap"]["cause"].to_string();
        assert!(cause.contains(format) && cause.contains(advice), "{cause}");
    }
}

#[test]
fn a_file_that_is_named_outright_must_be_read() {
    let files = [lit_json("a=PASS"), file("results.txt", "2 of 3 checks went well")];
    let with =
        |named: &[String]| read_run(ScriptOutput { files: &files, named, ..Default::default() });
    assert!(!with(&["results.txt".into()]).is_complete());
    assert!(with(&[]).is_complete() && with(&[]).summary().ignored.names == ["results.txt"]);
}

#[test]
fn a_clean_head_that_lacks_a_shard_passes_only_if_the_policy_allows_it() {
    let shards = [junit("1.xml", &suite("s", "a=PASS")), junit("2.xml", &suite("s", "b=PASS"))];
    let base = read(&shards, Some(0));
    let head = read(&shards[..1], Some(0));
    assert_eq!(conclusion(&diff(&base, &head)), "unknown parts_missing");
    let rules = TestRules { allow: [TestAllowance::RemovedReports].into(), ..TestRules::default() };
    assert_eq!(conclusion(&compare(Some(&base), &head, &[], &rules)), "pass");
}

#[test]
fn a_stored_base_blames_and_does_not_excuse() {
    let base = stored(&lit("a=PASS b=FAIL c=PASS"));
    for (head, expected) in [
        ("a=FAIL b=FAIL c=PASS", "fail"),
        ("a=PASS b=FAIL c=PASS", "unknown base_not_run"),
        ("a=PASS b=PASS c=PASS", "pass"),
    ] {
        assert_eq!(conclusion(&diff(&base, &lit(head))), expected);
    }
}
