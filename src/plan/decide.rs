//! The plan for a change: the jobs to start and to stop, its check runs, and when to look again.

use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{
    Basis, Case, CheckState, Conclusion, Covers, Dispatch, Job, Phase, PolicyEdit, Preview, Rollup,
    Row, Rules, Status, Stop, rows::Candidate,
};
use crate::{
    model::{DispatchId, Event, JobId, ROLLUP_NAME},
    policy::{DEFAULT_QUEUE_TIMEOUT, Work},
};

/// How long the policy may be unreadable before the roll-up says unknown.
pub const UNREADABLE_LIMIT: Duration = Duration::from_mins(10);

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub start: Vec<Job>,
    /// By index into the case's jobs.
    pub stop: Vec<(usize, Stop)>,
    /// Jobs wait only for the choice between the merge preview and the head.
    pub needs_preview: bool,
    pub rows: Vec<Row>,
    pub rollup: Option<Rollup>,
    pub wake: Option<Timestamp>,
}

/// `random` gives the ids of new jobs.
pub fn plan(case: &Case, now: Timestamp, random: &mut impl FnMut() -> u128) -> Plan {
    let candidates = case.candidates(now);
    let starting: Vec<_> =
        candidates.iter().filter(|one| one.row.status == Status::Starting).collect();
    let needs_preview = case.standing.event == Event::PullRequest
        && case.revision.preview == Preview::Unsettled
        && starting.iter().any(|one| matches!(one.check.work, Work::Exec(_)));
    let start = if needs_preview { Vec::new() } else { new_jobs(case, &starting, now, random) };
    let waits = candidates.iter().filter(|one| one.row.status == Status::AwaitsEarlierPush);
    let wait_ends = waits.map(|one| case.end_of_wait_for_earlier_push(one.check)).min();
    let rows: Vec<Row> = candidates.into_iter().map(|candidate| candidate.row).collect();
    Plan {
        start,
        stop: stops(case, &rows, now),
        needs_preview,
        rollup: rollup(case, &rows, now),
        rows,
        wake: case.jobs.iter().filter_map(|job| Some(job.deadline()?.0)).chain(wait_ends).min(),
    }
}

pub fn job_id(bits: u128) -> JobId {
    JobId::new(format!("{:016x}", bits as u64))
}

/// One job for each distinct piece of work, so that checks on one workflow share a run.
fn new_jobs(
    case: &Case,
    starting: &[&Candidate<'_>],
    now: Timestamp,
    random: &mut impl FnMut() -> u128,
) -> Vec<Job> {
    let mut by_work = IndexMap::<_, Vec<&Candidate<'_>>>::new();
    for candidate in starting {
        let work = (candidate.work_digest(), candidate.row.slot.own_policy);
        by_work.entry(work).or_default().push(candidate);
    }
    let serials = case.current_jobs().count() as u32..;
    let jobs = by_work.into_values().zip(serials).map(|(served, serial)| {
        let Candidate { row, check, occasion } = served[0];
        let runner = served.iter().find_map(|candidate| candidate.check.runner.as_ref());
        let id = DispatchId::from_random(random());
        Job {
            id: job_id(random()),
            serial,
            revision: case.revision.number,
            head: case.revision.head.clone(),
            event: occasion.event,
            dispatch: Dispatch::new(check, &row.slot.cell, &row.slot.inputs, occasion, id),
            parts: served.iter().map(|candidate| candidate.new_part()).collect(),
            runner: runner.map(|runner| runner.id.clone()),
            max_parallel: runner.and_then(|runner| runner.max_parallel),
            queue_timeout: runner.map_or(DEFAULT_QUEUE_TIMEOUT, |runner| runner.queue_timeout),
            timeout: served.iter().map(|one| one.check.timeout).fold(check.timeout, Duration::max),
            queued_at: now,
            finished_at: None,
            phase: Phase::Queued { place: None },
            sends: 0,
            run: None,
            cancel: None,
            duplicates: Vec::new(),
            trouble: None,
        }
    });
    jobs.collect()
}

fn stops(case: &Case, rows: &[Row], now: Timestamp) -> Vec<(usize, Stop)> {
    // While it is unclear what the policy wants, what has been started goes on.
    let wants_are_known = match case.rules {
        Rules::Absent => true,
        Rules::Valid { .. } => !case.needs_gate(),
        Rules::Invalid { .. } | Rules::Unreadable { .. } => false,
    };
    let stop = |(index, job): (usize, &Job)| {
        let has_row = rows.iter().any(|row| row.part.is_some_and(|at| at.job == index));
        let obsolete = !case.standing.open
            || job.revision != case.revision.number
            || (wants_are_known && !has_row);
        match job.deadline() {
            Some((deadline, stop)) if deadline <= now => Some((index, stop)),
            _ if obsolete && job.is_live() && job.cancel.is_none() => Some((index, Stop::Obsolete)),
            _ => None,
        }
    };
    case.jobs.iter().enumerate().filter_map(stop).collect()
}

fn rollup(case: &Case, rows: &[Row], now: Timestamp) -> Option<Rollup> {
    case.trigger().filter(|_| case.standing.open)?;
    let overridden = case.revision.overrides.iter().rev().find(|one| one.covers == Covers::Rollup);
    let done = CheckState::Completed;
    let (basis, state) = match (&case.rules, overridden) {
        (Rules::Absent, _) => return None,
        (_, Some(granted)) => (Basis::Overridden(granted.clone()), done(Conclusion::Success)),
        (Rules::Unreadable { since, cause }, _) => {
            let is_recent = now < *since + UNREADABLE_LIMIT;
            let state = if is_recent { CheckState::Queued } else { done(Conclusion::Failure) };
            (Basis::UnreadablePolicy { cause: cause.clone() }, state)
        }
        (Rules::Invalid { errors, .. }, _) => {
            (Basis::InvalidPolicy(errors.clone()), done(Conclusion::ActionRequired))
        }
        _ if case.revision.idle => (Basis::Idle, done(Conclusion::ActionRequired)),
        _ if case.needs_gate() => (Basis::Deciding, CheckState::Queued),
        _ => of_rows(case, rows),
    };
    Some(Rollup { name: format!("{ROLLUP_NAME}{}", case.name_suffix()), basis, state })
}

fn of_rows(case: &Case, rows: &[Row]) -> (Basis, CheckState) {
    let state = combined(case.standing.event, rows);
    match case.revision.policy_edit().filter(|edit| edit.blocks() && state.is_green()) {
        Some(edit @ PolicyEdit::Unread { .. }) => {
            (Basis::HarmfulEdit(edit.clone()), CheckState::Completed(Conclusion::Failure))
        }
        Some(edit) => {
            (Basis::HarmfulEdit(edit.clone()), CheckState::Completed(Conclusion::ActionRequired))
        }
        None => (Basis::Rows, state),
    }
}

fn combined(event: Event, rows: &[Row]) -> CheckState {
    let states = || rows.iter().filter(|row| row.required).map(Row::state);
    let withheld = CheckState::Completed(Conclusion::ActionRequired);
    let pending = states().any(|state| !state.is_completed());
    match states().filter(|state| state.is_red()).max_by_key(|state| state.severity()) {
        // A failure waits for the whole picture, except where a queue stands behind it.
        Some(worst) if !pending || worst == withheld || event == Event::MergeGroup => worst,
        _ if pending => CheckState::Running,
        _ => CheckState::Completed(Conclusion::Success),
    }
}
