//! What a push takes over from the one before it.
//!
//! A push that leaves a check's paths alone leaves its result alone too. So the check is red if it
//! was red, waits if it was running, and runs if it never came to a conclusion.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Case, Ending, Row, Slot, Status};
use crate::model::{Sha, Verdict, json};

/// Where each cell stands at one pushed commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchResults {
    cells: BTreeMap<String, BranchResult>,
    /// The flags that were true, unless every cell is green.
    open_flags: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchResult {
    pub state: BranchState,
    /// The first commit at which it failed, if it has not passed since.
    pub red_since: Option<Sha>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BranchState {
    Green,
    Pending,
    Red,
    /// Cancelled, timed out, unknown, or never started.
    Unconcluded,
}

/// The push that a push was compared with.
#[derive(Debug, Clone)]
pub struct EarlierPush {
    pub commit: Sha,
    /// `None` if they have not been kept.
    pub results: Option<BranchResults>,
}

/// What one cell takes over.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inherited {
    pub from: Sha,
    pub result: BranchResult,
}

impl EarlierPush {
    /// A flag stays true until a run with it has passed, or the next run would leave out what broke.
    pub fn keeps_flag(&self, name: &str) -> bool {
        self.results.as_ref().is_none_or(|results| results.open_flags.contains(name))
    }

    /// `None` for a cell that was green. One that the earlier push did not have has never concluded.
    pub(super) fn bequest(&self, slot: &Slot) -> Option<Inherited> {
        let known =
            self.results.as_ref().and_then(|results| results.cells.get(&key(slot)).cloned());
        let result =
            known.unwrap_or(BranchResult { state: BranchState::Unconcluded, red_since: None });
        (result.state != BranchState::Green)
            .then(|| Inherited { from: self.commit.clone(), result })
    }
}

impl Case {
    /// For the next push to take over.
    pub fn branch_results(&self, rows: &[Row]) -> BranchResults {
        let result = |row: &Row| {
            let state = row.branch_state();
            let earlier = row.inherited.as_ref().and_then(|it| it.result.red_since.clone());
            let red_since = match state {
                BranchState::Green => None,
                BranchState::Red => earlier.or_else(|| Some(self.revision.head.clone())),
                BranchState::Pending | BranchState::Unconcluded => earlier,
            };
            (key(&row.slot), BranchResult { state, red_since })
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

impl Row {
    /// The earlier commit since which it has been failing.
    pub fn failing_since(&self) -> Option<&Sha> {
        let since = self.inherited.as_ref()?.result.red_since.as_ref()?;
        (self.branch_state() == BranchState::Red).then_some(since)
    }

    fn branch_state(&self) -> BranchState {
        match &self.status {
            _ if self.state().is_green() => BranchState::Green,
            _ if !self.state().is_completed() => BranchState::Pending,
            Status::StillRed => BranchState::Red,
            Status::Ended(Ending::Judged(gist)) if gist.verdict == Verdict::Fail => {
                BranchState::Red
            }
            _ => BranchState::Unconcluded,
        }
    }
}

fn key(slot: &Slot) -> String {
    let cell: BTreeMap<_, _> = slot.cell.iter().collect();
    json::compact(&(&slot.check, cell))
}
