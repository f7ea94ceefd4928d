//! The status of a series that both sides have measured.

use super::{
    BetterDirection, Measurement, SampleNoise, SeriesComparison, SeriesStatus,
    align::{AlignedSeries, RoundValues},
    effect::RoundEffects,
    evidence::EffectEstimate,
    sample,
};
use crate::model::BenchRules;

/// A series is unchanged once its interval rules out this many times the threshold.
const RULED_OUT: f64 = 2.0;

/// A series that looks worse by this many times the threshold is not put down to noise.
const ALARMING: f64 = 5.0;

/// With fewer rounds the test is so blunt that a plain slowdown can miss significance.
const AMPLE_ROUNDS: usize = 10;

pub struct MeasuredSeries<'a> {
    track: &'a AlignedSeries<'a>,
    /// Never empty.
    matches: Vec<RoundValues<'a>>,
    pub effects: RoundEffects,
    direction: Option<BetterDirection>,
    base: f64,
    head: f64,
    /// The threshold, or `min_delta` as a fraction of the base if that is more.
    bar: f64,
}

pub struct JudgedSeries {
    pub row: SeriesComparison,
    /// More rounds could change its status.
    pub undecided: bool,
    pub doubt: InconclusiveKind,
    /// The logarithm of how much worse it is.
    pub worsening: Option<f64>,
    pub detectable: Option<f64>,
}

/// What an inconclusive series leaves open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InconclusiveKind {
    None,
    /// It gives no evidence either way.
    Noisy,
    /// It looks worse, in all rounds or in one, and nothing yet shows that to be noise.
    Suspect,
}

/// What the evidence says, before the numbers are added.
struct SeriesFinding {
    status: SeriesStatus,
    undecided: bool,
    doubt: InconclusiveKind,
    detectable: Option<f64>,
}

impl<'a> MeasuredSeries<'a> {
    pub fn new(
        track: &'a AlignedSeries,
        matches: Vec<RoundValues<'a>>,
        rules: &BenchRules,
    ) -> Self {
        let effects = RoundEffects::of(&matches);
        let base = effects.level(matches.iter().map(|both| both.base.value));
        let head = effects.level(matches.iter().map(|both| both.head.value));
        let size = if effects.is_from_zero() { head } else { base }.abs();
        let floor = rules.min_delta.as_ref().and_then(|delta| matches[0].base.unit.measure(delta));
        let floor = floor.and_then(|floor| sample::finite(floor / size)).unwrap_or(0.0);
        let (direction, bar) = (track.direction_by(rules), rules.threshold.0.max(floor));
        Self { track, matches, effects, direction, base, head, bar }
    }

    pub fn judge(
        &self,
        estimate: Option<EffectEstimate>,
        rules: &BenchRules,
        may_go_on: bool,
    ) -> JudgedSeries {
        let effect = sample::mean(self.effects.by_round.iter().copied());
        let change = self.effects.change(effect);
        let mut finding = match &estimate {
            Some(estimate) => self.by_rounds(change, estimate, may_go_on),
            None => self.by_own_noise(change, rules.trust_single_run),
        };
        let worse = self.worse_by(change);
        if finding.doubt == InconclusiveKind::Noisy
            && worse >= ALARMING * rules.threshold.0
            && self.is_past_bar(worse)
        {
            finding.doubt = InconclusiveKind::Suspect;
        }
        let shown = |effect: f64| {
            sample::finite(self.effects.change(effect)).filter(|_| !self.effects.is_from_zero())
        };
        let row = SeriesComparison {
            name: self.track.name.to_string(),
            status: finding.status,
            unit: self.matches[0].base.unit.clone(),
            direction: self.direction,
            base: sample::finite(self.base),
            head: sample::finite(self.head),
            change: shown(effect),
            interval: estimate.and_then(|e| shown(effect - e.margin).zip(shown(effect + e.margin))),
            rounds: self.matches.len(),
            gap: self.track.gap().cloned(),
            mismatch: None,
        };
        let SeriesFinding { undecided, doubt, detectable, .. } = finding;
        let sign = self.direction.filter(|_| self.effects.is_ratio()).map(BetterDirection::sign);
        let worsening = sign.map(|sign| sign * effect);
        JudgedSeries { row, undecided, doubt, worsening, detectable }
    }

    /// Whether the head lacks a value in some round, and the base in none.
    pub fn is_missing_from_head_rounds(&self) -> bool {
        let paired = self.track.matches().count();
        self.track.base.values.len() > paired && self.track.head.values.len() == paired
    }

    fn by_rounds(&self, change: f64, estimate: &EffectEstimate, may_go_on: bool) -> SeriesFinding {
        let ends = [-estimate.margin, estimate.margin].map(|margin| estimate.effect + margin);
        let harmless = |end| self.worse_by(self.effects.change(end)) <= RULED_OUT * self.bar;
        let looks_worse = self.is_past_bar(self.worse_by(change));
        let cleared = !looks_worse && ends.into_iter().all(harmless);
        let moved = self.is_past_bar(change.abs());
        let suspicious = estimate.effect.abs() > estimate.suspicious;
        let is_worse = |end| self.is_past_bar(self.worse_by(self.effects.change(end)));
        let is_plain = self.matches.len() < AMPLE_ROUNDS && ends.into_iter().all(is_worse);
        let noticed = if may_go_on { estimate.suspicious } else { estimate.critical };
        let (status, undecided) = if moved && estimate.significant {
            (self.moved(change), false)
        } else if looks_worse && suspicious && (may_go_on || is_plain) {
            (SeriesStatus::Unconfirmed, true)
        } else if cleared && !moved {
            (SeriesStatus::Same, false)
        } else {
            // A likely improvement is worth another round, too.
            (SeriesStatus::Inconclusive, !cleared || suspicious)
        };
        SeriesFinding {
            status,
            undecided,
            doubt: if status == SeriesStatus::Inconclusive && !cleared {
                InconclusiveKind::Noisy
            } else {
                InconclusiveKind::None
            },
            detectable: Some(self.effects.change(noticed).max(self.bar)),
        }
    }

    /// With too few rounds, the scatter of a run's own samples is all there is. It understates
    /// the scatter between runs, so it can clear a series but convicts only if it is trusted.
    fn by_own_noise(&self, change: f64, trusted: bool) -> SeriesFinding {
        let runs = || self.matches.iter().flat_map(|both| [both.base, both.head]);
        let noise = runs().filter_map(relative_noise).reduce(f64::max);
        let trusted = trusted || runs().all(|run| run.noise == SampleNoise::Exact);
        let too_few = runs().any(|run| run.noise == SampleNoise::TooFewSamples);
        let looks_worse = self.is_past_bar(self.worse_by(change));
        // Two rounds that swing opposite ways can average to nothing, and that clears nothing.
        let alarms = |&effect: &f64| {
            let worse = self.worse_by(self.effects.change(effect));
            worse > RULED_OUT * self.bar && noise.is_none_or(|noise| worse > noise)
        };
        let is_disputed = !looks_worse && self.effects.by_round.iter().any(alarms);
        let status = if too_few || is_disputed {
            SeriesStatus::Inconclusive
        } else if !self.is_past_bar(change.abs()) {
            SeriesStatus::Same
        } else if noise.is_some_and(|noise| change.abs() <= noise) {
            SeriesStatus::Inconclusive
        } else if looks_worse && !trusted && self.direction.is_some() {
            SeriesStatus::Unconfirmed
        } else {
            self.moved(change)
        };
        SeriesFinding {
            status,
            undecided: matches!(status, SeriesStatus::Unconfirmed | SeriesStatus::Inconclusive)
                || (status == SeriesStatus::Changed && !trusted),
            doubt: match status {
                SeriesStatus::Inconclusive if is_disputed || (too_few && looks_worse) => {
                    InconclusiveKind::Suspect
                }
                SeriesStatus::Inconclusive => InconclusiveKind::Noisy,
                _ => InconclusiveKind::None,
            },
            detectable: noise.map(|noise| noise.max(self.bar)),
        }
    }

    fn moved(&self, change: f64) -> SeriesStatus {
        match self.direction {
            None => SeriesStatus::Changed,
            Some(_) if self.worse_by(change) > 0.0 => SeriesStatus::Regressed,
            Some(_) => SeriesStatus::Improved,
        }
    }

    /// Without a direction, either way may be the worse.
    fn worse_by(&self, change: f64) -> f64 {
        self.direction.map_or(change.abs(), |direction| direction.sign() * change)
    }

    /// Rounding must not push a change of exactly the threshold past it.
    fn is_past_bar(&self, size: f64) -> bool {
        size > self.bar + 1e-12
    }
}

fn relative_noise(run: &Measurement) -> Option<f64> {
    match run.noise {
        SampleNoise::Relative(noise) => Some(noise),
        SampleNoise::Exact => Some(0.0),
        SampleNoise::Unstated | SampleNoise::TooFewSamples => None,
    }
}
