//! Making work items due.

use super::{
    Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis},
};
use crate::{
    model::{PrNumber, RepoId},
    queue::{RepoWork, WorkKey, WorkPriority},
    run_reason::RunReason,
};

/// What an item is enqueued with, besides its key.
#[derive(Default)]
struct EnqueueOptions<'a> {
    /// Needed for a change that may be new.
    reason: Option<&'a RunReason>,
    /// In place of the item's usual priority.
    priority: Option<WorkPriority>,
    /// Someone has just acted on it.
    is_touched: bool,
}

impl Transaction {
    /// A change must have been added before.
    pub async fn enqueue(&mut self, key: &WorkKey) -> Result<()> {
        self.make_due(key, EnqueueOptions::default()).await
    }

    pub async fn enqueue_with(&mut self, key: &WorkKey, priority: WorkPriority) -> Result<()> {
        self.make_due(key, EnqueueOptions { priority: Some(priority), ..Default::default() }).await
    }

    pub async fn enqueue_pull(
        &mut self,
        repo: RepoId,
        number: PrNumber,
        priority: WorkPriority,
    ) -> Result<()> {
        let reason = RunReason::PullRequest { number };
        let options =
            EnqueueOptions { reason: Some(&reason), priority: Some(priority), is_touched: false };
        self.make_due(&WorkKey::change(repo, reason.change_key()), options).await
    }

    /// Enqueues a pull request on which someone has just acted.
    pub async fn touch_pull(&mut self, repo: RepoId, number: PrNumber) -> Result<()> {
        let reason = RunReason::PullRequest { number };
        let options = EnqueueOptions { reason: Some(&reason), priority: None, is_touched: true };
        self.make_due(&WorkKey::change(repo, reason.change_key()), options).await
    }

    /// Has the App list its installations again.
    pub async fn touch_app(&mut self) -> Result<()> {
        self.make_due(&WorkKey::App, EnqueueOptions { is_touched: true, ..Default::default() })
            .await
    }

    async fn make_due(&mut self, key: &WorkKey, options: EnqueueOptions<'_>) -> Result<()> {
        let usual = match key {
            WorkKey::Inbox | WorkKey::Repo(_, RepoWork::Publish(_)) => WorkPriority::Relay,
            _ => WorkPriority::Normal,
        };
        // An item that is due already keeps its place, and the higher of the two priorities.
        sqlx::query(
            "INSERT INTO work_items (work_key, repo_id, times_enqueued, due_at, updated_at, priority,
                                     usual_priority, touched_at, reason)
             VALUES ($1, $2, 1, $3, $3, COALESCE($4, $5), $5, $6, $7)
             ON CONFLICT (work_key) DO UPDATE SET
                 times_enqueued = work_items.times_enqueued + 1,
                 touched_at = COALESCE($6, work_items.touched_at),
                 reason = COALESCE($7, work_items.reason),
                 priority = CASE
                     WHEN work_items.due_at <= $3
                         AND work_items.priority < COALESCE($4, work_items.usual_priority)
                     THEN work_items.priority ELSE COALESCE($4, work_items.usual_priority) END,
                 due_at = CASE WHEN work_items.due_at <= $3 THEN work_items.due_at ELSE $3 END",
        )
        .bind(key.to_string())
        .bind(key.repo().map_or(0, |repo| repo.0))
        .bind(millis(self.now))
        .bind(options.priority.map(|priority| priority as i64))
        .bind(usual as i64)
        .bind(options.is_touched.then(|| millis(self.now)))
        .bind(options.reason.map(encode))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Adds a change and makes it due, unless it exists: its first reason stands.
    pub async fn add_change(&mut self, repo: RepoId, reason: &RunReason) -> Result<WorkKey> {
        let key = WorkKey::change(repo, reason.change_key());
        sqlx::query(
            "INSERT INTO work_items (work_key, repo_id, times_enqueued, due_at, updated_at, priority,
                                     usual_priority, reason)
             VALUES ($1, $2, 1, $3, $3, $4, $4, $5) ON CONFLICT (work_key) DO NOTHING",
        )
        .bind(key.to_string())
        .bind(repo.0)
        .bind(millis(self.now))
        .bind(reason.work_priority() as i64)
        .bind(encode(reason))
        .execute(&mut *self.tx)
        .await?;
        Ok(key)
    }

    /// For a merge group that has left the queue. No late delivery brings it back.
    pub async fn end_change(&mut self, key: &WorkKey) -> Result<()> {
        self.enqueue(key).await?;
        let query = sqlx::query("UPDATE work_items SET ended = 1 WHERE work_key = $1");
        query.bind(key.to_string()).execute(&mut *self.tx).await?;
        Ok(())
    }

    pub async fn enqueue_merge_groups(&mut self, repo: RepoId) -> Result<()> {
        let groups = sqlx::query(
            "SELECT work_key FROM work_items WHERE repo_id = $1 AND usual_priority = $2 AND ended = 0",
        );
        let groups = groups.bind(repo.0).bind(WorkPriority::MergeQueue as i64);
        for row in groups.fetch_all(&mut *self.tx).await? {
            self.enqueue(&row.parsed("work_key")?).await?;
        }
        Ok(())
    }

    /// Takes up the work that was put aside while the repository was out of reach.
    pub(super) async fn resume(&mut self, repo: RepoId) -> Result<()> {
        sqlx::query(
            "UPDATE work_items SET times_enqueued = times_enqueued + 1, due_at = $2, failures = 0
             WHERE repo_id = $1 AND failures > 0",
        )
        .bind(repo.0)
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}

impl Store {
    pub async fn enqueue(&self, key: &WorkKey) -> Result<()> {
        let mut tx = self.begin().await?;
        tx.enqueue(key).await?;
        tx.commit().await
    }
}
