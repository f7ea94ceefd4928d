//! How each test has fared in a branch's latest runs.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools as _;
use jiff::Timestamp;

use super::{SuiteResults, known_flakes};
use crate::model::{BisectionId, JobId, Sha};

/// One cell of a test check on one branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SuiteHistory {
    pub cell: String,
    /// The runs in the order of their commits, oldest first.
    pub runs: Vec<SuiteRun>,
    /// The results of each of `runs`.
    pub records: Vec<SuiteResults>,
    /// Of tests that still fail, by name. Only the dashboards fill these in.
    pub culprits: BTreeMap<String, TestCulprit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestCulprit {
    pub commit: Sha,
    pub search: BisectionId,
}

/// What is known of the start of a test's present failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureOnset<'a> {
    Culprit(&'a TestCulprit),
    /// The test did not fail in the run before its first failure.
    Seen,
    /// The test fails in every run that is kept, so the first of them is not to blame.
    BeforeHistory,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SuiteRun {
    pub job: JobId,
    pub commit: Sha,
    pub at: Timestamp,
}

/// A test that failed or flaked in some run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestHistory<'a> {
    pub name: &'a str,
    pub check: &'a str,
    pub state: TestState,
    /// How many times the test failed or flaked.
    pub bad_runs: usize,
    /// The run in which its present failure began, or else its last bad run.
    pub run: &'a SuiteRun,
    /// The test's result in each run, oldest first.
    pub marks: Vec<TestMark>,
    /// Only for a failing test.
    pub onset: Option<FailureOnset<'a>>,
}

impl TestHistory<'_> {
    /// The culprit, or else the commit of `run`.
    pub fn commit(&self) -> &Sha {
        match self.onset {
            Some(FailureOnset::Culprit(culprit)) => &culprit.commit,
            _ => &self.run.commit,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestState {
    /// The test fails in the newest run, and is no known flake.
    Failing,
    Flaky,
    NoLongerFailing,
}

/// A run's results name only the tests that did not simply pass, so `Clear` may be one that did not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestMark {
    Clear,
    Flaked,
    Failed,
}

impl SuiteHistory {
    /// By the newest run of the commit. `None` if there is none, or only some of the tests failed in it.
    pub fn all_failed_at(&self, commit: &Sha, tests: &[String]) -> Option<bool> {
        let results = &self.records[self.runs.iter().rposition(|run| run.commit == *commit)?];
        tests.iter().map(|test| results.failing.contains(test)).all_equal_value().ok()
    }

    /// Whether the test has failed in every run since the first at this commit, or in all that are kept.
    pub fn has_failed_since(&self, commit: &Sha, test: &str) -> bool {
        let first = self.runs.iter().position(|run| run.commit == *commit).unwrap_or(0);
        !self.records.is_empty()
            && self.records[first..].iter().all(|results| results.failing.contains(test))
    }

    pub fn tests(&self) -> impl Iterator<Item = TestHistory<'_>> {
        let flakes = known_flakes(&self.records);
        let named = self.records.iter().flat_map(|results| results.failing.union(&results.flaky));
        named.unique().sorted().filter_map(move |name| {
            let marks: Vec<TestMark> =
                self.records.iter().map(|results| mark(results, name)).collect();
            let failing_for =
                marks.iter().rev().take_while(|&&mark| mark == TestMark::Failed).count();
            let last_bad = marks.iter().rposition(|&mark| mark != TestMark::Clear)?;
            let (state, run) = match failing_for {
                _ if flakes.contains_key(name) && !self.culprits.contains_key(name) => {
                    (TestState::Flaky, last_bad)
                }
                0 => (TestState::NoLongerFailing, last_bad),
                runs => (TestState::Failing, marks.len() - runs),
            };
            let onset = (state == TestState::Failing).then(|| match self.culprits.get(name) {
                Some(culprit) => FailureOnset::Culprit(culprit),
                None if run == 0 => FailureOnset::BeforeHistory,
                None => FailureOnset::Seen,
            });
            let bad_runs = marks.iter().filter(|&&mark| mark != TestMark::Clear).count();
            let run = self.runs.get(run)?;
            Some(TestHistory { name, check: &self.cell, state, bad_runs, run, marks, onset })
        })
    }
}

fn mark(results: &SuiteResults, name: &str) -> TestMark {
    if results.failing.contains(name) {
        TestMark::Failed
    } else if results.flaky.contains(name) {
        TestMark::Flaked
    } else {
        TestMark::Clear
    }
}

/// Failing tests come first, and within each state the most recent.
pub fn test_histories(suites: &[SuiteHistory]) -> Vec<TestHistory<'_>> {
    let mut tests: Vec<_> = suites.iter().flat_map(SuiteHistory::tests).collect();
    tests.sort_by_key(|test| (test.state, Reverse(test.run.at)));
    tests
}
