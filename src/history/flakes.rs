//! What a target branch's own runs say about its tests.

use std::collections::BTreeSet;

use crate::{
    model::{FlakeRate, KnownFlakes},
    testdiff::TestRun,
};

/// A test that fails in a single run this often within the history fails by chance, not by commits.
const LONE_FAILURES_OF_A_FLAKE: u32 = 2;
/// A test that failed in this many runs in a row was broken, and those runs say nothing of its rate.
const BROKEN_STRETCH: u32 = 3;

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

/// The tests that fail by chance. `history` is oldest first.
pub fn known_flakes(history: &[SuiteResults]) -> KnownFlakes {
    let named = history.iter().flat_map(|results| results.failing.iter().chain(&results.flaky));
    let named: BTreeSet<&String> = named.collect();
    named.into_iter().filter_map(|name| Some((name.clone(), flake_rate(history, name)?))).collect()
}

fn flake_rate(history: &[SuiteResults], name: &str) -> Option<FlakeRate> {
    let mut rate = FlakeRate { flaked: 0, runs: 0 };
    let mut has_passed_on_retry = false;
    let mut lone_failures = 0;
    let mut failures_in_a_row = 0;
    for results in history {
        if results.failing.contains(name) {
            failures_in_a_row += 1;
            continue;
        }
        lone_failures += u32::from(failures_in_a_row == 1);
        if failures_in_a_row < BROKEN_STRETCH {
            rate.flaked += failures_in_a_row;
            rate.runs += failures_in_a_row;
        }
        failures_in_a_row = 0;
        rate.runs += 1;
        if results.flaky.contains(name) {
            has_passed_on_retry = true;
            rate.flaked += 1;
        }
    }
    let has_flaked = has_passed_on_retry || lone_failures >= LONE_FAILURES_OF_A_FLAKE;
    // A flake that has broken since is an old failure like any other.
    let is_broken = failures_in_a_row >= rate.failures_of_a_broken_test();
    (has_flaked && !is_broken).then_some(rate)
}
