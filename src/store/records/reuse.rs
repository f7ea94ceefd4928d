//! What a result is kept under, and a kept result.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::{Same, serde_as};

use super::{
    cell::OutcomeSummaryRecord, cell::RunRefRecord, change::MergePreviewRecord,
    parts::HandedOutputsRecord, reason::RunReasonRecord,
};
use crate::{
    job::{
        BaseReliance, FingerprintPart, KeptResult, MergePreview, OutcomeSummary, RerunCause,
        RerunReason, ResultOrigin, ResultScope, ResultSource, ReuseFingerprint, ReuseKey, RunRef,
        RunnerCost,
    },
    model::{Branch, Digest, JobId, PrNumber, Sha, TestedTree, TreeId},
    protocol::HandedOutputs,
    run_reason::RunReason,
};

#[derive(Serialize, Deserialize)]
#[serde(remote = "FingerprintPart", rename_all = "snake_case")]
pub enum FingerprintPartRecord {
    Files,
    Definition,
    Workflow,
    Image,
    Runner,
    Cell,
    Flags,
    Needs,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ReuseFingerprint")]
pub struct ReuseFingerprintRecord {
    #[serde_as(as = "BTreeMap<FingerprintPartRecord, Same>")]
    parts: BTreeMap<FingerprintPart, Digest>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ResultScope", rename_all = "snake_case")]
pub enum ResultScopeRecord {
    PullRequest(PrNumber),
    Fork(PrNumber),
    Queued { target: Branch, tree: TreeId },
    Branch(Branch),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestedTree", rename_all = "snake_case")]
pub enum TestedTreeRecord {
    Commit(Sha),
    Merge { base: Sha, target: Sha, head: Sha },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ReuseKey")]
pub struct ReuseKeyRecord {
    #[serde_as(as = "Option<ResultScopeRecord>")]
    scope: Option<ResultScope>,
    #[serde_as(as = "ReuseFingerprintRecord")]
    head: ReuseFingerprint,
    base: Option<Digest>,
    #[serde_as(as = "TestedTreeRecord")]
    tree: TestedTree,
    workflow_commit: Sha,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ResultSource", rename_all = "snake_case")]
pub enum ResultSourceRecord {
    Own,
    Rerun(#[serde_as(as = "RerunCauseRecord")] RerunCause),
    CarriedOver(#[serde_as(as = "MergePreviewRecord")] MergePreview),
    Reused {
        #[serde_as(as = "Box<ResultOriginRecord>")]
        origin: Box<ResultOrigin>,
        #[serde_as(as = "BaseRelianceRecord")]
        reliance: BaseReliance,
    },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "RerunCause")]
pub struct RerunCauseRecord {
    since: Sha,
    #[serde_as(as = "RerunReasonRecord")]
    reason: RerunReason,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "RerunReason", rename_all = "snake_case")]
pub enum RerunReasonRecord {
    Changed {
        #[serde_as(as = "Vec<FingerprintPartRecord>")]
        parts: Vec<FingerprintPart>,
        files: Vec<String>,
        file_count: usize,
    },
    NotPassed,
    Expired,
    BaseChanged,
    Excused,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ResultOrigin")]
pub struct ResultOriginRecord {
    job: JobId,
    cell: usize,
    #[serde_as(as = "Option<RunRefRecord>")]
    run: Option<RunRef>,
    head: Sha,
    #[serde_as(as = "RunReasonRecord")]
    reason: RunReason,
    finished_at: Timestamp,
    #[serde_as(as = "RunnerCostRecord")]
    cost: RunnerCost,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunnerCost")]
pub struct RunnerCostRecord {
    jobs: usize,
    time: Duration,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "KeptResult")]
pub struct KeptResultRecord {
    #[serde_as(as = "ReuseKeyRecord")]
    key: ReuseKey,
    #[serde_as(as = "ResultOriginRecord")]
    origin: ResultOrigin,
    #[serde_as(as = "OutcomeSummaryRecord")]
    summary: OutcomeSummary,
    #[serde_as(as = "BaseRelianceRecord")]
    reliance: BaseReliance,
    #[serde_as(as = "Option<HandedOutputsRecord>")]
    outputs: Option<HandedOutputs>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BaseReliance", rename_all = "snake_case")]
pub enum BaseRelianceRecord {
    None,
    Compared,
    LacksReports,
    Excused,
}

records! {
    FingerprintPartRecord => FingerprintPart,
    ReuseFingerprintRecord => ReuseFingerprint,
    ResultScopeRecord => ResultScope,
    TestedTreeRecord => TestedTree,
    ReuseKeyRecord => ReuseKey,
    ResultSourceRecord => ResultSource,
    RerunCauseRecord => RerunCause,
    RerunReasonRecord => RerunReason,
    ResultOriginRecord => ResultOrigin,
    RunnerCostRecord => RunnerCost,
    KeptResultRecord => KeptResult,
    BaseRelianceRecord => BaseReliance,
}
