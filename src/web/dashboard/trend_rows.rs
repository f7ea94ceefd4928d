//! A series and a change, as rows of a table.

use std::{borrow::Cow, collections::HashMap};

use serde::Serialize;

use super::{
    listing::{Column, Row, by_number},
    place::Place,
};
use crate::{
    bench::trend::{Change, SeriesTrend, Status},
    model::TrackId,
    plan::NamedTrend,
    render::{
        chart,
        dashboard::{self, Badge},
        trend,
    },
};

/// The worst first.
pub fn series_rows<'a>(
    at: &Place,
    track: &'a NamedTrend,
    wanted: impl Fn(&str) -> bool,
) -> Vec<SeriesRow<'a>> {
    let pending =
        track.trend.changes.iter().filter(|it| it.open || it.status == Status::Unconfirmed);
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
    pub status: Badge<'static>,
    pub url: String,
}

impl<'a> SeriesRow<'a> {
    fn new(
        at: &Place,
        track: &'a NamedTrend,
        series: &'a SeriesTrend,
        pending: Option<&Change>,
    ) -> Self {
        let (status, url) =
            (dashboard::series_badge(series, pending), at.series_url(&track.id, &series.name));
        Self { check: &track.name, series, status, url }
    }

    pub fn sparkline(&self) -> String {
        chart::sparkline(&self.series.recent)
    }

    pub fn latest(&self) -> String {
        trend::latest(self.series)
    }

    pub fn movement(&self) -> String {
        trend::movement(self.series)
    }

    pub fn movement_tone(&self) -> &'static str {
        dashboard::movement_tone(self.series).as_str()
    }
}

impl Row for SeriesRow<'_> {
    fn columns() -> Vec<Column<Self>> {
        vec![
            Column::new("Series", "", |a: &Self, b| a.series.name.cmp(&b.series.name)),
            Column::new("Status", "", |a, b| a.status.cmp(&b.status)),
            Column::unsorted("Last points", "wide"),
            Column::new("Change", "number", |a, b| by_number(a.series.change, b.series.change)),
            Column::new("Latest", "number wide", |a, b| {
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
    pub change: &'a Change,
    pub url: String,
    pub commits_url: Option<String>,
}

impl<'a> ChangeRow<'a> {
    pub fn new(at: &Place, track: &TrackId, check: &'a str, change: &'a Change) -> Self {
        let commits_url = at.github_url().and_then(|repo| trend::range_url(change, repo));
        Self { check, change, url: at.series_url(track, &change.series), commits_url }
    }

    pub fn badge(&self) -> Badge<'static> {
        dashboard::change_badge(self.change)
    }

    pub fn size(&self) -> String {
        trend::size(self.change)
    }

    pub fn levels(&self) -> String {
        trend::levels(self.change)
    }

    pub fn range(&self) -> String {
        trend::range(self.change)
    }
}

impl Row for ChangeRow<'_> {
    fn columns() -> Vec<Column<Self>> {
        vec![
            Column::new("Series", "", |a: &Self, b| a.change.series.cmp(&b.change.series)),
            Column::new("Status", "", |a, b| a.change.status.cmp(&b.change.status)),
            Column::new("Change", "number", |a, b| by_number(a.change.change, b.change.change)),
            Column::unsorted("Level", "number wide"),
            Column::unsorted("Commits", "wide"),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        self.change.series.as_str().into()
    }

    fn status(&self) -> &str {
        self.badge().words
    }
}
