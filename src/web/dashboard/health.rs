//! Each check's state at a branch's tip, and since when.

use std::borrow::Cow;

use askama::Template;
use jiff::Timestamp;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    badge::StatusBadgeJson,
    listing::{ListingColumn, ListingRow, PagedListing},
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
};
use crate::{
    model::{Branch, Sha},
    overview::{CellHealth, ResultStretch},
    render::dashboard::{StatusBadge, change as words},
};

#[serde_as]
#[derive(Serialize)]
pub struct HealthRow<'a> {
    pub name: &'a str,
    #[serde_as(as = "StatusBadgeJson")]
    pub status: StatusBadge<'static>,
    pub result: &'a str,
    pub commit: &'a Sha,
    /// Its job, or else its change.
    pub url: String,
    pub change_url: String,
    pub since: Option<SinceRow<'a>>,
}

#[derive(Serialize)]
pub struct SinceRow<'a> {
    /// How the check last ended, which a check that is running again has yet to replace.
    status: &'static str,
    pub commit: &'a Sha,
    pub at: Timestamp,
    /// False if it may have begun earlier.
    exact: bool,
    pub url: String,
    #[serde(skip)]
    pub lead: String,
}

impl<'a> HealthRow<'a> {
    pub fn new(at: &RepoRequest, health: &'a CellHealth) -> Self {
        let since = |stretch: &'a ResultStretch| SinceRow {
            status: words::badge(stretch.standing).words,
            commit: &stretch.since,
            at: stretch.at,
            exact: stretch.is_whole,
            url: at.change_url(&stretch.change),
            lead: words::stretch_lead(stretch),
        };
        let change_url = at.change_url(&health.change);
        let job = health.cell.jobs.first();
        Self {
            name: &health.cell.name,
            status: words::badge(health.cell.standing),
            result: words::without_since(&health.cell.line),
            commit: &health.commit,
            url: job.map_or_else(|| change_url.clone(), |job| at.job_cell_url(job)),
            change_url,
            since: health.stretch.as_ref().map(since),
        }
    }
}

impl ListingRow for HealthRow<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        let since = |a: &Self, b: &Self| {
            a.since.as_ref().map(|it| it.at).cmp(&b.since.as_ref().map(|it| it.at))
        };
        vec![
            ListingColumn::new("Check", "", |a: &Self, b| a.name.cmp(b.name)),
            ListingColumn::new("Status", "", |a, b| a.status.cmp(&b.status)),
            ListingColumn::unsorted("At", "wide"),
            ListingColumn::new("Since", "", since),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        format!("{} {}", self.name, self.result).into()
    }

    fn status(&self) -> &str {
        self.status.words
    }
}

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/health.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    branch: Option<&'a Branch>,
    #[serde_as(as = "Option<StatusBadgeJson>")]
    health: Option<StatusBadge<'static>>,
    checks: PagedListing<HealthRow<'a>>,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let branch = at.chosen_branch();
    let cells = match &branch {
        Some(branch) => at.store().health(at.repo.id, branch).await?,
        None => Vec::new(),
    };
    let rows = cells.iter().map(|cell| HealthRow::new(&at, cell)).collect();
    let page = Page {
        at: &at,
        branch: branch.as_ref(),
        health: words::health(&cells),
        checks: PagedListing::new(&at, rows)?,
    };
    Ok(at.page(DashboardTab::Overview, "Checks", &page))
}
