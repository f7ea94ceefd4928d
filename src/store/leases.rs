//! The right to reconcile a work item. Each claim raises its epoch, which fences the last holder out.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use sqlx::{FromRow, any::AnyRow};

use super::{
    Error, Result, Store, Transaction,
    records::{Stored, decode, encode},
    row::{RowExt, in_column, millis, unless_damaged},
};
use crate::{
    model::RepoId,
    queue::{WorkKey, WorkPriority},
    run_reason::RunReason,
};

/// Longer than a request to GitHub may take: a write starts only if the lease will outlast it.
pub const LEASE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct WorkLease {
    pub key: WorkKey,
    pub due_at: Timestamp,
    /// How many reconciles in a row have failed.
    pub failures: u32,
    /// The change is a merge group that has left the queue.
    pub has_ended: bool,
    /// It is due only as a part of a backlog.
    pub is_backlog: bool,
    /// When someone last acted on the item.
    pub touched_at: Option<Timestamp>,
    /// Shared by clones, so that they see a renewal.
    until: Arc<Mutex<Timestamp>>,
    epoch: i64,
    times_enqueued: i64,
    reason: Option<String>,
    state: Option<String>,
}

impl WorkLease {
    /// Before this, nobody else can claim the item.
    pub fn held_until(&self) -> Timestamp {
        *self.until.lock().expect("no panic under this lock")
    }

    /// Only a change has one.
    pub fn reason(&self) -> Result<RunReason> {
        Ok(in_column("reason", decode(self.reason.as_deref().unwrap_or("null")))?)
    }

    /// What the last holder saved.
    pub fn state<T: Stored + Default>(&self) -> Result<T> {
        let Some(state) = &self.state else { return Ok(T::default()) };
        Ok(in_column("state", decode(state))?)
    }

    /// For progress that can be read from GitHub again: a damaged record starts afresh.
    pub fn progress<T: Stored + Default>(&self) -> T {
        self.state().unwrap_or_else(|error| {
            tracing::warn!(%error, "starting afresh");
            T::default()
        })
    }
}

impl FromRow<'_, AnyRow> for WorkLease {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            key: row.parsed("work_key")?,
            due_at: row.time("due_at")?,
            failures: row.number("failures")?,
            has_ended: row.flag("ended")?,
            is_backlog: row.number::<i64>("priority")? >= WorkPriority::BacklogRelay as i64,
            touched_at: row.optional("touched_at", RowExt::time)?,
            until: Arc::new(Mutex::new(row.time("leased_until")?)),
            epoch: row.number("epoch")?,
            times_enqueued: row.number("times_enqueued")?,
            reason: row.optional("reason", RowExt::text)?,
            state: row.optional("state", RowExt::text)?,
        })
    }
}

impl Store {
    /// The most urgent due item. In a `busy` repository only relaying is taken on, and in a
    /// `full` one nothing.
    pub async fn claim(&self, busy: &[RepoId], full: &[RepoId]) -> Result<Option<WorkLease>> {
        let listed =
            |repos: &[RepoId]| repos.iter().map(|id| format!(",{id},")).collect::<String>();
        let due: Vec<String> = sqlx::query_scalar(
            "SELECT work_key FROM work_items
             WHERE due_at <= $1 AND leased_until <= $1
               AND (CASE WHEN priority = 0 THEN $3 ELSE $2 END)
                   NOT LIKE '%,' || CAST(repo_id AS TEXT) || ',%'
             ORDER BY priority, due_at, work_key LIMIT 8",
        )
        .bind(millis(self.clock.now()))
        .bind(listed(busy))
        .bind(listed(full))
        .fetch_all(&self.readers)
        .await?;
        for key in due {
            if let Some(lease) = self.try_claim(&key).await? {
                return Ok(Some(lease));
            }
        }
        Ok(None)
    }

    async fn try_claim(&self, key: &str) -> Result<Option<WorkLease>> {
        let mut tx = self.begin().await?;
        let claimed = sqlx::query(
            "UPDATE work_items SET epoch = epoch + 1, leased_until = $3
             WHERE work_key = $1 AND due_at <= $2 AND leased_until <= $2
             RETURNING work_key, due_at, failures, ended, touched_at, leased_until, epoch,
                 times_enqueued, priority, reason, state",
        )
        .bind(key)
        .bind(millis(tx.now))
        .bind(millis(tx.now + LEASE))
        .fetch_optional(&mut *tx.tx)
        .await?;
        // Committed first, so that a damaged row does not stay at the head of the queue.
        tx.commit().await?;
        Ok(claimed.as_ref().map(WorkLease::from_row).transpose()?)
    }

    /// A transaction that renews the lease, or fails if it is lost. It has its repository to
    /// itself, so runner slots are counted exactly and items that enqueue each other cannot deadlock.
    pub async fn fenced(&self, lease: &WorkLease) -> Result<Transaction> {
        let mut tx = self.begin().await?;
        if let Some(repo) = lease.key.repo() {
            tx.lock(repo).await?;
        }
        let until = self.clock.now() + LEASE;
        let renewed = sqlx::query(
            "UPDATE work_items SET leased_until = $3 WHERE work_key = $1 AND epoch = $2",
        )
        .bind(lease.key.to_string())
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

    /// Gives the item back. If it was enqueued meanwhile it stays due, whatever `wake` says. An item
    /// that is not done keeps its priority.
    pub async fn release(
        &self,
        lease: &WorkLease,
        wake: Option<Timestamp>,
        failures: u32,
        is_done: bool,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        sqlx::query(
            "UPDATE work_items SET epoch = epoch + 1, leased_until = 0, failures = $5, updated_at = $6,
                 due_at = CASE WHEN times_enqueued = $3 THEN $4 ELSE $6 END,
                 priority = CASE WHEN times_enqueued = $3 AND $7 = 1 THEN usual_priority ELSE priority END
             WHERE work_key = $1 AND epoch = $2",
        )
        .bind(lease.key.to_string())
        .bind(lease.epoch)
        .bind(lease.times_enqueued)
        .bind(wake.map(millis))
        .bind(i64::from(failures)).bind(millis(tx.now)).bind(i64::from(is_done))
        .execute(&mut *tx.tx)
        .await?;
        tx.commit().await
    }

    /// Spares the backlog that has not been begun from meeting a rate limit item by item.
    pub async fn postpone_backlog(&self, repo: RepoId, until: Timestamp) -> Result<()> {
        let mut tx = self.begin().await?;
        tx.lock(repo).await?;
        sqlx::query(
            "UPDATE work_items SET due_at = $3
             WHERE repo_id = $1 AND priority = $2 AND state IS NULL AND due_at < $3",
        )
        .bind(repo.0)
        .bind(WorkPriority::Backlog as i64)
        .bind(millis(until))
        .execute(&mut *tx.tx)
        .await?;
        tx.commit().await
    }

    /// For a process that knows that it is the only one: leases of the one before are void.
    pub async fn revoke_leases(&self) -> Result<()> {
        sqlx::query(
            "UPDATE work_items SET epoch = epoch + 1, leased_until = 0 WHERE leased_until > 0",
        )
        .execute(&self.writers)
        .await?;
        Ok(())
    }

    /// What the last holder of another item saved. A damaged record counts as none.
    pub async fn state_of<T: Stored>(&self, key: &WorkKey) -> Result<Option<T>> {
        let query =
            sqlx::query("SELECT state FROM work_items WHERE work_key = $1 AND state IS NOT NULL");
        let row = query.bind(key.to_string()).fetch_optional(&self.readers).await?;
        Ok(row.and_then(|row| unless_damaged(row.record("state"))))
    }

    pub async fn enqueue_publishers_of_open_pulls(&self) -> Result<()> {
        let commits = sqlx::query(
            "SELECT DISTINCT repo_id, sha FROM wanted_checks
             WHERE live = 1 AND work_key IN (SELECT work_key FROM open_pulls)",
        )
        .fetch_all(&self.readers)
        .await?;
        for row in commits {
            let publish = WorkKey::publish(RepoId(row.number("repo_id")?), &row.parsed("sha")?);
            let mut tx = self.begin().await?;
            tx.enqueue_with(&publish, WorkPriority::Backlog).await?;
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

    /// Whether anything has ever been saved for the item.
    pub async fn has_state(&mut self, key: &WorkKey) -> Result<bool> {
        let query =
            sqlx::query("SELECT 1 FROM work_items WHERE work_key = $1 AND state IS NOT NULL");
        Ok(query.bind(key.to_string()).fetch_optional(&mut *self.tx).await?.is_some())
    }

    pub async fn save_state(
        &mut self,
        lease: &WorkLease,
        state: &(impl Stored + Sync),
    ) -> Result<()> {
        sqlx::query("UPDATE work_items SET state = $2 WHERE work_key = $1")
            .bind(lease.key.to_string())
            .bind(encode(state))
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }
}
