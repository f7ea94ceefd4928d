//! The plan for a change: the jobs to start and to stop, its check runs, and when to look again.

use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{CellState, CellStatus, RollupReason, RollupStatus, cells::PlannedCell};
use crate::{
    change::{ChangeState, LoadedPolicy, MergePreview, OverrideScope, PolicyEdit},
    check_run::{CheckConclusion, CheckRunState},
    job::{AbortReason, Job, JobSpec, JobState},
    model::{DispatchId, EventName, JobId, ROLLUP_NAME},
    policy::{CheckWork, DEFAULT_QUEUE_TIMEOUT},
};

/// How long the policy may be unreadable before the roll-up says unknown.
pub const UNREADABLE_LIMIT: Duration = Duration::from_mins(10);

#[derive(Debug, Clone, PartialEq)]
pub struct ChangePlan {
    pub start: Vec<Job>,
    /// By index into the case's jobs.
    pub stop: Vec<(usize, AbortReason)>,
    /// Jobs wait only for the choice between the merge preview and the head.
    pub needs_preview: bool,
    pub rows: Vec<CellStatus>,
    pub rollup: Option<RollupStatus>,
    pub wake: Option<Timestamp>,
}

/// `random` gives the ids of new jobs.
pub fn plan(change: &ChangeState, now: Timestamp, random: &mut impl FnMut() -> u128) -> ChangePlan {
    let planned_cells = change.planned_cells(now);
    let starting: Vec<_> =
        planned_cells.iter().filter(|one| one.row.status == CellState::Starting).collect();
    let needs_preview = change.standing.event == EventName::PullRequest
        && change.revision.preview == MergePreview::Unsettled
        && starting.iter().any(|one| matches!(one.check.work, CheckWork::Exec(_)));
    let start = if needs_preview { Vec::new() } else { new_jobs(change, &starting, now, random) };
    let waits = planned_cells.iter().filter(|one| one.row.status == CellState::AwaitsEarlierPush);
    let wait_ends = waits.map(|one| change.end_of_wait_for_earlier_push(one.check)).min();
    let rows: Vec<CellStatus> = planned_cells.into_iter().map(|planned| planned.row).collect();
    ChangePlan {
        start,
        stop: stops(change, &rows, now),
        needs_preview,
        rollup: rollup(change, &rows, now),
        rows,
        wake: change.jobs.iter().filter_map(|job| Some(job.deadline()?.0)).chain(wait_ends).min(),
    }
}

pub fn job_id(bits: u128) -> JobId {
    JobId::new(format!("{:016x}", bits as u64))
}

/// One job for each distinct piece of work, so that checks on one workflow share a run.
fn new_jobs(
    change: &ChangeState,
    starting: &[&PlannedCell<'_>],
    now: Timestamp,
    random: &mut impl FnMut() -> u128,
) -> Vec<Job> {
    let mut by_work = IndexMap::<_, Vec<&PlannedCell<'_>>>::new();
    for planned in starting {
        let work = (planned.work_digest(), planned.row.slot.own_policy);
        by_work.entry(work).or_default().push(planned);
    }
    let serials = change.current_jobs().count() as u32..;
    let jobs = by_work.into_values().zip(serials).map(|(served, serial)| {
        let PlannedCell { row, check, occasion } = served[0];
        let runner = served.iter().find_map(|planned| planned.check.runner.as_ref());
        let id = DispatchId::from_random(random());
        Job {
            id: job_id(random()),
            serial,
            revision: change.revision.number,
            head: change.revision.head.clone(),
            event: occasion.event,
            dispatch: JobSpec::new(check, &row.slot.cell, &row.slot.inputs, occasion, id),
            parts: served.iter().map(|planned| planned.new_part()).collect(),
            runner: runner.map(|runner| runner.id.clone()),
            max_parallel: runner.and_then(|runner| runner.max_parallel),
            queue_timeout: runner.map_or(DEFAULT_QUEUE_TIMEOUT, |runner| runner.queue_timeout),
            timeout: served.iter().map(|one| one.check.timeout).fold(check.timeout, Duration::max),
            queued_at: now,
            finished_at: None,
            phase: JobState::Queued { place: None },
            sends: 0,
            run: None,
            cancel: None,
            duplicates: Vec::new(),
            trouble: None,
        }
    });
    jobs.collect()
}

fn stops(change: &ChangeState, rows: &[CellStatus], now: Timestamp) -> Vec<(usize, AbortReason)> {
    // While it is unclear what the policy wants, what has been started goes on.
    let wants_are_known = match change.policy {
        LoadedPolicy::Absent => true,
        LoadedPolicy::Valid { .. } => !change.needs_gate(),
        LoadedPolicy::Invalid { .. } | LoadedPolicy::Unreadable { .. } => false,
    };
    let stop = |(index, job): (usize, &Job)| {
        let has_row = rows.iter().any(|row| row.part.is_some_and(|at| at.job == index));
        let obsolete = !change.standing.open
            || job.revision != change.revision.number
            || (wants_are_known && !has_row);
        match job.deadline() {
            Some((deadline, stop)) if deadline <= now => Some((index, stop)),
            _ if obsolete && job.is_live() && job.cancel.is_none() => {
                Some((index, AbortReason::Obsolete))
            }
            _ => None,
        }
    };
    change.jobs.iter().enumerate().filter_map(stop).collect()
}

fn rollup(change: &ChangeState, rows: &[CellStatus], now: Timestamp) -> Option<RollupStatus> {
    change.trigger().filter(|_| change.standing.open)?;
    let overridden =
        change.revision.overrides.iter().rev().find(|one| one.covers == OverrideScope::Rollup);
    let done = CheckRunState::Completed;
    let (reason, state) = match (&change.policy, overridden) {
        (LoadedPolicy::Absent, _) => return None,
        (_, Some(granted)) => {
            (RollupReason::Overridden(granted.clone()), done(CheckConclusion::Success))
        }
        (LoadedPolicy::Unreadable { since, cause }, _) => {
            let is_recent = now < *since + UNREADABLE_LIMIT;
            let state =
                if is_recent { CheckRunState::Queued } else { done(CheckConclusion::Failure) };
            (RollupReason::UnreadablePolicy { cause: cause.clone() }, state)
        }
        (LoadedPolicy::Invalid { errors, .. }, _) => {
            (RollupReason::InvalidPolicy(errors.clone()), done(CheckConclusion::ActionRequired))
        }
        _ if change.revision.idle => (RollupReason::Idle, done(CheckConclusion::ActionRequired)),
        _ if change.needs_gate() => (RollupReason::Deciding, CheckRunState::Queued),
        _ => of_rows(change, rows),
    };
    Some(RollupStatus { name: format!("{ROLLUP_NAME}{}", change.name_suffix()), reason, state })
}

fn of_rows(change: &ChangeState, rows: &[CellStatus]) -> (RollupReason, CheckRunState) {
    let state = combined(change.standing.event, rows);
    match change.revision.policy_edit().filter(|edit| edit.blocks() && state.is_green()) {
        Some(edit @ PolicyEdit::Unread { .. }) => (
            RollupReason::HarmfulEdit(edit.clone()),
            CheckRunState::Completed(CheckConclusion::Failure),
        ),
        Some(edit) => (
            RollupReason::HarmfulEdit(edit.clone()),
            CheckRunState::Completed(CheckConclusion::ActionRequired),
        ),
        None => (RollupReason::Rows, state),
    }
}

fn combined(event: EventName, rows: &[CellStatus]) -> CheckRunState {
    let states = || rows.iter().filter(|row| row.required).map(CellStatus::state);
    let withheld = CheckRunState::Completed(CheckConclusion::ActionRequired);
    let pending = states().any(|state| !state.is_completed());
    match states().filter(|state| state.is_red()).max_by_key(|state| state.severity()) {
        // A failure waits for the whole picture, except where a queue stands behind it.
        Some(worst) if !pending || worst == withheld || event == EventName::MergeGroup => worst,
        _ if pending => CheckRunState::Running,
        _ => CheckRunState::Completed(CheckConclusion::Success),
    }
}
