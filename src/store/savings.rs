//! The jobs and the runner time that the gate and reuse have spared.

use std::{collections::HashMap, time::Duration};

use super::{
    Result, Store, Transaction,
    row::{RowExt, millis},
};
use crate::{
    job::{CellKey, RunnerCost},
    model::{Digest, RepoId},
    overview::{JobSavings, SAVINGS_DAYS},
    queue::WorkKey,
};

impl Store {
    pub(super) async fn savings(&self, repo: RepoId) -> Result<JobSavings> {
        let row = sqlx::query(
            "SELECT CAST(COALESCE(SUM(cells), 0) AS BIGINT) AS spared,
                    CAST(COALESCE(SUM(seconds), 0) AS BIGINT) AS spared_seconds,
                    CAST(COALESCE(SUM(reused_jobs), 0) AS BIGINT) AS reused,
                    CAST(COALESCE(SUM(reused_seconds), 0) AS BIGINT) AS reused_seconds,
                    (SELECT COUNT(*) FROM jobs WHERE repo_id = $1 AND queued_at >= $2 AND is_reused = 0
                     AND event IN ('pull_request', 'merge_group', 'push')) AS started
             FROM spared WHERE repo_id = $1 AND decided_at >= $2",
        )
        .bind(repo.0)
        .bind(millis(self.clock.now() - Duration::from_hours(24 * SAVINGS_DAYS)))
        .fetch_one(&self.readers)
        .await?;
        Ok(JobSavings {
            spared: row.number("spared")?,
            started: row.number("started")?,
            reused: row.number("reused")?,
            spared_seconds: row.number("spared_seconds")?,
            reused_seconds: row.number("reused_seconds")?,
        })
    }

    /// How long each cell took when it last passed, by the digest of its key.
    pub async fn cell_times(&self, repo: RepoId) -> Result<HashMap<Digest, Duration>> {
        let query = sqlx::query("SELECT cell, seconds FROM cell_times WHERE repo_id = $1");
        let mut times = HashMap::new();
        for row in query.bind(repo.0).fetch_all(&self.readers).await? {
            times.insert(
                Digest::new(row.text("cell")?),
                Duration::from_secs(row.number("seconds")?),
            );
        }
        Ok(times)
    }
}

impl Transaction {
    pub async fn save_cell_time(
        &mut self,
        repo: RepoId,
        cell: &CellKey,
        time: Duration,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO cell_times (repo_id, cell, seconds, measured_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (repo_id, cell) DO UPDATE SET seconds = $3, measured_at = $4",
        )
        .bind(repo.0)
        .bind(cell.digest().to_string())
        .bind(time.as_secs() as i64)
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// What the gate has spared a revision. A later decision takes the place of an earlier one.
    pub async fn count_spared(
        &mut self,
        repo: RepoId,
        key: &WorkKey,
        revision: u32,
        cost: RunnerCost,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO spared (work_key, revision, repo_id, cells, seconds, decided_at)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (work_key, revision) DO UPDATE SET cells = $4, seconds = $5",
        )
        .bind(key.to_string())
        .bind(i64::from(revision))
        .bind(repo.0)
        .bind(cost.jobs as i64)
        .bind(cost.time.as_secs() as i64)
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Adds to what reuse has spared a revision that the gate has decided.
    pub async fn count_reused(
        &mut self,
        key: &WorkKey,
        revision: u32,
        cost: RunnerCost,
    ) -> Result<()> {
        sqlx::query(
            "UPDATE spared SET reused_jobs = reused_jobs + $3, reused_seconds = reused_seconds + $4
             WHERE work_key = $1 AND revision = $2",
        )
        .bind(key.to_string())
        .bind(i64::from(revision))
        .bind(cost.jobs as i64)
        .bind(cost.time.as_secs() as i64)
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
