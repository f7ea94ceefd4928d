//! Runner slots, shared by all of a repository's changes.

use std::collections::HashSet;

use itertools::Itertools as _;
use sqlx::{FromRow, any::AnyRow};

use super::{
    Result, Store, Transaction,
    row::{RowExt, in_column},
};
use crate::{
    job::EXACT_PLACES,
    model::{JobId, RepoId, RepoName, RunnerId},
    queue::WorkKey,
};

/// If it is not known how many slots a runner has, this many jobs are woken when one is freed.
const SLOTS_IF_UNKNOWN: u32 = 10;
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RunnerLine {
    /// Jobs that hold a slot.
    pub taken: usize,
    /// Jobs that wait for one, in their order.
    pub waiting: Vec<JobId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QueueDepth {
    pub repo: RepoName,
    pub runner: RunnerId,
    /// Jobs that wait for a slot or for a machine.
    pub waiting: i64,
    pub running: i64,
}

impl Transaction {
    /// The changes with a job that waits for a slot.
    pub async fn changes_in_line(&mut self, repo: RepoId) -> Result<HashSet<WorkKey>> {
        let query = sqlx::query(
            "SELECT DISTINCT work_key FROM jobs WHERE repo_id = $1 AND state <> 'done' AND state = 'queued'",
        );
        let rows = query.bind(repo.0).fetch_all(&mut *self.tx).await?;
        Ok(rows.iter().map(|row| row.parsed("work_key")).try_collect()?)
    }

    /// Exact for as long as this transaction, which holds the repository's lock, lasts.
    pub async fn line(&mut self, repo: RepoId, runner: &RunnerId) -> Result<RunnerLine> {
        let live = sqlx::query(
            "SELECT id, state FROM jobs WHERE repo_id = $1 AND runner = $2 AND state <> 'done'
             ORDER BY rank, work_key, serial",
        );
        let mut line = RunnerLine::default();
        for row in live.bind(repo.0).bind(runner.as_str()).fetch_all(&mut *self.tx).await? {
            if row.text("state")? == "queued" {
                line.waiting.push(JobId::new(row.text("id")?));
            } else {
                line.taken += 1;
            }
        }
        Ok(line)
    }

    /// Enqueues the changes whose jobs can take a slot now, or have moved to a place that is shown
    /// exactly. The change that moved the line sees that itself.
    pub async fn line_moved(
        &mut self,
        repo: RepoId,
        runner: &RunnerId,
        slots: Option<u32>,
        by: &WorkKey,
    ) -> Result<()> {
        let taken = self.line(repo, runner).await?.taken;
        let free =
            slots.map_or(SLOTS_IF_UNKNOWN as usize, |slots| (slots as usize).saturating_sub(taken));
        // SQLite uses the index of live jobs only if the query repeats its `state <> 'done'`.
        let front: Vec<String> = sqlx::query_scalar(
            "SELECT work_key FROM jobs
             WHERE repo_id = $1 AND runner = $2 AND state <> 'done' AND state = 'queued'
               AND work_key <> $3
             ORDER BY rank, work_key, serial LIMIT $4",
        )
        .bind(repo.0)
        .bind(runner.as_str())
        .bind(by.to_string())
        .bind((free + EXACT_PLACES) as i64)
        .fetch_all(&mut *self.tx)
        .await?;
        for key in front.iter().unique() {
            self.enqueue(&in_column("work_key", key.parse())?).await?;
        }
        Ok(())
    }
}

impl Store {
    pub async fn queue_depths(&self) -> Result<Vec<QueueDepth>> {
        let query = sqlx::query_as(
            "SELECT r.name, j.runner, COUNT(CASE WHEN j.state <> 'running' THEN 1 END) AS waiting,
                 COUNT(CASE WHEN j.state = 'running' THEN 1 END) AS running
             FROM jobs j JOIN repositories r ON r.id = j.repo_id
             WHERE j.state <> 'done' AND j.runner IS NOT NULL
             GROUP BY r.name, j.runner ORDER BY r.name, j.runner",
        );
        Ok(query.fetch_all(&self.readers).await?)
    }
}

impl FromRow<'_, AnyRow> for QueueDepth {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            repo: row.parsed("name")?,
            runner: RunnerId::new(row.text("runner")?),
            waiting: row.number("waiting")?,
            running: row.number("running")?,
        })
    }
}
