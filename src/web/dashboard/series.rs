//! One series: its chart, its changes and its points.

use std::borrow::Cow;

use askama::Template;
use axum::Form;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    chart_range::ChartRange,
    decision_form::{DecisionForms, RefusedForm},
    decision_rows::{DecisionRow, decision_rows},
    decisions,
    listing::{ListingColumn, ListingRow, PagedListing},
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    request::{FormFields, field, query_string},
    tracks,
    tracks::TrackSummary,
    trend_rows::{ChangeRow, SeriesRow, series_rows, step_url},
};
use crate::{
    bench::MeasureUnit,
    history::{HistoryPoint, MaintainerNote, PointKind, trend::LevelChange, workload_of},
    model::{PointId, Sha, TrackId},
    public_json::{MaintainerNoteJson, PointKindJson},
    render::{bench::value, history::chart},
};

#[derive(Template, Serialize)]
#[template(path = "dashboard/series.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    forms: DecisionForms<'a>,
    track: &'a TrackSummary,
    name: &'a str,
    unit: &'a MeasureUnit,
    /// `None` if every point is excluded.
    summary: Option<SeriesRow<'a>>,
    phases_url: Option<String>,
    #[serde(skip)]
    chart: String,
    #[serde(skip)]
    range: ChartRange,
    /// The series' level changes, newest first.
    changes: Vec<ChangeRow<'a>>,
    /// Its acceptances. An exclusion is shown with its point.
    decisions: Vec<DecisionRow<'a>>,
    points: PagedListing<PointRow<'a>>,
}

#[serde_as]
#[derive(Serialize)]
struct PointRow<'a> {
    id: PointId,
    label: &'a str,
    #[serde_as(as = "PointKindJson")]
    kind: PointKind,
    commit: Option<&'a Sha>,
    time: Option<jiff::Timestamp>,
    value: f64,
    #[serde_as(as = "Option<&MaintainerNoteJson>")]
    excluded: Option<&'a MaintainerNote>,
    #[serde(skip)]
    index: usize,
}

pub async fn show(at: RepoRequest) -> PageResult {
    page(&at, None).await
}

pub async fn decide(at: RepoRequest, Form(form): Form<FormFields>) -> PageResult {
    let address = at.series_url(&TrackId::new(at.segment("track")), field(&form, "series"));
    decisions::submit(at, form, &address, page).await
}

async fn page(at: &RepoRequest, refused: Option<&RefusedForm>) -> PageResult {
    let (about, track) = tracks::find(at).await?;
    let name = at.param("name");
    let history = at.store().series_history(&track.id, name).await?;
    let column = history.column(name).ok_or_else(PageError::not_found)?;
    let points = history.points.iter().zip(&column.values).enumerate().rev();
    let points = points.filter(|(_, (_, value))| !value.is_nan());
    let points = points.map(|(index, (point, value))| PointRow::new(index, point, *value));
    let mut changes: Vec<_> = track
        .trend
        .changes_of(name)
        .map(|it| ChangeRow::new(at, &track.id, &track.name, it))
        .collect();
    changes.reverse();
    let workload = workload_of(name);
    let phases = track.trend.series.iter().filter(|it| workload_of(&it.name) == workload).count();
    let phases_url = format!("{}/phases?{}", about.url, query_string([("workload", workload)]));
    let range = ChartRange::of(at, &history, track.trend.changes_of(name));
    let drawn = history.excerpt(workload, range.start);
    let step_link = |it: &LevelChange| step_url(at, &track.id, it.first.id, it.gradual);
    let chart = drawn
        .column(name)
        .map(|column| chart::series(&drawn, column, &track.trend, at.github_url(), &step_link));
    let mut decisions = decision_rows(&history.points, |_, it| it.series.contains(&name));
    // Undoing one from here leaves the other series that it covers as they are.
    decisions.iter_mut().for_each(|row| row.series = vec![name]);
    let page = Page {
        at,
        forms: DecisionForms { at, refused, series: name },
        track: &about,
        name,
        unit: &column.heading.unit,
        summary: series_rows(at, &track, |other| other == name).pop(),
        phases_url: (phases > 1).then_some(phases_url),
        chart: chart.unwrap_or_default(),
        range,
        decisions,
        changes,
        points: PagedListing::new(at, points.collect())?,
    };
    Ok(at.page(DashboardTab::Benchmarks, name, &page))
}

impl<'a> PointRow<'a> {
    fn new(index: usize, point: &'a HistoryPoint, value: f64) -> Self {
        let HistoryPoint { id, label, kind, commit, time, excluded, .. } = point;

        Self {
            id: *id,
            label,
            kind: *kind,
            commit: commit.as_ref(),
            time: *time,
            value,
            excluded: excluded.as_ref(),
            index,
        }
    }

    fn level(&self, unit: &MeasureUnit) -> String {
        value(self.value, unit)
    }
}

impl ListingRow for PointRow<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Point", "", |a: &Self, b| a.index.cmp(&b.index)),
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
