//! One test's runs on a branch, each with its commit and its output.

use askama::Template;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    request::query_string,
};
use crate::{
    history::{SuiteRun, TestHistory, TestMark},
    judge::OutcomeDetail,
    model::Branch,
    public_json::{SuiteRunJson, TestHistoryJson, TestMarkJson},
    render::dashboard::report,
};

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/test_runs.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    branch: &'a Branch,
    #[serde_as(as = "&TestHistoryJson")]
    test: &'a TestHistory<'a>,
    /// Newest first.
    runs: Vec<RunRow<'a>>,
}

#[serde_as]
#[derive(Serialize)]
struct RunRow<'a> {
    #[serde(flatten)]
    #[serde_as(as = "&SuiteRunJson")]
    run: &'a SuiteRun,
    #[serde_as(as = "TestMarkJson")]
    mark: TestMark,
    url: String,
    /// Only for the run that is open. Empty if its report has no output of the test.
    output: Option<String>,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let branch = &at.chosen_branch().ok_or_else(PageError::not_found)?;
    let suites = at.store().suites(at.repo.id, branch).await?;
    let suite = suites.iter().find(|suite| suite.cell == at.param("check"));
    let suite = suite.ok_or_else(PageError::not_found)?;
    let test = suite.tests().find(|test| test.name == at.param("name"));
    let test = &test.ok_or_else(PageError::not_found)?;

    let mut runs = Vec::new();
    for (run, &mark) in suite.runs.iter().zip(&test.marks).rev() {
        let url = format!("{}&run={}#open", at.test_url(test), run.job);
        runs.push(RunRow { run, mark, url, output: None });
    }
    let open = match at.param("run") {
        "" => test.run.job.as_str(),
        job => job,
    };
    if let Some(row) = runs.iter_mut().find(|row| row.run.job.as_str() == open) {
        row.output = Some(output_in(&at, row.run, test).await?.unwrap_or_default());
    }
    Ok(at.page(DashboardTab::Tests, test.name, &Page { at: &at, branch, test, runs }))
}

async fn output_in(
    at: &RepoRequest,
    run: &SuiteRun,
    test: &TestHistory<'_>,
) -> PageResult<Option<String>> {
    let Some(job) = at.store().job_in(at.repo.id, &run.job).await? else { return Ok(None) };
    // The verdict on all shards together comes last.
    let cell = job.cells.iter().rposition(|it| it.is_judged() && it.key.suite_name() == test.check);
    let Some(cell) = cell else { return Ok(None) };
    let outcome = at.store().outcome(&job.id, cell).await?;
    let OutcomeDetail::Tests(diff) = &outcome.detail else { return Ok(None) };
    let line = report::test_lines(diff).into_iter().find(|line| line.item.name == test.name);
    Ok(line.map(|line| line.item.plain_output()))
}

impl Page<'_> {
    fn tests_url(&self) -> String {
        format!("{}/tests?{}", self.at.home, query_string([("branch", self.branch.as_str())]))
    }
}
