//! Runner slots, shared by all of a repository's changes.

use std::{collections::HashMap, collections::HashSet};

use itertools::Itertools as _;
use sqlx::{FromRow, any::AnyRow};

use super::{
    Result, Store, Transaction,
    row::millis,
    row::{RowExt, in_column},
};
use crate::{
    job::{EXACT_PLACES, Job, MemberLoad, STRIKE_MEMORY},
    model::{JobId, MemberId, RepoId, RepoName, RunnerId},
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
    /// The members of a pool that have jobs or strikes.
    pub members: HashMap<MemberId, MemberLoad>,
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
            "SELECT id, state, member FROM jobs WHERE repo_id = $1 AND runner = $2 AND state <> 'done'
             ORDER BY rank, work_key, serial",
        );
        let mut line = RunnerLine::default();
        for row in live.bind(repo.0).bind(runner.as_str()).fetch_all(&mut *self.tx).await? {
            if row.text("state")? == "queued" {
                line.waiting.push(JobId::new(row.text("id")?));
                continue;
            }
            line.taken += 1;
            if let Some(member) = row.optional("member", RowExt::text)? {
                line.members.entry(MemberId::new(member)).or_default().taken += 1;
            }
        }
        Ok(line)
    }

    /// The line, with the strikes that still count against the pool's members.
    pub async fn pool_line(&mut self, repo: RepoId, runner: &RunnerId) -> Result<RunnerLine> {
        let mut line = self.line(repo, runner).await?;
        let recent = sqlx::query(
            "SELECT member, strikes, struck_at FROM member_strikes
             WHERE repo_id = $1 AND runner = $2 AND struck_at > $3 ORDER BY struck_at",
        );
        let recent =
            recent.bind(repo.0).bind(runner.as_str()).bind(millis(self.now - STRIKE_MEMORY));
        for row in recent.fetch_all(&mut *self.tx).await? {
            let load = line.members.entry(MemberId::new(row.text("member")?)).or_default();
            load.strikes += row.number::<u32>("strikes")?;
            load.forgiven_at.get_or_insert(row.time("struck_at")? + STRIKE_MEMORY);
        }
        Ok(line)
    }

    /// Counts the job's end against its member, if it has one.
    pub async fn strike_member(&mut self, repo: RepoId, job: &Job) -> Result<()> {
        let (Some(runner), Some(member)) = (&job.placement.runner, &job.placement.member) else {
            return Ok(());
        };
        sqlx::query(
            "INSERT INTO member_strikes (job_id, repo_id, runner, member, strikes, struck_at)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (job_id) DO NOTHING",
        )
        .bind(job.id.as_str())
        .bind(repo.0)
        .bind(runner.as_str())
        .bind(member.as_str())
        .bind(i64::from(job.strikes()))
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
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
