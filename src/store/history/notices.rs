//! The outbox for Slack.

use crate::{
    model::RepoId,
    queue::{RepoWork, WorkKey},
    store::{Result, Store, Transaction, millis, parse},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SlackMessage {
    pub subject: WorkKey,
    /// One source is told once within its subject.
    pub source: String,
    pub text: String,
}

impl Store {
    /// Oldest first.
    pub async fn unsent_notices(&self, repo: RepoId) -> Result<Vec<SlackMessage>> {
        let rows: Vec<(String, String, String)> = sqlx::query_as(
            "SELECT subject, source, text FROM notices WHERE repo_id = $1 AND text IS NOT NULL
             ORDER BY queued_at, subject, source",
        )
        .bind(repo.0)
        .fetch_all(&self.readers)
        .await?;
        let notice = |(subject, source, text): (String, _, _)| {
            Ok(SlackMessage { subject: parse(&subject)?, source, text })
        };
        rows.into_iter().map(notice).collect()
    }
}

impl Transaction {
    pub async fn queue_notice(&mut self, repo: RepoId, notice: &SlackMessage) -> Result<()> {
        let queued = sqlx::query(
            "INSERT INTO notices (subject, source, repo_id, queued_at, text)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT (subject, source) DO NOTHING",
        )
        .bind(notice.subject.to_string())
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
        sqlx::query("UPDATE notices SET text = $3 WHERE subject = $1 AND source = $2")
            .bind(notice.subject.to_string())
            .bind(&notice.source)
            .bind(unsent.then(|| notice.text.clone()))
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }
}
