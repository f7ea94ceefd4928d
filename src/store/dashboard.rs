//! What the dashboards read. Each query is of one repository, so that no id reaches another's rows.

use std::{cmp::Reverse, collections::HashMap, time::Duration};

use jiff::Timestamp;

use super::{
    HistoryTrack, Result, ServedRepo, Store, SuiteKey, from_json, millis, parse, timestamp,
    unreadable,
};
use crate::{
    history::SuiteHistory,
    model::{Branch, JobId, RepoId},
    overview,
    overview::{ChangeJob, JobSavings, NamedTrend, RepoOverview, SAVINGS_DAYS},
    queue::{RepoWork, WorkKey},
};

/// A cell or a machine that has not run for this long, while others did, is out of use.
const ABANDONED_AFTER: Duration = Duration::from_hours(14 * 24);

fn change_job((subject, job): (String, String)) -> Result<ChangeJob> {
    match parse(&subject)? {
        WorkKey::Repo(_, RepoWork::Change(change)) => {
            Ok(ChangeJob { change, job: from_json(&job)? })
        }
        other => Err(unreadable(format!("a job of {other}"))),
    }
}

/// Whether it still gets points, going by its cell's latest track. `all` is as [`Store::tracks`] gives it.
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
            queues: overview::queues(&self.live_jobs_in(repo).await?),
            savings: self.savings(repo).await?,
        })
    }

    /// The active repositories with the time of their last job, latest first.
    pub async fn repos_by_activity(&self) -> Result<Vec<(ServedRepo, Option<Timestamp>)>> {
        let rows: Vec<(i64, Option<i64>)> = sqlx::query_as(
            "SELECT r.id, (SELECT MAX(queued_at) FROM jobs j WHERE j.repo_id = r.id)
             FROM repositories r WHERE r.active = 1",
        )
        .fetch_all(&self.readers)
        .await?;
        let last_jobs: HashMap<_, _> = rows.into_iter().collect();
        let with_time = |repo: ServedRepo| {
            let last = last_jobs.get(&repo.id.0).copied().flatten();
            Ok((repo, last.map(timestamp).transpose()?))
        };
        let repos = self.active_repos().await?.into_iter().map(with_time);
        let mut repos = repos.collect::<Result<Vec<_>>>()?;
        repos.sort_by_key(|(_, last)| Reverse(*last));
        Ok(repos)
    }

    /// Whatever the case, as on GitHub.
    pub async fn active_repo_named(&self, name: &str) -> Result<Option<ServedRepo>> {
        let id: Option<i64> = sqlx::query_scalar(
            "SELECT id FROM repositories WHERE lower(name) = lower($1) AND active = 1
             ORDER BY id DESC LIMIT 1",
        )
        .bind(name)
        .fetch_optional(&self.readers)
        .await?;
        match id {
            Some(id) => self.repo(RepoId(id)).await,
            None => Ok(None),
        }
    }

    pub async fn job_in(&self, repo: RepoId, id: &JobId) -> Result<Option<ChangeJob>> {
        let query = sqlx::query_as("SELECT subject, job FROM jobs WHERE id = $1 AND repo_id = $2");
        let row = query.bind(id.as_str()).bind(repo.0).fetch_optional(&self.readers).await?;
        row.map(change_job).transpose()
    }

    /// Newest first.
    pub async fn recent_jobs(&self, repo: RepoId, limit: u32) -> Result<Vec<ChangeJob>> {
        let query = sqlx::query_as(
            "SELECT subject, job FROM jobs WHERE repo_id = $1
             ORDER BY queued_at DESC, subject, serial LIMIT $2",
        );
        let rows = query.bind(repo.0).bind(i64::from(limit)).fetch_all(&self.readers).await?;
        rows.into_iter().map(change_job).collect()
    }

    /// Those that hold a slot, then the others in the order of their line.
    pub async fn live_jobs_in(&self, repo: RepoId) -> Result<Vec<ChangeJob>> {
        let query = sqlx::query_as(
            "SELECT subject, job FROM jobs WHERE repo_id = $1 AND phase <> 'done'
             ORDER BY CASE phase WHEN 'running' THEN 0 WHEN 'queued' THEN 2 ELSE 1 END,
                      rank, subject, serial",
        );
        query.bind(repo.0).fetch_all(&self.readers).await?.into_iter().map(change_job).collect()
    }

    async fn savings(&self, repo: RepoId) -> Result<JobSavings> {
        let (spared, started): (i64, i64) = sqlx::query_as(
            "SELECT (SELECT CAST(COALESCE(SUM(cells), 0) AS BIGINT) FROM spared
                     WHERE repo_id = $1 AND decided_at >= $2),
                    (SELECT COUNT(*) FROM jobs WHERE repo_id = $1 AND queued_at >= $2
                     AND event IN ('pull_request', 'merge_group', 'push'))",
        )
        .bind(repo.0)
        .bind(millis(self.clock.now() - Duration::from_hours(24 * SAVINGS_DAYS)))
        .fetch_one(&self.readers)
        .await?;
        Ok(JobSavings { spared: spared as usize, started: started as usize })
    }

    pub async fn tested_branches(&self, repo: RepoId) -> Result<Vec<Branch>> {
        let query = sqlx::query_scalar(
            "SELECT DISTINCT branch FROM test_records WHERE repo_id = $1 ORDER BY branch",
        );
        let names: Vec<String> = query.bind(repo.0).fetch_all(&self.readers).await?;
        Ok(names.into_iter().map(Branch::new).collect())
    }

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
        Ok(suites)
    }
}
