//! Telling a job what has happened, and performing the effects that it answers with.

use tracing::Instrument as _;

use super::reconciler::ChangeReconciler;
use crate::{
    engine::{
        context::WorkContext,
        error::{DeferredErrors, Error, Result},
    },
    job::{JobEffect, JobEvent, JobState},
};

/// A job in line is woken by the one that frees a slot, so it need rarely look for itself.
const RESYNCS_BETWEEN_LOOKS_AT_THE_LINE: u32 = 30;

impl ChangeReconciler<'_> {
    /// Takes each live job as far as it can go now.
    pub async fn advance_jobs(&mut self, errors: &mut DeferredErrors) -> Result<()> {
        self.lines_read.clear();
        for index in 0..self.change.jobs.len() {
            let job = &self.change.jobs[index];
            if !job.is_live() || self.failed_jobs.contains(&job.id) {
                continue;
            }
            // A job that could not be dispatched now takes no slot.
            if matches!(job.state, JobState::Queued { .. } | JobState::Unsent)
                && let Err(limit) = self.api_to_dispatch(job).require_room_to_create()
            {
                self.apply(index, JobEvent::DispatchDelayed).await?;
                errors.absorb(Err(limit.into()))?;
                continue;
            }
            let span = tracing::info_span!("job", job = %job.id);
            let step = self.apply(index, JobEvent::Tick).instrument(span).await;
            self.defer_failure(index, step, errors).await?;
        }
        self.save().await
    }

    pub async fn apply(&mut self, index: usize, event: JobEvent) -> Result<()> {
        let effects = self.change.jobs[index].apply(event, self.context.now());
        self.perform_all(index, effects).await
    }

    /// A job's failed step holds up no other job. It counts towards the job's own deadline.
    pub async fn defer_failure(
        &mut self,
        index: usize,
        step: Result<()>,
        errors: &mut DeferredErrors,
    ) -> Result<()> {
        if let Err(error) = &step
            && !matches!(error, Error::Store(_))
        {
            self.failed_jobs.insert(self.change.jobs[index].id.clone());
            let event = JobEvent::ApiFailed {
                cause: error.to_string(),
                limited_until: error.limited_until(),
            };
            self.apply(index, event).await?;
        }
        errors.absorb(step)
    }

    pub(super) async fn perform_all(
        &mut self,
        index: usize,
        effects: Vec<JobEffect>,
    ) -> Result<()> {
        for effect in effects {
            Box::pin(self.perform(index, effect)).await?;
        }
        Ok(())
    }

    async fn perform(&mut self, index: usize, effect: JobEffect) -> Result<()> {
        let WorkContext { engine, api, wake, repo, .. } = self.context;
        match effect {
            JobEffect::ReadLine(runner) => self.read_line(index, &runner).await?,
            JobEffect::WaitInLine => {
                wake.at(engine.now()
                    + engine.settings.sweep_interval * RESYNCS_BETWEEN_LOOKS_AT_THE_LINE);
            }
            JobEffect::Dispatch => self.dispatch(index).await?,
            JobEffect::SearchAgain => wake.at(engine.now() + engine.list_lag()),
            JobEffect::CancelRun { run, force } => {
                self.save().await?;
                // If even a forced cancellation is refused, the job is given up in its time.
                let is_sent = api.cancel(run, force).await? || force;
                let event =
                    if is_sent { JobEvent::CancelSent { force } } else { JobEvent::CancelRefused };
                self.apply(index, event).await?;
            }
            JobEffect::CancelDuplicate(run) => {
                tracing::warn!(%run, "cancelling a duplicate run");
                self.save().await?;
                if api.cancel(run, false).await? {
                    self.apply(index, JobEvent::DuplicateCancelled(run)).await?;
                } else {
                    wake.at(engine.now() + engine.list_lag());
                }
            }
            JobEffect::RecordWait(waited) => {
                if let Some(runner) = &self.change.jobs[index].placement.runner {
                    engine.metrics.job_started(&repo.name, runner, waited);
                }
            }
            JobEffect::WakeAt(time) => wake.at(time),
        }
        Ok(())
    }
}
