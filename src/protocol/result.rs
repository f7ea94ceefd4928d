//! `result.json`, and the layout of the folder that it describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::outputs::PackedOutputs;
use crate::model::{ArtifactId, DispatchId, MachineName, Sha, Side};

/// The result is written last, so a folder that has it is whole.
pub const RESULT_FILE: &str = "result.json";

/// The folder that holds a folder for each step.
pub const STEPS_FOLDER: &str = "steps";

/// In a step's folder: what it printed.
pub const LOG_FILE: &str = "output.log";

/// In a step's folder: the declared reports that it wrote.
pub const REPORTS_FOLDER: &str = "reports";

/// In the folder of a step that was asked for some series only: their names, one on each line.
pub const SERIES_FILE: &str = "series.txt";

/// A benchmark's own words for the report. `exec` saves it at the top of its folder.
pub const SUMMARY_FILE: &str = "summary.md";

/// What happened, with no verdict: the server judges.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExecResult {
    pub version: u32,
    pub id: DispatchId,
    pub base: Option<Sha>,
    pub head: Sha,
    pub machine: MachineName,
    /// The steps, in the order in which they ran.
    pub steps: Vec<ExecStep>,
    /// The files in the repository that failing tests come from, by test name, and that of the head's
    /// first build error, by the path in the log.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, String>,
    /// The programs that the job needs and the runner lacks. If there are any, nothing was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner_lacks: Option<String>,
    /// The merge that was made on the runner, if one was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge: Option<Sha>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<PackedOutputs>,
    /// An artifact with outputs for this job that has expired, is gone or is damaged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_outputs: Option<ArtifactId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExecStep {
    pub side: Side,
    pub phase: StepPhase,
    /// The round, from 1. For tests, 2 is the first retry. A round has a step for each script.
    pub round: u32,
    /// In a job that does a part, the shard that a `run` step belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<u32>,
    pub end: StepEnd,
    pub milliseconds: u64,
    /// Where the step's log and reports are.
    pub folder: String,
    /// The log passed its limit and has lost its middle.
    #[serde(default)]
    pub log_cut: bool,
    /// The reports' names below [`REPORTS_FOLDER`], so that the server notices a lost one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reports: Vec<String>,
    /// How far the `run` script of a test check got. An older `exec` does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reach: Option<ScriptReach>,
    /// For each failure that a test script caught with `||`, its line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caught_failures: Vec<u32>,
    /// A benchmark's run was asked for the series in [`SERIES_FILE`] only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_narrowed: bool,
    /// The retry counts for nothing: a test passed in it without the tests that had run before it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_void: bool,
}

/// How far a script got.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScriptReach {
    LastCommand,
    /// The last command calls this script, which runs several suites and stops at a failing one.
    CalledScript {
        name: String,
        suites: usize,
    },
    /// The script has this flag, with which a runner stops at a failure.
    FailFast(String),
    /// `make` stopped at this target, with work left.
    MakeTarget(String),
    EarlierCommand,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepPhase {
    /// Fetching a commit and putting its files in place.
    Checkout,
    Build,
    Run,
    /// Unpacking the outputs of other jobs, or packing this job's own.
    Outputs,
}

impl StepPhase {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Checkout => "checkout",
            Self::Build => "build",
            Self::Run => "run",
            Self::Outputs => "outputs",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepEnd {
    Exit(i32),
    Signal(i32),
    TimedOut,
    Cancelled,
    /// `exec` could not start the step, or could not save what it wrote.
    Error(String),
}

impl StepEnd {
    pub fn is_success(&self) -> bool {
        *self == Self::Exit(0)
    }
}

/// `steps/002-head-build`: enough to tell where a job was when it died without a result.
pub fn step_folder(number: usize, side: Side, phase: StepPhase) -> String {
    format!("{STEPS_FOLDER}/{number:03}-{}-{}", side.as_str(), phase.as_str())
}

/// The number, side and phase of the step whose log has this name.
pub fn step_of_log(name: &str) -> Option<(usize, Side, StepPhase)> {
    let folder = name.strip_suffix(LOG_FILE)?.strip_suffix('/')?;
    let number = folder.split(['/', '-']).nth(1)?.parse().ok()?;
    let phases = [StepPhase::Checkout, StepPhase::Build, StepPhase::Run, StepPhase::Outputs];
    let mut steps = itertools::iproduct!([Side::Base, Side::Head], phases);
    let (side, phase) = steps.find(|&(side, phase)| step_folder(number, side, phase) == folder)?;
    Some((number, side, phase))
}
