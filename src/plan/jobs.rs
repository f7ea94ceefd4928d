//! Which jobs to make, and which to abort.

use std::{collections::HashSet, time::Duration};

use indexmap::IndexMap;
use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    cells::plan_cells,
    planner::{PlannedCell, TakeOver},
    status::{CellState, CellStatus},
    wanted::JobToStart,
    wanted::WantedWork,
};
use crate::{
    change::ChangeState,
    job::{
        AbortReason, CellKey, CellShare, DamagedJob, Job, JobCell, JobEvent, JobIds, JobPlacement,
        JobState, KeptResult, ResultSource,
    },
    protocol::JobPart,
};

/// One job for each distinct piece of work, so that checks on one workflow share a run.
pub(super) fn new_jobs(
    change: &ChangeState,
    to_start: &[JobToStart<'_>],
    now: Timestamp,
    new_ids: &mut impl FnMut(&CellKey, Option<&JobPart>) -> JobIds,
) -> Vec<Job> {
    let mut by_work = IndexMap::<_, Vec<&JobToStart<'_>>>::new();
    for start in to_start {
        let WantedWork { fingerprint, key, part, .. } = &start.wanted;
        let served = by_work.entry((fingerprint, key.own_policy, part)).or_default();
        // A build may be wanted for its own sake and for its outputs.
        if !served.iter().any(|other| other.wanted.key == *key) {
            served.push(start);
        }
    }
    by_work
        .into_values()
        .zip(change.next_serial()..)
        .map(|(served, serial)| {
            let WantedWork { key, part, .. } = &served[0].wanted;
            new_job(change, &served, new_ids(key, part.as_ref()), serial, now)
        })
        .collect()
}

fn new_job(
    change: &ChangeState,
    served: &[&JobToStart<'_>],
    ids: JobIds,
    serial: u32,
    now: Timestamp,
) -> Job {
    let JobToStart { wanted: first, handed, moved_from, reuse_key } = served[0];

    // Of the checks that share a workflow, one may name the runner whose slot the run takes.
    let placed = served
        .iter()
        .map(|cell| &cell.wanted)
        .find(|it| it.check.runner.is_some())
        .unwrap_or(first);
    let cells = served.iter().map(|JobToStart { wanted, .. }| JobCell {
        key: wanted.key.clone(),
        name: wanted.name(&change.reason),
        has_default_inputs: wanted.key.inputs == wanted.check.default_inputs(),
        judging: wanted.judging.clone(),
        result: None,
        is_rerun_requested: false,
        share: wanted.part.clone().map_or(CellShare::Whole, CellShare::Part),
    });
    Job {
        spec: first.spec(Some(&ids.dispatch)),
        placement: placed.placement(Some(&ids.dispatch)),
        id: ids.job,
        dispatch_id: ids.dispatch,
        revision: change.revision.number,
        serial,
        head: change.revision.head.clone(),
        reason: first.context.reason.clone(),
        is_backlog: change.revision.is_backlog,
        fingerprint: first.fingerprint.clone(),
        runner_fingerprint: first.runner_fingerprint.clone(),
        cells: cells.collect(),
        timeout: served
            .iter()
            .map(|cell| cell.wanted.timeout())
            .fold(Duration::ZERO, Duration::max),
        queued_at: moved_from.map_or(now, |job| job.queued_at),
        state: JobState::Queued { place: None },
        sends: 0,
        cancel: None,
        duplicates: Vec::new(),
        outage: None,
        handed: handed.clone(),
        outputs: None,
        moves: moved_from.map_or(0, |job| job.moves + 1),
        pickup_by: None,
        reuse_key: reuse_key.cloned(),
        source: ResultSource::Own,
    }
}

/// What is taken over in place of new jobs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TakenOver {
    /// Jobs that have an earlier pass from the start, each with that pass.
    pub reused: Vec<(Job, KeptResult)>,
    /// Jobs of earlier revisions, by their index, each with the event that carries it over.
    pub carried: Vec<(usize, JobEvent)>,
}

impl TakenOver {
    pub fn is_empty(&self) -> bool {
        self.reused.is_empty() && self.carried.is_empty()
    }
}

pub(super) fn taken_over(
    change: &ChangeState,
    to_take_over: Vec<(WantedWork<'_>, TakeOver<'_>)>,
    now: Timestamp,
    new_ids: &mut impl FnMut(&CellKey, Option<&JobPart>) -> JobIds,
) -> TakenOver {
    let mut taken = TakenOver::default();
    let mut serials = change.next_serial()..;
    for (wanted, take_over) in to_take_over {
        match take_over {
            TakeOver::Pass(pass) => {
                let ids = new_ids(&wanted.key, None);
                let answer =
                    change.reuse_answers.as_ref().and_then(|all| all.get(&wanted.fingerprint));
                let reuse_key = answer.and_then(|answer| answer.key.as_ref());
                let work = JobToStart { wanted, handed: Vec::new(), moved_from: None, reuse_key };
                let mut job = new_job(change, &[&work], ids, serials.next().unwrap_or(0), now);
                job.apply(JobEvent::PassReused(pass.clone().into()), now);
                taken.reused.push((job, pass.clone()));
            }
            TakeOver::Jobs(indices) => {
                taken.carried.extend(indices.into_iter().zip(&mut serials).map(
                    |(index, serial)| {
                        let event = JobEvent::CarriedOver {
                            revision: change.revision.number,
                            serial,
                            fingerprint: wanted.fingerprint.clone(),
                            preview: wanted.context.merge_preview.clone(),
                        };
                        (index, event)
                    },
                ));
            }
        }
    }
    taken
}

/// `may_take_over`: it is still open which jobs of earlier revisions go on.
pub(super) fn jobs_to_abort(
    change: &ChangeState,
    in_use: &[(usize, WantedWork<'_>)],
    may_take_over: bool,
    now: Timestamp,
) -> Vec<(usize, AbortReason)> {
    let wanted: HashSet<usize> = in_use.iter().map(|(index, _)| *index).collect();
    let mut aborts = Vec::new();
    for (index, job) in change.jobs.iter().enumerate() {
        let may_go_on = may_take_over && job.reuse_key.is_some();
        // While it is unclear what the policy wants, what has been started goes on.
        let is_obsolete = !change.is_open
            || (job.revision != change.revision.number && !may_go_on)
            || (change.knows_its_cells() && !wanted.contains(&index) && !may_go_on);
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

/// The jobs in line whose runner has other slots or members by now, with their new placement.
pub(super) fn changed_placements(
    change: &ChangeState,
    in_use: &[(usize, WantedWork<'_>)],
) -> Vec<(usize, JobPlacement)> {
    let in_line = in_use
        .iter()
        .filter(|(index, _)| matches!(change.jobs[*index].state, JobState::Queued { .. }));
    let changed = in_line.filter_map(|(index, wanted)| {
        let Job { placement: old, dispatch_id, .. } = &change.jobs[*index];
        let new = wanted.placement(Some(dispatch_id));
        let is_outdated = old.runner == new.runner
            && (old.max_parallel, &old.pool) != (new.max_parallel, &new.pool);
        is_outdated.then_some((*index, new))
    });
    changed.collect()
}

/// Jobs that take the place of one whose record cannot be read. They have ended as unknown, so the
/// lost result is neither guessed nor replaced by an older one, and can be run again as usual.
pub fn replacements_for(
    damaged: &DamagedJob,
    change: &ChangeState,
    now: Timestamp,
    new_ids: &mut impl FnMut(&CellKey, Option<&JobPart>) -> JobIds,
) -> Vec<Job> {
    if damaged.revision != change.revision.number {
        return Vec::new();
    }
    // A cell in parts has a verdict only on the jobs that can be read, so it runs the lost part again.
    let is_served = |cell: &PlannedCell<'_>| {
        !cell.wanted.is_in_parts() && may_have_served(damaged, &cell.status, change)
    };
    let served = plan_cells(change, now).cells.into_iter().filter(is_served);
    let served = served.map(|cell| JobToStart {
        wanted: cell.wanted,
        handed: Vec::new(),
        moved_from: None,
        reuse_key: None,
    });
    let mut jobs = new_jobs(change, &served.collect_vec(), now, new_ids);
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
