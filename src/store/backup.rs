//! Copying a SQLite database while a server may be writing to it.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use sqlx::{ConnectOptions as _, Connection as _, sqlite::SqliteConnectOptions};
use tempfile::NamedTempFile;

use crate::platform;

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("the database is on PostgreSQL, which has its own tool for backups")]
    Postgres,
    #[error("there is no database at {}", .0.display())]
    NoDatabase(PathBuf),
    #[error("{} exists already", .0.display())]
    Exists(PathBuf),
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot copy the database: {0}")]
    Database(sqlx::Error),
}

/// Writes the database as it is at one moment to a new file that only its owner can read, and
/// returns its size. The file appears whole or not at all, even if the future is dropped.
pub async fn back_up(url: &str, file: &Path) -> Result<u64, BackupError> {
    if !url.starts_with("sqlite:") {
        return Err(BackupError::Postgres);
    }
    let source: SqliteConnectOptions = url.parse().map_err(BackupError::Database)?;
    if fs::metadata(source.get_filename())
        .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    {
        return Err(BackupError::NoDatabase(source.get_filename().into()));
    }
    if file.symlink_metadata().is_ok() {
        return Err(BackupError::Exists(file.into()));
    }

    let unwritable = |cause| BackupError::Unwritable { path: file.into(), cause };
    let target = std::path::absolute(file).map_err(unwritable)?;
    let folder = target.parent().unwrap_or(&target);
    // A folder of its own, so that SQLite's journal of the copy is removed with it.
    let scratch = tempfile::Builder::new().prefix(".proofgate-backup-").tempdir_in(folder);
    let scratch = scratch.map_err(unwritable)?;
    let copy = NamedTempFile::new_in(&scratch).map_err(unwritable)?;
    let name = copy.path().to_str();
    let name =
        name.ok_or_else(|| unwritable(io::Error::other("its folder's name is not UTF-8")))?;
    vacuum_into(source, name).await.map_err(BackupError::Database)?;

    copy.as_file().sync_all().map_err(unwritable)?;
    let bytes = copy.as_file().metadata().map_err(unwritable)?.len();
    copy.persist_noclobber(&target).map_err(|failed| match failed.error.kind() {
        io::ErrorKind::AlreadyExists => BackupError::Exists(file.into()),
        _ => unwritable(failed.error),
    })?;
    platform::sync_folder(folder).map_err(unwritable)?;
    Ok(bytes)
}

/// One read transaction, which holds up no writer. SQLite's backup API starts over at each write.
/// Nothing is migrated, so the version that wrote the database can still read the copy.
async fn vacuum_into(source: SqliteConnectOptions, file: &str) -> sqlx::Result<()> {
    let source = source.create_if_missing(false).read_only(true).busy_timeout(BUSY_TIMEOUT);
    let mut connection = source.connect().await?;
    sqlx::query("VACUUM INTO $1").bind(file).execute(&mut connection).await?;
    connection.close().await
}
