//! A series' change in each round, on a scale on which changes can be averaged.

use super::{align::RoundValues, stats};

#[derive(Debug)]
pub struct RoundEffects {
    pub by_round: Vec<f64>,
    /// Each side has the same value in every round, as instruction counts do.
    pub repeats_exactly: bool,
    scale: Scale,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Scale {
    /// The logarithm of head / base.
    Ratio,
    /// Head − base as a fraction of the base's size: a zero or a negative value has no logarithm.
    Difference,
    /// Head − base as a fraction of the head's size.
    FromZero,
}

impl RoundEffects {
    pub fn of(paired: &[RoundValues]) -> Self {
        let values = || paired.iter().map(|both| (both.base.value, both.head.value));
        let base_size = stats::mean(values().map(|(base, _)| base.abs()));
        let head_size = stats::mean(values().map(|(_, head)| head.abs()));
        let (scale, size) = if values().all(|(base, head)| base > 0.0 && head > 0.0) {
            (Scale::Ratio, 1.0)
        } else if base_size > 0.0 || head_size == 0.0 {
            (Scale::Difference, base_size.max(f64::MIN_POSITIVE))
        } else {
            (Scale::FromZero, head_size)
        };
        let effect = |(base, head): (f64, f64)| match scale {
            Scale::Ratio => head.ln() - base.ln(),
            // The bound keeps the squares of absurd values finite.
            _ => (head / size - base / size).clamp(-1e100, 1e100),
        };
        Self {
            by_round: values().map(effect).collect(),
            repeats_exactly: values().zip(values().skip(1)).all(|(one, next)| one == next),
            scale,
        }
    }

    pub fn is_ratio(&self) -> bool {
        self.scale == Scale::Ratio
    }

    pub fn is_from_zero(&self) -> bool {
        self.scale == Scale::FromZero
    }

    /// An effect as head / base − 1.
    pub fn change(&self, effect: f64) -> f64 {
        if self.is_ratio() { effect.exp_m1() } else { effect }
    }

    /// One value for a side's rounds, such that the two sides' values differ by the mean effect.
    pub fn level(&self, values: impl Iterator<Item = f64> + Clone) -> f64 {
        let first = values.clone().next().unwrap_or(f64::NAN);
        if self.is_ratio() {
            first * stats::mean(values.map(|value| value.ln() - first.ln())).exp()
        } else {
            stats::mean(values)
        }
    }
}
