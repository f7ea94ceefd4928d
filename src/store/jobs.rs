//! Jobs, and the runs that are seen for them.

use jiff::Timestamp;

use super::{Result, Store, Transaction, from_json, millis, parse, to_json};
use crate::{
    job::{Job, JobState, RunRef},
    model::{DispatchId, JobId, RepoId, RunId},
    queue::WorkKey,
};

/// What a delivery or a list says of a run.
#[derive(Debug, Clone)]
pub struct RunSighting {
    pub run: RunRef,
    pub dispatch: Option<DispatchId>,
    pub started: bool,
    pub completed: bool,
}

impl Store {
    /// Those of the revision, after the earlier ones that still live or that someone asked for.
    pub async fn jobs_of(&self, subject: &WorkKey, revision: u32) -> Result<Vec<Job>> {
        let rows: Vec<String> = sqlx::query_scalar(
            "SELECT job FROM jobs
             WHERE subject = $1 AND (revision = $2 OR phase <> 'done' OR event = 'command')
             ORDER BY revision, serial",
        )
        .bind(subject.to_string())
        .bind(i64::from(revision))
        .fetch_all(&self.readers)
        .await?;
        rows.iter().map(|job| from_json(job)).collect()
    }

    pub async fn has_jobs_since(&self, repo: RepoId, since: Timestamp) -> Result<bool> {
        let query =
            sqlx::query("SELECT 1 FROM jobs WHERE repo_id = $1 AND queued_at >= $2 LIMIT 1");
        Ok(query.bind(repo.0).bind(millis(since)).fetch_optional(&self.readers).await?.is_some())
    }

    pub async fn has_live_runs(&self, subject: &WorkKey) -> Result<bool> {
        let query = sqlx::query(
            "SELECT 1 FROM jobs WHERE subject = $1 AND phase IN ('awaiting_runner', 'running') LIMIT 1",
        );
        Ok(query.bind(subject.to_string()).fetch_optional(&self.readers).await?.is_some())
    }

    /// Lowest run first.
    pub async fn sightings(&self, subject: &WorkKey) -> Result<Vec<(JobId, RunRef)>> {
        let rows: Vec<(String, i64, i64)> = sqlx::query_as(
            "SELECT s.job_id, s.run_id, s.run_attempt FROM sightings s JOIN jobs j ON j.id = s.job_id
             WHERE j.subject = $1 ORDER BY s.run_id",
        )
        .bind(subject.to_string())
        .fetch_all(&self.readers)
        .await?;
        let sighting = |(job, run, attempt): (String, i64, i64)| {
            (JobId::new(job), RunRef { id: RunId(run), attempt: attempt as u32 })
        };
        Ok(rows.into_iter().map(sighting).collect())
    }
}

impl Transaction {
    pub async fn save_job(&mut self, repo: RepoId, subject: &WorkKey, job: &Job) -> Result<()> {
        sqlx::query(
            "INSERT INTO jobs (id, subject, repo_id, revision, serial, event, phase, runner, rank,
                               dispatch_id, run_id, run_attempt, queued_at, job)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
             ON CONFLICT (id) DO UPDATE SET phase = $7, run_id = $11, run_attempt = $12, job = $14",
        )
        .bind(job.id.as_str())
        .bind(subject.to_string())
        .bind(repo.0)
        .bind(i64::from(job.revision))
        .bind(i64::from(job.serial))
        .bind(job.event.as_str())
        .bind(phase_column(job.phase))
        .bind(job.runner.as_ref().map(ToString::to_string))
        .bind(millis(job.rank()))
        .bind(job.dispatch.id.as_str())
        .bind(job.run.map(|run| run.id.0))
        .bind(job.run.map_or(0, |run| i64::from(run.attempt)))
        .bind(millis(job.queued_at))
        .bind(to_json(job))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Marks the run's subject if this is news to it. Runs of others, and echoes, change nothing.
    pub async fn sight(&mut self, repo: RepoId, seen: &RunSighting) -> Result<()> {
        // `+ 0` keeps the planner off the index on `repo_id`, which would visit every job.
        let job: Option<(String, String, String, Option<i64>, i64)> = sqlx::query_as(
            "SELECT id, subject, phase, run_id, run_attempt FROM jobs
             WHERE (run_id = $2 OR dispatch_id = $3) AND repo_id + 0 = $1
             ORDER BY run_attempt DESC LIMIT 1",
        )
        .bind(repo.0)
        .bind(seen.run.id.0)
        .bind(seen.dispatch.as_ref().map(ToString::to_string))
        .fetch_optional(&mut *self.tx)
        .await?;
        let Some((job, subject, phase, run, attempt)) = job else { return Ok(()) };
        let is_news = if run == Some(seen.run.id.0) && i64::from(seen.run.attempt) <= attempt {
            i64::from(seen.run.attempt) == attempt
                && ((seen.completed && phase != "done")
                    || (seen.started && phase == "awaiting_runner"))
        } else {
            let added = sqlx::query(
                "INSERT INTO sightings (job_id, run_id, run_attempt) VALUES ($1, $2, $3)
                 ON CONFLICT (job_id, run_id, run_attempt) DO NOTHING",
            )
            .bind(job)
            .bind(seen.run.id.0)
            .bind(i64::from(seen.run.attempt));
            added.execute(&mut *self.tx).await?.rows_affected() == 1 || phase != "done"
        };
        if is_news { self.enqueue(&parse(&subject)?).await } else { Ok(()) }
    }
}

fn phase_column(phase: JobState) -> &'static str {
    match phase {
        JobState::Queued { .. } => "queued",
        JobState::Unsent | JobState::Sent { .. } => "sent",
        JobState::AwaitingRunner => "awaiting_runner",
        JobState::Running { .. } => "running",
        JobState::Done => "done",
    }
}
