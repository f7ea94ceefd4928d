//! Reconciling one change: read it, plan, act on the difference, report.

mod artifacts;
mod bisect;
mod branch;
mod collect;
mod commands;
mod comment;
mod conclusion;
mod damage;
mod dispatch;
mod effects;
mod evidence_quota;
mod failure;
mod follow;
mod gate;
mod history;
mod joint;
mod keep;
mod line;
mod logs;
mod lost_runner;
mod merge_queue;
mod notices;
mod open_series;
mod policy_edit;
mod preview;
mod read;
mod reconciler;
mod report;
mod reruns;
mod reuse;

use self::reconciler::ChangeReconciler;
use super::{
    context::WorkContext,
    error::{DeferredErrors, Error, Result, without_panic},
};
use crate::{change::LoadedPolicy, job::JobEvent, plan::ChangePlan};

/// Each round of planning can end jobs that others wait for. The rest is left to the next reconcile.
const MAX_ROUNDS: usize = 8;

pub async fn reconcile(context: &WorkContext<'_>) -> Result<()> {
    match without_panic(reconcile_and_report(context)).await {
        Ok(deferred) => deferred.finish(),
        Err(error) => {
            if let Err(error) = failure::report_if_lasting(context, &error).await {
                tracing::warn!(%error, "cannot report the failure");
            }
            Err(error)
        }
    }
}

/// `Ok` once the check runs are up to date, with the errors that did not keep them from that.
async fn reconcile_and_report(context: &WorkContext<'_>) -> Result<DeferredErrors> {
    let mut errors = DeferredErrors::default();
    let Some(mut reconciler) = read::read(context).await? else { return Ok(errors) };
    errors.absorb(reconciler.notice_lost_base().await)?;
    reconciler.follow_jobs(&mut errors).await?;
    errors.absorb(reconciler.reread_policy_edit().await)?;
    if !reconciler.change.needs_gate() {
        errors.absorb(reconciler.take_over_from_queued_pulls().await)?;
    }
    reconciler.gate().await?;
    reconciler.replace_damaged_jobs().await?;
    errors.absorb(reconciler.apply_commands().await)?;
    errors.absorb(reconciler.notice_lost_previews().await)?;
    let plan = reconciler.act(&mut errors).await?;
    reconciler.report(plan, &mut errors).await?;

    if let LoadedPolicy::Unreadable { cause, .. } = &reconciler.change.policy
        && reconciler.change.is_open
    {
        errors.absorb(Err(Error::Other(format!("the policy cannot be read: {cause}"))))?;
    }
    Ok(errors)
}

impl ChangeReconciler<'_> {
    /// Plans and acts until the plan asks for nothing more, and returns that plan.
    async fn act(&mut self, errors: &mut DeferredErrors) -> Result<ChangePlan> {
        let mut plan = self.plan();
        for _ in 0..MAX_ROUNDS {
            let has_asked_for_preview = plan.needs_preview;
            if plan.needs_preview {
                errors.absorb(self.settle_preview().await)?;
                plan = self.plan();
            }
            plan = self.take_over_results(plan, errors).await?;
            self.explain_reruns(&mut plan.start).await?;
            self.ask_for_open_series(&mut plan.start).await?;
            for (index, reason) in plan.abort {
                tracing::info!(job = %self.change.jobs[index].id, ?reason, "aborting a job");
                self.apply(index, JobEvent::Abort(reason)).await?;
            }
            for (index, placement) in plan.changed_placements {
                self.apply(index, JobEvent::PlacementChanged(placement.into())).await?;
            }
            let mut has_failed_to_judge = false;
            for parts in &plan.to_judge {
                let judged = self.judge_together(parts).await;
                has_failed_to_judge |= judged.is_err();
                errors.absorb(judged)?;
            }
            self.change.jobs.extend(plan.start);
            self.advance_jobs(errors).await?;

            plan = self.plan();
            let is_judged = plan.to_judge.is_empty() || has_failed_to_judge;
            // A job that follows from a verdict may need the preview to be chosen first.
            let awaits_preview = plan.needs_preview && !has_asked_for_preview;
            let awaits_reuse = plan.awaits_reuse() && !self.has_failed_to_answer;
            let is_done = plan.start.is_empty() && plan.abort.is_empty() && is_judged;
            if is_done && !awaits_preview && !awaits_reuse {
                self.context.wake.at(plan.wake);
                return Ok(plan);
            }
        }
        self.context.wake.at(self.context.now());
        Ok(plan)
    }
}
