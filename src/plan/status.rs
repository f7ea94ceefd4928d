//! Where each cell stands, and what GitHub is told of it.

use crate::{
    change::{CheckOverride, InheritedResult, JobCellIndex},
    check_run::{CheckConclusion, CheckRunState},
    job::{CellKey, CellResult},
    model::{Login, Side, Verdict},
};

/// One cell of a change.
#[derive(Debug, Clone, PartialEq)]
pub struct CellStatus {
    pub key: CellKey,
    pub name: String,
    /// The check run that it shares with its matrix's other cells, if it has none of its own name.
    pub shared_name: Option<String>,
    /// It counts in the roll-up.
    pub is_required: bool,
    /// Someone asked for it.
    pub is_requested: bool,
    pub has_default_inputs: bool,
    pub state: CellState,
    /// The job that it stands on, if it has one.
    pub job: Option<JobCellIndex>,
    /// If its result comes from several jobs, those that count so far.
    pub parts: Vec<JobCellIndex>,
    /// What a rerun of the cell does again, once it has ended.
    pub to_repeat: Vec<JobCellIndex>,
    /// How many of its jobs have lost their runner.
    pub lost_runners: usize,
    pub overridden: Option<CheckOverride>,
    /// On a branch, its result at the push before, unless that was green.
    pub inherited: Option<InheritedResult>,
    /// It has a job only because the push before left it without a result that holds.
    pub is_resumed: bool,
    /// It has a job only because another cell needs its outputs.
    pub is_needed: bool,
    /// An earlier pass stands for it.
    pub is_reused: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CellState {
    OutOfScope,
    /// Out of scope, and it failed at the push before.
    StillRed,
    /// Out of scope, and it has yet to end at the push before.
    AwaitsEarlierPush,
    Held(HoldReason),
    /// Waits for these checks.
    Needs(Vec<String>),
    /// These checks, which it needs, did not pass. `awaits_person`: they all wait for a person.
    Blocked {
        by: Vec<String>,
        awaits_person: bool,
    },
    /// Gets a job now.
    Starting,
    InLine {
        place: usize,
    },
    AwaitingRunner,
    Running,
    InParts(PartsProgress),
    Ended(CellResult),
}

/// How far a cell with several jobs has got.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PartsProgress {
    Running {
        side: Side,
        ended: usize,
        all: usize,
    },
    /// The base needs the outputs of the cell with this name.
    BuildingBase(String),
    Judging,
}

/// Why a check in scope gets no job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HoldReason {
    Draft,
    Approval,
    ForksRefused,
    /// It compares with a base, and none could be found.
    NoBase,
    Cancelled(Login),
}

impl CellStatus {
    pub fn check_run_state(&self) -> CheckRunState {
        if self.overridden.is_some() {
            return CheckRunState::Completed(CheckConclusion::Success);
        }
        self.state.check_run_state()
    }

    /// What the cell's own check run shows. A history that is too short is grey where that lets
    /// nothing through: the planner still counts the cell as not passed.
    pub fn shown_state(&self) -> CheckRunState {
        let lacks_history =
            matches!(&self.state, CellState::Ended(CellResult::Judged(it)) if it.lacks_history);
        if lacks_history && !self.is_required && self.overridden.is_none() {
            return CheckRunState::Completed(CheckConclusion::Neutral);
        }
        self.check_run_state()
    }

    pub fn check_run_name(&self) -> &str {
        self.shared_name.as_ref().unwrap_or(&self.name)
    }

    /// Only the cell that the target's policy defines can be overridden.
    pub fn may_be_overridden(&self) -> bool {
        self.has_default_inputs && !self.key.own_policy
    }
}

impl CellState {
    pub fn check_run_state(&self) -> CheckRunState {
        let conclusion = match self {
            Self::Needs(_)
            | Self::AwaitsEarlierPush
            | Self::Starting
            | Self::InLine { .. }
            | Self::AwaitingRunner => return CheckRunState::Queued,
            Self::Running | Self::InParts(_) => return CheckRunState::Running,
            Self::OutOfScope => CheckConclusion::Skipped,
            Self::Held(HoldReason::Draft | HoldReason::Approval | HoldReason::ForksRefused)
            | Self::Blocked { awaits_person: true, .. } => CheckConclusion::ActionRequired,
            Self::Held(HoldReason::Cancelled(_)) => CheckConclusion::Cancelled,
            Self::Held(HoldReason::NoBase) | Self::Blocked { .. } | Self::StillRed => {
                CheckConclusion::Failure
            }
            Self::Ended(result) => result.conclusion(),
        };
        CheckRunState::Completed(conclusion)
    }

    /// Whether it ended with no evidence either way.
    pub fn is_unknown(&self) -> bool {
        match self {
            Self::Ended(CellResult::Judged(summary)) => summary.verdict == Verdict::Unknown,
            Self::Ended(aborted) => aborted.conclusion() == CheckConclusion::Failure,
            Self::Held(HoldReason::NoBase) => true,
            _ => false,
        }
    }

    pub fn is_regression(&self) -> bool {
        matches!(self, Self::Ended(CellResult::Judged(summary)) if summary.is_regression)
    }

    pub fn is_removal(&self) -> bool {
        matches!(self, Self::Ended(CellResult::Judged(summary)) if summary.is_removal)
    }
}
