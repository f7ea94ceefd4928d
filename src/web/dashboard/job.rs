//! One job's page: where a check run's details link leads.

use askama::Template;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    findings::OutcomeTable,
    jobs::JobRow,
    logs::StepRow,
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    prose,
};
use crate::{
    github::escape,
    job::{CellResult, Job, JobState},
    judge::{CheckOutcome, OutcomeDetail},
    model::{JobId, Sha},
    policy::InputValues,
    public_json::CheckOutcomeJson,
    render::{
        check::reuse,
        dashboard::{job as words, report, report::TestLine},
        markdown::join,
    },
};

/// With more tests than this in view, each one's output is folded.
const UNFOLDED_OUTPUTS: usize = 5;

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/job.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(flatten)]
    job: &'a JobRow,
    headline: String,
    base: Option<&'a Sha>,
    /// What was tested in place of the commit.
    merge_preview: Option<&'a Sha>,
    inputs: &'a InputValues,
    run_url: Option<String>,
    steps: Vec<StepRow>,
    /// Every check of the job, this one included.
    parts: &'a [JobRow],
    #[serde_as(as = "Option<&CheckOutcomeJson>")]
    outcome: Option<&'a CheckOutcome>,
    #[serde(skip)]
    is_live: bool,
    #[serde(skip)]
    prose: String,
    #[serde(skip)]
    findings: OutcomeTable<'a>,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let job = at.store().job_in(at.repo.id, &JobId::new(at.segment("job"))).await?;
    let job = &job.ok_or_else(PageError::not_found)?;
    let parts = rows_of(&at, job).await?;
    let steps = at.store().logged_steps(&job.id).await?;
    let index = match at.param("part") {
        "" => (0..parts.len()).min_by_key(|&index| parts[index].status.tone),
        asked => asked.parse().ok().filter(|&index| index < parts.len()),
    };
    let index = index.ok_or_else(PageError::not_found)?;
    let cell = &job.cells[index];
    let outcome = match cell.result {
        Some(CellResult::Judged(_)) => Some(at.store().outcome(&job.id, index).await?),
        _ => None,
    };
    let outcome = outcome.as_ref();
    let spec = job.spec.scripts();
    let findings = match outcome {
        Some(outcome) => report::prose(outcome, &words::context(job, cell)),
        None => words::advice(job, cell),
    };
    let page = Page {
        at: &at,
        job: &parts[index],
        headline: words::headline(job, cell, outcome),
        base: spec.and_then(|spec| spec.base.as_ref()),
        merge_preview: spec.map(|spec| &spec.head).filter(|tested| **tested != job.head),
        inputs: &cell.key.inputs,
        run_url: at.links.as_ref().and_then(|links| links.run(job)),
        steps: steps.iter().map(|step| StepRow::new(&at, job, step)).collect(),
        parts: &parts,
        outcome,
        is_live: cell.result.is_none(),
        prose: prose::to_html(&join(&[reuse::note(job, at.links.as_ref()), findings])),
        findings: OutcomeTable::new(&at, &cell.name, outcome)?,
    };
    Ok(at.page(DashboardTab::Jobs, &cell.name, &page))
}

/// Only the whole line tells why a job waits in it.
async fn rows_of(at: &RepoRequest, job: &Job) -> PageResult<Vec<JobRow>> {
    let mut rows: Vec<_> = JobRow::all(at, job).collect();
    if matches!(job.state, JobState::Queued { .. }) {
        let line = JobRow::in_line(at, &at.store().live_jobs_in(at.repo.id).await?);
        let cause = line.into_iter().find(|row| row.id == job.id).and_then(|row| row.waits_for);
        for row in &mut rows {
            row.waits_for.clone_from(&cause);
        }
    }
    Ok(rows)
}

impl Page<'_> {
    fn summary(&self) -> Option<&str> {
        self.outcome?.summary.as_deref()
    }

    fn history_url(&self) -> Option<String> {
        let OutcomeDetail::Point(point) = &self.outcome?.detail else { return None };
        Some(self.at.track_url(&point.history_entry.as_ref()?.track))
    }

    fn source_url(&self, line: &TestLine<'_>) -> Option<String> {
        let path = escape(line.item.entry?.source.as_ref()?);
        self.at.on_github(&format!("/blob/{}/{path}", self.job.commit))
    }
}
