//! The figures on a repository's overview.

use serde::Serialize;

use super::serialize_as::serialize_as;
use crate::{
    model::RunnerId,
    overview::{JobSavings, RunnerQueue},
};

#[derive(Serialize)]
#[serde(remote = "RunnerQueue")]
pub struct RunnerQueueJson {
    runner: Option<RunnerId>,
    max_parallel: Option<u32>,
    running: usize,
    waiting: usize,
    starting: usize,
}

#[derive(Serialize)]
#[serde(remote = "JobSavings")]
pub struct JobSavingsJson {
    spared: usize,
    started: usize,
    reused: usize,
    spared_seconds: u64,
    reused_seconds: u64,
}

serialize_as! {
    RunnerQueue => RunnerQueueJson,
    JobSavings => JobSavingsJson,
}
