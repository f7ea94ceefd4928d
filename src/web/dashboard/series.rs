//! One series: its chart, its changes and its points.

use std::borrow::Cow;

use askama::Template;
use serde::Serialize;

use super::{
    listing::{ListingColumn, ListingRow, PagedListing},
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    tracks,
    tracks::TrackSummary,
    trend_rows::{ChangeRow, SeriesRow, series_rows},
    visit::query_string,
};
use crate::{
    bench::MeasureUnit,
    history::{HistoryPoint, MaintainerNote, PointKind, workload_of},
    model::{PointId, Sha},
    render::{bench::value, history::chart},
};

#[derive(Template, Serialize)]
#[template(path = "dashboard/series.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    track: &'a TrackSummary,
    name: &'a str,
    unit: &'a MeasureUnit,
    /// `None` if every point is excluded.
    summary: Option<SeriesRow<'a>>,
    phases_url: Option<String>,
    #[serde(skip)]
    chart: String,
    /// Newest first.
    changes: Vec<ChangeRow<'a>>,
    points: PagedListing<PointRow<'a>>,
}

#[derive(Serialize)]
struct PointRow<'a> {
    id: PointId,
    label: &'a str,
    kind: PointKind,
    commit: Option<&'a Sha>,
    time: Option<jiff::Timestamp>,
    value: f64,
    excluded: Option<&'a MaintainerNote>,
    #[serde(skip)]
    place: usize,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let ((about, track), name) = (tracks::find(&at).await?, at.param("name"));
    let history = at.store().series_history(&track.id, name).await?;
    let column = history.column(name).ok_or_else(PageError::not_found)?;
    let points = history.points.iter().zip(&column.values).enumerate().rev();
    let points = points.filter(|(_, (_, value))| !value.is_nan());
    let points = points.map(|(place, (point, value))| PointRow::new(place, point, *value));
    let mut changes: Vec<_> = track
        .trend
        .changes_of(name)
        .map(|it| ChangeRow::new(&at, &track.id, &track.name, it))
        .collect();
    changes.reverse();
    let workload = workload_of(name);
    let phases = track.trend.series.iter().filter(|it| workload_of(&it.name) == workload).count();
    let phases_url = format!("{}/phases?{}", about.url, query_string([("workload", workload)]));
    let page = Page {
        at: &at,
        track: &about,
        name,
        unit: &column.heading.unit,
        summary: series_rows(&at, &track, |other| other == name).pop(),
        phases_url: (phases > 1).then_some(phases_url),
        chart: chart::series(&history, column, &track.trend, at.github_url()),
        changes,
        points: PagedListing::new(&at, points.collect())?,
    };
    Ok(at.page(DashboardTab::Benchmarks, name, &page))
}

impl<'a> PointRow<'a> {
    fn new(place: usize, point: &'a HistoryPoint, value: f64) -> Self {
        let HistoryPoint { id, label, kind, commit, time, excluded, .. } = point;
        let (commit, excluded) = (commit.as_ref(), excluded.as_ref());
        Self { id: *id, label, kind: *kind, commit, time: *time, value, excluded, place }
    }

    fn level(&self, unit: &MeasureUnit) -> String {
        value(self.value, unit)
    }
}

impl ListingRow for PointRow<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Point", "", |a: &Self, b| a.place.cmp(&b.place)),
            ListingColumn::unsorted("Commit", "wide"),
            ListingColumn::new("Value", "number", |a, b| a.value.total_cmp(&b.value)),
            ListingColumn::unsorted("Note", ""),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        format!("{} {}", self.label, self.commit.map_or("", Sha::as_str)).into()
    }

    fn status(&self) -> &str {
        match (self.excluded, self.kind) {
            (Some(_), _) => "excluded",
            (None, PointKind::Release) => "release",
            (None, PointKind::Daily) => "commit",
        }
    }
}
