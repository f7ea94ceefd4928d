//! What we ask of GitHub Actions: a slot, a dispatch, a cancellation.

use std::time::Duration;

use itertools::Itertools as _;
use tracing::Instrument as _;

use super::reconciler::ChangeReconciler;
use crate::{
    engine::{Result, context::WorkContext, error::DeferredErrors},
    github,
    github::QuotaPriority,
    job::{AbortReason, CancelState, Job, JobState, JobWork, RunRef},
    model::CheckKind,
    protocol::StoredBaseline,
    store::BaselineKey,
};

/// Sends that went unanswered and left no run, before the job is given up.
const MAX_SENDS: u32 = 3;

/// GitHub kills a cancelled job after five minutes, unless it runs `always()`.
const CANCEL_PATIENCE: Duration = Duration::from_mins(6);

/// A run's events can arrive before its id is stored, so it is read once soon after the dispatch.
const FIRST_LOOK: Duration = Duration::from_secs(3);

/// Of the 65,535 characters that all inputs may have.
const BASELINE_BUDGET: usize = 24_000;

impl ChangeReconciler<'_> {
    pub async fn drive_jobs(&mut self, errors: &mut DeferredErrors) -> Result<()> {
        for index in 0..self.change.jobs.len() {
            let job = &self.change.jobs[index];
            if job.is_live() && !self.failed_jobs.contains(&job.id) {
                let span = tracing::info_span!("job", job = %job.id);
                let step = self.drive(index).instrument(span).await;
                errors.absorb(self.note(index, step))?;
            }
        }
        self.save().await
    }

    async fn drive(&mut self, index: usize) -> Result<()> {
        if matches!(self.change.jobs[index].phase, JobState::Queued { .. }) {
            self.take_slot(index).await?;
        }
        if self.change.jobs[index].phase == JobState::Unsent {
            self.send(index).await?;
        }
        self.cancel(index).await
    }

    async fn take_slot(&mut self, index: usize) -> Result<()> {
        let job = &mut self.change.jobs[index];
        let (Some(runner), Some(slots)) = (job.runner.clone(), job.max_parallel) else {
            job.phase = JobState::Unsent;
            return Ok(());
        };
        let mut tx = self.begin().await?;
        let line = tx.line(self.task.repo.id, &runner).await?;
        let job = &mut self.change.jobs[index];
        let ahead = line.waiting.iter().take_while(|id| **id != job.id).count();
        job.phase = match ahead.checked_sub((slots as usize).saturating_sub(line.taken)) {
            None => JobState::Unsent,
            Some(ahead) => JobState::Queued { place: Some(ahead + 1) },
        };
        if job.phase != JobState::Unsent {
            self.task.wake.at(self.task.now() + self.task.engine.settings.sweep_interval * 30);
        }
        self.write(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    async fn send(&mut self, index: usize) -> Result<()> {
        let task = self.task;
        let dispatch = self.change.jobs[index].dispatch.clone();
        let git_ref = match &dispatch.git_ref {
            Some(git_ref) => git_ref.clone(),
            None => task.default_branch().await?.to_string(),
        };
        let (job, at) = (&mut self.change.jobs[index], task.now());
        if job.sends >= MAX_SENDS {
            let cause = format!("GitHub did not answer {MAX_SENDS} dispatches, and started no run");
            job.stop(&AbortReason::Trouble { cause }, at);
            return Ok(());
        }
        job.phase = JobState::Sent { at, accepted: false };
        job.sends += 1;
        self.save().await?;

        let api = task.api.paced(QuotaPriority::Normal);
        let sent = api.dispatch(&dispatch.workflow, &git_ref, &dispatch.inputs()).await;
        let (job, now) = (&mut self.change.jobs[index], task.now());
        task.wake.at(now + FIRST_LOOK);
        match sent {
            Ok(Some(id)) => {
                tracing::info!(run = %id, workflow = dispatch.workflow, "dispatched");
                (job.phase, job.run) = (JobState::AwaitingRunner, Some(RunRef { id, attempt: 1 }));
            }
            Ok(None) => job.phase = JobState::Sent { at, accepted: true },
            Err(error) if error.may_have_had_effect() => {
                tracing::warn!(%error, "a dispatch went unanswered")
            }
            Err(error) => {
                (job.phase, job.sends) = (JobState::Unsent, job.sends - 1);
                match &error {
                    github::Error::Refused { message, .. } if error.is_final() => {
                        job.stop(&AbortReason::Refused { message: message.clone() }, now);
                    }
                    _ => return Err(error.into()),
                }
            }
        }
        job.trouble = None;
        self.save().await
    }

    async fn cancel(&mut self, index: usize) -> Result<()> {
        let WorkContext { api, wake, .. } = self.task;
        let (job, now) = (&mut self.change.jobs[index], self.task.now());
        let (Some(cancel), Some(run), true) = (job.cancel, job.run, job.is_live()) else {
            return Ok(());
        };
        let (next, force) = match cancel {
            CancelState::Asked { at } | CancelState::Forced { at }
                if now < at + CANCEL_PATIENCE =>
            {
                wake.at(at + CANCEL_PATIENCE);
                return Ok(());
            }
            CancelState::Wanted => (CancelState::Asked { at: now }, false),
            CancelState::Asked { .. } => (CancelState::Forced { at: now }, true),
            CancelState::Forced { .. } => {
                tracing::warn!(run = %run.id, "the run outlives its cancellation; its slot is given back");
                job.finish(now);
                return Ok(());
            }
        };
        self.save().await?;
        api.cancel(run.id, force).await?;
        self.change.jobs[index].cancel = Some(next);
        wake.at(now + FIRST_LOOK);
        Ok(())
    }

    /// Tells a new job what failed on the base, so that a failure that is new spares it the base's run.
    pub async fn offer_baselines(&self, job: &mut Job) -> Result<()> {
        let definition = job.dispatch.baseline_key();
        let JobWork::Exec { job: sent, .. } = &mut job.dispatch.payload else { return Ok(()) };
        let (CheckKind::Tests { .. }, Some(commit), Some(definition)) =
            (&sent.judge, &sent.base, &definition)
        else {
            return Ok(());
        };
        // A rerun measures the base afresh: the stored run may have been a fluke.
        let is_rerun = !self.change.attempts_at(&job.parts[0]).is_empty();
        if is_rerun {
            return Ok(());
        }
        let key = BaselineKey { repo: self.task.repo.id, commit, definition };
        let mut room = BASELINE_BUDGET;
        for (machine, run) in self.task.engine.store.baselines(key).await? {
            let failing: Vec<String> = run.failing().dedup().map(Into::into).collect();
            let size =
                machine.as_str().len() + failing.iter().map(|name| name.len() + 8).sum::<usize>();
            if let Some(left) = room.checked_sub(size + 32) {
                room = left;
                sent.stored_baselines.push(StoredBaseline { machine, failing });
            }
        }
        Ok(())
    }
}
