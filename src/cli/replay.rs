//! `proofgate replay`

use std::path::PathBuf;

use anyhow::anyhow;

use super::{
    exit::{CliError, CliResult, ExitStatus, Printer},
    policy_file,
};
use crate::{
    gate,
    gate::GateTrigger,
    git::{CommitSpan, LocalRepository},
    model::{Branch, RunAllReason, Sha},
    public_json::ReplayDocument,
    render,
    replay::{ChangedFiles, JobReplay, ReplayReport},
};

const EXAMPLES: &str = "\
Examples:
  proofgate replay --commits 1000 main
  proofgate replay --policy draft.yml --json
  proofgate replay --into main my-branch";

/// Take past commits through a policy, and count the jobs that run, are skipped and are reused
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The last commit
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,

    /// How many commits, along first parents
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    commits: u32,

    /// Take the commits that TARGET lacks as the pushes of one pull request into it
    #[arg(long, value_name = "TARGET")]
    into: Option<String>,

    /// A folder in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,

    /// The policy to use in place of the one in REV, or in TARGET
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let repo = LocalRepository::open(&args.repo).map_err(CliError::invalid)?;
    let last = repo.resolve(&args.revision).map_err(CliError::invalid)?;
    let target = args
        .into
        .as_deref()
        .map(|name| repo.resolve(name))
        .transpose()
        .map_err(CliError::invalid)?;
    let branch_name = args.into.as_ref().unwrap_or(&args.revision);
    let tip = target.as_ref().unwrap_or(&last);
    let policy = policy_file::find(args.policy.as_deref(), &repo, (branch_name, Some(tip)))?;
    let branch = repo.branch(branch_name)?;
    let triggers = triggers(branch.clone(), target.is_some());

    let commits = repo.first_parent_history(&last, target.as_ref(), args.commits)?;
    if commits.is_empty() {
        return Err(CliError::invalid(anyhow!(
            "{branch_name} has every commit of {}",
            args.revision
        )));
    }
    let mut jobs = JobReplay::new(&policy, tip);
    let mut changed = ChangedFiles::default();
    let mut unreadable = 0;
    repo.read_checkouts(|reader| {
        for commit in &commits {
            let head = commit.id.clone();
            let span = match &target {
                Some(tip) => {
                    let target = branch.clone().unwrap_or_else(|| Branch::new(branch_name));
                    CommitSpan::Merge { target, target_tip: tip.clone(), head, pull: None }
                }
                None => CommitSpan::Push {
                    before: commit.parent.clone().unwrap_or_else(Sha::zero),
                    after: head,
                },
            };
            let change = reader.change_set(&span);
            let decision = gate::decide_for_any(&policy, &triggers, &change);
            unreadable +=
                usize::from(matches!(decision.doubt, Some(RunAllReason::Unreadable { .. })));
            changed.add(&change);
            jobs.add(&decision, commit.time, &mut |tree, files| reader.id(tree, files));
        }
    })?;

    let report = ReplayReport {
        commits: commits.len(),
        unreadable,
        is_pull_request: target.is_some(),
        checks: jobs.finish(),
        unmatched_patterns: changed.unmatched_patterns(&policy, &repo.paths(&last)?),
        uncovered_files: changed.uncovered(&policy, &last, &triggers),
    };
    let unseen = render::replay::unseen(&report, &policy);
    output.print(&ReplayDocument::new(&report, &unseen), || {
        render::replay::terminal(&report, &unseen)
    });
    Ok(ExitStatus::Success)
}

/// A commit on a branch has come through a pull request, the queue and a push.
fn triggers(branch: Option<Branch>, is_pull_request: bool) -> Vec<GateTrigger> {
    let mut triggers = vec![GateTrigger::PullRequest { target: branch.clone() }];
    if !is_pull_request {
        triggers.push(GateTrigger::MergeGroup { target: branch.clone() });
        triggers.push(GateTrigger::Push { branch });
    }
    triggers
}
