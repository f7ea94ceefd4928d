//! The plan for a change: the jobs to start and to abort, its check runs, and when to look again.

use std::cmp::Reverse;

use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    branch::end_of_wait_for_earlier_push,
    cells::planned_cells,
    jobs::{changed_slots, jobs_to_abort, new_jobs},
    rollup::{RollupStatus, rollup},
    status::{CellState, CellStatus},
};
use crate::{
    change::{ChangeState, JobCellIndex},
    job::{AbortReason, CellKey, Job, JobIds, MergePreview},
    policy::CheckWork,
    run_reason::RunReason,
};

/// How many results of earlier revisions the report still shows.
const MAX_STALE_RESULTS: usize = 5;

#[derive(Debug, Clone, PartialEq)]
pub struct ChangePlan {
    /// In the policy's order.
    pub start: Vec<Job>,
    /// By index into the change's jobs.
    pub abort: Vec<(usize, AbortReason)>,
    /// Jobs in line, with the number of slots that their runner has now.
    pub changed_slots: Vec<(usize, Option<u32>)>,
    /// Jobs wait only for the choice between the merge preview and the head.
    pub needs_preview: bool,
    pub cells: Vec<CellStatus>,
    pub rollup: Option<RollupStatus>,
    /// The newest results that were asked for at an earlier revision, and not again since.
    pub stale_results: Vec<JobCellIndex>,
    pub wake: Option<Timestamp>,
}

/// `new_ids` is called for each job that is to start, with its first cell.
pub fn plan(
    change: &ChangeState,
    now: Timestamp,
    new_ids: &mut impl FnMut(&CellKey) -> JobIds,
) -> ChangePlan {
    let planned = planned_cells(change, now);
    let in_state = |state| planned.iter().filter(move |cell| cell.status.state == state);
    let starting = in_state(CellState::Starting).collect_vec();
    let needs_preview = change.reason.pull_request().is_some()
        && change.revision.preview == MergePreview::Unsettled
        && starting.iter().any(|cell| matches!(cell.wanted.check.work, CheckWork::Exec(_)));
    let start = if needs_preview { Vec::new() } else { new_jobs(change, &starting, now, new_ids) };

    let job_deadlines = change.jobs.iter().filter_map(Job::deadline).map(|(time, _)| time);
    let push_deadlines = in_state(CellState::AwaitsEarlierPush)
        .map(|cell| end_of_wait_for_earlier_push(change, cell.wanted.check));
    let wake = job_deadlines.chain(push_deadlines).min();

    let changed_slots = changed_slots(change, &planned);
    let cells = planned.into_iter().map(|cell| cell.status).collect_vec();
    ChangePlan {
        start,
        abort: jobs_to_abort(change, &cells, now),
        changed_slots,
        needs_preview,
        rollup: rollup(change, &cells, now),
        stale_results: stale_results(change, &cells),
        cells,
        wake,
    }
}

fn stale_results(change: &ChangeState, cells: &[CellStatus]) -> Vec<JobCellIndex> {
    let has_current_job =
        |key: &CellKey| cells.iter().any(|cell| cell.key == *key && cell.job.is_some());
    let mut stale: Vec<JobCellIndex> = Vec::new();
    // The newest job first, and a job's cells in their order.
    for (at, job, cell) in change.job_cells().sorted_by_key(|(at, ..)| Reverse(at.job)) {
        let was_asked_earlier = job.revision != change.revision.number
            && matches!(job.reason, RunReason::Command { .. });
        let has_newer = || stale.iter().any(|newer| change.cell(*newer).key == cell.key);
        if was_asked_earlier && cell.is_judged() && !has_current_job(&cell.key) && !has_newer() {
            stale.push(at);
        }
    }
    stale.truncate(MAX_STALE_RESULTS);
    stale
}
