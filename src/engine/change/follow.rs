//! What GitHub Actions has done with our jobs since the last pass.

use std::time::Duration;

use jiff::Timestamp;
use tracing::Instrument as _;

use super::reconciler::ChangeReconciler;
use crate::{
    engine::{Error, Result, context::WorkContext, error::DeferredErrors},
    github::{WorkflowRun, found},
    job::{AbortReason, JobState, RunRef},
    model::RunId,
    plan::job_id,
};

/// For clocks that differ, and for the run of the send before.
const LOOK_BACK: Duration = Duration::from_mins(3);

/// How long a run that GitHub has accepted may take to be listed.
const ACCEPTED_PATIENCE: Duration = Duration::from_mins(10);

/// Deliveries and the repository's sweep report a run's progress, so its own reading can be rare.
const SWEEPS_BETWEEN_READINGS: u32 = 5;

impl ChangeReconciler<'_> {
    pub async fn follow_jobs(&mut self, errors: &mut DeferredErrors) -> Result<()> {
        let sightings = self.task.engine.store.sightings(&self.task.lease.subject).await?;
        // A job for a new attempt joins the list, and is followed in its turn.
        let mut index = 0;
        while let Some(job) = self.change.jobs.get(index) {
            let same_dispatch = |id| {
                self.change
                    .jobs
                    .iter()
                    .any(|other| other.id == id && other.dispatch.id == job.dispatch.id)
            };
            let seen = sightings.iter().filter(|(id, _)| same_dispatch(id.clone()));
            let seen: Vec<RunRef> = seen.map(|(_, run)| *run).collect();
            let span = tracing::info_span!("job", job = %job.id);
            let step = self.follow(index, seen).instrument(span).await;
            errors.absorb(self.note(index, step))?;
            index += 1;
        }
        Ok(())
    }

    async fn follow(&mut self, index: usize, mut seen: Vec<RunRef>) -> Result<()> {
        let job = &self.change.jobs[index];
        if let (JobState::Sent { at, accepted }, true) = (job.phase, seen.is_empty()) {
            seen = self.search(index, at, accepted).await?;
        }
        let job = &mut self.change.jobs[index];
        if let (JobState::Sent { .. } | JobState::Unsent, Some(first)) = (job.phase, seen.first()) {
            tracing::info!(run = %first.id, "found the run by its title");
            (job.phase, job.run) =
                (JobState::AwaitingRunner, Some(RunRef { id: first.id, attempt: 1 }));
        }
        self.cancel_duplicates(index, &seen).await?;
        let job = &self.change.jobs[index];
        let Some(ours) = job.run else { return Ok(()) };
        if job.is_live() {
            seen.extend(self.read_run(index, ours).await?);
        }
        if seen.iter().any(|run| run.id == ours.id && run.attempt > ours.attempt) {
            self.adopt_next_attempt(index);
        }
        Ok(())
    }

    /// Looks for the run of a dispatch that did not name one. Only a proof that there is none
    /// lets the job be sent again.
    async fn search(&mut self, index: usize, at: Timestamp, accepted: bool) -> Result<Vec<RunRef>> {
        let WorkContext { engine, api, wake, .. } = self.task;
        let job = &mut self.change.jobs[index];
        let mut is_ambiguous = !job.dispatch.is_identifiable();
        if !is_ambiguous {
            let runs = api.dispatched_since(&job.dispatch.workflow, at - LOOK_BACK).await?;
            job.trouble = None;
            let ours =
                runs.iter().filter(|run| run.dispatch_id().as_ref() == Some(&job.dispatch.id));
            let mut ours: Vec<RunRef> =
                ours.map(|run| RunRef { id: run.id, attempt: run.attempt() }).collect();
            ours.sort_by_key(|run| run.id);
            if !ours.is_empty() {
                return Ok(ours);
            }
            if let Some(time) = engine.next_look(at) {
                wake.at(time);
                return Ok(ours);
            }
            is_ambiguous = runs.iter().any(|run| run.dispatch_id().is_none());
        }
        let now = engine.now();
        if is_ambiguous || (accepted && now >= at + ACCEPTED_PATIENCE) {
            job.stop(&AbortReason::Unidentified, now);
            job.finish(now);
        } else if accepted {
            wake.at(now + engine.list_lag());
        } else if job.cancel.is_some() {
            job.finish(now);
        } else {
            job.phase = JobState::Unsent;
        }
        Ok(Vec::new())
    }

    async fn cancel_duplicates(&mut self, index: usize, seen: &[RunRef]) -> Result<()> {
        for RunRef { id, .. } in seen {
            let job = &self.change.jobs[index];
            if job.run.map(|run| run.id) != Some(*id) && !job.duplicates.contains(id) {
                tracing::warn!(run = %id, "cancelling a duplicate run");
                self.save().await?;
                self.task.api.cancel(*id, false).await?;
                self.change.jobs[index].duplicates.push(*id);
            }
        }
        Ok(())
    }

    /// Returns the run's latest attempt.
    async fn read_run(&mut self, index: usize, ours: RunRef) -> Result<Option<RunRef>> {
        let WorkContext { engine, api, wake, repo, .. } = self.task;
        let Some(latest) = found(api.run(ours.id).await)? else {
            return self.run_is_gone(index, ours.id).map(|()| None);
        };
        let earlier: Option<WorkflowRun> = match latest.attempt() > ours.attempt {
            true => Some(api.run_attempt(ours.id, ours.attempt).await?),
            false => None,
        };
        let run = earlier.as_ref().unwrap_or(&latest);
        let job = &mut self.change.jobs[index];
        if run.attempt() == ours.attempt && run.has_started() {
            if job.phase == JobState::AwaitingRunner {
                job.phase = JobState::Running { since: engine.now() };
                if let Some(runner) = &job.runner {
                    engine.metrics.job_started(
                        &repo.name,
                        runner,
                        engine.now().duration_since(job.queued_at),
                    );
                }
            }
            let superseded_at = earlier.as_ref().and(latest.run_started_at);
            self.collect(index, run, superseded_at).await?;
        }
        let job = &mut self.change.jobs[index];
        job.trouble = None;
        if job.is_live() {
            // Nothing else tells us when one job of a run has ended.
            let has_named_jobs = job.parts.iter().any(|part| part.workflow_job.is_some());
            let sweeps = if has_named_jobs { 1 } else { SWEEPS_BETWEEN_READINGS };
            wake.at(engine.now() + engine.settings.sweep_interval * sweeps);
        }
        Ok(Some(RunRef { id: latest.id, attempt: latest.attempt() }))
    }

    /// A new run can be missing for a moment. One that stays missing has been deleted.
    fn run_is_gone(&mut self, index: usize, run: RunId) -> Result<()> {
        let (job, engine) = (&mut self.change.jobs[index], self.task.engine);
        let cause = format!("GitHub does not know run {run}; it may have been deleted");
        if job.trouble.as_ref().is_none_or(|trouble| engine.next_look(trouble.since).is_some()) {
            return Err(Error::Other(cause));
        }
        job.stop(&AbortReason::Trouble { cause }, engine.now());
        job.finish(engine.now());
        Ok(())
    }

    /// A rerun from the Actions page counts if it is of the job that its checks stand on.
    fn adopt_next_attempt(&mut self, index: usize) {
        let job = &self.change.jobs[index];
        let stands = job.parts.iter().all(|part| {
            self.change.attempts_at(part).last().is_some_and(|newest| newest.job == index)
        });
        if stands && !job.is_live() && self.change.standing.open {
            let serial = self.change.current_jobs().count() as u32;
            let next = job.next_attempt(job_id(rand::random()), serial, self.task.now());
            self.change.jobs.push(next);
        }
    }
}
