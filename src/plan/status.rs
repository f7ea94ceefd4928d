//! Where each check stands, and what GitHub is told of it.

use std::sync::Arc;

use crate::{
    change::{CheckOverride, HoldReason, InheritedResult, JobCellIndex, PolicyEdit},
    check_run::{CheckConclusion, CheckRunState},
    job::{AbortReason, CellKey, CellResult},
    model::Verdict,
    policy::Diagnostic,
};

/// One check run of a change.
#[derive(Debug, Clone, PartialEq)]
pub struct CellStatus {
    pub slot: CellKey,
    pub name: String,
    /// It counts in the roll-up.
    pub required: bool,
    /// Someone asked for it.
    pub requested: bool,
    pub default_inputs: bool,
    pub status: CellState,
    /// Its part of the case's jobs, if it has one.
    pub part: Option<JobCellIndex>,
    pub overridden: Option<CheckOverride>,
    /// On a branch, its result at the push before, unless that was green.
    pub inherited: Option<InheritedResult>,
    /// It has a job only because the push before left it without a result that holds.
    pub is_resumed: bool,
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
    /// These checks, which it needs, did not pass. `withheld`: only as they wait for a person.
    Blocked {
        by: Vec<String>,
        withheld: bool,
    },
    /// Gets a job now.
    Starting,
    InLine {
        place: usize,
    },
    AwaitingRunner,
    Running,
    Ended(CellResult),
}

impl CellState {
    pub fn state(&self) -> CheckRunState {
        CheckRunState::Completed(match self {
            Self::Needs(_)
            | Self::AwaitsEarlierPush
            | Self::Starting
            | Self::InLine { .. }
            | Self::AwaitingRunner => {
                return CheckRunState::Queued;
            }
            Self::Running => return CheckRunState::Running,
            Self::OutOfScope => CheckConclusion::Skipped,
            Self::Held(HoldReason::Draft | HoldReason::Approval | HoldReason::ForksRefused)
            | Self::Blocked { withheld: true, .. } => CheckConclusion::ActionRequired,
            Self::Held(HoldReason::Cancelled(_)) => CheckConclusion::Cancelled,
            Self::Held(HoldReason::NoBase) | Self::Blocked { .. } | Self::StillRed => {
                CheckConclusion::Failure
            }
            // A job that ran cannot prove its check out of scope, so only a pass is green.
            Self::Ended(CellResult::Judged(summary)) if summary.verdict == Verdict::Pass => {
                CheckConclusion::Success
            }
            Self::Ended(CellResult::Judged(_)) => CheckConclusion::Failure,
            Self::Ended(CellResult::Stopped(stop)) => match stop {
                AbortReason::Obsolete
                | AbortReason::Command { .. }
                | AbortReason::CancelledInActions => CheckConclusion::Cancelled,
                AbortReason::QueueTimeout | AbortReason::Timeout => CheckConclusion::TimedOut,
                AbortReason::Refused { .. }
                | AbortReason::Unidentified
                | AbortReason::Trouble { .. } => CheckConclusion::Failure,
            },
        })
    }

    /// Whether it ended with no evidence either way.
    pub fn is_unknown(&self) -> bool {
        match self {
            Self::Ended(CellResult::Judged(summary)) => summary.verdict == Verdict::Unknown,
            Self::Ended(CellResult::Stopped(_)) => {
                self.state() == CheckRunState::Completed(CheckConclusion::Failure)
            }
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

impl CellStatus {
    pub fn state(&self) -> CheckRunState {
        match self.overridden {
            Some(_) => CheckRunState::Completed(CheckConclusion::Success),
            None => self.status.state(),
        }
    }
}

/// The check run that stands for all required ones.
#[derive(Debug, Clone, PartialEq)]
pub struct RollupStatus {
    pub name: String,
    pub reason: RollupReason,
    pub state: CheckRunState,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RollupReason {
    Rows,
    /// The gate has yet to decide.
    Deciding,
    Idle,
    InvalidPolicy(Arc<[Diagnostic]>),
    /// The checks pass, and merging would break them for everyone.
    HarmfulEdit(PolicyEdit),
    UnreadablePolicy {
        cause: String,
    },
    Overridden(CheckOverride),
}
