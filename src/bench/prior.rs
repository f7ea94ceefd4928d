//! What the suite as a whole says about the noise of each series. A few rounds estimate one
//! series' variance badly; this is the empirical Bayes remedy known as the moderated t-test.

use statrs::{
    distribution::{ContinuousCDF, FisherSnedecor},
    function::gamma::digamma,
};

use super::stats;

/// Fewer series do not show how alike their noise is.
const MIN_SERIES: usize = 8;

/// A series whose variance is this unlikely under the prior is not moderated.
const OUTLIER: f64 = 0.01;

#[derive(Debug, Clone, Copy)]
pub struct NoisePrior {
    /// The degrees of freedom that the prior adds.
    pub freedom: f64,
    variance: f64,
    own_freedom: f64,
    outlying: f64,
}

impl NoisePrior {
    /// Matches the mean and the spread of the logarithms of variances that each have
    /// `own_freedom` degrees of freedom.
    pub fn fit(variances: impl Iterator<Item = f64>, own_freedom: f64) -> Option<Self> {
        let logs: Vec<f64> = variances.map(f64::ln).filter(|log| log.is_finite()).collect();
        if logs.len() < MIN_SERIES {
            return None;
        }
        let true_spread = stats::variance(logs.iter().copied()) - trigamma(own_freedom / 2.0);
        // The inverse of the trigamma function at x is close to 1/2 + 1/x.
        let fitted = 1.0 + 2.0 / true_spread.max(f64::MIN_POSITIVE);
        // In few rounds a noisy series passes for a quiet one, so the suite may say little.
        let freedom = fitted.min(own_freedom.powi(2) / 3.0).min(logs.len() as f64);
        let variance = (stats::mean(logs) - log_bias(own_freedom) + log_bias(freedom)).exp();
        let ratio = FisherSnedecor::new(own_freedom, freedom).ok()?.inverse_cdf(1.0 - OUTLIER);
        Some(Self { freedom, variance, own_freedom, outlying: ratio * variance })
    }

    /// The variance, drawn toward the suite's; none for a series much noisier than the rest.
    pub fn moderate(&self, own: f64) -> Option<f64> {
        let pooled = own * self.own_freedom + self.variance * self.freedom;
        (own <= self.outlying).then(|| pooled / (self.own_freedom + self.freedom))
    }
}

/// How far the logarithm of a sample variance is from that of the true one, on average.
fn log_bias(freedom: f64) -> f64 {
    digamma(freedom / 2.0) - (freedom / 2.0).ln()
}

/// The slope of the digamma function, which statrs lacks.
fn trigamma(x: f64) -> f64 {
    const STEP: f64 = 1e-3;
    (digamma(x + STEP) - digamma(x - STEP)) / (2.0 * STEP)
}
