//! A series and a change, as rows of a table.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap};

use itertools::Itertools as _;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    badge::StatusBadgeJson,
    listing::{ListingColumn, ListingRow, by_number},
    place::RepoRequest,
};
use crate::{
    history::trend::{LevelChange, LevelChangeStatus, SeriesTrend},
    model::TrackId,
    overview::NamedTrend,
    public_json::{LevelChangeJson, SeriesTrendJson},
    render::{dashboard, dashboard::StatusBadge, history, history::chart},
};

/// A row for each of the track's `wanted` series, worst first.
pub fn series_rows<'a>(
    at: &RepoRequest,
    track: &'a NamedTrend,
    wanted: impl Fn(&str) -> bool,
) -> Vec<SeriesRow<'a>> {
    let is_pending =
        |change: &&LevelChange| change.open || change.status == LevelChangeStatus::Unconfirmed;
    let pending = track.trend.changes.iter().filter(is_pending);
    // A later entry replaces an earlier one in the map, so the worst status comes last.
    let pending = pending.sorted_by_key(|change| Reverse(change.status));
    let worst: HashMap<_, _> = pending.map(|change| (&change.series, change)).collect();
    let series = track.trend.series.iter().filter(|series| wanted(&series.name));
    let rows = series.map(|it| SeriesRow::new(at, track, it, worst.get(&it.name).copied()));
    rows.sorted_by_key(|row| row.status.tone).collect()
}

#[serde_as]
#[derive(Serialize)]
pub struct SeriesRow<'a> {
    pub check: &'a str,
    #[serde(flatten)]
    #[serde_as(as = "&SeriesTrendJson")]
    pub series: &'a SeriesTrend,
    #[serde_as(as = "StatusBadgeJson")]
    pub status: StatusBadge<'static>,
    pub url: String,
}

impl<'a> SeriesRow<'a> {
    fn new(
        at: &RepoRequest,
        track: &'a NamedTrend,
        series: &'a SeriesTrend,
        pending: Option<&LevelChange>,
    ) -> Self {
        let status = dashboard::series_badge(series, pending);
        let url = at.series_url(&track.id, &series.name);
        Self { check: &track.name, series, status, url }
    }

    pub fn sparkline(&self) -> String {
        chart::sparkline(&self.series.recent)
    }

    pub fn latest(&self) -> String {
        history::latest(self.series)
    }

    pub fn movement(&self) -> String {
        history::movement(self.series)
    }

    pub fn movement_tone(&self) -> &'static str {
        dashboard::movement_tone(self.series).as_str()
    }
}

impl ListingRow for SeriesRow<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Series", "", |a: &Self, b| a.series.name.cmp(&b.series.name)),
            ListingColumn::new("Status", "", |a, b| a.status.cmp(&b.status)),
            ListingColumn::unsorted("Last points", "wide"),
            ListingColumn::new("Change", "number", |a, b| {
                by_number(a.series.change, b.series.change)
            }),
            ListingColumn::new("Latest", "number wide", |a, b| {
                a.series.latest.total_cmp(&b.series.latest)
            }),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        self.series.name.as_str().into()
    }

    fn status(&self) -> &str {
        self.status.words
    }
}

#[serde_as]
#[derive(Serialize)]
pub struct ChangeRow<'a> {
    pub check: &'a str,
    #[serde(flatten)]
    #[serde_as(as = "&LevelChangeJson")]
    pub change: &'a LevelChange,
    pub url: String,
    pub commits_url: Option<String>,
}

impl<'a> ChangeRow<'a> {
    pub fn new(at: &RepoRequest, track: &TrackId, check: &'a str, change: &'a LevelChange) -> Self {
        let commits_url = at.github_url().and_then(|repo| history::range_url(change, repo));
        Self { check, change, url: at.series_url(track, &change.series), commits_url }
    }

    pub fn badge(&self) -> StatusBadge<'static> {
        dashboard::change_badge(self.change)
    }

    pub fn size(&self) -> String {
        history::size(self.change)
    }

    pub fn levels(&self) -> String {
        history::levels(self.change)
    }

    pub fn range(&self) -> String {
        history::range(self.change)
    }
}

impl ListingRow for ChangeRow<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Series", "", |a: &Self, b| a.change.series.cmp(&b.change.series)),
            ListingColumn::new("Status", "", |a, b| a.change.status.cmp(&b.change.status)),
            ListingColumn::new("Change", "number", |a, b| {
                by_number(a.change.change, b.change.change)
            }),
            ListingColumn::unsorted("Level", "number wide"),
            ListingColumn::unsorted("Commits", "wide"),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        self.change.series.as_str().into()
    }

    fn status(&self) -> &str {
        self.badge().words
    }
}
