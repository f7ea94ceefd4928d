//! Each phase of a workload, before and after a step.

use std::collections::HashSet;

use itertools::Itertools as _;

use super::{HistoryTrend, LevelChange, scan::LEVEL_POINTS};
use crate::{
    bench::{MeasureUnit, finite, median},
    history::{BenchHistory, HistoryColumn, workload_of},
    model::PointId,
};

/// How many points give the level at the end of a drift.
const DRIFT_END: usize = 3;

/// The points on either side of a workload's step. They are chosen before any value is read.
#[derive(Debug, Clone)]
pub struct PhaseWindow<'a> {
    lead: &'a LevelChange,
    before: Vec<PointId>,
    after: Vec<PointId>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PhaseChange {
    pub series: String,
    pub unit: MeasureUnit,
    /// `None` for a phase that is new.
    pub before: Option<f64>,
    /// `None` for a phase that is gone.
    pub after: Option<f64>,
}

impl PhaseChange {
    pub fn difference(&self) -> f64 {
        let before = self.before.unwrap_or(0.0);
        let difference = self.after.unwrap_or(0.0) - before;
        // Two medians of the same readings can differ in their last bit.
        if difference.abs() <= before.abs() * 1e-12 { 0.0 } else { difference }
    }

    /// `after / before - 1`
    pub fn change(&self) -> Option<f64> {
        finite((self.after? - self.before?) / self.before?.abs())
    }
}

impl<'a> PhaseWindow<'a> {
    /// Only the history's points are used. The window stops at the workload's step before.
    pub fn new(history: &BenchHistory, trend: &HistoryTrend, lead: &'a LevelChange) -> Self {
        let workload = workload_of(&lead.series);
        let steps = trend.changes.iter().filter(|it| workload_of(&it.series) == workload);
        let starts: HashSet<_> = steps.filter(|it| !it.gradual).map(|it| it.first.id).collect();
        let counted = history.counted().into_iter().map(|at| history.points[at].id).collect_vec();
        let back_from =
            |end: PointId| counted.iter().rev().copied().skip_while(move |id| *id != end);

        let before = back_from(lead.previous.id).take_while_inclusive(|id| !starts.contains(id));
        let after = back_from(lead.confirmed.id).take_while_inclusive(|id| *id != lead.first.id);
        let after = after.take(if lead.gradual { DRIFT_END } else { LEVEL_POINTS });
        Self { lead, before: before.take(LEVEL_POINTS).collect(), after: after.collect() }
    }

    pub fn workload(&self) -> &'a str {
        workload_of(&self.lead.series)
    }

    pub fn points(&self) -> impl Iterator<Item = PointId> {
        self.before.iter().chain(&self.after).copied()
    }

    /// The largest difference first, among those in the unit of the series that stepped.
    /// All are read at the same points, so none exceeds a phase that contains it.
    /// `history` needs values only at [`Self::points`].
    pub fn phases(&self, history: &BenchHistory) -> Vec<PhaseChange> {
        let places = |ids: &[PointId]| {
            history.points.iter().positions(|point| ids.contains(&point.id)).collect_vec()
        };
        let before = places(&self.before);
        let after = places(&self.after);
        let mut phases = Vec::new();
        for column in history.columns.iter().filter(|it| it.heading.workload() == self.workload()) {
            let phase = PhaseChange {
                series: column.heading.name.clone(),
                unit: column.heading.unit.clone(),
                before: level(column, &before),
                after: level(column, &after),
            };
            if phase.before.is_none() && phase.after.is_none() {
                continue;
            }
            phases.push(phase);
        }
        let unit_order =
            |it: &PhaseChange| (it.unit != self.lead.unit, it.unit.as_str().to_owned());
        phases.sort_by(|one, other| {
            let larger = other.difference().abs().total_cmp(&one.difference().abs());
            unit_order(one).cmp(&unit_order(other)).then(larger)
        });
        phases
    }
}

fn level(column: &HistoryColumn, places: &[usize]) -> Option<f64> {
    finite(median(places.iter().map(|&at| column.values[at]).filter(|value| !value.is_nan())))
}
