//! The verdict on a head's tests.

use std::collections::BTreeSet;

use super::{
    classify,
    classify::ClassifiedTests,
    diff::{TestChangeStatus, TestDiff, TestDoubt},
    excuse,
    retries::RetryEvidence,
    run::{ReportBlindSpot, TestRun, TestRunSummary},
};
use crate::model::{BaselineMode, TestAllowance, TestConcern, TestRules, Verdict};

/// `retries` are later runs of the head, of all its tests or of some.
pub fn compare(
    base: Option<&TestRun>,
    head: &TestRun,
    retries: &[TestRun],
    rules: &TestRules,
) -> TestDiff {
    compare_with(base, head, RetryEvidence::of_head(retries), rules)
}

/// As [`compare`], with all that is known of flakes.
pub fn compare_with(
    base: Option<&TestRun>,
    head: &TestRun,
    retries: RetryEvidence<'_>,
    rules: &TestRules,
) -> TestDiff {
    let base = if rules.baseline == BaselineMode::Never { None } else { base };
    let classified = match base.filter(|base| base.is_complete()) {
        Some(base) => classify::against(base, head, retries),
        None if rules.baseline == BaselineMode::Never => classify::alone(head, retries),
        // Only a base can show that the change did not add the test, so a retry excuses nothing.
        None => classify::alone(head, RetryEvidence::NONE),
    };
    let inputs = VerdictInputs { base, head, classified: &classified, rules };
    let (verdict, doubt, blocking) = inputs.judge();
    TestDiff {
        verdict,
        doubt,
        tests: classified.tests,
        unclassified: classified.unclassified,
        no_longer_failing: classified.no_longer_failing,
        removed: classified.removed,
        changed_kind: classified.changed_kind,
        blocking,
        base: base.map(|base| base.summary.clone()),
        head: head.summary.clone(),
    }
}

struct VerdictInputs<'a> {
    base: Option<&'a TestRun>,
    head: &'a TestRun,
    classified: &'a ClassifiedTests,
    rules: &'a TestRules,
}

impl VerdictInputs<'_> {
    fn judge(&self) -> (Verdict, Option<TestDoubt>, BTreeSet<TestConcern>) {
        if let Some(doubt) = self.doubt_about_any_verdict() {
            return (Verdict::Unknown, Some(doubt), BTreeSet::new());
        }
        let blocking: BTreeSet<_> =
            self.rules.fail_on.iter().copied().filter(|&concern| self.shows(concern)).collect();
        if self.usable_base().is_none() && !self.classified.unclassified.is_empty() {
            return (Verdict::Fail, None, blocking);
        }
        let has_new = self.classified.tests.iter().any(|it| it.status.is_new_failure());
        if has_new || !blocking.is_empty() {
            let doubt = match self.doubt_about_a_pass() {
                // A new failure is new on the console too.
                Some(TestDoubt::Unreported { .. }) if has_new => None,
                doubt => doubt,
            };
            return (Verdict::Fail, doubt, blocking);
        }
        let doubt = self
            .doubt_about_a_pass()
            .or_else(|| self.reliance_on_a_stored_base())
            .or_else(|| self.lost_reports());
        let verdict = if doubt.is_some() { Verdict::Unknown } else { Verdict::Pass };
        (verdict, doubt, blocking)
    }

    fn usable_base(&self) -> Option<&TestRunSummary> {
        self.base.filter(|base| base.is_complete()).map(TestRun::summary)
    }

    fn lack_of_base(&self) -> TestDoubt {
        self.base.map_or(TestDoubt::BaseMissing, |_| TestDoubt::BaseIncomplete)
    }

    fn doubt_about_any_verdict(&self) -> Option<TestDoubt> {
        if !self.head.is_complete() {
            return Some(TestDoubt::HeadIncomplete);
        }
        match self.usable_base() {
            Some(base) => (base.passed == 0 && self.head.summary.passed == 0)
                .then_some(TestDoubt::NothingPasses),
            None if self.rules.baseline == BaselineMode::Never => None,
            None => self.head.has_failures().then(|| self.lack_of_base()),
        }
    }

    fn doubt_about_a_pass(&self) -> Option<TestDoubt> {
        if let Some(doubt) = &self.classified.undecided {
            return Some(doubt.clone());
        }
        excuse::hidden_behind_failures(self.head, self.base, self.has(TestChangeStatus::Flaky))
            .or_else(|| self.tests_lost_to_a_failure())
            .or_else(|| {
                self.rules.fail_on.iter().find_map(|&concern| self.doubt_about_concern(concern))
            })
    }

    /// A failing head that ran less than the base may have been stopped by its failures.
    fn tests_lost_to_a_failure(&self) -> Option<TestDoubt> {
        let ClassifiedTests { missing, unstarted, .. } = *self.classified;
        if !self.head.has_failures() {
            return None;
        }
        if unstarted > 0 {
            return Some(TestDoubt::Unstarted { count: unstarted });
        }
        if let Some(doubt) = self.missing_part() {
            return Some(doubt);
        }
        let may_have_stopped = missing > 0 && !self.head.summary.unproven.is_empty();
        may_have_stopped.then_some(TestDoubt::MayHaveStopped { missing })
    }

    /// Without a failure, a report that is gone is a lost shard or a deleted suite.
    fn lost_reports(&self) -> Option<TestDoubt> {
        if self.rules.allow.contains(&TestAllowance::RemovedReports) {
            return None;
        }
        self.missing_part()
    }

    fn missing_part(&self) -> Option<TestDoubt> {
        let base = self.usable_base()?;
        let head = &self.head.summary;
        if head.parts < base.parts
            && (self.classified.missing > 0 || head.checked() < base.checked())
        {
            return Some(TestDoubt::PartsMissing { base: base.parts, head: head.parts });
        }
        self.classified.lost_file.clone().map(|file| TestDoubt::ReportLost { file })
    }

    /// The base speaks for the head where it shows a failure to be old, or a concern to be absent.
    fn reliance_on_a_stored_base(&self) -> Option<TestDoubt> {
        let is_stored = self.base.is_some_and(|base| !excuse::may_excuse(base));
        let relies =
            self.has(TestChangeStatus::Preexisting) || self.rules.needs_base_without_failures();
        (is_stored && relies).then_some(TestDoubt::BaseNotRun)
    }

    fn has(&self, status: TestChangeStatus) -> bool {
        self.classified.tests.iter().any(|it| it.status == status)
    }

    fn shows(&self, concern: TestConcern) -> bool {
        match concern {
            TestConcern::SilencedFailing => self.has(TestChangeStatus::SilencedFailing),
            TestConcern::RemovedFailing => self.has(TestChangeStatus::RemovedFailing),
            TestConcern::NoLongerChecked => self.has(TestChangeStatus::NoLongerChecked),
            TestConcern::Removed => !self.classified.removed.is_empty(),
            TestConcern::ChangedKind => !self.classified.changed_kind.is_empty(),
            TestConcern::Flaky => self.has(TestChangeStatus::Flaky),
        }
    }

    /// What the policy blocks on must be seen to be absent.
    fn doubt_about_concern(&self, concern: TestConcern) -> Option<TestDoubt> {
        let head = &self.head.summary;
        let hides_xfail = head.blind_spots.contains(&ReportBlindSpot::KindOfPass);
        if concern == TestConcern::Flaky {
            let is_blind = hides_xfail || head.blind_spots.contains(&ReportBlindSpot::FlakyNames);
            return is_blind.then_some(TestDoubt::CannotTell { concern });
        }
        let Some(base) = self.usable_base() else {
            // Only `always` promises a base for a head without failures.
            let was_wanted = self.base.is_some() || self.rules.baseline == BaselineMode::Always;
            return was_wanted.then(|| self.lack_of_base());
        };

        let vanished = !self.classified.no_longer_failing.is_empty();
        let has_unnamed = base.unnamed > 0 || head.unnamed > 0;
        let hides_kind = base.hides_kind_of_failure() || head.hides_kind_of_failure();
        let is_blind = match concern {
            TestConcern::SilencedFailing => {
                vanished || (hides_xfail && self.has(TestChangeStatus::Fixed))
            }
            TestConcern::RemovedFailing => vanished,
            TestConcern::NoLongerChecked => hides_xfail || has_unnamed,
            TestConcern::Removed => has_unnamed,
            TestConcern::ChangedKind => hides_kind && self.has(TestChangeStatus::Preexisting),
            TestConcern::Flaky => false,
        };
        is_blind.then_some(TestDoubt::CannotTell { concern })
    }
}
