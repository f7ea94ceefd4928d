//! A change's page, where its roll-up's link leads: why it is red, or what it waits for.

use askama::Template;
use jiff::Timestamp;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    badge::StatusBadgeJson,
    cells::{
        CellRow, cells_of_check_runs, cells_of_jobs, end_with_check_runs, tell_places_in_line,
    },
    listing::PagedListing,
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    prose,
};
use crate::{
    check_run::CheckRunContent,
    model::Sha,
    overview::{CellStanding, CellSummary, HeadSummary},
    queue::WorkKey,
    render::dashboard::{StatusBadge, change as words, job},
    run_reason::RunReason,
};

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/change.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    title: &'a str,
    commit: &'a Sha,
    #[serde_as(as = "StatusBadgeJson")]
    status: StatusBadge<'static>,
    headline: String,
    cells: PagedListing<CellRow>,
    /// Newest first.
    heads: Vec<HeadRow<'a>>,
    github_url: Option<String>,
    #[serde(skip)]
    prose: String,
    #[serde(skip)]
    is_pending: bool,
    /// A required cell says why the change is not green, so the roll-up's own words come second.
    #[serde(skip)]
    is_told_by_cells: bool,
    #[serde(skip)]
    attempts_url: Option<String>,
}

#[serde_as]
#[derive(Serialize)]
struct HeadRow<'a> {
    commit: &'a Sha,
    seen_at: Timestamp,
    #[serde_as(as = "StatusBadgeJson")]
    status: StatusBadge<'static>,
    url: String,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let key = &at.change_named(at.segment("change"))?;
    let reason = at.store().reason_of(key).await?.ok_or_else(PageError::not_found)?;
    let heads = at.store().heads_of(key).await?;
    let asked = match at.param("head") {
        "" => heads.first().map(|head| head.commit.clone()),
        head => Some(head.parse().map_err(|_| PageError::not_found())?),
    };
    let found = cells_at(&at, key, asked.as_ref()).await?;
    let HeadFacts { commit, mut cells, check_runs } = found.ok_or_else(PageError::not_found)?;
    tell_places_in_line(&at, &mut cells).await?;

    let rollup = check_runs.iter().find(|run| run.is_rollup());
    // An approval that many cells wait for is explained once, by the roll-up.
    for cell in cells.iter_mut().filter(|cell| cell.standing == CellStanding::NeedsPerson) {
        if rollup.is_some_and(|run| run.summary.contains(cell.advice.trim())) {
            cell.advice.clear();
        }
    }
    let standings = || cells.iter().map(|cell| cell.standing);
    let mut standing = rollup.map_or_else(|| words::worst(standings()), |run| run.state.into());
    // GitHub is told "in progress" as soon as the gate has decided.
    if standing == CellStanding::Running && !standings().any(|it| it == CellStanding::Running) {
        standing = CellStanding::Waiting;
    }
    let has_jobs = cells.iter().any(|cell| !cell.jobs.is_empty());
    let title = &title(&reason);
    let page = Page {
        at: &at,
        title,
        commit: &commit,
        status: words::badge(standing),
        headline: rollup.map_or_else(|| words::tally(standings()), |run| run.title.clone()),
        prose: rollup.map(|run| prose::without_tables(&run.summary)).unwrap_or_default(),
        is_pending: standing.is_pending() || standings().any(CellStanding::is_pending),
        is_told_by_cells: standing != CellStanding::NeedsPerson
            && cells.iter().any(|cell| cell.is_required && !cell.standing.is_green()),
        attempts_url: has_jobs.then(|| at.jobs_url(&reason.change_key())),
        heads: heads.iter().enumerate().map(|(age, head)| head_row(&at, head, age)).collect(),
        github_url: reason.pull_request().and_then(|it| at.on_github(&format!("/pull/{it}"))),
        cells: PagedListing::new(&at, CellRow::worst_first(&at, cells))?,
    };
    Ok(at.page(DashboardTab::Jobs, title, &page))
}

struct HeadFacts {
    commit: Sha,
    cells: Vec<CellSummary>,
    check_runs: Vec<CheckRunContent>,
}

/// A change of the demo, or one that was last reconciled by an older server, has no summary. Its
/// check runs or its jobs stand in.
async fn cells_at(
    at: &RepoRequest,
    key: &WorkKey,
    head: Option<&Sha>,
) -> PageResult<Option<HeadFacts>> {
    if let Some(wanted) = at.store().check_runs_of(key, head).await? {
        let check_runs = wanted.check_runs;
        let cells = match at.store().head_summary(key, &wanted.commit).await? {
            Some(summary) => end_with_check_runs(summary.cells, &check_runs),
            None => cells_of_check_runs(&check_runs),
        };
        return Ok(Some(HeadFacts { commit: wanted.commit, cells, check_runs }));
    }
    let mut jobs = at.store().jobs_of_last_revision(key).await?;
    jobs.retain(|job| head.is_none_or(|head| job.head == *head));
    let Some(commit) = jobs.first().map(|job| job.head.clone()) else { return Ok(None) };
    Ok(Some(HeadFacts { commit, cells: cells_of_jobs(&jobs), check_runs: Vec::new() }))
}

fn title(reason: &RunReason) -> String {
    let mut title = job::reason(reason);
    if let Some(first) = title.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    match job::reason_detail(reason) {
        Some(detail) => format!("{title} {detail}"),
        None => title,
    }
}

fn head_row<'a>(at: &RepoRequest, head: &'a HeadSummary, age: usize) -> HeadRow<'a> {
    let mut row = HeadRow {
        commit: &head.commit,
        seen_at: head.seen_at,
        status: words::badge(head.standing),
        url: at.change_url(&head.change),
    };
    if age > 0 {
        row.url += &format!("?head={}", head.commit);
        // What had not ended was cancelled by the next push.
        if head.standing.is_pending() {
            row.status = words::badge(CellStanding::Cancelled);
        }
    }
    row
}

impl Page<'_> {
    /// The change's newest head, if another is shown.
    fn newer_head(&self) -> Option<&HeadRow<'_>> {
        self.heads.first().filter(|head| head.commit != self.commit)
    }
}
