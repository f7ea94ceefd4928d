//! The database: SQLite or PostgreSQL, through one set of queries.

mod branches;
mod checks;
mod commands;
mod connect;
mod dashboard;
mod enqueue;
mod history;
mod inbox;
mod jobs;
mod leases;
mod repos;
mod results;
mod retention;
mod runners;
mod sessions;

pub use checks::*;
pub use commands::*;
pub use dashboard::*;
pub use enqueue::*;
pub use history::*;
pub use inbox::*;
use jiff::Timestamp;
pub use jobs::*;
pub use leases::*;
pub use repos::*;
pub use results::*;
use serde::de::DeserializeOwned;
use sqlx::{Any, AnyPool};

use crate::{clock::Clock, model::json::compact as to_json};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the database could not be migrated: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("the database holds a value that this version cannot read: {0}")]
    Unreadable(String),
    #[error("another worker has taken over")]
    LeaseLost,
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
        sqlx::query("SELECT 1 FROM subjects LIMIT 1").fetch_optional(&self.readers).await?;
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

fn millis(time: Timestamp) -> i64 {
    time.as_millisecond()
}

fn timestamp(millis: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(millis).map_err(unreadable)
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(unreadable)
}

fn parse<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<T> {
    text.parse().map_err(unreadable)
}

fn unreadable(cause: impl ToString) -> Error {
    Error::Unreadable(cause.to_string())
}
