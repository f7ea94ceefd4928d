//! Which jobs to make, and which to abort.

use std::{collections::HashSet, time::Duration};

use indexmap::IndexMap;
use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    cells::{PlannedCell, planned_cells},
    status::{CellState, CellStatus},
};
use crate::{
    change::ChangeState,
    job::{
        AbortReason, CellKey, DamagedJob, Job, JobCell, JobEvent, JobIds, JobPlacement, JobSpec,
        JobState,
    },
};

/// One job for each distinct piece of work, so that checks on one workflow share a run.
pub(super) fn new_jobs(
    change: &ChangeState,
    cells: &[&PlannedCell<'_>],
    now: Timestamp,
    new_ids: &mut impl FnMut(&CellKey) -> JobIds,
) -> Vec<Job> {
    let mut by_work = IndexMap::<_, Vec<&PlannedCell<'_>>>::new();
    for cell in cells {
        let work = (&cell.wanted.fingerprint, cell.wanted.key.own_policy);
        by_work.entry(work).or_default().push(cell);
    }
    by_work
        .into_values()
        .zip(change.next_serial()..)
        .map(|(served, serial)| {
            new_job(change, &served, new_ids(&served[0].wanted.key), serial, now)
        })
        .collect()
}

fn new_job(
    change: &ChangeState,
    served: &[&PlannedCell<'_>],
    ids: JobIds,
    serial: u32,
    now: Timestamp,
) -> Job {
    let first = &served[0].wanted;
    let values = first.context.template_values(&first.key, Some(&ids.dispatch));
    let spec = JobSpec::new(first.check, &first.context, &values);

    // Of the checks that share a workflow, one may name the runner whose slot the run takes.
    let placed = served
        .iter()
        .map(|cell| &cell.wanted)
        .find(|it| it.check.runner.is_some())
        .unwrap_or(first);
    let values = placed.context.template_values(&placed.key, Some(&ids.dispatch));
    let placement = JobPlacement::new(placed.check, &values);

    let cells = served.iter().map(|PlannedCell { status, wanted }| JobCell {
        key: wanted.key.clone(),
        name: status.name.clone(),
        has_default_inputs: status.has_default_inputs,
        judging: wanted.judging.clone(),
        result: None,
        is_rerun_requested: false,
    });
    Job {
        id: ids.job,
        dispatch_id: ids.dispatch,
        revision: change.revision.number,
        serial,
        head: change.revision.head.clone(),
        reason: first.context.reason.clone(),
        is_backlog: change.revision.is_backlog,
        spec,
        fingerprint: first.fingerprint.clone(),
        runner_fingerprint: first.runner_fingerprint.clone(),
        placement,
        cells: cells.collect(),
        timeout: served
            .iter()
            .map(|cell| cell.wanted.check.timeout)
            .fold(Duration::ZERO, Duration::max),
        queued_at: now,
        state: JobState::Queued { place: None },
        sends: 0,
        cancel: None,
        duplicates: Vec::new(),
        outage: None,
    }
}

pub(super) fn jobs_to_abort(
    change: &ChangeState,
    cells: &[CellStatus],
    now: Timestamp,
) -> Vec<(usize, AbortReason)> {
    let wanted: HashSet<usize> =
        cells.iter().filter_map(|cell| cell.job).map(|at| at.job).collect();
    let mut aborts = Vec::new();
    for (index, job) in change.jobs.iter().enumerate() {
        // While it is unclear what the policy wants, what has been started goes on.
        let is_obsolete = !change.is_open
            || job.revision != change.revision.number
            || (change.knows_its_cells() && !wanted.contains(&index));
        if let Some((deadline, reason)) = job.deadline()
            && deadline <= now
        {
            aborts.push((index, reason));
        } else if is_obsolete && job.is_live() && job.cancel.is_none() {
            aborts.push((index, AbortReason::Obsolete));
        }
    }
    aborts
}

/// The jobs in line whose runner has another number of slots by now, with that number.
pub(super) fn changed_slots(
    change: &ChangeState,
    cells: &[PlannedCell<'_>],
) -> Vec<(usize, Option<u32>)> {
    let changed = cells.iter().filter_map(|cell| {
        let index = cell.status.job?.job;
        let Job { state, placement, .. } = &change.jobs[index];
        let runner = cell.wanted.check.runner.as_ref()?;
        let is_outdated = placement.runner.as_ref() == Some(&runner.id)
            && placement.max_parallel != runner.max_parallel;
        (is_outdated && matches!(state, JobState::Queued { .. }))
            .then_some((index, runner.max_parallel))
    });
    changed.collect()
}

/// Jobs that take the place of one whose record cannot be read. They have ended as unknown, so the
/// lost result is neither guessed nor replaced by an older one, and can be run again as usual.
pub fn replacements_for(
    damaged: &DamagedJob,
    change: &ChangeState,
    now: Timestamp,
    new_ids: &mut impl FnMut(&CellKey) -> JobIds,
) -> Vec<Job> {
    if damaged.revision != change.revision.number {
        return Vec::new();
    }
    let planned = planned_cells(change, now);
    let served =
        planned.iter().filter(|cell| may_have_served(damaged, &cell.status, change)).collect_vec();
    let mut jobs = new_jobs(change, &served, now, new_ids);
    for job in &mut jobs {
        job.apply(JobEvent::Abort(AbortReason::ResultLost { cause: damaged.cause.clone() }), now);
    }
    jobs
}

fn may_have_served(damaged: &DamagedJob, cell: &CellStatus, change: &ChangeState) -> bool {
    if damaged.cell_names.as_ref().is_some_and(|names| !names.contains(&cell.name)) {
        return false;
    }
    let Some(at) = cell.job else { return cell.state == CellState::Starting };
    let job = &change.jobs[at.job];
    // The damaged job may have been a later attempt, which would overrule this one.
    job.serial < damaged.serial && (damaged.cell_names.is_some() || !job.is_live())
}
