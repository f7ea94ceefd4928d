//! The cells that a job serves, and how each ended.

use itertools::Itertools as _;

use crate::{
    check_run::CheckConclusion,
    judge::CheckOutcome,
    model::{CheckId, CheckKind, Login, Verdict},
    policy::{Check, CheckWork, InputValues, MatrixCell, TemplateValues},
};

/// One matrix cell of one check with one set of inputs: what a check run reports on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellKey {
    pub check: CheckId,
    pub matrix: MatrixCell,
    pub inputs: InputValues,
    /// The check comes from the pull request's own policy.
    pub own_policy: bool,
}

/// One cell's share of a job.
#[derive(Debug, Clone, PartialEq)]
pub struct JobCell {
    pub key: CellKey,
    /// The name of its check run.
    pub name: String,
    pub has_default_inputs: bool,
    pub judging: JudgingRules,
    pub result: Option<CellResult>,
    pub is_rerun_requested: bool,
}

/// How a cell's verdict is drawn from its job's run.
#[derive(Debug, Clone, PartialEq)]
pub struct JudgingRules {
    pub kind: CheckKind,
    /// The job of a team's workflow whose conclusion counts.
    pub workflow_job: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CellResult {
    Judged(OutcomeSummary),
    Aborted(AbortReason),
}

/// What planning needs of an outcome, which is stored apart as it can be large.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OutcomeSummary {
    pub verdict: Verdict,
    pub wants_more_rounds: bool,
    pub is_regression: bool,
    /// All that is wrong is that benchmarks or reports were removed.
    pub is_removal: bool,
    pub is_noteworthy: bool,
}

impl From<&CheckOutcome> for OutcomeSummary {
    fn from(outcome: &CheckOutcome) -> Self {
        Self {
            verdict: outcome.verdict,
            wants_more_rounds: outcome.wants_more_rounds(),
            is_regression: outcome.is_benchmark_regression(),
            is_removal: outcome.only_lacks_results(),
            is_noteworthy: outcome.is_noteworthy(),
        }
    }
}

/// Why a cell ended without a verdict.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AbortReason {
    /// The job's head, target or check is not the current one, or the change is closed.
    Obsolete,
    /// `/cancel`
    Command {
        by: Login,
    },
    CancelledInActions,
    QueueTimeout,
    Timeout,
    /// GitHub refused the dispatch.
    Refused {
        message: String,
    },
    /// The job may or may not have a run, and sending it again might make a second.
    Unidentified,
    /// The result cannot be had from GitHub, or cannot be read from the database.
    ResultLost {
        cause: String,
    },
}

impl CellKey {
    /// Names the cell's test history. It is the same for its pull request, push and scheduled runs.
    pub fn suite_name(&self) -> String {
        let values = self.matrix.values().map(String::as_str);
        [self.check.as_str()].into_iter().chain(values).join(" ")
    }
}

impl JudgingRules {
    pub fn new(check: &Check, values: &TemplateValues<'_>) -> Self {
        let workflow_job = match &check.work {
            CheckWork::Workflow(workflow) => workflow.job.as_ref().map(|job| job.fill(values)),
            CheckWork::Exec(_) => None,
        };
        Self { kind: check.kind.clone(), workflow_job }
    }
}

impl JobCell {
    /// Whether the cell is due for a new job, whatever became of this one.
    pub fn is_superseded(&self) -> bool {
        self.is_rerun_requested || self.result == Some(CellResult::Aborted(AbortReason::Obsolete))
    }

    pub fn is_judged(&self) -> bool {
        matches!(self.result, Some(CellResult::Judged(_)))
    }
}

impl CellResult {
    pub fn conclusion(&self) -> CheckConclusion {
        match self {
            // A job that ran cannot prove its check out of scope, so only a pass is green.
            Self::Judged(summary) if summary.verdict == Verdict::Pass => CheckConclusion::Success,
            Self::Judged(_) => CheckConclusion::Failure,
            Self::Aborted(
                AbortReason::Obsolete
                | AbortReason::Command { .. }
                | AbortReason::CancelledInActions,
            ) => CheckConclusion::Cancelled,
            Self::Aborted(AbortReason::QueueTimeout | AbortReason::Timeout) => {
                CheckConclusion::TimedOut
            }
            Self::Aborted(
                AbortReason::Refused { .. }
                | AbortReason::Unidentified
                | AbortReason::ResultLost { .. },
            ) => CheckConclusion::Failure,
        }
    }
}
