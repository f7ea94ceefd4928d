//! A job's life as a state machine. The engine reports what it observes, and performs the effects.
//!
//! ```text
//! Queued ─▶ Unsent ◀─▶ Sent ─▶ AwaitingRunner ─▶ Running ─▶ Done
//! ```
//!
//! An event that does not fit the state changes nothing, as observations can be late or repeated.

use std::time::Duration;

use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    attempt::Job,
    cell::{AbortReason, CellResult, CellShare, JobCell},
    events::{DispatchAnswer, JobEffect, JobEvent},
    pool::{PoolState, RunnerPool},
    reuse::{KeptResult, ResultSource},
    state::{ApiOutage, CancelState, EXACT_PLACES, JobState, RunRef},
};
use crate::{
    model::{RunId, Side},
    protocol::HandedOutputs,
};

/// Dispatches that went unanswered and left no run, before the job is given up.
const MAX_SENDS: u32 = 3;
/// Of the time that a member gets to start a job, with each member that the job has left.
const MAX_DOUBLINGS: u32 = 3;
/// GitHub kills a cancelled job after five minutes, unless it runs `always()`.
const CANCEL_PATIENCE: Duration = Duration::from_mins(6);
/// How long a run that GitHub has accepted may take to be listed.
const ACCEPTED_PATIENCE: Duration = Duration::from_mins(10);
/// How long a dispatch that is forbidden is tried again.
const FORBIDDEN_PATIENCE: Duration = Duration::from_mins(5);
/// A run's events can arrive before its id is stored, so the run is read soon after each request.
const FIRST_LOOK: Duration = Duration::from_secs(3);

impl Job {
    pub fn apply(&mut self, event: JobEvent, now: Timestamp) -> Vec<JobEffect> {
        match (event, self.state) {
            (JobEvent::Tick, _) => return self.next_step(now),
            (JobEvent::LineRead { taken, ahead }, JobState::Queued { .. }) => {
                return self.take_place(self.free_slots(taken), ahead, now);
            }
            (JobEvent::PoolRead { taken, ahead, pool }, JobState::Queued { .. }) => {
                return self.take_place_in_pool(&pool, taken, ahead, now);
            }
            (JobEvent::PlacementChanged(placement), JobState::Queued { .. }) => {
                self.placement = *placement
            }
            // The backlog can wait for an hour, and must not keep a slot from others meanwhile.
            (JobEvent::DispatchDelayed, JobState::Unsent) if self.is_backlog && self.sends == 0 => {
                self.state = JobState::Queued { place: None }
            }
            (JobEvent::Sending, JobState::Unsent) => {
                self.state = JobState::Sent { at: now, accepted: false };
                self.sends += 1;
                self.pickup_by = self.placement.pickup_patience.map(|patience| now + patience);
            }
            (JobEvent::DispatchAnswered(answer), JobState::Sent { at, .. }) => {
                self.take_answer(answer, at, now);
                // A dispatch that had no effect is tried again after the engine's own back-off.
                if self.state != JobState::Unsent {
                    return vec![JobEffect::WakeAt(now + FIRST_LOOK)];
                }
            }
            (JobEvent::RunsSeen(runs), _) => return self.adopt_first(&runs),
            (JobEvent::NoRunFound { is_ambiguous }, JobState::Sent { at, accepted }) => {
                if is_ambiguous || (accepted && now >= at + ACCEPTED_PATIENCE) {
                    self.abort(&AbortReason::Unidentified, now);
                } else if accepted {
                    return vec![JobEffect::SearchAgain];
                } else if self.cancel.is_some() {
                    self.finish(now);
                } else {
                    self.state = JobState::Unsent;
                }
            }
            (JobEvent::DuplicateCancelled(run), _) => self.duplicates.push(run),
            (JobEvent::RunStarted, JobState::AwaitingRunner { run }) => {
                self.state = JobState::Running { run, since: now };
                return vec![JobEffect::RecordWait(now.duration_since(self.queued_at))];
            }
            (JobEvent::CellEnded { cell, result }, _) => {
                self.cells[cell].result.get_or_insert(result);
            }
            (JobEvent::OutputsMade { artifact, packed }, _) => {
                let side = if self.part().is_some() { Side::Base } else { Side::Head };
                let check = self.cells[0].key.check.clone();
                self.outputs =
                    Some(HandedOutputs { check, side, artifact, packed, is_reused: false });
            }
            (JobEvent::PartsJudged { drawn_from, wants, result }, _) => {
                let share = CellShare::Joint { drawn_from, wants };
                self.cells.push(JobCell {
                    share,
                    result: Some(result),
                    is_rerun_requested: false,
                    ..self.cells[0].clone()
                });
            }
            (JobEvent::RunCompleted, JobState::Running { .. }) => self.finish(now),
            (JobEvent::RanLocally { started_at }, JobState::Queued { .. }) => {
                self.state =
                    JobState::Done { run: None, started_at: Some(started_at), finished_at: now };
            }
            (JobEvent::PassReused(pass), JobState::Queued { .. }) => {
                let KeptResult { origin, summary, reliance, outputs, .. } = *pass;
                self.cells[0].result = Some(CellResult::Judged(summary));
                self.outputs = outputs;
                self.source = ResultSource::Reused { origin: origin.into(), reliance };
                self.finish(now);
            }
            (JobEvent::CarriedOver { revision, serial, fingerprint, preview }, _) => {
                self.revision = revision;
                self.serial = serial;
                self.fingerprint = fingerprint;
                self.source = ResultSource::CarriedOver(preview);
            }
            (JobEvent::ReuseKeyVoided { has_tested_other_files }, _) => {
                self.reuse_key = None;
                // Its files were the only link between the job and the revision that carried it over.
                self.cells[0].is_rerun_requested |=
                    has_tested_other_files && self.source.is_taken_over();
            }
            (JobEvent::Abort(reason), _) => self.abort(&reason, now),
            (JobEvent::CancelSent { force }, _) => {
                self.cancel = Some(if force {
                    CancelState::Forced { at: now }
                } else {
                    CancelState::Asked { at: now }
                });
                return vec![JobEffect::WakeAt(now + FIRST_LOOK)];
            }
            (JobEvent::CancelRefused, _) => {
                let since = match self.cancel {
                    Some(CancelState::Refused { since }) => since,
                    _ => now,
                };
                self.cancel = Some(CancelState::Refused { since });
                return vec![JobEffect::WakeAt(now + FIRST_LOOK + now.duration_since(since))];
            }
            (JobEvent::ApiFailed { cause, limited_until }, _) => {
                // A rate limit ends at a known time, so the outage is counted from then.
                let earlier = self.outage.as_ref().map(|outage| outage.since);
                let since = limited_until.or(earlier).unwrap_or(now);
                self.outage = Some(ApiOutage { since, cause });
            }
            (JobEvent::ApiAnswered, _) => self.outage = None,
            (JobEvent::OutcomeLost { cell, cause }, _) => {
                self.cells[cell].result =
                    Some(CellResult::Aborted(AbortReason::ResultLost { cause }));
            }
            _ => {}
        }
        Vec::new()
    }

    fn next_step(&mut self, now: Timestamp) -> Vec<JobEffect> {
        match self.state {
            JobState::Queued { .. } => {
                if let Some(runner) = &self.placement.runner
                    && self.placement.has_line()
                {
                    return vec![JobEffect::ReadLine(runner.clone())];
                }
                self.take_slot(now)
            }
            JobState::Unsent if self.sends >= MAX_SENDS => {
                let cause =
                    format!("GitHub did not answer {MAX_SENDS} dispatches, and started no run");
                self.abort(&AbortReason::ResultLost { cause }, now);
                Vec::new()
            }
            JobState::Unsent => vec![JobEffect::Dispatch],
            JobState::AwaitingRunner { run } | JobState::Running { run, .. } => {
                Vec::from_iter(self.next_cancel_step(run.id, now))
            }
            JobState::Sent { .. } | JobState::Done { .. } => Vec::new(),
        }
    }

    fn free_slots(&self, taken: usize) -> usize {
        self.placement
            .max_parallel
            .map_or(usize::MAX, |slots| (slots as usize).saturating_sub(taken))
    }

    fn take_place_in_pool(
        &mut self,
        pool: &PoolState,
        taken: usize,
        ahead: usize,
        now: Timestamp,
    ) -> Vec<JobEffect> {
        let free = self.free_slots(taken).min(pool.free_slots());
        if ahead < free
            && let Some(member) = pool.best()
        {
            let placement = &mut self.placement;
            placement.runs_on = member.runs_on.clone();
            placement.member = Some(member.id.clone());
            // Where every member is slow, a job must not go round and round.
            let patience = |own: &RunnerPool| {
                own.pickup_timeout.saturating_mul(1 << self.moves.min(MAX_DOUBLINGS))
            };
            placement.pickup_patience =
                if pool.0.len() > 1 { placement.pool.as_ref().map(patience) } else { None };
            return self.take_slot(now);
        }
        let mut effects = self.take_place(free, ahead, now);
        effects.extend(pool.next_opening().map(JobEffect::WakeAt));
        effects
    }

    fn take_place(&mut self, free: usize, ahead: usize, now: Timestamp) -> Vec<JobEffect> {
        if ahead < free {
            return self.take_slot(now);
        }
        self.state = JobState::Queued { place: Some(rounded_place(ahead - free + 1)) };
        vec![JobEffect::WaitInLine]
    }

    fn take_slot(&mut self, now: Timestamp) -> Vec<JobEffect> {
        self.state = JobState::Unsent;
        self.next_step(now)
    }

    fn take_answer(&mut self, answer: DispatchAnswer, sent_at: Timestamp, now: Timestamp) {
        match answer {
            DispatchAnswer::Run(id) => {
                self.state = JobState::AwaitingRunner { run: RunRef { id, attempt: 1 } };
            }
            DispatchAnswer::Accepted => self.state = JobState::Sent { at: sent_at, accepted: true },
            DispatchAnswer::Unclear => {}
            DispatchAnswer::Failed => self.take_back_send(),
            DispatchAnswer::Forbidden { .. } if !self.has_failed_for(FORBIDDEN_PATIENCE, now) => {
                self.take_back_send()
            }
            DispatchAnswer::Refused { message } | DispatchAnswer::Forbidden { message } => {
                self.take_back_send();
                self.abort(&AbortReason::Refused { message }, now);
            }
        }
    }

    fn take_back_send(&mut self) {
        self.state = JobState::Unsent;
        self.sends = self.sends.saturating_sub(1);
    }

    /// A job that lacks a run takes the first. Every other run is a duplicate.
    fn adopt_first(&mut self, runs: &[RunRef]) -> Vec<JobEffect> {
        if let Some(first) = runs.first()
            && matches!(self.state, JobState::Sent { .. } | JobState::Unsent)
        {
            self.state = JobState::AwaitingRunner { run: RunRef { id: first.id, attempt: 1 } };
        }
        let own = self.state.run().map(|run| run.id);
        runs.iter()
            .map(|run| run.id)
            .unique()
            .filter(|run| Some(*run) != own && !self.duplicates.contains(run))
            .map(JobEffect::CancelDuplicate)
            .collect()
    }

    fn next_cancel_step(&mut self, run: RunId, now: Timestamp) -> Option<JobEffect> {
        match self.cancel? {
            CancelState::Wanted => Some(JobEffect::CancelRun { run, force: false }),
            CancelState::Refused { since } => {
                Some(JobEffect::CancelRun { run, force: now >= since + CANCEL_PATIENCE })
            }
            CancelState::Asked { at } | CancelState::Forced { at }
                if now < at + CANCEL_PATIENCE =>
            {
                Some(JobEffect::WakeAt(at + CANCEL_PATIENCE))
            }
            CancelState::Asked { .. } => Some(JobEffect::CancelRun { run, force: true }),
            // The run outlives even a forced cancellation. Its slot is given back.
            CancelState::Forced { .. } => {
                self.finish(now);
                None
            }
        }
    }

    fn abort(&mut self, reason: &AbortReason, now: Timestamp) {
        for cell in &mut self.cells {
            cell.result.get_or_insert_with(|| CellResult::Aborted(reason.clone()));
        }
        let is_out_of_reach =
            matches!(reason, AbortReason::Unidentified | AbortReason::ResultLost { .. });
        match self.state {
            JobState::Done { .. } => {}
            JobState::Queued { .. } | JobState::Unsent => self.finish(now),
            _ if is_out_of_reach => self.finish(now),
            _ => _ = self.cancel.get_or_insert(CancelState::Wanted),
        }
    }

    fn finish(&mut self, now: Timestamp) {
        self.state = JobState::Done {
            run: self.state.run(),
            started_at: self.state.started_at(),
            finished_at: now,
        };
        self.outage = None;
    }
}

fn rounded_place(place: usize) -> usize {
    let steps = [101, 11, EXACT_PLACES + 1];
    steps.into_iter().find(|step| place >= *step).unwrap_or(place)
}
