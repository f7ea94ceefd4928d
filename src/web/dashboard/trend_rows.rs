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
    model::{PointId, TrackId},
    overview::NamedTrend,
    public_json::{LevelChangeJson, SeriesTrendJson},
    render::{dashboard, dashboard::StatusBadge, history, history::chart},
};

/// How many changes a page shows beside its series. They have a page of their own too.
const PREVIEWED_CHANGES: usize = 8;

/// A row for each of the track's `wanted` series, worst first.
pub fn series_rows<'a>(
    at: &RepoRequest,
    track: &'a NamedTrend,
    wanted: impl Fn(&str) -> bool,
) -> Vec<SeriesRow<'a>> {
    let is_pending =
        |change: &LevelChange| change.open || change.status == LevelChangeStatus::Unconfirmed;
    // A later entry replaces an earlier one in the map: the worst that is pending, or else the newest.
    let changes = track.trend.changes.iter();
    let changes = changes.sorted_by_key(|it| is_pending(it).then_some(Reverse(it.status)));
    let steps: HashMap<_, _> = changes.map(|change| (&change.series, change)).collect();
    let row = |series: &'a SeriesTrend| {
        let step = steps.get(&series.name).copied();
        SeriesRow {
            check: &track.name,
            series,
            status: dashboard::series_badge(series, step.filter(|it| is_pending(it))),
            step: step.map(|change| ChangeRow::new(at, &track.id, &track.name, change)),
            url: at.series_url(&track.id, &series.name),
        }
    };
    let series = track.trend.series.iter().filter(|series| wanted(&series.name));
    series.map(row).sorted_by_key(|row| row.status.tone).collect()
}

/// The changes of the `wanted` series: the open ones, largest first, then the others, newest first.
pub fn change_rows<'a>(
    at: &RepoRequest,
    track: &'a NamedTrend,
    wanted: impl Fn(&str) -> bool,
) -> Vec<ChangeRow<'a>> {
    let others = track.trend.changes.iter().rev().filter(|change| !change.open);
    let changes = track.trend.open_regressions().into_iter().chain(others);
    let changes = changes.filter(|change| wanted(&change.series));
    changes.map(|change| ChangeRow::new(at, &track.id, &track.name, change)).collect()
}

/// The first few, where no improvement crowds out what got slower.
pub fn preview<'r, 'a>(rows: &'r [ChangeRow<'a>]) -> Vec<&'r ChangeRow<'a>> {
    let rows = rows.iter().sorted_by_key(|row| row.change.status == LevelChangeStatus::Improved);
    rows.take(PREVIEWED_CHANGES).collect()
}

pub fn tally(rows: &[ChangeRow<'_>]) -> String {
    history::tally(rows.iter().map(|row| row.change))
}

pub fn step_url(at: &RepoRequest, track: &TrackId, first: PointId, gradual: bool) -> String {
    format!("{}/{}/{first}", at.track_url(track), if gradual { "drifts" } else { "steps" })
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
    /// The change that the status is about, or else the newest.
    pub step: Option<ChangeRow<'a>>,
    pub url: String,
}

impl SeriesRow<'_> {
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
            ListingColumn::new("Status", "wide", |a, b| a.status.cmp(&b.status)),
            ListingColumn::new("Change", "number", |a, b| {
                let size = |row: &Self| row.step.as_ref()?.change.change;
                by_number(size(a), size(b))
            }),
            ListingColumn::new("Last 30 points", "number wide", |a, b| {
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
    pub step_url: String,
    pub commits_url: Option<String>,
}

impl<'a> ChangeRow<'a> {
    pub fn new(at: &RepoRequest, track: &TrackId, check: &'a str, change: &'a LevelChange) -> Self {
        let commits_url = at.github_url().and_then(|repo| history::range_url(change, repo));
        let step_url = step_url(at, track, change.first.id, change.gradual);
        Self { check, change, url: at.series_url(track, &change.series), step_url, commits_url }
    }

    pub fn badge(&self) -> StatusBadge<'static> {
        dashboard::change_badge(self.change)
    }

    pub fn size(&self) -> String {
        history::size(self.change)
    }

    pub fn day(&self) -> String {
        let day = history::step::day(&self.change.first);
        if self.change.gradual { format!("from {day}") } else { day.into() }
    }

    pub fn when(&self) -> String {
        history::step::when(self.change)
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
            ListingColumn::new("Status", "wide", |a, b| a.change.status.cmp(&b.change.status)),
            ListingColumn::new("Change", "number", |a, b| {
                by_number(a.change.change, b.change.change)
            }),
            ListingColumn::new("When", "wide", |a, b| {
                a.change.first.label.cmp(&b.change.first.label)
            }),
            ListingColumn::unsorted("Level", "number wide"),
            ListingColumn::unsorted("Commits", "wide"),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        format!("{} {} {}", self.change.series, self.check, self.change.first.label).into()
    }

    fn status(&self) -> &str {
        self.badge().words
    }
}
