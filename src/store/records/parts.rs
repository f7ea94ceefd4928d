//! A job's share of its cell, the outputs that it makes or gets, and its pool.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::{common::SideRecord, rules::RunsOnRecord};
use crate::{
    job::{CellShare, LabelSource, PoolMember, RunnerPool},
    model::{ArtifactId, CheckId, Digest, JobId, MemberId, RepoName, RunsOn, Sha, Side},
    protocol::{HandedOutputs, JobPart, PackedOutputs},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CellShare", rename_all = "snake_case")]
pub enum CellShareRecord {
    Whole,
    Part(#[serde_as(as = "JobPartRecord")] JobPart),
    Joint {
        drawn_from: Vec<JobId>,
        #[serde_as(as = "Vec<JobPartRecord>")]
        wants: Vec<JobPart>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "JobPart")]
pub struct JobPartRecord {
    head: Vec<u32>,
    base: Vec<u32>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "HandedOutputs")]
pub struct HandedOutputsRecord {
    check: CheckId,
    #[serde_as(as = "SideRecord")]
    side: Side,
    artifact: Option<ArtifactId>,
    #[serde_as(as = "PackedOutputsRecord")]
    packed: PackedOutputs,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_reused: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PackedOutputs")]
pub struct PackedOutputsRecord {
    commit: Sha,
    sha256: Digest,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "RunnerPool")]
pub struct RunnerPoolRecord {
    #[serde_as(as = "Vec<PoolMemberRecord>")]
    members: Vec<PoolMember>,
    #[serde_as(as = "Option<LabelSourceRecord>")]
    from: Option<LabelSource>,
    pickup_timeout: Duration,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "PoolMember")]
pub struct PoolMemberRecord {
    id: MemberId,
    #[serde_as(as = "RunsOnRecord")]
    runs_on: RunsOn,
    slots: Option<u32>,
    weight: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LabelSource")]
pub struct LabelSourceRecord {
    repo: RepoName,
    path: String,
    pointer: String,
}

records! {
    CellShareRecord => CellShare,
    JobPartRecord => JobPart,
    HandedOutputsRecord => HandedOutputs,
    PackedOutputsRecord => PackedOutputs,
    RunnerPoolRecord => RunnerPool,
    PoolMemberRecord => PoolMember,
    LabelSourceRecord => LabelSource,
}
