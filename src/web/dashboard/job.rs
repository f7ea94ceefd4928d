//! One job's page: where a check run's details link leads.

use askama::Template;
use serde::Serialize;

use super::{
    findings::OutcomeTable,
    jobs::JobRow,
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    prose,
};
use crate::{
    github::escape,
    job::{CellResult, JobWork},
    judge::{CheckOutcome, OutcomeDetail},
    model::{JobId, Sha},
    policy::InputValues,
    render::dashboard::{job as words, report, report::TestLine},
};

/// With more tests than this in view, each one's output is folded.
const UNFOLDED_OUTPUTS: usize = 5;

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
    /// Every check of the job, this one included.
    parts: &'a [JobRow],
    outcome: Option<&'a CheckOutcome>,
    #[serde(skip)]
    is_live: bool,
    #[serde(skip)]
    prose: String,
    #[serde(skip)]
    findings: OutcomeTable<'a>,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let entry = at.store().job_in(at.repo.id, &JobId::new(at.segment("job"))).await?;
    let entry = entry.ok_or_else(PageError::not_found)?;
    let (job, parts) = (&entry.job, JobRow::all(&at, &entry).collect::<Vec<_>>());
    let index = match at.param("part") {
        "" => (0..parts.len()).min_by_key(|&index| parts[index].status.tone),
        asked => asked.parse().ok().filter(|&index| index < parts.len()),
    };
    let index = index.ok_or_else(PageError::not_found)?;
    let part = &job.parts[index];
    let outcome = match part.ending {
        Some(CellResult::Judged(_)) => Some(at.store().outcome(&job.id, index).await?),
        _ => None,
    };
    let outcome = outcome.as_ref();
    let sent = match &job.dispatch.payload {
        JobWork::Exec { job, .. } => Some(job),
        JobWork::Workflow { .. } => None,
    };
    let page = Page {
        at: &at,
        job: &parts[index],
        headline: words::headline(&entry, part, outcome),
        base: sent.and_then(|sent| sent.base.as_ref()),
        merge_preview: sent.map(|sent| &sent.head).filter(|tested| **tested != job.head),
        inputs: &part.slot.inputs,
        run_url: at.links.as_ref().and_then(|links| links.run(job)),
        parts: &parts,
        outcome,
        is_live: part.ending.is_none(),
        prose: prose::to_html(&match outcome {
            Some(outcome) => report::prose(outcome, &words::context(&entry, part)),
            None => words::advice(job, part),
        }),
        findings: OutcomeTable::new(&at, &part.name, outcome)?,
    };
    Ok(at.page(DashboardTab::Jobs, &part.name, &page))
}

impl Page<'_> {
    fn summary(&self) -> Option<&str> {
        self.outcome?.summary.as_deref()
    }

    fn history_url(&self) -> Option<String> {
        let OutcomeDetail::Point(point) = &self.outcome?.finding else { return None };
        Some(self.at.track_url(&point.placed.as_ref()?.track))
    }

    fn source_url(&self, line: &TestLine<'_>) -> Option<String> {
        let path = escape(line.item.entry?.source.as_ref()?);
        self.at.on_github(&format!("/blob/{}/{path}", self.job.commit))
    }
}
