//! Where a runner without `proofgate` gets it. The job workflow reads this, and `exec` ignores it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ExecJob;
use crate::model::Digest;

/// In the artifact of a job that never started: why the workflow could not get or run `proofgate`.
pub const SETUP_LOG: &str = "setup.log";

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct BuildDownload {
    pub url: String,
    pub sha256: Digest,
}

/// By the name of a runner's platform.
pub type BuildDownloads = BTreeMap<&'static str, BuildDownload>;

/// The whole `job` input. The builds travel in it, as a committed workflow refuses a new input.
#[derive(Debug, Serialize)]
pub struct DispatchedJob<'a> {
    #[serde(flatten)]
    pub job: ExecJob,
    pub builds: &'a BuildDownloads,
}
