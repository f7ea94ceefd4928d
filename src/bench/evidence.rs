//! What the rounds prove about each series: a paired t-test at every look, with the chance of a
//! false alarm shared out over the looks and over the suite.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{FIRST_ROUNDS, effect::RoundEffects, prior::NoisePrior, sample::RunningMoments};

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
    /// At this look or an earlier one, so that further rounds cannot outwait a finding.
    pub significant: bool,
    /// A larger effect is unlikely to be noise, though not proven.
    pub suspicious: f64,
}

/// A series as the looks so far have seen it.
#[derive(Default)]
struct Progress {
    moments: RunningMoments,
    significantly_up: bool,
    significantly_down: bool,
    estimate: Option<EffectEstimate>,
}

/// Series with fewer than [`FIRST_ROUNDS`] rounds have no estimate.
pub fn weigh(suite: &[&RoundEffects], max_rounds: u32) -> Vec<Option<EffectEstimate>> {
    let tested = suite.iter().filter(|effects| !effects.repeats_exactly).count().max(1) as f64;
    let longest = suite.iter().map(|effects| effects.by_round.len()).max().unwrap_or(0);
    let mut progress: Vec<Progress> = suite.iter().map(|_| Progress::default()).collect();
    for rounds in 1..=longest {
        let mut present: Vec<_> = (suite.iter().zip(&mut progress))
            .filter(|(effects, _)| rounds <= effects.by_round.len())
            .collect();
        for (effects, series) in &mut present {
            series.moments.add(effects.by_round[rounds - 1]);
        }
        if rounds >= FIRST_ROUNDS as usize {
            let variances = present.iter().map(|(_, series)| series.moments.variance());
            let look = Look::new(rounds, variances, chance(rounds, max_rounds), tested);
            present.iter_mut().for_each(|(effects, series)| series.see(effects, &look));
        }
    }
    progress.into_iter().map(|series| series.estimate).collect()
}

/// The share of false alarms for the look after so many rounds. Reruns add looks without end, so
/// their shares are a series that sums to one.
fn chance(rounds: usize, max_rounds: u32) -> f64 {
    let last = max_rounds.max(FIRST_ROUNDS);
    match rounds as f64 - f64::from(last) {
        ..0.0 => BEFORE_LAST_LOOK / f64::from(last - FIRST_ROUNDS),
        0.0 => AT_LAST_LOOK,
        beyond => AFTER_LAST_LOOK / (beyond * (beyond + 1.0)),
    }
}

struct Look {
    rounds: usize,
    alone: Bounds,
    with_prior: Option<(NoisePrior, Bounds)>,
}

/// In standard errors.
struct Bounds {
    margin: f64,
    suspicious: f64,
    critical: f64,
}

impl Look {
    fn new(rounds: usize, variances: impl Iterator<Item = f64>, chance: f64, tested: f64) -> Self {
        let bounds = |freedom| {
            let t = StudentsT::new(0.0, 1.0, freedom).expect("a look has several rounds");
            let [margin, suspicious, critical] =
                [0.025, SUSPICION / tested, chance / tested].map(|tail| -t.inverse_cdf(tail));
            Bounds { margin, suspicious, critical }
        };
        let freedom = (rounds - 1) as f64;
        let prior = NoisePrior::fit(variances, freedom);
        let with_prior = prior.map(|prior| (prior, bounds(freedom + prior.freedom)));
        Self { rounds, alone: bounds(freedom), with_prior }
    }

    fn standard_error(&self, variance: f64) -> (f64, &Bounds) {
        let moderated = self.with_prior.as_ref();
        let (variance, bounds) = moderated
            .and_then(|(prior, bounds)| Some((prior.moderate(variance)?, bounds)))
            .unwrap_or((variance, &self.alone));
        ((variance / self.rounds as f64).sqrt(), bounds)
    }
}

impl Progress {
    fn see(&mut self, effects: &RoundEffects, look: &Look) {
        let (effect, variance) = (self.moments.mean(), self.moments.variance());
        // A coarse timer can repeat itself by chance; later rounds have shown that it did.
        if variance == 0.0 && look.rounds < effects.by_round.len() {
            return;
        }
        let (error, bounds) = match effects.repeats_exactly {
            true => (0.0, &look.alone),
            false => look.standard_error(variance),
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
