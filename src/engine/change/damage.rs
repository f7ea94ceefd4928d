//! Going on when a stored job or outcome cannot be read. What is lost ends as unknown.

use std::collections::HashMap;

use super::reconciler::{ChangeReconciler, random_job_ids};
use crate::{
    change::JobCellIndex,
    engine::{context::WorkContext, error::Result},
    job::JobEvent,
    judge::CheckOutcome,
    plan::{ChangePlan, replacements_for},
    render::check::shows_outcome,
    store,
};

impl ChangeReconciler<'_> {
    pub async fn replace_damaged_jobs(&mut self) -> Result<()> {
        if self.change.is_open && !self.change.knows_its_cells() {
            return Ok(());
        }
        let WorkContext { api, repo, lease, .. } = self.context;
        for damaged in std::mem::take(&mut self.damaged_jobs) {
            tracing::error!(job = %damaged.id, cause = damaged.cause, "setting a job aside");
            let now = self.context.now();
            let jobs = replacements_for(&damaged, &self.change, now, &mut |_, _| random_job_ids());
            self.change.jobs.extend(jobs);

            let mut tx = self.begin().await?;
            tx.set_job_aside(&damaged.id).await?;
            if let Some(runner) = &damaged.runner {
                tx.line_moved(repo.id, runner, None, &lease.key).await?;
            }
            tx.commit().await?;

            // Nobody will read the run's result. If it cannot be cancelled, its time-out ends it.
            if let Some(run) = damaged.live_run
                && let Err(error) = api.cancel(run, false).await
            {
                tracing::warn!(%run, %error, "cannot cancel the run of a damaged job");
            }
        }
        Ok(())
    }

    /// The outcomes that the plan shows. If one cannot be read, its cell loses its verdict and the
    /// plan is made again.
    pub async fn read_outcomes(
        &mut self,
        plan: &mut ChangePlan,
    ) -> Result<HashMap<JobCellIndex, CheckOutcome>> {
        let mut shown = plan.stale_results.clone();
        shown.extend(
            plan.cells.iter().filter(|cell| shows_outcome(cell)).filter_map(|cell| cell.job),
        );
        shown.retain(|at| self.change.cell(*at).is_judged());

        let mut outcomes = HashMap::new();
        for at in shown {
            match self.context.engine.store.outcome(&self.change.jobs[at.job].id, at.cell).await {
                Err(damage @ store::Error::Unreadable(_)) => {
                    let event = JobEvent::OutcomeLost { cell: at.cell, cause: damage.to_string() };
                    self.apply(at.job, event).await?;
                    *plan = self.plan();
                    self.context.wake.at(self.context.now());
                }
                outcome => _ = outcomes.insert(at, outcome?),
            }
        }
        Ok(outcomes)
    }
}
