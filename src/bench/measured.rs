//! The status of a series that both sides have measured.

use super::{
    BetterDirection, ClockNote, FIRST_ROUNDS, Measurement, RoundPair, SampleNoise,
    SeriesComparison, SeriesStatus,
    align::{AlignedSeries, RoundValues},
    clocks::{self, ClockedRounds},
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
    /// With those that its clocks have set aside.
    rounds_measured: usize,
    /// A round has left it out on request.
    pub was_spared: bool,
    /// Only if the sides' clocks differed in most rounds.
    pub in_cycles: Option<RoundEffects>,
    clock_note: Option<ClockNote>,
}

/// What the rules allow a series.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RoundsLeft {
    Any,
    /// More rounds only if it is a likely slowdown.
    ToFollowUp,
    None,
}

pub struct JudgedSeries {
    pub row: SeriesComparison,
    /// Whether more rounds could change the status, and the rules allow them.
    pub undecided: bool,
    pub looks_worse: bool,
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
        pairs: &[RoundPair],
        suite_tick: Option<f64>,
        rules: &BenchRules,
    ) -> Self {
        let rounds_measured = paired.len();
        let was_spared = pairs.iter().enumerate().any(|(round, pair)| {
            !pair.head.had_to_measure(series.name_in_file()) && !series.has_value_in(round)
        });
        let ClockedRounds { rounds: paired, are_unlike, note } =
            clocks::sort_out(paired, rules.threshold.0);
        let effects = RoundEffects::of(&paired, suite_tick);
        let in_cycles =
            are_unlike.then(|| effects.in_cycles(paired.iter().map(clocks::clock_effect)));
        let base = effects.level(paired.iter().map(|both| both.base.value));
        let head = effects.level(paired.iter().map(|both| both.head.value));
        let size = if effects.is_from_zero() { head } else { base }.abs();
        let floor = rules.min_delta.as_ref().and_then(|delta| paired[0].base.unit.measure(delta));
        let floor = floor.and_then(|floor| stats::finite(floor / size)).unwrap_or(0.0);
        let direction = series.direction_by(rules);
        let min_change = rules.threshold.0.max(floor);
        Self {
            series,
            paired,
            effects,
            direction,
            base,
            head,
            min_change,
            rounds_measured,
            was_spared,
            in_cycles,
            clock_note: note,
        }
    }

    pub fn rounds_measured(&self) -> usize {
        self.rounds_measured
    }

    /// With those that only one side has measured.
    pub fn rounds_paid_for(&self) -> usize {
        self.series.base.values.len().max(self.series.head.values.len())
    }

    pub fn name_in_file(&self) -> &str {
        self.series.name_in_file()
    }

    /// The estimates are those of `effects` and of `in_cycles`.
    pub fn judge(
        &self,
        [estimate, in_cycles]: [Option<EffectEstimate>; 2],
        rules: &BenchRules,
        rounds_left: RoundsLeft,
    ) -> JudgedSeries {
        let effect = self.effects.mean();
        let change = self.effects.change(effect);
        let mut finding = match &estimate {
            Some(estimate) => {
                self.by_rounds(change, estimate, rounds_left == RoundsLeft::Any, rules)
            }
            None => self.by_own_noise(change, rules.trust_single_run),
        };
        let is_in_doubt = self.weigh_clocks(change, in_cycles, &mut finding);
        let looks_worse = is_in_doubt || self.exceeds_min_change(self.worse_by(change));
        finding.undecided &= match rounds_left {
            RoundsLeft::Any => true,
            RoundsLeft::ToFollowUp => looks_worse,
            RoundsLeft::None => false,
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
        let rounding = if self.effects.has_stuck_side { self.effects.tick } else { 0.0 };
        let margin = estimate.map(|estimate| estimate.margin.max(rounding));
        let row = SeriesComparison {
            name: self.series.name.to_string(),
            status: finding.status,
            unit: self.paired[0].base.unit.clone(),
            direction: self.direction,
            base: stats::finite(self.base),
            head: stats::finite(self.head),
            change: shown(effect),
            interval: margin.and_then(|margin| shown(effect - margin).zip(shown(effect + margin))),
            rounds: self.paired.len(),
            gap: self.series.gap().cloned(),
            mismatch: None,
            clock: self.clock_note.clone(),
            values: self.paired.iter().map(|both| (both.base.value, both.head.value)).collect(),
        };
        let SeriesFinding { undecided, doubt, detectable, .. } = finding;
        let worsening = match self.direction {
            Some(direction) if self.effects.is_ratio() => Some(direction.sign() * effect),
            _ => None,
        };
        JudgedSeries { row, undecided, looks_worse, doubt, worsening, detectable }
    }

    /// Whether the head lacks a value in some round, and the base hardly as often.
    pub fn is_missing_from_head_rounds(&self) -> bool {
        let paired = self.series.paired().count();
        self.series.base.values.len() - paired > 3 * (self.series.head.values.len() - paired)
    }

    /// Where the clocks differed, a change counts only if time and cycles both show it. Says whether
    /// they leave a slowdown open, which then neither passes nor fails.
    fn weigh_clocks(
        &self,
        change: f64,
        estimate: Option<EffectEstimate>,
        finding: &mut SeriesFinding,
    ) -> bool {
        // The rounds that were set aside are made up for.
        finding.undecided |= self.paired.len() < self.rounds_measured.min(FIRST_ROUNDS as usize);
        let Some(in_cycles) = &self.in_cycles else { return false };
        let in_cycles = in_cycles.change(in_cycles.mean());
        let [is_slower, takes_more_cycles] =
            [change, in_cycles].map(|it| self.exceeds_min_change(self.worse_by(it)));
        // Clocks that wander blur the time, but only a higher clock on the head adds cycles.
        let holds_in_time = finding.status == SeriesStatus::Regressed
            || (is_slower && !self.exceeds_min_change(in_cycles - change));
        let is_proven =
            holds_in_time && takes_more_cycles && estimate.is_some_and(|it| it.significant);
        if is_slower || takes_more_cycles {
            finding.status =
                if is_proven { SeriesStatus::Regressed } else { SeriesStatus::Unconfirmed };
            finding.undecided = !is_proven;
            finding.doubt = InconclusiveKind::None;
            return !is_proven;
        }
        if finding.status == SeriesStatus::Improved && !self.exceeds_min_change(in_cycles.abs()) {
            finding.status = SeriesStatus::Inconclusive;
        }
        false
    }

    fn by_rounds(
        &self,
        change: f64,
        estimate: &EffectEstimate,
        has_rounds_left: bool,
        rules: &BenchRules,
    ) -> SeriesFinding {
        let ends = [-estimate.margin, estimate.margin].map(|margin| estimate.effect + margin);
        let harmless = |end| self.worse_by(self.effects.change(end)) <= RULED_OUT * self.min_change;
        let looks_worse = self.exceeds_min_change(self.worse_by(change));
        let cleared = !looks_worse && ends.into_iter().all(harmless);
        let moved = self.exceeds_min_change(change.abs());
        let suspicious = estimate.effect.abs() > estimate.suspicious;
        let is_worse = |end| self.exceeds_min_change(self.worse_by(self.effects.change(end)));
        let was_followed_up = self.paired.len() > rules.max_rounds as usize;
        let is_plain =
            (self.paired.len() < AMPLE_ROUNDS || was_followed_up) && ends.into_iter().all(is_worse);
        // A series that was spared would have gone on, had it been suspicious.
        let noticed = if has_rounds_left || self.was_spared {
            estimate.suspicious
        } else {
            estimate.critical
        };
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
        let tick = self.effects.change(self.effects.tick) * (1.0 + 1e-9);
        let coarse = (tick > self.min_change).then_some(tick);
        let noise = runs().filter_map(relative_noise).chain(coarse).reduce(f64::max);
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
