//! A cell's verdict at the moment when one of its jobs is judged, with all the jobs behind it.

use jiff::Timestamp;

use super::state::{ChangeState, JobCellIndex};
use crate::{
    job::{Job, RunnerCost},
    model::Verdict,
};

impl ChangeState {
    /// Whether this entry's verdict is that of its whole cell. A shard's pass is, once all have passed.
    pub fn settles_cell(&self, at: JobCellIndex) -> bool {
        let cell = self.cell(at);
        let Some(part) = cell.share.part() else { return true };
        if part.head.is_empty() {
            return false;
        }
        if cell.verdict() != Some(Verdict::Pass) {
            return true;
        }
        let jobs = self.jobs_behind(at);
        let shards = self.jobs[at.job].spec.scripts().and_then(|spec| spec.scripts.shards);
        (1..=shards.unwrap_or(1)).all(|shard| {
            let newest = jobs.iter().rfind(|job| job.part().is_some_and(|it| it.head == [shard]));
            newest.is_some_and(|job| job.cells[0].verdict() == Some(Verdict::Pass))
        })
    }

    /// The jobs for the same cell and commits that have not been replaced, oldest first.
    pub fn jobs_behind(&self, at: JobCellIndex) -> Vec<&Job> {
        let own = &self.jobs[at.job];
        let key = &self.cell(at).key;
        if self.cell(at).share.is_whole() {
            return vec![own];
        }
        let is_sibling = |job: &&Job| {
            (job.revision, &job.fingerprint, &job.runner_fingerprint)
                == (own.revision, &own.fingerprint, &own.runner_fingerprint)
                && job.cells[0].key == *key
                && job.cells[0].judging == own.cells[0].judging
                && !job.cells[0].is_superseded()
        };
        self.jobs.iter().filter(is_sibling).collect()
    }

    pub fn cost_of_cell(&self, at: JobCellIndex, now: Timestamp) -> RunnerCost {
        let jobs = self.jobs_behind(at).into_iter();
        jobs.filter(|job| job.cells[0].abort_reason().is_none()).map(|job| job.cost(now)).sum()
    }
}
