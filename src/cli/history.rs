//! `proofgate history`

use std::path::PathBuf;

use anyhow::{Context as _, anyhow};
use itertools::Itertools as _;

use super::{
    exit::{CliError, CliResult, ExitStatus, Printer},
    settings_file::SettingsFile,
};
use crate::{
    clock::Clock,
    engine,
    engine::ImportTarget,
    model::{CheckId, MachineName, RepoId, RepoName},
    public_json::{HistoryExportDocument, HistoryImportDocument},
    render::{
        history::left_out,
        markdown::{count, one_line},
    },
    store::{HistoryTrack, Store},
};

/// Bring a results folder into the server's history, or write the history out as one
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Both read the server's settings to find its database, and work while the server runs.

Examples:
  proofgate history import perf-results --repo OWNER/REPO --check compile-perf
  proofgate history export perf-results --repo OWNER/REPO --check compile-perf --config server.toml")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Add the folder's points that the history lacks
    Import {
        #[command(flatten)]
        target: Target,

        /// File every point under this machine, to continue them with jobs that name it so
        #[arg(long, value_name = "NAME")]
        machine: Option<String>,

        /// File every point under this value of the check's `series`, not under its corpus
        #[arg(long, value_name = "VALUE")]
        series: Option<String>,
    },
    /// Add the history's points that the folder lacks, and bring its indexes up to date
    Export {
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Debug, clap::Args)]
struct Target {
    /// The results folder
    dir: PathBuf,

    /// The repository that the check belongs to
    #[arg(long, value_name = "OWNER/REPO")]
    repo: RepoName,

    /// The check's id in the policy
    #[arg(long, value_name = "ID")]
    check: String,

    /// For a matrix, the cell's values as its check run shows them: 'h100, rhel-9.5'
    #[arg(long, value_name = "VALUES", default_value = "", hide_default_value = true)]
    cell: String,

    #[command(flatten)]
    config: SettingsFile,
}

pub fn run(args: Args, output: Printer) -> CliResult {
    tokio::runtime::Runtime::new()?.block_on(async {
        let (Command::Import { target, .. } | Command::Export { target }) = &args.command;
        let (store, repo) = target.open().await?;
        let outcome = match &args.command {
            Command::Import { machine, series, .. } => {
                let into = ImportTarget {
                    repo,
                    check: CheckId::new(&target.check),
                    cell: target.cell.clone(),
                    machine: machine.as_ref().map(MachineName::new),
                    series: series.clone(),
                };
                import(&store, target, &into, output).await
            }
            Command::Export { .. } => export(&store, repo, target, output).await,
        };
        store.close().await;
        outcome
    })
}

impl Target {
    async fn open(&self) -> Result<(Store, RepoId), CliError> {
        let settings = self.config.settings()?;
        if settings.database_url.is_none() && !settings.data_dir.is_dir() {
            return Err(CliError::invalid(anyhow!(
                "{} is no data folder",
                settings.data_dir.display()
            ))
            .hint("give the server's settings with --config, or set PROOFGATE_DATA_DIR"));
        }
        let store = engine::open_store(&settings, Clock::System).await?;
        let Some(repo) = store.repo_id_named(&self.repo).await? else {
            return Err(CliError::invalid(anyhow!("the server does not know {}", self.repo))
                .hint("install the App on it, and start the server once"));
        };
        Ok((store, repo))
    }
}

async fn import(store: &Store, target: &Target, into: &ImportTarget, output: Printer) -> CliResult {
    let imported =
        engine::import_folder(store, into, &super::trend::open_results_folder(&target.dir)?)
            .await?;
    if imported.added + imported.known + imported.broken.len() == 0 {
        return Err(CliError::invalid(anyhow!("{} holds no points", target.dir.display()))
            .hint("give the folder that holds daily/ and releases/"));
    }
    let document = HistoryImportDocument {
        added: imported.added,
        known: imported.known,
        broken: &imported.broken,
    };
    output.print(&document, || {
        let total =
            format!("Added {}; {} already there", count(imported.added, "point"), imported.known);
        let broken = imported.broken.iter().map(left_out);
        broken.chain([total]).map(|line| one_line(&line) + "\n").collect()
    });
    Ok(if imported.broken.is_empty() { ExitStatus::Success } else { ExitStatus::Unknown })
}

async fn export(store: &Store, repo: RepoId, target: &Target, output: Printer) -> CliResult {
    let is_wanted = |track: &HistoryTrack| {
        track.key.check.as_str() == target.check && track.key.cell == target.cell
    };
    let (tracks, others): (Vec<_>, Vec<_>) =
        store.tracks(repo).await?.into_iter().partition(is_wanted);
    if tracks.is_empty() {
        return Err(no_history_error(&target.repo, &others));
    }
    let added = engine::export_folder(store, &tracks, &target.dir).await;
    let added = added.with_context(|| format!("cannot export to {}", target.dir.display()))?;
    let text = || format!("Added {} to {}", count(added, "point"), target.dir.display());
    output.print(&HistoryExportDocument { added }, text);
    Ok(ExitStatus::Success)
}

/// The hint lists the options that select each of the `existing` histories.
fn no_history_error(repo: &RepoName, existing: &[HistoryTrack]) -> CliError {
    let error = CliError::invalid(anyhow!("{repo} has no history of that check"));
    if existing.is_empty() {
        return error;
    }
    let options = existing.iter().map(|track| match track.key.cell.as_str() {
        "" => format!("--check {}", track.key.check),
        cell => format!("--check {} --cell {}", track.key.check, shell_words::quote(cell)),
    });
    error.hint(one_line(&format!("it has one for {}", options.dedup().join("; "))))
}
