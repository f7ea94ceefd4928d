//! The counted values of one column, and the changes that a scan of them finds.

use super::{
    LevelChange, LevelChangeStatus, PointRef,
    scan::{LevelScan, LevelShift, MinChange, ShiftShape},
};
use crate::{
    bench::{BetterDirection, finite},
    history::{BenchHistory, HistoryColumn, HistoryPoint, MaintainerNote, PointKind},
    model::BenchRules,
};

/// How many points after a step its acceptance is looked for.
const MAX_MOVE: usize = 100;
/// The share of a step that an accepted value must reach.
const SAME_STEP: f64 = 0.75;

pub(super) struct CountedColumn<'a> {
    points: &'a [HistoryPoint],
    pub column: &'a HistoryColumn,
    pub direction: Option<BetterDirection>,
    min_change: MinChange,
    /// For each value, the index of its point in the history.
    pub indices: Vec<usize>,
    pub values: Vec<f64>,
}

impl BenchHistory {
    /// The indices of the points that count. A release among nightly points does not: it may be built
    /// otherwise, and must neither raise an alarm nor come between a step and its confirmation.
    pub(super) fn counted(&self) -> Vec<usize> {
        let mut nights_began = false;
        let counts = |&index: &usize| {
            let HistoryPoint { kind, excluded, .. } = &self.points[index];
            nights_began |= *kind == PointKind::Daily;
            excluded.is_none() && (*kind == PointKind::Daily || !nights_began)
        };
        (0..self.points.len()).filter(counts).collect()
    }
}

impl<'a> CountedColumn<'a> {
    pub fn new(
        history: &'a BenchHistory,
        column: &'a HistoryColumn,
        counted: &[usize],
        rules: &BenchRules,
    ) -> Self {
        let measured = counted.iter().map(|&index| (index, column.values[index]));
        let (indices, values) = measured.filter(|(_, value)| !value.is_nan()).unzip();
        let absolute = rules.min_delta.as_ref().and_then(|it| column.heading.unit.measure(it));
        let min_change =
            MinChange { relative: rules.threshold.0.ln_1p(), absolute: absolute.unwrap_or(0.0) };
        let direction = column.heading.direction_by(rules);
        Self { points: &history.points, column, direction, min_change, indices, values }
    }

    pub fn scan(&self) -> LevelScan<'_> {
        let is_release = |index: &&usize| self.points[**index].kind == PointKind::Release;
        LevelScan::run(
            &self.values,
            self.indices.iter().take_while(is_release).count(),
            self.min_change,
        )
    }

    /// The changes, each with its shift. A single point that looks better is left out.
    pub fn changes(&self, scan: &LevelScan<'_>) -> Vec<(LevelShift, LevelChange)> {
        let mut lowest = scan.level();
        let mut highest = lowest;
        let mut changes = Vec::new();
        let mut level_end = self.points.len();
        for shift in scan.shifts.iter().rev() {
            let accepted = self.acceptance(shift, level_end).cloned();
            changes.extend(
                self.change(shift, lowest, highest, accepted).map(|change| (*shift, change)),
            );
            if shift.shape != ShiftShape::Suspect {
                level_end = self.indices[shift.first];
                lowest = lowest.min(shift.after);
                highest = highest.max(shift.after);
            }
        }
        changes.reverse();
        changes
    }

    /// `lowest` and `highest` bound the levels that came after the shift.
    fn change(
        &self,
        shift: &LevelShift,
        lowest: f64,
        highest: f64,
        accepted: Option<MaintainerNote>,
    ) -> Option<LevelChange> {
        let is_worse =
            self.direction.map(|it| shift.rises() == (it == BetterDirection::LowerIsBetter));
        let status = match (shift.shape, is_worse) {
            (ShiftShape::Suspect, Some(false)) => return None,
            (ShiftShape::Suspect, _) => LevelChangeStatus::Unconfirmed,
            (_, None) => LevelChangeStatus::Changed,
            (_, Some(false)) => LevelChangeStatus::Improved,
            (ShiftShape::Drift, Some(true)) => LevelChangeStatus::Drifted,
            (ShiftShape::Step, Some(true)) => LevelChangeStatus::Regressed,
        };
        let LevelShift { before, after, .. } = *shift;
        let point_ref = |at: usize| PointRef::from(&self.points[self.indices[at]]);
        let halfway = before.midpoint(self.proven_level(shift));
        let lasts = if shift.rises() { lowest > halfway } else { highest < halfway };

        Some(LevelChange {
            series: self.column.heading.name.clone(),
            status,
            gradual: shift.shape == ShiftShape::Drift,
            change: finite((after - before) / before.abs()),
            before,
            after,
            unit: self.column.heading.unit.clone(),
            previous: point_ref(shift.first - 1),
            first: point_ref(shift.first),
            confirmed: point_ref(shift.confirmed),
            open: status.is_regression() && lasts && accepted.is_none(),
            accepted,
        })
    }

    /// Of the two points that confirm a step, the one nearer the old level. The other may be a spike,
    /// and a series that falls back from that has not recovered.
    fn proven_level(&self, shift: &LevelShift) -> f64 {
        if shift.shape != ShiftShape::Step {
            return shift.after;
        }
        let [one, other] = [shift.confirmed - 1, shift.confirmed].map(|at| self.values[at]);
        if shift.rises() { one.min(other) } else { one.max(other) }
    }

    /// An acceptance is kept at the point that confirmed the change at the time. Another point may
    /// confirm it now, as points have been excluded, included again or added late since then.
    /// A drift that goes on is not accepted any more. The next change starts at `level_end`.
    fn acceptance(&self, shift: &LevelShift, level_end: usize) -> Option<&MaintainerNote> {
        let note_at = |index: usize| self.points[index].accepted.get(&self.column.heading.name);
        let confirmed = self.indices[shift.confirmed];
        if shift.shape == ShiftShape::Drift {
            return note_at(confirmed);
        }
        if let Some(note) =
            self.indices[shift.first..=shift.confirmed].iter().find_map(|&it| note_at(it))
        {
            return Some(note);
        }
        let nearby = self.indices[shift.first - 1] + 1..self.points.len().min(confirmed + MAX_MOVE);
        nearby.into_iter().find_map(|index| {
            note_at(index).filter(|note| self.was_for_this_step(shift, level_end, index, note))
        })
    }

    /// Whether the point at `index` confirmed this same step when the note was made.
    fn was_for_this_step(
        &self,
        shift: &LevelShift,
        level_end: usize,
        index: usize,
        note: &MaintainerNote,
    ) -> bool {
        // Accepting a step excuses no clearly larger one that takes its place.
        let share = (self.column.values[index] - shift.before) / (shift.after - shift.before);
        let counted_then = |earlier: &&usize| {
            let point = &self.points[**earlier];
            // Beyond this level the note is the next change's, in whatever order the points came.
            let came_late = index < level_end && point.id > self.points[index].id;
            !came_late && !point.was_excluded_at(note.at)
        };
        let earlier = self.indices[shift.first..].iter().take_while(|&&earlier| earlier < index);
        share >= SAME_STEP && earlier.filter(counted_then).count() <= shift.confirmed - shift.first
    }
}
