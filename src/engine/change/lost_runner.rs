//! Telling a lost runner from a failure and from a person's cancellation.
//!
//! GitHub concludes such a job as `failure` or as `cancelled`. Only the job's annotations and its
//! unfinished steps show that its machine went away.

use itertools::Itertools;

use super::{artifacts, conclusion::jobs_of, reconciler::ChangeReconciler};
use crate::{
    change::JobCellIndex,
    engine::Result,
    github::{RunConclusion, RunJob, WorkflowRun, found},
    protocol::artifact_name,
};

/// What GitHub and the runner write into such a job's annotations.
const SIGNS: [&str; 3] = [
    "lost communication with the server",
    "received a shutdown signal",
    "was not acquired by runner",
];
/// Of a large matrix with failures, the annotations of only so many jobs are read.
const MAX_JOBS_ASKED: usize = 10;

impl ChangeReconciler<'_> {
    /// False if any of the cell's jobs has really failed, or if `exec` has saved a result.
    pub async fn has_lost_its_runner(
        &self,
        at: JobCellIndex,
        run: &WorkflowRun,
        run_jobs: &[RunJob],
    ) -> Result<bool> {
        let own = jobs_of(self.change.cell(at), run_jobs);
        let concluded = |conclusion| {
            own.iter().copied().filter(|job| job.conclusion == Some(conclusion)).collect_vec()
        };
        let failed = concluded(RunConclusion::Failure);
        if failed.is_empty() {
            // Its siblings are cancelled with it, so one lost job explains them all.
            for job in concluded(RunConclusion::Cancelled).into_iter().take(MAX_JOBS_ASKED) {
                if self.is_said_to_be_lost(job).await? {
                    return Ok(true);
                }
            }
            return Ok(false);
        }
        if failed.len() > MAX_JOBS_ASKED {
            return Ok(false);
        }
        for job in failed {
            if !has_stopped_midway(job) && !self.is_said_to_be_lost(job).await? {
                return Ok(false);
            }
        }
        let job = &self.change.jobs[at.job];
        if job.spec.scripts().is_none() {
            return Ok(true);
        }
        let listed = self.context.api.artifacts(run.id).await?;
        Ok(artifacts::newest_named(&listed, &artifact_name(&job.dispatch_id, run.attempt()))
            .is_none())
    }

    async fn is_said_to_be_lost(&self, job: &RunJob) -> Result<bool> {
        let messages =
            found(self.context.api.annotation_messages(job.id).await)?.unwrap_or_default();
        let is_sign =
            |message: &String| SIGNS.iter().any(|sign| message.to_lowercase().contains(sign));
        Ok(messages.iter().any(is_sign))
    }
}

/// The job has failed, though none of its steps has, and one of them never ended.
fn has_stopped_midway(job: &RunJob) -> bool {
    let conclusions = || job.steps.iter().map(|step| step.conclusion);
    conclusions().contains(&None) && !conclusions().contains(&Some(RunConclusion::Failure))
}
