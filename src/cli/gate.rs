//! `proofgate gate`

use std::path::PathBuf;

use clap::ValueEnum;

use super::{
    actions,
    exit::{CliError, CliResult, ExitStatus, Printer},
    policy_file,
};
use crate::{
    check_run::{AnnotationLevel, FileAnnotation},
    gate,
    gate::{GateDecision, GateTrigger},
    git::{CommitSpan, GitError, LocalRepository},
    model::{Branch, RunAllReason, Sha},
    public_json::{GateCheckEntry, GateDocument},
    render,
};

const EXAMPLES: &str = "\
Exits 0 whether checks run or not. In GitHub Actions it sets the step outputs run-CHECK and
flag-NAME to true or false.

Examples:
  proofgate gate --base origin/main --head HEAD
  proofgate gate --event push --branch main --base HEAD~3 --head HEAD --json";

/// Say which checks a change needs, and why
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The target branch's tip, or where a push starts
    #[arg(long, value_name = "REV")]
    base: String,

    /// The change's last commit
    #[arg(long, value_name = "REV")]
    head: String,

    /// A folder in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,

    /// The policy to use in place of the one in --base, or for a push in --head
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// How the change arrives
    #[arg(long, value_enum, default_value_t = Event::PullRequest)]
    event: Event,

    /// The target's name, for `branches` filters [default: --base, if that names a branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The pull request's labels, for `if`. Without this flag, no check is skipped for its labels
    #[arg(long, value_name = "A,B", value_delimiter = ',', num_args = 0..)]
    labels: Option<Vec<String>>,
}

/// Spelled as in `on:` and in `github.event_name`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Event {
    #[value(aliases = ["pull-request", "pull_request_target"])]
    PullRequest,
    MergeGroup,
    Push,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let repo = LocalRepository::open(&args.repo).map_err(CliError::invalid)?;
    let (base, has_base) = match repo.resolve(&args.base) {
        Ok(base) => (base, true),
        Err(error) => {
            (absent_base(args, &repo).ok_or_else(|| revision_error(&repo, error))?, false)
        }
    };
    let head = repo.resolve(&args.head).map_err(|error| revision_error(&repo, error))?;
    // The tip of the target branch, which after a push is the pushed commit.
    let tip = match args.event {
        Event::PullRequest | Event::MergeGroup => (args.base.as_str(), has_base.then_some(&base)),
        Event::Push => (args.head.as_str(), Some(&head)),
    };
    let policy = policy_file::find(args.policy.as_deref(), &repo, tip)?;
    let branch = match args.branch.as_deref().filter(|name| !name.is_empty()) {
        Some(name) => Some(Branch::new(name.strip_prefix("refs/heads/").unwrap_or(name))),
        None => repo.branch(&args.base)?,
    };
    let (span, trigger) = match args.event {
        Event::PullRequest | Event::MergeGroup => {
            let target = branch.clone().unwrap_or_else(|| Branch::new(&args.base));
            let span = CommitSpan::Merge { target, target_tip: base, head, pull: None };
            if args.event == Event::MergeGroup {
                (span, GateTrigger::MergeGroup { target: branch })
            } else {
                (span, GateTrigger::PullRequest { target: branch })
            }
        }
        Event::Push => {
            (CommitSpan::Push { before: base, after: head }, GateTrigger::Push { branch })
        }
    };
    let mut decision = gate::decide(&policy, &trigger, &repo.change_set(&span));
    if let Some(labels) = &args.labels
        && args.event != Event::Push
    {
        decision.skip_unlabelled(&policy, &policy.absent_labels(labels));
    }
    let summary = render::gate::summary(&decision, &trigger);
    actions::publish(
        &step_outputs(&decision),
        &summary,
        unreadable_clone_warning(&decision).as_slice(),
    )?;
    output.print(&document(&decision), || render::gate::terminal(&decision));
    Ok(ExitStatus::Success)
}

/// A commit id from an event is no mistake of the user's, even if the clone lacks it: a new branch
/// starts at zero, a force push drops its start, and a shallow clone holds little.
fn absent_base(args: &Args, repo: &LocalRepository) -> Option<Sha> {
    if args.event != Event::Push && !repo.is_shallow() {
        return None;
    }
    args.base.parse().ok()
}

fn revision_error(repo: &LocalRepository, error: GitError) -> CliError {
    match error {
        GitError::UnknownRevision(_) if repo.is_shallow() => CliError::invalid(error).hint(
            "this clone is shallow; fetch the branch, or give actions/checkout `fetch-depth: 0`",
        ),
        error => CliError::invalid(error),
    }
}

fn document(decision: &GateDecision) -> GateDocument<'_> {
    let checks = decision.checks.iter().map(|(id, scope)| {
        let reason = render::gate::reason(decision, id);
        (id, GateCheckEntry { run: scope.runs(), reason, evidence: scope.evidence() })
    });
    GateDocument {
        base: decision.base.as_ref(),
        head: &decision.head,
        changed_files: decision.changed_files,
        doubt: decision.doubt.as_ref().map(render::gate::doubt),
        checks: checks.collect(),
        flags: &decision.flags,
    }
}

/// The prefixes keep a check and a flag of one name apart.
fn step_outputs(decision: &GateDecision) -> Vec<(String, String)> {
    let checks = decision.checks.iter().map(|(id, scope)| (format!("run-{id}"), scope.runs()));
    let flags = decision.flags.iter().map(|(name, set)| (format!("flag-{name}"), *set));
    checks.chain(flags).map(|(name, value)| (name, value.to_string())).collect()
}

/// A gate that cannot read the clone runs everything, which nobody would notice by themselves.
fn unreadable_clone_warning(decision: &GateDecision) -> Option<FileAnnotation> {
    let Some(doubt @ RunAllReason::Unreadable { .. }) = &decision.doubt else { return None };
    Some(actions::step_annotation(
        AnnotationLevel::Warning,
        "proofgate gate".into(),
        render::gate::doubt(doubt),
    ))
}
