//! What the story's jobs leave behind: one artifact for each way in which a job can end.

use serde_json::{Value, json};

use crate::fake::{Artifact, Run};

/// One step of a job, as `result.json` has it.
pub struct Step {
    side: &'static str,
    phase: &'static str,
    end: Value,
    log: String,
    report: Option<String>,
}

fn step(side: &'static str, phase: &'static str, end: Value) -> Step {
    Step { side, phase, end, log: format!("log of the {side}'s {phase}\n"), report: None }
}

pub fn run_step(side: &'static str, exit: i32, report: Option<String>) -> Step {
    Step { report, ..step(side, "run", json!({ "exit": exit })) }
}

pub fn saved(run: &Run, steps: Vec<Step>) -> Artifact {
    let mut artifact = Artifact::new(&run.artifact_name());
    let mut listed = Vec::new();
    for (Step { side, phase, end, log, report }, number) in steps.into_iter().zip(1..) {
        let folder = format!("steps/{number:03}-{side}-{phase}");
        artifact = artifact.file(&format!("{folder}/output.log"), log);
        if let Some(report) = &report {
            artifact = artifact.file(&format!("{folder}/reports/report"), report);
        }
        listed.push(json!({
            "side": side, "phase": phase, "round": 1, "end": end, "milliseconds": 1000,
            "folder": folder, "reports": Vec::from_iter(report.map(|_| "report")),
        }));
    }
    let job = run.job();
    let result = json!({
        "version": 1, "id": job["id"], "base": job["base"], "head": job["head"],
        "machine": "sample", "steps": listed, "sources": { "S :: a": "src/a.ll" },
    });
    artifact.file("result.json", result.to_string())
}

/// lit's JSON for results written as `a=PASS b=FAIL`.
pub fn lit(results: &str) -> Option<String> {
    let test = |result: &str| {
        let (name, code) = result.split_once('=').unwrap();
        json!({ "name": format!("S :: {name}"), "code": code, "output": format!("of {name}") })
    };
    let tests: Vec<_> = results.split_whitespace().map(test).collect();
    Some(json!({ "__version__": [23, 1, 8], "tests": tests }).to_string())
}

fn lit_log(planned: usize, summary: &str) -> String {
    format!("-- Testing: {planned} tests, 1 workers --\n{summary}")
}

fn gtest(cases: &str) -> Option<String> {
    Some(format!(
        r#"<testsuites name="AllTests"><testsuite name="G">{cases}</testsuite></testsuites>"#
    ))
}

/// The cells of the check `endings`.
pub const TEST_ENDINGS: [&str; 28] = [
    "statuses",
    "signal",
    "timed-out",
    "cancelled",
    "error",
    "no-result",
    "damaged",
    "other-job",
    "not-run",
    "no-report",
    "unreadable",
    "cut",
    "build-failed",
    "tool-failed",
    "stopped",
    "nothing-ran",
    "unnamed",
    "unreported",
    "unstarted",
    "odd-exit",
    "no-base",
    "bad-base",
    "all-fail",
    "may-have-stopped",
    "hidden-failure",
    "never-started",
    "cannot-tell",
    "terse",
];

pub fn test_ending(run: &Run, ending: &str) -> Artifact {
    let head = |exit, report| run_step("head", exit, report);
    let base = |exit, report| run_step("base", exit, report);
    let logged = |exit, report, log: String| Step { log, ..head(exit, report) };
    let (passes, fails) =
        (r#"<testcase name="a"/>"#, r#"<testcase name="b"><failure/></testcase>"#);
    let unstarted = r#"<testcase name="c" timestamp="1970-01-01T00:00:00"><skipped/></testcase>"#;
    let console_failure = || "[  FAILED  ] G.hidden\n".to_owned();
    let terse = "Failed Tests (1):\n  S :: b\n\nTesting Time: 1s\n  Passed: 1\n  Passed With Retry: 1\n  Failed: 1\n";
    let steps = match ending {
        "statuses" => vec![
            head(
                1,
                lit(
                    "a=FAIL b=PASS c=TIMEOUT d=FLAKYPASS e=XFAIL g=UNSUPPORTED i=XPASS j=UNRESOLVED k=OWN",
                ),
            ),
            base(1, lit("a=PASS b=FAIL c=FAIL d=PASS e=FAIL f=FAIL g=PASS h=PASS")),
        ],
        "signal" => vec![step("head", "build", json!({ "signal": 9 }))],
        "timed-out" => vec![step("head", "run", json!("timed_out"))],
        "cancelled" => vec![step("head", "checkout", json!("cancelled"))],
        "error" => vec![step("head", "run", json!({ "error": "no such shell" }))],
        "no-result" => {
            return Artifact::new(&run.artifact_name())
                .file("steps/001-head-build/output.log", "…");
        }
        "damaged" => return saved(run, Vec::new()).file("result.json", "{"),
        "other-job" => {
            let other = json!({ "version": 1, "id": "other", "base": null, "head": run.job()["head"], "machine": "m", "steps": [] });
            return saved(run, Vec::new()).file("result.json", other.to_string());
        }
        "not-run" => Vec::new(),
        "no-report" => vec![head(0, None)],
        "unreadable" => vec![head(0, Some("<testsuite>".into()))],
        "cut" => vec![logged(1, None, lit_log(2, ""))],
        "build-failed" => {
            vec![logged(1, None, "ninja: build stopped: subcommand failed.\n".into())]
        }
        "tool-failed" => vec![head(1, Some(format!("<testsuite><error/>{passes}</testsuite>")))],
        "stopped" => vec![logged(1, gtest(fails), "[==========] Running 2 tests\n".into())],
        "nothing-ran" => vec![head(0, lit("a=UNSUPPORTED"))],
        "unnamed" => vec![logged(
            0,
            None,
            lit_log(2, "Testing Time: 1s\n  Passed: 1\n  Unexpectedly Passed: 1\n"),
        )],
        "unreported" => vec![logged(1, gtest(passes), console_failure())],
        "unstarted" => vec![head(0, gtest(&[passes, unstarted].concat()))],
        "odd-exit" => vec![head(7, lit("a=PASS"))],
        "no-base" => vec![head(1, lit("a=FAIL"))],
        "bad-base" => vec![head(1, lit("a=FAIL")), base(1, None)],
        "all-fail" => vec![head(1, lit("a=FAIL")), base(1, lit("a=FAIL"))],
        "may-have-stopped" => {
            vec![head(1, lit("a=FAIL b=PASS")), base(1, lit("a=FAIL b=PASS c=PASS"))]
        }
        "hidden-failure" => vec![
            logged(1, gtest(&[passes, fails].concat()), console_failure()),
            base(1, gtest(&[passes, fails].concat())),
        ],
        "never-started" => vec![
            head(1, gtest(&[passes, fails, unstarted].concat())),
            base(1, gtest(&[passes, fails, r#"<testcase name="c"/>"#].concat())),
        ],
        "cannot-tell" => vec![
            logged(1, Some("notes".into()), lit_log(3, terse)),
            base(1, lit("a=FAIL b=FAIL c=PASS")),
        ],
        "terse" => vec![head(0, lit("a=PASS")), Step { log: lit_log(3, terse), ..base(1, None) }],
        _ => unreachable!("{ending}"),
    };
    saved(run, steps)
}

/// Google Benchmark's JSON, with a series for each status that a comparison can give.
pub fn every_benchmark_status(side: &str, round: u32) -> String {
    let is_head = side == "head";
    let wobble = if is_head { f64::from(round) * 0.01 } else { 0.0 };
    let time = |name: &str, base: f64, head: f64| {
        let time = if is_head { head } else { base } + wobble;
        json!({ "name": name, "real_time": time, "time_unit": "ms", "hits": time })
    };
    let swing = [170.0, 60.0, 101.0][round as usize % 3];
    let mut rows = vec![
        time("slower", 100.0, 130.0),
        time("faster", 100.0, 70.0),
        time("same", 100.0, 100.0),
        time("noisy", 100.0, swing),
        time(side, 100.0, 100.0),
        json!({ "name": "skipped", "skipped": true, "skip_message": "no GPU" }),
    ];
    if is_head {
        rows.push(
            json!({ "name": "throws", "error_occurred": true, "error_message": "no memory" }),
        );
        rows.push(json!({ "name": "garbled", "real_time": "NaN" }));
    } else {
        rows.extend([time("throws", 1.0, 1.0), time("garbled", 1.0, 1.0)]);
    }
    json!({ "context": { "num_cpus": 8 }, "benchmarks": rows }).to_string()
}

pub fn timing(value: f64, unit: &str) -> String {
    json!([{ "name": "sort", "unit": unit, "value": value, "range": "1%" }]).to_string()
}

/// A value that is exact, and one whose noise the tool could not tell.
pub const UNUSUAL_NOISE: [(&str, &str); 2] = [
    ("base", "Unit ns/op assume=exact\nBenchmarkSort 1 5 ns/op\n"),
    (
        "head",
        r#"{"devices": [], "benchmarks": [{"name": "sort", "states": [{"name": "N=1", "summaries":
            [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "1"}]}]}]}]}"#,
    ),
];

/// The reports of the runners that the other jobs do not use.
pub fn other_tools() -> Artifact {
    let suite = |root: &str, cases: &str| {
        format!(
            r#"<testsuites {root}><testsuite name="S" skipped="0">{cases}</testsuite></testsuites>"#
        )
    };
    let crash = r#"<testcase classname="c" name="n"><failure type="test abort"/></testcase>"#;
    Artifact::new("out")
        .file("head-nextest", suite(r#"name="nextest-run""#, crash))
        .file("head-again", suite(r#"name="nextest-run""#, r#"<testcase classname="c" name="n"/>"#))
        .file("head-pytest", suite(r#"name="pytest tests""#, r#"<testcase name="p"/>"#))
        .file("head-lit", suite(r#"time="1""#, r#"<testcase classname="S.S" name="l"/>"#))
        .file(
            "head-ctest",
            r#"<testsuite><testcase classname="t" name="t" status="run"/></testsuite>"#,
        )
}

/// Slang's results: `link` takes this long, `creep` grows by the day, and `broken` fails in the end.
pub fn night(millis: f64, day: u32) -> String {
    let workload = |name: &str, median: f64| {
        let timers = json!({ "compileInner": { "median": median, "stdev": 0.1 } });
        json!({ "workload": name, "size": 10, "timers": timers })
    };
    let mut broken = workload("broken", 50.0);
    broken["ok"] = (day < 30).into();
    let creep = workload("creep", 100.0 + f64::from(day.min(25)) / 2.0);
    json!([workload("link", millis), workload("emit", 10_000.0 / millis), creep, broken])
        .to_string()
}
