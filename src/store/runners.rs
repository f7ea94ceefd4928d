//! Runner slots, shared by all of a repository's changes.

use super::{Result, Store, Transaction, parse};
use crate::{
    model::{JobId, RepoId, RepoName, RunnerId},
    queue::WorkKey,
};

/// How many of those in line are told their new place when it moves. The rest learn it later.
const TOLD_AT_ONCE: i64 = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunnerLine {
    /// Jobs that hold a slot.
    pub taken: usize,
    /// The others, in their order.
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
    /// Exact for as long as this transaction, which holds the repository's lock, lasts.
    pub async fn line(&mut self, repo: RepoId, runner: &RunnerId) -> Result<RunnerLine> {
        let live: Vec<(String, String)> = sqlx::query_as(
            "SELECT id, phase FROM jobs WHERE repo_id = $1 AND runner = $2 AND phase <> 'done'
             ORDER BY rank, subject, serial",
        )
        .bind(repo.0)
        .bind(runner.as_str())
        .fetch_all(&mut *self.tx)
        .await?;
        let (waiting, taken): (Vec<_>, Vec<_>) =
            live.into_iter().partition(|(_, phase)| phase == "queued");
        Ok(RunnerLine {
            taken: taken.len(),
            waiting: waiting.into_iter().map(|(id, _)| JobId::new(id)).collect(),
        })
    }

    /// Marks the changes at the front of the line, other than the one that moved it.
    pub async fn line_moved(
        &mut self,
        repo: RepoId,
        runner: &RunnerId,
        by: &WorkKey,
    ) -> Result<()> {
        // SQLite uses the index of live jobs only if the query repeats its `phase <> 'done'`.
        let mut front: Vec<String> = sqlx::query_scalar(
            "SELECT subject FROM jobs
             WHERE repo_id = $1 AND runner = $2 AND phase <> 'done' AND phase = 'queued'
               AND subject <> $3
             ORDER BY rank, subject, serial LIMIT $4",
        )
        .bind(repo.0)
        .bind(runner.as_str())
        .bind(by.to_string())
        .bind(TOLD_AT_ONCE)
        .fetch_all(&mut *self.tx)
        .await?;
        front.dedup();
        for subject in front {
            self.enqueue(&parse(&subject)?).await?;
        }
        Ok(())
    }
}

impl Store {
    pub async fn queue_depths(&self) -> Result<Vec<QueueDepth>> {
        let rows: Vec<(String, String, i64, i64)> = sqlx::query_as(
            "SELECT r.name, j.runner, COUNT(*), COUNT(CASE WHEN j.phase = 'running' THEN 1 END)
             FROM jobs j JOIN repositories r ON r.id = j.repo_id
             WHERE j.phase <> 'done' AND j.runner IS NOT NULL
             GROUP BY r.name, j.runner ORDER BY r.name, j.runner",
        )
        .fetch_all(&self.readers)
        .await?;
        let depth = |(repo, runner, live, running): (String, String, i64, i64)| {
            let runner = RunnerId::new(runner);
            Ok(QueueDepth { repo: parse(&repo)?, runner, waiting: live - running, running })
        };
        rows.into_iter().map(depth).collect()
    }
}
