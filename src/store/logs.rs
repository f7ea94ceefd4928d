//! The logs of jobs' steps.

use std::time::Duration;

use sqlx::any::AnyRow;

use super::{
    Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis, unless_damaged},
};
use crate::{judge::LoggedStep, model::JobId};

pub const LOG_DAYS: u64 = 14;
pub(super) const LOG_RETENTION: Duration = Duration::from_hours(LOG_DAYS * 24);

impl Store {
    /// In the order in which they ran.
    pub async fn logged_steps(&self, job: &JobId) -> Result<Vec<LoggedStep>> {
        let query = sqlx::query("SELECT step FROM step_logs WHERE job_id = $1 ORDER BY number");
        let rows = query.bind(job.as_str()).fetch_all(&self.readers).await?;
        Ok(rows.iter().map(|row| row.record("step")).filter_map(unless_damaged).collect())
    }

    /// As [`Self::logged_steps`], each with its log.
    pub async fn step_logs(&self, job: &JobId) -> Result<Vec<(LoggedStep, String)>> {
        let query =
            sqlx::query("SELECT step, log FROM step_logs WHERE job_id = $1 ORDER BY number");
        let rows = query.bind(job.as_str()).fetch_all(&self.readers).await?;
        let read = |row: &AnyRow| Ok((row.record("step")?, row.record("log")?));
        Ok(rows.iter().map(read).filter_map(unless_damaged).collect())
    }
}

impl Transaction {
    pub async fn save_step_logs(
        &mut self,
        job: &JobId,
        logs: &[(LoggedStep, String)],
    ) -> Result<()> {
        for (step, log) in logs {
            sqlx::query(
                "INSERT INTO step_logs (job_id, number, stored_at, step, log) VALUES ($1, $2, $3, $4, $5)
                 ON CONFLICT (job_id, number) DO NOTHING",
            )
            .bind(job.as_str())
            .bind(step.number as i64)
            .bind(millis(self.now))
            .bind(encode(step))
            .bind(encode(log))
            .execute(&mut *self.tx)
            .await?;
        }
        Ok(())
    }
}
