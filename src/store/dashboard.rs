//! What the dashboards read. Each query is of one repository, so that no id reaches another's rows.

use std::{cmp::Reverse, time::Duration};

use jiff::Timestamp;
use sqlx::{FromRow, any::AnyRow};

use super::{
    HistoryTrack, Result, ServedRepo, Store, SuiteKey,
    row::{RowExt, unless_damaged},
};
use crate::{
    bisect::Bisection,
    history::{SuiteHistory, TestCulprit},
    job::Job,
    model::{Branch, JobId, RepoId},
    overview::{CellHealth, NamedTrend, RepoOverview, runner_queues},
    queue::WorkKey,
};

/// A cell or a machine that has not run for this long, while others did, is out of use.
const ABANDONED_AFTER: Duration = Duration::from_hours(14 * 24);

/// A damaged job is left out.
fn readable_jobs(rows: &[AnyRow]) -> Vec<Job> {
    rows.iter().map(|row| row.record("job")).filter_map(unless_damaged).collect()
}

/// Whether the track still gets points, going by its cell's latest track. `all` is as [`Store::tracks`] gives it.
pub fn is_in_use(track: &HistoryTrack, all: &[HistoryTrack]) -> bool {
    let cell =
        |it: &&HistoryTrack| (&it.key.check, &it.key.cell) == (&track.key.check, &track.key.cell);
    all.iter().find(cell).is_none_or(|latest| {
        latest.key.series == track.key.series
            && track.changed_at + ABANDONED_AFTER > latest.changed_at
    })
}

impl Store {
    pub async fn overview(
        &self,
        repo: RepoId,
        default_branch: Option<&Branch>,
    ) -> Result<RepoOverview> {
        let tracks = self.tracks(repo).await?;
        let in_use: Vec<bool> = tracks.iter().map(|track| is_in_use(track, &tracks)).collect();
        let tracks = tracks.into_iter().zip(in_use).filter(|(_, in_use)| *in_use);
        let named = |(HistoryTrack { id, name, trend, .. }, _)| NamedTrend { id, name, trend };
        Ok(RepoOverview {
            tracks: tracks.map(named).collect(),
            suites: match default_branch {
                Some(branch) => self.suites(repo, branch).await?,
                None => Vec::new(),
            },
            health: match default_branch {
                Some(branch) => self.health(repo, branch).await?,
                None => Vec::new(),
            },
            queues: runner_queues(&self.live_jobs_in(repo).await?),
            savings: self.savings(repo).await?,
        })
    }

    /// The active repositories with the time of their last job, latest first.
    pub async fn repos_by_activity(&self) -> Result<Vec<(ServedRepo, Option<Timestamp>)>> {
        let query = sqlx::query(
            "SELECT r.*, (SELECT MAX(queued_at) FROM jobs j WHERE j.repo_id = r.id) AS last_job
             FROM repositories r WHERE r.active = 1 ORDER BY name",
        );
        let mut repos = Vec::new();
        for row in query.fetch_all(&self.readers).await? {
            repos.push((ServedRepo::from_row(&row)?, row.optional("last_job", RowExt::time)?));
        }
        repos.sort_by_key(|(_, last)| Reverse(*last));
        Ok(repos)
    }

    /// The name's case does not matter, as on GitHub.
    pub async fn active_repo_named(&self, name: &str) -> Result<Option<ServedRepo>> {
        let query = sqlx::query_as(
            "SELECT * FROM repositories WHERE lower(name) = lower($1) AND active = 1
             ORDER BY id DESC LIMIT 1",
        );
        Ok(query.bind(name).fetch_optional(&self.readers).await?)
    }

    pub async fn job_in(&self, repo: RepoId, id: &JobId) -> Result<Option<Job>> {
        let query = sqlx::query("SELECT job FROM jobs WHERE id = $1 AND repo_id = $2");
        let rows = query.bind(id.as_str()).bind(repo.0).fetch_all(&self.readers).await?;
        Ok(readable_jobs(&rows).pop())
    }

    /// Newest first.
    pub async fn recent_jobs(&self, repo: RepoId, limit: u32) -> Result<Vec<Job>> {
        let query = sqlx::query(
            "SELECT job FROM jobs WHERE repo_id = $1 AND set_aside = 0
             ORDER BY queued_at DESC, work_key, serial LIMIT $2",
        );
        Ok(readable_jobs(
            &query.bind(repo.0).bind(i64::from(limit)).fetch_all(&self.readers).await?,
        ))
    }

    /// Newest first, however many jobs of other changes have come since.
    pub async fn recent_jobs_of(&self, change: &WorkKey, limit: u32) -> Result<Vec<Job>> {
        let query = sqlx::query(
            "SELECT job FROM jobs WHERE work_key = $1 AND set_aside = 0
             ORDER BY queued_at DESC, serial LIMIT $2",
        );
        let query = query.bind(change.to_string()).bind(i64::from(limit));
        Ok(readable_jobs(&query.fetch_all(&self.readers).await?))
    }

    /// The jobs that hold a slot, then the others in the order of their line.
    pub async fn live_jobs_in(&self, repo: RepoId) -> Result<Vec<Job>> {
        let query = sqlx::query(
            "SELECT job FROM jobs WHERE repo_id = $1 AND state <> 'done'
             ORDER BY CASE state WHEN 'running' THEN 0 WHEN 'queued' THEN 2 ELSE 1 END,
                 rank, work_key, serial",
        );
        Ok(readable_jobs(&query.bind(repo.0).fetch_all(&self.readers).await?))
    }

    pub async fn tested_branches(&self, repo: RepoId) -> Result<Vec<Branch>> {
        let query = sqlx::query_scalar(
            "SELECT DISTINCT branch FROM test_records WHERE repo_id = $1 ORDER BY branch",
        );
        let names: Vec<String> = query.bind(repo.0).fetch_all(&self.readers).await?;
        Ok(names.into_iter().map(Branch::new).collect())
    }

    /// The red cells come first.
    pub async fn health(&self, repo: RepoId, branch: &Branch) -> Result<Vec<CellHealth>> {
        self.branch_health(repo, branch, ABANDONED_AFTER.as_millis() as i64).await
    }

    /// With the culprits that searches have found.
    pub async fn suites(&self, repo: RepoId, branch: &Branch) -> Result<Vec<SuiteHistory>> {
        let cells: Vec<(String, i64)> = sqlx::query_as(
            "SELECT cell, MAX(recorded_at) FROM test_records WHERE repo_id = $1 AND branch = $2
             GROUP BY cell ORDER BY cell",
        )
        .bind(repo.0)
        .bind(branch.as_str())
        .fetch_all(&self.readers)
        .await?;
        let newest = cells.iter().map(|(_, last)| *last).max().unwrap_or(0);
        let mut suites = Vec::new();
        for (cell, last) in cells {
            if newest - last < ABANDONED_AFTER.as_millis() as i64 {
                suites.push(self.suite_history(SuiteKey { repo, branch, cell: &cell }).await?);
            }
        }
        let has_failure =
            |suite: &SuiteHistory| suite.records.last().is_some_and(|it| !it.failing.is_empty());
        if suites.iter().any(has_failure) {
            let mut searches = self.blaming_bisections(repo, None).await?;
            searches.retain(|search| search.order.branch == *branch);
            for suite in &mut suites {
                add_culprits(suite, &searches);
            }
        }
        Ok(suites)
    }
}

/// A culprit holds only while its test has kept failing. `searches` are newest first.
fn add_culprits(suite: &mut SuiteHistory, searches: &[Bisection]) {
    for search in searches.iter().rev() {
        if suite.cell.split(' ').next() != Some(search.order.check.as_str()) {
            continue;
        }
        for (test, culprit) in search.blamed_tests() {
            if suite.has_failed_since(&search.order.bad, test) {
                let culprit =
                    TestCulprit { commit: culprit.commit.clone(), search: search.id.clone() };
                suite.culprits.insert(test.into(), culprit);
            }
        }
    }
}
