//! The result of comparing two runs.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    case::{TestCase, TestCode},
    run::{EarlyEndReason, TestRun, TestRunSummary},
};
use crate::model::{KnownFlakes, TestConcern, Verdict};

/// Only so many failures keep their output, which is more than any report has room for.
pub(super) const MAX_OUTPUTS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestDiff {
    pub(crate) verdict: Verdict,
    /// What keeps the head from passing, apart from its failures.
    pub doubt: Option<TestDoubt>,
    /// Sorted by name. Tests that pass on both sides are left out.
    pub tests: Vec<TestChange>,
    /// The head's failures that no result of a base can be set against.
    pub unclassified: Vec<TestEntry>,
    /// Tests that failed on the base, and of which the head's log does not say whether they pass.
    pub no_longer_failing: Vec<String>,
    /// Deleted tests that did not fail on the base.
    pub removed: Vec<String>,
    /// The `preexisting` failures that now fail in another way.
    pub changed_kind: Vec<String>,
    /// What blocks because the policy says so.
    pub blocking: BTreeSet<TestConcern>,
    pub base: Option<TestRunSummary>,
    pub head: TestRunSummary,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestChange {
    pub test: TestEntry,
    pub status: TestChangeStatus,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestEntry {
    pub name: String,
    /// Where the test was found, if other tests have its name.
    pub place: Option<String>,
    /// `None` if that side does not name the test.
    pub base: Option<TestCode>,
    pub head: Option<TestCode>,
    /// The test failed on the base too, in fewer subtests or assertions.
    pub more_failures: bool,
    pub output: Option<String>,
    /// The test's file in the repository.
    pub source: Option<String>,
    /// How often the test flaked on the target branch.
    pub known_flakes: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestChangeStatus {
    Regressed,
    AddedFailing,
    Fixed,
    Preexisting,
    Flaky,
    SilencedFailing,
    RemovedFailing,
    NoLongerChecked,
}

impl TestChangeStatus {
    pub fn is_new_failure(self) -> bool {
        matches!(self, Self::Regressed | Self::AddedFailing)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TestDoubt {
    /// The head's summary says why.
    HeadIncomplete,
    BaseMissing,
    /// The base's summary says why.
    BaseIncomplete,
    /// Only a stored baseline speaks for the head.
    BaseNotRun,
    NothingPasses,
    /// The head's failures may have kept later suites from running.
    EndedEarly {
        cause: EarlyEndReason,
    },
    /// Nothing shows that the test that fails is the one of this name that failed on the base.
    Namesakes {
        name: String,
    },
    /// The test fails on both sides, and its subtests say other things than on the base.
    OtherSubtests {
        name: String,
    },
    /// A known flake fails on both sides, and on the base too seldom to be broken there.
    FlakeOnBase {
        name: String,
    },
    /// The head has neither this report of the base nor any of its tests.
    ReportLost {
        file: String,
    },
    /// The head failed, lacks tests that the base ran, and nothing shows that it finished.
    MayHaveStopped {
        missing: usize,
    },
    /// The head has fewer shards or runs than the base, with fewer tests.
    PartsMissing {
        base: usize,
        head: usize,
    },
    /// The head failed, and never started some of its tests.
    Unstarted {
        count: usize,
    },
    /// Only the head's console, or a suite's count, shows this failure.
    Unreported {
        name: String,
    },
    /// The policy blocks on something that these reports do not show.
    CannotTell {
        concern: TestConcern,
    },
}

impl TestDiff {
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    pub fn with_status(&self, status: TestChangeStatus) -> impl Iterator<Item = &TestEntry> {
        self.tests.iter().filter(move |it| it.status == status).map(|it| &it.test)
    }

    /// The failures that block. Under `baseline: never` those are all of them.
    pub fn new_failures(&self) -> impl Iterator<Item = &TestEntry> {
        let classified = self.tests.iter().filter(|it| it.status.is_new_failure());
        let unexcused = if self.doubt.is_none() { &self.unclassified[..] } else { &[] };
        classified.map(|it| &it.test).chain(unexcused)
    }

    /// Whether the tests that the head lacks may not have been deleted, but only not run.
    pub fn may_lack_results(&self) -> bool {
        use TestDoubt::*;
        matches!(
            self.doubt,
            Some(
                MayHaveStopped { .. } | PartsMissing { .. } | ReportLost { .. } | EndedEarly { .. }
            )
        )
    }

    /// Whether all that is wrong is that a head without failures lacks reports that the base had.
    pub fn only_lacks_reports(&self) -> bool {
        self.verdict == Verdict::Unknown
            && self.head.failed == 0
            && matches!(
                self.doubt,
                Some(TestDoubt::PartsMissing { .. } | TestDoubt::ReportLost { .. })
            )
    }

    /// On a branch an old failure is no excuse: the branch is red until the test is mended.
    pub fn without_excuses(mut self) -> Self {
        let has_old_failure = self.with_status(TestChangeStatus::Preexisting).next().is_some();
        if self.head.gap.is_some() || (!has_old_failure && self.unclassified.is_empty()) {
            return self;
        }
        self.verdict = Verdict::Fail;
        self.doubt = None;
        self
    }

    /// How many fewer tests the head checks than the base, where a log does not say which.
    pub fn unnamed_losses(&self) -> usize {
        let Some(base) = &self.base else { return 0 };
        let are_complete = base.gap.is_none() && self.head.gap.is_none();
        let has_unnamed = base.unnamed > 0 || self.head.unnamed > 0;
        if are_complete && has_unnamed {
            base.checked().saturating_sub(self.head.checked())
        } else {
            0
        }
    }

    /// Whether the author should hear of the result: anything but a pass that changes nothing.
    pub fn is_noteworthy(&self) -> bool {
        let lists = [&self.no_longer_failing, &self.removed, &self.changed_kind];
        self.verdict != Verdict::Pass
            || self.tests.iter().any(|it| it.status != TestChangeStatus::Preexisting)
            || self.unnamed_losses() > 0
            || lists.iter().any(|names| !names.is_empty())
    }

    /// Tells the reader which of the tests are known to flake.
    pub fn mark_known_flakes(&mut self, flakes: &KnownFlakes) {
        for test in self.entries_mut() {
            test.known_flakes = flakes.get(&test.name).map(|rate| rate.flaked);
        }
    }

    pub fn set_sources(&mut self, sources: &BTreeMap<String, String>) {
        for test in self.entries_mut() {
            test.source = sources.get(&test.name).cloned();
        }
    }

    /// Adds the output of old failures and of flakes, which a branch's test history shows.
    pub fn add_other_outputs(&mut self, head: &TestRun) {
        let others = self.tests.iter_mut().filter(|it| {
            matches!(it.status, TestChangeStatus::Preexisting | TestChangeStatus::Flaky)
        });
        for TestChange { test, .. } in others.take(MAX_OUTPUTS) {
            test.output = head.named(&test.name).iter().find_map(TestCase::output).map(Into::into);
        }
    }

    fn entries_mut(&mut self) -> impl Iterator<Item = &mut TestEntry> {
        self.tests.iter_mut().map(|it| &mut it.test).chain(&mut self.unclassified)
    }
}
