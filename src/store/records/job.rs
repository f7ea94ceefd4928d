//! A job.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::{
    cell::{JobCellRecord, RunRefRecord},
    parts::{HandedOutputsRecord, RunnerPoolRecord},
    reason::RunReasonRecord,
    reuse::{ResultSourceRecord, ReuseKeyRecord},
    rules::{CheckScriptsRecord, ContainerRecord, RunsOnRecord},
};
use crate::{
    job::{
        ApiOutage, CancelState, Fingerprint, Job, JobCell, JobPlacement, JobSpec, JobState,
        JobWork, ResultSource, ReuseKey, RunRef, RunnerPool, ScriptSpec, WorkflowSpec,
    },
    model::{
        CheckId, CheckScripts, Container, Digest, DispatchId, JobId, MemberId, PrNumber, RunId,
        RunnerId, RunsOn, Sha,
    },
    policy::InputValues,
    protocol::HandedOutputs,
    run_reason::RunReason,
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Job")]
pub struct JobRecord {
    id: JobId,
    dispatch_id: DispatchId,
    revision: u32,
    serial: u32,
    head: Sha,
    #[serde_as(as = "RunReasonRecord")]
    reason: RunReason,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_backlog: bool,
    #[serde_as(as = "JobSpecRecord")]
    spec: JobSpec,
    fingerprint: Fingerprint,
    runner_fingerprint: Option<Fingerprint>,
    #[serde_as(as = "JobPlacementRecord")]
    placement: JobPlacement,
    #[serde_as(as = "Vec<JobCellRecord>")]
    cells: Vec<JobCell>,
    timeout: Duration,
    queued_at: Timestamp,
    #[serde_as(as = "JobStateRecord")]
    state: JobState,
    sends: u32,
    #[serde_as(as = "Option<CancelStateRecord>")]
    cancel: Option<CancelState>,
    duplicates: Vec<RunId>,
    #[serde_as(as = "Option<ApiOutageRecord>")]
    outage: Option<ApiOutage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde_as(as = "Vec<HandedOutputsRecord>")]
    handed: Vec<HandedOutputs>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<HandedOutputsRecord>")]
    outputs: Option<HandedOutputs>,
    #[serde(default, skip_serializing_if = "is_zero")]
    moves: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pickup_by: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<ReuseKeyRecord>")]
    reuse_key: Option<ReuseKey>,
    #[serde(default, skip_serializing_if = "ResultSource::is_own")]
    #[serde_as(as = "ResultSourceRecord")]
    source: ResultSource,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "JobSpec")]
pub struct JobSpecRecord {
    workflow: String,
    #[serde_as(as = "JobWorkRecord")]
    work: JobWork,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "JobWork", rename_all = "snake_case")]
pub enum JobWorkRecord {
    Scripts(#[serde_as(as = "Box<ScriptSpecRecord>")] Box<ScriptSpec>),
    Workflow(#[serde_as(as = "WorkflowSpecRecord")] WorkflowSpec),
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ScriptSpec")]
pub struct ScriptSpecRecord {
    check: CheckId,
    pull_request: Option<PrNumber>,
    base: Option<Sha>,
    head: Sha,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    merge_into: Option<Sha>,
    #[serde_as(as = "CheckScriptsRecord")]
    scripts: CheckScripts,
    #[serde_as(as = "Option<ContainerRecord>")]
    container: Option<Container>,
    env: BTreeMap<String, String>,
    inputs: InputValues,
    matrix: BTreeMap<String, String>,
    flags: BTreeMap<String, bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    builds: Vec<Digest>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "WorkflowSpec")]
pub struct WorkflowSpecRecord {
    git_ref: Option<String>,
    inputs: BTreeMap<String, String>,
    carries_id: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    asked_series: Vec<String>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "JobPlacement")]
pub struct JobPlacementRecord {
    runner: Option<RunnerId>,
    #[serde_as(as = "RunsOnRecord")]
    runs_on: RunsOn,
    max_parallel: Option<u32>,
    queue_timeout: Duration,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<RunnerPoolRecord>")]
    pool: Option<RunnerPool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    member: Option<MemberId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pickup_patience: Option<Duration>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "JobState", rename_all = "snake_case")]
pub enum JobStateRecord {
    Queued {
        place: Option<usize>,
    },
    Unsent,
    Sent {
        at: Timestamp,
        accepted: bool,
    },
    AwaitingRunner {
        #[serde_as(as = "RunRefRecord")]
        run: RunRef,
    },
    Running {
        #[serde_as(as = "RunRefRecord")]
        run: RunRef,
        since: Timestamp,
    },
    Done {
        #[serde_as(as = "Option<RunRefRecord>")]
        run: Option<RunRef>,
        started_at: Option<Timestamp>,
        finished_at: Timestamp,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CancelState", rename_all = "snake_case")]
pub enum CancelStateRecord {
    Wanted,
    Refused { since: Timestamp },
    Asked { at: Timestamp },
    Forced { at: Timestamp },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ApiOutage")]
pub struct ApiOutageRecord {
    since: Timestamp,
    cause: String,
}

records! {
    JobRecord => Job,
    JobSpecRecord => JobSpec,
    JobWorkRecord => JobWork,
    ScriptSpecRecord => ScriptSpec,
    WorkflowSpecRecord => WorkflowSpec,
    JobPlacementRecord => JobPlacement,
    JobStateRecord => JobState,
    CancelStateRecord => CancelState,
    ApiOutageRecord => ApiOutage,
}
