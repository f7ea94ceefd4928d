//! The history of a branch's tests.

use jiff::Timestamp;
use serde::Serialize;
use serde_with::serde_as;

use super::serialize_as::serialize_as;
use crate::{
    history::{FailureOnset, SuiteRun, TestCulprit, TestHistory, TestMark, TestState},
    model::{BisectionId, JobId, Sha},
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
    #[serde_as(as = "Option<FailureOnsetJson>")]
    #[serde(skip_serializing_if = "Option::is_none")]
    onset: Option<FailureOnset<'a>>,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "FailureOnset", rename_all = "snake_case")]
pub enum FailureOnsetJson<'a> {
    Culprit(#[serde_as(as = "&TestCulpritJson")] &'a TestCulprit),
    Seen,
    BeforeHistory,
}

#[derive(Serialize)]
#[serde(remote = "TestCulprit")]
pub struct TestCulpritJson {
    commit: Sha,
    search: BisectionId,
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
    FailureOnset<'_> => FailureOnsetJson<'_>,
    TestCulprit => TestCulpritJson,
    SuiteRun => SuiteRunJson,
    TestState => TestStateJson,
    TestMark => TestMarkJson,
}
