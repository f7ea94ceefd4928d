//! What the rounds prove about each series: a paired t-test after every round (a "look"), with the
//! chance of a false alarm shared out over the looks and over the suite.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{
    comparison::{FIRST_ROUNDS, most_rounds},
    effect::RoundEffects,
    prior::{NoisePrior, SeriesNoise},
    stats::{self, RunningMoments},
};
use crate::model::BenchRules;

/// The chance of any false alarm in a suite that is spent on all looks before `max_rounds`, on the
/// look at it, on those that follow likely slowdowns up, and on all that reruns add beyond them.
const BEFORE_MAX_ROUNDS: f64 = 0.004;
const AT_MAX_ROUNDS: f64 = 0.01;
const IN_FOLLOW_UP: f64 = 0.005;
const AFTER_FOLLOW_UP: f64 = 0.001;

/// The chance that noise alone makes some series of a suite suspicious.
const SUSPICION: f64 = 0.05;

/// A series' mean effect, and how far from the truth it may be.
#[derive(Debug, Clone, Copy)]
pub struct EffectEstimate {
    pub effect: f64,
    /// Half the width of the 95% interval.
    pub margin: f64,
    /// A larger effect would be significant at this look.
    pub critical: f64,
    /// Whether the effect was significant at this look or an earlier one. Later rounds cannot undo that.
    pub significant: bool,
    /// A larger effect is unlikely to be noise, though not proven.
    pub suspicious: f64,
}

/// A series as the looks so far have seen it.
#[derive(Default)]
struct SeriesTest {
    rounds: usize,
    moments: RunningMoments,
    /// Of the variances that its runs state for their own samples.
    within_runs: RunningMoments,
    significantly_up: bool,
    significantly_down: bool,
    estimate: Option<EffectEstimate>,
}

/// An estimate for each series. Those with fewer than [`FIRST_ROUNDS`] rounds have none.
pub fn estimate(suite: &[&RoundEffects], rules: &BenchRules) -> Vec<Option<EffectEstimate>> {
    let tested = suite.iter().filter(|effects| !effects.repeats_exactly).count().max(1) as f64;
    let longest = suite.iter().map(|effects| effects.by_round.len()).max().unwrap_or(0);
    let mut tests: Vec<SeriesTest> = suite.iter().map(|_| SeriesTest::default()).collect();
    for rounds in 1..=longest {
        for (effects, series) in suite.iter().zip(&mut tests) {
            series.add_round(effects);
        }
        if rounds < FIRST_ROUNDS as usize {
            continue;
        }
        let noises = tests
            .iter()
            .filter(|series| series.rounds >= FIRST_ROUNDS as usize)
            .map(SeriesTest::noise);
        let look = Look::new(rounds, noises, alpha(rounds, rules), tested);
        for (effects, series) in suite.iter().zip(&mut tests) {
            if series.rounds == rounds {
                series.update(effects, &look);
            }
        }
    }
    tests.into_iter().map(|series| series.estimate).collect()
}

/// The share of false alarms for the look after so many rounds. Reruns add looks without end, so
/// their shares are a series that sums to one.
fn alpha(rounds: usize, rules: &BenchRules) -> f64 {
    let rounds = rounds as f64;
    let max = f64::from(rules.max_rounds.max(FIRST_ROUNDS));
    let last = f64::from(most_rounds(rules)).max(max);
    if rounds < max {
        return BEFORE_MAX_ROUNDS / (max - f64::from(FIRST_ROUNDS));
    }
    if rounds == max {
        return AT_MAX_ROUNDS;
    }
    if rounds <= last {
        return IN_FOLLOW_UP / (last - max);
    }
    AFTER_FOLLOW_UP / ((rounds - last) * (rounds - last + 1.0))
}

struct Look {
    rounds: usize,
    without_prior: Bounds,
    with_prior: Option<(NoisePrior, Bounds)>,
}

/// The limits of an [`EffectEstimate`], in standard errors.
struct Bounds {
    margin: f64,
    suspicious: f64,
    critical: f64,
}

impl Look {
    fn new(
        rounds: usize,
        noises: impl Iterator<Item = SeriesNoise>,
        alpha: f64,
        tested: f64,
    ) -> Self {
        let bounds = |freedom| {
            let t = StudentsT::new(0.0, 1.0, freedom).expect("a look has several rounds");
            let [margin, suspicious, critical] =
                [0.025, SUSPICION / tested, alpha / tested].map(|tail| -t.inverse_cdf(tail));
            Bounds { margin, suspicious, critical }
        };
        let freedom = (rounds - 1) as f64;
        let prior = NoisePrior::fit(noises, freedom);
        let with_prior = prior.map(|prior| (prior, bounds(freedom + prior.freedom)));
        Self { rounds, without_prior: bounds(freedom), with_prior }
    }

    fn standard_error(&self, noise: SeriesNoise, tick: f64) -> (f64, &Bounds) {
        let (variance, bounds) = match &self.with_prior {
            Some((prior, bounds)) if let Some(moderated) = prior.moderate(noise) => {
                (moderated, bounds)
            }
            _ => (noise.variance, &self.without_prior),
        };
        // Each side is rounded, by up to half a tick either way.
        let of_rounding = tick * tick / 6.0;
        ((variance.max(of_rounding) / self.rounds as f64).sqrt(), bounds)
    }
}

impl SeriesTest {
    fn add_round(&mut self, effects: &RoundEffects) {
        let Some(effect) = effects.by_round.get(self.rounds) else { return };
        self.moments.add(*effect);
        if let Some(variance) = effects.sample_variances[self.rounds] {
            self.within_runs.add(variance);
        }
        self.rounds += 1;
    }

    fn noise(&self) -> SeriesNoise {
        SeriesNoise {
            variance: self.moments.variance(),
            freedom: self.rounds - 1,
            within_runs: stats::finite(self.within_runs.mean().ln()),
        }
    }

    fn update(&mut self, effects: &RoundEffects, look: &Look) {
        let effect = self.moments.mean();
        let variance = self.moments.variance();
        // A coarse timer can repeat itself by chance; later rounds have shown that it did.
        if variance == 0.0 && look.rounds < effects.by_round.len() {
            return;
        }
        let (error, bounds) = if effects.repeats_exactly {
            (0.0, &look.without_prior)
        } else {
            look.standard_error(self.noise(), effects.tick)
        };
        // Rounding must not push a change of exactly one tick past it.
        let least = if effects.has_stuck_side { effects.tick * (1.0 + 1e-9) } else { 0.0 };
        let critical = (error * bounds.critical).max(least);
        self.significantly_up |= effect > critical;
        self.significantly_down |= effect < -critical;
        self.estimate = Some(EffectEstimate {
            effect,
            margin: error * bounds.margin,
            critical,
            significant: if effect > 0.0 { self.significantly_up } else { self.significantly_down },
            suspicious: (error * bounds.suspicious).max(least),
        });
    }
}
