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
    /// The ref or the tag of a run that someone asked for, and who did.
    #[serde(rename = "occasion_detail")]
    pub reason_detail: Option<String>,
    /// The page of its change, or of its search for a culprit.
    #[serde(rename = "occasion_url")]
    pub reason_url: String,
    pub waits_for: Option<String>,
    /// Neither time is known of a job that ended before it was seen to run.
    waited_seconds: Option<i64>,
    ran_seconds: Option<i64>,
}

impl JobRow {
    pub fn new(at: &RepoRequest, job: &Job, cell: usize) -> Self {
        let query = if job.cells.len() > 1 { format!("?part={cell}") } else { String::new() };
        let started_at = job.state.started_at();
        let end = job.state.finished_at().unwrap_or(at.now);
        let has_only_waited = job.is_live() || job.cells[cell].abort_reason().is_some();
        let end_of_wait = started_at.or(has_only_waited.then_some(end));
        let is_in_line = matches!(job.state, JobState::Queued { .. });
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
            started_at,
            finished_at: job.state.finished_at(),
            url: at.job_url(&job.id) + &query,
            reason_detail: dashboard::job::reason_detail(&job.reason),
            reason_url: match job.reason.probe() {
                Some(order) => at.search_url(&order.search),
                None => at.change_url(&job.reason.change_key()),
            },
            waits_for: if is_in_line { None } else { dashboard::job::wait_cause(job, None, 0) },
            waited_seconds: end_of_wait
                .map(|end| end.duration_since(job.queued_at).as_secs().max(0)),
            ran_seconds: started_at.map(|start| end.duration_since(start).as_secs().max(0)),
        }
    }

    /// `live` are all of a repository's live jobs, those that hold a slot first.
    pub fn in_line(at: &RepoRequest, live: &[Job]) -> Vec<Self> {
        let mut taken = HashMap::<_, usize>::new();
        let mut lines = HashMap::<_, usize>::new();
        let mut rows = Vec::new();
        for job in live {
            let runner = &job.placement.runner;
            let taken = taken.entry(runner).or_default();
            let mut place = None;
            if matches!(job.state, JobState::Queued { .. }) {
                place = Some(*lines.entry(runner).and_modify(|last| *last += 1).or_insert(1));
            } else {
                *taken += 1;
            }
            let cause = dashboard::job::wait_cause(job, place, *taken);
            rows.extend(Self::all(at, job).map(|row| Self {
                place,
                waits_for: cause.clone(),
                ..row
            }));
        }
        rows
    }

    pub fn all<'a>(at: &'a RepoRequest, job: &'a Job) -> impl Iterator<Item = Self> + 'a {
        (0..job.cells.len()).map(|cell| Self::new(at, job, cell))
    }

    pub fn waited(&self) -> Option<String> {
        self.waited_seconds.map(SignedDuration::from_secs).map(dashboard::span)
    }

    pub fn ran(&self) -> Option<String> {
        self.ran_seconds.map(SignedDuration::from_secs).map(dashboard::span)
    }

    pub fn runner_name(&self) -> &str {
        self.runner.as_ref().map_or("", RunnerId::as_str)
    }
}

impl ListingRow for JobRow {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Check", "", |a: &Self, b| a.name.cmp(&b.name)),
            ListingColumn::new("Status", "", |a, b| (a.status, a.place).cmp(&(b.status, b.place))),
            ListingColumn::new("For", "", |a, b| a.reason.cmp(&b.reason)),
            ListingColumn::unsorted("Commit", "wide"),
            ListingColumn::new("Runner", "", |a, b| a.runner.cmp(&b.runner)),
            ListingColumn::new("Waited", "number", |a, b| a.waited_seconds.cmp(&b.waited_seconds)),
            ListingColumn::new("Time", "number", |a, b| a.ran_seconds.cmp(&b.ran_seconds)),
            ListingColumn::new("Queued", "number", |a, b| a.queued_at.cmp(&b.queued_at)),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        let Self { name, reason, commit, .. } = self;
        let detail = self.reason_detail.as_deref().unwrap_or_default();
        format!("{name} {reason} {detail} {commit} {}", self.runner_name()).into()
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
    let jobs = match at.param("change") {
        "" => at.store().recent_jobs(at.repo.id, LISTED_JOBS).await?,
        change => at.store().recent_jobs_of(&at.change_named(change)?, LISTED_JOBS).await?,
    };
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
    held: Vec<HeldRow>,
}

/// A pull request that has no job in the queue, because it waits for a person.
#[derive(Serialize)]
struct HeldRow {
    pull_request: PrNumber,
    since: Timestamp,
    url: String,
}

pub async fn queue(at: RepoRequest) -> PageResult {
    let live = at.store().live_jobs_in(at.repo.id).await?;
    let rows = JobRow::in_line(&at, &live);
    let held = at.store().held_pull_requests(at.repo.id).await?;
    let held = held.iter().filter_map(|head| {
        let pull_request = head.change.pull_request_number()?;
        Some(HeldRow { pull_request, since: head.seen_at, url: at.change_url(&head.change) })
    });
    let page = QueuePage {
        at: &at,
        runners: runner_queues(&live),
        jobs: PagedListing::new(&at, rows)?,
        held: held.collect(),
    };
    Ok(at.page(DashboardTab::Queue, "Queue", &page))
}
