//! Finds steps and drifts in one series' values. The scan never looks ahead, so a later point undoes no alert.

use super::level::{distance, fits_a_line_better, median, noise};

/// The fewest points in which a step can be confirmed.
pub const MIN_POINTS: usize = MIN_BASELINE + 2;
/// How many points must precede the first that is compared.
const MIN_BASELINE: usize = 4;

const MAX_BASELINE: usize = 30;
const NOISE_WINDOW: usize = 40;
/// How many neighbouring points give the level at one time.
pub(super) const LEVEL_POINTS: usize = 5;

/// How many standard deviations a point must lie from the baseline.
const DEVIATIONS: f64 = 3.0;

/// How many points before the two that prove a step may turn out to belong to it.
const LOOK_BACK: usize = 2;

/// Drift is the distance between the first and the last few points of a level.
const DRIFT_ENDS: usize = 7;

/// Drifts that are found within this many points of each other are one.
const DRIFT_PAUSE: usize = 60;

/// The least that counts as a change.
#[derive(Debug, Clone, Copy)]
pub(super) struct MinChange {
    /// The relative change, as a difference of logarithms.
    pub relative: f64,
    pub absolute: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ShiftShape {
    Step,
    Drift,
    /// Only the last point stands out.
    Suspect,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct LevelShift {
    pub shape: ShiftShape,
    /// The first point at the new level. Never 0.
    pub first: usize,
    pub confirmed: usize,
    pub before: f64,
    pub after: f64,
}

impl LevelShift {
    pub fn rises(&self) -> bool {
        self.after > self.before
    }
}

pub(super) struct LevelScan<'a> {
    values: &'a [f64],
    min_change: MinChange,
    /// How many leading values are releases. They are the baseline only until there are enough nightly points.
    releases: usize,
    /// Each value's distance from the one before; NaN at a step, which is no noise.
    jumps: Vec<f64>,
    /// Where the current level starts.
    start: usize,
    /// The level's start, and its median there.
    anchor: Option<(usize, f64)>,
    pub shifts: Vec<LevelShift>,
}

impl<'a> LevelScan<'a> {
    pub fn run(values: &'a [f64], releases: usize, min_change: MinChange) -> Self {
        let jumps = values.windows(2).map(|pair| distance(pair[0], pair[1]).abs());
        let jumps = [f64::NAN].into_iter().chain(jumps).collect();
        let mut scan = Self {
            values,
            min_change,
            releases,
            jumps,
            start: 0,
            anchor: None,
            shifts: Vec::new(),
        };
        let mut suspect = None;
        for at in MIN_BASELINE..values.len() {
            suspect = scan.visit(at, suspect);
        }
        scan.shifts.extend(suspect);
        scan
    }

    /// The level now, from its last few points.
    pub fn level(&self) -> f64 {
        median(&self.values[self.start.max(self.values.len().saturating_sub(LEVEL_POINTS))..])
    }

    /// The smallest change that the next points could show, as a fraction, if there is enough history.
    pub fn detectable(&self) -> Option<f64> {
        if self.values.len() < MIN_POINTS {
            return None;
        }
        let relative = self.limit(self.values.len()).exp_m1();
        let level = self.level().abs();
        let least =
            if level > 0.0 { relative.max(self.min_change.absolute / level) } else { relative };
        Some(least.min(f64::MAX))
    }

    /// Returns the point as a suspect if it stands out and has no earlier one to confirm.
    fn visit(&mut self, at: usize, suspect: Option<LevelShift>) -> Option<LevelShift> {
        let end = suspect.map_or(at, |suspect| suspect.first);
        let value = self.values[at];
        let before = median(&self.values[self.baseline_start(end)..end]);
        if !self.differs(before, value, || self.limit(end)) {
            self.look_for_drift(at);
            return None;
        }
        let alone = LevelShift {
            shape: ShiftShape::Suspect,
            first: at,
            confirmed: at,
            before,
            after: value,
        };
        match suspect.filter(|suspect| suspect.rises() == alone.rises()) {
            // A small spike on the eve of a large step is not its start.
            Some(suspect) if !self.is_dwarfed(&suspect, value) => {
                self.confirm(LevelShift {
                    confirmed: at,
                    after: suspect.after.midpoint(value),
                    ..suspect
                });
                None
            }
            _ => Some(alone),
        }
    }

    fn is_dwarfed(&self, suspect: &LevelShift, next: f64) -> bool {
        3.0 * distance(suspect.before, suspect.after).abs() < distance(suspect.before, next).abs()
    }

    fn confirm(&mut self, mut shift: LevelShift) {
        let from = self.baseline_start(shift.first);
        let is_new_level = |value: f64| (value - shift.after).abs() < (value - shift.before).abs();
        let earlier = (from + 2..shift.first).rev().take(LOOK_BACK);
        let first = earlier.take_while(|&at| is_new_level(self.values[at])).last();
        let first = first.unwrap_or(shift.first);
        let eve_start = from.max(first.saturating_sub(LEVEL_POINTS));
        let eve = self.level_on_the_eve(&shift, &self.values[eve_start..first]);
        let is_slope_from =
            |from| fits_a_line_better(&self.values[from..=shift.confirmed], first - from);
        // An earlier move can make the whole baseline look like a slope, so the eve must agree.
        if is_slope_from(from) && (eve.is_none() || is_slope_from(eve_start)) {
            shift.before = self.anchor_level().unwrap_or(shift.before);
            self.drift(shift.confirmed, shift.before, shift.after);
        } else {
            let before = eve.unwrap_or(shift.before);
            self.jumps[first] = f64::NAN;
            self.shifts.push(LevelShift { shape: ShiftShape::Step, first, before, ..shift });
        }
        self.start = first;
    }

    /// The level of the last few points before a step, if it had left the baseline by
    /// then: too slowly, or by too little, to be a change. That part is not the step's.
    fn level_on_the_eve(&self, shift: &LevelShift, last_values: &[f64]) -> Option<f64> {
        let eve = median(last_values);
        let has_left =
            distance(shift.before, eve).abs() > DEVIATIONS * self.noise_before(shift.first);
        let is_still_a_step = (shift.after > eve) == shift.rises()
            && self.differs(eve, shift.after, || self.limit(shift.first));
        (has_left && is_still_a_step).then_some(eve)
    }

    /// A moving baseline follows a slow change, so the level is also held against its own start.
    fn look_for_drift(&mut self, at: usize) {
        if at + 1 < self.level_start(at) + 3 * DRIFT_ENDS {
            return;
        }
        let start = self.level_start(at);
        if self.anchor.is_none_or(|(known, _)| known != start) {
            self.anchor = Some((start, median(&self.values[start..start + DRIFT_ENDS])));
        }
        let recent = at + 1 - DRIFT_ENDS;
        let after = median(&self.values[recent..=at]);
        let limit = || self.limit(at).max(2.0 * self.min_change.relative);
        if let Some(before) = self.anchor_level().filter(|&it| self.differs(it, after, limit)) {
            self.drift(at, before, after);
            self.start = recent;
        }
    }

    fn anchor_level(&self) -> Option<f64> {
        self.anchor.filter(|(start, _)| *start >= self.start).map(|(_, level)| level)
    }

    fn drift(&mut self, confirmed: usize, before: f64, after: f64) {
        let first = self.level_start(confirmed - 1) + 1;
        let drift = LevelShift { shape: ShiftShape::Drift, first, confirmed, before, after };
        let goes_on = |last: &&mut LevelShift| {
            last.shape == ShiftShape::Drift
                && last.rises() == drift.rises()
                && confirmed - last.confirmed <= DRIFT_PAUSE
        };
        match self.shifts.last_mut().filter(goes_on) {
            Some(last) => *last = LevelShift { confirmed, after, ..*last },
            None => self.shifts.push(drift),
        }
    }

    /// The limit is costly, and most points are settled by `min_change`.
    fn differs(&self, from: f64, to: f64, limit: impl FnOnce() -> f64) -> bool {
        let size = distance(from, to).abs();
        size > self.min_change.relative
            && (to - from).abs() >= self.min_change.absolute
            && size > limit()
    }

    /// How far a point must lie from the baseline that ends before `end`.
    fn limit(&self, end: usize) -> f64 {
        let points = (end - self.baseline_start(end)) as f64;
        let limit = (DEVIATIONS * self.noise_before(end)).max(self.min_change.relative);
        limit * (1.0 + 1.0 / points).sqrt()
    }

    fn noise_before(&self, end: usize) -> f64 {
        let from = (self.oldest(end) + 1).max(end.saturating_sub(NOISE_WINDOW));
        noise(&self.jumps[from..end])
    }

    fn baseline_start(&self, end: usize) -> usize {
        self.level_start(end).max(end.saturating_sub(MAX_BASELINE))
    }

    fn level_start(&self, end: usize) -> usize {
        self.start.max(self.oldest(end))
    }

    fn oldest(&self, end: usize) -> usize {
        if end >= self.releases + MIN_BASELINE { self.releases } else { 0 }
    }
}
