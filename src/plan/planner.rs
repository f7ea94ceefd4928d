//! What planning has found so far. `cells.rs`, `needs.rs`, `parts.rs` and `reuse.rs` add to it.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{
    attempts::AttemptIndex, status::CellState, status::CellStatus, wanted::JobToStart,
    wanted::WantedWork,
};
use crate::{
    change::{ChangeState, JobCellIndex},
    job::{CellKey, Fingerprint, JobState, KeptResult},
    model::{Digest, Side},
    protocol::HandedOutputs,
};

/// A cell's status, with the work that it stands for.
pub(super) struct PlannedCell<'a> {
    pub status: CellStatus,
    pub wanted: WantedWork<'a>,
}

/// Whether a piece of work can have a job, or the outputs that it needs.
#[derive(Clone)]
pub(super) enum Readiness<T> {
    Ready(T),
    /// The state of a cell that waits for it.
    NotYet(CellState),
    /// This job was to build outputs for the base, and has ended without them.
    NoBaseOutputs(JobCellIndex),
}

/// What some work gets in place of a new job.
pub(super) enum TakeOver<'a> {
    Pass(&'a KeptResult),
    /// These jobs of an earlier revision.
    Jobs(Vec<usize>),
}

pub(super) struct CellPlanner<'a> {
    pub change: &'a ChangeState,
    pub now: Timestamp,
    pub attempts: AttemptIndex<'a>,
    /// In the policy's order, in which a check follows those that it needs.
    pub cells: Vec<PlannedCell<'a>>,
    pub place_of_cell: HashMap<CellKey, usize>,
    pub to_start: Vec<JobToStart<'a>>,
    /// Work of checks with `reuse` whose fingerprint is not known yet.
    pub to_ask: Vec<WantedWork<'a>>,
    pub to_take_over: Vec<(WantedWork<'a>, TakeOver<'a>)>,
    /// The jobs that some cell rests on or waits for, each with its work.
    pub in_use: Vec<(usize, WantedWork<'a>)>,
    /// Each entry is all the jobs of one cell, which are to be judged together now.
    pub to_judge: Vec<Vec<JobCellIndex>>,
    /// Many cells may need one build, and builds may need builds, so each is worked out once.
    pub build_fingerprints: HashMap<CellKey, Digest>,
    pub outputs: HashMap<(Fingerprint, bool, Side), Readiness<HandedOutputs>>,
}

impl<'a> CellPlanner<'a> {
    pub fn new(change: &'a ChangeState, now: Timestamp) -> Self {
        Self {
            change,
            now,
            attempts: AttemptIndex::new(change),
            cells: Vec::new(),
            place_of_cell: HashMap::new(),
            to_start: Vec::new(),
            to_ask: Vec::new(),
            to_take_over: Vec::new(),
            in_use: Vec::new(),
            to_judge: Vec::new(),
            build_fingerprints: HashMap::new(),
            outputs: HashMap::new(),
        }
    }

    /// The attempt that counts for the work, which is thereby kept from being aborted.
    pub fn rest_on(&mut self, wanted: &WantedWork<'a>) -> Option<JobCellIndex> {
        let at = self.attempts.counted(wanted)?;
        if self.change.jobs[at.job].is_live() {
            self.in_use.push((at.job, wanted.clone()));
        }
        Some(at)
    }

    pub fn state_of_attempt(&self, at: JobCellIndex) -> CellState {
        if let Some(result) = &self.change.cell(at).result {
            return CellState::Ended(result.clone());
        }
        match self.change.jobs[at.job].state {
            JobState::Queued { place: Some(place) } => CellState::InLine { place },
            JobState::Running { .. } => CellState::Running,
            _ => CellState::AwaitingRunner,
        }
    }
}
