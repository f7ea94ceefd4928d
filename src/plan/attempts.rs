//! A revision's jobs by cell, and which of them counts for a piece of work.

use std::{collections::HashMap, collections::HashSet};

use super::wanted::WantedWork;
use crate::bench::most_rounds;
use crate::{
    change::{ChangeState, JobCellIndex},
    job::{AbortReason, CellKey, CellResult, Job, JobCell, WorkIdentity},
    model::{ArtifactId, CheckKind},
    protocol::HandedOutputs,
};

/// How often a job is sent again for a fault that is not the change's. A job that kills its runner
/// looks like one whose runner was lost, so there must be an end.
const MAX_RETRIES: usize = 2;

pub(super) struct AttemptIndex<'a> {
    change: &'a ChangeState,
    /// Oldest first.
    by_cell: HashMap<&'a CellKey, Vec<JobCellIndex>>,
    /// The jobs of earlier revisions that have a reuse key.
    earlier: HashMap<&'a CellKey, Vec<usize>>,
    /// Artifacts with outputs that a job has found to be gone.
    missing_outputs: HashSet<ArtifactId>,
}

impl<'a> AttemptIndex<'a> {
    pub fn new(change: &'a ChangeState) -> Self {
        let mut index = Self {
            change,
            by_cell: HashMap::new(),
            earlier: HashMap::new(),
            missing_outputs: HashSet::new(),
        };
        for (at, job, cell) in change.job_cells() {
            if job.revision != change.revision.number {
                if job.reuse_key.is_some() && at.cell == 0 {
                    index.earlier.entry(&cell.key).or_default().push(at.job);
                }
                continue;
            }
            index.by_cell.entry(&cell.key).or_default().push(at);
            if let Some(AbortReason::OutputsMissing { artifact }) = cell.abort_reason() {
                index.missing_outputs.extend(artifact);
            }
        }
        index
    }

    /// Whatever their definition, preview or part.
    pub fn of_cell(&self, key: &CellKey) -> &[JobCellIndex] {
        self.by_cell.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn of_earlier_revisions(&self, key: &CellKey) -> &[usize] {
        self.earlier.get(key).map_or(&[], Vec::as_slice)
    }

    /// The entry with an earlier pass that stands for all of this work.
    pub fn reused(&self, wanted: &WantedWork<'_>) -> Option<JobCellIndex> {
        let newest = *self.at_any_part(wanted).last()?;
        let is_reused = self.change.jobs[newest.job].source.origin().is_some();
        (is_reused && !self.change.cell(newest).is_superseded()).then_some(newest)
    }

    /// The attempts at exactly this work.
    pub fn at_work(&self, wanted: &WantedWork<'_>) -> Vec<JobCellIndex> {
        let is_same = |at: &JobCellIndex| self.identity(*at) == wanted.identity();
        self.of_cell(&wanted.key).iter().copied().filter(is_same).collect()
    }

    /// The attempts at this work and at its parts.
    pub fn at_any_part(&self, wanted: &WantedWork<'_>) -> Vec<JobCellIndex> {
        let whole = |identity| WorkIdentity { part: None, ..identity };
        let is_same = |at: &JobCellIndex| whole(self.identity(*at)) == whole(wanted.identity());
        self.of_cell(&wanted.key).iter().copied().filter(is_same).collect()
    }

    /// The newest attempt at this work, unless a new job is due.
    pub fn counted(&self, wanted: &WantedWork<'_>) -> Option<JobCellIndex> {
        let attempts = self.at_work(wanted);
        let newest = *attempts.last()?;
        let cells = || attempts.iter().map(|at| self.change.cell(*at));
        let cell = self.change.cell(newest);
        let needs_another = match (&cell.result, &cell.judging.kind) {
            (Some(CellResult::Judged(summary)), CheckKind::Benchmark { rules, .. }) => {
                let judged = cells().filter(|cell| cell.is_judged()).count();
                summary.wants_more_rounds && judged < most_rounds(rules) as usize
            }
            (Some(CellResult::Aborted(AbortReason::NotPickedUp)), _) => true,
            _ if is_retried(cell) => {
                let since_asked = cells().rev().take_while(|cell| !cell.is_rerun_requested);
                since_asked.filter(|cell| is_retried(cell)).count() <= MAX_RETRIES
            }
            _ => false,
        };
        if needs_another || cell.is_superseded() { None } else { Some(newest) }
    }

    /// The outputs of a job that has passed, unless they are known to be gone.
    pub fn outputs_of(&self, at: JobCellIndex) -> Option<HandedOutputs> {
        let job = &self.change.jobs[at.job];
        let outputs = job.outputs.clone()?;
        let is_gone = outputs.artifact.is_some_and(|id| self.missing_outputs.contains(&id));
        (!is_gone).then_some(HandedOutputs { is_reused: job.source.is_taken_over(), ..outputs })
    }

    /// The newest job for this work, if it has left its pool's member.
    pub fn moved_job(&self, wanted: &WantedWork<'_>) -> Option<&'a Job> {
        let newest = *self.at_work(wanted).last()?;
        let cell = self.change.cell(newest);
        let has_moved =
            cell.abort_reason() == Some(&AbortReason::NotPickedUp) && !cell.is_rerun_requested;
        has_moved.then(|| &self.change.jobs[newest.job])
    }

    /// How many of the jobs for this work, or for its parts, have lost their runner.
    pub fn lost_runners(&self, wanted: &WantedWork<'_>) -> usize {
        let is_lost = |at: &JobCellIndex| {
            self.change.cell(*at).abort_reason() == Some(&AbortReason::RunnerLost)
        };
        self.at_any_part(wanted).into_iter().filter(is_lost).count()
    }

    fn identity(&self, at: JobCellIndex) -> WorkIdentity<'a> {
        self.change.jobs[at.job].identity_of(self.change.cell(at))
    }
}

fn is_retried(cell: &JobCell) -> bool {
    matches!(
        cell.abort_reason(),
        Some(AbortReason::RunnerLost | AbortReason::OutputsMissing { .. })
    )
}
