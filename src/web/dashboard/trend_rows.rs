//! A series and a change, as rows of a table.

use std::{borrow::Cow, collections::HashMap};

use serde::Serialize;

use super::{
    listing::{ListingColumn, ListingRow, by_number},
    place::RepoRequest,
};
use crate::{
    history::trend::{LevelChange, LevelChangeStatus, SeriesTrend},
    model::TrackId,
    overview::NamedTrend,
    render::{dashboard, dashboard::StatusBadge, history, history::chart},
};

/// The worst first.
pub fn series_rows<'a>(
    at: &RepoRequest,
    track: &'a NamedTrend,
    wanted: impl Fn(&str) -> bool,
) -> Vec<SeriesRow<'a>> {
    let pending = track
        .trend
        .changes
        .iter()
        .filter(|it| it.open || it.status == LevelChangeStatus::Unconfirmed);
    let mut pending: Vec<_> = pending.collect();
    pending.sort_by_key(|change| std::cmp::Reverse(change.status));
    let worst: HashMap<_, _> = pending.into_iter().map(|change| (&change.series, change)).collect();
    let series = track.trend.series.iter().filter(|series| wanted(&series.name));
    let mut rows: Vec<_> =
        series.map(|it| SeriesRow::new(at, track, it, worst.get(&it.name).copied())).collect();
    rows.sort_by_key(|row| row.status.tone);
    rows
}

#[derive(Serialize)]
pub struct SeriesRow<'a> {
    pub check: &'a str,
    #[serde(flatten)]
    pub series: &'a SeriesTrend,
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
        let (status, url) =
            (dashboard::series_badge(series, pending), at.series_url(&track.id, &series.name));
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

#[derive(Serialize)]
pub struct ChangeRow<'a> {
    pub check: &'a str,
    #[serde(flatten)]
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
