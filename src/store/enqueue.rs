//! Marking subjects due.

use super::{Result, Store, Transaction, millis, to_json};
use crate::{
    model::RepoId,
    queue::{Change, Origin, RepoWork, WorkKey},
};

/// Lower goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkPriority {
    /// Short work that others wait for.
    Relay = 0,
    MergeQueue = 1,
    Normal = 2,
    /// Gating every open pull request again must not delay a fresh push.
    Bulk = 3,
}

impl WorkPriority {
    pub(super) fn of(subject: &WorkKey) -> Self {
        match subject {
            WorkKey::Inbox | WorkKey::Repo(_, RepoWork::Publish(_)) => Self::Relay,
            WorkKey::Repo(_, RepoWork::Change(Change::Group(_))) => Self::MergeQueue,
            _ => Self::Normal,
        }
    }
}

impl Transaction {
    pub async fn enqueue(&mut self, subject: &WorkKey) -> Result<()> {
        self.enqueue_with(subject, WorkPriority::of(subject)).await
    }

    pub async fn enqueue_with(&mut self, subject: &WorkKey, urgency: WorkPriority) -> Result<()> {
        self.raise(subject, urgency, false).await
    }

    async fn raise(
        &mut self,
        subject: &WorkKey,
        urgency: WorkPriority,
        touched: bool,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO subjects (subject, repo_id, marks, due_at, urgency, updated_at, touched_at)
             VALUES ($1, $2, 1, $3, $4, $3, $5)
             ON CONFLICT (subject) DO UPDATE SET
                 marks = subjects.marks + 1,
                 touched_at = COALESCE($5, subjects.touched_at),
                 urgency = CASE WHEN subjects.due_at <= $3 AND subjects.urgency < $4
                                THEN subjects.urgency ELSE $4 END,
                 due_at = CASE WHEN subjects.due_at <= $3 THEN subjects.due_at ELSE $3 END",
        )
        .bind(subject.to_string())
        .bind(repo_column(subject))
        .bind(millis(self.now))
        .bind(urgency as i64)
        .bind(touched.then(|| millis(self.now)))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Makes a subject and marks it, unless it exists: the first origin stands.
    pub async fn introduce(&mut self, subject: &WorkKey, origin: &Origin) -> Result<()> {
        sqlx::query(
            "INSERT INTO subjects (subject, repo_id, marks, due_at, urgency, origin, updated_at)
             VALUES ($1, $2, 1, $3, $4, $5, $3) ON CONFLICT (subject) DO NOTHING",
        )
        .bind(subject.to_string())
        .bind(repo_column(subject))
        .bind(millis(self.now))
        .bind(WorkPriority::of(subject) as i64)
        .bind(to_json(origin))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Marks a subject on which someone has just acted.
    pub async fn touch(&mut self, subject: &WorkKey) -> Result<()> {
        self.raise(subject, WorkPriority::of(subject), true).await
    }

    /// Marks a merge group that has left the queue. No late delivery brings it back.
    pub async fn end(&mut self, subject: &WorkKey) -> Result<()> {
        self.enqueue(subject).await?;
        sqlx::query("UPDATE subjects SET ended = 1 WHERE subject = $1")
            .bind(subject.to_string())
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }

    /// Takes up the work that was put aside while the repository was out of reach.
    pub(super) async fn resume(&mut self, repo: RepoId) -> Result<()> {
        sqlx::query(
            "UPDATE subjects SET marks = marks + 1, due_at = $2, failures = 0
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
    pub async fn enqueue(&self, subject: &WorkKey) -> Result<()> {
        let mut tx = self.begin().await?;
        tx.enqueue(subject).await?;
        tx.commit().await
    }
}

fn repo_column(subject: &WorkKey) -> i64 {
    subject.repo().map_or(0, |repo| repo.0)
}
