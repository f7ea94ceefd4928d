//! Each check's state at a branch's tip, and since when.

use std::collections::HashMap;

use jiff::Timestamp;

use super::summary::{CellStanding, CellSummary, HeadSummary};
use crate::{model::Sha, queue::ChangeKey};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellHealth {
    /// The newest push, or the check's newest scheduled run.
    pub change: ChangeKey,
    pub commit: Sha,
    pub cell: CellSummary,
    /// `None` if the cell has not ended at any of the commits that were read.
    pub stretch: Option<ResultStretch>,
}

/// The commits in a row at which a cell last ended alike.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResultStretch {
    /// Every green result counts as `Passed`.
    pub standing: CellStanding,
    pub change: ChangeKey,
    pub since: Sha,
    pub at: Timestamp,
    /// The cell is known to have ended otherwise before. If not, the stretch may be longer.
    pub is_whole: bool,
}

impl CellHealth {
    /// While a cell runs again, its last result stands.
    pub fn is_red(&self) -> bool {
        self.stretch.as_ref().is_some_and(|stretch| !stretch.standing.is_green())
    }
}

/// `heads` are a branch's pushes, or one check's scheduled runs, newest first.
pub fn cell_health(heads: &[HeadSummary]) -> Vec<CellHealth> {
    let mut stretches = HashMap::<&str, ResultStretch>::new();
    for head in heads {
        for cell in head.cells.iter().filter(|cell| !cell.standing.is_pending()) {
            let standing =
                if cell.standing.is_green() { CellStanding::Passed } else { cell.standing };
            let here = || ResultStretch {
                standing,
                change: head.change.clone(),
                since: head.commit.clone(),
                at: head.seen_at,
                is_whole: false,
            };
            let stretch = stretches.entry(&cell.name).or_insert_with(here);
            if stretch.standing != standing {
                stretch.is_whole = true;
            } else if !stretch.is_whole {
                *stretch = here();
            }
        }
    }

    let Some(tip) = heads.first() else { return Vec::new() };
    let health = |cell: CellSummary| CellHealth {
        change: tip.change.clone(),
        commit: tip.commit.clone(),
        stretch: stretches.remove(cell.name.as_str()),
        cell,
    };
    cells_at_tip(heads).into_iter().map(health).collect()
}

/// A tip has no cells before the gate has decided, or under a policy that is invalid or unreadable.
/// The cells that were last known then share the standing of its roll-up.
fn cells_at_tip(heads: &[HeadSummary]) -> Vec<CellSummary> {
    let tip = &heads[0];
    if !tip.cells.is_empty() || tip.standing.is_green() {
        return tip.cells.clone();
    }
    let standing = if tip.standing.is_pending() { tip.standing } else { CellStanding::Unknown };
    let known = heads.iter().map(|head| &head.cells).find(|cells| !cells.is_empty());
    let undecided = |cell: &CellSummary| CellSummary {
        standing,
        line: String::new(),
        advice: String::new(),
        jobs: Vec::new(),
        ..cell.clone()
    };
    known.into_iter().flatten().map(undecided).collect()
}
