//! The outbox for Slack.

use sqlx::{FromRow, any::AnyRow};

use crate::{
    model::RepoId,
    queue::{RepoWork, WorkKey},
    store::{
        Result, Store, Transaction,
        row::{RowExt, millis},
    },
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SlackMessage {
    pub key: WorkKey,
    /// One source is told once within its change.
    pub source: String,
    pub text: String,
}

impl Store {
    /// Oldest first.
    pub async fn unsent_notices(&self, repo: RepoId) -> Result<Vec<SlackMessage>> {
        let query = sqlx::query_as(
            "SELECT work_key, source, text FROM notices WHERE repo_id = $1 AND text IS NOT NULL
             ORDER BY queued_at, work_key, source",
        );
        Ok(query.bind(repo.0).fetch_all(&self.readers).await?)
    }
}

impl FromRow<'_, AnyRow> for SlackMessage {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            key: row.parsed("work_key")?,
            source: row.text("source")?,
            text: row.text("text")?,
        })
    }
}

impl Transaction {
    pub async fn queue_notice(&mut self, repo: RepoId, notice: &SlackMessage) -> Result<()> {
        let queued = sqlx::query(
            "INSERT INTO notices (work_key, source, repo_id, queued_at, text)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT (work_key, source) DO NOTHING",
        )
        .bind(notice.key.to_string())
        .bind(&notice.source)
        .bind(repo.0)
        .bind(millis(self.now))
        .bind(&notice.text)
        .execute(&mut *self.tx)
        .await?;
        if queued.rows_affected() > 0 {
            self.enqueue(&WorkKey::Repo(repo, RepoWork::History)).await?;
        }
        Ok(())
    }

    pub async fn set_notice_unsent(&mut self, notice: &SlackMessage, unsent: bool) -> Result<()> {
        sqlx::query("UPDATE notices SET text = $3 WHERE work_key = $1 AND source = $2")
            .bind(notice.key.to_string())
            .bind(&notice.source)
            .bind(unsent.then(|| notice.text.clone()))
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }
}
