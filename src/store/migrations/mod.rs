//! Bringing a database up to date: first its schema, then the JSON in its rows.

mod records_v2;

use sqlx::{
    SqlSafeStr as _,
    migrate::{Migration, MigrationType, Migrator},
};

use super::{Error, Result, Store, records::RECORDS_VERSION};

/// In order. A released one is never edited: its checksum is in users' databases.
const SCHEMA_STEPS: &[(&str, &str)] = &[
    ("initial", include_str!("0001_initial.sql")),
    ("branch results", include_str!("0002_branch_results.sql")),
    ("records", include_str!("0003_records.sql")),
    ("archived repositories", include_str!("0004_archived_repositories.sql")),
    ("pools", include_str!("0005_pools.sql")),
    ("reuse", include_str!("0006_reuse.sql")),
    ("bisections", include_str!("0007_bisections.sql")),
    ("change pages", include_str!("0008_change_pages.sql")),
];

pub(super) async fn migrate(store: &Store) -> Result<()> {
    let steps = SCHEMA_STEPS.iter().zip(1..).map(|(&(name, sql), version)| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    Migrator::with_migrations(steps.collect()).run(&store.writers).await?;

    // The update takes the row's lock, so of several replicas that start together one migrates.
    let mut tx = store.begin().await?;
    let lock = sqlx::query_scalar("UPDATE records_version SET version = version RETURNING version");
    let version: i64 = lock.fetch_one(&mut *tx.tx).await?;
    if version > RECORDS_VERSION {
        return Err(Error::Unreadable(format!("its records have version {version}")));
    }
    if version < 2 {
        records_v2::migrate(&mut tx.tx).await?;
    }
    let raise = sqlx::query("UPDATE records_version SET version = $1").bind(RECORDS_VERSION);
    raise.execute(&mut *tx.tx).await?;
    tx.commit().await
}
