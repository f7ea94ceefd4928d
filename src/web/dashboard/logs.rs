//! What a job's steps printed, line by line.

use std::borrow::Cow;

use askama::Template;
use serde::Serialize;

use super::{
    jobs::JobRow,
    listing::{ListingColumn, ListingRow, PagedListing},
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    request::query_string,
};
use crate::{
    job::Job,
    judge::LoggedStep,
    model::JobId,
    render::{
        dashboard::job as words,
        markdown::{one_line, without_escapes},
    },
};

const LINES_PER_PAGE: usize = 1000;

#[derive(Serialize)]
pub struct StepRow {
    pub name: String,
    pub succeeded: bool,
    pub end: String,
    pub url: String,
}

impl StepRow {
    /// The link of a step that failed leads to its log's end.
    pub fn new(at: &RepoRequest, job: &Job, step: &LoggedStep) -> Self {
        let name = words::step_name(step);
        let mut url =
            format!("{}/logs?{}", at.job_url(&job.id), query_string([("status", &*name)]));
        if !step.has_succeeded() {
            url += "&page=last#end";
        }
        Self { name, succeeded: step.has_succeeded(), end: words::step_end(step), url }
    }
}

#[derive(Serialize)]
struct LogLine<'a> {
    step: &'a str,
    /// Among the step's lines that are kept, from 1.
    line: usize,
    text: String,
}

impl ListingRow for LogLine<'_> {
    const ROWS_PER_PAGE: usize = LINES_PER_PAGE;

    fn columns() -> Vec<ListingColumn<Self>> {
        vec![ListingColumn::unsorted("Line", "number"), ListingColumn::unsorted("Output", "")]
    }

    fn text(&self) -> Cow<'_, str> {
        self.text.as_str().into()
    }

    fn status(&self) -> &str {
        self.step
    }
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/logs.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    job: JobRow,
    #[serde(skip)]
    is_live: bool,
    run_url: Option<String>,
    steps: &'a [StepRow],
    lines: PagedListing<LogLine<'a>>,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let job = at.store().job_in(at.repo.id, &JobId::new(at.segment("job"))).await?;
    let job = &job.ok_or_else(PageError::not_found)?;
    // Masking cannot know every secret, so no crawler gets a log. The demo has neither engine nor sign-in.
    if at.session.is_none() && at.engine().is_ok() {
        return Err(PageError::forbidden("Sign in to read a log, as on GitHub."));
    }
    let logs = at.store().step_logs(&job.id).await?;
    let steps: Vec<_> = logs.iter().map(|(step, _)| StepRow::new(&at, job, step)).collect();
    let mut lines = Vec::new();
    for (step, (_, log)) in steps.iter().zip(&logs) {
        let numbered = log.lines().zip(1..);
        lines.extend(numbered.map(|(text, line)| LogLine {
            step: &step.name,
            line,
            text: plain(text),
        }));
    }
    let page = Page {
        at: &at,
        job: JobRow::new(&at, job, 0),
        is_live: job.is_live(),
        run_url: at.links.as_ref().and_then(|links| links.run(job)),
        steps: &steps,
        lines: PagedListing::new(&at, lines)?,
    };
    Ok(at.page(DashboardTab::Jobs, &format!("Logs of {}", page.job.name), &page))
}

/// Without colours, and with no character that could hide or reorder others.
fn plain(line: &str) -> String {
    if line.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return line.into();
    }
    one_line(&without_escapes(line))
}

impl Page<'_> {
    /// The step whose lines begin at this row of the page.
    fn step_starting_at(&self, row: &usize) -> Option<&StepRow> {
        let name = self.lines.rows[*row].step;
        if self.lines.rows[..*row].last().is_some_and(|before| before.step == name) {
            return None;
        }
        self.steps.iter().find(|step| step.name == name)
    }

    /// The line among its neighbours, whatever was searched for.
    fn url_of(&self, line: &LogLine<'_>) -> String {
        let page = line.line.div_ceil(LINES_PER_PAGE).to_string();
        format!("?{}#{}", query_string([("status", line.step), ("page", &page)]), line.anchor())
    }
}

impl LogLine<'_> {
    fn anchor(&self) -> String {
        format!("L{}-{}", self.step.split('.').next().unwrap_or_default(), self.line)
    }
}
