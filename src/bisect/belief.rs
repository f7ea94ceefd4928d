//! How likely each account of the probes is.
//!
//! No probe tells apart the commits between two measured ones. So an account names such stretches,
//! and its cost does not grow with the range.

use super::probe::CommitPlace;

/// The share of ranges that have no culprit, as Google found it for its own tests.
pub const NO_CULPRIT: f64 = 0.39;

/// The commits after one measured commit, up to and with the next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stretch {
    pub after: CommitPlace,
    pub last: CommitPlace,
    /// The chance that a culprit is among them, before any probe.
    pub prior: f64,
}

/// One way in which the probes may have come about.
#[derive(Debug, Clone)]
pub struct Account {
    /// The indices of the stretches that have a culprit, in order.
    pub culprits: Vec<usize>,
    pub chance: f64,
    /// What it expects a probe to read at each measured commit. Only the differences matter.
    pub levels: Vec<f64>,
}

#[derive(Debug, Clone)]
pub struct Belief {
    pub stretches: Vec<Stretch>,
    /// Their chances add up to one.
    pub accounts: Vec<Account>,

    pub probes: Vec<ProbeQuality>,
}

/// What a probe of some runs is good for.
#[derive(Debug, Clone, Copy)]
pub struct ProbeQuality {
    pub runs: u32,
    /// It confuses two levels as often as `exp(-sharpness * distance²)`.
    pub sharpness: f64,
    /// How many runs it makes on average.
    pub expected_runs: f64,
}

/// `priors` has a share for each place, and `measured` is sorted.
pub fn stretches(priors: &[f64], measured: &[CommitPlace]) -> Vec<Stretch> {
    let stretch = |ends: &[CommitPlace]| Stretch {
        after: ends[0],
        last: ends[1],
        prior: priors[ends[0] + 1..=ends[1]].iter().sum(),
    };
    measured.windows(2).map(stretch).collect()
}

/// Turns the logarithms of weights into chances that add up to one.
pub fn chances(logs: &[f64]) -> Vec<f64> {
    let highest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights: Vec<f64> = logs.iter().map(|log| (log - highest).exp()).collect();
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / sum).collect()
}

impl Belief {
    pub fn chance_of_culprit_in(&self, stretch: usize) -> f64 {
        let naming = self.accounts.iter().filter(|account| account.culprits.contains(&stretch));
        naming.map(|account| account.chance).sum()
    }

    /// For each stretch, the chance that it has the first culprit outside the `settled` stretches.
    pub fn chances_of_next_culprit(&self, settled: &[usize]) -> Vec<f64> {
        let mut by_stretch = vec![0.0; self.stretches.len()];
        for account in &self.accounts {
            if let Some(&next) = account.culprits.iter().find(|it| !settled.contains(it)) {
                by_stretch[next] += account.chance;
            }
        }
        by_stretch
    }
}
