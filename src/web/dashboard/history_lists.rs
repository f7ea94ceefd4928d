//! The whole lists of which other pages show a part: open regressions, changes and decisions.

use askama::Template;
use axum::Form;
use serde::Serialize;

use super::{
    decision_form::{DecisionForms, RefusedForm},
    decision_rows::{DecisionRow, decision_rows},
    decisions,
    listing::PagedListing,
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
    request::FormFields,
    tracks,
    tracks::TrackSummary,
    trend_rows::{ChangeRow, change_rows},
};
use crate::{
    model::TrackId,
    render::{dashboard, history},
};

#[derive(Template, Serialize)]
#[template(path = "dashboard/regressions.html")]
struct RegressionsPage<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    standing: String,
    open_regressions: PagedListing<ChangeRow<'a>>,
}

pub async fn regressions(at: RepoRequest) -> PageResult {
    // Without a branch, no test history is read.
    let overview = at.store().overview(at.repo.id, None).await?;
    let rows = overview.open_regressions().into_iter();
    let rows = rows.map(|(track, change)| ChangeRow::new(&at, &track.id, &track.name, change));
    let page = RegressionsPage {
        at: &at,
        standing: dashboard::regressions(&overview).1,
        open_regressions: PagedListing::new(&at, rows.collect())?,
    };
    Ok(at.page(DashboardTab::Benchmarks, "Open regressions", &page))
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/level_changes.html")]
struct ChangesPage<'a> {
    track: &'a TrackSummary,
    changes: PagedListing<ChangeRow<'a>>,
    #[serde(skip)]
    tally: String,
}

pub async fn changes(at: RepoRequest) -> PageResult {
    let (about, track) = tracks::find(&at).await?;
    let changes = PagedListing::new(&at, change_rows(&at, &track, |_| true))?;
    let tally = history::tally(track.trend.changes.iter());
    Ok(at.page(DashboardTab::Benchmarks, "Changes", &ChangesPage { track: &about, changes, tally }))
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/decisions.html")]
struct DecisionsPage<'a> {
    #[serde(skip)]
    forms: DecisionForms<'a>,
    track: &'a TrackSummary,
    decisions: PagedListing<DecisionRow<'a>>,
}

pub async fn decisions(at: RepoRequest) -> PageResult {
    decisions_page(&at, None).await
}

pub async fn decide(at: RepoRequest, Form(form): Form<FormFields>) -> PageResult {
    let path = format!("{}/decisions", at.track_url(&TrackId::new(at.segment("track"))));
    decisions::submit(at, form, &path, decisions_page).await
}

async fn decisions_page(at: &RepoRequest, refused: Option<&RefusedForm>) -> PageResult {
    let (about, track) = tracks::find(at).await?;
    let points = at.store().points(&track.id).await?;
    let page = DecisionsPage {
        forms: DecisionForms { at, refused, series: "" },
        track: &about,
        decisions: PagedListing::new(at, decision_rows(&points, |_, _| true))?,
    };
    Ok(at.page(DashboardTab::Benchmarks, "Decisions", &page))
}
