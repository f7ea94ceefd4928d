//! `proofgate trend`

use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow};
use serde_json::{Value, json};
use url::Url;

use super::{
    actions,
    exit::{CliError, CliResult, ExitStatus, Printer},
};
use crate::{
    files::{FolderFiles, write_all},
    history::trend::{FolderTrends, folder_rules},
    model::{BenchRules, Pattern, Patterns, Quantity, Ratio},
    public_json::{TrendChangeEntry, TrendDocument},
    render::{
        history,
        markdown::{GITHUB_LIMIT, one_line},
    },
};

const EXAMPLES: &str = "\
DIR holds daily/LABEL/{results,meta}.json and releases/TAG/results.json. Every change in the
history is listed. Exit status: 1 only for a regression that the newest point confirms, so each
step fails once; 3 with too little history or an unreadable newest point; 2 bad usage; else 0.

Examples:
  proofgate trend perf-results
  proofgate trend perf-results --threshold 5% --min-delta 10ms --json
  proofgate trend perf-results --html site --repo-url https://github.com/OWNER/REPO";

/// Find the steps and drifts in a folder of nightly benchmark results
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The results folder
    dir: PathBuf,

    /// A smaller absolute change is no change, in series of that unit [default: 2ms]
    #[arg(long, value_name = "AMOUNT")]
    min_delta: Option<Quantity>,

    /// A smaller relative change is no change [default: 3%]
    #[arg(long, value_name = "PERCENT")]
    threshold: Option<Ratio>,

    /// Judge only these series; a leading ! leaves series out
    #[arg(long, value_name = "PATTERN")]
    include: Vec<Pattern>,

    /// Series for which more is better
    #[arg(long, value_name = "PATTERN")]
    higher_is_better: Vec<Pattern>,

    /// Series for which less is better
    #[arg(long, value_name = "PATTERN")]
    lower_is_better: Vec<Pattern>,

    /// Write a static site into this folder
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,

    /// The repository's page on GitHub, for links to commits
    #[arg(long, value_name = "URL", value_parser = web_address)]
    repo_url: Option<String>,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let trends = FolderTrends::of(&open_results_folder(&args.dir)?, &args.rules());
    let headline = one_line(&history::survey_headline(&trends));
    let repo_url = args.repo_url.as_deref();
    output.print(&document(&trends, &headline), || history::terminal(&trends));
    publish(&trends, &headline, repo_url)?;
    let exit = ExitStatus::from(trends.verdict());
    if let Some(out) = &args.html
        && let Err(error) = write_site(&trends, repo_url, out)
    {
        // The verdict is printed already, so a second document or another status would only hide it.
        anstream::eprintln!("error: {error:#}");
        if exit == ExitStatus::Success {
            return Ok(ExitStatus::Unknown);
        }
    }
    Ok(exit)
}

impl Args {
    fn rules(&self) -> BenchRules {
        let defaults = folder_rules();
        BenchRules {
            threshold: self.threshold.unwrap_or(defaults.threshold),
            min_delta: self.min_delta.clone().or(defaults.min_delta.clone()),
            include: Patterns(self.include.clone()),
            higher_is_better: Patterns(self.higher_is_better.clone()),
            lower_is_better: Patterns(self.lower_is_better.clone()),
            ..defaults
        }
    }
}

pub(super) fn open_results_folder(dir: &Path) -> Result<FolderFiles, CliError> {
    let found = dir.metadata().with_context(|| dir.display().to_string());
    if !found.map_err(CliError::invalid)?.is_dir() {
        return Err(CliError::invalid(anyhow!("{} is not a folder", dir.display()))
            .hint("give the folder that holds daily/ and releases/"));
    }
    Ok(FolderFiles::open(dir)?)
}

fn web_address(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("write an address such as https://github.com/OWNER/REPO")?;
    Ok(url.as_str().trim_end_matches('/').into())
}

fn document(trends: &FolderTrends, headline: &str) -> Value {
    let changes = trends.tracks.iter().rev().flat_map(|track| {
        track.trend.changes.iter().map(|change| TrendChangeEntry {
            label: &change.first.label,
            change,
            machine: &track.machine,
            new: trends.assessment.changes.contains(change),
        })
    });
    // This command prints its keys sorted, which the conversion to a `Value` does.
    json!(TrendDocument {
        verdict: trends.verdict(),
        headline,
        changes: changes.collect(),
        coverage: trends.assessment.coverage,
        failed: &trends.assessment.newly_failed,
        broken: &trends.broken,
    })
}

fn publish(trends: &FolderTrends, headline: &str, repo_url: Option<&str>) -> anyhow::Result<()> {
    let details = match trends.unreadable {
        Some(_) => String::new(),
        None => history::markdown(&trends.assessment, repo_url, GITHUB_LIMIT),
    };
    actions::publish_verdict("Trend", trends.verdict(), headline, &details)
}

fn write_site(trends: &FolderTrends, repo_url: Option<&str>, out: &Path) -> anyhow::Result<()> {
    write_all(out, history::site(trends, repo_url))
        .with_context(|| format!("cannot write the site into {}", out.display()))
}
