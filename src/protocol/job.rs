//! The `job` input of the job workflow.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{outputs::HandedOutputs, part::JobPart};
use crate::model::{
    BaselineMode, CheckId, CheckKind, CheckScripts, DispatchId, EventName, HOSTED_TIMEOUT,
    KnownFlakes, MachineName, PrNumber, RunScripts, Sha,
};

/// The newest version that this build knows. It is raised only for a change that an older `exec`
/// must not ignore. New fields get a default.
pub const VERSION: u32 = 5;

/// The oldest version that can express a job, so that older runners take every job that they can do.
pub fn version_for(scripts: &CheckScripts, handed: &[HandedOutputs]) -> u32 {
    if scripts.narrows_checkout() || handed.iter().any(|outputs| outputs.is_reused) {
        return 5;
    }
    if !handed.is_empty() || !scripts.outputs.is_empty() || scripts.shards.is_some() {
        return 4;
    }
    if scripts.lfs {
        return 3;
    }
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
    /// If set, `base` is the merge base of the head and this commit. The job then compares their
    /// merge with this commit. Where that cannot be done, `base` and `head` are as good as ever, so
    /// an older `exec` may ignore it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge_into: Option<Sha>,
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
    /// The tests that flake on the target, which are retried on both sides. The server judges by
    /// its own list, so an older `exec` that ignores this one excuses none of them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub known_flakes: KnownFlakes,
    /// If set, the job runs exactly this, and the server judges it together with the other parts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<JobPart>,
    /// For a benchmark of the head alone. An older `exec` makes one whole run, which is evidence too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<RepeatedRuns>,
    /// In the policy's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handed: Vec<HandedOutputs>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RepeatedRuns {
    pub runs: u32,
    /// The series to measure, as their files name them. Empty for all.
    #[serde(default)]
    pub series: Vec<String>,
}

impl ExecJob {
    /// Makes the job stop before GitHub ends it, if `RUNNER_ENVIRONMENT` says that GitHub will.
    pub fn fit_runner(&mut self, environment: Option<&str>) {
        if environment == Some("github-hosted") {
            self.timeout_seconds = self.timeout_seconds.min(HOSTED_TIMEOUT.as_secs());
        }
    }

    /// The base, if the job may check it out.
    pub fn base_to_run(&self) -> Option<&Sha> {
        match &self.judge {
            CheckKind::Plain if self.part.as_ref().is_some_and(|part| !part.base.is_empty()) => {
                self.base.as_ref()
            }
            CheckKind::Plain => None,
            CheckKind::Tests { rules, .. } if rules.baseline == BaselineMode::Never => None,
            CheckKind::Tests { .. } | CheckKind::Benchmark { .. } => self.base.as_ref(),
        }
    }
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
