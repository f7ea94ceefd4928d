//! Stories use SQLite, or a schema each on the server that `PROOFGATE_TEST_POSTGRES` names.

use std::path::Path;

use proofgate::internals::{model::Digest, store::Store};
use sqlx::{AnyConnection, AssertSqlSafe, Connection as _, migrate::Migrate as _};

/// The database that belongs to a data folder.
#[derive(Debug, Clone)]
pub struct Database {
    pub url: String,
}

pub fn postgres_server() -> Option<String> {
    std::env::var("PROOFGATE_TEST_POSTGRES").ok().filter(|url| !url.is_empty())
}

impl Database {
    pub fn of(data: &Path) -> Self {
        if postgres_server().is_some() { Self::postgres(data) } else { Self::sqlite(data) }
    }

    pub fn sqlite(data: &Path) -> Self {
        Self { url: Store::sqlite_url(data) }
    }

    pub fn postgres(data: &Path) -> Self {
        let url =
            postgres_server().expect("PROOFGATE_TEST_POSTGRES holds what .ci/postgres prints");
        let schema = format!("test_{}", &Digest::of(&data).as_str()[..16]);
        let separator = if url.contains('?') { '&' } else { '?' };
        let database = Self { url: format!("{url}{separator}options[search_path]={schema}") };
        let create = format!("CREATE SCHEMA IF NOT EXISTS {schema}");
        // On a thread, as callers may or may not be inside a runtime.
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
                runtime.unwrap().block_on(database.execute(&create));
            });
        });
        database
    }

    /// Goes behind the server's back, to break or to seed something.
    pub async fn execute(&self, sql: &str) {
        let mut connection = self.connect().await;
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    }

    /// Makes the table in which applied migrations are noted.
    pub async fn begin_migrations(&self) {
        self.connect().await.ensure_migrations_table("_sqlx_migrations").await.unwrap();
    }

    pub async fn note_migration(&self, version: i64, checksum: &[u8]) {
        let note = sqlx::query(
            "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
             VALUES ($1, '', TRUE, $2, 0)",
        );
        note.bind(version).bind(checksum).execute(&mut self.connect().await).await.unwrap();
    }

    /// `rows` is a table, with or without a `WHERE`.
    pub async fn count(&self, rows: &str) -> i64 {
        let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {rows}")));
        query.fetch_one(&mut self.connect().await).await.unwrap()
    }

    async fn connect(&self) -> AnyConnection {
        sqlx::any::install_default_drivers();
        AnyConnection::connect(&self.url).await.unwrap()
    }
}
