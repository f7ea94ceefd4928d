//! How often a test fails by chance, and how many runs it takes to tell that from a real failure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A few dozen runs cannot show a rate to be lower than this, so none is taken to be.
const LOWEST_RATE: f64 = 0.1;
/// How often a flake may fail its run and all its retries.
const CHANCE_TO_BLOCK: f64 = 0.0005;
/// How often a flake may pass for a broken test.
const CHANCE_TO_SEEM_BROKEN: f64 = 0.005;
const MOST_RUNS: u32 = 11;

/// The tests that a branch's history shows to flake, by name.
pub type KnownFlakes = BTreeMap<String, FlakeRate>;

/// A test flaked in so many of the runs in which it was not broken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlakeRate {
    pub flaked: u32,
    pub runs: u32,
}

impl FlakeRate {
    /// How often a failure of the test is run again, unless it passes.
    pub fn retries(self) -> u32 {
        self.runs_to_reach(CHANCE_TO_BLOCK) - 1
    }

    /// So many failures in a row show the test to be broken. A job's first run and its retries are
    /// more than that, which leaves room for a rate that rises while the job runs.
    pub fn failures_of_a_broken_test(self) -> u32 {
        self.runs_to_reach(CHANCE_TO_SEEM_BROKEN)
    }

    /// The fewest runs that all fail with no more than this chance.
    fn runs_to_reach(self, chance: f64) -> u32 {
        // Laplace's rule, which takes a short history for a higher rate.
        let rate = (f64::from(self.flaked) + 1.0) / (f64::from(self.runs) + 2.0);
        let rate = rate.max(LOWEST_RATE);
        (1..MOST_RUNS).find(|&runs| rate.powi(runs as i32) <= chance).unwrap_or(MOST_RUNS)
    }
}
