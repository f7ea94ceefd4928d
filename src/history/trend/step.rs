//! The changes that start at one point, taken together.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::{HistoryTrend, LevelChange, PointRef};
use crate::{
    history::{BenchHistory, HistoryPoint, workload_of},
    model::PointId,
};

/// The steps of all series at one point, or the drifts from one point.
#[derive(Debug, Clone)]
pub struct HistoryStep<'a> {
    /// The open ones first, then the most serious, then the largest. Never empty.
    changes: Vec<&'a LevelChange>,
}

impl HistoryTrend {
    /// Oldest first.
    pub fn steps(&self) -> Vec<HistoryStep<'_>> {
        let mut steps = IndexMap::<_, Vec<_>>::new();
        for change in &self.changes {
            steps.entry((change.first.id, change.gradual)).or_default().push(change);
        }
        steps.into_values().map(HistoryStep::of).collect()
    }

    pub fn step(&self, first: PointId, gradual: bool) -> Option<HistoryStep<'_>> {
        let changes = self.changes.iter();
        let changes =
            changes.filter(|it| it.first.id == first && it.gradual == gradual).collect_vec();
        (!changes.is_empty()).then(|| HistoryStep::of(changes))
    }
}

impl<'a> HistoryStep<'a> {
    fn of(mut changes: Vec<&'a LevelChange>) -> Self {
        changes.sort_by(|one, other| {
            let seriousness = other.open.cmp(&one.open).then(one.status.cmp(&other.status));
            seriousness.then(other.size().total_cmp(&one.size()))
        });
        Self { changes }
    }

    pub fn changes(&self) -> &[&'a LevelChange] {
        &self.changes
    }

    /// The change that stands for the step.
    pub fn lead(&self) -> &'a LevelChange {
        self.changes[0]
    }

    /// For each workload that moved, its first change.
    pub fn workload_leads(&self) -> Vec<&'a LevelChange> {
        self.changes.iter().copied().unique_by(|change| workload_of(&change.series)).collect()
    }

    /// The ends of a range that holds every change's suspects. They differ between series where
    /// one lacks a point, or has drifted for longer.
    pub fn ends(&self, history: &BenchHistory) -> (&'a PointRef, &'a PointRef) {
        let places: HashMap<_, _> = history.points.iter().map(|point| point.id).zip(0..).collect();
        let place = |point: &&PointRef| places.get(&point.id).copied().unwrap_or(0_usize);
        let from = self.changes.iter().map(|change| &change.previous).min_by_key(place);
        let to = self.changes.iter().map(|change| change.last_suspect()).max_by_key(place);
        (from.unwrap_or(&self.lead().previous), to.unwrap_or(self.lead().last_suspect()))
    }

    pub fn first_point<'h>(&self, history: &'h BenchHistory) -> Option<&'h HistoryPoint> {
        history.points.iter().find(|point| point.id == self.lead().first.id)
    }
}
