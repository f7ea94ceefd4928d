//! The plan for a change: the jobs to start and to abort, its check runs, and when to look again.

use std::cmp::Reverse;

use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    branch::end_of_wait_for_earlier_push,
    cells::plan_cells,
    jobs::{TakenOver, changed_placements, jobs_to_abort, new_jobs, taken_over},
    planner::CellPlanner,
    rollup::{RollupStatus, rollup},
    status::{CellState, CellStatus},
    wanted::WantedWork,
};
use crate::{
    change::{ChangeState, JobCellIndex},
    job::{AbortReason, CellKey, Fingerprint, Job, JobContext, JobIds, JobPlacement, MergePreview},
    protocol::JobPart,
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
    /// Jobs in line whose runner has other slots or members by now.
    pub changed_placements: Vec<(usize, JobPlacement)>,
    /// Each entry is all the jobs of one cell, which are to be judged together.
    pub to_judge: Vec<Vec<JobCellIndex>>,
    /// Jobs wait only for the choice between the merge preview and the head.
    pub needs_preview: bool,
    /// The answers go into the change. Nothing else of the plan is final before.
    pub reuse_questions: Vec<ReuseQuestion>,
    /// Once this is done, the plan must be made again.
    pub taken_over: TakenOver,
    pub cells: Vec<CellStatus>,
    pub rollup: Option<RollupStatus>,
    /// The newest results that were asked for at an earlier revision, and not again since.
    pub stale_results: Vec<JobCellIndex>,
    pub wake: Option<Timestamp>,
}

/// Work whose reuse key and earlier pass the plan needs to know.
#[derive(Debug, Clone, PartialEq)]
pub struct ReuseQuestion {
    pub fingerprint: Fingerprint,
    pub cell: CellKey,
    pub context: JobContext,
}

impl ChangePlan {
    pub fn awaits_reuse(&self) -> bool {
        !self.reuse_questions.is_empty() || !self.taken_over.is_empty()
    }

    pub fn wants_jobs(&self) -> bool {
        self.needs_preview || !self.start.is_empty() || self.awaits_reuse()
    }
}

/// `new_ids` is called for each job that is to start, with its first cell and its part.
pub fn plan(
    change: &ChangeState,
    now: Timestamp,
    new_ids: &mut impl FnMut(&CellKey, Option<&JobPart>) -> JobIds,
) -> ChangePlan {
    let CellPlanner { cells: planned, to_start, to_ask, to_take_over, in_use, to_judge, .. } =
        plan_cells(change, now);
    let in_state = |state| planned.iter().filter(move |cell| cell.status.state == state);
    let lacks_preview = |wanted: &WantedWork<'_>| {
        wanted.context.merge_preview == MergePreview::Unsettled && wanted.check.scripts().is_some()
    };
    let mut new_work = to_start.iter().map(|start| &start.wanted).chain(&to_ask);
    let needs_preview = change.reason.pull_request().is_some() && new_work.any(lacks_preview);
    let may_take_over = !to_ask.is_empty() || !to_take_over.is_empty();
    let mut start = Vec::new();
    let mut reuse_questions = Vec::new();
    if !needs_preview {
        start = new_jobs(change, &to_start, now, new_ids);
        let questions =
            to_ask.into_iter().map(|WantedWork { fingerprint, key, context, .. }| ReuseQuestion {
                fingerprint,
                cell: key,
                context,
            });
        reuse_questions.extend(questions.unique_by(|question| question.fingerprint.clone()));
    }

    let job_deadlines = change.jobs.iter().filter_map(Job::deadline).map(|(time, _)| time);
    let push_deadlines = in_state(CellState::AwaitsEarlierPush)
        .map(|cell| end_of_wait_for_earlier_push(change, cell.wanted.check));
    let wake = job_deadlines.chain(push_deadlines).min();

    let cells = planned.into_iter().map(|cell| cell.status).collect_vec();
    ChangePlan {
        start,
        abort: jobs_to_abort(change, &in_use, may_take_over, now),
        reuse_questions,
        taken_over: taken_over(change, to_take_over, now, new_ids),
        changed_placements: changed_placements(change, &in_use),
        to_judge,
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
        let is_verdict = cell.is_judged() && cell.share.part().is_none();
        if was_asked_earlier && is_verdict && !has_current_job(&cell.key) && !has_newer() {
            stale.push(at);
        }
    }
    stale.truncate(MAX_STALE_RESULTS);
    stale
}
