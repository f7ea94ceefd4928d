//! What is stored only to be shown: a change's cells at each head, and a job's steps.

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::outcome::{StepEndRecord, StepRefRecord};
use crate::{
    judge::{LoggedStep, StepRef},
    model::JobId,
    overview::{CellJobRef, CellStanding, CellSummary},
    protocol::StepEnd,
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CellSummary")]
pub struct CellSummaryRecord {
    name: String,
    shared_name: Option<String>,
    is_required: bool,
    is_tests: bool,
    #[serde_as(as = "CellStandingRecord")]
    standing: CellStanding,
    line: String,
    advice: String,
    #[serde_as(as = "Vec<CellJobRefRecord>")]
    jobs: Vec<CellJobRef>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CellJobRef")]
pub struct CellJobRefRecord {
    job: JobId,
    cell: usize,
    part: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CellStanding", rename_all = "snake_case")]
pub enum CellStandingRecord {
    Failed,
    TimedOut,
    Unknown,
    NeedsPerson,
    NotRun,
    Cancelled,
    Running,
    Waiting,
    Overridden,
    Passed,
    Reused,
    Skipped,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "LoggedStep")]
pub struct LoggedStepRecord {
    number: usize,
    #[serde_as(as = "StepRefRecord")]
    step: StepRef,
    #[serde_as(as = "Option<StepEndRecord>")]
    end: Option<StepEnd>,
    milliseconds: Option<u64>,
}

records! {
    CellSummaryRecord => CellSummary,
    CellJobRefRecord => CellJobRef,
    CellStandingRecord => CellStanding,
    LoggedStepRecord => LoggedStep,
}
