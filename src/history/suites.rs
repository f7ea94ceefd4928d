//! How each test has fared in a branch's latest runs.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use super::{SuiteResults, known_flakes};
use crate::model::{JobId, Sha};

/// One cell of a test check on one branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SuiteHistory {
    pub cell: String,
    /// Oldest first.
    pub runs: Vec<SuiteRun>,
    /// One for each run.
    pub records: Vec<SuiteResults>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SuiteRun {
    pub job: JobId,
    pub commit: Sha,
    pub at: Timestamp,
}

/// A test that failed or flaked in some run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct TestHistory<'a> {
    pub name: &'a str,
    pub check: &'a str,
    pub state: TestState,
    /// The runs in which it failed or flaked.
    pub bad_runs: usize,
    /// Where its present failure began, or else its last bad run.
    pub run: &'a SuiteRun,
    /// Oldest first.
    pub marks: Vec<TestMark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestState {
    /// In the newest run.
    Failing,
    Flaky,
    NoLongerFailing,
}

/// A record names only the tests that did not simply pass, so `Clear` may be one that did not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestMark {
    Clear,
    Flaked,
    Failed,
}

impl SuiteHistory {
    fn tests(&self) -> impl Iterator<Item = TestHistory<'_>> {
        let flakes = known_flakes(&self.records);
        let named = self.records.iter().flat_map(|record| record.failing.union(&record.flaky));
        named.collect::<BTreeSet<_>>().into_iter().filter_map(move |name| {
            let marks: Vec<TestMark> =
                self.records.iter().map(|record| mark(record, name)).collect();
            let failing_for =
                marks.iter().rev().take_while(|&&mark| mark == TestMark::Failed).count();
            let last_bad = marks.iter().rposition(|&mark| mark != TestMark::Clear)?;
            let (state, run) = match failing_for {
                0 if flakes.contains_key(name) => (TestState::Flaky, last_bad),
                0 => (TestState::NoLongerFailing, last_bad),
                runs => (TestState::Failing, marks.len() - runs),
            };
            let bad_runs = marks.iter().filter(|&&mark| mark != TestMark::Clear).count();
            let run = self.runs.get(run)?;
            Some(TestHistory { name, check: &self.cell, state, bad_runs, run, marks })
        })
    }
}

fn mark(record: &SuiteResults, name: &str) -> TestMark {
    match (record.failing.contains(name), record.flaky.contains(name)) {
        (true, _) => TestMark::Failed,
        (_, true) => TestMark::Flaked,
        _ => TestMark::Clear,
    }
}

/// Failing ones first, and of each state the most recent.
pub fn test_histories(suites: &[SuiteHistory]) -> Vec<TestHistory<'_>> {
    let mut tests: Vec<_> = suites.iter().flat_map(SuiteHistory::tests).collect();
    tests.sort_by_key(|test| (test.state, std::cmp::Reverse(test.run.at)));
    tests
}
