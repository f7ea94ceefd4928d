//! One step: when it came, from which commits, every series that moved, and each phase.

use std::collections::HashSet;

use askama::Template;
use axum::{Form, http::StatusCode};
use itertools::Itertools as _;
use jiff::civil::Date;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    decision_form::{DecisionForms, RefusedForm},
    decision_rows::{DecisionRow, decision_rows},
    decisions,
    listing::PagedListing,
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    request::{FormFields, query_string},
    step_culprits::StepCulprits,
    tracks,
    tracks::TrackSummary,
    trend_rows::{ChangeRow, step_url},
};
use crate::{
    history::{
        BenchHistory, HistoryDecision, HistoryPoint,
        trend::{HistoryStep, LevelChange, PhaseChange, PhaseWindow, PointRef},
        workload_of,
    },
    model::{PointId, TrackId},
    overview::NamedTrend,
    public_json::{PhaseChangeJson, PointRefJson},
    render::{dashboard::change_badge, history, history::step as words},
};

/// How many workloads have their phases on the page. Any other is opened with `?workload=`.
const SHOWN_WORKLOADS: usize = 8;
/// How many of a workload's phases are shown before the rest is folded.
const SHOWN_PHASES: usize = 8;

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/step.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    forms: DecisionForms<'a>,
    #[serde(skip)]
    step: &'a HistoryStep<'a>,
    track: &'a TrackSummary,
    gradual: bool,
    date: Option<Date>,
    #[serde_as(as = "&PointRefJson")]
    from: &'a PointRef,
    #[serde_as(as = "&PointRefJson")]
    to: &'a PointRef,
    commits_url: Option<String>,
    #[serde(flatten)]
    blame: StepCulprits,
    changes: PagedListing<ChangeRow<'a>>,
    workloads: Vec<WorkloadPhases<'a>>,
    /// Those whose phases are not in `workloads`.
    other_workloads: Vec<&'a str>,
    decisions: Vec<DecisionRow<'a>>,
}

#[serde_as]
#[derive(Serialize)]
struct WorkloadPhases<'a> {
    name: &'a str,
    url: String,
    #[serde_as(as = "Vec<PhaseChangeJson>")]
    phases: Vec<PhaseChange>,
}

/// `DRIFT` tells the drifts from a point from the steps at it.
pub async fn show<const DRIFT: bool>(at: RepoRequest) -> PageResult {
    page::<DRIFT>(&at, None).await
}

pub async fn decide<const DRIFT: bool>(
    at: RepoRequest,
    Form(form): Form<FormFields>,
) -> PageResult {
    let path = step_url(&at, &TrackId::new(at.segment("track")), first_point(&at)?, DRIFT);
    decisions::submit(at, form, &path, page::<DRIFT>).await
}

fn first_point(at: &RepoRequest) -> PageResult<PointId> {
    at.segment("point").parse().map(PointId).map_err(|_| PageError::not_found())
}

async fn page<const DRIFT: bool>(at: &RepoRequest, refused: Option<&RefusedForm>) -> PageResult {
    let (about, track) = tracks::find(at).await?;
    let Some(step) = track.trend.step(first_point(at)?, DRIFT) else {
        let advice = "No series changes at that point. A step moves or goes when a point is \
                      excluded, or when the next run does not confirm it. The history lists its changes.";
        return Err(PageError::new(StatusCode::NOT_FOUND, "No step here", advice));
    };
    let outline = BenchHistory { points: at.store().points(&track.id).await?, columns: Vec::new() };
    let (from, to) = step.ends(&outline);

    let mut leads = leads_with_phases(&track, &step);
    leads.sort_by_key(|lead| workload_of(&lead.series) != at.param("workload"));
    let (shown, others) = leads.split_at(leads.len().min(SHOWN_WORKLOADS));
    let windows =
        shown.iter().map(|lead| PhaseWindow::new(&outline, &track.trend, lead)).collect_vec();
    let needed = windows.iter().flat_map(PhaseWindow::points).unique().collect_vec();
    let values = at.store().history_at(&track.id, &needed).await?;
    let workloads = windows.iter().map(|window| WorkloadPhases {
        name: window.workload(),
        url: format!("{}/phases?{}", about.url, query_string([("workload", window.workload())])),
        phases: window.phases(&values),
    });

    let rows =
        step.changes().iter().map(|change| ChangeRow::new(at, &track.id, &track.name, change));
    let page = Page {
        at,
        forms: DecisionForms { at, refused, series: "" },
        step: &step,
        track: &about,
        gradual: DRIFT,
        date: step.first_point(&outline).and_then(HistoryPoint::date),
        from,
        to,
        commits_url: at.github_url().and_then(|repo| history::url_between(from, to, repo)),
        blame: StepCulprits::find(at, &about, &step, (from, to)).await?,
        changes: PagedListing::new(at, rows.collect())?,
        workloads: workloads.collect(),
        other_workloads: others.iter().map(|lead| workload_of(&lead.series)).collect(),
        decisions: decision_rows(&outline.points, |point, decision| {
            concerns(&step, point, decision)
        }),
    };
    Ok(at.page(DashboardTab::Benchmarks, &words::title(&step), &page))
}

/// A workload with a single series has no phases to compare.
fn leads_with_phases<'a>(track: &NamedTrend, step: &HistoryStep<'a>) -> Vec<&'a LevelChange> {
    let workloads = track.trend.series.iter().map(|series| workload_of(&series.name));
    let with_phases: HashSet<_> = workloads.duplicates().collect();
    let mut leads = step.workload_leads();
    leads.retain(|lead| with_phases.contains(workload_of(&lead.series)));
    leads
}

fn concerns(step: &HistoryStep<'_>, point: &HistoryPoint, decision: &HistoryDecision<'_>) -> bool {
    step.changes().iter().any(|change| {
        let is_here =
            change.accepted.as_ref() == Some(decision.made) || point.id == change.confirmed.id;
        is_here && decision.series.contains(&change.series.as_str())
    })
}

impl Page<'_> {
    fn workload_link(&self, workload: &str) -> String {
        self.at.link(&[("workload", workload)])
    }

    fn awaits_decision(&self) -> bool {
        self.step.changes().iter().any(|change| change.open)
    }
}
