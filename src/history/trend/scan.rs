//! The rule, on one series' values. It never looks ahead, so a later point undoes no alert.

use super::level::{distance, fits_a_line_better, median, noise};

/// Points before the first that is compared.
pub const MIN_BASELINE: usize = 4;

const MAX_BASELINE: usize = 30;
const NOISE_WINDOW: usize = 40;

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
pub(super) struct Floor {
    /// As a difference of logarithms.
    pub relative: f64,
    pub absolute: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Step,
    Drift,
    /// The last point alone.
    Suspect,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Shift {
    pub shape: Shape,
    /// The first point at the new level. Never 0.
    pub first: usize,
    pub confirmed: usize,
    pub before: f64,
    pub after: f64,
}

impl Shift {
    pub fn rises(&self) -> bool {
        self.after > self.before
    }
}

pub(super) struct Scan<'a> {
    values: &'a [f64],
    floor: Floor,
    /// How many leading values are releases. They are the baseline only until nights can be.
    releases: usize,
    /// From each value's predecessor to it; NaN at a step, which is no noise.
    jumps: Vec<f64>,
    /// Where the current level starts.
    start: usize,
    /// The level's start, and its median there.
    anchor: Option<(usize, f64)>,
    pub shifts: Vec<Shift>,
}

impl<'a> Scan<'a> {
    pub fn run(values: &'a [f64], releases: usize, floor: Floor) -> Self {
        let jumps = values.windows(2).map(|pair| distance(pair[0], pair[1]).abs());
        let jumps = [f64::NAN].into_iter().chain(jumps).collect();
        let mut scan =
            Self { values, floor, releases, jumps, start: 0, anchor: None, shifts: Vec::new() };
        let mut suspect = None;
        for at in MIN_BASELINE..values.len() {
            suspect = scan.visit(at, suspect);
        }
        scan.shifts.extend(suspect);
        scan
    }

    /// The level now, from its last few points.
    pub fn level(&self) -> f64 {
        median(&self.values[self.start.max(self.values.len().saturating_sub(5))..])
    }

    /// The smallest change that the next points could show, as a fraction.
    pub fn detectable(&self) -> f64 {
        let (relative, level) = (self.limit(self.values.len()).exp_m1(), self.level().abs());
        if level > 0.0 { relative.max(self.floor.absolute / level) } else { relative }
    }

    /// Returns the point as a suspect if it stands out and has no earlier one to confirm.
    fn visit(&mut self, at: usize, suspect: Option<Shift>) -> Option<Shift> {
        let (end, value) = (suspect.map_or(at, |suspect| suspect.first), self.values[at]);
        let before = median(&self.values[self.baseline_start(end)..end]);
        if !self.differs(before, value, || self.limit(end)) {
            self.look_for_drift(at);
            return None;
        }
        let alone = Shift { shape: Shape::Suspect, first: at, confirmed: at, before, after: value };
        match suspect.filter(|suspect| suspect.rises() == alone.rises()) {
            // A small spike on the eve of a large step is not its start.
            Some(suspect) if !self.is_dwarfed(&suspect, value) => {
                self.confirm(Shift {
                    confirmed: at,
                    after: suspect.after.midpoint(value),
                    ..suspect
                });
                None
            }
            _ => Some(alone),
        }
    }

    fn is_dwarfed(&self, suspect: &Shift, next: f64) -> bool {
        3.0 * distance(suspect.before, suspect.after).abs() < distance(suspect.before, next).abs()
    }

    fn confirm(&mut self, mut shift: Shift) {
        let from = self.baseline_start(shift.first);
        let is_new_level = |value: f64| (value - shift.after).abs() < (value - shift.before).abs();
        let earlier = (from + 2..shift.first).rev().take(LOOK_BACK);
        let first = earlier.take_while(|&at| is_new_level(self.values[at])).last();
        let first = first.unwrap_or(shift.first);
        if fits_a_line_better(&self.values[from..=shift.confirmed], first - from) {
            shift.before = self.anchor_level().unwrap_or(shift.before);
            self.drift(shift.confirmed, shift.before, shift.after);
        } else {
            self.jumps[first] = f64::NAN;
            self.shifts.push(Shift { shape: Shape::Step, first, ..shift });
        }
        self.start = first;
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
        let limit = || self.limit(at).max(2.0 * self.floor.relative);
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
        let drift = Shift { shape: Shape::Drift, first, confirmed, before, after };
        let goes_on = |last: &&mut Shift| {
            (last.shape, last.rises()) == (Shape::Drift, drift.rises())
                && confirmed - last.confirmed <= DRIFT_PAUSE
        };
        match self.shifts.last_mut().filter(goes_on) {
            Some(last) => *last = Shift { confirmed, after, ..*last },
            None => self.shifts.push(drift),
        }
    }

    /// The limit is costly, and most points are settled by the floor.
    fn differs(&self, from: f64, to: f64, limit: impl FnOnce() -> f64) -> bool {
        let size = distance(from, to).abs();
        size > self.floor.relative && (to - from).abs() >= self.floor.absolute && size > limit()
    }

    /// How far a point must lie from the baseline that ends before `end`.
    fn limit(&self, end: usize) -> f64 {
        let from = (self.oldest(end) + 1).max(end.saturating_sub(NOISE_WINDOW));
        let points = (end - self.baseline_start(end)) as f64;
        let limit = (DEVIATIONS * noise(&self.jumps[from..end])).max(self.floor.relative);
        limit * (1.0 + 1.0 / points).sqrt()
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
