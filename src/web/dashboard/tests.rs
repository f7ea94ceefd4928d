//! The history of a branch's tests.

use std::{borrow::Cow, collections::HashSet};

use askama::Template;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    health::HealthRow,
    listing::{ListingColumn, ListingRow, PagedListing},
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
};
use crate::{
    history::{SuiteHistory, SuiteRun, TestHistory, TestMark, test_histories},
    model::Branch,
    overview::CellSummary,
    public_json::{SuiteRunJson, TestHistoryJson, TestMarkJson},
    render::dashboard::test_state,
};

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/tests.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    branch: Option<&'a Branch>,
    branches: &'a [Branch],
    /// The test checks that are red at the tip, and have no complete run there.
    red_checks: Vec<HealthRow<'a>>,
    checks: Vec<LatestRun<'a>>,
    #[serde_as(as = "PagedListing<TestHistoryJson>")]
    tests: PagedListing<TestHistory<'a>>,
}

/// A cell's newest run.
#[serde_as]
#[derive(Serialize)]
struct LatestRun<'a> {
    check: &'a str,
    #[serde_as(as = "&SuiteRunJson")]
    run: &'a SuiteRun,
    passed: usize,
    failing: usize,
    flaky: usize,
    /// The worst result of each run, oldest first.
    #[serde_as(as = "Vec<TestMarkJson>")]
    marks: Vec<TestMark>,
}

struct BranchLink<'a> {
    branch: &'a Branch,
    url: String,
    is_current: bool,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let branches = at.store().tested_branches(at.repo.id).await?;
    let branch = at.chosen_branch();
    let suites = match &branch {
        Some(branch) => at.store().suites(at.repo.id, branch).await?,
        None => Vec::new(),
    };
    let health = match &branch {
        Some(branch) => at.store().health(at.repo.id, branch).await?,
        None => Vec::new(),
    };
    let counted: HashSet<_> = suites.iter().filter_map(|it| Some(&it.runs.last()?.job)).collect();
    let is_counted = |cell: &CellSummary| cell.jobs.iter().any(|it| counted.contains(&it.job));
    let is_red = |cell: &CellSummary| !cell.standing.is_green() && !cell.standing.is_pending();
    let red =
        health.iter().filter(|it| it.cell.is_tests && is_red(&it.cell) && !is_counted(&it.cell));
    let page = Page {
        red_checks: red.map(|it| HealthRow::new(&at, it)).collect(),
        at: &at,
        branch: branch.as_ref(),
        branches: &branches,
        checks: suites.iter().filter_map(latest_run).collect(),
        tests: PagedListing::new(&at, test_histories(&suites))?,
    };
    Ok(at.page(DashboardTab::Tests, "Tests", &page))
}

impl Page<'_> {
    /// Links to the tested branches. There are none if no other branch could be chosen.
    fn branch_links(&self) -> Vec<BranchLink<'_>> {
        if self.branches.iter().all(|branch| Some(branch) == self.branch) {
            return Vec::new();
        }
        let links = self.branches.iter().map(|branch| BranchLink {
            branch,
            url: self.at.link(&[("branch", branch.as_str()), ("page", "")]),
            is_current: Some(branch) == self.branch,
        });
        links.collect()
    }
}

fn latest_run(suite: &SuiteHistory) -> Option<LatestRun<'_>> {
    let run = suite.runs.last()?;
    let record = suite.records.last()?;
    let marks = suite.records.iter().map(|it| match (it.failing.len(), it.flaky.len()) {
        (0, 0) => TestMark::Clear,
        (0, _) => TestMark::Flaked,
        _ => TestMark::Failed,
    });
    Some(LatestRun {
        check: &suite.cell,
        run,
        passed: record.passed,
        failing: record.failing.len(),
        flaky: record.flaky.len(),
        marks: marks.collect(),
    })
}

impl ListingRow for TestHistory<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Test", "", |a: &Self, b| a.name.cmp(b.name)),
            ListingColumn::new("Status", "", |a, b| a.state.cmp(&b.state)),
            ListingColumn::new("Check", "", |a, b| a.check.cmp(b.check)),
            ListingColumn::unsorted("Runs", "wide"),
            ListingColumn::new("Bad runs", "number", |a, b| a.bad_runs.cmp(&b.bad_runs)),
            ListingColumn::new("When", "number", |a, b| a.run.at.cmp(&b.run.at)),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        format!("{} {}", self.name, self.check).into()
    }

    fn status(&self) -> &str {
        test_state(self.state).words
    }
}
