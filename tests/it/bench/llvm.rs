//! lit's JSON with metrics, and LNT's reports.

use proofgate::internals::bench::{RoundError, SeriesStatus};
use serde_json::{Value, json};

use super::{formats::listing, read, replay, statuses, try_read};

fn lit(tests: &Value) -> String {
    json!({ "__version__": [20, 0, 0], "elapsed": 1.0, "tests": tests }).to_string()
}

fn lnt(tests: &Value) -> String {
    let machine = json!({ "name": "host7__clang_DEV", "hardware": "x86_64" });
    json!({ "format_version": "2", "machine": machine, "run": {}, "tests": tests }).to_string()
}

fn old_lnt(tag: &str, rows: &[(&str, Value)]) -> String {
    let row = |(name, data): &(&str, Value)| json!({ "Name": format!("{tag}.{name}"), "Info": {}, "Data": data });
    json!({
        "Machine": { "Name": "host7", "Info": { "hardware": "x86_64" } },
        "Run": { "Info": { "tag": tag } },
        "Tests": Value::from_iter(rows.iter().map(row)),
    })
    .to_string()
}

#[test]
fn lit_judges_what_a_run_measures_and_accounts_for_every_test() {
    let passed = |metrics: Value| json!({ "name": "a", "code": "PASS", "metrics": metrics });
    for (test, expected) in [
        (
            passed(json!({ "compile_time": 3, "exec_time": 2, "hash": "12345", "score": 7 })),
            "a|compile_time = 3.000 s, lower, Unstated, detail\n\
             a|exec_time = 2.000 s, lower, Unstated\na|score = 7, higher, Unstated\n",
        ),
        (
            passed(json!({ "compile_time": 3, "licm.NumHoisted": 4, "size..text": 900 })),
            "a|compile_time = 3.000 s, lower, Unstated\n\
             a|licm.NumHoisted = 4, ?, Unstated, detail\n\
             a|size..text = 900 B, lower, Unstated, detail\n",
        ),
        (
            json!({ "name": "a.test:BM_x/8", "code": "PASS", "metrics": { "exec_time": 5 } }),
            "a.test/BM_x/8|exec_time = 5, lower, Unstated\n",
        ),
        (
            passed(json!({ "exec_time": "slow" })),
            "a|exec_time: Unreadable \"its value is not a number\"\n",
        ),
        (passed(json!({})), "a: Skipped \"it has no metrics\"\n"),
        (passed(json!(7)), "a: Unreadable \"invalid type: integer `7`, expected a map\"\n"),
        (
            json!({ "name": "a", "code": "FAIL", "metrics": { "exec_time": 0.1 } }),
            "a: Failed \"FAIL\"\n",
        ),
        (json!({ "name": "a", "code": "NOEXE" }), "a: Failed \"NOEXE\"\n"),
        (json!({ "name": "a", "code": "UNSUPPORTED" }), "a: Skipped \"UNSUPPORTED\"\n"),
        (json!({ "code": "PASS", "metrics": {} }), "row 1: Unreadable \"missing field `name`\"\n"),
    ] {
        assert_eq!(listing(&read(&lit(&json!([test])))), expected);
    }
}

#[test]
fn the_results_of_ordinary_lit_tests_are_no_benchmarks() {
    let tests = json!([{ "name": "a", "code": "PASS" }, { "name": "b", "code": "FAIL" }]);
    let round = try_read(&[("lit.json", lit(&tests))]);
    assert!(matches!(round, Err(RoundError::NoResults { .. })), "{round:?}");
}

#[test]
fn a_program_that_fails_fails_its_microbenchmarks() {
    let base = json!([
        { "name": "a.test:BM_x", "code": "PASS", "metrics": { "exec_time": 5 } },
        { "name": "a.test", "code": "PASS", "metrics": { "MicroBenchmarks": 1, "size": 900 } },
    ]);
    let head = json!([{ "name": "a.test", "code": "FAIL" }]);
    let comparison = replay(read(&lit(&base)), read(&lit(&head)), 3);
    assert!(statuses(&comparison).contains(&("a.test/BM_x|exec_time", SeriesStatus::Failed)));
}

#[test]
fn lnt_judges_each_metric_of_the_tests_that_passed() {
    for (tests, expected) in [
        (
            json!([
                { "name": "a", "execution_time": [9, null, 10], "hash": "12345", "id": 4 },
                { "name": "a", "execution_time": 11, "execution_status": 0, "hash_status": 1 },
            ]),
            "a|execution_time = 10.00 s, lower, 10.0%\n",
        ),
        (
            json!([{ "name": "a", "code_size": 900, "score": 7, "stars": 3, "user_time": 1 }]),
            "a|code_size = 900 B, lower, Unstated\na|score = 7, higher, Unstated\n\
             a|stars = 3, ?, Unstated\na|user_time = 1.000 s, lower, Unstated, detail\n",
        ),
        (
            json!([{ "name": "a", "execution_time": [1, 1], "execution_status": [0, 1] }]),
            "a: Failed \"its `execution_status` is a failure\"\n",
        ),
        (
            json!([{ "name": "a", "execution_time": 1, "compile_status": 2 }]),
            "a: Skipped \"it is expected to fail\"\n",
        ),
        (
            json!([{ "name": "a", "execution_time": [] }, { "name": "b", "profile": "" }, 7]),
            "row 1: Unreadable \"invalid type: integer `7`, expected struct NamedJsonRow\"\n\
             a|execution_time: Unreadable \"its value is not a number\"\n\
             b: Skipped \"it has no metrics\"\n",
        ),
    ] {
        assert_eq!(listing(&read(&lnt(&tests))), expected);
    }
}

#[test]
fn both_formats_of_lnt_read_alike() {
    let nightly = [
        ("v1.2/a.compile", json!([3])),
        ("v1.2/a.exec", json!([9, 10])),
        ("v1.2/a.exec", json!([11])),
        ("v1.2/a.hash", json!(["12345"])),
        ("b.exec.status", json!([1])),
    ];
    let tests = json!([
        { "name": "v1.2/a", "compile_time": 3, "execution_time": [9, 10, 11] },
        { "name": "b", "execution_status": 1 },
    ]);
    let round = read(&old_lnt("nts", &nightly));
    assert_eq!(round, read(&lnt(&tests)));
    assert_eq!(round.stated_machine(), Some("x86_64"));

    let compile = [("a.size", json!([900])), ("a.wall", json!([2])), ("b.sys.status", json!([1]))];
    let tests = json!([
        { "name": "a", "size_bytes": 900, "wall_time": 2 },
        { "name": "b", "sys_status": 1 },
    ]);
    assert_eq!(read(&old_lnt("compile", &compile)), read(&lnt(&tests)));
}

#[test]
fn rows_that_lnt_would_refuse_are_named() {
    let text = old_lnt("nts", &[("a", json!([1])), ("b.exec", json!([1]))]);
    assert_eq!(
        listing(&read(&text.replace("\"Info\":{}", r#""Info":{"n":"8"}"#))),
        "a: Unreadable \"its name does not end in a metric\"\n\
         b|execution_time: Unreadable \"LNT allows a test no `Info`\"\n"
    );
}

#[test]
fn other_forms_are_refused_with_the_cause() {
    let report = lnt(&json!([{ "name": "a", "score": 1 }]));
    for (text, advice) in [
        ("********** TEST 'suite :: a.test' RESULTS **********\nexec_time: 1.0", "-o FILE.json"),
        ("<plist><dict><key>Machine</key></dict></plist>", "lnt convert"),
        (&report.replace("\"2\"", "\"3\""), "`format_version` is not 2"),
        (&report[..report.len() - 2], "cut short"),
    ] {
        let message = try_read(&[("out", text)]).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
    }
}
