//! The list of jobs, and the queue.

use std::{borrow::Cow, collections::HashMap};

use askama::Template;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_with::serde_as;

use super::{
    badge::StatusBadgeJson,
    listing::{ListingColumn, ListingRow, PagedListing},
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
};
use crate::{
    job::{Job, JobState},
    model::{EventName, JobId, PrNumber, RunnerId, Sha},
    overview::{RunnerQueue, runner_queues},
    public_json::RunnerQueueJson,
    render::{dashboard, dashboard::StatusBadge},
};

const LISTED_JOBS: u32 = 500;

/// One check of a job. A job has several only if they share a team's workflow.
#[serde_as]
#[derive(Serialize)]
pub struct JobRow {
    pub id: JobId,
    pub name: String,
    #[serde_as(as = "StatusBadgeJson")]
    pub status: StatusBadge<'static>,
    pub event: EventName,
    pub pull_request: Option<PrNumber>,
    #[serde(rename = "occasion")]
    pub reason: String,
    pub commit: Sha,
    pub runner: Option<RunnerId>,
    /// Among those that wait for one of the runner's slots, from 1.
    pub place: Option<usize>,
    pub queued_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub url: String,
    /// From being queued until its end, or until now.
    #[serde(skip)]
    took: Option<SignedDuration>,
}

impl JobRow {
    pub fn new(at: &RepoRequest, job: &Job, cell: usize) -> Self {
        let query = if job.cells.len() > 1 { format!("?part={cell}") } else { String::new() };
        let until = if job.is_live() { Some(at.now) } else { job.state.finished_at() };
        Self {
            id: job.id.clone(),
            name: dashboard::job::name(job, &job.cells[cell]),
            status: dashboard::job::badge(job, &job.cells[cell]),
            event: job.reason.event(),
            pull_request: job.reason.pull_request(),
            reason: dashboard::job::reason(&job.reason),
            commit: job.head.clone(),
            runner: job.placement.runner.clone(),
            place: None,
            queued_at: job.queued_at,
            started_at: job.state.started_at(),
            finished_at: job.state.finished_at(),
            url: at.job_url(&job.id) + &query,
            took: until.map(|until| until.duration_since(job.queued_at)),
        }
    }

    pub fn all<'a>(at: &'a RepoRequest, job: &'a Job) -> impl Iterator<Item = Self> + 'a {
        (0..job.cells.len()).map(|cell| Self::new(at, job, cell))
    }

    pub fn took(&self) -> String {
        self.took.map(dashboard::span).unwrap_or_default()
    }

    pub fn runner_name(&self) -> &str {
        self.runner.as_ref().map_or("", RunnerId::as_str)
    }

    pub fn pull_url(&self, at: &RepoRequest) -> Option<String> {
        at.on_github(&format!("/pull/{}", self.pull_request?))
    }
}

impl ListingRow for JobRow {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Check", "", |a: &Self, b| a.name.cmp(&b.name)),
            ListingColumn::new("Status", "", |a, b| (a.status, a.place).cmp(&(b.status, b.place))),
            ListingColumn::new("For", "", |a, b| a.reason.cmp(&b.reason)),
            ListingColumn::unsorted("Commit", "wide"),
            ListingColumn::new("Runner", "wide", |a, b| a.runner.cmp(&b.runner)),
            ListingColumn::new("Time", "number wide", |a, b| a.took.cmp(&b.took)),
            ListingColumn::new("Queued", "number wide", |a, b| a.queued_at.cmp(&b.queued_at)),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        format!("{} {} {} {}", self.name, self.reason, self.commit, self.runner_name()).into()
    }

    fn status(&self) -> &str {
        self.status.words
    }
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/jobs.html")]
struct JobsPage<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    jobs: PagedListing<JobRow>,
}

pub async fn list(at: RepoRequest) -> PageResult {
    let jobs = at.store().recent_jobs(at.repo.id, LISTED_JOBS).await?;
    let rows = jobs.iter().flat_map(|job| JobRow::all(&at, job)).collect();
    Ok(at.page(
        DashboardTab::Jobs,
        "Jobs",
        &JobsPage { at: &at, jobs: PagedListing::new(&at, rows)? },
    ))
}

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/queue.html")]
struct QueuePage<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde_as(as = "Vec<RunnerQueueJson>")]
    runners: Vec<RunnerQueue>,
    jobs: PagedListing<JobRow>,
}

pub async fn queue(at: RepoRequest) -> PageResult {
    let live = at.store().live_jobs_in(at.repo.id).await?;
    let mut lines = HashMap::<_, usize>::new();
    let mut rows = Vec::new();
    for job in &live {
        let place = matches!(job.state, JobState::Queued { .. }).then(|| {
            *lines.entry(&job.placement.runner).and_modify(|last| *last += 1).or_insert(1)
        });
        rows.extend(JobRow::all(&at, job).map(|row| JobRow { place, ..row }));
    }
    let page =
        QueuePage { at: &at, runners: runner_queues(&live), jobs: PagedListing::new(&at, rows)? };
    Ok(at.page(DashboardTab::Queue, "Queue", &page))
}
