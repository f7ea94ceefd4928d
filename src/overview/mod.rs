//! What a repository's jobs add up to, for its dashboards.

mod health;
mod summary;

use std::collections::BTreeMap;

pub use health::*;
pub use summary::*;

use crate::{
    history::{
        SuiteHistory, TestHistory, TestState, test_histories, trend,
        trend::{HistoryTrend, SeriesTrend},
    },
    job::{Job, JobState},
    model::{RunnerId, TrackId},
};

/// The period over which [`JobSavings`] are counted.
pub const SAVINGS_DAYS: u64 = 30;

#[derive(Debug, Clone, PartialEq)]
pub struct RepoOverview {
    /// The benchmark histories that still get points.
    pub tracks: Vec<NamedTrend>,
    /// The default branch's test histories.
    pub suites: Vec<SuiteHistory>,
    /// The default branch's checks, the red ones first.
    pub health: Vec<CellHealth>,
    pub queues: Vec<RunnerQueue>,
    pub savings: JobSavings,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NamedTrend {
    pub id: TrackId,
    pub name: String,
    pub trend: HistoryTrend,
}

impl RepoOverview {
    pub fn is_blank(&self) -> bool {
        self.tracks.is_empty()
            && self.suites.is_empty()
            && !self.health.iter().any(CellHealth::is_red)
            && self.queues.is_empty()
            && self.savings.not_run() == 0
    }

    /// The test checks that are not green at the tip. Their last complete run may be of an older commit.
    pub fn test_checks_in_doubt(&self) -> impl Iterator<Item = &CellHealth> {
        self.health.iter().filter(|it| it.cell.is_tests && !it.cell.standing.is_green())
    }

    pub fn failing_and_flaky(&self) -> Vec<TestHistory<'_>> {
        let mut tests = test_histories(&self.suites);
        tests.retain(|test| test.state != TestState::NoLongerFailing);
        tests
    }

    /// The largest first.
    pub fn open_regressions(&self) -> Vec<(&NamedTrend, &trend::LevelChange)> {
        let mut all = self.of_each_track(HistoryTrend::open_regressions);
        all.sort_by(|(_, one), (_, other)| other.size().total_cmp(&one.size()));
        all
    }

    /// The furthest first.
    pub fn top_movers(&self, limit: usize) -> Vec<(&NamedTrend, &SeriesTrend)> {
        let size = |series: &SeriesTrend| series.change.map_or(0.0, f64::abs);
        let mut all = self.of_each_track(|trend| trend.top_movers(limit));
        all.sort_by(|(_, one), (_, other)| size(other).total_cmp(&size(one)));
        all.truncate(limit);
        all
    }

    fn of_each_track<'a, T>(
        &'a self,
        pick: impl Fn(&'a HistoryTrend) -> Vec<T>,
    ) -> Vec<(&'a NamedTrend, T)> {
        let picks = self.tracks.iter().map(|track| (track, pick(&track.trend)));
        picks.flat_map(|(track, picks)| picks.into_iter().map(move |it| (track, it))).collect()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JobSavings {
    /// Jobs that the gate found out of scope.
    pub spared: usize,
    /// Jobs of gated changes that were started.
    pub started: usize,
    /// Jobs for which an earlier pass stood, or a job that was under way.
    pub reused: usize,
    /// Going by how long each skipped cell took when it last passed.
    pub spared_seconds: u64,
    pub reused_seconds: u64,
}

impl JobSavings {
    pub fn not_run(&self) -> usize {
        self.spared + self.reused
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunnerQueue {
    /// `None` stands for the teams' own workflows that name no runner.
    pub runner: Option<RunnerId>,
    pub max_parallel: Option<u32>,
    pub running: usize,
    /// Jobs that wait for a slot or for a machine.
    pub waiting: usize,
    /// Those of `waiting` that hold a slot.
    pub starting: usize,
}

pub fn runner_queues(live: &[Job]) -> Vec<RunnerQueue> {
    let mut queues = BTreeMap::new();
    for Job { placement, state, .. } in live {
        let queue = queues.entry(&placement.runner).or_insert_with(|| RunnerQueue {
            runner: placement.runner.clone(),
            max_parallel: None,
            running: 0,
            waiting: 0,
            starting: 0,
        });
        queue.max_parallel = placement.max_parallel;
        match state {
            JobState::Running { .. } => queue.running += 1,
            JobState::Queued { .. } => queue.waiting += 1,
            _ => {
                queue.waiting += 1;
                queue.starting += 1;
            }
        }
    }
    queues.into_values().collect()
}
