//! From two runs to a verdict.

use std::collections::BTreeMap;

use proofgate::internals::{
    model::{BaselineMode, FlakeRate, TestConcern, TestRules, Verdict},
    render,
    render::ReportContext,
    testdiff::{TestCode, TestDiff, TestRun, compare, find_sources},
};

use super::*;

#[track_caller]
fn check(diff: &TestDiff, expected_conclusion: &str, expected_findings: &str) {
    assert_eq!((&*conclusion(diff), &*findings(diff)), (expected_conclusion, expected_findings));
}

fn failing_on(concern: TestConcern) -> TestRules {
    TestRules { fail_on: [concern].into(), ..TestRules::default() }
}

#[test]
fn each_change_of_result_has_its_status() {
    for (base, head, conclusion, findings) in [
        ("t=PASS", "t=PASS", "pass", ""),
        ("t=PASS", "t=FAIL", "fail", "t:regressed"),
        ("t=UNSUPPORTED", "t=FAIL", "fail", "t:regressed"),
        ("t=FLAKYPASS", "t=FAIL", "fail", "t:regressed"),
        ("t=PASS", "t=NOEXE", "fail", "t:regressed"),
        ("", "t=FAIL", "fail", "t:added_failing"),
        ("", "t=PASS", "pass", ""),
        ("t=FAIL", "t=PASS", "pass", "t:fixed"),
        ("t=FAIL", "t=FAIL", "pass", "t:preexisting"),
        ("t=TIMEOUT", "t=FAIL", "pass", "t:preexisting t:changed_kind"),
        ("t=PASS", "t=FLAKYPASS", "pass", "t:flaky"),
        ("t=FAIL", "t=XFAIL", "pass", "t:silenced_failing"),
        ("t=FAIL", "t=UNSUPPORTED", "pass", "t:silenced_failing"),
        ("t=FAIL", "", "pass", "t:removed_failing"),
        ("t=PASS", "", "pass", "t:removed"),
        ("t=PASS", "t=XFAIL", "pass", "t:no_longer_checked"),
        ("t=PASS", "t=UNSUPPORTED", "pass", "t:no_longer_checked"),
        ("t=FAIL t=PASS", "t=FAIL t=FAIL", "fail namesakes", "t:regressed t:unclassified"),
        ("t=FAIL t=PASS", "t=FAIL t=PASS", "unknown namesakes", "t:unclassified"),
        ("t=FAIL t=FAIL", "t=FAIL t=PASS", "pass", "t:preexisting t:fixed"),
    ] {
        let [base, head] = [base, head].map(|results| lit(&format!("ok=PASS {results}")));
        check(&diff(&base, &head), conclusion, findings);
    }
}

#[test]
fn a_head_without_results_is_unknown_and_fixes_nothing() {
    let base = run("lit/ninja", "*");
    let build_fails = run("lit/ninja-build-fails", "*");
    check(&diff(&base, &build_fails), "unknown head_incomplete build_failed", "");

    let log = text("lit/ninja/console.log");
    let cut = read(&[file("cut.log", &log[..log.find("FAIL: ").unwrap()])], None);
    check(&diff(&base, &cut), "unknown head_incomplete cut", "");
}

#[test]
fn failures_without_a_baseline_are_unclassified_and_ask_for_one() {
    let head = lit(&(0..12).map(|n| format!("t{n}=FAIL ok=PASS ")).collect::<String>());
    let diff = compare(None, &head, &[], &TestRules::default());
    assert_eq!(conclusion(&diff), "unknown base_missing");
    assert_eq!(
        (diff.unclassified.len(), diff.tests.len(), diff.new_failures().count()),
        (12, 0, 0)
    );
    let report = render::tests::markdown(&diff, &ReportContext::default(), 10_000);
    assert!(report.starts_with("A baseline run is needed"), "{report}");
}

#[test]
fn fixing_one_of_two_failures_passes() {
    let diff = diff(&lit("a=FAIL b=FAIL"), &lit("a=FAIL b=PASS"));
    assert_eq!(diff.verdict(), Verdict::Pass);
    assert_eq!(
        render::tests::headline(&diff, &ReportContext::default()),
        "0 new failures, 1 fixed, 1 already failing on the base"
    );
}

#[test]
fn every_kind_of_failure_is_new_and_keeps_its_kind() {
    let diff = diff(&lit("a=XFAIL b=PASS c=PASS"), &lit("a=XPASS b=UNRESOLVED c=TIMEOUT"));
    let kinds: Vec<_> = diff.new_failures().map(|test| test.head.unwrap()).collect();
    assert_eq!(kinds, [TestCode::XPass, TestCode::Unresolved, TestCode::Timeout]);
    assert_eq!(diff.verdict(), Verdict::Fail);
}

#[test]
fn an_unusable_base_neither_blames_nor_excuses() {
    let killed = read(&[lit_json("a=FAIL b=PASS")], Some(137));
    check(&diff(&killed, &lit("a=FAIL b=PASS")), "unknown base_incomplete", "a:unclassified");
    check(&diff(&killed, &lit("a=PASS b=PASS")), "pass", "");
    check(&compare(None, &lit("a=PASS"), &[], &TestRules::default()), "pass", "");
}

#[test]
fn two_sides_that_pass_nothing_are_unknown() {
    let dead = lit("a=FAIL b=XFAIL");
    check(&diff(&dead, &dead), "unknown nothing_passes", "a:preexisting");
    check(&diff(&lit("a=PASS b=XFAIL"), &dead), "fail", "a:regressed");
}

#[test]
fn an_exit_code_must_be_explained() {
    let base = lit("a=FAIL b=PASS");
    for (results, exit, expected) in [
        ("a=FAIL b=PASS", 1, "pass"),
        ("a=FAIL b=PASS", 0, "pass"),
        ("a=PASS b=PASS", 1, "unknown head_incomplete unexplained_exit"),
        ("a=FAIL b=PASS", 2, "unknown head_incomplete unexplained_exit"),
        ("a=FAIL b=PASS", 124, "unknown head_incomplete unexplained_exit"),
        ("a=FAIL b=PASS", 137, "unknown head_incomplete unexplained_exit"),
        ("a=FAIL b=PASS", -9, "unknown head_incomplete unexplained_exit"),
        ("a=UNSUPPORTED", 0, "unknown head_incomplete nothing_executed"),
    ] {
        let head = read(&[lit_json(results)], Some(exit));
        assert_eq!(conclusion(&diff(&base, &head)), expected, "{results}, exit {exit}");
    }
    let make = file("log", "make[2]: *** [Makefile:7: check] Error 1\n");
    let head = read(&[lit_json("a=FAIL b=PASS"), make], Some(2));
    check(&diff(&base, &head), "pass", "a:preexisting");
}

#[test]
fn a_failing_head_that_lacks_tests_can_fail_but_not_pass() {
    let base = lit("a=FAIL b=PASS c=PASS");
    for exit in [None, Some(0), Some(1)] {
        let diff = |results| diff(&base, &read(&[lit_json(results)], exit));
        check(&diff("a=FAIL b=PASS"), "unknown may_have_stopped", "a:preexisting c:removed");
        check(
            &diff("a=FAIL b=FAIL"),
            "fail may_have_stopped",
            "a:preexisting b:regressed c:removed",
        );
    }
}

#[test]
fn the_console_proves_that_missing_tests_were_deleted() {
    for (tool, report, name) in [
        ("lit", "lit.json", "hangs.ll"),
        ("ctest", "Test.xml", "passes"),
        ("gtest", "report.xml", "Passes"),
        ("pytest", "junit.xml", "test_passes"),
        ("nextest", "junit.xml", "a_passes"),
    ] {
        let head = format!("{tool}/base");
        let renamed = text(&format!("{head}/{report}")).replace(name, "deleted_since");
        let base = read(&[file(report, renamed)], None);
        assert_eq!(conclusion(&diff(&base, &run(&head, report))), "unknown may_have_stopped");
        let proven = diff(&base, &run(&head, &format!("{report} console.log")));
        assert_eq!((&*conclusion(&proven), proven.removed.len()), ("pass", 1), "{tool}");
    }
}

#[test]
fn a_failing_head_that_lacks_a_shard_cannot_pass() {
    for names in ["console.log", "xunit.xml", "lit.json", "lit.json console.log"] {
        let shards = [files("lit/base-shard-1", names), files("lit/base-shard-2", names)];
        let base = read(&shards.concat(), Some(1));
        assert_eq!(conclusion(&diff(&base, &base)), "pass");
        let head = read(&shards[0], Some(1));
        assert_eq!(conclusion(&diff(&base, &head)), "unknown parts_missing", "{names}");
    }
}

#[test]
fn a_retry_excuses_only_an_old_test_that_is_seen_to_pass() {
    let base = lit("a=PASS ok=PASS");
    let head = lit("a=FAIL ok=PASS");
    let retried = |head: &TestRun, retries: &[TestRun]| {
        compare(Some(&base), head, retries, &TestRules::default())
    };
    check(&retried(&head, &[lit("a=PASS")]), "pass", "a:flaky");
    check(&retried(&head, &[lit("a=FAIL"), lit("a=PASS")]), "pass", "a:flaky");
    check(&retried(&head, &[lit("a=PASS ok=FAIL")]), "pass", "a:flaky");
    for retry in ["a=FAIL", "ok=PASS", "a=UNSUPPORTED ok=PASS", "a=PASS a=FAIL"] {
        check(&retried(&head, &[lit(retry)]), "fail", "a:regressed");
    }
    let killed = read(&[lit_json("a=PASS")], Some(-9));
    check(&retried(&head, &[killed]), "fail", "a:regressed");
    let adds = lit("a=PASS new=FAIL ok=PASS");
    check(&retried(&adds, &[lit("new=PASS")]), "fail", "new:added_failing");
    let alone = compare(None, &head, &[lit("a=PASS")], &TestRules::default());
    check(&alone, "unknown base_missing", "a:unclassified");
}

#[test]
fn without_a_baseline_by_policy_every_failure_blocks() {
    let rules = TestRules { baseline: BaselineMode::Never, ..TestRules::default() };
    let head = lit("a=FAIL ok=PASS");
    let diff = compare(Some(&head), &head, &[], &rules);
    check(&diff, "fail", "a:unclassified");
    assert_eq!(diff.new_failures().next().unwrap().output.as_deref(), Some("of a"));
    check(&compare(None, &head, &[lit("a=PASS")], &rules), "pass", "a:flaky");
}

#[test]
fn the_policy_blocks_on_exactly_what_it_names() {
    let changes = [
        (TestConcern::SilencedFailing, "t=FAIL", "t=XFAIL"),
        (TestConcern::RemovedFailing, "t=FAIL", ""),
        (TestConcern::NoLongerChecked, "t=PASS", "t=UNSUPPORTED"),
        (TestConcern::Removed, "t=PASS", ""),
        (TestConcern::ChangedKind, "t=FAIL", "t=TIMEOUT"),
        (TestConcern::Flaky, "t=PASS", "t=FLAKYPASS"),
    ];
    for (change, base, head) in changes {
        let [base, head] = [base, head].map(|results| lit(&format!("ok=PASS {results}")));
        for (concern, ..) in changes {
            let diff = compare(Some(&base), &head, &[], &failing_on(concern));
            let expected = if concern == change { Verdict::Fail } else { Verdict::Pass };
            assert_eq!(diff.verdict(), expected, "{change:?} under {concern:?}");
            assert!(diff.is_noteworthy());
        }
    }
}

#[test]
fn what_the_policy_blocks_on_must_be_visible() {
    for (names, concern) in [
        ("console.log", TestConcern::Removed),
        ("console.log", TestConcern::NoLongerChecked),
        ("xunit.xml", TestConcern::NoLongerChecked),
        ("xunit.xml", TestConcern::ChangedKind),
        ("xunit.xml", TestConcern::Flaky),
    ] {
        let verdict =
            |run: TestRun| conclusion(&compare(Some(&run), &run, &[], &failing_on(concern)));
        assert_eq!(verdict(run("lit/base-terse", names)), "unknown cannot_tell", "{concern:?}");
        assert_eq!(verdict(run("lit/base-terse", "*")), "pass");
    }
    let always = TestRules { baseline: BaselineMode::Always, ..failing_on(TestConcern::Removed) };
    check(&compare(None, &lit("a=PASS"), &[], &always), "unknown base_missing", "");
}

#[test]
fn a_known_flake_is_marked_and_still_blocks() {
    let mut diff = diff(&lit("a=PASS b=PASS"), &lit("a=FAIL b=FAIL"));
    diff.mark_known_flakes(&BTreeMap::from([("a".into(), FlakeRate { flaked: 3, runs: 50 })]));
    assert_eq!(diff.new_failures().map(|it| it.known_flakes).collect::<Vec<_>>(), [Some(3), None]);
    assert_eq!(diff.verdict(), Verdict::Fail);
}

#[test]
fn old_failures_alone_are_not_worth_a_comment() {
    let run = lit("a=FAIL b=PASS");
    assert!(!diff(&run, &run).is_noteworthy());
}

#[test]
fn runs_and_comparisons_survive_storage() {
    let base = run("ctest/base", "*");
    let head = run("ctest/head", "*");
    let expected = diff(&base, &head);
    assert_eq!(diff(&stored(&base), &head), expected);
    assert_eq!(stored(&expected), expected);
}

#[test]
fn a_name_leads_to_its_file_unless_several_fit() {
    let paths = [
        "llvm/test/Sema/a.ll",
        "clang/test/Sema/a.ll",
        "test/b.ll",
        "test/Inputs/b.ll",
        "test/ab.ll",
        "tests/gpu/test_io.py",
    ];
    for (name, expected) in [
        ("Clang :: Sema/a.ll", Some("clang/test/Sema/a.ll")),
        ("MLIR :: Sema/a.ll", None),
        ("SPIRV :: b.ll", Some("test/b.ll")),
        ("SPIRV :: ema/a.ll", None),
        ("gpu.test_io.TestRead::test_x[a::b]", Some("tests/gpu/test_io.py")),
        ("Suite.Name", None),
    ] {
        let found = find_sources([name], &paths.map(Into::into));
        assert_eq!(found.get(name).map(String::as_str), expected, "{name}");
    }
}
