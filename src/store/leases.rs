//! The right to work on a subject. Each claim raises its epoch, which fences the last holder out.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Error, Result, Store, Transaction, WorkPriority, from_json, millis, parse, timestamp, to_json,
};
use crate::{
    model::RepoId,
    queue::{Origin, RepoWork, WorkKey},
};

/// Longer than a request to GitHub may take: a write starts only if the lease will outlast it.
pub const LEASE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct WorkLease {
    pub subject: WorkKey,
    pub due_at: Timestamp,
    /// Passes in a row that have failed.
    pub failures: u32,
    pub ended: bool,
    pub touched_at: Option<Timestamp>,
    /// Clones share it.
    until: Arc<Mutex<Timestamp>>,
    epoch: i64,
    marks: i64,
    origin: Option<String>,
    state: Option<String>,
}

impl WorkLease {
    /// Before this, nobody else can claim the subject.
    pub fn held_until(&self) -> Timestamp {
        *self.until.lock().expect("no panic under this lock")
    }

    pub fn origin(&self) -> Result<Option<Origin>> {
        self.origin.as_deref().map(from_json).transpose()
    }

    /// What the last holder saved.
    pub fn state<T: DeserializeOwned + Default>(&self) -> Result<T> {
        self.state.as_deref().map_or_else(|| Ok(T::default()), from_json)
    }
}

type Claimed = (i64, i64, i64, i64, i64, Option<i64>, Option<String>, Option<String>);

impl Store {
    /// The most urgent due subject. In a `busy` repository only relaying is taken on, and in a
    /// `full` one nothing.
    pub async fn claim(&self, busy: &[RepoId], full: &[RepoId]) -> Result<Option<WorkLease>> {
        let listed =
            |repos: &[RepoId]| repos.iter().map(|id| format!(",{id},")).collect::<String>();
        let due: Vec<String> = sqlx::query_scalar(
            "SELECT subject FROM subjects
             WHERE due_at <= $1 AND leased_until <= $1
               AND (CASE WHEN urgency = 0 THEN $3 ELSE $2 END)
                   NOT LIKE '%,' || CAST(repo_id AS TEXT) || ',%'
             ORDER BY urgency, due_at, subject LIMIT 8",
        )
        .bind(millis(self.clock.now()))
        .bind(listed(busy))
        .bind(listed(full))
        .fetch_all(&self.readers)
        .await?;
        for subject in due {
            if let Some(lease) = self.try_claim(&subject).await? {
                return Ok(Some(lease));
            }
        }
        Ok(None)
    }

    async fn try_claim(&self, subject: &str) -> Result<Option<WorkLease>> {
        let mut tx = self.begin().await?;
        let until = tx.now + LEASE;
        let claimed: Option<Claimed> = sqlx::query_as(
            "UPDATE subjects SET epoch = epoch + 1, leased_until = $3
             WHERE subject = $1 AND due_at <= $2 AND leased_until <= $2
             RETURNING epoch, marks, due_at, failures, ended, touched_at, origin, state",
        )
        .bind(subject)
        .bind(millis(tx.now))
        .bind(millis(until))
        .fetch_optional(&mut *tx.tx)
        .await?;
        tx.commit().await?;
        let Some((epoch, marks, due_at, failures, ended, touched_at, origin, state)) = claimed
        else {
            return Ok(None);
        };
        Ok(Some(WorkLease {
            subject: parse(subject)?,
            due_at: timestamp(due_at)?,
            failures: failures as u32,
            ended: ended != 0,
            touched_at: touched_at.map(timestamp).transpose()?,
            until: Arc::new(Mutex::new(until)),
            epoch,
            marks,
            origin,
            state,
        }))
    }

    /// A transaction that renews the lease, or fails if it is lost. It has its repository to
    /// itself, so runner slots are counted exactly and subjects that mark each other cannot deadlock.
    pub async fn fenced(&self, lease: &WorkLease) -> Result<Transaction> {
        let mut tx = self.begin().await?;
        if let Some(repo) = lease.subject.repo() {
            tx.lock(repo).await?;
        }
        let until = self.clock.now() + LEASE;
        let renewed =
            sqlx::query("UPDATE subjects SET leased_until = $3 WHERE subject = $1 AND epoch = $2")
                .bind(lease.subject.to_string())
                .bind(lease.epoch)
                .bind(millis(until))
                .execute(&mut *tx.tx)
                .await?;
        if renewed.rows_affected() != 1 {
            return Err(Error::LeaseLost);
        }
        *lease.until.lock().expect("no panic under this lock") = until;
        Ok(tx)
    }

    pub async fn renew(&self, lease: &WorkLease) -> Result<()> {
        self.fenced(lease).await?.commit().await
    }

    /// Gives the subject back. If it was marked meanwhile it stays due, whatever `wake` says.
    pub async fn release(
        &self,
        lease: &WorkLease,
        wake: Option<Timestamp>,
        failures: u32,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        sqlx::query(
            "UPDATE subjects SET epoch = epoch + 1, leased_until = 0, failures = $5, updated_at = $6,
                 due_at = CASE WHEN marks = $3 THEN $4 ELSE $6 END,
                 urgency = CASE WHEN marks = $3 THEN $7 ELSE urgency END
             WHERE subject = $1 AND epoch = $2",
        )
        .bind(lease.subject.to_string())
        .bind(lease.epoch)
        .bind(lease.marks)
        .bind(wake.map(millis))
        .bind(i64::from(failures))
        .bind(millis(tx.now))
        .bind(WorkPriority::of(&lease.subject) as i64)
        .execute(&mut *tx.tx)
        .await?;
        tx.commit().await
    }

    /// For a process that knows that it is the only one: leases of the one before are void.
    pub async fn revoke_leases(&self) -> Result<()> {
        sqlx::query(
            "UPDATE subjects SET epoch = epoch + 1, leased_until = 0 WHERE leased_until > 0",
        )
        .execute(&self.writers)
        .await?;
        Ok(())
    }

    /// What another subject's last pass saved.
    pub async fn state_of<T: DeserializeOwned>(&self, subject: &WorkKey) -> Result<Option<T>> {
        let query = sqlx::query_scalar("SELECT state FROM subjects WHERE subject = $1");
        let json: Option<Option<String>> =
            query.bind(subject.to_string()).fetch_optional(&self.readers).await?;
        json.flatten().as_deref().map(from_json).transpose()
    }

    pub async fn enqueue_publishers_of_open_pulls(&self) -> Result<()> {
        let commits: Vec<(i64, String)> = sqlx::query_as(
            "SELECT DISTINCT repo_id, sha FROM wanted_checks
             WHERE live = 1 AND subject IN (SELECT subject FROM open_pulls)",
        )
        .fetch_all(&self.readers)
        .await?;
        for (repo, commit) in commits {
            let mut tx = self.begin().await?;
            tx.enqueue_with(
                &WorkKey::Repo(RepoId(repo), RepoWork::Publish(parse(&commit)?)),
                WorkPriority::Bulk,
            )
            .await?;
            tx.commit().await?;
        }
        Ok(())
    }
}

impl Transaction {
    pub async fn lock(&mut self, repo: RepoId) -> Result<()> {
        sqlx::query("UPDATE repositories SET active = active WHERE id = $1")
            .bind(repo.0)
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }

    /// Whether a pass has ever saved anything for the subject.
    pub async fn has_state(&mut self, subject: &WorkKey) -> Result<bool> {
        let query = sqlx::query("SELECT 1 FROM subjects WHERE subject = $1 AND state IS NOT NULL");
        Ok(query.bind(subject.to_string()).fetch_optional(&mut *self.tx).await?.is_some())
    }

    pub async fn save_state(
        &mut self,
        lease: &WorkLease,
        state: &(impl Serialize + Sync),
    ) -> Result<()> {
        sqlx::query("UPDATE subjects SET state = $2 WHERE subject = $1")
            .bind(lease.subject.to_string())
            .bind(to_json(state))
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }
}
