//! Benchmark histories: their list, each one's series, and the phases of a workload.

use askama::Template;
use axum::response::{IntoResponse as _, Redirect};
use itertools::{Either, Itertools as _};
use jiff::Timestamp;
use serde::Serialize;

use super::{
    listing::PagedListing,
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    trend_rows::{ChangeRow, SeriesRow, series_rows},
};
use crate::{
    history::workload_of,
    model::{CheckId, MachineName, TrackId},
    overview::NamedTrend,
    render::{dashboard, dashboard::StatusTone, history, history::chart},
    store::{HistoryTrack, is_in_use},
};

/// How many of a track's changes its page shows. A series' page shows all of that series.
const SHOWN_CHANGES: usize = 8;

/// What is said of a track wherever it appears.
#[derive(Serialize)]
pub struct TrackSummary {
    pub id: TrackId,
    pub name: String,
    check: CheckId,
    pub machine: MachineName,
    pub series: String,
    pub points: usize,
    pub changed_at: Timestamp,
    pub standing: String,
    pub coverage: String,
    pub url: String,
    #[serde(skip)]
    pub tone: StatusTone,
}

impl TrackSummary {
    fn new(at: &RepoRequest, track: &HistoryTrack) -> Self {
        Self {
            id: track.id.clone(),
            name: track.name.clone(),
            check: track.key.check.clone(),
            machine: track.key.machine.clone(),
            series: track.key.series.clone(),
            points: track.trend.points,
            changed_at: track.changed_at,
            standing: history::standing(&track.trend),
            coverage: history::coverage(&track.trend.coverage()),
            url: at.track_url(&track.id),
            tone: dashboard::trend_tone(&track.trend),
        }
    }
}

/// The track that the address names, if it is this repository's.
pub async fn find(at: &RepoRequest) -> PageResult<(TrackSummary, NamedTrend)> {
    let track = at.store().track(at.repo.id, &TrackId::new(at.segment("track"))).await?;
    let track = track.ok_or_else(PageError::not_found)?;
    Ok((
        TrackSummary::new(at, &track),
        NamedTrend { id: track.id, name: track.name, trend: track.trend },
    ))
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/tracks.html")]
struct ListPage<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    tracks: Vec<TrackSummary>,
    /// The tracks of a machine or a `series` that gets no more points.
    earlier_tracks: Vec<TrackSummary>,
}

pub async fn list(at: RepoRequest) -> PageResult {
    let all = at.store().tracks(at.repo.id).await?;
    if !at.wants_json
        && let [only] = all.as_slice()
    {
        return Ok(Redirect::to(&at.track_url(&only.id)).into_response());
    }
    let (tracks, earlier_tracks) = all.iter().partition_map(|track| {
        let summary = TrackSummary::new(&at, track);
        if is_in_use(track, &all) { Either::Left(summary) } else { Either::Right(summary) }
    });
    let page = ListPage { at: &at, tracks, earlier_tracks };
    Ok(at.page(DashboardTab::Benchmarks, "Benchmarks", &page))
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/track.html")]
struct TrackPage<'a> {
    track: &'a TrackSummary,
    /// The open changes, then the others, newest first.
    changes: Vec<ChangeRow<'a>>,
    series: PagedListing<SeriesRow<'a>>,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let (about, track) = find(&at).await?;
    let changes = track.trend.changes.iter().rev().sorted_by_key(|change| !change.open);
    let changes = changes.map(|it| ChangeRow::new(&at, &track.id, &track.name, it)).collect();
    let series = PagedListing::new(&at, series_rows(&at, &track, |_| true))?;
    Ok(at.page(
        DashboardTab::Benchmarks,
        &about.name,
        &TrackPage { track: &about, changes, series },
    ))
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/phases.html")]
struct PhasesPage<'a> {
    track: &'a TrackSummary,
    workload: &'a str,
    #[serde(skip)]
    chart: Option<String>,
    series: PagedListing<SeriesRow<'a>>,
}

pub async fn phases(at: RepoRequest) -> PageResult {
    let (about, track) = find(&at).await?;
    let workload = at.param("workload");
    let rows = series_rows(&at, &track, |name| workload_of(name) == workload);
    if rows.is_empty() {
        return Err(PageError::not_found());
    }
    let chart = chart::phases(&at.store().workload_history(&track.id, workload).await?, workload);
    let series = PagedListing::new(&at, rows)?;
    Ok(at.page(
        DashboardTab::Benchmarks,
        workload,
        &PhasesPage { track: &about, workload, chart, series },
    ))
}
