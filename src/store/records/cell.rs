//! A job's cells, how each ended, and in which run.

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::{common::VerdictRecord, parts::CellShareRecord, rules::CheckKindRecord};
use crate::{
    job::{
        AbortReason, CellKey, CellResult, CellShare, JobCell, JudgingRules, OutcomeSummary, RunRef,
    },
    model::{ArtifactId, CheckId, CheckKind, Login, RunId, Verdict},
    policy::{InputValues, MatrixCell},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "JobCell")]
pub struct JobCellRecord {
    #[serde_as(as = "CellKeyRecord")]
    key: CellKey,
    name: String,
    has_default_inputs: bool,
    #[serde_as(as = "JudgingRulesRecord")]
    judging: JudgingRules,
    #[serde_as(as = "Option<CellResultRecord>")]
    result: Option<CellResult>,
    is_rerun_requested: bool,
    #[serde(default, skip_serializing_if = "CellShare::is_whole")]
    #[serde_as(as = "CellShareRecord")]
    share: CellShare,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CellKey")]
pub struct CellKeyRecord {
    check: CheckId,
    matrix: MatrixCell,
    inputs: InputValues,
    own_policy: bool,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "JudgingRules")]
pub struct JudgingRulesRecord {
    #[serde_as(as = "CheckKindRecord")]
    kind: CheckKind,
    workflow_job: Option<String>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CellResult", rename_all = "snake_case")]
pub enum CellResultRecord {
    Judged(#[serde_as(as = "OutcomeSummaryRecord")] OutcomeSummary),
    Collected,
    #[serde(rename = "stopped")]
    Aborted(#[serde_as(as = "AbortReasonRecord")] AbortReason),
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "OutcomeSummary")]
pub struct OutcomeSummaryRecord {
    #[serde_as(as = "VerdictRecord")]
    verdict: Verdict,
    wants_more_rounds: bool,
    is_regression: bool,
    #[serde(default)]
    is_removal: bool,
    is_noteworthy: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    lacks_history: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AbortReason", rename_all = "snake_case")]
pub enum AbortReasonRecord {
    Obsolete,
    Command {
        by: Login,
    },
    CancelledInActions,
    QueueTimeout,
    Timeout,
    Refused {
        message: String,
    },
    Unidentified,
    #[serde(rename = "trouble")]
    ResultLost {
        cause: String,
    },
    RunnerLost,
    NotPickedUp,
    OutputsMissing {
        artifact: Option<ArtifactId>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunRef")]
pub struct RunRefRecord {
    id: RunId,
    attempt: u32,
}

records! {
    JobCellRecord => JobCell,
    CellKeyRecord => CellKey,
    JudgingRulesRecord => JudgingRules,
    CellResultRecord => CellResult,
    OutcomeSummaryRecord => OutcomeSummary,
    AbortReasonRecord => AbortReason,
    RunRefRecord => RunRef,
}
