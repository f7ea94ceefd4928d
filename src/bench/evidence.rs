//! What the rounds prove about each series, with the error controlled over the whole suite.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{FIRST_ROUNDS, effect::Effects, sample};

const FALSE_ALARMS: f64 = 0.03;

/// A series' mean effect, and how far from the truth it may be.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub effect: f64,
    /// Half the width of the 95% interval.
    pub margin: f64,
    /// An effect larger than this is significant.
    pub critical: f64,
    pub significant: bool,
    /// Unlikely to be noise, though not proven.
    pub suspicious: bool,
}

/// Series with fewer than [`FIRST_ROUNDS`] rounds have no estimate.
pub fn weigh(suite: &[&Effects], max_rounds: u32) -> Vec<Option<Estimate>> {
    let level = FALSE_ALARMS / f64::from(max_rounds.max(1)) / suite.len() as f64;
    suite.iter().map(|effects| estimate(effects, level)).collect()
}

fn estimate(effects: &Effects, level: f64) -> Option<Estimate> {
    let values = || effects.by_round.iter().map(|&(_, effect)| effect);
    let n = effects.by_round.len() as f64;
    let t = StudentsT::new(0.0, 1.0, n - 1.0).ok().filter(|_| n >= FIRST_ROUNDS.into())?;
    let error = if effects.repeats_exactly { 0.0 } else { (sample::variance(values()) / n).sqrt() };
    let effect = sample::mean(values());
    let [margin, critical] = [0.025, level].map(|tail| -t.inverse_cdf(tail) * error);
    let (significant, suspicious) = (effect.abs() > critical, effect.abs() > margin);
    Some(Estimate { effect, margin, critical, significant, suspicious })
}
