//! A repository's first page.

use askama::Template;
use serde::Serialize;

use super::{
    jobs::JobRow,
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
    trend_rows::{ChangeRow, SeriesRow, series_rows},
};
use crate::{
    history::{TestHistory, TestState},
    model::{Branch, RepoName},
    overview::{JobSavings, RepoOverview, RunnerQueue, SAVINGS_DAYS},
    render::{
        dashboard,
        dashboard::StatusTone,
        markdown::{count, thousands},
    },
};

/// Of each list. Its own page, and the JSON, have the rest.
const SHOWN: usize = 6;

#[derive(Template, Serialize)]
#[template(path = "dashboard/overview.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    overview: &'a RepoOverview,
    repository: &'a RepoName,
    default_branch: Option<&'a Branch>,
    /// In words, as an empty list of regressions may only mean too little history.
    standing: String,
    open_regressions: Vec<ChangeRow<'a>>,
    top_movers: Vec<SeriesRow<'a>>,
    /// The failing and the flaky.
    tests: Vec<TestHistory<'a>>,
    runners: &'a [RunnerQueue],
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
    let recent = at.store().recent_jobs(at.repo.id, SHOWN as u32).await?;
    let (regressions, movers) = (overview.open_regressions(), overview.top_movers(SHOWN));
    let page = Page {
        at: &at,
        overview: &overview,
        repository: &at.repo.name,
        default_branch,
        standing: dashboard::regressions(&overview).1,
        open_regressions: (regressions.into_iter())
            .map(|(track, change)| ChangeRow::new(&at, &track.id, &track.name, change))
            .collect(),
        top_movers: (movers.into_iter())
            .flat_map(|(track, series)| series_rows(&at, track, |name| name == series.name))
            .collect(),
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

    fn shortfalls(&self) -> Vec<(&str, String)> {
        dashboard::shortfalls(self.overview).take(SHOWN).collect()
    }

    fn regressions_tile(&self) -> Tile {
        let tone = dashboard::regressions(self.overview).0;
        let judged = self.overview.tracks.iter().map(|it| it.trend.coverage().compared).sum();
        let (figure, note) = match tone {
            StatusTone::Good | StatusTone::Bad => (
                thousands(self.open_regressions.len()),
                format!("{} series judged", thousands(judged)),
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
            (0, _) => ("–".into(), "No test history".into(), StatusTone::Plain),
            (_, 0) => ("0".into(), note, StatusTone::Good),
            _ => (thousands(failing), note, StatusTone::Bad),
        };
        Tile { label: "Failing tests", figure, note, tone, path: "/tests" }
    }

    fn queue_tile(&self) -> Tile {
        let waiting = self.runners.iter().map(|queue| queue.waiting).sum();
        let running = self.runners.iter().map(|queue| queue.running).sum();
        let (figure, note) = (thousands(waiting), format!("{} running", thousands(running)));
        Tile { label: "Jobs waiting", figure, note, tone: StatusTone::Plain, path: "/queue" }
    }

    fn savings_tile(&self) -> Tile {
        let JobSavings { spared, started } = self.jobs;
        let note = format!("of {} in {SAVINGS_DAYS} days", count(spared + started, "job"));
        Tile {
            label: "Jobs spared",
            figure: thousands(spared),
            note,
            tone: StatusTone::Plain,
            path: "/jobs",
        }
    }
}
