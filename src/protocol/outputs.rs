//! Files that one job makes and others get. They travel as artifacts, never through the server.

use serde::{Deserialize, Serialize};

use crate::model::{ArtifactId, CheckId, Digest, DispatchId, Sha, Side};

/// The archive of a job's outputs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedOutputs {
    /// The commit that they were built from. After a merge on the runner, that is the merge.
    pub commit: Sha,
    pub sha256: Digest,
}

/// Outputs that a job puts into one side's checkout before its scripts run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HandedOutputs {
    /// The check that made them.
    pub check: CheckId,
    pub side: Side,
    /// `None` if they were made on this machine.
    pub artifact: Option<ArtifactId>,
    pub packed: PackedOutputs,
    /// They were built from the same files, for another commit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reused: bool,
}

/// The artifact that the job workflow uploads for a check with `outputs`.
pub fn outputs_artifact_name(id: &DispatchId, run_attempt: u32) -> String {
    format!("proofgate-outputs-{id}-{run_attempt}")
}
