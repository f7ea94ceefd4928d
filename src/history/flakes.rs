//! What a target branch's own runs say about its tests.

use std::collections::{BTreeMap, BTreeSet};

use crate::testdiff::TestRun;

/// A test that recovers this often within the history fails by chance, not by commits.
const RECOVERIES_OF_A_FLAKE: u32 = 2;

/// The tests that did not simply pass in one complete run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SuiteResults {
    pub passed: usize,
    pub failing: BTreeSet<String>,
    pub flaky: BTreeSet<String>,
}

impl SuiteResults {
    /// `passed_on_retry` are failures of `run` that a retry cleared.
    pub fn new(run: &TestRun, passed_on_retry: impl IntoIterator<Item = String>) -> Self {
        let flaky: BTreeSet<String> = run.flaky().map(Into::into).chain(passed_on_retry).collect();
        let failing = run.failing().filter(|name| !flaky.contains(*name)).map(Into::into).collect();
        Self { passed: run.passed().count(), failing, flaky }
    }
}

/// How often each known flake has flaked. `history` is oldest first.
pub fn known_flakes(history: &[SuiteResults]) -> BTreeMap<String, u32> {
    let mut recoveries = BTreeMap::<String, u32>::new();
    for pair in history.windows(2) {
        for name in pair[0].failing.difference(&pair[1].failing) {
            *recoveries.entry(name.clone()).or_default() += 1;
        }
    }
    recoveries.retain(|_, times| *times >= RECOVERIES_OF_A_FLAKE);
    for name in history.iter().flat_map(|results| &results.flaky) {
        *recoveries.entry(name.clone()).or_default() += 1;
    }
    recoveries
}
