//! A series' change in each round, on a scale on which changes can be averaged.

use itertools::Itertools as _;

use super::{SampleNoise, align::RoundValues, stats};

#[derive(Debug, Clone)]
pub struct RoundEffects {
    pub by_round: Vec<f64>,
    /// Each side has the same value in every round, as instruction counts do.
    pub repeats_exactly: bool,
    /// In each round, the squared scatter of the runs' own samples, if they state it.
    pub sample_variances: Vec<Option<f64>>,
    /// One tick of the timer as an effect. It is zero for a count, and for a fine timer.
    pub tick: f64,
    /// A side has one value in every round, so its rounding does not average out.
    pub has_stuck_side: bool,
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
    /// `suite_tick` is the timer's tick as far as the whole suite shows it.
    pub fn of(paired: &[RoundValues], suite_tick: Option<f64>) -> Self {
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
        let is_stuck = [
            values().map(|(base, _)| base).all_equal(),
            values().map(|(_, head)| head).all_equal(),
        ];
        let tick = tick_of(paired, suite_tick);
        let smaller = base_size.min(head_size);
        Self {
            by_round: values().map(effect).collect(),
            repeats_exactly: is_stuck == [true, true],
            sample_variances: paired.iter().map(sample_variance).collect(),
            tick: if scale == Scale::Ratio {
                (tick / smaller).ln_1p()
            } else {
                (tick / size).min(1e100)
            },
            has_stuck_side: is_stuck.contains(&true),
            scale,
        }
    }

    /// The same rounds in cycles. `clock_effects` has one for each.
    pub fn in_cycles(&self, clock_effects: impl Iterator<Item = f64>) -> Self {
        let by_round = self.by_round.iter().zip(clock_effects).map(|(time, clock)| time + clock);
        Self { by_round: by_round.collect(), repeats_exactly: false, ..self.clone() }
    }

    pub fn mean(&self) -> f64 {
        stats::mean(self.by_round.iter().copied())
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

/// The finest that any of the values shows.
fn tick_of(paired: &[RoundValues], suite_tick: Option<f64>) -> f64 {
    let runs = || paired.iter().flat_map(|both| [both.base, both.head]);
    if runs().any(|run| run.unit.as_str() != "s" || run.noise == SampleNoise::Exact) {
        return 0.0;
    }
    let by_digits = runs().map(|run| run.tick.unwrap_or(0.0)).fold(f64::INFINITY, f64::min);
    by_digits.max(suite_tick.unwrap_or(0.0))
}

fn sample_variance(both: &RoundValues) -> Option<f64> {
    match (both.base.noise, both.head.noise) {
        (SampleNoise::Relative(base), SampleNoise::Relative(head)) => {
            Some(base.powi(2) + head.powi(2))
        }
        _ => None,
    }
}
