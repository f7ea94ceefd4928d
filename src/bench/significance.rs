//! What the rounds prove about each series: a paired t-test after every round (a "look"), with the
//! chance of a false alarm shared out over the looks and over the suite.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{FIRST_ROUNDS, effect::RoundEffects, prior::NoisePrior, stats::RunningMoments};

/// The chance of any false alarm in a suite that is spent on the look at `max_rounds`, on all
/// looks before it, and on all looks after it.
const AT_LAST_LOOK: f64 = 0.01;
const BEFORE_LAST_LOOK: f64 = 0.004;
const AFTER_LAST_LOOK: f64 = 0.005;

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
    moments: RunningMoments,
    significantly_up: bool,
    significantly_down: bool,
    estimate: Option<EffectEstimate>,
}

/// An estimate for each series. Those with fewer than [`FIRST_ROUNDS`] rounds have none.
pub fn estimate(suite: &[&RoundEffects], max_rounds: u32) -> Vec<Option<EffectEstimate>> {
    let tested = suite.iter().filter(|effects| !effects.repeats_exactly).count().max(1) as f64;
    let longest = suite.iter().map(|effects| effects.by_round.len()).max().unwrap_or(0);
    let mut tests: Vec<SeriesTest> = suite.iter().map(|_| SeriesTest::default()).collect();
    for rounds in 1..=longest {
        let mut present: Vec<_> = (suite.iter().zip(&mut tests))
            .filter(|(effects, _)| rounds <= effects.by_round.len())
            .collect();
        for (effects, series) in &mut present {
            series.moments.add(effects.by_round[rounds - 1]);
        }
        if rounds >= FIRST_ROUNDS as usize {
            let variances = present.iter().map(|(_, series)| series.moments.variance());
            let look = Look::new(rounds, variances, alpha(rounds, max_rounds), tested);
            present.iter_mut().for_each(|(effects, series)| series.update(effects, &look));
        }
    }
    tests.into_iter().map(|series| series.estimate).collect()
}

/// The share of false alarms for the look after so many rounds. Reruns add looks without end, so
/// their shares are a series that sums to one.
fn alpha(rounds: usize, max_rounds: u32) -> f64 {
    let last = max_rounds.max(FIRST_ROUNDS);
    match rounds as f64 - f64::from(last) {
        ..0.0 => BEFORE_LAST_LOOK / f64::from(last - FIRST_ROUNDS),
        0.0 => AT_LAST_LOOK,
        beyond => AFTER_LAST_LOOK / (beyond * (beyond + 1.0)),
    }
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
    fn new(rounds: usize, variances: impl Iterator<Item = f64>, alpha: f64, tested: f64) -> Self {
        let bounds = |freedom| {
            let t = StudentsT::new(0.0, 1.0, freedom).expect("a look has several rounds");
            let [margin, suspicious, critical] =
                [0.025, SUSPICION / tested, alpha / tested].map(|tail| -t.inverse_cdf(tail));
            Bounds { margin, suspicious, critical }
        };
        let freedom = (rounds - 1) as f64;
        let prior = NoisePrior::fit(variances, freedom);
        let with_prior = prior.map(|prior| (prior, bounds(freedom + prior.freedom)));
        Self { rounds, without_prior: bounds(freedom), with_prior }
    }

    fn standard_error(&self, variance: f64) -> (f64, &Bounds) {
        let (variance, bounds) = match &self.with_prior {
            Some((prior, bounds)) if let Some(moderated) = prior.moderate(variance) => {
                (moderated, bounds)
            }
            _ => (variance, &self.without_prior),
        };
        ((variance / self.rounds as f64).sqrt(), bounds)
    }
}

impl SeriesTest {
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
            look.standard_error(variance)
        };
        let critical = error * bounds.critical;
        self.significantly_up |= effect > critical;
        self.significantly_down |= effect < -critical;
        self.estimate = Some(EffectEstimate {
            effect,
            margin: error * bounds.margin,
            critical,
            significant: if effect > 0.0 { self.significantly_up } else { self.significantly_down },
            suspicious: error * bounds.suspicious,
        });
    }
}
