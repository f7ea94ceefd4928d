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
    /// Those of the tests that are searched for that passed it.
    pub passed: BTreeSet<String>,
    /// Whether any other test can be taken to be absent or skipped, and not cut off.
    pub is_complete: bool,
    /// How many tests failed it, searched for or not.
    pub failures: usize,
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

impl TestTally {
    pub const PASSED: Self = Self { failed: 0, passed: 1 };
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
        match (symptom, self.outcome.as_ref()?) {
            (Symptom::Build, ProbeOutcome::Broken) => Some(TestTally { failed: 1, passed: 0 }),
            (Symptom::Build, ProbeOutcome::Measured(_)) => Some(TestTally::PASSED),
            (Symptom::Test(name), ProbeOutcome::Measured(readings)) => readings
                .failed
                .get(name)
                .copied()
                .or(readings.passed.contains(name).then_some(TestTally::PASSED)),
            _ => None,
        }
    }

    /// Whether the commit's tests ran to their end, and this one was not among them.
    pub fn lacks(&self, symptom: &Symptom) -> bool {
        matches!(symptom, Symptom::Test(_))
            && self.tally(symptom).is_none()
            && self.readings().is_some_and(|it| it.is_complete)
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
