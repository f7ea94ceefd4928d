//! `proofgate bisect`: the search for a culprit, on this machine.

use std::path::PathBuf;

use anyhow::{Context as _, anyhow};
use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    exit::{CliError, CliResult, ExitStatus, Printer},
    policy_file,
    progress::ProgressDisplay,
    run::key_and_value,
};
use crate::{
    bisect::{BisectOrder, Bisection, MAX_RANGE, MAX_SYMPTOMS, SearchVerdict, suspect_weights},
    git::LocalRepository,
    local::LocalExecutor,
    model::{Branch, CheckId, CheckKind, Sha},
    platform::InterruptFlag,
    policy::{self, Check, MatrixCell, Policy, limits::MAX_BISECT_JOBS},
    public_json::BisectionJson,
    render,
};

const EXAMPLES: &str = "\
It builds commits in checkouts of their own: your working tree is never touched. Without --test or
--series, it follows what tells the two ends apart. Exits 0 with an answer, and 3 without one.

Examples:
  proofgate bisect --good v1.4 --bad main unit --test 'LLVM :: CodeGen/add.ll'
  proofgate bisect --good main~64 --bad main kernels --series 'reduce T=F32'";

/// Find the commit that broke a test or slowed a benchmark, despite flakes and noise
#[derive(Debug, Default, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A commit that is fine
    #[arg(long, value_name = "REV")]
    pub(super) good: String,

    /// A later commit that is not
    #[arg(long, value_name = "REV")]
    pub(super) bad: String,

    /// A folder in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub(super) repo: PathBuf,

    /// The policy to use in place of the one in --bad
    #[arg(long, value_name = "FILE")]
    pub(super) policy: Option<PathBuf>,

    /// A test that fails, as reports name it
    #[arg(
        long = "test",
        value_name = "NAME",
        allow_hyphen_values = true,
        conflicts_with = "series"
    )]
    pub(super) tests: Vec<String>,

    /// A series that got worse, as reports name it
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub(super) series: Vec<String>,

    /// A value for one of the check's `inputs`
    #[arg(long = "input", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub(super) inputs: Vec<(String, String)>,

    /// A value of the matrix cell to run
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub(super) matrix: Vec<(String, String)>,

    /// The most commits to build [default: the check's `max-jobs`, or 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=i64::from(MAX_BISECT_JOBS)))]
    pub(super) max_jobs: Option<u32>,

    /// Keep each job's logs and reports in this folder
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,

    /// Show what the scripts print, on stderr
    #[arg(long, short)]
    pub(super) verbose: bool,

    /// The id of a check in the policy
    pub(super) check: String,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let bisection = perform(args, &InterruptFlag::on_signals()?)?;
    output.print(&BisectionJson::from(&bisection), || render::bisect::terminal(&bisection));
    let has_answer = bisection.verdict() != Some(SearchVerdict::Unknown);
    Ok(if has_answer { ExitStatus::Success } else { ExitStatus::Unknown })
}

/// The whole search. It prints only progress.
pub fn perform(args: &Args, interrupt: &InterruptFlag) -> Result<Bisection, CliError> {
    let repo = LocalRepository::open(&args.repo).map_err(CliError::invalid)?;
    let good = repo.resolve(&args.good).map_err(CliError::invalid)?;
    let bad = repo.resolve(&args.bad).map_err(CliError::invalid)?;
    let policy = policy_file::find(args.policy.as_deref(), &repo, (&args.bad, Some(&bad)))?;
    let check = find_check(&policy, &args.check)?;
    let inputs = args.inputs.iter().cloned().collect();
    check.resolve_inputs(&inputs).map_err(CliError::invalid)?;
    let commits = commits_between(&repo, &good, &bad)?;

    let order = BisectOrder {
        check: check.id.clone(),
        cell: find_cell(check, &args.matrix)?,
        inputs,
        branch: repo.branch(&args.bad)?.unwrap_or_else(|| Branch::new("")),
        policy_commit: bad.clone(),
        names: names(check, args)?,
        is_scheduled: check.runs_only_on_a_schedule(),
        by: None,
        good,
        bad,
    };
    let suspects =
        repo.read_checkouts(|reader| reader.suspects(&order.good, &commits, &check.paths))?;
    let mut bisection = Bisection { commits, ..Bisection::new(order, check, Timestamp::now()) };
    bisection.search.weights = suspect_weights(&suspects);
    bisection.search.max_jobs = args.max_jobs.unwrap_or(bisection.search.max_jobs);

    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let out = &args.out.clone().unwrap_or_else(|| scratch.path().join("out"));
    let executor =
        LocalExecutor { repository: repo.root(), out, scratch: scratch.path(), interrupt };
    let result = executor.bisect(&policy, &mut bisection, &mut ProgressDisplay::new(args.verbose));
    let result = result.with_context(|| format!("cannot save a job in {}", out.display()))?;

    let culprits = repo.read_checkouts(|reader| {
        result.culprits().into_iter().map(|place| reader.culprit(&bisection, place)).collect()
    })?;
    bisection.finish(result, culprits, Timestamp::now());
    Ok(bisection)
}

fn find_check<'a>(policy: &'a Policy, id: &str) -> Result<&'a Check, CliError> {
    let Some(check) = policy.checks.get(id) else {
        let error = CliError::invalid(anyhow!("the policy has no check {id:?}"));
        return Err(match policy::nearest(id, policy.checks.keys().map(CheckId::as_str)) {
            Some(name) => error.hint(format!("did you mean `{name}`?")),
            None => error,
        });
    };
    if check.scripts().is_none() {
        let error = anyhow!("`{id}` is a workflow, which only GitHub Actions can run");
        return Err(CliError::invalid(error).hint("start the search from the dashboard"));
    }
    Ok(check)
}

fn find_cell(check: &Check, chosen: &[(String, String)]) -> Result<MatrixCell, CliError> {
    let fits = |cell: &&MatrixCell| chosen.iter().all(|(key, value)| cell.get(key) == Some(value));
    match check.cells.iter().filter(fits).at_most_one() {
        Ok(Some(cell)) => Ok(cell.clone()),
        Ok(None) => Err(CliError::invalid(anyhow!("no cell of `{}` has those values", check.id))),
        Err(mut cells) => {
            let example = cells.next().into_iter().flatten();
            let example = example.map(|(key, value)| format!("--matrix {key}={value}")).join(" ");
            let error = anyhow!("a search runs one cell of `{}`", check.id);
            Err(CliError::invalid(error).hint(format!("choose it, as with {example}")))
        }
    }
}

fn names(check: &Check, args: &Args) -> Result<Vec<String>, CliError> {
    let refuse = |key| Err(CliError::invalid(anyhow!("check `{}` has no `{key}`", check.id)));
    if !args.tests.is_empty() && !matches!(check.kind, CheckKind::Tests { .. }) {
        return refuse("tests");
    }
    if !args.series.is_empty() && !matches!(check.kind, CheckKind::Benchmark { .. }) {
        return refuse("benchmark");
    }
    let names = args.tests.iter().chain(&args.series).unique().cloned().collect_vec();
    if names.len() > MAX_SYMPTOMS {
        return Err(CliError::invalid(anyhow!("a search follows at most {MAX_SYMPTOMS} names")));
    }
    Ok(names)
}

fn commits_between(repo: &LocalRepository, good: &Sha, bad: &Sha) -> Result<Vec<Sha>, CliError> {
    let commits = repo.first_parent_history(bad, Some(good), MAX_RANGE as u32 + 1)?;
    if commits.len() > MAX_RANGE {
        return Err(CliError::invalid(anyhow!("a range has at most {MAX_RANGE} commits")));
    }
    if commits.first().and_then(|first| first.parent.as_ref()) != Some(good) {
        let error = CliError::invalid(anyhow!("the first parents of --bad do not lead to --good"));
        return Err(error.hint(if repo.is_shallow() {
            "this clone is shallow; run `git fetch --unshallow`"
        } else {
            "take --good from `git log --first-parent` of --bad"
        }));
    }
    Ok(commits.into_iter().map(|commit| commit.id).collect())
}
