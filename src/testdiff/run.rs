//! One side's run: its tests, whether it is complete, and what its reports cannot tell.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    case,
    case::{TestCase, TestCode},
    formats::TestTool,
    origin::TestOrigin,
};
use crate::accounting::IgnoredFiles;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestRun {
    pub(crate) summary: TestRunSummary,
    /// Sorted by name. Namesakes stand worst first.
    pub(crate) cases: Vec<TestCase>,
    pub(crate) origins: Vec<TestOrigin>,
    /// Whatever the consoles call a failure; `None` without a console.
    pub(crate) console_failures: Option<BTreeSet<String>>,
    pub(crate) early_end: Option<EarlyEndReason>,
    /// The tools that wrote the reports, and whether each has a failure.
    pub(crate) tools: BTreeMap<TestTool, bool>,
    /// Never stored, so that no run that comes from the database can pass for a fresh one.
    pub(crate) provenance: RunProvenance,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RunProvenance {
    #[default]
    Stored,
    ThisChange,
}

/// Why a failure may have kept later suites from running.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EarlyEndReason {
    /// The check's script did not get to its last command.
    Script,
    /// The check's script calls this one, which runs several suites and stops at the first that fails.
    CalledScript(String),
    /// The script has this flag, with which a runner stops at a failure.
    FailFast(String),
    /// The runner says this of the tests that it left out.
    Runner(String),
    /// `make` stopped at this target, with work left.
    Make(String),
    /// ninja stopped with targets left.
    Ninja,
    /// A failed workflow skipped this job or step, or cut it short.
    Skipped(String),
    /// More of a workflow's jobs or steps failed than left failing tests.
    FailedJobs,
    /// The runner's `proofgate` does not tell how far the script got.
    OldRunner,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TestRunSummary {
    /// Why the run is not complete.
    pub gap: Option<IncompleteReason>,
    pub exit: Option<i32>,
    pub passed: usize,
    pub failed: usize,
    pub expected_failures: usize,
    pub skipped: usize,
    /// How many of those tests a log counts without naming them.
    pub unnamed: usize,
    /// How many shards, programs or lit runs the run consists of.
    pub parts: usize,
    /// The tools whose files would look the same had they stopped early.
    pub unproven: BTreeSet<TestTool>,
    /// Failures that the console shows and the report does not.
    pub unreported: BTreeSet<String>,
    pub blind_spots: BTreeSet<ReportBlindSpot>,
    /// Some names may come from lit's JUnit, which changes the dots in them.
    pub approximate_names: bool,
    pub ignored: IgnoredFiles,
}

impl TestRunSummary {
    /// How many tests were held to their assertions.
    pub(super) fn checked(&self) -> usize {
        self.passed.saturating_add(self.failed)
    }

    pub fn executed(&self) -> usize {
        self.checked().saturating_add(self.expected_failures)
    }

    pub(super) fn hides_kind_of_failure(&self) -> bool {
        self.blind_spots.contains(&ReportBlindSpot::KindOfFailure)
    }

    pub(super) fn executed_nothing(&self) -> bool {
        self.executed() == 0
    }
}

/// Why a run is not complete.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum IncompleteReason {
    NoReport,
    Unreadable {
        file: String,
        cause: String,
    },
    /// A log ends before its closing totals.
    Cut,
    /// A build step failed, before the tests or beside them.
    BuildFailed,
    /// The tool reported an error of its own, such as a module that it could not collect.
    ToolFailed,
    StoppedEarly,
    NothingExecuted,
    /// A log counts more failures than any file names.
    UnnamedFailures {
        count: usize,
    },
    /// The console shows a failure, and the report shows none.
    UnreportedFailure {
        name: String,
    },
    /// With no exit code, nothing says whether a failed set-up kept these tests from starting.
    Unstarted {
        count: usize,
    },
    UnexplainedExit {
        exit: i32,
    },
}

/// What a run's files cannot tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReportBlindSpot {
    /// lit's JUnit shows XFAIL and FLAKYPASS as passes.
    KindOfPass,
    /// The JUnit of lit and of CTest shows all failures alike.
    KindOfFailure,
    /// A log counts tests that passed on a retry, and does not name them.
    FlakyNames,
    /// Two files give one test different results.
    Disagreement,
}

impl TestRun {
    /// A run of which a file could not be fetched.
    pub fn unreadable(file: String, cause: String) -> Self {
        let gap = Some(IncompleteReason::Unreadable { file, cause });
        Self::new(TestRunSummary { gap, ..TestRunSummary::default() }, Vec::new(), Vec::new())
    }

    pub(super) fn new(
        summary: TestRunSummary,
        cases: Vec<TestCase>,
        origins: Vec<TestOrigin>,
    ) -> Self {
        let provenance = RunProvenance::ThisChange;
        Self {
            summary,
            cases,
            origins,
            console_failures: None,
            early_end: None,
            tools: BTreeMap::new(),
            provenance,
        }
    }

    /// Notes that the run's failures, if it has any, may have kept something from running.
    pub fn note_early_end(&mut self, cause: EarlyEndReason) {
        if self.has_failures() {
            self.early_end.get_or_insert(cause);
        }
    }

    /// Notes a failure as if the console had shown it.
    pub fn note_shown_failure(&mut self, text: String) {
        self.console_failures.get_or_insert_default().insert(text);
    }

    /// The reports that hold a failure.
    pub fn failing_files(&self) -> impl Iterator<Item = &str> {
        let failures = self.cases.iter().filter(|case| case.code.is_failure());
        failures.map(|case| self.origins[case.origin as usize].file.as_str())
    }

    pub(super) fn named(&self, name: &str) -> &[TestCase] {
        case::named(&self.cases, name)
    }

    /// Whether a test of this name was run, and not only listed.
    pub fn has_executed(&self, name: &str) -> bool {
        self.named(name).first().is_some_and(|worst| worst.code.was_executed())
    }

    /// How many tests of this name were run.
    pub fn executions(&self, name: &str) -> usize {
        self.named(name).iter().filter(|case| case.code.was_executed()).count()
    }

    /// An error, as opposed to a failure, may come from a fixture that many tests share.
    pub fn has_error(&self, name: &str) -> bool {
        self.named(name).iter().any(|case| case.code == TestCode::Error)
    }

    pub fn has_failed(&self, name: &str) -> bool {
        self.named(name).iter().any(|case| case.code.is_failure())
    }

    pub fn tools(&self) -> impl Iterator<Item = TestTool> {
        self.tools.keys().copied()
    }

    pub fn failing_tools(&self) -> impl Iterator<Item = TestTool> {
        self.tools.iter().filter(|(_, has_failed)| **has_failed).map(|(tool, _)| *tool)
    }

    pub fn summary(&self) -> &TestRunSummary {
        &self.summary
    }

    pub fn is_complete(&self) -> bool {
        self.summary.gap.is_none()
    }

    /// Whether it is complete, and no failure may have kept a later suite from running.
    pub fn has_reached_its_end(&self) -> bool {
        self.is_complete() && self.early_end.is_none()
    }

    pub fn has_failures(&self) -> bool {
        self.summary.failed > 0
    }

    /// Every test that the files name, sorted by name.
    pub fn results(&self) -> impl Iterator<Item = (&str, TestCode)> {
        self.cases.iter().map(|case| (&*case.name, case.code))
    }

    pub fn failing(&self) -> impl Iterator<Item = &str> {
        self.names(TestCode::is_failure)
    }

    /// The tests that passed after the tool's own retry.
    pub fn flaky(&self) -> impl Iterator<Item = &str> {
        self.names(|code| code == TestCode::FlakyPass)
    }

    /// The tests that were seen to pass, the flaky ones included.
    pub fn passed(&self) -> impl Iterator<Item = &str> {
        self.names(TestCode::is_pass)
    }

    fn names(&self, wanted: fn(TestCode) -> bool) -> impl Iterator<Item = &str> {
        self.results().filter(move |&(_, code)| wanted(code)).map(|(name, _)| name)
    }
}
