//! The history of a branch's tests.

use std::borrow::Cow;

use askama::Template;
use serde::Serialize;

use super::{
    listing::{ListingColumn, ListingRow, PagedListing},
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
};
use crate::{
    history::{SuiteHistory, SuiteRun, TestHistory, TestMark, test_histories},
    model::Branch,
    render::dashboard::test_state,
};

#[derive(Template, Serialize)]
#[template(path = "dashboard/tests.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    branch: Option<&'a Branch>,
    branches: &'a [Branch],
    checks: Vec<Latest<'a>>,
    tests: PagedListing<TestHistory<'a>>,
}

/// A cell's newest run.
#[derive(Serialize)]
struct Latest<'a> {
    check: &'a str,
    run: &'a SuiteRun,
    passed: usize,
    failing: usize,
    flaky: usize,
    /// The worst of each run, oldest first.
    marks: Vec<TestMark>,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let branches = at.store().tested_branches(at.repo.id).await?;
    let branch = match at.param("branch") {
        "" => at.repo.default_branch.clone(),
        name => Some(Branch::new(name)),
    };
    let suites = match &branch {
        Some(branch) => at.store().suites(at.repo.id, branch).await?,
        None => Vec::new(),
    };
    let page = Page {
        at: &at,
        branch: branch.as_ref(),
        branches: &branches,
        checks: suites.iter().filter_map(latest).collect(),
        tests: PagedListing::new(&at, test_histories(&suites))?,
    };
    Ok(at.page(DashboardTab::Tests, "Tests", &page))
}

impl Page<'_> {
    /// Each with its link and whether it is shown, unless there is no choice.
    fn choices(&self) -> Vec<(&Branch, String, bool)> {
        let has_choice = self.branches.iter().any(|branch| Some(branch) != self.branch);
        let choices = self.branches.iter().filter(|_| has_choice).map(|branch| {
            let link = self.at.link(&[("branch", branch.as_str()), ("page", "")]);
            (branch, link, Some(branch) == self.branch)
        });
        choices.collect()
    }
}

fn latest(suite: &SuiteHistory) -> Option<Latest<'_>> {
    let (run, record) = (suite.runs.last()?, suite.records.last()?);
    let marks = suite.records.iter().map(|it| match (it.failing.len(), it.flaky.len()) {
        (0, 0) => TestMark::Clear,
        (0, _) => TestMark::Flaked,
        _ => TestMark::Failed,
    });
    let (passed, failing, flaky) = (record.passed, record.failing.len(), record.flaky.len());
    Some(Latest { check: &suite.cell, run, passed, failing, flaky, marks: marks.collect() })
}

impl ListingRow for TestHistory<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Test", "", |a: &Self, b| a.name.cmp(b.name)),
            ListingColumn::new("Status", "", |a, b| a.state.cmp(&b.state)),
            ListingColumn::new("Check", "wide", |a, b| a.check.cmp(b.check)),
            ListingColumn::unsorted("Runs", "wide"),
            ListingColumn::new("Bad runs", "number wide", |a, b| a.bad_runs.cmp(&b.bad_runs)),
            ListingColumn::new("When", "number wide", |a, b| a.run.at.cmp(&b.run.at)),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        format!("{} {}", self.name, self.check).into()
    }

    fn status(&self) -> &str {
        test_state(self.state).words
    }
}
