//! Summaries of a few numbers. Too few of them give NaN.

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

/// JSON can store no other numbers.
pub fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
