//! The database: SQLite or PostgreSQL, through one set of queries.

mod backup;
mod bisections;
mod branches;
mod checks;
mod commands;
mod connect;
mod dashboard;
mod enqueue;
mod heads;
mod history;
mod inbox;
mod jobs;
mod leases;
mod logs;
mod migrations;
pub mod records;
mod repos;
mod results;
mod retention;
mod reuse;
mod row;
mod runners;
mod savings;
mod sessions;
mod sightings;

pub use backup::{BackupError, back_up};
pub use bisections::*;
pub use checks::*;
pub use commands::*;
pub use dashboard::*;
pub use history::*;
pub use inbox::*;
use jiff::Timestamp;
pub use leases::*;
pub use logs::*;
pub use repos::*;
pub use results::*;
pub use sightings::*;
use sqlx::{Any, AnyPool};

use crate::clock::Clock;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error("the database could not be migrated: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("the database holds a value that this version cannot read: {0}")]
    Unreadable(String),
    #[error("another worker has taken over")]
    LeaseLost,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::ColumnDecode { index, source } => {
                Self::Unreadable(format!("column {index}: {source}"))
            }
            error => Self::Database(error),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Store {
    readers: AnyPool,
    /// On SQLite, one connection: writers wait their turn here, in order, not on the file's lock.
    writers: AnyPool,
    begin: &'static str,
    clock: Clock,
}

/// Changes that are kept together or not at all.
pub struct Transaction {
    tx: sqlx::Transaction<'static, Any>,
    now: Timestamp,
}

impl Store {
    pub async fn begin(&self) -> Result<Transaction> {
        Ok(Transaction { tx: self.writers.begin_with(self.begin).await?, now: self.clock.now() })
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1 FROM work_items LIMIT 1").fetch_optional(&self.readers).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

impl Transaction {
    pub async fn commit(self) -> Result<()> {
        Ok(self.tx.commit().await?)
    }
}
