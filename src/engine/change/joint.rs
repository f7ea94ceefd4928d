//! Judging the jobs of one cell together, from their artifacts.

use itertools::Itertools;

use super::{artifacts, evidence_quota::within_quota, reconciler::ChangeReconciler};
use crate::{
    change::JobCellIndex,
    engine::{Result, error::blocking},
    files::ArtifactFiles,
    github::found,
    judge,
    judge::{CheckOutcome, OutcomeWithEvidence, PartFiles, PriorEvidence},
    model::SubfolderFiles,
    protocol::artifact_name,
};

/// With the worker's back-off, this many failed reconciles take about 17 minutes.
const FAILURES_UNTIL_UNKNOWN: u32 = 10;

impl ChangeReconciler<'_> {
    /// The first of `parts` is of the cell's head.
    pub async fn judge_together(&mut self, parts: &[JobCellIndex]) -> Result<()> {
        let judged = match self.joint_outcome(parts).await {
            Err(error)
                if error.limited_until().is_none()
                    && self.context.lease.failures >= FAILURES_UNTIL_UNKNOWN =>
            {
                CheckOutcome::unreadable(error.to_string()).into()
            }
            judged => judged?,
        };
        let at = self.change.add_joint(parts, &judged, self.context.now());
        self.store_outcome(at, &judged).await
    }

    async fn joint_outcome(&self, parts: &[JobCellIndex]) -> Result<OutcomeWithEvidence> {
        let mut jobs = Vec::new();
        let mut wanted = Vec::new();
        for job in parts.iter().map(|at| &self.change.jobs[at.job]) {
            let (Some(exec_job), Some(run)) = (job.exec_job(), job.state.run()) else { continue };
            let name = artifact_name(&job.dispatch_id, run.attempt);
            let listed = found(self.context.api.artifacts(run.id).await)?.unwrap_or_default();
            wanted.extend(artifacts::newest_named(&listed, &name).cloned());
            jobs.push((exec_job, name));
        }
        let downloads = artifacts::download(self.context, &wanted.iter().collect_vec()).await?;
        let open = move || ArtifactFiles::open(downloads?).map_err(|error| error.to_string());
        let files = match blocking("the judge", open).await? {
            Ok(files) => files,
            Err(cause) => return Ok(CheckOutcome::unreadable(cause).into()),
        };
        let quota = self.context.engine.settings.evidence_bytes;
        let judge = move |files: &ArtifactFiles, prior: &PriorEvidence| {
            let folders =
                jobs.iter().map(|(_, name)| SubfolderFiles { files, folder: name }).collect_vec();
            let parts = jobs.iter().zip(&folders).map(|((job, _), files)| PartFiles { job, files });
            within_quota(judge::joint_result(&parts.collect_vec(), prior), quota)
        };
        self.context.engine.judging.judge(files, || self.prior_evidence(parts[0]), judge).await
    }
}
