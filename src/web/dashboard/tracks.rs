//! Benchmark histories: their list, each one's series, and the phases of a workload.

use askama::Template;
use axum::response::{IntoResponse as _, Redirect};
use itertools::{Either, Itertools as _};
use jiff::Timestamp;
use serde::Serialize;

use super::{
    chart_range::ChartRange,
    listing::PagedListing,
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    request::query_string,
    trend_rows::{self, ChangeRow, SeriesRow, change_rows, series_rows, step_url},
};
use crate::{
    history::{trend::LevelChange, workload_of},
    model::{CheckId, MachineName, TrackId},
    overview::NamedTrend,
    render::{dashboard, dashboard::StatusTone, history, history::chart},
    store::{HistoryTrack, is_in_use},
};

/// What is said of a track wherever it appears.
#[derive(Serialize)]
pub struct TrackSummary {
    pub id: TrackId,
    pub name: String,
    pub check: CheckId,
    pub cell: String,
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
            cell: track.key.cell.clone(),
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

    pub fn setting(&self) -> String {
        history::setting(&self.machine, &self.series)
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
    let changes = change_rows(&at, &track, |_| true);
    let series = PagedListing::new(&at, series_rows(&at, &track, |_| true))?;
    Ok(at.page(
        DashboardTab::Benchmarks,
        &about.name,
        &TrackPage { track: &about, changes, series },
    ))
}

impl TrackPage<'_> {
    fn changes_url(&self) -> String {
        format!("{}/changes", self.track.url)
    }
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/phases.html")]
struct PhasesPage<'a> {
    track: &'a TrackSummary,
    workload: &'a str,
    #[serde(skip)]
    chart: Option<String>,
    #[serde(skip)]
    range: ChartRange,
    changes: Vec<ChangeRow<'a>>,
    series: PagedListing<SeriesRow<'a>>,
}

pub async fn phases(at: RepoRequest) -> PageResult {
    let (about, track) = find(&at).await?;
    let workload = at.param("workload");
    let rows = series_rows(&at, &track, |name| workload_of(name) == workload);
    if rows.is_empty() {
        return Err(PageError::not_found());
    }
    let changes = change_rows(&at, &track, |name| workload_of(name) == workload);
    let history = at.store().workload_history(&track.id, workload).await?;
    let range = ChartRange::of(&at, &history, changes.iter().map(|row| row.change));
    let step_link = |it: &LevelChange| step_url(&at, &track.id, it.first.id, it.gradual);
    let chart =
        chart::phases(&history.excerpt(workload, range.start), workload, &track.trend, &step_link);
    let series = PagedListing::new(&at, rows)?;
    Ok(at.page(
        DashboardTab::Benchmarks,
        workload,
        &PhasesPage { track: &about, workload, chart, range, changes, series },
    ))
}

impl PhasesPage<'_> {
    fn changes_url(&self) -> String {
        let search = format!("{}|", self.workload);
        format!("{}/changes?{}", self.track.url, query_string([("q", search.as_str())]))
    }
}
