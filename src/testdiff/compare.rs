//! The verdict on a head's tests.

use std::collections::BTreeSet;

use super::{
    classify,
    classify::ClassifiedTests,
    diff::{TestChangeStatus, TestDiff, TestDoubt},
    excuse,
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
    let base = base.filter(|_| rules.baseline != BaselineMode::Never);
    let findings = match base.filter(|base| base.is_complete()) {
        Some(base) => classify::against(base, head, retries),
        None if rules.baseline == BaselineMode::Never => classify::alone(head, retries),
        // Only a base can show that the change did not add the test, so a retry excuses nothing.
        None => classify::alone(head, &[]),
    };
    let evidence = Evidence { base, head, findings: &findings, rules };
    let (verdict, doubt, blocking) = evidence.judge();
    TestDiff {
        verdict,
        doubt,
        tests: findings.tests,
        unclassified: findings.unclassified,
        no_longer_failing: findings.no_longer_failing,
        removed: findings.removed,
        changed_kind: findings.changed_kind,
        blocking,
        base: base.map(|base| base.summary.clone()),
        head: head.summary.clone(),
    }
}

struct Evidence<'a> {
    base: Option<&'a TestRun>,
    head: &'a TestRun,
    findings: &'a ClassifiedTests,
    rules: &'a TestRules,
}

impl Evidence<'_> {
    fn judge(&self) -> (Verdict, Option<TestDoubt>, BTreeSet<TestConcern>) {
        if let Some(doubt) = self.bar_to_any_verdict() {
            return (Verdict::Unknown, Some(doubt), BTreeSet::new());
        }
        let blocking: BTreeSet<_> =
            self.rules.fail_on.iter().copied().filter(|&concern| self.shows(concern)).collect();
        if self.usable_base().is_none() && !self.findings.unclassified.is_empty() {
            return (Verdict::Fail, None, blocking);
        }
        let has_new = self.findings.tests.iter().any(|it| it.status.is_new_failure());
        if has_new || !blocking.is_empty() {
            // A new failure is new on the console too.
            let doubt = self
                .bar_to_a_pass()
                .filter(|doubt| !has_new || !matches!(doubt, TestDoubt::Unreported { .. }));
            return (Verdict::Fail, doubt, blocking);
        }
        let doubt = self.bar_to_a_pass().or_else(|| self.reliance_on_a_stored_base());
        let doubt = doubt.or_else(|| self.lost_reports());
        let verdict = if doubt.is_some() { Verdict::Unknown } else { Verdict::Pass };
        (verdict, doubt, blocking)
    }

    fn usable_base(&self) -> Option<&TestRunSummary> {
        self.base.filter(|base| base.is_complete()).map(TestRun::summary)
    }

    fn lack_of_base(&self) -> TestDoubt {
        self.base.map_or(TestDoubt::BaseMissing, |_| TestDoubt::BaseIncomplete)
    }

    fn bar_to_any_verdict(&self) -> Option<TestDoubt> {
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

    fn bar_to_a_pass(&self) -> Option<TestDoubt> {
        if let Some(doubt) = &self.findings.undecided {
            return Some(doubt.clone());
        }
        excuse::hidden_behind_failures(self.head, self.base, self.has(TestChangeStatus::Flaky))
            .or_else(|| self.tests_lost_to_a_failure())
            .or_else(|| self.rules.fail_on.iter().find_map(|&concern| self.blindness_to(concern)))
    }

    /// A failing head that ran less than the base may have been stopped by its failures.
    fn tests_lost_to_a_failure(&self) -> Option<TestDoubt> {
        let ClassifiedTests { missing, unstarted, .. } = *self.findings;
        if !self.head.has_failures() {
            return None;
        }
        if unstarted > 0 {
            return Some(TestDoubt::Unstarted { count: unstarted });
        }
        let may_have_stopped = missing > 0 && !self.head.summary.unproven.is_empty();
        self.missing_part().or(may_have_stopped.then_some(TestDoubt::MayHaveStopped { missing }))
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
        if head.parts < base.parts && (self.findings.missing > 0 || head.checked() < base.checked())
        {
            return Some(TestDoubt::PartsMissing { base: base.parts, head: head.parts });
        }
        self.findings.lost_file.clone().map(|file| TestDoubt::ReportLost { file })
    }

    /// The base speaks for the head where it shows a failure to be old, or a concern to be absent.
    fn reliance_on_a_stored_base(&self) -> Option<TestDoubt> {
        let is_stored = self.base.is_some_and(|base| !excuse::may_excuse(base));
        let relies =
            self.has(TestChangeStatus::Preexisting) || self.rules.needs_base_without_failures();
        (is_stored && relies).then_some(TestDoubt::BaseNotRun)
    }

    fn has(&self, status: TestChangeStatus) -> bool {
        self.findings.tests.iter().any(|it| it.status == status)
    }

    fn shows(&self, concern: TestConcern) -> bool {
        match concern {
            TestConcern::SilencedFailing => self.has(TestChangeStatus::SilencedFailing),
            TestConcern::RemovedFailing => self.has(TestChangeStatus::RemovedFailing),
            TestConcern::NoLongerChecked => self.has(TestChangeStatus::NoLongerChecked),
            TestConcern::Removed => !self.findings.removed.is_empty(),
            TestConcern::ChangedKind => !self.findings.changed_kind.is_empty(),
            TestConcern::Flaky => self.has(TestChangeStatus::Flaky),
        }
    }

    /// What the policy blocks on must be seen to be absent.
    fn blindness_to(&self, concern: TestConcern) -> Option<TestDoubt> {
        let head_hides = |spot| self.head.summary.blind_spots.contains(&spot);
        let hides_xfail = head_hides(ReportBlindSpot::KindOfPass);
        let vanished = !self.findings.no_longer_failing.is_empty();
        let is_blind = match (concern, self.usable_base()) {
            (TestConcern::Flaky, _) => hides_xfail || head_hides(ReportBlindSpot::FlakyNames),
            // Only `always` promises a base for a head without failures.
            (_, None) => {
                let was_wanted = self.base.is_some() || self.rules.baseline == BaselineMode::Always;
                return was_wanted.then(|| self.lack_of_base());
            }
            (TestConcern::SilencedFailing, _) => {
                vanished || (hides_xfail && self.has(TestChangeStatus::Fixed))
            }
            (TestConcern::RemovedFailing, _) => vanished,
            (TestConcern::NoLongerChecked, Some(base)) => {
                hides_xfail || base.unnamed > 0 || self.head.summary.unnamed > 0
            }
            (TestConcern::Removed, Some(base)) => base.unnamed > 0 || self.head.summary.unnamed > 0,
            (TestConcern::ChangedKind, Some(base)) => {
                let hidden = [base, &self.head.summary]
                    .map(|it| it.blind_spots.contains(&ReportBlindSpot::KindOfFailure));
                hidden.contains(&true) && self.has(TestChangeStatus::Preexisting)
            }
        };
        is_blind.then_some(TestDoubt::CannotTell { concern })
    }
}
