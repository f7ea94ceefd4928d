//! What a push takes over from the one before it.
//!
//! A push that leaves a check's paths alone leaves its result alone too. So the check is red if it
//! was red, waits if it was running, and runs if it never came to a conclusion.

use std::collections::BTreeSet;

use super::{CellState, CellStatus};
use crate::{
    change::{BranchResult, BranchResults, BranchState, ChangeState, branch_cell_key},
    job::CellResult,
    model::{Sha, Verdict},
};

impl ChangeState {
    /// For the next push to take over.
    pub fn branch_results(&self, rows: &[CellStatus]) -> BranchResults {
        let result = |row: &CellStatus| {
            let state = row.branch_state();
            let earlier = row.inherited.as_ref().and_then(|it| it.result.red_since.clone());
            let red_since = match state {
                BranchState::Green => None,
                BranchState::Red => earlier.or_else(|| Some(self.revision.head.clone())),
                BranchState::Pending | BranchState::Unconcluded => earlier,
            };
            (branch_cell_key(&row.slot), BranchResult { state, red_since })
        };
        let cells = rows.iter().filter(|row| row.default_inputs).map(result).collect();
        let mut open_flags = BTreeSet::new();
        if let Some(decision) = self.revision.decision()
            && !rows.iter().all(|row| row.state().is_green())
        {
            let set = decision.flags.iter().filter(|(_, is_set)| **is_set);
            open_flags.extend(set.map(|(name, _)| name.clone()));
        }
        BranchResults { cells, open_flags }
    }
}

impl CellStatus {
    /// The earlier commit since which it has been failing.
    pub fn failing_since(&self) -> Option<&Sha> {
        let since = self.inherited.as_ref()?.result.red_since.as_ref()?;
        (self.branch_state() == BranchState::Red).then_some(since)
    }

    fn branch_state(&self) -> BranchState {
        match &self.status {
            _ if self.state().is_green() => BranchState::Green,
            _ if !self.state().is_completed() => BranchState::Pending,
            CellState::StillRed => BranchState::Red,
            CellState::Ended(CellResult::Judged(summary)) if summary.verdict == Verdict::Fail => {
                BranchState::Red
            }
            _ => BranchState::Unconcluded,
        }
    }
}
