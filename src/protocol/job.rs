//! The `job` input of the job workflow.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{
    CheckId, CheckKind, CheckScripts, DispatchId, EventName, MachineName, PrNumber, RunScripts, Sha,
};

/// The newest version that this build knows. It is raised only for a change that an older `exec`
/// must not ignore. New fields get a default.
pub const VERSION: u32 = 2;

/// The oldest version that can express a job, so that older runners take every job that they can do.
pub fn version_for(scripts: &CheckScripts) -> u32 {
    match scripts.run {
        RunScripts::One(_) => 1,
        RunScripts::Several(_) => 2,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExecJob {
    pub version: u32,
    pub id: DispatchId,
    pub check: CheckId,
    pub event: EventName,
    #[serde(default)]
    pub pr: Option<PrNumber>,
    /// The commit to compare with. Without one, only the head runs.
    pub base: Option<Sha>,
    /// The commit to test: the head itself, or its merge preview.
    pub head: Sha,
    pub scripts: CheckScripts,
    pub judge: CheckKind,
    /// The time limit of the whole job. `exec` stops by itself and saves what it has.
    pub timeout_seconds: u64,
    /// The workflow's `timeout-minutes`, which is a little longer than our own limit.
    pub runner_timeout_minutes: u64,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub inputs: BTreeMap<String, String>,
    #[serde(default)]
    pub matrix: BTreeMap<String, String>,
    #[serde(default)]
    pub flags: BTreeMap<String, bool>,
    /// Results for `base` that the server holds. On one of their machines, a failure that the
    /// result lacks spares the base.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stored_baselines: Vec<StoredBaseline>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredBaseline {
    pub machine: MachineName,
    /// The base's failing tests.
    #[serde(default)]
    pub failing: Vec<String>,
}

/// The artifact that the job workflow uploads.
pub fn artifact_name(id: &DispatchId, run_attempt: u32) -> String {
    format!("proofgate-{id}-{run_attempt}")
}
