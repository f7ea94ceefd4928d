//! The state machine: for a state and an event, the next state and the effects.

use jiff::{SignedDuration, Timestamp};
use proofgate::internals::{
    job::{
        AbortReason, CancelState, CellResult, DispatchAnswer, Job, JobEffect, JobEvent, JobState,
        RunRef,
    },
    model::{RunId, RunnerId, Verdict},
};

use crate::{
    plan::{PULL_REQUEST, RUN, judged, started},
    support::MINUTE,
};

const START: Timestamp = Timestamp::UNIX_EPOCH;
const NOW: Timestamp = Timestamp::constant(60, 0);
const SOON: JobEffect = JobEffect::WakeAt(Timestamp::constant(63, 0));

const QUEUED: JobState = JobState::Queued { place: None };
const UNSENT: JobState = JobState::Unsent;
const SENT: JobState = JobState::Sent { at: START, accepted: false };
const ACCEPTED: JobState = JobState::Sent { at: START, accepted: true };
const AWAITING: JobState = JobState::AwaitingRunner { run: RUN };
const RUNNING: JobState = JobState::Running { run: RUN, since: START };
const NEVER_RAN: JobState = JobState::Done { run: None, started_at: None, finished_at: NOW };
const RAN: JobState = JobState::Done { run: Some(RUN), started_at: Some(START), finished_at: NOW };

/// On a runner with two slots.
fn job_in(state: JobState) -> Job {
    let mut job = started(PULL_REQUEST).jobs.remove(0);
    job.placement.max_parallel = Some(2);
    Job { state, ..job }
}

fn lost() -> AbortReason {
    AbortReason::ResultLost { cause: "gone".into() }
}

#[test]
fn each_event_moves_a_job_on() {
    use JobEffect::*;
    use JobEvent::*;
    let other = RunRef { id: RunId(8), attempt: 1 };
    let refused = DispatchAnswer::Refused { message: String::new() };
    let waited = RecordWait(SignedDuration::from_mins(1));
    for (state, event, next, effects) in [
        (QUEUED, Tick, QUEUED, vec![ReadLine(RunnerId::new("hosted"))]),
        (QUEUED, LineRead { taken: 1, ahead: 0 }, UNSENT, vec![Dispatch]),
        (
            QUEUED,
            LineRead { taken: 1, ahead: 1 },
            JobState::Queued { place: Some(1) },
            vec![WaitInLine],
        ),
        (
            QUEUED,
            LineRead { taken: 5, ahead: 2 },
            JobState::Queued { place: Some(3) },
            vec![WaitInLine],
        ),
        (UNSENT, Tick, UNSENT, vec![Dispatch]),
        (UNSENT, Sending, JobState::Sent { at: NOW, accepted: false }, vec![]),
        (SENT, Tick, SENT, vec![]),
        (SENT, DispatchAnswered(DispatchAnswer::Run(RUN.id)), AWAITING, vec![SOON]),
        (SENT, DispatchAnswered(DispatchAnswer::Accepted), ACCEPTED, vec![SOON]),
        (SENT, DispatchAnswered(DispatchAnswer::Unclear), SENT, vec![SOON]),
        (SENT, DispatchAnswered(DispatchAnswer::Failed), UNSENT, vec![]),
        (
            SENT,
            DispatchAnswered(DispatchAnswer::Forbidden { message: String::new() }),
            UNSENT,
            vec![],
        ),
        (
            QUEUED,
            LineRead { taken: 2, ahead: 49 },
            JobState::Queued { place: Some(11) },
            vec![WaitInLine],
        ),
        (AWAITING, CancelRefused, AWAITING, vec![SOON]),
        (SENT, DispatchAnswered(refused), NEVER_RAN, vec![SOON]),
        (SENT, RunsSeen(vec![RUN, other]), AWAITING, vec![CancelDuplicate(other.id)]),
        (UNSENT, RunsSeen(vec![RUN]), AWAITING, vec![]),
        (RAN, RunsSeen(vec![RUN, other, other]), RAN, vec![CancelDuplicate(other.id)]),
        (SENT, NoRunFound { is_ambiguous: false }, UNSENT, vec![]),
        (SENT, NoRunFound { is_ambiguous: true }, NEVER_RAN, vec![]),
        (ACCEPTED, NoRunFound { is_ambiguous: false }, ACCEPTED, vec![SearchAgain]),
        (AWAITING, RunStarted, JobState::Running { run: RUN, since: NOW }, vec![waited]),
        (RUNNING, RunCompleted, RAN, vec![]),
        (QUEUED, Abort(AbortReason::Obsolete), NEVER_RAN, vec![]),
        (SENT, Abort(AbortReason::Obsolete), SENT, vec![]),
        (RUNNING, Abort(AbortReason::Timeout), RUNNING, vec![]),
        (RUNNING, Abort(lost()), RAN, vec![]),
    ] {
        let mut job = job_in(state);
        let answer = job.apply(event.clone(), NOW);
        assert_eq!((job.state, answer), (next, effects), "{state:?} on {event:?}");
    }
}

#[test]
fn a_late_or_repeated_event_changes_nothing() {
    use JobEvent::*;
    let events = [
        Sending,
        LineRead { taken: 0, ahead: 0 },
        DispatchAnswered(DispatchAnswer::Failed),
        NoRunFound { is_ambiguous: true },
        RunsSeen(vec![RUN]),
        RunStarted,
    ];
    for (state, event) in itertools::iproduct!([RUNNING, RAN], events) {
        let mut job = job_in(state);
        assert_eq!(job.apply(event.clone(), NOW), []);
        assert_eq!(job, job_in(state), "{event:?}");
    }
}

#[test]
fn only_the_backlog_gives_its_slot_back_while_it_waits_for_a_rate_limit() {
    for (is_backlog, next) in [(true, QUEUED), (false, UNSENT)] {
        let mut job = Job { is_backlog, ..job_in(UNSENT) };
        job.apply(JobEvent::DispatchDelayed, NOW);
        assert_eq!(job.state, next);
    }
}

#[test]
fn a_cells_first_result_stands_unless_its_outcome_is_lost() {
    let mut job = job_in(RUNNING);
    for verdict in [Verdict::Fail, Verdict::Pass] {
        job.apply(JobEvent::CellEnded { cell: 0, result: judged(verdict).unwrap() }, NOW);
    }
    job.apply(JobEvent::Abort(AbortReason::Timeout), NOW);
    assert_eq!(job.cells[0].result, judged(Verdict::Fail));

    job.apply(JobEvent::OutcomeLost { cell: 0, cause: "gone".into() }, NOW);
    assert_eq!(job.cells[0].result, Some(CellResult::Aborted(lost())));
}

#[test]
fn three_dispatches_without_a_run_end_the_job_and_failed_ones_do_not_count() {
    let mut job = job_in(UNSENT);
    let failed = JobEvent::DispatchAnswered(DispatchAnswer::Failed);
    let no_run = JobEvent::NoRunFound { is_ambiguous: false };
    for answer in [&failed, &no_run, &failed, &no_run, &no_run] {
        assert_eq!(job.apply(JobEvent::Tick, NOW), [JobEffect::Dispatch]);
        job.apply(JobEvent::Sending, NOW);
        job.apply(answer.clone(), NOW);
    }
    assert_eq!(job.apply(JobEvent::Tick, NOW), []);
    assert_eq!(job.state, NEVER_RAN);
    assert!(matches!(
        job.cells[0].result,
        Some(CellResult::Aborted(AbortReason::ResultLost { .. }))
    ));
}

#[test]
fn a_run_that_ignores_its_cancellation_is_forced_and_then_given_up() {
    let mut job = job_in(RUNNING);
    job.apply(JobEvent::Abort(AbortReason::Obsolete), START);
    assert_eq!(job.cancel, Some(CancelState::Wanted));

    let mut now = START;
    for force in [false, true] {
        assert_eq!(job.apply(JobEvent::Tick, now), [JobEffect::CancelRun { run: RUN.id, force }]);
        job.apply(JobEvent::CancelSent { force }, now);
        now += 6 * MINUTE;
        assert_eq!(job.apply(JobEvent::Tick, now - MINUTE), [JobEffect::WakeAt(now)]);
    }
    assert_eq!(job.apply(JobEvent::Tick, now), []);
    assert_eq!(job.state.finished_at(), Some(now));
}

#[test]
fn an_outage_is_counted_from_its_first_failure_or_from_the_end_of_a_rate_limit() {
    let failed = |limited_until| JobEvent::ApiFailed { cause: "gone".into(), limited_until };
    let mut job = job_in(RUNNING);
    let usual = job.deadline();
    for (event, now, deadline) in [
        (failed(None), START, Some((START + 30 * MINUTE, lost()))),
        (failed(None), NOW, Some((START + 30 * MINUTE, lost()))),
        (failed(Some(NOW + 9 * MINUTE)), NOW, Some((NOW + 39 * MINUTE, lost()))),
        (JobEvent::ApiAnswered, NOW, usual),
    ] {
        job.apply(event.clone(), now);
        assert_eq!(job.deadline(), deadline, "{event:?}");
    }
}
