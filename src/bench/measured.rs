//! The status of a series that both sides have measured.

use super::{
    BetterDirection, Measurement, SampleNoise, SeriesComparison, SeriesStatus,
    align::{AlignedSeries, RoundValues},
    effect::RoundEffects,
    significance::EffectEstimate,
    stats,
};
use crate::model::BenchRules;

/// A series is unchanged once its interval rules out this many times the threshold.
const RULED_OUT: f64 = 2.0;

/// A series that looks worse by this many times the threshold is not put down to noise.
const ALARMING: f64 = 5.0;

/// With fewer rounds the test is so blunt that a plain slowdown can miss significance.
const AMPLE_ROUNDS: usize = 10;

pub struct MeasuredSeries<'a> {
    series: &'a AlignedSeries<'a>,
    /// The rounds in which both sides have comparable values. Never empty.
    paired: Vec<RoundValues<'a>>,
    pub effects: RoundEffects,
    direction: Option<BetterDirection>,
    base: f64,
    head: f64,
    /// The threshold, or `min_delta` as a fraction of the base if that is more.
    min_change: f64,
}

pub struct JudgedSeries {
    pub row: SeriesComparison,
    /// Whether more rounds could change the status.
    pub undecided: bool,
    pub doubt: InconclusiveKind,
    /// The logarithm of how much worse the head is.
    pub worsening: Option<f64>,
    pub detectable: Option<f64>,
}

/// What an inconclusive series leaves open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InconclusiveKind {
    None,
    /// The rounds give no evidence either way.
    Noisy,
    /// The head looks worse, in all rounds or in one, and nothing yet shows that to be noise.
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
        series: &'a AlignedSeries,
        paired: Vec<RoundValues<'a>>,
        rules: &BenchRules,
    ) -> Self {
        let effects = RoundEffects::of(&paired);
        let base = effects.level(paired.iter().map(|both| both.base.value));
        let head = effects.level(paired.iter().map(|both| both.head.value));
        let size = if effects.is_from_zero() { head } else { base }.abs();
        let floor = rules.min_delta.as_ref().and_then(|delta| paired[0].base.unit.measure(delta));
        let floor = floor.and_then(|floor| stats::finite(floor / size)).unwrap_or(0.0);
        let direction = series.direction_by(rules);
        let min_change = rules.threshold.0.max(floor);
        Self { series, paired, effects, direction, base, head, min_change }
    }

    pub fn judge(
        &self,
        estimate: Option<EffectEstimate>,
        rules: &BenchRules,
        has_rounds_left: bool,
    ) -> JudgedSeries {
        let effect = stats::mean(self.effects.by_round.iter().copied());
        let change = self.effects.change(effect);
        let mut finding = match &estimate {
            Some(estimate) => self.by_rounds(change, estimate, has_rounds_left),
            None => self.by_own_noise(change, rules.trust_single_run),
        };
        let worse = self.worse_by(change);
        if finding.doubt == InconclusiveKind::Noisy
            && worse >= ALARMING * rules.threshold.0
            && self.exceeds_min_change(worse)
        {
            finding.doubt = InconclusiveKind::Suspect;
        }
        let shown = |effect: f64| {
            if self.effects.is_from_zero() {
                None
            } else {
                stats::finite(self.effects.change(effect))
            }
        };
        let row = SeriesComparison {
            name: self.series.name.to_string(),
            status: finding.status,
            unit: self.paired[0].base.unit.clone(),
            direction: self.direction,
            base: stats::finite(self.base),
            head: stats::finite(self.head),
            change: shown(effect),
            interval: estimate.and_then(|e| shown(effect - e.margin).zip(shown(effect + e.margin))),
            rounds: self.paired.len(),
            gap: self.series.gap().cloned(),
            mismatch: None,
        };
        let SeriesFinding { undecided, doubt, detectable, .. } = finding;
        let worsening = match self.direction {
            Some(direction) if self.effects.is_ratio() => Some(direction.sign() * effect),
            _ => None,
        };
        JudgedSeries { row, undecided, doubt, worsening, detectable }
    }

    /// Whether the head lacks a value in some round, and the base in none.
    pub fn is_missing_from_head_rounds(&self) -> bool {
        let paired = self.series.paired().count();
        self.series.base.values.len() > paired && self.series.head.values.len() == paired
    }

    fn by_rounds(
        &self,
        change: f64,
        estimate: &EffectEstimate,
        has_rounds_left: bool,
    ) -> SeriesFinding {
        let ends = [-estimate.margin, estimate.margin].map(|margin| estimate.effect + margin);
        let harmless = |end| self.worse_by(self.effects.change(end)) <= RULED_OUT * self.min_change;
        let looks_worse = self.exceeds_min_change(self.worse_by(change));
        let cleared = !looks_worse && ends.into_iter().all(harmless);
        let moved = self.exceeds_min_change(change.abs());
        let suspicious = estimate.effect.abs() > estimate.suspicious;
        let is_worse = |end| self.exceeds_min_change(self.worse_by(self.effects.change(end)));
        let is_plain = self.paired.len() < AMPLE_ROUNDS && ends.into_iter().all(is_worse);
        let noticed = if has_rounds_left { estimate.suspicious } else { estimate.critical };
        let (status, undecided) = if moved && estimate.significant {
            (self.moved(change), false)
        } else if looks_worse && suspicious && (has_rounds_left || is_plain) {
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
            detectable: Some(self.effects.change(noticed).max(self.min_change)),
        }
    }

    /// With too few rounds, the scatter of a run's own samples is all there is. It understates
    /// the scatter between runs, so it can clear a series but shows a regression only if `trusted`.
    fn by_own_noise(&self, change: f64, trusted: bool) -> SeriesFinding {
        let runs = || self.paired.iter().flat_map(|both| [both.base, both.head]);
        let noise = runs().filter_map(relative_noise).reduce(f64::max);
        let trusted = trusted || runs().all(|run| run.noise == SampleNoise::Exact);
        let too_few = runs().any(|run| run.noise == SampleNoise::TooFewSamples);
        let looks_worse = self.exceeds_min_change(self.worse_by(change));
        // Two rounds that swing opposite ways can average to nothing, and that clears nothing.
        let alarms = |&effect: &f64| {
            let worse = self.worse_by(self.effects.change(effect));
            worse > RULED_OUT * self.min_change && noise.is_none_or(|noise| worse > noise)
        };
        let is_disputed = !looks_worse && self.effects.by_round.iter().any(alarms);
        let status = if too_few || is_disputed {
            SeriesStatus::Inconclusive
        } else if !self.exceeds_min_change(change.abs()) {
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
            detectable: noise.map(|noise| noise.max(self.min_change)),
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
    fn exceeds_min_change(&self, size: f64) -> bool {
        size > self.min_change + 1e-12
    }
}

fn relative_noise(run: &Measurement) -> Option<f64> {
    match run.noise {
        SampleNoise::Relative(noise) => Some(noise),
        SampleNoise::Exact => Some(0.0),
        SampleNoise::Unstated | SampleNoise::TooFewSamples => None,
    }
}
