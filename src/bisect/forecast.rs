//! What a probe would teach: the information that its reading has on which account is true.

use itertools::Itertools as _;

use super::belief::{Belief, ProbeQuality};

/// Levels are rounded to so many values, which bounds the work for any number of accounts.
const BINS: usize = 16;
/// Less likely accounts are left out.
const NEGLIGIBLE: f64 = 1e-6;

/// The chance of each level.
type Histogram = [f64; BINS];

/// What the accounts expect of a probe anywhere.
pub struct Forecast {
    /// At each measured commit.
    histograms: Vec<Histogram>,
    bin_width: f64,
}

impl Forecast {
    pub fn of(belief: &Belief) -> Self {
        let accounts = belief.accounts.iter().filter(|account| account.chance > NEGLIGIBLE);
        let levels = accounts.clone().flat_map(|account| account.levels.iter().copied());
        let (lowest, highest) = levels.minmax().into_option().unwrap_or_default();
        let bin_width = ((highest - lowest) / (BINS - 1) as f64).max(f64::MIN_POSITIVE);

        let mut histograms = vec![[0.0; BINS]; belief.stretches.len() + 1];
        for account in accounts {
            for (histogram, level) in histograms.iter_mut().zip(&account.levels) {
                let bin = ((level - lowest) / bin_width).round() as usize;
                histogram[bin.min(BINS - 1)] += account.chance;
            }
        }
        Self { histograms, bin_width }
    }

    /// For a commit in a stretch. A culprit in that stretch is this commit or an earlier one with the
    /// chance `share`.
    pub fn lesson(&self, stretch: usize, share: f64, quality: &ProbeQuality) -> f64 {
        let [before, after] = [&self.histograms[stretch], &self.histograms[stretch + 1]];
        let chances: Histogram =
            std::array::from_fn(|bin| (1.0 - share) * before[bin] + share * after[bin]);
        let confusion: Histogram = std::array::from_fn(|bins| {
            (-quality.sharpness * (bins as f64 * self.bin_width).powi(2)).exp()
        });
        let sum: f64 = chances.iter().sum();
        // How surprising a level is, if the probe takes those near it for the same.
        let surprise = |bin: usize| {
            let alike = (0..BINS).map(|other| chances[other] * confusion[bin.abs_diff(other)]);
            -(alike.sum::<f64>() / sum).ln()
        };
        (0..BINS).filter(|&bin| chances[bin] > 0.0).map(|bin| chances[bin] * surprise(bin)).sum()
    }
}
