//! Commands and presses of buttons: facts, kept so that each is obeyed and answered once.

use jiff::Timestamp;

use super::{Result, Store, Transaction, from_json, millis, timestamp, to_json};
use crate::{commands::CommandRequest, queue::WorkKey};

#[derive(Debug, Clone)]
pub struct PendingReply {
    /// The comment or delivery that it answers.
    pub source: String,
    pub text: String,
    /// Set before it is posted.
    pub sent_at: Option<Timestamp>,
}

impl Store {
    /// Oldest first, each with its source.
    pub async fn new_commands(&self, subject: &WorkKey) -> Result<Vec<(String, CommandRequest)>> {
        let rows: Vec<(String, String)> = sqlx::query_as(
            "SELECT source, ask FROM asks WHERE subject = $1 AND progress = 'new'
             ORDER BY asked_at, length(source), source",
        )
        .bind(subject.to_string())
        .fetch_all(&self.readers)
        .await?;
        rows.into_iter().map(|(source, ask)| Ok((source, from_json(&ask)?))).collect()
    }

    pub async fn unposted_replies(&self, subject: &WorkKey) -> Result<Vec<PendingReply>> {
        let rows: Vec<(String, String, Option<i64>)> = sqlx::query_as(
            "SELECT source, reply, sent_at FROM asks WHERE subject = $1 AND progress = 'obeyed'
             ORDER BY asked_at, length(source), source",
        )
        .bind(subject.to_string())
        .fetch_all(&self.readers)
        .await?;
        let reply = |(source, text, sent_at): (_, String, Option<i64>)| {
            Ok(PendingReply {
                source,
                text: from_json(&text)?,
                sent_at: sent_at.map(timestamp).transpose()?,
            })
        };
        rows.into_iter().map(reply).collect()
    }

    pub async fn replies_since(&self, subject: &WorkKey, since: Timestamp) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT COUNT(*) FROM asks WHERE subject = $1 AND asked_at >= $2 AND reply IS NOT NULL",
        );
        Ok(query.bind(subject.to_string()).bind(millis(since)).fetch_one(&self.readers).await?)
    }
}

impl Transaction {
    /// The subject must exist. A source that is known changes nothing.
    pub async fn add_command(
        &mut self,
        subject: &WorkKey,
        source: &str,
        ask: &CommandRequest,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO asks (subject, source, asked_at, ask, progress) VALUES ($1, $2, $3, $4, 'new')
             ON CONFLICT (subject, source) DO NOTHING",
        )
        .bind(subject.to_string())
        .bind(source)
        .bind(millis(ask.at))
        .bind(to_json(ask))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Records the reply that is still to be posted.
    pub async fn owe_reply(&mut self, subject: &WorkKey, reply: &PendingReply) -> Result<()> {
        sqlx::query(
            "UPDATE asks SET progress = 'obeyed', reply = $3, sent_at = $4
             WHERE subject = $1 AND source = $2",
        )
        .bind(subject.to_string())
        .bind(&reply.source)
        .bind(to_json(&reply.text))
        .bind(reply.sent_at.map(millis))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    pub async fn close_command(&mut self, subject: &WorkKey, source: &str) -> Result<()> {
        let query =
            sqlx::query("UPDATE asks SET progress = 'closed' WHERE subject = $1 AND source = $2");
        query.bind(subject.to_string()).bind(source).execute(&mut *self.tx).await?;
        Ok(())
    }
}
