//! One job of a search, and what it showed.

use std::collections::{BTreeMap, BTreeSet};

use crate::bench::MeasureUnit;

/// A commit's position in the range. 0 is the good end.
pub type CommitPlace = usize;

/// What a search follows through the commits.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    /// A test fails. A plain check counts as one test, under its id.
    Test(String),
    /// A benchmark's series is worse.
    Series(String),
    /// The commit does not build.
    Build,
}

/// One build of a commit, and some runs of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Probe {
    pub place: CommitPlace,
    /// The most runs that it may make. Tests stop once they have passed.
    pub runs: u32,
    /// `None` while it is under way.
    pub outcome: Option<ProbeOutcome>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ProbeOutcome {
    Measured(ProbeReadings),
    /// The commit does not build, or leaves no results.
    Broken,
    /// The job never ran, or was lost. That says nothing of the commit.
    Lost,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ProbeReadings {
    pub machine: String,
    pub runs: u32,
    /// The tests that failed in the first run.
    pub failed: BTreeMap<String, TestTally>,
    /// Whether all other tests can be taken to have passed it.
    pub is_complete: bool,
    /// Those of the tests that are searched for that were seen to pass.
    pub passed: BTreeSet<String>,
    pub series: BTreeMap<String, SeriesRuns>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TestTally {
    pub failed: u32,
    pub passed: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SeriesRuns {
    /// One for each run, and at least one. All are above zero.
    pub values: Vec<f64>,
    pub unit: MeasureUnit,
    pub is_higher_better: bool,
}

impl Symptom {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Test(name) | Self::Series(name) => Some(name),
            Self::Build => None,
        }
    }
}

impl Probe {
    pub fn readings(&self) -> Option<&ProbeReadings> {
        match &self.outcome {
            Some(ProbeOutcome::Measured(readings)) => Some(readings),
            _ => None,
        }
    }

    /// Whether its job has told all that it can of the commit.
    pub fn has_run(&self) -> bool {
        matches!(self.outcome, Some(ProbeOutcome::Measured(_) | ProbeOutcome::Broken))
    }

    /// `None` for a series, and if the job does not tell.
    pub fn tally(&self, symptom: &Symptom) -> Option<TestTally> {
        const PASSED: TestTally = TestTally { failed: 0, passed: 1 };
        match (symptom, self.outcome.as_ref()?) {
            (Symptom::Build, ProbeOutcome::Broken) => Some(TestTally { failed: 1, passed: 0 }),
            (Symptom::Build, ProbeOutcome::Measured(_)) => Some(PASSED),
            (Symptom::Test(name), ProbeOutcome::Measured(readings)) => {
                let has_passed = readings.is_complete || readings.passed.contains(name);
                readings.failed.get(name).copied().or(has_passed.then_some(PASSED))
            }
            _ => None,
        }
    }

    /// Whether the test was run. One that a commit lacks does not fail there, but a name may be misspelt.
    pub fn names(&self, test: &str) -> bool {
        self.readings().is_some_and(|it| it.failed.contains_key(test) || it.passed.contains(test))
    }

    pub fn series(&self, symptom: &Symptom) -> Option<&SeriesRuns> {
        let Symptom::Series(name) = symptom else { return None };
        self.readings()?.series.get(name)
    }

    pub fn shows(&self, symptom: &Symptom) -> bool {
        self.tally(symptom).is_some() || self.series(symptom).is_some()
    }
}

impl SeriesRuns {
    /// Logarithms, with a sign such that more is worse.
    pub fn badness(&self) -> impl Iterator<Item = f64> + Clone {
        let sign = if self.is_higher_better { -1.0 } else { 1.0 };
        self.values.iter().map(move |value| sign * value.ln())
    }
}
