//! What a push takes over from the one before it, and hands on to the next.
//!
//! A push that leaves a check's paths alone leaves its result alone too. So the check is red if it
//! was red, waits if it was running, and runs if it never came to a conclusion.

use jiff::Timestamp;

use super::status::{CellState, CellStatus};
use crate::{
    change::{
        BranchResult, BranchResults, BranchState, ChangeState, InheritedResult, branch_cell_key,
    },
    gate::CheckScope,
    job::CellResult,
    model::{Sha, Verdict},
    policy::{Check, DEFAULT_QUEUE_TIMEOUT},
};

/// The state of a cell that is out of scope, or `None` if it must run all the same.
pub(super) fn inherited_state(
    change: &ChangeState,
    check: &Check,
    has_job: bool,
    inherited: Option<&InheritedResult>,
    now: Timestamp,
) -> Option<CellState> {
    // Once the cell has a job of its own, that decides, whatever becomes of the earlier push.
    if change.earlier_push.is_some() && has_job {
        return None;
    }
    let Some(inherited) = inherited else { return Some(CellState::OutOfScope) };
    // A flag can refuse a check whose own files have changed.
    let may_be_mended = change.revision.decision().is_some_and(|decision| {
        decision.touches_policy
            || matches!(decision.checks.get(&check.id), Some(CheckScope::FlagRefused(_)))
    });
    match inherited.result.state {
        BranchState::Red if !may_be_mended => Some(CellState::StillRed),
        BranchState::Pending if now < end_of_wait_for_earlier_push(change, check) => {
            Some(CellState::AwaitsEarlierPush)
        }
        _ => None,
    }
}

/// By then a job of the earlier push has had all the time that it may take.
pub(super) fn end_of_wait_for_earlier_push(change: &ChangeState, check: &Check) -> Timestamp {
    let in_line =
        check.runner.as_ref().map_or(DEFAULT_QUEUE_TIMEOUT, |runner| runner.queue_timeout);
    change.revision.since + in_line + check.timeout
}

/// For the next push to take over.
pub fn branch_results(change: &ChangeState, cells: &[CellStatus]) -> BranchResults {
    let mut results = BranchResults::default();
    for cell in cells.iter().filter(|cell| cell.has_default_inputs) {
        let state = cell.branch_state();
        let earlier =
            cell.inherited.as_ref().and_then(|inherited| inherited.result.red_since.clone());
        let red_since = match state {
            BranchState::Green => None,
            BranchState::Red => earlier.or_else(|| Some(change.revision.head.clone())),
            BranchState::Pending | BranchState::Unconcluded => earlier,
        };
        results.cells.insert(branch_cell_key(&cell.key), BranchResult { state, red_since });
    }
    if let Some(decision) = change.revision.decision()
        && !cells.iter().all(|cell| cell.check_run_state().is_green())
    {
        let set = decision.flags.iter().filter(|(_, is_set)| **is_set);
        results.open_flags.extend(set.map(|(name, _)| name.clone()));
    }
    results
}

impl CellStatus {
    /// The earlier commit since which the cell has been failing.
    pub fn failing_since(&self) -> Option<&Sha> {
        if self.branch_state() != BranchState::Red {
            return None;
        }
        self.inherited.as_ref()?.result.red_since.as_ref()
    }

    fn branch_state(&self) -> BranchState {
        let shown = self.check_run_state();
        if shown.is_green() {
            return BranchState::Green;
        }
        if !shown.is_completed() {
            return BranchState::Pending;
        }
        match &self.state {
            CellState::StillRed => BranchState::Red,
            CellState::Ended(CellResult::Judged(summary)) if summary.verdict == Verdict::Fail => {
                BranchState::Red
            }
            _ => BranchState::Unconcluded,
        }
    }
}
