//! The table of a change's cells.

use std::{borrow::Cow, collections::HashMap};

use itertools::Itertools as _;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    badge::StatusBadgeJson,
    jobs::JobRow,
    listing::{ListingColumn, ListingRow},
    place::RepoRequest,
    problem::PageResult,
    prose,
};
use crate::{
    check_run::{CheckRunContent, CheckRunState},
    job::Job,
    model::JobId,
    overview::{CellJobRef, CellStanding, CellSummary},
    render::dashboard::{StatusBadge, change, job},
};

#[serde_as]
#[derive(Serialize)]
pub struct CellRow {
    pub name: String,
    #[serde_as(as = "StatusBadgeJson")]
    pub status: StatusBadge<'static>,
    pub required: bool,
    /// Its result, or what it waits for.
    pub result: String,
    pub jobs: Vec<JobLink>,
    #[serde(skip)]
    standing: CellStanding,
    #[serde(skip)]
    advice: String,
}

#[derive(Serialize)]
pub struct JobLink {
    pub part: Option<String>,
    pub url: String,
    pub logs_url: String,
}

impl CellRow {
    pub fn worst_first(at: &RepoRequest, mut cells: Vec<CellSummary>) -> Vec<Self> {
        cells.sort_by_key(|cell| (cell.standing, !cell.is_required));
        let link = |job: CellJobRef| JobLink {
            url: at.job_cell_url(&job),
            logs_url: format!("{}/logs", at.job_url(&job.job)),
            part: job.part,
        };
        let row = |cell: CellSummary| Self {
            name: cell.name,
            status: change::badge(cell.standing),
            required: cell.is_required,
            result: cell.line,
            jobs: cell.jobs.into_iter().map(link).collect(),
            standing: cell.standing,
            advice: cell.advice,
        };
        cells.into_iter().map(row).collect()
    }

    pub fn advice_html(&self) -> String {
        prose::to_html(&self.advice)
    }

    pub fn may_have_logs(&self) -> bool {
        matches!(self.standing, CellStanding::Failed | CellStanding::Unknown | CellStanding::Passed)
    }
}

impl ListingRow for CellRow {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Check", "", |a: &Self, b| a.name.cmp(&b.name)),
            ListingColumn::new("Status", "", |a, b| a.standing.cmp(&b.standing)),
            ListingColumn::unsorted("Why", "wide"),
            ListingColumn::unsorted("Jobs", "wide"),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        format!("{} {}", self.name, self.result).into()
    }

    fn status(&self) -> &str {
        self.status.words
    }
}

/// A cell's wait is over once its check run has ended, as after a new push or a close.
pub fn end_with_check_runs(
    mut cells: Vec<CellSummary>,
    check_runs: &[CheckRunContent],
) -> Vec<CellSummary> {
    let ended = check_runs.iter().filter(|run| run.state.is_completed());
    let ended: HashMap<&str, _> = ended.map(|run| (run.name.as_str(), run)).collect();
    for cell in cells.iter_mut().filter(|cell| cell.standing.is_pending()) {
        if let Some(run) = ended.get(cell.shared_name.as_ref().unwrap_or(&cell.name).as_str()) {
            cell.standing = run.state.into();
            cell.line.clone_from(&run.title);
            cell.advice.clear();
        }
    }
    cells
}

/// A check run rounds its place in a long line. The page has the place that the queue shows.
pub async fn tell_places_in_line(at: &RepoRequest, cells: &mut [CellSummary]) -> PageResult<()> {
    let waits = |cell: &CellSummary| cell.standing == CellStanding::Waiting && cell.jobs.len() == 1;
    if !cells.iter().any(waits) {
        return Ok(());
    }
    let live = at.store().live_jobs_in(at.repo.id).await?;
    let jobs: HashMap<_, _> = live.iter().map(|job| (&job.id, job)).collect();
    let places: HashMap<_, _> = JobRow::in_line(at, &live)
        .into_iter()
        .filter_map(|row| Some((row.id, row.place?)))
        .collect();
    for cell in cells.iter_mut().filter(|cell| waits(cell)) {
        let id = &cell.jobs[0].job;
        if let Some((job, &place)) = jobs.get(id).zip(places.get(id)) {
            cell.line = job::place_line(job, place);
        }
    }
    Ok(())
}

pub fn cells_of_check_runs(check_runs: &[CheckRunContent]) -> Vec<CellSummary> {
    let cell = |run: &CheckRunContent| {
        let job = run.details_url.as_deref().and_then(|url| url.rsplit_once("/jobs/"));
        let job = job.map(|(_, id)| CellJobRef { job: JobId::new(id), cell: 0, part: None });
        stand_in(run.name.clone(), run.state, run.title.clone(), job)
    };
    check_runs.iter().filter(|run| !run.is_rollup()).map(cell).collect()
}

/// The newest attempt at each cell counts.
pub fn cells_of_jobs(jobs: &[Job]) -> Vec<CellSummary> {
    let entries = jobs.iter().rev().flat_map(|job| (0..job.cells.len()).map(move |at| (job, at)));
    let cells = entries.map(|(job, index)| {
        let cell = &job.cells[index];
        let state = match &cell.result {
            Some(result) => CheckRunState::Completed(result.conclusion()),
            None => CheckRunState::Queued,
        };
        let link = CellJobRef { job: job.id.clone(), cell: index, part: None };
        stand_in(job::name(job, cell), state, String::new(), Some(link))
    });
    cells.unique_by(|cell| cell.name.clone()).collect()
}

fn stand_in(
    name: String,
    state: CheckRunState,
    line: String,
    job: Option<CellJobRef>,
) -> CellSummary {
    CellSummary {
        name,
        shared_name: None,
        is_required: true,
        is_tests: false,
        standing: state.into(),
        line,
        advice: String::new(),
        jobs: Vec::from_iter(job),
    }
}
