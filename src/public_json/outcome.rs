//! The outcome of a check's job.

use serde::Serialize;
use serde_with::serde_as;

use super::{
    accounting::AbsentReportJson,
    bench_history::PointAssessmentJson,
    benchmarks::{BenchComparisonJson, MeasurementJson, MissingValueJson},
    serialize_as::serialize_as,
    test_diff::TestDiffJson,
    verdict::VerdictJson,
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
#[derive(Serialize)]
#[serde(remote = "CheckOutcome")]
pub struct CheckOutcomeJson {
    #[serde_as(as = "VerdictJson")]
    verdict: Verdict,
    #[serde_as(as = "OutcomeDetailJson")]
    #[serde(rename = "finding")]
    detail: OutcomeDetail,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<JobProblemJson>")]
    #[serde(rename = "trouble")]
    problem: Option<JobProblem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "OutcomeDetail", rename_all = "snake_case")]
pub enum OutcomeDetailJson {
    Nothing,
    Success,
    Tests(#[serde_as(as = "Box<TestDiffJson>")] Box<TestDiff>),
    Benchmarks(#[serde_as(as = "Box<BenchComparisonJson>")] Box<BenchComparison>),
    Point(#[serde_as(as = "HeadMeasurementsJson")] HeadMeasurements),
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "HeadMeasurements")]
pub struct HeadMeasurementsJson {
    measured: usize,
    #[serde_as(as = "Vec<MeasurementJson>")]
    series: Vec<Measurement>,
    without_value: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<Box<MissingValueJson>>")]
    worst_gap: Option<Box<MissingValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<Box<HistoryEntryJson>>")]
    #[serde(rename = "placed")]
    history_entry: Option<Box<HistoryEntry>>,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "HistoryEntry")]
pub struct HistoryEntryJson {
    track: TrackId,
    machine: MachineName,
    repo_url: String,
    #[serde_as(as = "Option<PointAssessmentJson>")]
    assessment: Option<PointAssessment>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    awaits_confirmation: bool,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "JobProblem")]
pub struct JobProblemJson {
    #[serde_as(as = "ProblemCauseJson")]
    cause: ProblemCause,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<StepRefJson>")]
    #[serde(rename = "place")]
    step: Option<StepRef>,
    #[serde(skip_serializing_if = "String::is_empty")]
    log: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<Box<BuildErrorJson>>")]
    first_error: Option<Box<BuildError>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    base_fails_too: bool,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "BuildError")]
pub struct BuildErrorJson {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<SourceLineJson>")]
    place: Option<SourceLine>,
}

#[derive(Serialize)]
#[serde(remote = "SourceLine")]
pub struct SourceLineJson {
    path: String,
    line: u32,
}

#[derive(Serialize)]
#[serde(remote = "StepRef")]
pub struct StepRefJson {
    side: Side,
    phase: StepPhase,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "ProblemCause", rename_all = "snake_case")]
pub enum ProblemCauseJson {
    Ended(StepEnd),
    NotStarted,
    NoResult,
    DamagedResult(String),
    OtherJob,
    NotRun,
    NoBase,
    Reports(String),

    AbsentReport(#[serde_as(as = "AbsentReportJson")] AbsentReport),
    OtherCommit(Sha),
    OnBothSides(String),
    FailedConclusion,
    Unreadable(String),
    RunnerLacks(String),
    UnlikeMachines(String),
}

serialize_as! {
    CheckOutcome => CheckOutcomeJson,
    OutcomeDetail => OutcomeDetailJson,
    HeadMeasurements => HeadMeasurementsJson,
    HistoryEntry => HistoryEntryJson,
    JobProblem => JobProblemJson,
    BuildError => BuildErrorJson,
    SourceLine => SourceLineJson,
    StepRef => StepRefJson,
    ProblemCause => ProblemCauseJson,
}
