//! The verdict on a head's tests.

use std::collections::BTreeSet;

use super::{
    classify::{self, Findings},
    diff::{Doubt, Status, TestDiff},
    run::{BlindSpot, Summary, TestRun},
};
use crate::model::{Baseline, TestConcern, TestRules, Verdict};

/// `retries` are later runs of the head, of all its tests or of some.
pub fn compare(
    base: Option<&TestRun>,
    head: &TestRun,
    retries: &[TestRun],
    rules: &TestRules,
) -> TestDiff {
    let base = base.filter(|_| rules.baseline != Baseline::Never);
    let findings = match base.filter(|base| base.is_complete()) {
        Some(base) => classify::against(base, head, retries),
        None if rules.baseline == Baseline::Never => classify::alone(head, retries),
        // Only a base can show that the change did not add the test, so a retry excuses nothing.
        None => classify::alone(head, &[]),
    };
    let base = base.map(TestRun::summary);
    let evidence = Evidence { base, head: head.summary(), findings: &findings, rules };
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
        base: base.cloned(),
        head: head.summary.clone(),
    }
}

struct Evidence<'a> {
    base: Option<&'a Summary>,
    head: &'a Summary,
    findings: &'a Findings,
    rules: &'a TestRules,
}

impl Evidence<'_> {
    fn judge(&self) -> (Verdict, Option<Doubt>, BTreeSet<TestConcern>) {
        if let Some(doubt) = self.bar_to_any_verdict() {
            return (Verdict::Unknown, Some(doubt), BTreeSet::new());
        }
        let blocking: BTreeSet<_> =
            self.rules.fail_on.iter().copied().filter(|&concern| self.shows(concern)).collect();
        if !self.findings.unclassified.is_empty() {
            return (Verdict::Fail, None, blocking);
        }
        let has_new = self.findings.tests.iter().any(|it| it.status.is_new_failure());
        let doubt = self.bar_to_a_pass();
        let verdict = match doubt {
            _ if has_new || !blocking.is_empty() => Verdict::Fail,
            Some(_) => Verdict::Unknown,
            None => Verdict::Pass,
        };
        (verdict, doubt, blocking)
    }

    fn usable_base(&self) -> Option<&Summary> {
        self.base.filter(|base| base.gap.is_none())
    }

    fn lack_of_base(&self) -> Doubt {
        self.base.map_or(Doubt::BaseMissing, |_| Doubt::BaseIncomplete)
    }

    fn bar_to_any_verdict(&self) -> Option<Doubt> {
        if self.head.gap.is_some() {
            return Some(Doubt::HeadIncomplete);
        }
        match self.usable_base() {
            Some(base) => {
                (base.passed == 0 && self.head.passed == 0).then_some(Doubt::NothingPasses)
            }
            None if self.rules.baseline == Baseline::Never => None,
            None => (self.head.failed > 0).then(|| self.lack_of_base()),
        }
    }

    fn bar_to_a_pass(&self) -> Option<Doubt> {
        let Findings { missing, unstarted, .. } = *self.findings;
        let is_new = |name: &&String| self.base.is_none_or(|base| !base.unreported.contains(*name));
        // A script may hide its exit code, so a failing test counts as a failing exit.
        let failed = self.head.failed > 0;
        if let Some(name) = self.head.unreported.iter().find(is_new) {
            Some(Doubt::Unreported { name: name.clone() })
        } else if failed && unstarted > 0 {
            Some(Doubt::Unstarted { count: unstarted })
        } else if let Some(base) = self.usable_base().filter(|_| failed)
            && self.head.parts < base.parts
            && self.head.checked() < base.checked()
        {
            Some(Doubt::PartsMissing { base: base.parts, head: self.head.parts })
        } else if failed && missing > 0 && !self.head.unproven.is_empty() {
            Some(Doubt::MayHaveStopped { missing })
        } else {
            self.rules.fail_on.iter().find_map(|&concern| self.blindness_to(concern))
        }
    }

    fn has(&self, status: Status) -> bool {
        self.findings.tests.iter().any(|it| it.status == status)
    }

    fn shows(&self, concern: TestConcern) -> bool {
        match concern {
            TestConcern::SilencedFailing => self.has(Status::SilencedFailing),
            TestConcern::RemovedFailing => self.has(Status::RemovedFailing),
            TestConcern::NoLongerChecked => self.has(Status::NoLongerChecked),
            TestConcern::Removed => !self.findings.removed.is_empty(),
            TestConcern::ChangedKind => !self.findings.changed_kind.is_empty(),
            TestConcern::Flaky => self.has(Status::Flaky),
        }
    }

    /// What the policy blocks on must be seen to be absent.
    fn blindness_to(&self, concern: TestConcern) -> Option<Doubt> {
        let head_hides = |spot| self.head.blind_spots.contains(&spot);
        let hides_xfail = head_hides(BlindSpot::KindOfPass);
        let vanished = !self.findings.no_longer_failing.is_empty();
        let is_blind = match (concern, self.usable_base()) {
            (TestConcern::Flaky, _) => hides_xfail || head_hides(BlindSpot::FlakyNames),
            // Only `always` promises a base for a head without failures.
            (_, None) => {
                let was_wanted = self.base.is_some() || self.rules.baseline == Baseline::Always;
                return was_wanted.then(|| self.lack_of_base());
            }
            (TestConcern::SilencedFailing, _) => {
                vanished || (hides_xfail && self.has(Status::Fixed))
            }
            (TestConcern::RemovedFailing, _) => vanished,
            (TestConcern::NoLongerChecked, Some(base)) => {
                hides_xfail || base.unnamed > 0 || self.head.unnamed > 0
            }
            (TestConcern::Removed, Some(base)) => base.unnamed > 0 || self.head.unnamed > 0,
            (TestConcern::ChangedKind, Some(base)) => {
                let hidden =
                    [base, self.head].map(|it| it.blind_spots.contains(&BlindSpot::KindOfFailure));
                hidden.contains(&true) && self.has(Status::Preexisting)
            }
        };
        is_blind.then_some(Doubt::CannotTell { concern })
    }
}
