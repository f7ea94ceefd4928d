//! What later runs of a side say of a test that failed in its first.

use super::{formats::lit, run::TestRun};
use crate::model::{FlakeRate, KnownFlakes};

/// The runs after each side's first, of all its tests or of some, and which tests they may speak for.
#[derive(Debug, Clone, Copy)]
pub struct RetryEvidence<'a> {
    pub head: &'a [TestRun],
    pub base: &'a [TestRun],
    /// How many retries count for a test that is no known flake.
    pub allowed: u32,
    pub flakes: &'a KnownFlakes,
}

/// What the base's retries make of a known flake's failure in its first run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BaseFailure {
    Lasting,
    ByChance,
    Unproven,
}

impl<'a> RetryEvidence<'a> {
    pub const NONE: Self = Self { head: &[], base: &[], allowed: 0, flakes: &KnownFlakes::new() };

    /// Every one of these retries counts, and no test is known to flake.
    pub fn of_head(head: &'a [TestRun]) -> Self {
        Self { head, allowed: u32::MAX, ..Self::NONE }
    }

    /// Whether a retry that counts ran the test, and all its namesakes, without a failure. One that
    /// was started for a known flake may run other tests too, and gives those no further chance.
    pub(super) fn passes_on_the_head(&self, name: &str, executions: usize) -> bool {
        let allowed = if self.flakes.contains_key(name) { u32::MAX } else { self.allowed };
        let results = self.head.iter().filter_map(|retry| retry.result_as_retry(name, executions));
        results.take(allowed as usize).any(|result| result == RetryResult::Passed)
    }

    pub(super) fn base_failure(&self, name: &str, rate: FlakeRate, first: &TestRun) -> BaseFailure {
        let executions = first.executions(name);
        let mut failures = 1;
        for retry in self.base.iter().filter(|retry| retry.is_complete()) {
            if retry.result_as_retry(name, executions) == Some(RetryResult::Passed) {
                return BaseFailure::ByChance;
            }
            if retry.has_failed(name) {
                failures += 1;
            } else if retry.summary.unnamed > 0 {
                // A terse log does not name the tests that pass.
                return BaseFailure::Unproven;
            }
        }
        if failures < rate.failures_of_a_broken_test() {
            return BaseFailure::Unproven;
        }
        BaseFailure::Lasting
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RetryResult {
    Passed,
    Failed,
}

impl TestRun {
    /// `executions` is how many tests of this name the first run executed. `None` if this run is not
    /// complete, left one of them out, or has a failure that may be of a further one.
    pub fn result_as_retry(&self, name: &str, executions: usize) -> Option<RetryResult> {
        // A console gives the exact name only of a test that fails, and lit's JUnit changes it.
        let mut name = name.to_owned();
        if self.summary.approximate_names && self.named(&name).is_empty() {
            name = lit::names::through_junit(&name)?;
        }
        let now = self.executions(&name);
        if !self.is_complete() || now < executions.max(1) {
            return None;
        }
        if !self.has_failed(&name) {
            // An expected failure is no pass.
            let has_passed = self.named(&name).iter().any(|case| case.code.is_pass());
            return has_passed.then_some(RetryResult::Passed);
        }
        (now == executions).then_some(RetryResult::Failed)
    }
}
