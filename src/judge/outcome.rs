//! What the judge is given besides a job's files, and what it concludes.

use std::collections::BTreeSet;

use crate::{
    accounting::AbsentReport,
    bench::{BenchComparison, BenchRound, Measurement, MissingValue, RoundPair},
    history::{SuiteResults, trend::PointAssessment},
    model::{ArtifactId, KnownFlakes, MachineName, Sha, Side, TrackId, Verdict},
    protocol::{JobPart, PackedOutputs, StepEnd, StepPhase},
    testdiff::{TestChangeStatus, TestDiff, TestRun},
};

/// What the server knows from earlier jobs.
#[derive(Debug, Clone, Default)]
pub struct PriorEvidence {
    /// Trusted runs of the job's base.
    pub baselines: Vec<(MachineName, TestRun)>,
    /// Earlier rounds of the same two commits. They stay in the evidence, so a rerun is no new draw.
    pub rounds: Vec<RoundPair>,
    /// The tests that flake on the target branch.
    pub known_flakes: KnownFlakes,
    /// A workflow run with no base: for a push, a schedule or a manual run.
    pub head_only: bool,
    /// The series that a workflow run was asked for. Empty if it was to measure all.
    pub asked_series: BTreeSet<String>,
}

/// An outcome, and the evidence that is worth keeping for later jobs.
#[derive(Debug, Clone, PartialEq)]
pub struct OutcomeWithEvidence {
    pub outcome: CheckOutcome,
    pub machine: Option<MachineName>,
    /// Only a complete run.
    pub head_tests: Option<TestRun>,
    pub head_retries: Vec<TestRun>,
    /// This job's own.
    pub rounds: Vec<RoundPair>,
    /// A benchmark run of the head alone.
    pub point: Option<BenchRound>,
    /// Its further runs, as far as they went well.
    pub later_points: Vec<BenchRound>,
    pub sequel: JobSequel,
    /// The runner was to merge the head into the target, and has tested the head alone.
    pub is_unmerged: bool,
    /// A pattern for test reports took no file on the head, which only a base can show to be usual.
    pub has_empty_pattern: bool,
}

/// What is to follow from a job, besides its outcome or in its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum JobSequel {
    None,
    /// The job has passed, and has packed these outputs.
    HandOn(PackedOutputs),
    /// The job did nothing, as this artifact with outputs for it is gone.
    BuildAgain(ArtifactId),
    /// The job is a sound part, to be judged together with the others.
    JoinParts,
    /// The parts so far give no verdict without these.
    RunParts(Vec<JobPart>),
}

impl OutcomeWithEvidence {
    /// `None` without a complete run of tests.
    pub fn suite_results(&self) -> Option<SuiteResults> {
        let OutcomeDetail::Tests(diff) = &self.outcome.detail else { return None };
        let flaky = diff.with_status(TestChangeStatus::Flaky).map(|test| test.name.clone());
        Some(SuiteResults::new(self.head_tests.as_ref()?, flaky))
    }
}

impl From<JobSequel> for OutcomeWithEvidence {
    fn from(sequel: JobSequel) -> Self {
        Self { sequel, ..CheckOutcome::new(Verdict::Unknown, OutcomeDetail::Nothing).into() }
    }
}

impl From<CheckOutcome> for OutcomeWithEvidence {
    fn from(outcome: CheckOutcome) -> Self {
        Self {
            outcome,
            machine: None,
            head_tests: None,
            rounds: Vec::new(),
            point: None,
            later_points: Vec::new(),
            head_retries: Vec::new(),
            sequel: JobSequel::None,
            is_unmerged: false,
            has_empty_pattern: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct CheckOutcome {
    pub verdict: Verdict,
    pub detail: OutcomeDetail,
    /// What went wrong with the job itself.
    pub problem: Option<JobProblem>,
    /// The start of a `summary.md` that the job wrote. Untrusted.
    pub summary: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum OutcomeDetail {
    /// There is only the problem to tell.
    Nothing,
    /// A plain check's scripts, or its workflow, succeeded.
    Success,
    Tests(Box<TestDiff>),
    Benchmarks(Box<BenchComparison>),
    /// The head was measured alone.
    Point(HeadMeasurements),
}

#[derive(Debug, Clone, PartialEq)]
pub struct HeadMeasurements {
    pub measured: usize,
    /// The first few of them.
    pub series: Vec<Measurement>,
    /// How many benchmarks failed, were skipped or could not be read.
    pub without_value: usize,
    pub worst_gap: Option<Box<MissingValue>>,
    /// Only a trusted run with default inputs enters the history.
    pub history_entry: Option<Box<HistoryEntry>>,
}

/// Where a point went in the history, and what it showed there.
#[derive(Debug, Clone, PartialEq)]
pub struct HistoryEntry {
    pub track: TrackId,
    pub machine: MachineName,
    /// The repository's page, for links to commits.
    pub repo_url: String,
    /// `None` for a release, which only fills the history in.
    pub assessment: Option<PointAssessment>,
    /// The same check is to measure again before it concludes.
    pub awaits_confirmation: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobProblem {
    pub cause: ProblemCause,
    pub step: Option<StepRef>,
    /// The end of that step's log. Untrusted.
    pub log: String,
    pub first_error: Option<Box<BuildError>>,
    /// The head does not build, and neither does the base.
    pub base_fails_too: bool,
}

/// An error of a compiler, a linker or CMake.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BuildError {
    /// Its lines in the log. Untrusted.
    pub text: String,
    /// In an outcome, only a file of the head's repository.
    pub place: Option<SourceLine>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceLine {
    pub path: String,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StepRef {
    pub side: Side,
    pub phase: StepPhase,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ProblemCause {
    Ended(StepEnd),
    /// The job workflow could not get or run `proofgate`. The log says why.
    NotStarted,
    /// The job died before it wrote its result.
    NoResult,
    DamagedResult(String),
    /// The result is of another job, or of other commits.
    OtherJob,
    /// The result does not say why a step is missing.
    NotRun,
    /// A benchmark that had to be compared had no base.
    NoBase,
    /// A side's reports are missing or unreadable.
    Reports(String),
    AbsentReport(AbsentReport),
    /// A workflow that was not told its commit ran on this one.
    OtherCommit(Sha),
    /// A file in a workflow's artifacts fits the patterns of both sides.
    OnBothSides(String),
    /// A workflow failed, and its reports do not say why.
    FailedConclusion,
    /// The job's files could not be had.
    Unreadable(String),
    /// The runner, or its container, lacks these programs.
    RunnerLacks(String),
    /// The two sides of a test ran on machines with these names.
    UnlikeMachines(String),
}

impl From<ProblemCause> for JobProblem {
    fn from(cause: ProblemCause) -> Self {
        Self { cause, step: None, log: String::new(), first_error: None, base_fails_too: false }
    }
}

impl From<JobProblem> for CheckOutcome {
    fn from(problem: JobProblem) -> Self {
        Self { problem: Some(problem), ..Self::new(Verdict::Unknown, OutcomeDetail::Nothing) }
    }
}

impl CheckOutcome {
    pub(super) fn new(verdict: Verdict, detail: OutcomeDetail) -> Self {
        Self { verdict, detail, problem: None, summary: None }
    }

    /// With this problem, and so not green.
    pub(super) fn spoilt_by(self, problem: JobProblem) -> Self {
        Self { verdict: self.verdict.max(Verdict::Unknown), problem: Some(problem), ..self }
    }

    pub fn unreadable(cause: String) -> Self {
        JobProblem::from(ProblemCause::Unreadable(cause)).into()
    }

    pub fn of_other_commit(commit: Sha) -> Self {
        JobProblem::from(ProblemCause::OtherCommit(commit)).into()
    }

    /// From here on the trend decides a point's verdict.
    pub fn set_history_entry(&mut self, history_entry: HistoryEntry) {
        if let OutcomeDetail::Point(point) = &mut self.detail {
            let trend =
                history_entry.assessment.as_ref().map_or(Verdict::Pass, PointAssessment::verdict);
            self.verdict = self.verdict.max(trend);
            point.history_entry = Some(history_entry.into());
        }
    }

    /// A night tells of a regression once. A push's check stays red until it is mended or accepted.
    pub fn hold_to_the_branch(&mut self) {
        let Some(assessment) = self.assessment() else { return };
        if assessment.still_open > 0 {
            self.verdict = Verdict::Fail;
        } else if assessment.wants_confirmation() {
            self.verdict = self.verdict.max(Verdict::Unknown);
        }
    }

    /// Whether nothing is wrong, except that the history is too short for a verdict.
    pub fn only_lacks_history(&self) -> bool {
        self.verdict == Verdict::Unknown
            && self.problem.is_none()
            && self.assessment().is_some_and(PointAssessment::only_lacks_history)
    }

    pub fn assessment(&self) -> Option<&PointAssessment> {
        match &self.detail {
            OutcomeDetail::Point(point) => point.history_entry.as_ref()?.assessment.as_ref(),
            _ => None,
        }
    }

    /// Whether one more run of the job could settle it.
    pub fn wants_more_rounds(&self) -> bool {
        match &self.detail {
            OutcomeDetail::Point(point) => {
                point.history_entry.as_ref().is_some_and(|it| it.awaits_confirmation)
            }
            _ => self.sound_comparison().is_some_and(BenchComparison::wants_more_rounds),
        }
    }

    /// Whether a slowdown is all that is wrong, which a writer may accept.
    pub fn is_benchmark_regression(&self) -> bool {
        self.sound_comparison().is_some_and(BenchComparison::is_only_slower)
    }

    /// Whether all that is wrong is that benchmarks or reports of the base are gone, which a writer
    /// may accept.
    pub fn only_lacks_results(&self) -> bool {
        let is_removal = |problem: &JobProblem| {
            matches!(problem.cause, ProblemCause::AbsentReport(AbsentReport::OnlyOnBase { .. }))
        };
        if !self.problem.as_ref().is_none_or(is_removal) {
            return false;
        }
        match &self.detail {
            OutcomeDetail::Benchmarks(comparison) => comparison.only_lacks_benchmarks(),
            OutcomeDetail::Tests(diff) => {
                let is_otherwise_clean = diff.verdict() == Verdict::Pass && diff.head.failed == 0;
                diff.only_lacks_reports() || (self.problem.is_some() && is_otherwise_clean)
            }
            _ => false,
        }
    }

    /// Whether the author should hear of it.
    pub fn is_noteworthy(&self) -> bool {
        !self.verdict.is_green()
            || match &self.detail {
                OutcomeDetail::Tests(diff) => diff.is_noteworthy(),
                OutcomeDetail::Benchmarks(comparison) => comparison.is_noteworthy(),
                OutcomeDetail::Nothing | OutcomeDetail::Success | OutcomeDetail::Point(_) => false,
            }
    }

    fn sound_comparison(&self) -> Option<&BenchComparison> {
        match (&self.detail, &self.problem) {
            (OutcomeDetail::Benchmarks(comparison), None) => Some(comparison),
            _ => None,
        }
    }
}
