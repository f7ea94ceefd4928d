//! What maintainers have decided about a point. A decision is never edited, replaced or deleted:
//! one that is undone is kept, with who undid it and why.

use indexmap::IndexMap;
use itertools::Itertools as _;
use jiff::Timestamp;

use super::{HistoryPoint, MaintainerNote, UndoneDecision};
use crate::model::Digest;

/// A decision, in force or undone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HistoryDecision<'a> {
    /// The series whose change was accepted. Empty for an exclusion.
    pub series: Vec<&'a str>,
    pub made: &'a MaintainerNote,
    pub undone: Option<&'a MaintainerNote>,
}

impl HistoryDecision<'_> {
    pub fn is_exclusion(&self) -> bool {
        self.series.is_empty()
    }

    pub fn changed_at(&self) -> Timestamp {
        self.undone.unwrap_or(self.made).at
    }
}

impl MaintainerNote {
    /// Names the decision in a form, so that one that is out of date undoes no other.
    pub fn key(&self) -> String {
        Digest::of(&(&self.by, &self.reason, self.at)).as_str()[..16].into()
    }
}

impl HistoryPoint {
    pub fn decisions(&self) -> Vec<HistoryDecision<'_>> {
        let mut accepted = IndexMap::<_, Vec<_>>::new();
        for (series, note) in &self.accepted {
            accepted.entry(note).or_default().push(series.as_str());
        }
        let excluded = self.excluded.iter().map(|made| (made, Vec::new()));
        let in_force = excluded.chain(accepted);
        let in_force =
            in_force.map(|(made, series)| HistoryDecision { series, made, undone: None });
        let undone = self.undone.iter().map(|it| HistoryDecision {
            series: it.series.iter().map(String::as_str).collect(),
            made: &it.made,
            undone: Some(&it.undone),
        });
        in_force.chain(undone).collect()
    }

    pub fn undo_exclusion(&mut self, undone: MaintainerNote) {
        if let Some(made) = self.excluded.take() {
            self.undone.push(UndoneDecision { series: Vec::new(), made, undone });
        }
    }

    /// Undoes the acceptance with that key, in one series or in all. Says whether it was in force.
    pub fn undo_acceptance(
        &mut self,
        key: &str,
        only: Option<&str>,
        undone: MaintainerNote,
    ) -> bool {
        let Some(made) = self.accepted.values().dedup().find(|note| note.key() == key).cloned()
        else {
            return false;
        };
        let mut series = Vec::new();
        self.accepted.retain(|name, note| {
            let is_meant = *note == made && only.is_none_or(|only| only == name);
            if is_meant {
                series.push(name.clone());
            }
            !is_meant
        });
        if series.is_empty() {
            return false;
        }
        self.undone.push(UndoneDecision { series, made, undone });
        true
    }

    pub fn was_excluded_at(&self, time: Timestamp) -> bool {
        let covers = |it: &UndoneDecision| {
            it.series.is_empty() && (it.made.at..=it.undone.at).contains(&time)
        };
        self.excluded.as_ref().is_some_and(|note| note.at <= time) || self.undone.iter().any(covers)
    }

    /// Takes over what another copy of this point has and this one lacks. What either has undone
    /// stays undone, and of two decisions on one matter this point's stands.
    pub fn adopt_decisions(&mut self, other: &Self) {
        for undone in &other.undone {
            if !self.undone.contains(undone) {
                self.undone.push(undone.clone());
            }
        }
        let is_undone = |series: Option<&String>, note: &MaintainerNote| {
            let mut of_note = self.undone.iter().filter(|it| it.made == *note);
            of_note.any(|it| series.map_or(it.series.is_empty(), |name| it.series.contains(name)))
        };
        let mut exclusions = self.excluded.iter().chain(&other.excluded);
        self.excluded = exclusions.find(|note| !is_undone(None, note)).cloned();
        let mut accepted = IndexMap::new();
        for (series, note) in self.accepted.iter().chain(&other.accepted) {
            if !is_undone(Some(series), note) {
                accepted.entry(series.clone()).or_insert_with(|| note.clone());
            }
        }
        self.accepted = accepted;
    }
}
