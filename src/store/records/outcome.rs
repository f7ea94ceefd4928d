//! A cell's outcome.

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::{
    benchmarks::{BenchComparisonRecord, MeasurementRecord, MissingValueRecord},
    common::{SideRecord, VerdictRecord},
    history::PointAssessmentRecord,
    tests::TestDiffRecord,
};
use crate::{
    accounting::AbsentReport,
    bench::{BenchComparison, Measurement, MissingValue},
    history::trend::PointAssessment,
    judge::{
        BuildError, CheckOutcome, HeadMeasurements, HistoryEntry, JobProblem, OutcomeDetail,
        ProblemCause, SourceLine, StepRef,
    },
    model::{MachineName, Sha, Side, TrackId, Verdict},
    protocol::{StepEnd, StepPhase},
    testdiff::TestDiff,
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckOutcome")]
pub struct CheckOutcomeRecord {
    #[serde_as(as = "VerdictRecord")]
    verdict: Verdict,
    #[serde_as(as = "OutcomeDetailRecord")]
    #[serde(rename = "finding")]
    detail: OutcomeDetail,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<JobProblemRecord>")]
    #[serde(rename = "trouble")]
    problem: Option<JobProblem>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "OutcomeDetail", rename_all = "snake_case")]
pub enum OutcomeDetailRecord {
    Nothing,
    Success,
    Tests(#[serde_as(as = "Box<TestDiffRecord>")] Box<TestDiff>),
    Benchmarks(#[serde_as(as = "Box<BenchComparisonRecord>")] Box<BenchComparison>),
    Point(#[serde_as(as = "HeadMeasurementsRecord")] HeadMeasurements),
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "HeadMeasurements")]
pub struct HeadMeasurementsRecord {
    measured: usize,
    #[serde_as(as = "Vec<MeasurementRecord>")]
    series: Vec<Measurement>,
    without_value: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<Box<MissingValueRecord>>")]
    worst_gap: Option<Box<MissingValue>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<Box<HistoryEntryRecord>>")]
    #[serde(rename = "placed")]
    history_entry: Option<Box<HistoryEntry>>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "HistoryEntry")]
pub struct HistoryEntryRecord {
    track: TrackId,
    machine: MachineName,
    repo_url: String,
    #[serde_as(as = "Option<PointAssessmentRecord>")]
    assessment: Option<PointAssessment>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    awaits_confirmation: bool,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "JobProblem")]
pub struct JobProblemRecord {
    #[serde_as(as = "ProblemCauseRecord")]
    cause: ProblemCause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<StepRefRecord>")]
    #[serde(rename = "place")]
    step: Option<StepRef>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    log: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<Box<BuildErrorRecord>>")]
    first_error: Option<Box<BuildError>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    base_fails_too: bool,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BuildError")]
pub struct BuildErrorRecord {
    text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<SourceLineRecord>")]
    place: Option<SourceLine>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SourceLine")]
pub struct SourceLineRecord {
    path: String,
    line: u32,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "StepRef")]
pub struct StepRefRecord {
    #[serde_as(as = "SideRecord")]
    side: Side,
    #[serde_as(as = "StepPhaseRecord")]
    phase: StepPhase,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ProblemCause", rename_all = "snake_case")]
pub enum ProblemCauseRecord {
    Ended(#[serde_as(as = "StepEndRecord")] StepEnd),
    NotStarted,
    NoResult,
    DamagedResult(String),
    OtherJob,
    NotRun,
    NoBase,
    Reports(String),
    AbsentReport(#[serde_as(as = "AbsentReportRecord")] AbsentReport),
    OtherCommit(Sha),
    OnBothSides(String),
    FailedConclusion,
    Unreadable(String),
    RunnerLacks(String),
    UnlikeMachines(String),
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "AbsentReport", rename_all = "snake_case")]
pub enum AbsentReportRecord {
    Named {
        #[serde_as(as = "SideRecord")]
        side: Side,
        name: String,
    },
    OnlyOnBase {
        pattern: String,
    },
    Unexplained {
        pattern: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "StepEnd", rename_all = "snake_case")]
pub enum StepEndRecord {
    Exit(i32),
    Signal(i32),
    TimedOut,
    Cancelled,
    Error(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "StepPhase", rename_all = "snake_case")]
pub enum StepPhaseRecord {
    Checkout,
    Build,
    Run,
    Outputs,
}

records! {
    CheckOutcomeRecord => CheckOutcome,
    OutcomeDetailRecord => OutcomeDetail,
    HeadMeasurementsRecord => HeadMeasurements,
    HistoryEntryRecord => HistoryEntry,
    JobProblemRecord => JobProblem,
    BuildErrorRecord => BuildError,
    SourceLineRecord => SourceLine,
    StepRefRecord => StepRef,
    ProblemCauseRecord => ProblemCause,
    AbsentReportRecord => AbsentReport,
    StepEndRecord => StepEnd,
    StepPhaseRecord => StepPhase,
}
