//! The cells that a job serves, and how each ended.

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
};

use itertools::Itertools as _;

use crate::{
    check_run::CheckConclusion,
    judge::{CheckOutcome, JobSequel, OutcomeWithEvidence},
    model::{ArtifactId, CheckId, CheckKind, Digest, JobId, Login, Verdict},
    policy::{Check, CheckWork, InputValues, MatrixCell, TemplateValues},
    protocol::JobPart,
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

/// Matrices that differ only in the order of their keys are equal, so the order is left out.
impl Hash for CellKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let matrix: BTreeMap<_, _> = self.matrix.iter().collect();
        (&self.check, matrix, &self.inputs, self.own_policy).hash(state);
    }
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
    pub share: CellShare,
}

/// How much of a cell's work an entry in a job stands for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum CellShare {
    #[default]
    Whole,
    /// Some shards of some sides, or the base's outputs.
    Part(JobPart),
    /// What several jobs show together. It is added to the newest of them.
    Joint {
        drawn_from: Vec<JobId>,
        /// The parts that must run too before there is a verdict.
        wants: Vec<JobPart>,
    },
}

impl CellShare {
    pub fn part(&self) -> Option<&JobPart> {
        match self {
            Self::Part(part) => Some(part),
            Self::Whole | Self::Joint { .. } => None,
        }
    }

    pub fn is_whole(&self) -> bool {
        *self == Self::Whole
    }

    pub fn is_joint(&self) -> bool {
        matches!(self, Self::Joint { .. })
    }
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
    /// Sound evidence with no verdict of its own. It is judged together with other jobs.
    Collected,
    Aborted(AbortReason),
}

impl From<&OutcomeWithEvidence> for CellResult {
    fn from(judged: &OutcomeWithEvidence) -> Self {
        match judged.sequel {
            JobSequel::JoinParts | JobSequel::RunParts(_) => Self::Collected,
            JobSequel::BuildAgain(artifact) => {
                Self::Aborted(AbortReason::OutputsMissing { artifact: Some(artifact) })
            }
            JobSequel::None | JobSequel::HandOn(_) => Self::Judged((&judged.outcome).into()),
        }
    }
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
    /// The benchmarks ran, and their history is still too short to judge them by.
    pub lacks_history: bool,
}

impl OutcomeSummary {
    pub const UNKNOWN: Self = Self {
        verdict: Verdict::Unknown,
        wants_more_rounds: false,
        is_regression: false,
        is_removal: false,
        is_noteworthy: false,
        lacks_history: false,
    };
}

impl From<&CheckOutcome> for OutcomeSummary {
    fn from(outcome: &CheckOutcome) -> Self {
        Self {
            verdict: outcome.verdict,
            wants_more_rounds: outcome.wants_more_rounds(),
            is_regression: outcome.is_benchmark_regression(),
            is_removal: outcome.only_lacks_results(),
            is_noteworthy: outcome.is_noteworthy(),
            lacks_history: outcome.only_lacks_history(),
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
    /// The machine went away while it had the job.
    RunnerLost,
    /// The pool's member did not start the job, which goes to another.
    NotPickedUp,
    /// The artifact with outputs for the job is gone. `None`: the job's own never arrived.
    OutputsMissing {
        artifact: Option<ArtifactId>,
    },
}

impl CellKey {
    /// The cell of `need` that this one waits for. A need runs with its default inputs.
    pub fn of_need(&self, need: &Check, cell: &MatrixCell) -> Self {
        Self { own_policy: self.own_policy, ..Self::of_defaults(need, cell) }
    }

    pub fn of_defaults(check: &Check, cell: &MatrixCell) -> Self {
        Self {
            check: check.id.clone(),
            matrix: cell.clone(),
            inputs: check.default_inputs(),
            own_policy: false,
        }
    }

    /// The same for a cell in all changes.
    pub fn digest(&self) -> Digest {
        let matrix: BTreeMap<_, _> = self.matrix.iter().collect();
        Digest::of(&(&self.check, matrix, &self.inputs))
    }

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

    pub fn verdict(&self) -> Option<Verdict> {
        match &self.result {
            Some(CellResult::Judged(summary)) => Some(summary.verdict),
            _ => None,
        }
    }

    pub fn abort_reason(&self) -> Option<&AbortReason> {
        match &self.result {
            Some(CellResult::Aborted(reason)) => Some(reason),
            _ => None,
        }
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
            Self::Judged(summary) if summary.lacks_history => CheckConclusion::ActionRequired,
            Self::Judged(_) | Self::Collected => CheckConclusion::Failure,
            Self::Aborted(
                AbortReason::Obsolete
                | AbortReason::Command { .. }
                | AbortReason::CancelledInActions,
            ) => CheckConclusion::Cancelled,
            Self::Aborted(
                AbortReason::QueueTimeout | AbortReason::Timeout | AbortReason::NotPickedUp,
            ) => CheckConclusion::TimedOut,
            Self::Aborted(
                AbortReason::Refused { .. }
                | AbortReason::Unidentified
                | AbortReason::ResultLost { .. }
                | AbortReason::RunnerLost
                | AbortReason::OutputsMissing { .. },
            ) => CheckConclusion::Failure,
        }
    }
}
