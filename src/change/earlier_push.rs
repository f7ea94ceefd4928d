//! The results that a push takes over from the push before it.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    job::CellKey,
    model::{Sha, json},
};

/// Where each cell stands at one pushed commit.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BranchResults {
    pub cells: BTreeMap<String, BranchResult>,
    /// The flags that were true, unless every cell is green.
    pub open_flags: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BranchResult {
    pub state: BranchState,
    /// The first commit at which it failed, if it has not passed since.
    pub red_since: Option<Sha>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    /// `None` if its results have not been kept.
    pub results: Option<BranchResults>,
}

/// What one cell takes over.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InheritedResult {
    pub from: Sha,
    pub result: BranchResult,
}

impl EarlierPush {
    /// A flag stays true until a run with it has passed, or the next run would leave out what broke.
    pub fn keeps_flag(&self, name: &str) -> bool {
        self.results.as_ref().is_none_or(|results| results.open_flags.contains(name))
    }

    /// `None` for a cell that was green. A cell that the earlier push lacked counts as unconcluded.
    pub fn result_to_inherit(&self, key: &CellKey) -> Option<InheritedResult> {
        let known = self
            .results
            .as_ref()
            .and_then(|results| results.cells.get(&branch_cell_key(key)).cloned());
        let result =
            known.unwrap_or(BranchResult { state: BranchState::Unconcluded, red_since: None });
        (result.state != BranchState::Green)
            .then(|| InheritedResult { from: self.commit.clone(), result })
    }
}

/// A cell's name in [`BranchResults`], whatever the order of its matrix's keys.
pub fn branch_cell_key(key: &CellKey) -> String {
    let cell: BTreeMap<_, _> = key.matrix.iter().collect();
    json::compact(&(&key.check, cell))
}
