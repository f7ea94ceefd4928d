//! Bringing one change to its wanted state: read it, plan, apply the difference, report.

mod artifacts;
mod bound;
mod branch;
mod collect;
mod commands;
mod comment;
mod conclusion;
mod dispatch;
mod follow;
mod gate;
mod history;
mod merge_queue;
mod pass;
mod policy_edit;
mod read;
mod report;

use pass::Pass;

use super::{Error, Result, error::Setbacks, task::Task};
use crate::plan::{Change, Plan, Rules, Stop, plan};

/// Each round of planning can end jobs that others wait for. The rest is left to the next pass.
const MAX_ROUNDS: usize = 8;

pub async fn reconcile(task: &Task<'_>, change: &Change) -> Result<()> {
    let Some(mut pass) = read::read(task, change).await? else { return Ok(()) };
    let mut setbacks = Setbacks::default();
    setbacks.absorb(pass.notice_lost_base().await)?;
    pass.follow_jobs(&mut setbacks).await?;
    setbacks.absorb(pass.reread_policy_edit().await)?;
    pass.gate().await?;
    setbacks.absorb(pass.obey_commands().await)?;
    let plan = pass.apply(&mut setbacks).await?;
    pass.report(&plan, &mut setbacks).await?;
    if let (Rules::Unreadable { cause, .. }, true) = (&pass.case.rules, pass.case.standing.open) {
        return Err(Error::Other(format!("the policy cannot be read: {cause}")));
    }
    setbacks.finish()
}

impl Pass<'_> {
    fn plan(&self) -> Plan {
        plan(&self.case, self.task.now(), &mut rand::random)
    }

    /// Plans and acts until the plan asks for nothing more, and returns that plan.
    async fn apply(&mut self, setbacks: &mut Setbacks) -> Result<Plan> {
        let mut plan = self.plan();
        for _ in 0..MAX_ROUNDS {
            if plan.needs_preview {
                setbacks.absorb(self.settle_preview().await)?;
                plan = self.plan();
            }
            for (index, stop) in &plan.stop {
                let (job, now) = (&mut self.case.jobs[*index], self.task.now());
                tracing::info!(job = %job.id, ?stop, "stopping a job");
                job.stop(stop, now);
                if matches!(stop, Stop::Trouble { .. }) {
                    job.finish(now);
                }
            }
            for mut job in plan.start {
                self.offer_baselines(&mut job).await?;
                self.case.jobs.push(job);
            }
            self.drive_jobs(setbacks).await?;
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
