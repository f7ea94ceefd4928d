//! The history of a branch's tests.

use jiff::Timestamp;
use serde::Serialize;
use serde_with::serde_as;

use super::serialize_as::serialize_as;
use crate::{
    history::{SuiteRun, TestHistory, TestMark, TestState},
    model::{JobId, Sha},
};

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "TestHistory")]
pub struct TestHistoryJson<'a> {
    name: &'a str,
    check: &'a str,
    #[serde_as(as = "TestStateJson")]
    state: TestState,
    bad_runs: usize,
    #[serde_as(as = "&SuiteRunJson")]
    run: &'a SuiteRun,
    #[serde_as(as = "Vec<TestMarkJson>")]
    marks: Vec<TestMark>,
}

#[derive(Serialize)]
#[serde(remote = "SuiteRun")]
pub struct SuiteRunJson {
    job: JobId,
    commit: Sha,
    at: Timestamp,
}

#[derive(Serialize)]
#[serde(remote = "TestState", rename_all = "snake_case")]
pub enum TestStateJson {
    Failing,
    Flaky,
    NoLongerFailing,
}

#[derive(Serialize)]
#[serde(remote = "TestMark", rename_all = "snake_case")]
pub enum TestMarkJson {
    Clear,
    Flaked,
    Failed,
}

serialize_as! {
    TestHistory<'_> => TestHistoryJson<'_>,
    SuiteRun => SuiteRunJson,
    TestState => TestStateJson,
    TestMark => TestMarkJson,
}
