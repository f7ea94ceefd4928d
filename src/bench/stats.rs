//! Summary statistics. Each is NaN if there are too few values.

use statrs::statistics::Statistics;

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    match sorted.len() {
        0 => f64::NAN,
        n => sorted[(n - 1) / 2].midpoint(sorted[n / 2]),
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    Statistics::mean(values.into_iter())
}

pub fn variance(values: impl IntoIterator<Item = f64>) -> f64 {
    Statistics::variance(values.into_iter())
}

/// `None` for NaN and infinity, which JSON cannot store.
pub fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// A running mean and variance. Equal values give a variance of exactly zero.
#[derive(Debug, Default)]
pub struct RunningMoments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl RunningMoments {
    pub fn add(&mut self, value: f64) {
        let step = value - self.mean;
        self.count += 1.0;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }

    pub fn mean(&self) -> f64 {
        self.mean
    }

    pub fn variance(&self) -> f64 {
        self.squares / (self.count - 1.0)
    }
}
