//! What `--gtest_output=json` writes.

use itertools::Itertools as _;
use serde::{Deserialize, de::Error as _};

use super::{
    TestReportFormat,
    report::{MAX_REPEATED_BYTES, REPEATS_TOO_MUCH, TestReport},
};
use crate::testdiff::{
    case,
    case::{TestCase, TestCode},
};

#[derive(Deserialize)]
struct Document {
    testsuites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    name: String,
    testsuite: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    /// `--gtest_list_tests` writes no status, and its file is no report of a run.
    status: String,
    #[serde(default)]
    result: String,
    #[serde(default)]
    timestamp: String,
    #[serde(default)]
    failures: Vec<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    failure: String,
}

pub fn read(text: &str) -> serde_json::Result<TestReport> {
    let Document { testsuites } = serde_json::from_str(text)?;
    let tests = testsuites.iter().flat_map(|it| it.testsuite.iter().map(move |test| (it, test)));
    if tests.clone().map(|(suite, _)| suite.name.len()).sum::<usize>() > MAX_REPEATED_BYTES {
        return Err(serde_json::Error::custom(REPEATS_TOO_MUCH));
    }
    let cases = tests.map(|(suite, test)| {
        let output = || test.failures.iter().map(|it| &*it.failure).join("\n");
        let case = TestCase::new(format!("{}.{}", suite.name, test.name), code(test));
        case.with_failures(test.failures.len()).with_output(output)
    });
    Ok(TestReport::new(TestReportFormat::GoogleTestJson, case::sorted(cases.collect())))
}

fn code(test: &Test) -> TestCode {
    if !test.failures.is_empty() {
        return TestCode::Fail;
    }
    match (&*test.status, &*test.result) {
        ("RUN", "SKIPPED") => skipped(&test.timestamp),
        ("RUN", "COMPLETED" | "") => TestCode::Pass,
        ("NOTRUN" | "SKIPPED", _) => TestCode::Skipped,
        _ => TestCode::Error,
    }
}

/// A test that never started has the epoch, in local time, as its start.
pub fn skipped(timestamp: &str) -> TestCode {
    if timestamp.starts_with("1970-01-01") || timestamp.starts_with("1969-12-31") {
        TestCode::Unstarted
    } else {
        TestCode::Skipped
    }
}
