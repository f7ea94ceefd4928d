//! Test runs and their comparison.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::{
    common::{IgnoredFilesRecord, VerdictRecord},
    rules::TestConcernRecord,
};
use crate::{
    accounting::IgnoredFiles,
    history::SuiteResults,
    model::{TestConcern, Verdict},
    testdiff::{
        EarlyEndReason, FailureDetail, IncompleteReason, ReportBlindSpot, RunProvenance, TestCase,
        TestChange, TestChangeStatus, TestCode, TestDiff, TestDoubt, TestEntry, TestOrigin,
        TestRun, TestRunSummary, TestTool,
    },
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestDiff")]
pub struct TestDiffRecord {
    #[serde_as(as = "VerdictRecord")]
    verdict: Verdict,
    #[serde_as(as = "Option<TestDoubtRecord>")]
    doubt: Option<TestDoubt>,
    #[serde_as(as = "Vec<TestChangeRecord>")]
    tests: Vec<TestChange>,
    #[serde(default)]
    #[serde_as(as = "Vec<TestEntryRecord>")]
    unclassified: Vec<TestEntry>,
    #[serde(default)]
    no_longer_failing: Vec<String>,
    #[serde(default)]
    removed: Vec<String>,
    #[serde(default)]
    changed_kind: Vec<String>,
    #[serde(default)]
    #[serde_as(as = "BTreeSet<TestConcernRecord>")]
    blocking: BTreeSet<TestConcern>,
    #[serde_as(as = "Option<TestRunSummaryRecord>")]
    base: Option<TestRunSummary>,
    #[serde_as(as = "TestRunSummaryRecord")]
    head: TestRunSummary,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestChange")]
pub struct TestChangeRecord {
    #[serde(flatten)]
    #[serde_as(as = "TestEntryRecord")]
    test: TestEntry,
    #[serde_as(as = "TestChangeStatusRecord")]
    status: TestChangeStatus,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestEntry")]
pub struct TestEntryRecord {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<String>,
    #[serde_as(as = "Option<TestCodeRecord>")]
    base: Option<TestCode>,
    #[serde_as(as = "Option<TestCodeRecord>")]
    head: Option<TestCode>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    more_failures: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    known_flakes: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestChangeStatus", rename_all = "snake_case")]
pub enum TestChangeStatusRecord {
    Regressed,
    AddedFailing,
    Fixed,
    Preexisting,
    Flaky,
    SilencedFailing,
    RemovedFailing,
    NoLongerChecked,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestDoubt", tag = "reason", rename_all = "snake_case")]
pub enum TestDoubtRecord {
    HeadIncomplete,
    BaseMissing,
    BaseIncomplete,
    BaseNotRun,
    NothingPasses,
    EndedEarly {
        #[serde_as(as = "EarlyEndReasonRecord")]
        cause: EarlyEndReason,
    },
    Namesakes {
        name: String,
    },
    OtherSubtests {
        name: String,
    },
    FlakeOnBase {
        name: String,
    },
    ReportLost {
        file: String,
    },
    MayHaveStopped {
        missing: usize,
    },
    PartsMissing {
        base: usize,
        head: usize,
    },
    Unstarted {
        count: usize,
    },
    Unreported {
        name: String,
    },
    CannotTell {
        #[serde_as(as = "TestConcernRecord")]
        concern: TestConcern,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "EarlyEndReason", rename_all = "snake_case")]
pub enum EarlyEndReasonRecord {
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

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestCode", rename_all = "UPPERCASE")]
pub enum TestCodeRecord {
    Excluded,
    Unstarted,
    Skipped,
    Unsupported,
    Pass,
    XFail,
    FlakyPass,
    Fail,
    XPass,
    Unresolved,
    Error,
    Timeout,
    Crash,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestRun")]
pub struct TestRunRecord {
    #[serde_as(as = "TestRunSummaryRecord")]
    summary: TestRunSummary,
    #[serde_as(as = "Vec<TestCaseRecord>")]
    cases: Vec<TestCase>,
    #[serde(default = "one_origin")]
    #[serde_as(as = "Vec<TestOriginRecord>")]
    origins: Vec<TestOrigin>,
    #[serde(skip)]
    console_failures: Option<BTreeSet<String>>,
    #[serde(skip)]
    early_end: Option<EarlyEndReason>,
    #[serde(skip)]
    tools: BTreeMap<TestTool, bool>,
    #[serde(skip)]
    provenance: RunProvenance,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestCase")]
pub struct TestCaseRecord {
    name: Box<str>,
    #[serde(default, skip_serializing_if = "is_zero")]
    origin: u32,
    #[serde_as(as = "TestCodeRecord")]
    code: TestCode,
    #[serde(default, skip_serializing_if = "is_zero")]
    failures: u16,
    #[serde(skip)]
    is_disputed: bool,
    #[serde(skip)]
    is_attempt: bool,
    #[serde(skip)]
    detail: Option<Box<FailureDetail>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestOrigin", default = "TestOrigin::default")]
pub struct TestOriginRecord {
    file: String,
    suite: String,
    lit_run: Option<u32>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestRunSummary", default = "TestRunSummary::default")]
pub struct TestRunSummaryRecord {
    #[serde_as(as = "Option<IncompleteReasonRecord>")]
    gap: Option<IncompleteReason>,
    exit: Option<i32>,
    passed: usize,
    failed: usize,
    expected_failures: usize,
    skipped: usize,
    unnamed: usize,
    parts: usize,
    #[serde_as(as = "BTreeSet<TestToolRecord>")]
    unproven: BTreeSet<TestTool>,
    unreported: BTreeSet<String>,
    #[serde_as(as = "BTreeSet<ReportBlindSpotRecord>")]
    blind_spots: BTreeSet<ReportBlindSpot>,
    approximate_names: bool,
    #[serde(flatten)]
    #[serde_as(as = "IgnoredFilesRecord")]
    ignored: IgnoredFiles,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "IncompleteReason", tag = "reason", rename_all = "snake_case")]
pub enum IncompleteReasonRecord {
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

#[derive(Serialize, Deserialize)]
#[serde(remote = "ReportBlindSpot", rename_all = "snake_case")]
pub enum ReportBlindSpotRecord {
    KindOfPass,
    KindOfFailure,
    FlakyNames,
    Disagreement,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestTool", rename_all = "lowercase")]
pub enum TestToolRecord {
    Lit,
    CTest,
    GoogleTest,
    Pytest,
    Nextest,
    Other,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SuiteResults")]
pub struct SuiteResultsRecord {
    passed: usize,
    failing: BTreeSet<String>,
    flaky: BTreeSet<String>,
}

fn one_origin() -> Vec<TestOrigin> {
    vec![TestOrigin::default()]
}

fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}

records! {
    TestDiffRecord => TestDiff,
    TestChangeRecord => TestChange,
    TestEntryRecord => TestEntry,
    TestChangeStatusRecord => TestChangeStatus,
    TestDoubtRecord => TestDoubt,
    EarlyEndReasonRecord => EarlyEndReason,
    TestCodeRecord => TestCode,
    TestRunRecord => TestRun,
    TestCaseRecord => TestCase,
    TestOriginRecord => TestOrigin,
    TestRunSummaryRecord => TestRunSummary,
    IncompleteReasonRecord => IncompleteReason,
    ReportBlindSpotRecord => ReportBlindSpot,
    TestToolRecord => TestTool,
    SuiteResultsRecord => SuiteResults,
}
