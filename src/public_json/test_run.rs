//! The summary of one side's test run.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_with::serde_as;

use super::{accounting::IgnoredFilesJson, serialize_as::serialize_as};
use crate::{
    accounting::IgnoredFiles,
    testdiff::{EarlyEndReason, IncompleteReason, ReportBlindSpot, TestRunSummary, TestTool},
};

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "TestRunSummary")]
pub struct TestRunSummaryJson {
    #[serde_as(as = "Option<IncompleteReasonJson>")]
    gap: Option<IncompleteReason>,
    exit: Option<i32>,
    passed: usize,
    failed: usize,
    expected_failures: usize,
    skipped: usize,
    unnamed: usize,
    parts: usize,
    #[serde_as(as = "BTreeSet<TestToolJson>")]
    unproven: BTreeSet<TestTool>,
    unreported: BTreeSet<String>,
    #[serde_as(as = "BTreeSet<ReportBlindSpotJson>")]
    blind_spots: BTreeSet<ReportBlindSpot>,
    approximate_names: bool,
    #[serde(flatten)]
    #[serde_as(as = "IgnoredFilesJson")]
    ignored: IgnoredFiles,
}

#[derive(Serialize)]
#[serde(remote = "IncompleteReason", tag = "reason", rename_all = "snake_case")]
pub enum IncompleteReasonJson {
    NoReport,
    Unreadable { file: String, cause: String },
    Cut,
    BuildFailed,
    ToolFailed,
    StoppedEarly,
    NothingExecuted,
    UnnamedFailures { count: usize },
    UnreportedFailure { name: String },
    Unstarted { count: usize },
    UnexplainedExit { exit: i32 },
}

#[derive(Serialize)]
#[serde(remote = "EarlyEndReason", rename_all = "snake_case")]
pub enum EarlyEndReasonJson {
    Script,
    CalledScript(String),
    FailFast(String),
    Runner(String),
    Make(String),
    Ninja,
    Skipped(String),
    FailedJobs,
    OldRunner,
}

#[derive(Serialize)]
#[serde(remote = "ReportBlindSpot", rename_all = "snake_case")]
pub enum ReportBlindSpotJson {
    KindOfPass,
    KindOfFailure,
    FlakyNames,
    Disagreement,
}

#[derive(Serialize)]
#[serde(remote = "TestTool", rename_all = "lowercase")]
pub enum TestToolJson {
    Lit,
    CTest,
    GoogleTest,
    Pytest,
    Nextest,
    Other,
}

serialize_as! {
    TestRunSummary => TestRunSummaryJson,
    IncompleteReason => IncompleteReasonJson,
    EarlyEndReason => EarlyEndReasonJson,
    ReportBlindSpot => ReportBlindSpotJson,
    TestTool => TestToolJson,
}
