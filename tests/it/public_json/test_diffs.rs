//! Comparisons of tests.

use proofgate::internals::{
    model::{TestConcern, TestRules},
    public_json::{
        EarlyEndReasonJson, IncompleteReasonJson, TestChangeStatusJson, TestCodeJson, TestDiffJson,
        TestDoubtJson,
    },
    testdiff,
    testdiff::{
        EarlyEndReason, IncompleteReason, ReportBlindSpot, TestChange, TestChangeStatus, TestCode,
        TestDiff, TestDoubt, TestEntry, TestRun, TestRunSummary, TestTool,
    },
};

use super::{assert_golden, ignored_files, lines, word};

/// The first has no optional field, and the second has all.
pub fn test_diffs() -> [TestDiff; 2] {
    use ReportBlindSpot::*;
    use TestConcern::*;
    use TestTool::*;

    let unreadable = TestRun::unreadable(word(), word());
    let mut bare = testdiff::compare(None, &unreadable, &[], &TestRules::default());
    bare.doubt = None;
    bare.head = TestRunSummary::default();

    let bare_entry = TestEntry {
        name: word(),
        place: None,
        base: None,
        head: None,
        more_failures: false,
        output: None,
        source: None,
        known_flakes: None,
    };
    let full_entry = TestEntry {
        name: word(),
        place: Some(word()),
        base: Some(TestCode::Pass),
        head: Some(TestCode::Fail),
        more_failures: true,
        output: Some(word()),
        source: Some(word()),
        known_flakes: Some(1),
    };
    let mut full = bare.clone();
    full.doubt = Some(TestDoubt::BaseIncomplete);
    full.tests = vec![TestChange { test: full_entry, status: TestChangeStatus::Regressed }];
    full.unclassified = vec![bare_entry];
    full.no_longer_failing = vec![word()];
    full.removed = vec![word()];
    full.changed_kind = vec![word()];
    full.blocking =
        [SilencedFailing, RemovedFailing, NoLongerChecked, Removed, ChangedKind, Flaky].into();
    full.base = Some(TestRunSummary {
        gap: Some(IncompleteReason::Cut),
        exit: Some(1),
        passed: 2,
        failed: 3,
        expected_failures: 4,
        skipped: 5,
        unnamed: 6,
        parts: 7,
        unproven: [Lit, CTest, GoogleTest, Pytest, Nextest, Other].into(),
        unreported: [word()].into(),
        blind_spots: [KindOfPass, KindOfFailure, FlakyNames, Disagreement].into(),
        approximate_names: true,
        ignored: ignored_files(),
    });
    [bare, full]
}

#[test]
fn test_comparisons_keep_their_names() {
    let codes = {
        use TestCode::*;
        [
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
        ]
    };
    let statuses = {
        use TestChangeStatus::*;
        [
            Regressed,
            AddedFailing,
            Fixed,
            Preexisting,
            Flaky,
            SilencedFailing,
            RemovedFailing,
            NoLongerChecked,
        ]
    };
    let doubts = {
        use TestDoubt::*;
        [
            HeadIncomplete,
            BaseMissing,
            BaseIncomplete,
            BaseNotRun,
            NothingPasses,
            EndedEarly { cause: EarlyEndReason::Script },
            Namesakes { name: word() },
            OtherSubtests { name: word() },
            FlakeOnBase { name: word() },
            ReportLost { file: word() },
            MayHaveStopped { missing: 1 },
            PartsMissing { base: 2, head: 1 },
            Unstarted { count: 1 },
            Unreported { name: word() },
            CannotTell { concern: TestConcern::Flaky },
        ]
    };
    let early_ends = {
        use EarlyEndReason::*;
        [
            Script,
            CalledScript(word()),
            FailFast(word()),
            Runner(word()),
            Make(word()),
            Ninja,
            Skipped(word()),
            FailedJobs,
            OldRunner,
        ]
    };
    let gaps = {
        use IncompleteReason::*;
        [
            NoReport,
            Unreadable { file: word(), cause: word() },
            Cut,
            BuildFailed,
            ToolFailed,
            StoppedEarly,
            NothingExecuted,
            UnnamedFailures { count: 1 },
            UnreportedFailure { name: word() },
            Unstarted { count: 1 },
            UnexplainedExit { exit: 1 },
        ]
    };
    assert_golden(
        "tests.jsonl",
        &[
            lines::<TestDiffJson, _>(test_diffs()),
            lines::<TestCodeJson, _>(codes),
            lines::<TestChangeStatusJson, _>(statuses),
            lines::<TestDoubtJson, _>(doubts),
            lines::<EarlyEndReasonJson, _>(early_ends),
            lines::<IncompleteReasonJson, _>(gaps),
        ],
    );
}
