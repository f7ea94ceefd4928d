//! `proofgate backup`

use std::path::PathBuf;

use anyhow::anyhow;
use secrecy::ExposeSecret as _;

use super::{
    exit::{CliError, CliResult, ExitStatus, Printer},
    settings_file::SettingsFile,
};
use crate::{
    engine, platform,
    public_json::BackupDocument,
    store::{BackupError, back_up},
};

const EXAMPLES: &str = "\
It is safe while the server runs. The copy lacks the App's credentials, so keep those too.
Exit status: 0 if the file is written; 2 if it exists or cannot be made, or there is no SQLite
database; 3 if the copy failed.

Examples:
  proofgate backup proofgate-backup.db
  proofgate backup --config /etc/proofgate/server.toml \"/var/backups/proofgate-$(date +%F).db\"";

/// Copy the server's SQLite database to a new file
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    config: SettingsFile,

    /// The file to create
    file: PathBuf,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let url = engine::database_url(&args.config.settings()?);
    let bytes = tokio::runtime::Runtime::new()?.block_on(async {
        // A signal must drop the backup, which removes the unfinished copy.
        let stop = platform::stop_request()?;
        tokio::select! {
            biased;
            () = stop => Err(anyhow!("interrupted, so no backup was made").into()),
            written = back_up(url.expose_secret(), &args.file) => written.map_err(explained),
        }
    })?;
    let document = BackupDocument { file: args.file.display().to_string(), bytes };
    output.print(&document, || format!("Wrote {} ({:.1} MB)", document.file, bytes as f64 / 1e6));
    Ok(ExitStatus::Success)
}

fn explained(error: BackupError) -> CliError {
    let hint = match error {
        BackupError::Postgres => "run `pg_dump --format=custom --file=FILE DATABASE_URL`",
        BackupError::NoDatabase(_) => "use the server's --config, variables and working folder",
        BackupError::Exists(_) => "name a new file; a backup replaces none",
        BackupError::Unwritable { .. } => "name a file in a folder that this user can write to",
        BackupError::Database(_) => return error.into(),
    };
    CliError::invalid(error).hint(hint)
}
