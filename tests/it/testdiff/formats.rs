//! What the real tools write.

use std::io::Write as _;

use flate2::{Compression, write::GzEncoder};
use proofgate::internals::testdiff::{ReportBlindSpot, excerpt};

use super::*;
use crate::support::utf16;

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn gap(run: &TestRun) -> String {
    run.summary().gap.as_ref().map_or("complete".into(), word)
}

#[track_caller]
fn check(base: &str, head: &str, choices: &[&str], expected: &str) {
    for names in choices {
        let diff = diff(&run(base, names), &run(head, names));
        let found = findings(&diff).replace("demo :: ", "").replace(".ll", "");
        assert_eq!(found, expected, "{names}");
        assert_eq!(word(&diff.verdict()), "fail", "{names}");
    }
}

#[test]
fn lit_says_the_same_in_its_json_its_full_log_and_any_mix() {
    let expected = "added:added_failing changes:preexisting deleted-failing:removed_failing \
        disabled:no_longer_checked fixed:fixed flaky:flaky hangs:regressed no-run:regressed \
        old:preexisting silenced:silenced_failing v1.2/has space:regressed xpass:regressed \
        deleted:removed changes:changed_kind";
    check("lit/base", "lit/head", &["lit.json", "console.log", "xunit.xml console.log"], expected);
    check("lit/base-terse", "lit/head-terse", &["lit.json xunit.xml", "*"], expected);
}

#[test]
fn a_terse_log_calls_nothing_fixed_added_or_deleted() {
    let expected = "added:regressed changes:preexisting hangs:regressed no-run:regressed \
        old:preexisting v1.2/has space:regressed xpass:regressed deleted-failing:no_longer_failing \
        fixed:no_longer_failing silenced:no_longer_failing changes:changed_kind";
    check("lit/base-terse", "lit/head-terse", &["console.log"], expected);
}

#[test]
fn lits_junit_hides_kinds_and_says_so() {
    let expected = "added:added_failing changes:preexisting deleted-failing:removed_failing \
        disabled:no_longer_checked fixed:fixed hangs:regressed no-run:regressed old:preexisting \
        silenced:fixed v1_2/has space:regressed xpass:regressed deleted:removed";
    check("lit/base", "lit/head", &["xunit.xml"], expected);
    let spots = run("lit/head", "xunit.xml").summary().blind_spots.clone();
    assert_eq!(spots, [ReportBlindSpot::KindOfPass, ReportBlindSpot::KindOfFailure].into());
}

#[test]
fn sides_in_different_formats_agree_on_names() {
    for (base, head) in [("xunit.xml", "lit.json"), ("lit.json", "xunit.xml")] {
        let diff = diff(&run("lit/head", base), &run("lit/head", head));
        assert_eq!(conclusion(&diff), "pass");
        assert!(names(&diff, TestChangeStatus::Preexisting).contains(&"demo :: v1.2/has space.ll"));
    }
}

#[test]
fn a_log_gives_each_failure_the_output_that_the_json_has() {
    let outputs = |names| {
        let diff = diff(&lit("ok=PASS"), &run("lit/head-terse", names));
        diff.new_failures().map(|it| it.output.clone().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(outputs("console.log"), outputs("lit.json"));
    assert!(outputs("console.log").iter().any(|output| output.contains('\0')));
}

#[test]
fn ctest_counts_a_missing_program_and_tells_namesakes_apart() {
    let expected = "crashes:regressed fixed:fixed lost:regressed old:preexisting \
        regresses:regressed skips:no_longer_checked twin:preexisting twin:regressed";
    check("ctest/base", "ctest/head", &["Test.xml", "*"], expected);
    // Its JUnit does not say which folder a test is from.
    let unsure =
        expected.replace("twin:preexisting twin:regressed", "twin:regressed twin:unclassified");
    check("ctest/base", "ctest/head", &["junit.xml"], &unsure);
}

#[test]
fn ctests_compressed_output_is_unpacked_and_bounded() {
    let diff = diff(&lit("ok=PASS"), &run("ctest/compressed", "Test.xml"));
    let output = diff.new_failures().next().unwrap().output.as_deref().unwrap();
    assert!(output.starts_with("1\n2\n") && output.ends_with("2999\n3000"), "{output}");
    assert!(output.len() < 4200 && output.contains("[…]"));
}

#[test]
fn an_excerpt_keeps_the_first_error_and_the_end() {
    let lines = |word: &str| format!("{word}\n").repeat(50);
    let output = format!("{}t.ll:3: error: no match\n{}exit 1", lines("run"), lines("dump"));
    assert_eq!(
        excerpt(&output, 60),
        "[…]\nt.ll:3: error: no match\ndump\n[…]\ndump\ndump\ndump\ndump\nexit 1"
    );
    assert_eq!(excerpt(&format!("{}error: last", lines("run")), 20), "[…]\nrun\nrun\nerror: last");
    assert_eq!(excerpt(&"é".repeat(50), 10), "éé\n[…]\néé");
}

#[test]
fn googletest_says_the_same_in_xml_and_json() {
    let expected = "Gpu.Fixed:fixed Gpu.Old:preexisting Gpu.Regresses:regressed \
        Gpu.Skips:no_longer_checked";
    check("gtest/base", "gtest/head", &["report.xml", "report.json", "*"], expected);
    let diff = diff(&run("gtest/base", "*"), &run("gtest/head", "report.xml"));
    assert!(diff.new_failures().next().unwrap().output.as_ref().unwrap().ends_with("a ]]> <b>"));
}

#[test]
fn pytests_failed_attempts_are_not_taken_for_passes() {
    let expected = "test_gpu::test_fixed:fixed test_gpu::test_flaky:flaky \
        test_gpu::test_never_recovers:regressed test_gpu::test_old:preexisting \
        test_gpu::test_regresses:regressed test_gpu::test_silenced:silenced_failing";
    check("pytest/base", "pytest/head", &["junit.xml", "*"], expected);
}

#[test]
fn nextest_tells_flakes_from_failures() {
    let expected = "demo aborts:regressed demo b_old:preexisting demo fixed:fixed \
        demo flaky:flaky demo hangs:regressed";
    check("nextest/base", "nextest/head", &["junit.xml", "*"], expected);
}

#[test]
fn other_junit_is_read_by_its_elements() {
    let xml = r#"<testsuite name="S" tests="0" failures="0"><testcase name="a"/>
        <testcase classname="C" name="b &amp; c"><error>&#60;&nbsp;</error></testcase></testsuite>"#;
    let diff = diff(&lit("S.a=FAIL"), &read(&[file("report", xml)], Some(3)));
    assert_eq!(findings(&diff), "C.b & c:added_failing S.a:fixed");
    assert_eq!(diff.new_failures().next().unwrap().output.as_deref(), Some("<&nbsp;"));
}

#[test]
fn no_run_that_went_wrong_passes_against_its_base() {
    for (head, names, expected) in [
        ("lit/stopped", "console.log", "unknown head_incomplete stopped_early"),
        ("lit/stopped", "xunit.xml", "unknown head_incomplete stopped_early"),
        ("lit/stopped", "lit.json", "unknown may_have_stopped"),
        ("lit/ninja-keeps-going", "*", "unknown head_incomplete build_failed"),
        ("ctest/stopped", "Test.xml", "unknown may_have_stopped"),
        ("ctest/stopped", "*", "unknown head_incomplete stopped_early"),
        ("ctest/no-tests", "*", "unknown head_incomplete nothing_executed"),
        ("gtest/stopped", "report.xml", "unknown unstarted"),
        ("gtest/stopped", "*", "unknown unstarted"),
        ("gtest/set-up-fails", "report.json", "unknown unstarted"),
        ("gtest/set-up-fails", "*", "unknown unreported"),
        ("gtest/repeat", "*", "unknown head_incomplete unreported_failure"),
        ("gtest/crash", "*", "unknown head_incomplete no_report"),
        ("pytest/stopped", "junit.xml", "unknown may_have_stopped"),
        ("pytest/stopped", "*", "unknown head_incomplete stopped_early"),
        ("pytest/interrupted", "junit.xml", "unknown head_incomplete stopped_early"),
        ("pytest/collection-error", "junit.xml", "unknown head_incomplete tool_failed"),
        ("nextest/stopped", "junit.xml", "unknown may_have_stopped"),
        ("nextest/stopped", "*", "unknown head_incomplete stopped_early"),
    ] {
        let base = base_of(head);
        for run in [run(head, names), read(&files(head, names), None)] {
            assert_eq!(conclusion(&diff(&base, &run)), expected, "{head} {names}");
        }
    }
}

#[test]
fn a_crashed_program_spoils_the_reports_of_the_others() {
    let files = [files("gtest/base", "*"), files("gtest/crash", "*")].concat();
    assert_eq!(gap(&read(&files, Some(1))), "stopped_early");
}

#[test]
fn googletests_own_skips_under_lit_are_no_early_stop() {
    for names in ["console.log", "xunit.xml", "lit.json", "*"] {
        let run = run("lit/googletest", names);
        assert_eq!((&*gap(&run), run.summary().passed, run.summary().failed), ("complete", 5, 2));
    }
}

#[test]
fn a_googletest_program_that_lit_does_not_shard_has_a_complete_log() {
    let stars = "*".repeat(20);
    let log = format!(
        "-- Testing: 1 tests, 1 workers --\nFAIL: U :: ./ATests (1 of 1)\n\
         {stars} TEST 'U :: ./ATests' FAILED {stars}\nScript(shard):\n--\n./ATests\n--\n\n{stars}\n\
         {stars}\nFailed Tests (1):\n  U :: S/b\n\n\nTesting Time: 0.04s\n\n\
         Total Discovered Tests: 4\n  Passed: 3 (75.00%)\n  Failed: 1 (25.00%)\n"
    );
    let run = read(&[file("log", log)], Some(1));
    assert_eq!((&*gap(&run), run.summary().passed, run.summary().failed), ("complete", 3, 1));
    assert_eq!(run.failing().collect::<Vec<_>>(), ["U :: S/b"]);
}

#[test]
fn no_test_is_counted_twice() {
    let counts = |run: TestRun| {
        let summary = run.summary();
        (gap(&run), summary.passed + summary.expected_failures, summary.failed)
    };
    let whole = ("complete".to_owned(), 8, 5);
    for names in ["console.log", "xunit.xml", "lit.json", "xunit.xml console.log", "*"] {
        let files = ["lit/base-shard-1", "lit/base-shard-2"].map(|run| files(run, names)).concat();
        assert_eq!(counts(read(&files, Some(1))), whole, "{names}");
    }
    assert_eq!(counts(run("lit/ninja", "*")), whole);
    assert_eq!(counts(run("lit/pty", "*")), whole);
    let log = text("lit/base-shard-1/console.log") + &text("lit/base-shard-2/console.log");
    assert_eq!(counts(read(&[file("log", log)], Some(1))), whole);
}

#[test]
fn a_killed_run_is_not_hidden_by_the_next_in_the_log() {
    let log = text("lit/base/console.log");
    for end in ["FAIL: ", "Exit Code", "PASS: ", "Failed Tests", "  Passed"] {
        let log = log[..log.find(end).unwrap()].to_owned() + &text("lit/clean/console.log");
        assert_eq!(gap(&read(&[file("log", log)], None)), "cut", "before {end}");
    }
}

#[test]
fn what_a_test_prints_is_not_taken_for_lits_own_words() {
    let log = text("lit/base/console.log");
    let expected: Vec<_> = run("lit/base", "lit.json").failing().map(String::from).collect();
    for printed in [
        text("lit/clean/console.log"),
        text("lit/head/console.log").replace("demo ::", "inner ::"),
        text("lit/stopped/console.log").replace("demo ::", "inner ::"),
        "********************\nFailed Tests (1):\n  demo :: pass.ll\n\n".into(),
        "********************\nFAIL: demo :: pass.ll (13 of 13)\n".into(),
        "********************\nPASS: demo :: old.ll (13 of 13)\n".into(),
        "\nTesting Time: 0.01s\n  Passed: 13\nFAILED: tool\n".into(),
    ] {
        let log = log.replacen("Exit Code: 1\n", &format!("Exit Code: 1\n{printed}\n"), 1);
        let whole = read(&[file("log", log.as_str())], Some(1));
        assert_eq!(gap(&whole), "complete", "{printed}");
        assert_eq!(whole.failing().collect::<Vec<_>>(), expected, "{printed}");
        let cut = &log[..log.find(&printed).unwrap() + printed.len()];
        assert_eq!(gap(&read(&[file("log", cut)], None)), "cut", "{printed}");
    }
}

#[test]
fn a_failure_that_a_log_only_counts_needs_a_name() {
    let log = "-- Testing: 2 tests, 1 workers --\n\nTesting Time: 1s\n  Passed: 1\n  Unexpectedly Passed: 1\n";
    let log = file("log", log);
    let json = lit_json("a=PASS x=XPASS");
    assert_eq!(gap(&read(std::slice::from_ref(&log), Some(0))), "unnamed_failures");
    let json =
        file("lit.json", String::from_utf8(json.bytes).unwrap().replace("\"x\"", "\"s :: x\""));
    assert_eq!(gap(&read(&[log, json], Some(0))), "complete");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for path in
        ["lit/head/lit.json", "lit/head/console.log", "lit/head/xunit.xml", "ctest/head/Test.xml"]
    {
        let text = text(path);
        let results = |bytes: Vec<u8>| {
            let run = read(&[file("report", bytes)], None);
            assert_eq!(gap(&run), "complete", "{path}");
            stored(&run)
        };
        for saved in [
            format!("\u{feff}{text}").into_bytes(),
            format!("\n{}", text.replace('\n', "\r\n")).into_bytes(),
            gzipped(text.as_bytes()),
            utf16(&text),
        ] {
            assert_eq!(results(saved), results(text.clone().into_bytes()), "{path}");
        }
    }
    let log = text("lit/head/console.log");
    let stamped: String =
        log.lines().map(|it| format!("2026-01-02T03:04:05.1234567Z {it}\n")).collect();
    assert_eq!(read(&[file("console.log", stamped)], Some(1)), run("lit/head", "console.log"));
}

#[test]
fn other_files_are_named_but_a_spoilt_report_is_a_gap() {
    let with = |extra: ReportFile| read(&[lit_json("a=PASS"), extra], Some(0));
    for (name, content) in [
        ("TAG", "20260101-0000\nExperimental\n"),
        ("Build.xml", "<?xml version=\"1.0\"?><Site><Build/></Site>"),
        ("coverage.xml", "<coverage/>"),
        ("compile_commands.json", "[]"),
        ("settings.json", r#"{"tests": 3}"#),
        ("events.jsonl", "{}\n{}\n"),
        ("empty.log", ""),
    ] {
        let run = with(file(name, content));
        assert_eq!((&*gap(&run), &run.summary().ignored.names), ("complete", &vec![name.into()]));
    }
    let whole = gzipped(&lit_json("b=PASS").bytes);
    for (name, content) in [
        ("shard.json", &b""[..]),
        ("shard.xml", b"\0\0\0\0"),
        ("shard", b"{\n  \"__ver"),
        ("shard", br#"{"__version__": [], "tests": [{"name": "b"}]}"#),
        ("shard", b"<testsuites><testsuite><testcase name='b'/></testsuite>"),
        ("shard", b"<testsuite><testcase name='b'></testsuite>"),
        ("shard", b"<testsuite><testcase name='b' status=fail/></testsuite>"),
        ("shard", &"<testsuite>".repeat(100_000).into_bytes()),
        ("shard", &whole[..whole.len() - 1]),
    ] {
        let shown = String::from_utf8_lossy(&content[..content.len().min(80)]);
        assert_eq!(gap(&with(file(name, content))), "unreadable", "{shown}");
    }
}

#[test]
fn a_suites_name_cannot_multiply_into_gigabytes() {
    let tests = vec![json!({ "name": "t", "status": "RUN" }); 2000];
    let report = json!({ "testsuites": [{ "name": "s".repeat(1 << 20), "testsuite": tests }] });
    assert_eq!(gap(&read(&[file("report", report.to_string())], None)), "unreadable");
}

#[test]
#[ignore = "needs 1 GB of memory"]
fn gzip_may_not_expand_past_the_limit() {
    let bomb = gzipped(&vec![b' '; 8 << 20]).repeat(65);
    let gap = stored_json(read(&[file("big.gz", bomb)], None).summary())["gap"].clone();
    assert_eq!(gap["cause"], "it unpacks to more than 512 MiB");
}

#[test]
fn the_scripts_console_is_used_only_as_far_as_it_is_recognised() {
    let json = files("lit/stopped", "lit.json");
    let with = |console: &str| {
        let console = Some(&file("run.log", console));
        read_run(ScriptOutput { files: &json, console, exit: Some(1), ..ScriptOutput::default() })
    };
    assert_eq!(stored(&with("{ building <things")), stored(&run("lit/stopped", "lit.json")));
    assert_eq!(gap(&with(&text("lit/stopped/console.log"))), "stopped_early");
}

#[test]
fn a_suite_that_fails_outside_its_tests_makes_the_run_incomplete() {
    for (suite, expected) in [
        (r#"<testsuite name="t"><error message="set-up died"/></testsuite>"#, "tool_failed"),
        (r#"<testsuite name="t"><failure/><testcase name="b"/></testsuite>"#, "tool_failed"),
        (r#"<testsuite name="t" tests="0" errors="1"/>"#, "tool_failed"),
        (r#"<testsuite name="t" failures="1"><testcase name="b"/></testsuite>"#, "tool_failed"),
        (
            r#"<testsuite failures="2"><testcase name="b"><error/></testcase></testsuite>"#,
            "complete",
        ),
        (r#"<testsuite failures="1"><testcase><flakyFailure/></testcase></testsuite>"#, "complete"),
        (r#"<testsuite name="t" errors="0" failures="0"/>"#, "complete"),
    ] {
        let passing = r#"<testsuite name="s"><testcase name="a"/></testsuite>"#;
        let xml = format!("<testsuites>{passing}{suite}</testsuites>");
        assert_eq!(gap(&read(&[file("junit.xml", xml)], None)), expected, "{suite}");
    }
}
