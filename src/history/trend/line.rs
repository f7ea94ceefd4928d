//! One column as the rule sees it, and the rule's findings in the history's terms.

use super::{
    LevelChange, LevelChangeStatus, PointRef,
    scan::{Floor, Scan, Shape, Shift},
};
use crate::{
    bench::{BetterDirection, sample::finite},
    history::{BenchHistory, HistoryColumn, HistoryPoint, MaintainerNote, PointKind},
    model::BenchRules,
};

pub(super) struct Line<'a> {
    points: &'a [HistoryPoint],
    pub column: &'a HistoryColumn,
    pub direction: Option<BetterDirection>,
    floor: Floor,
    /// Of each value, in the history.
    pub places: Vec<usize>,
    pub values: Vec<f64>,
}

impl BenchHistory {
    /// The points that count. A release among the nights is only shown: it may be built in another
    /// way, and must neither raise an alarm nor come between a step and its confirmation.
    pub(super) fn counted(&self) -> Vec<usize> {
        let mut nights_began = false;
        let counts = |&place: &usize| {
            let HistoryPoint { kind, excluded, .. } = &self.points[place];
            nights_began |= *kind == PointKind::Daily;
            excluded.is_none() && (*kind == PointKind::Daily || !nights_began)
        };
        (0..self.points.len()).filter(counts).collect()
    }
}

impl<'a> Line<'a> {
    pub fn new(
        history: &'a BenchHistory,
        column: &'a HistoryColumn,
        counted: &[usize],
        rules: &BenchRules,
    ) -> Self {
        let measured = counted.iter().map(|&place| (place, column.values[place]));
        let (places, values) = measured.filter(|(_, value)| !value.is_nan()).unzip();
        let absolute = rules.min_delta.as_ref().and_then(|it| column.heading.unit.measure(it));
        let floor =
            Floor { relative: rules.threshold.0.ln_1p(), absolute: absolute.unwrap_or(0.0) };
        let direction = column.heading.direction_by(rules);
        Self { points: &history.points, column, direction, floor, places, values }
    }

    pub fn scan(&self) -> Scan<'_> {
        let is_release = |place: &&usize| self.points[**place].kind == PointKind::Release;
        Scan::run(&self.values, self.places.iter().take_while(is_release).count(), self.floor)
    }

    /// Each with the shift that it comes from. One point that looks better is no news.
    pub fn changes(&self, scan: &Scan<'_>) -> Vec<(Shift, LevelChange)> {
        let mut since = (scan.level(), scan.level());
        let mut changes = Vec::new();
        for shift in scan.shifts.iter().rev() {
            changes.extend(self.change(shift, since).map(|change| (*shift, change)));
            if shift.shape != Shape::Suspect {
                since = (since.0.min(shift.after), since.1.max(shift.after));
            }
        }
        changes.reverse();
        changes
    }

    /// `lowest` and `highest` are of the levels that came after it.
    fn change(&self, shift: &Shift, (lowest, highest): (f64, f64)) -> Option<LevelChange> {
        let is_worse =
            self.direction.map(|it| shift.rises() == (it == BetterDirection::LowerIsBetter));
        let status = match (shift.shape, is_worse) {
            (Shape::Suspect, Some(false)) => return None,
            (Shape::Suspect, _) => LevelChangeStatus::Unconfirmed,
            (_, None) => LevelChangeStatus::Changed,
            (_, Some(false)) => LevelChangeStatus::Improved,
            (Shape::Drift, Some(true)) => LevelChangeStatus::Drifted,
            (Shape::Step, Some(true)) => LevelChangeStatus::Regressed,
        };
        let Shift { before, after, .. } = *shift;
        let mark = |at: usize| PointRef::from(&self.points[self.places[at]]);
        let accepted = self.acceptance(shift).cloned();
        let halfway = before.midpoint(after);
        let lasts = if shift.rises() { lowest > halfway } else { highest < halfway };
        let is_bad = matches!(status, LevelChangeStatus::Regressed | LevelChangeStatus::Drifted);
        Some(LevelChange {
            series: self.column.heading.name.clone(),
            status,
            gradual: shift.shape == Shape::Drift,
            change: finite((after - before) / before.abs()),
            before,
            after,
            unit: self.column.heading.unit.clone(),
            previous: mark(shift.first - 1),
            first: mark(shift.first),
            confirmed: mark(shift.confirmed),
            open: is_bad && lasts && accepted.is_none(),
            accepted,
        })
    }

    /// A step stays accepted when one of its points is excluded. A drift that goes on does not.
    fn acceptance(&self, shift: &Shift) -> Option<&MaintainerNote> {
        let from = if shift.shape == Shape::Drift { shift.confirmed } else { shift.first };
        let points = &self.points[self.places[from]..=self.places[shift.confirmed]];
        points.iter().find_map(|point| point.accepted.get(&self.column.heading.name))
    }
}
