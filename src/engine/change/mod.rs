//! Bringing one change to its wanted state: read it, plan, apply the difference, report.

mod artifacts;
mod branch;
mod collect;
mod commands;
mod comment;
mod conclusion;
mod dispatch;
mod evidence_quota;
mod follow;
mod gate;
mod history;
mod merge_queue;
mod policy_edit;
mod read;
mod reconciler;
mod report;

use reconciler::ChangeReconciler;

use super::{Error, Result, context::WorkContext, error::DeferredErrors};
use crate::{
    change::LoadedPolicy,
    job::AbortReason,
    plan::{ChangePlan, plan},
    queue::Change,
};

/// Each round of planning can end jobs that others wait for. The rest is left to the next pass.
const MAX_ROUNDS: usize = 8;

pub async fn reconcile(task: &WorkContext<'_>, key: &Change) -> Result<()> {
    let Some(mut pass) = read::read(task, key).await? else { return Ok(()) };
    let mut errors = DeferredErrors::default();
    errors.absorb(pass.notice_lost_base().await)?;
    pass.follow_jobs(&mut errors).await?;
    errors.absorb(pass.reread_policy_edit().await)?;
    pass.gate().await?;
    errors.absorb(pass.apply_commands().await)?;
    let plan = pass.apply(&mut errors).await?;
    pass.report(&plan, &mut errors).await?;
    if let (LoadedPolicy::Unreadable { cause, .. }, true) =
        (&pass.change.policy, pass.change.standing.open)
    {
        return Err(Error::Other(format!("the policy cannot be read: {cause}")));
    }
    errors.finish()
}

impl ChangeReconciler<'_> {
    fn plan(&self) -> ChangePlan {
        plan(&self.change, self.task.now(), &mut rand::random)
    }

    /// Plans and acts until the plan asks for nothing more, and returns that plan.
    async fn apply(&mut self, errors: &mut DeferredErrors) -> Result<ChangePlan> {
        let mut plan = self.plan();
        for _ in 0..MAX_ROUNDS {
            if plan.needs_preview {
                errors.absorb(self.settle_preview().await)?;
                plan = self.plan();
            }
            for (index, stop) in &plan.stop {
                let (job, now) = (&mut self.change.jobs[*index], self.task.now());
                tracing::info!(job = %job.id, ?stop, "stopping a job");
                job.stop(stop, now);
                if matches!(stop, AbortReason::Trouble { .. }) {
                    job.finish(now);
                }
            }
            for mut job in plan.start {
                self.offer_baselines(&mut job).await?;
                self.change.jobs.push(job);
            }
            self.drive_jobs(errors).await?;
            plan = self.plan();
            if plan.start.is_empty() && plan.stop.is_empty() {
                self.task.wake.at(plan.wake);
                return Ok(plan);
            }
        }
        self.task.wake.at(self.task.now());
        Ok(plan)
    }
}
