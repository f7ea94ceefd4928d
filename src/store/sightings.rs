//! Workflow runs that deliveries and lists have shown, matched to their jobs.

use sqlx::{FromRow, any::AnyRow};

use super::{Result, Store, Transaction, row::RowExt};
use crate::{
    job::RunRef,
    model::{DispatchId, RepoId, RunId},
    queue::WorkKey,
};

/// What a delivery or a list says of a run.
#[derive(Debug, Clone)]
pub struct RunSighting {
    pub run: RunRef,
    pub dispatch: Option<DispatchId>,
    pub has_started: bool,
    pub is_completed: bool,
}

/// A run that carries a job's dispatch id, and that the job did not know of when it was seen.
#[derive(Debug, Clone)]
pub struct UnknownRun {
    pub dispatch: DispatchId,
    pub run: RunRef,
}

impl FromRow<'_, AnyRow> for UnknownRun {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let run = RunRef { id: RunId(row.number("run_id")?), attempt: row.number("run_attempt")? };
        Ok(Self { dispatch: DispatchId::new(row.text("dispatch_id")?), run })
    }
}

impl Store {
    /// The lowest run first.
    pub async fn unknown_runs(&self, key: &WorkKey) -> Result<Vec<UnknownRun>> {
        let query = sqlx::query_as(
            "SELECT j.dispatch_id, s.run_id, s.run_attempt FROM sightings s JOIN jobs j ON j.id = s.job_id
             WHERE j.work_key = $1 ORDER BY s.run_id",
        );
        Ok(query.bind(key.to_string()).fetch_all(&self.readers).await?)
    }
}

impl Transaction {
    /// Enqueues the run's change if this is news to it. Others' runs, and echoes, change nothing.
    pub async fn note_run(&mut self, repo: RepoId, seen: &RunSighting) -> Result<()> {
        // `+ 0` keeps the query planner off the index on `repo_id`, which would visit every job.
        let job = sqlx::query(
            "SELECT id, work_key, state, run_id, run_attempt FROM jobs
             WHERE (run_id = $2 OR dispatch_id = $3) AND repo_id + 0 = $1
             ORDER BY run_attempt DESC LIMIT 1",
        )
        .bind(repo.0)
        .bind(seen.run.id.0)
        .bind(seen.dispatch.as_ref().map(ToString::to_string))
        .fetch_optional(&mut *self.tx)
        .await?;
        let Some(job) = job else { return Ok(()) };
        let state = job.text("state")?;
        let attempt: u32 = job.number("run_attempt")?;
        let is_own_run = job.optional("run_id", RowExt::number)? == Some(seen.run.id.0);

        let is_news = if is_own_run && seen.run.attempt <= attempt {
            let has_moved = (seen.is_completed && state != "done")
                || (seen.has_started && state == "awaiting_runner");
            seen.run.attempt == attempt && has_moved
        } else {
            self.add_unknown_run(&job.text("id")?, seen.run).await? || state != "done"
        };
        if is_news {
            self.enqueue(&job.parsed("work_key")?).await?;
        }
        Ok(())
    }

    /// Says whether it is new.
    async fn add_unknown_run(&mut self, job: &str, run: RunRef) -> Result<bool> {
        let insert = sqlx::query(
            "INSERT INTO sightings (job_id, run_id, run_attempt) VALUES ($1, $2, $3)
             ON CONFLICT (job_id, run_id, run_attempt) DO NOTHING",
        );
        let insert = insert.bind(job).bind(run.id.0).bind(i64::from(run.attempt));
        Ok(insert.execute(&mut *self.tx).await?.rows_affected() == 1)
    }
}
