//! What the suite as a whole says about the noise of each series. A few rounds estimate one
//! series' variance badly; this is the empirical Bayes remedy known as the moderated t-test.
//!
//! Noise can differ a hundredfold within a suite. So each series is drawn toward what the suite shows
//! for series whose own samples scatter as much as its own.

use std::collections::BTreeMap;

use statrs::{
    distribution::{ContinuousCDF, FisherSnedecor},
    function::gamma::digamma,
};

use super::stats;

/// Fewer series do not show how alike their noise is.
const MIN_SERIES: usize = 8;

/// A series whose variance is this unlikely under the prior is not moderated.
const OUTLIER: f64 = 0.01;

/// What is known of one series' noise.
#[derive(Debug, Clone, Copy)]
pub struct SeriesNoise {
    /// Between its rounds.
    pub variance: f64,
    pub freedom: usize,
    /// The logarithm of the variance within its runs, if they state it.
    pub within_runs: Option<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct NoisePrior {
    /// The degrees of freedom that the prior adds.
    pub freedom: f64,
    /// The logarithm of the variance, for a series whose samples scatter as `usual_within_runs`.
    log_variance: f64,
    usual_within_runs: f64,
    slope: f64,
    /// How many times the expected variance makes an outlier.
    outlying: f64,
}

impl NoisePrior {
    /// Matches the mean and the spread of the variances' logarithms. The prior is for the series that
    /// have `own_freedom` degrees of freedom; those that were settled earlier have fewer.
    pub fn fit(suite: impl Iterator<Item = SeriesNoise>, own_freedom: f64) -> Option<Self> {
        let suite: Vec<_> = suite.filter(|series| series.variance.is_normal()).collect();
        if suite.len() < MIN_SERIES {
            return None;
        }
        let mut errors = BTreeMap::new();
        for SeriesNoise { freedom, .. } in &suite {
            errors
                .entry(*freedom)
                .or_insert_with(|| (log_bias(*freedom as f64), trigamma(*freedom as f64 / 2.0)));
        }
        let usual_within_runs =
            stats::finite(stats::mean(suite.iter().filter_map(|it| it.within_runs))).unwrap_or(0.0);
        let points: Vec<(f64, f64)> = suite
            .iter()
            .map(|series| {
                let x = series.within_runs.map_or(0.0, |own| own - usual_within_runs);
                (x, series.variance.ln() - errors[&series.freedom].0)
            })
            .collect();
        let slope = slope_through(&points);
        let residuals = || points.iter().map(|(x, y)| y - slope * x);

        let sampling_spread = stats::mean(suite.iter().map(|series| errors[&series.freedom].1));
        let true_spread = stats::variance(residuals()) - sampling_spread;
        // The inverse of the trigamma function at x is close to 1/2 + 1/x.
        let fitted = 1.0 + 2.0 / true_spread.max(f64::MIN_POSITIVE);
        // In few rounds a noisy series passes for a quiet one, and all share the machine's luck. So
        // the suite may say little.
        let usual_freedom = stats::mean(suite.iter().map(|series| series.freedom as f64));
        let freedom = fitted.min(own_freedom * usual_freedom / 3.0).min(suite.len() as f64);
        Some(Self {
            freedom,
            log_variance: stats::mean(residuals()) + log_bias(freedom),
            usual_within_runs,
            slope,
            outlying: FisherSnedecor::new(own_freedom, freedom).ok()?.inverse_cdf(1.0 - OUTLIER),
        })
    }

    /// The variance, drawn toward the suite's; none for a series much noisier than its like.
    pub fn moderate(&self, own: SeriesNoise) -> Option<f64> {
        let offset = own.within_runs.map_or(0.0, |own| self.slope * (own - self.usual_within_runs));
        let expected = (self.log_variance + offset).exp();
        let pooled = own.variance * own.freedom as f64 + expected * self.freedom;
        (own.variance <= self.outlying * expected)
            .then(|| pooled / (own.freedom as f64 + self.freedom))
    }
}

/// By least squares, for x that have a mean of zero. Noise between runs grows with that within
/// them, and no faster.
fn slope_through(points: &[(f64, f64)]) -> f64 {
    let squares: f64 = points.iter().map(|(x, _)| x * x).sum();
    if squares < 1e-9 {
        return 0.0;
    }
    (points.iter().map(|(x, y)| x * y).sum::<f64>() / squares).clamp(0.0, 1.0)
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
