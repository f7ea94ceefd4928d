//! What a search says about a step that a benchmark's history shows between two commits.

use std::ops::RangeInclusive;

use super::{Bisection, CommitPlace, Culprit, Symptom};
use crate::model::Sha;

impl Bisection {
    /// Whether it looked for one of these series among the commits after `from` up to `to`.
    pub fn is_about_step(&self, from: &Sha, to: &Sha, series: &[&str]) -> bool {
        self.places_between(from, to).is_some()
            && self.order.names.iter().any(|name| series.contains(&name.as_str()))
    }

    /// Each of these series that has a culprit among those commits, with it.
    pub fn culprits_of_step(&self, from: &Sha, to: &Sha, series: &[&str]) -> Vec<(&str, &Culprit)> {
        let Some(places) = self.places_between(from, to) else { return Vec::new() };
        let within = self.findings().iter().filter(|finding| places.contains(&finding.last));
        let blamed = within.filter_map(|finding| {
            let Symptom::Series(name) = &finding.symptom else { return None };
            Some((name.as_str(), self.culprit_of(finding)?))
        });
        blamed.filter(|(name, _)| series.contains(name)).collect()
    }

    /// The search's range may hold the step's, or share one end with it and stop short of the other.
    fn places_between(&self, from: &Sha, to: &Sha) -> Option<RangeInclusive<CommitPlace>> {
        let last = self.commits.len().max(1);
        let place = |commit: &Sha| (0..=last).find(|&place| self.commit(place) == commit);
        match (place(from), place(to)) {
            (Some(from), Some(to)) if from < to => Some(from + 1..=to),
            (Some(from), None) if from < last => Some(from + 1..=last),
            (None, Some(to)) if to > 0 => Some(1..=to),
            _ => None,
        }
    }
}
