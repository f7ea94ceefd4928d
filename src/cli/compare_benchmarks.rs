//! `proofgate compare-benchmarks`

use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow};

use super::{
    actions,
    exit::{CliError, CliResult, Printer},
};
use crate::{
    bench,
    bench::{BenchComparison, BenchRound, RoundPair},
    files::FolderFiles,
    model::{
        BenchAllowance, BenchRules, JobFiles as _, Pattern, Patterns, Quantity, Ratio, Side,
        Verdict,
    },
    public_json::{BenchComparisonJson, UnreadableBenchmarksDocument, as_json},
    render,
    render::markdown::{GITHUB_LIMIT, count, one_line},
};

const EXAMPLES: &str = "\
Each path, a file or a folder, is one process run. The sides' paths are paired in order, so
measure them in turn on one machine. One round cannot prove a regression, three can prove a large
one, and ten prove a few percent. Exit status: 0 pass, 1 fail, 2 bad usage, 3 unknown.

Formats are recognised by content: NVBench, Slang, Google Benchmark, Criterion, libtest,
hyperfine, pytest-benchmark, Go, JMH, lit, LNT, asv, Catch2, Bencher Metric Format and
github-action-benchmark.

Examples:
  proofgate compare-benchmarks --base base.json --head head.json
  proofgate compare-benchmarks --base base-*.json --head head-*.json --threshold 5% --min-delta 2ms
  proofgate compare-benchmarks --base old/ --head new/ --higher-is-better '**|score'";

/// Compare the head's benchmark results with the base's, and fail only on a proven slowdown
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The base's results, a file or a folder for each round
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    base: Vec<PathBuf>,

    /// The head's results, as many and in the same order
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    head: Vec<PathBuf>,

    /// A smaller relative change is no change [default: 2%]
    #[arg(long, value_name = "PERCENT")]
    threshold: Option<Ratio>,

    /// A smaller absolute change is no change, such as 2ms or 4KiB
    #[arg(long, value_name = "AMOUNT")]
    min_delta: Option<Quantity>,

    /// Judge only these series; a leading ! leaves series out
    #[arg(long, value_name = "PATTERN", num_args = 1..)]
    include: Vec<Pattern>,

    /// The series for which more is better; all of them if no pattern follows
    #[arg(long, value_name = "PATTERN", num_args = 0.., default_missing_value = "**")]
    higher_is_better: Vec<Pattern>,

    /// The series for which less is better; all of them if no pattern follows
    #[arg(long, value_name = "PATTERN", num_args = 0.., default_missing_value = "**")]
    lower_is_better: Vec<Pattern>,

    /// What passes though it would be unknown
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<BenchAllowance>,

    /// The most rounds that you would measure; the test is sharpest at that many [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_rounds: Option<u32>,

    /// Believe one run's own noise instead of asking for more rounds; expect false alarms
    #[arg(long)]
    trust_single_run: bool,
}

pub fn run(args: Args, output: Printer) -> CliResult {
    args.check_paths()?;

    match args.read_rounds() {
        Ok(pairs) => report(&bench::compare(&pairs, &args.rules()), output),
        Err(error) => report_unreadable(&one_line(&format!("{error:#}")), output),
    }
}

impl Args {
    fn check_paths(&self) -> Result<(), CliError> {
        if self.base.len() != self.head.len() {
            let base = count(self.base.len(), "path");
            let head = count(self.head.len(), "path");
            return Err(CliError::invalid(anyhow!("--base has {base} and --head has {head}"))
                .hint("each path is one round; give the files of one round as their folder"));
        }
        for path in self.base.iter().chain(&self.head) {
            path.metadata()
                .with_context(|| path.display().to_string())
                .map_err(CliError::invalid)?;
        }
        Ok(())
    }

    fn read_rounds(&self) -> anyhow::Result<Vec<RoundPair>> {
        let mut pairs = Vec::new();
        for (base, head) in self.base.iter().zip(&self.head) {
            pairs.push(RoundPair { base: read(Side::Base, base)?, head: read(Side::Head, head)? });
        }
        Ok(pairs)
    }

    fn rules(self) -> BenchRules {
        let defaults = BenchRules::default();
        BenchRules {
            threshold: self.threshold.unwrap_or(defaults.threshold),
            min_delta: self.min_delta,
            include: Patterns(self.include),
            higher_is_better: Patterns(self.higher_is_better),
            lower_is_better: Patterns(self.lower_is_better),
            max_rounds: self.max_rounds.unwrap_or(defaults.max_rounds),
            trust_single_run: self.trust_single_run,
            allow: self.allow.into_iter().collect(),
            ..defaults
        }
    }
}

fn read(side: Side, path: &Path) -> anyhow::Result<BenchRound> {
    let round = FolderFiles::open(path)
        .map_err(Into::into)
        .and_then(|folder| bench::read_round(&folder, &folder.names(), &[]));
    round.with_context(|| format!("cannot read the {}'s {}", side.as_str(), path.display()))
}

fn report(comparison: &BenchComparison, output: Printer) -> CliResult {
    output.print(&as_json::<BenchComparisonJson, _>(comparison), || {
        render::bench::terminal(comparison)
    });
    let details = render::bench::markdown(comparison, GITHUB_LIMIT);
    publish(comparison.verdict(), &render::bench::headline(comparison), &details)
}

fn report_unreadable(cause: &str, output: Printer) -> CliResult {
    let document =
        UnreadableBenchmarksDocument { benchmarks: &[], error: cause, verdict: Verdict::Unknown };
    output.print(&document, || format!("unknown: {cause}"));
    publish(Verdict::Unknown, cause, "")
}

fn publish(verdict: Verdict, headline: &str, details: &str) -> CliResult {
    actions::publish_verdict("Benchmarks", verdict, headline, details)?;
    Ok(verdict.into())
}
