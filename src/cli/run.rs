//! `proofgate run`: the gate, the jobs and their verdicts on this machine.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::Context as _;
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    exit::{CliError, CliResult, Printer},
    policy_file,
    progress::ProgressDisplay,
};
use crate::{
    gate,
    gate::{GateDecision, GateTrigger},
    git::{CommitSpan, LocalRepository},
    job::Job,
    judge,
    judge::OutcomeWithEvidence,
    local::{LocalExecutor, LocalSelection, LocalSelectionError, local_change},
    local_report::{LocalCheckResult, LocalRun},
    model::{Branch, CheckId, Sha, Verdict},
    plan::{CellState, CellStatus, cell_statuses},
    platform::InterruptFlag,
    policy::{CheckWork, MatrixCell, Policy},
    public_json::{CheckOutcomeJson, VerdictJson},
    render,
    render::ReportContext,
};

const EXAMPLES: &str = "\
Only commits are tested, in checkouts of their own: your working tree is never touched. Runner
labels and containers do not apply. Exits 0 for a pass or a skip, 1 for a failure, 3 if unknown.

Examples:
  proofgate run --base origin/main --head HEAD
  proofgate run --base origin/main --head HEAD kernels --input filter=reduce --out logs";

/// Do the checks that a change needs on this machine, and judge them
#[derive(Debug, Default, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The target branch's tip
    #[arg(long, value_name = "REV")]
    pub(super) base: String,

    /// The change's last commit
    #[arg(long, value_name = "REV")]
    pub(super) head: String,

    /// Test the merge of --head into --base, as the server does for a pull request
    #[arg(long)]
    pub(super) merge: bool,
    /// A folder in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub(super) repo: PathBuf,

    /// The policy to use in place of the one in --base
    #[arg(long, value_name = "FILE")]
    pub(super) policy: Option<PathBuf>,

    /// A value for one of a check's `inputs`
    #[arg(long = "input", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub(super) inputs: Vec<(String, String)>,

    /// Do only the matrix cells that have this value
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub(super) matrix: Vec<(String, String)>,

    /// Keep each job's logs and reports in this folder
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,

    /// Show what the scripts print, on stderr
    #[arg(long, short)]
    pub(super) verbose: bool,

    /// Do these, whatever the change touches, and what they need [default: all that are in scope]
    #[arg(value_name = "CHECK")]
    pub(super) checks: Vec<String>,
}

/// What the gate decided, and what came of the checks.
#[derive(Debug)]
pub struct LocalReport {
    pub decision: GateDecision,
    pub run: LocalRun,
    pub context: ReportContext,
    pub jobs: Vec<Job>,
    /// By index into `jobs`.
    pub outcomes: HashMap<usize, OutcomeWithEvidence>,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let report = perform(args, &InterruptFlag::on_signals()?)?;
    output.print(&report.document(), || report.terminal());
    Ok(report.run.verdict().into())
}

/// The whole pipeline. It prints only progress.
pub fn perform(args: &Args, interrupt: &InterruptFlag) -> Result<LocalReport, CliError> {
    let repo = LocalRepository::open(&args.repo).map_err(CliError::invalid)?;
    let target_tip = repo.resolve(&args.base).map_err(CliError::invalid)?;
    let head = repo.resolve(&args.head).map_err(CliError::invalid)?;
    let policy = policy_file::find(args.policy.as_deref(), &repo, (&args.base, Some(&target_tip)))?;
    let branch = repo.branch(&args.base)?;
    let target = branch.clone().unwrap_or_else(|| Branch::new(&args.base));
    let trigger = &GateTrigger::PullRequest { target: branch.clone() };
    let changes = repo.change_set(&CommitSpan::Merge { target, target_tip, head, pull: None });
    let decision = gate::decide(&policy, trigger, &changes);

    let mut change =
        local_change(policy, decision.clone(), branch.clone(), &selection(args)).map_err(refuse)?;
    let policy = change.policy.policy().context("the change has no policy")?.clone();
    note_containers(&policy, &cell_statuses(&change, Timestamp::now()));

    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let out: &Path = &args.out.clone().unwrap_or_else(|| scratch.path().join("out"));
    let executor =
        LocalExecutor { repository: repo.root(), out, scratch: scratch.path(), interrupt };
    let outcomes = executor.run(&mut change, &mut ProgressDisplay::new(args.verbose));
    let outcomes = outcomes.with_context(|| format!("cannot save a job in {}", out.display()))?;

    let run = LocalRun::new(
        &policy,
        &cell_statuses(&change, Timestamp::now()),
        &outcomes,
        interrupt.is_raised(),
    );
    let context = ReportContext { target: branch, ..ReportContext::default() };
    Ok(LocalReport { decision, run, context, jobs: change.jobs, outcomes })
}

pub(super) fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

fn selection(args: &Args) -> LocalSelection {
    LocalSelection {
        checks: args.checks.clone(),
        inputs: args.inputs.iter().cloned().collect(),
        matrix: args.matrix.iter().cloned().collect(),
        merge: args.merge,
    }
}

fn refuse(error: LocalSelectionError) -> CliError {
    match error.suggestion().map(|name| format!("did you mean `{name}`?")) {
        Some(hint) => CliError::invalid(error).hint(hint),
        None => CliError::invalid(error),
    }
}

fn note_containers(policy: &Policy, cells: &[CellStatus]) {
    let in_scope = cells.iter().filter(|cell| cell.state != CellState::OutOfScope);
    for check in in_scope.map(|cell| &cell.key.check).dedup().map(|id| &policy.checks[id]) {
        if matches!(&check.work, CheckWork::Exec(exec) if exec.container.is_some()) {
            anstream::eprintln!("note: {} runs on this machine, not in its container", check.id);
        }
    }
}

#[serde_as]
#[derive(Serialize)]
struct Document<'a> {
    #[serde_as(as = "VerdictJson")]
    verdict: Verdict,
    base: &'a Option<Sha>,
    head: &'a Sha,
    changed_files: Option<usize>,
    checks: IndexMap<&'a CheckId, CheckDocument<'a>>,
}

#[serde_as]
#[derive(Serialize)]
struct CheckDocument<'a> {
    #[serde_as(as = "VerdictJson")]
    verdict: Verdict,
    reason: String,
    jobs: Vec<JobDocument<'a>>,
}

#[serde_as]
#[derive(Serialize)]
struct JobDocument<'a> {
    matrix: &'a MatrixCell,
    #[serde(flatten)]
    #[serde_as(as = "&CheckOutcomeJson")]
    outcome: &'a judge::CheckOutcome,
}

impl LocalReport {
    pub fn terminal(&self) -> String {
        render::outcome::local::terminal(&self.run, &self.decision, &self.context)
    }

    pub fn document(&self) -> impl Serialize {
        let Self { decision, run, context, .. } = self;
        let checks = run.checks.iter().map(|(id, check)| {
            let jobs = if let LocalCheckResult::Done(jobs) = &check.result {
                jobs.as_slice()
            } else {
                &[]
            };
            let jobs =
                jobs.iter().map(|job| JobDocument { matrix: &job.cell, outcome: &job.outcome });
            let reason = render::outcome::local::reason(id, &check.result, decision, context);
            (id, CheckDocument { verdict: check.result.verdict(), reason, jobs: jobs.collect() })
        });
        Document {
            verdict: run.verdict(),
            base: &decision.base,
            head: &decision.head,
            changed_files: decision.changed_files,
            checks: checks.collect(),
        }
    }
}
