//! Decisions, as rows of a list.

use std::{borrow::Cow, cmp::Reverse};

use serde::Serialize;
use serde_with::serde_as;

use super::listing::{ListingColumn, ListingRow};
use crate::{
    history::{HistoryDecision, HistoryPoint, MaintainerNote},
    model::PointId,
    public_json::MaintainerNoteJson,
    render::markdown::thousands,
};

/// How many of an acceptance's series a row names.
const NAMED_SERIES: usize = 3;

#[serde_as]
#[derive(Serialize)]
pub struct DecisionRow<'a> {
    /// `exclusion` or `acceptance`.
    kind: &'static str,
    pub point: PointId,
    pub label: &'a str,
    pub series: Vec<&'a str>,
    #[serde_as(as = "&MaintainerNoteJson")]
    pub made: &'a MaintainerNote,
    #[serde_as(as = "Option<&MaintainerNoteJson>")]
    pub undone: Option<&'a MaintainerNote>,
}

/// The one that was made or undone last comes first.
pub fn decision_rows<'a>(
    points: &'a [HistoryPoint],
    wanted: impl Fn(&HistoryPoint, &HistoryDecision<'_>) -> bool,
) -> Vec<DecisionRow<'a>> {
    let all =
        points.iter().flat_map(|point| point.decisions().into_iter().map(move |it| (point, it)));
    let mut decisions: Vec<_> = all.filter(|(point, decision)| wanted(point, decision)).collect();
    decisions.sort_by_key(|(_, decision)| Reverse(decision.changed_at()));
    let row = |(point, decision): (&'a HistoryPoint, HistoryDecision<'a>)| DecisionRow {
        kind: if decision.is_exclusion() { "exclusion" } else { "acceptance" },
        point: point.id,
        label: &point.label,
        series: decision.series,
        made: decision.made,
        undone: decision.undone,
    };
    decisions.into_iter().map(row).collect()
}

impl DecisionRow<'_> {
    pub fn subject(&self) -> String {
        if self.series.is_empty() {
            return format!("Excluded {}", self.label);
        }
        let (named, others) = self.series.split_at(self.series.len().min(NAMED_SERIES));
        let mut names = named.join(", ");
        if !others.is_empty() {
            names += &format!(" and {} more", thousands(others.len()));
        }
        format!("Accepted {names}, as measured at {}", self.label)
    }
}

impl ListingRow for DecisionRow<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![ListingColumn::new("Decision", "", |a: &Self, b| a.made.at.cmp(&b.made.at))]
    }

    fn text(&self) -> Cow<'_, str> {
        let notes = [self.made].into_iter().chain(self.undone);
        let notes: String = notes.map(|note| format!(" {} {}", note.by, note.reason)).collect();
        format!("{} {}{notes}", self.label, self.series.join(" ")).into()
    }

    fn status(&self) -> &str {
        if self.undone.is_some() { "undone" } else { "in force" }
    }
}
