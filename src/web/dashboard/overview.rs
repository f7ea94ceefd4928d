//! A repository's first page.

use askama::Template;
use itertools::Itertools as _;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    badge::StatusBadgeJson,
    health::HealthRow,
    jobs::JobRow,
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
    trend_rows::{ChangeRow, SeriesRow, series_rows},
};
use crate::{
    history::{TestHistory, TestState},
    model::{Branch, RepoName},
    overview::{JobSavings, RepoOverview, RunnerQueue, SAVINGS_DAYS},
    public_json::{JobSavingsJson, RunnerQueueJson, TestHistoryJson},
    render::{
        dashboard,
        dashboard::{StatusBadge, StatusTone},
        markdown::{count, thousands},
    },
};

/// How many rows of each list the overview shows. The list's own page and the JSON have the rest.
const SHOWN_ROWS: usize = 6;

#[serde_as]
#[derive(Template, Serialize)]
#[template(path = "dashboard/overview.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    overview: &'a RepoOverview,
    repository: &'a RepoName,
    default_branch: Option<&'a Branch>,
    #[serde_as(as = "Option<StatusBadgeJson>")]
    health: Option<StatusBadge<'static>>,
    /// The default branch's checks, the red ones first.
    checks: Vec<HealthRow<'a>>,
    /// The state of the benchmarks in words, as no regressions may only mean too little history.
    standing: String,
    open_regressions: Vec<ChangeRow<'a>>,
    top_movers: Vec<SeriesRow<'a>>,
    /// The tests that fail or are flaky.
    #[serde_as(as = "Vec<TestHistoryJson>")]
    tests: Vec<TestHistory<'a>>,
    #[serde_as(as = "&[RunnerQueueJson]")]
    runners: &'a [RunnerQueue],
    #[serde_as(as = "JobSavingsJson")]
    jobs: JobSavings,
    recent_jobs: Vec<JobRow>,
}

struct Tile {
    label: &'static str,
    figure: String,
    note: String,
    tone: StatusTone,
    path: &'static str,
}

pub async fn show(at: RepoRequest) -> PageResult {
    let default_branch = at.repo.default_branch.as_ref();
    let overview = at.store().overview(at.repo.id, default_branch).await?;
    let recent = at.store().recent_jobs(at.repo.id, SHOWN_ROWS as u32).await?;
    let regressions = overview.open_regressions().into_iter();
    let regressions =
        regressions.map(|(track, change)| ChangeRow::new(&at, &track.id, &track.name, change));
    let movers = overview.top_movers(SHOWN_ROWS).into_iter();
    let movers =
        movers.flat_map(|(track, series)| series_rows(&at, track, |name| name == series.name));
    let page = Page {
        at: &at,
        overview: &overview,
        repository: &at.repo.name,
        default_branch,
        health: dashboard::change::health(&overview.health),
        checks: overview.health.iter().map(|it| HealthRow::new(&at, it)).collect(),
        standing: dashboard::regressions(&overview).1,
        open_regressions: regressions.collect(),
        top_movers: movers.collect(),
        tests: overview.failing_and_flaky(),
        runners: &overview.queues,
        jobs: overview.savings,
        recent_jobs: recent.iter().flat_map(|entry| JobRow::all(&at, entry)).collect(),
    };
    Ok(at.page(DashboardTab::Overview, "Overview", &page))
}

impl Page<'_> {
    fn tiles(&self) -> [Tile; 4] {
        [self.regressions_tile(), self.tests_tile(), self.queue_tile(), self.savings_tile()]
    }

    fn tally_of_checks(&self) -> String {
        dashboard::change::tally(self.overview.health.iter().map(|it| it.cell.standing))
    }

    /// Why the test history may not be true of the tip.
    fn doubt_about_tests(&self) -> Option<String> {
        let check = &self.overview.test_checks_in_doubt().next()?.cell;
        Some(format!(
            "{}: {} at the tip",
            check.name,
            dashboard::change::badge(check.standing).words
        ))
    }

    fn shortfalls(&self) -> Vec<(&str, String)> {
        dashboard::shortfalls(self.overview).take(SHOWN_ROWS).collect()
    }

    fn regressions_tile(&self) -> Tile {
        let tone = dashboard::regressions(self.overview).0;
        let judged = self.overview.tracks.iter().map(|it| it.trend.coverage().compared).sum();
        let regressed = self.open_regressions.iter().unique_by(|row| &row.url).count();
        let (figure, note) = match tone {
            StatusTone::Good => ("0".into(), format!("{} series judged", thousands(judged))),
            StatusTone::Bad => (
                thousands(self.open_regressions.len()),
                format!("in {} series", thousands(regressed)),
            ),
            _ => ("–".into(), self.standing.clone()),
        };
        Tile { label: "Open regressions", figure, note, tone, path: "/tracks" }
    }

    fn tests_tile(&self) -> Tile {
        let failing = self.tests.iter().filter(|test| test.state == TestState::Failing).count();
        let latest = self.overview.suites.iter().filter_map(|suite| suite.records.last());
        let passed = thousands(latest.map(|record| record.passed).sum());
        let note = format!("{} flaky, {passed} passed", thousands(self.tests.len() - failing));
        let (figure, note, tone) = match (self.overview.suites.len(), failing) {
            (_, 0) if let Some(doubt) = self.doubt_about_tests() => {
                let is_red = self.overview.test_checks_in_doubt().any(|it| it.is_red());
                ("?".into(), doubt, if is_red { StatusTone::Warn } else { StatusTone::Plain })
            }
            (0, _) => ("–".into(), "No test history".into(), StatusTone::Plain),
            // Nothing says that the last complete runs are of the tip.
            (_, 0) if self.checks.is_empty() => ("0".into(), note, StatusTone::Plain),
            (_, 0) => ("0".into(), note, StatusTone::Good),
            _ => (thousands(failing), note, StatusTone::Bad),
        };
        Tile { label: "Failing tests", figure, note, tone, path: "/tests" }
    }

    fn queue_tile(&self) -> Tile {
        let waiting = self.runners.iter().map(|queue| queue.waiting).sum();
        let running = self.runners.iter().map(|queue| queue.running).sum();
        let figure = thousands(waiting);
        let note = format!("{} running", thousands(running));
        Tile { label: "Jobs waiting", figure, note, tone: StatusTone::Plain, path: "/queue" }
    }

    fn savings_tile(&self) -> Tile {
        let spared = self.jobs.not_run();
        let note =
            format!("of {} in {SAVINGS_DAYS} days", count(spared + self.jobs.started, "gated job"));
        Tile {
            label: "Jobs spared",
            figure: thousands(spared),
            note,
            tone: StatusTone::Plain,
            path: "#savings",
        }
    }

    /// Who spared them, how many jobs, and how much time.
    fn savings(&self) -> [(&str, String, String); 2] {
        let JobSavings { spared, reused, spared_seconds, reused_seconds, .. } = self.jobs;
        let time =
            |seconds| if seconds == 0 { "–".into() } else { dashboard::runner_time(seconds) };
        [
            ("Out of scope", thousands(spared), time(spared_seconds)),
            ("Reused", thousands(reused), time(reused_seconds)),
        ]
    }
}
