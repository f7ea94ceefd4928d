//! Which results count, and which of them later jobs may rely on.
//!
//! Nothing that ran beside a pull request's code, or with inputs of someone's choice, is relied on.

use crate::{
    job::{Job, JobCell},
    judge::CheckOutcome,
    model::{Branch, Sha},
    run_reason::RunReason,
};

/// How a benchmark's point that looks like a step is measured a second time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepConfirmation {
    /// A push's check measures again before it concludes.
    SameCheck,
    /// A run of its own is requested.
    SeparateRun,
}

/// The outcome of a run that did not test its job's commit. `None` if it did.
///
/// `ran_on` is the commit that GitHub names for the run.
pub fn outcome_of_other_commit(job: &Job, ran_on: Option<&Sha>) -> Option<CheckOutcome> {
    if job.spec.names_commit(&job.head) {
        return None;
    }
    match ran_on {
        Some(commit) if *commit == job.head => None,
        Some(other) => Some(CheckOutcome::of_other_commit(other.clone())),
        None => Some(CheckOutcome::unreadable(
            "GitHub does not say on which commit the workflow ran".into(),
        )),
    }
}

/// Whether the tests may be stored as a baseline, and in their branch's history of flakes.
pub fn may_keep_tests(reason: &RunReason, cell: &JobCell) -> bool {
    let is_branch_tip = matches!(
        reason,
        RunReason::Push { .. } | RunReason::Schedule { .. } | RunReason::Confirmation { .. }
    );
    is_branch_tip && cell.has_default_inputs
}

/// Whether the measurements may become a point of the benchmark's history.
pub fn may_enter_history(reason: &RunReason, cell: &JobCell, default_branch: &Branch) -> bool {
    let is_trusted_commit = match reason {
        RunReason::Push { branch, .. } => branch == default_branch,
        RunReason::Manual { request, .. } => request.head == request.policy_commit,
        RunReason::Schedule { .. } | RunReason::Confirmation { .. } | RunReason::Release { .. } => {
            true
        }
        RunReason::PullRequest { .. }
        | RunReason::Command { .. }
        | RunReason::MergeGroup { .. }
        | RunReason::Probe { .. }
        | RunReason::Local => false,
    };
    is_trusted_commit && cell.has_default_inputs
}

/// `None` if this measurement is the second one already.
pub fn step_confirmation(reason: &RunReason, is_first_attempt: bool) -> Option<StepConfirmation> {
    match reason {
        RunReason::Push { .. } => is_first_attempt.then_some(StepConfirmation::SameCheck),
        RunReason::Confirmation { .. } => None,
        _ => Some(StepConfirmation::SeparateRun),
    }
}
