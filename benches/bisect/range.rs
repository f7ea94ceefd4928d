//! A made-up range of commits, and what runs on it show.

use proofgate::internals::bench::MeasureUnit;
use proofgate::internals::bisect::{
    Probe, ProbeOutcome, ProbeReadings, SeriesRuns, Symptom, TestTally,
};
use rand::{RngExt as _, rngs::StdRng, seq::index::sample};

use crate::recorded::{Runs, median};

pub const COMMITS: usize = 64;
const NO_CULPRIT: f64 = 0.39;
const DOES_NOT_BUILD: f64 = 0.1;
const SLOWDOWN: f64 = 1.05;

pub enum Fault {
    /// Each culprit breaks a test of its own, which fails with these chances before it and after it.
    Test { flakes: f64, fails: f64 },
    /// Each culprit slows one series, which has the noise of one of these.
    Slowdown(Runs),
}

pub struct Range<'a> {
    fault: &'a Fault,
    pub culprits: Vec<usize>,
    tests: usize,
    builds: Vec<bool>,
    /// The recorded logarithms of a series, around their median.
    noise: Vec<f64>,
}

impl<'a> Range<'a> {
    pub fn draw(fault: &'a Fault, culprits: usize, rng: &mut StdRng) -> Self {
        let mut noise = Vec::new();
        if let Fault::Slowdown(runs) = fault {
            let series = rng.random_range(0..runs[0].len());
            noise.extend(runs.iter().map(|run| run[series].log));
            let middle = median(noise.clone());
            noise.iter_mut().for_each(|log| *log -= middle);
        }
        let count = if rng.random_bool(NO_CULPRIT) { 0 } else { culprits };
        let builds = |place| place == 0 || place == COMMITS || !rng.random_bool(DOES_NOT_BUILD);
        Self {
            fault,
            builds: (0..=COMMITS).map(builds).collect(),
            culprits: sample(rng, COMMITS, count).iter().map(|index| index + 1).collect(),
            tests: culprits,
            noise,
        }
    }

    pub fn symptoms(&self) -> Vec<Symptom> {
        match self.fault {
            Fault::Test { .. } => (0..self.tests).map(|it| Symptom::Test(it.to_string())).collect(),
            Fault::Slowdown(_) => vec![Symptom::Series("time".into())],
        }
    }

    /// As a job does it: a failed test runs again until it passes.
    pub fn run(&self, probe: Probe, rng: &mut StdRng) -> Probe {
        if !self.builds[probe.place] {
            return Probe { outcome: Some(ProbeOutcome::Broken), ..probe };
        }
        let mut readings = ProbeReadings { runs: 1, is_complete: true, ..Default::default() };
        if let Fault::Slowdown(_) = self.fault {
            let values = (0..probe.runs).map(|_| self.time(probe.place, rng)).collect();
            let series = SeriesRuns {
                values,
                unit: MeasureUnit::normalise(1.0, "s").1,
                is_higher_better: false,
            };
            readings.series.insert("time".into(), series);
            readings.runs = probe.runs;
            return Probe { outcome: Some(ProbeOutcome::Measured(readings)), ..probe };
        }
        for test in 0..self.tests {
            let failed = (0..probe.runs).take_while(|_| self.fails(test, probe.place, rng)).count();
            let tally = TestTally {
                failed: failed as u32,
                passed: u32::from(failed < probe.runs as usize),
            };
            readings.runs = readings.runs.max(tally.failed + tally.passed);
            if failed > 0 {
                readings.failed.insert(test.to_string(), tally);
            } else {
                readings.passed.insert(test.to_string());
            }
        }
        Probe { outcome: Some(ProbeOutcome::Measured(readings)), ..probe }
    }

    /// By one run. A time is held against the true level, plus half of one slowdown.
    pub fn looks_bad(&self, place: usize, rng: &mut StdRng) -> Option<bool> {
        self.builds[place].then(|| match self.fault {
            Fault::Test { .. } => (0..self.tests).any(|test| self.fails(test, place, rng)),
            Fault::Slowdown(_) => self.time(place, rng) > SLOWDOWN.sqrt(),
        })
    }

    /// Whether commits that do not build hide the culprit, and the suspects are just those around it.
    pub fn is_narrowest(&self, suspects: &[usize], culprit: usize) -> bool {
        let around = |culprit: usize| {
            let after = (0..culprit).rfind(|&place| self.builds[place]).unwrap_or(0);
            after + 1..=(culprit..=COMMITS).find(|&place| self.builds[place]).unwrap_or(COMMITS)
        };
        let is_needed = |place| self.culprits.iter().any(|it| around(*it).contains(place));
        around(culprit).count() > 1 && suspects.contains(&culprit) && suspects.iter().all(is_needed)
    }

    fn fails(&self, test: usize, place: usize, rng: &mut StdRng) -> bool {
        let Fault::Test { flakes, fails } = self.fault else { return false };
        let is_broken = self.culprits.get(test).is_some_and(|culprit| place >= *culprit);
        rng.random_bool(if is_broken { *fails } else { *flakes })
    }

    fn time(&self, place: usize, rng: &mut StdRng) -> f64 {
        let slowdowns = self.culprits.iter().filter(|culprit| place >= **culprit).count();
        SLOWDOWN.powi(slowdowns as i32) * self.noise[rng.random_range(0..self.noise.len())].exp()
    }
}
