//! The comparison of the head's tests with the base's.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_with::serde_as;

use super::{
    serialize_as::serialize_as,
    test_run::{EarlyEndReasonJson, TestRunSummaryJson},
    verdict::VerdictJson,
};
use crate::{
    model::{TestConcern, Verdict},
    testdiff::{
        EarlyEndReason, TestChange, TestChangeStatus, TestCode, TestDiff, TestDoubt, TestEntry,
        TestRunSummary,
    },
};

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "TestDiff")]
pub struct TestDiffJson {
    #[serde_as(as = "VerdictJson")]
    verdict: Verdict,
    #[serde_as(as = "Option<TestDoubtJson>")]
    doubt: Option<TestDoubt>,
    #[serde_as(as = "Vec<TestChangeJson>")]
    tests: Vec<TestChange>,
    #[serde_as(as = "Vec<TestEntryJson>")]
    unclassified: Vec<TestEntry>,
    no_longer_failing: Vec<String>,
    removed: Vec<String>,
    changed_kind: Vec<String>,
    blocking: BTreeSet<TestConcern>,
    #[serde_as(as = "Option<TestRunSummaryJson>")]
    base: Option<TestRunSummary>,
    #[serde_as(as = "TestRunSummaryJson")]
    head: TestRunSummary,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "TestChange")]
pub struct TestChangeJson {
    #[serde(flatten)]
    #[serde_as(as = "TestEntryJson")]
    test: TestEntry,
    #[serde_as(as = "TestChangeStatusJson")]
    status: TestChangeStatus,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "TestEntry")]
pub struct TestEntryJson {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<String>,
    #[serde_as(as = "Option<TestCodeJson>")]
    base: Option<TestCode>,
    #[serde_as(as = "Option<TestCodeJson>")]
    head: Option<TestCode>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    more_failures: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    known_flakes: Option<u32>,
}

#[derive(Serialize)]
#[serde(remote = "TestChangeStatus", rename_all = "snake_case")]
pub enum TestChangeStatusJson {
    Regressed,
    AddedFailing,
    Fixed,
    Preexisting,
    Flaky,
    SilencedFailing,
    RemovedFailing,
    NoLongerChecked,
}

#[derive(Serialize)]
#[serde(remote = "TestCode", rename_all = "UPPERCASE")]
pub enum TestCodeJson {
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
#[derive(Serialize)]
#[serde(remote = "TestDoubt", tag = "reason", rename_all = "snake_case")]
pub enum TestDoubtJson {
    HeadIncomplete,
    BaseMissing,
    BaseIncomplete,
    BaseNotRun,
    NothingPasses,
    EndedEarly {
        #[serde_as(as = "EarlyEndReasonJson")]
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
        concern: TestConcern,
    },
}

serialize_as! {
    TestDiff => TestDiffJson,
    TestChange => TestChangeJson,
    TestEntry => TestEntryJson,
    TestChangeStatus => TestChangeStatusJson,
    TestCode => TestCodeJson,
    TestDoubt => TestDoubtJson,
}
