//! One side's run: its tests, whether it is complete, and what its reports cannot tell.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    case::{Case, Code},
    report::Tool,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestRun {
    pub(super) summary: Summary,
    /// Sorted, and each test once.
    pub(super) cases: Vec<Case>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// Why the run is not complete.
    pub gap: Option<Gap>,
    pub exit: Option<i32>,
    pub passed: usize,
    pub failed: usize,
    pub expected_failures: usize,
    pub skipped: usize,
    /// How many of these a log counts without naming them.
    pub unnamed: usize,
    /// How many shards, programs or lit runs it consists of.
    pub parts: usize,
    /// The tools whose files would look the same had they stopped early.
    pub unproven: BTreeSet<Tool>,
    /// Failures that the console shows and the report does not.
    pub unreported: BTreeSet<String>,
    pub blind_spots: BTreeSet<BlindSpot>,
    /// Some names may come from lit's JUnit, which changes the dots in them.
    pub approximate_names: bool,
    /// The first few of the files that are no report.
    pub ignored_files: Vec<String>,
    pub ignored_count: usize,
}

impl Summary {
    /// How many tests were held to their assertions.
    pub(super) fn checked(&self) -> usize {
        self.passed.saturating_add(self.failed)
    }
}

/// Why a run is not complete.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Gap {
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlindSpot {
    /// lit's JUnit shows XFAIL and FLAKYPASS as passes.
    KindOfPass,
    /// The JUnit of lit and of CTest shows all failures alike.
    KindOfFailure,
    /// A log counts tests that passed on a retry, and does not name them.
    FlakyNames,
    /// Two files of one format give one test different results.
    Disagreement,
}

impl TestRun {
    /// A run of which a file could not be fetched.
    pub fn unreadable(file: String, cause: String) -> Self {
        let gap = Some(Gap::Unreadable { file, cause });
        Self { summary: Summary { gap, ..Summary::default() }, cases: Vec::new() }
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn is_complete(&self) -> bool {
        self.summary.gap.is_none()
    }

    pub fn has_failures(&self) -> bool {
        self.summary.failed > 0
    }

    /// Every test that the files name, sorted by name.
    pub fn results(&self) -> impl Iterator<Item = (&str, Code)> {
        self.cases.iter().map(|case| (&*case.name, case.code))
    }

    pub fn failing(&self) -> impl Iterator<Item = &str> {
        self.names(Code::is_failure)
    }

    /// Those that passed after the tool's own retry.
    pub fn flaky(&self) -> impl Iterator<Item = &str> {
        self.names(|code| code == Code::FlakyPass)
    }

    /// Those that were seen to pass, the flaky ones included.
    pub fn passed(&self) -> impl Iterator<Item = &str> {
        self.names(Code::is_pass)
    }

    /// For keeping as a baseline, whose output is never shown.
    pub fn without_output(mut self) -> Self {
        self.cases.iter_mut().for_each(|case| case.output = None);
        self
    }

    fn names(&self, wanted: fn(Code) -> bool) -> impl Iterator<Item = &str> {
        self.results().filter(move |&(_, code)| wanted(code)).map(|(name, _)| name)
    }
}
