//! Jobs.

use jiff::Timestamp;
use sqlx::any::AnyRow;

use super::{
    Error, Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis},
};
use crate::{
    job::{DamagedJob, Job, JobState},
    model::{JobId, RepoId, RunId, RunnerId},
    queue::WorkKey,
};

/// A change's jobs, as far as they can be read.
#[derive(Debug, Default)]
pub struct StoredJobs {
    pub readable: Vec<Job>,
    pub damaged: Vec<DamagedJob>,
}

impl Store {
    /// The jobs of the revision, after those of earlier ones that still run, and those that a command started.
    pub async fn jobs_of(&self, key: &WorkKey, revision: u32) -> Result<StoredJobs> {
        let query = sqlx::query(
            "SELECT id, revision, serial, state, runner, run_id, cell_names, job FROM jobs
             WHERE work_key = $1 AND set_aside = 0
                 AND (revision = $2 OR event = 'command' OR revision IN
                     (SELECT revision FROM jobs WHERE work_key = $1 AND state <> 'done'))
             ORDER BY revision, serial",
        );
        let query = query.bind(key.to_string()).bind(i64::from(revision));
        let mut jobs = StoredJobs::default();
        for row in query.fetch_all(&self.readers).await? {
            match row.record("job") {
                Ok(job) => jobs.readable.push(job),
                Err(error) => jobs.damaged.push(damaged_job(&row, error.into())?),
            }
        }
        Ok(jobs)
    }

    /// The highest revision of the change that has a job, or 0.
    pub async fn last_revision_with_jobs(&self, key: &WorkKey) -> Result<u32> {
        let query =
            sqlx::query("SELECT COALESCE(MAX(revision), 0) AS last FROM jobs WHERE work_key = $1");
        Ok(query.bind(key.to_string()).fetch_one(&self.readers).await?.number("last")?)
    }

    pub async fn has_jobs_since(&self, repo: RepoId, since: Timestamp) -> Result<bool> {
        let query =
            sqlx::query("SELECT 1 FROM jobs WHERE repo_id = $1 AND queued_at >= $2 LIMIT 1");
        Ok(query.bind(repo.0).bind(millis(since)).fetch_optional(&self.readers).await?.is_some())
    }

    pub async fn has_live_runs(&self, key: &WorkKey) -> Result<bool> {
        let query = sqlx::query(
            "SELECT 1 FROM jobs WHERE work_key = $1 AND state IN ('awaiting_runner', 'running') LIMIT 1",
        );
        Ok(query.bind(key.to_string()).fetch_optional(&self.readers).await?.is_some())
    }
}

impl Transaction {
    pub async fn save_job(&mut self, repo: RepoId, key: &WorkKey, job: &Job) -> Result<()> {
        let run = job.state.run();
        let cell_names: Vec<String> = job.cells.iter().map(|cell| cell.name.clone()).collect();
        sqlx::query(
            "INSERT INTO jobs (id, work_key, repo_id, revision, serial, event, state, runner, rank,
                               dispatch_id, run_id, run_attempt, queued_at, job, cell_names, member,
                               is_reused)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
             ON CONFLICT (id) DO UPDATE SET revision = $4, serial = $5, state = $7, runner = $8,
                 run_id = $11, run_attempt = $12, job = $14, member = $16",
        )
        .bind(job.id.as_str())
        .bind(key.to_string())
        .bind(repo.0)
        .bind(i64::from(job.revision))
        .bind(i64::from(job.serial))
        .bind(job.reason.event().as_str())
        .bind(state_column(job.state))
        .bind(job.placement.runner.as_ref().map(ToString::to_string))
        .bind(millis(job.rank()))
        .bind(job.dispatch_id.as_str())
        .bind(run.map(|run| run.id.0))
        .bind(run.map_or(0, |run| i64::from(run.attempt)))
        .bind(millis(job.queued_at))
        .bind(encode(job))
        .bind(encode(&cell_names))
        .bind(job.placement.member.as_ref().map(ToString::to_string))
        .bind(i64::from(job.source.origin().is_some()))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// The job gives its slot back, and is not loaded again.
    pub async fn set_job_aside(&mut self, job: &JobId) -> Result<()> {
        let query = sqlx::query("UPDATE jobs SET set_aside = 1, state = 'done' WHERE id = $1");
        query.bind(job.as_str()).execute(&mut *self.tx).await?;
        Ok(())
    }
}

fn damaged_job(row: &AnyRow, error: Error) -> sqlx::Result<DamagedJob> {
    let is_live = row.text("state")? != "done";
    let run = row.optional("run_id", RowExt::number)?.map(RunId);
    Ok(DamagedJob {
        id: JobId::new(row.text("id")?),
        revision: row.number("revision")?,
        serial: row.number("serial")?,
        cell_names: row.record("cell_names").ok(),
        runner: row.optional("runner", RowExt::text)?.map(RunnerId::new),
        live_run: if is_live { run } else { None },
        cause: error.to_string(),
    })
}

fn state_column(state: JobState) -> &'static str {
    match state {
        JobState::Queued { .. } => "queued",
        JobState::Unsent | JobState::Sent { .. } => "sent",
        JobState::AwaitingRunner { .. } => "awaiting_runner",
        JobState::Running { .. } => "running",
        JobState::Done { .. } => "done",
    }
}
