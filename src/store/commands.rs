//! Commands and presses of buttons. They are kept, so that each is applied and answered once.

use jiff::Timestamp;
use sqlx::{FromRow, any::AnyRow};

use super::{
    Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis, unless_damaged},
};
use crate::{commands::CommandRequest, queue::WorkKey};

#[derive(Debug, Clone)]
pub struct PendingCommand {
    /// The comment or the delivery that it came in.
    pub source: String,
    pub request: CommandRequest,
}

#[derive(Debug, Clone)]
pub struct PendingReply {
    /// The comment or the delivery that it answers.
    pub source: String,
    pub text: String,
    /// Set before it is posted.
    pub sent_at: Option<Timestamp>,
}

impl FromRow<'_, AnyRow> for PendingCommand {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self { source: row.text("source")?, request: row.record("request")? })
    }
}

impl FromRow<'_, AnyRow> for PendingReply {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            source: row.text("source")?,
            text: row.record("reply")?,
            sent_at: row.optional("sent_at", RowExt::time)?,
        })
    }
}

impl Store {
    /// Oldest first.
    pub async fn new_commands(&self, key: &WorkKey) -> Result<Vec<PendingCommand>> {
        self.commands_at(key, "new").await
    }

    pub async fn unposted_replies(&self, key: &WorkKey) -> Result<Vec<PendingReply>> {
        self.commands_at(key, "applied").await
    }

    async fn commands_at<T: for<'r> FromRow<'r, AnyRow>>(
        &self,
        key: &WorkKey,
        progress: &str,
    ) -> Result<Vec<T>> {
        let query = sqlx::query(
            "SELECT source, request, reply, sent_at FROM command_requests
             WHERE work_key = $1 AND progress = $2 ORDER BY asked_at, length(source), source",
        );
        let rows = query.bind(key.to_string()).bind(progress).fetch_all(&self.readers).await?;
        Ok(rows.iter().map(T::from_row).filter_map(unless_damaged).collect())
    }

    pub async fn replies_since(&self, key: &WorkKey, since: Timestamp) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT COUNT(*) FROM command_requests WHERE work_key = $1 AND asked_at >= $2 AND reply IS NOT NULL",
        );
        Ok(query.bind(key.to_string()).bind(millis(since)).fetch_one(&self.readers).await?)
    }
}

impl Transaction {
    /// The change must have been enqueued. A source that is known changes nothing.
    pub async fn add_command(
        &mut self,
        key: &WorkKey,
        source: &str,
        request: &CommandRequest,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO command_requests (work_key, source, asked_at, request, progress) VALUES ($1, $2, $3, $4, 'new')
             ON CONFLICT (work_key, source) DO NOTHING",
        )
        .bind(key.to_string())
        .bind(source)
        .bind(millis(request.at))
        .bind(encode(request))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Records the reply that is still to be posted.
    pub async fn owe_reply(&mut self, key: &WorkKey, reply: &PendingReply) -> Result<()> {
        sqlx::query(
            "UPDATE command_requests SET progress = 'applied', reply = $3, sent_at = $4
             WHERE work_key = $1 AND source = $2",
        )
        .bind(key.to_string())
        .bind(&reply.source)
        .bind(encode(&reply.text))
        .bind(reply.sent_at.map(millis))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    pub async fn close_command(&mut self, key: &WorkKey, source: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE command_requests SET progress = 'closed' WHERE work_key = $1 AND source = $2",
        );
        query.bind(key.to_string()).bind(source).execute(&mut *self.tx).await?;
        Ok(())
    }
}
