//! Opening the database.

use std::{path::Path, time::Duration};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::{AnyPool, Executor as _, any::AnyPoolOptions};

use super::{Result, Store, migrations::migrate};
use crate::clock::Clock;

/// `synchronous = FULL`: a delivery that has been answered also survives a loss of power.
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; \
    PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864;";

/// A replica that stalls inside a transaction must not keep its locks from the others.
const POSTGRES_SETUP: &str =
    "SET statement_timeout = '60s'; SET idle_in_transaction_session_timeout = '20s';";

/// Below the 10 s in which GitHub wants an answer.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(8);

impl Store {
    /// The address of the default database.
    pub fn sqlite_url(data_dir: &Path) -> String {
        let file = data_dir.join("proofgate.db");
        let file = file.to_string_lossy();
        format!("sqlite:{}?mode=rwc", utf8_percent_encode(&file, NON_ALPHANUMERIC))
    }

    pub async fn open(url: &str, clock: Clock) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let is_sqlite = url.starts_with("sqlite:");
        let (setup, begin, writer_count, reader_count) = if is_sqlite {
            (SQLITE_SETUP, "BEGIN IMMEDIATE", 1, 4)
        } else {
            (POSTGRES_SETUP, "BEGIN", 10, 6)
        };
        let writers = pool(url, writer_count, setup).await?;
        let store = Self { readers: writers.clone(), writers, begin, clock };
        migrate(&store).await?;
        // Opened only now: a SQLite connection that knew the old schema would misread `SELECT *`.
        Ok(Self { readers: pool(url, reader_count, setup).await?, ..store })
    }
    /// Counts a server's start, and returns its number.
    pub async fn count_start(&self) -> Result<i64> {
        let query = sqlx::query_scalar("UPDATE starts SET count = count + 1 RETURNING count");
        Ok(query.fetch_one(&self.writers).await?)
    }
}

async fn pool(url: &str, size: u32, setup: &'static str) -> Result<AnyPool> {
    let options = AnyPoolOptions::new()
        .max_connections(size)
        // Only a connection over a network can have died while it was idle.
        .test_before_acquire(!url.starts_with("sqlite:"))
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(sqlx::raw_sql(setup)).await.map(drop) })
        });
    Ok(options.connect(url).await?)
}
