//! Telling a job what has happened, and performing the effects that it answers with.

use tracing::Instrument as _;

use super::reconciler::ChangeReconciler;
use crate::{
    engine::{
        context::WorkContext,
        error::{DeferredErrors, Error, Result},
    },
    job::{JobEffect, JobEvent},
    model::RunnerId,
};

/// A job in line is woken by the one that frees a slot, so it need rarely look for itself.
const RESYNCS_BETWEEN_LOOKS_AT_THE_LINE: u32 = 30;

impl ChangeReconciler<'_> {
    /// Takes each live job as far as it can go now.
    pub async fn advance_jobs(&mut self, errors: &mut DeferredErrors) -> Result<()> {
        for index in 0..self.change.jobs.len() {
            let job = &self.change.jobs[index];
            if !job.is_live() || self.failed_jobs.contains(&job.id) {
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

    async fn perform_all(&mut self, index: usize, effects: Vec<JobEffect>) -> Result<()> {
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
                api.cancel(run, force).await?;
                self.apply(index, JobEvent::CancelSent { force }).await?;
            }
            JobEffect::CancelDuplicate(run) => {
                tracing::warn!(%run, "cancelling a duplicate run");
                self.save().await?;
                api.cancel(run, false).await?;
                self.apply(index, JobEvent::DuplicateCancelled(run)).await?;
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

    /// The slots are counted and taken in one transaction, so no two jobs get the same one.
    async fn read_line(&mut self, index: usize, runner: &RunnerId) -> Result<()> {
        let mut tx = self.begin().await?;
        let line = tx.line(self.context.repo.id, runner).await?;
        let job = &mut self.change.jobs[index];
        let ahead = line.waiting.iter().take_while(|id| **id != job.id).count();
        let effects =
            job.apply(JobEvent::LineRead { taken: line.taken, ahead }, self.context.now());
        self.write(&mut tx).await?;
        tx.commit().await?;
        self.perform_all(index, effects).await
    }
}
