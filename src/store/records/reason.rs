//! Why a change or a job runs.

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use crate::{
    model::{BisectionId, Branch, CheckId, Login, PrNumber, Sha},
    policy::{InputValues, MatrixCell},
    run_reason::{ProbeOrder, RunReason, RunRequest},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "RunReason", rename_all = "snake_case")]
pub enum RunReasonRecord {
    PullRequest {
        number: PrNumber,
    },
    Command {
        pull_request: Option<PrNumber>,
    },
    MergeGroup {
        head: Sha,
        target: Branch,
    },
    Push {
        branch: Branch,
        before: Sha,
        after: Sha,
        forced: bool,
    },
    Schedule {
        #[serde_as(as = "RunRequestRecord")]
        request: RunRequest,
    },
    Confirmation {
        #[serde_as(as = "RunRequestRecord")]
        request: RunRequest,
    },
    Manual {
        #[serde_as(as = "RunRequestRecord")]
        request: RunRequest,
        by: Login,
        git_ref: String,
    },
    Release {
        #[serde_as(as = "RunRequestRecord")]
        request: RunRequest,
        by: Login,
        tag: String,
    },
    Probe {
        #[serde_as(as = "RunRequestRecord")]
        request: RunRequest,
        #[serde_as(as = "ProbeOrderRecord")]
        order: ProbeOrder,
    },
    Local,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunRequest")]
pub struct RunRequestRecord {
    name: String,
    check: CheckId,
    inputs: InputValues,
    head: Sha,
    branch: Branch,
    policy_commit: Sha,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ProbeOrder")]
pub struct ProbeOrderRecord {
    search: BisectionId,
    cell: MatrixCell,
    names: Vec<String>,
    runs: u32,
    is_scheduled: bool,
}

records! {
    ProbeOrderRecord => ProbeOrder,
    RunReasonRecord => RunReason,
    RunRequestRecord => RunRequest,
}
