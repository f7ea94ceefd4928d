//! Observing what GitHub Actions has done with a change's jobs.

use std::time::Duration;

use itertools::Itertools as _;
use jiff::Timestamp;
use tracing::Instrument as _;

use super::reconciler::{ChangeReconciler, random_job_ids};
use crate::{
    engine::{
        context::WorkContext,
        error::{DeferredErrors, Error, Result},
    },
    github::found,
    job::{AbortReason, JobEvent, JobState, RunRef},
    model::RunId,
};

/// Margin for a difference between GitHub's clock and ours, and for the run of an earlier dispatch.
const LOOK_BACK: Duration = Duration::from_mins(3);
/// Deliveries and the repository's resync report a run's progress, so it is rarely read itself.
const RESYNCS_BETWEEN_READINGS: u32 = 5;

impl ChangeReconciler<'_> {
    pub async fn follow_jobs(&mut self, errors: &mut DeferredErrors) -> Result<()> {
        let unknown_runs = self.context.engine.store.unknown_runs(&self.context.lease.key).await?;
        // A job for a new attempt joins the list, and is followed in its turn.
        let mut index = 0;
        while let Some(job) = self.change.jobs.get(index) {
            let of_job = unknown_runs.iter().filter(|unknown| unknown.dispatch == job.dispatch_id);
            let seen = of_job.map(|unknown| unknown.run).collect();
            let span = tracing::info_span!("job", job = %job.id);
            let step = self.follow(index, seen).instrument(span).await;
            self.defer_failure(index, step, errors).await?;
            index += 1;
        }
        Ok(())
    }

    async fn follow(&mut self, index: usize, mut seen: Vec<RunRef>) -> Result<()> {
        if let JobState::Sent { at, .. } = self.change.jobs[index].state
            && seen.is_empty()
        {
            seen = self.search_for_run(index, at).await?;
        }
        self.apply(index, JobEvent::RunsSeen(seen.clone())).await?;

        let job = &self.change.jobs[index];
        let Some(ours) = job.state.run() else { return Ok(()) };
        if job.is_live() {
            seen.extend(self.read_run(index, ours).await?);
        }
        if seen.iter().any(|run| run.id == ours.id && run.attempt > ours.attempt) {
            self.adopt_next_attempt(index, ours);
        }
        Ok(())
    }

    /// For a dispatch that did not name its run. Only a proof that there is none lets the job be
    /// sent again.
    async fn search_for_run(&mut self, index: usize, sent_at: Timestamp) -> Result<Vec<RunRef>> {
        let WorkContext { engine, api, wake, .. } = self.context;
        let spec = &self.change.jobs[index].spec;
        if !spec.is_identifiable() {
            self.apply(index, JobEvent::NoRunFound { is_ambiguous: true }).await?;
            return Ok(Vec::new());
        }

        let runs = api.dispatched_since(&spec.workflow, sent_at - LOOK_BACK).await?;
        self.apply(index, JobEvent::ApiAnswered).await?;
        let dispatch_id = &self.change.jobs[index].dispatch_id;
        let ours = runs
            .iter()
            .filter(|run| run.dispatch_id().as_ref() == Some(dispatch_id))
            .map(|run| RunRef { id: run.id, attempt: run.attempt() })
            .sorted_by_key(|run| run.id)
            .collect_vec();
        if !ours.is_empty() {
            return Ok(ours);
        }

        if let Some(time) = engine.next_look(sent_at) {
            wake.at(time);
        } else {
            let is_ambiguous = runs.iter().any(|run| run.dispatch_id().is_none());
            self.apply(index, JobEvent::NoRunFound { is_ambiguous }).await?;
        }
        Ok(Vec::new())
    }

    /// Returns the run's latest attempt.
    async fn read_run(&mut self, index: usize, ours: RunRef) -> Result<Option<RunRef>> {
        let WorkContext { engine, api, wake, .. } = self.context;
        let Some(latest) = found(api.run(ours.id).await)? else {
            self.handle_missing_run(index, ours.id).await?;
            return Ok(None);
        };
        let latest_attempt = RunRef { id: latest.id, attempt: latest.attempt() };
        let mut run = latest;
        let mut superseded_at = None;
        if run.attempt() > ours.attempt {
            superseded_at = run.run_started_at;
            run = api.run_attempt(ours.id, ours.attempt).await?;
        }

        let cells = &self.change.jobs[index].cells;
        let has_named_jobs = cells.iter().any(|cell| cell.judging.workflow_job.is_some());
        if run.attempt() == ours.attempt {
            if run.has_started() {
                self.apply(index, JobEvent::RunStarted).await?;
            }
            // A run counts as queued while any of its jobs waits, though others may have ended.
            if run.has_started() || has_named_jobs {
                self.collect(index, &run, superseded_at).await?;
            }
        }
        self.apply(index, JobEvent::ApiAnswered).await?;

        let job = &self.change.jobs[index];
        if job.is_live() {
            // Nothing else tells us when one job of a run has ended.

            let resyncs = if has_named_jobs { 1 } else { RESYNCS_BETWEEN_READINGS };
            wake.at(engine.now() + engine.settings.sweep_interval * resyncs);
        }
        Ok(Some(latest_attempt))
    }

    /// A new run can be missing for a moment. One that stays missing has been deleted.
    async fn handle_missing_run(&mut self, index: usize, run: RunId) -> Result<()> {
        let cause = format!("GitHub does not know run {run}; it may have been deleted");
        let outage = self.change.jobs[index].outage.as_ref();
        if outage.is_none_or(|outage| self.context.engine.next_look(outage.since).is_some()) {
            return Err(Error::Other(cause));
        }
        self.apply(index, JobEvent::Abort(AbortReason::ResultLost { cause })).await
    }

    /// A rerun from the Actions page counts if it is of the job that its checks stand on.
    fn adopt_next_attempt(&mut self, index: usize, run: RunRef) {
        let job = &self.change.jobs[index];
        let is_newest = job.cells.iter().filter(|cell| !cell.share.is_joint()).all(|cell| {
            let attempts = self.change.attempts_at(job.identity_of(cell));
            attempts.last().is_some_and(|newest| newest.job == index)
        });
        if is_newest && !job.is_live() && self.change.is_open {
            let serial = self.change.next_serial();
            let next = job.next_attempt(run, random_job_ids().job, serial, self.context.now());
            self.change.jobs.push(next);
        }
    }
}
