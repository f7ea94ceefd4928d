//! The rule that an excuse needs as much evidence as a blame.
//!
//! A failure of the head is excused only by evidence about that very test: it failed alike on a
//! base that was run for this change, or it passed on a retry. A known flake must have failed on
//! the base too often for chance. And an old failure excuses only itself, so it must not have kept
//! anything else from running or from being seen.

use std::collections::BTreeSet;

use super::{
    case::TestCase,
    diff::{TestChangeStatus, TestDoubt},
    pairing::{PairCertainty, TestPair},
    retries::{BaseFailure, RetryEvidence},
    run::{RunProvenance, TestRun},
};

/// What the evidence says of one failure of the head.
pub enum FailureRuling {
    Classified(TestChangeStatus),
    /// The failure is new, as the base passed the test on a retry.
    BaseFlaked,
    /// The failure may be old and may be new.
    Undecided(TestDoubt),
}

/// `failure` is the pair's head, and `base` the run that its base is from.
pub fn rule_on(
    failure: &TestCase,
    pair: &TestPair<'_>,
    base: &TestRun,
    retries: RetryEvidence<'_>,
) -> FailureRuling {
    let is_flaky = || retries.passes_on_the_head(&failure.name, pair.head_executions);
    let Some(before) = pair.base else {
        // A terse log does not name the tests that pass, so the base may well have had this one.
        let may_have_passed = base.summary.unnamed > 0;
        return FailureRuling::Classified(if may_have_passed {
            TestChangeStatus::Regressed
        } else {
            TestChangeStatus::AddedFailing
        });
    };
    if !before.code.is_failure() || failure.fails_more_than(before) {
        return FailureRuling::Classified(if is_flaky() {
            TestChangeStatus::Flaky
        } else {
            TestChangeStatus::Regressed
        });
    }
    let name = failure.name.to_string();
    if let Some(&rate) = retries.flakes.get(&name) {
        if is_flaky() {
            return FailureRuling::Classified(TestChangeStatus::Flaky);
        }
        match retries.base_failure(&name, rate, base) {
            BaseFailure::Lasting => {}
            BaseFailure::ByChance => return FailureRuling::BaseFlaked,
            // A stored run excuses nothing in any case, and the verdict says so.
            BaseFailure::Unproven if !may_excuse(base) => {}
            BaseFailure::Unproven => {
                return FailureRuling::Undecided(TestDoubt::FlakeOnBase { name });
            }
        }
    }
    match pair.certainty {
        PairCertainty::OtherSuite => FailureRuling::Classified(TestChangeStatus::AddedFailing),
        PairCertainty::Unsure => FailureRuling::Undecided(TestDoubt::Namesakes { name }),
        PairCertainty::Certain if before.is_disputed => {
            FailureRuling::Undecided(TestDoubt::Namesakes { name })
        }
        PairCertainty::Certain if failure.fails_other_subtests_than(before) => {
            FailureRuling::Undecided(TestDoubt::OtherSubtests { name })
        }
        PairCertainty::Certain => FailureRuling::Classified(TestChangeStatus::Preexisting),
    }
}

/// A stored run may have failed by chance, or only on a push. It can blame, and cannot excuse.
pub fn may_excuse(base: &TestRun) -> bool {
    base.provenance == RunProvenance::ThisChange
}

/// What the head's excused failures may hide. A console shows flakes as failures, hence `has_flakes`.
pub fn hidden_behind_failures(
    head: &TestRun,
    base: Option<&TestRun>,
    has_flakes: bool,
) -> Option<TestDoubt> {
    let nothing = BTreeSet::new();
    let unreported_before = base.map_or(&nothing, |base| &base.summary.unreported);
    if let Some(name) = head.summary.unreported.difference(unreported_before).next() {
        return Some(TestDoubt::Unreported { name: name.clone() });
    }
    // A script may hide its exit code, so a failing test counts as a failing exit.
    if !head.has_failures() {
        return None;
    }
    if let Some(cause) = &head.early_end {
        return Some(TestDoubt::EndedEarly { cause: cause.clone() });
    }
    if has_flakes {
        return None;
    }
    let shown_before = base?.console_failures.as_ref()?;
    let name = head.console_failures.as_ref()?.difference(shown_before).next()?;
    Some(TestDoubt::Unreported { name: name.clone() })
}
