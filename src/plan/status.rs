//! Where each check stands, and what GitHub is told of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Ending, Inherited, Override, PolicyEdit, Slot, Stop};
use crate::{
    model::{Login, Verdict},
    policy::Diagnostic,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    Queued,
    Running,
    Completed(Conclusion),
}

/// GitHub lets a required check pass on the first three.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    /// Only for the dashboard's check run, which judges nothing.
    Neutral,
    Skipped,
    Success,
    ActionRequired,
    Cancelled,
    TimedOut,
    Failure,
}

impl CheckState {
    pub fn is_green(self) -> bool {
        matches!(
            self,
            Self::Completed(Conclusion::Neutral | Conclusion::Skipped | Conclusion::Success)
        )
    }

    pub fn is_completed(self) -> bool {
        matches!(self, Self::Completed(_))
    }

    pub fn is_red(self) -> bool {
        self.is_completed() && !self.is_green()
    }

    /// Of several states for one check run, the one with the highest severity is shown.
    pub fn severity(self) -> impl Ord {
        let conclusion = match self {
            Self::Completed(conclusion) => Some(conclusion),
            Self::Queued | Self::Running => None,
        };
        (self.is_red(), !self.is_completed(), conclusion)
    }
}

/// One check run of a change.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub slot: Slot,
    pub name: String,
    /// It counts in the roll-up.
    pub required: bool,
    /// Someone asked for it.
    pub requested: bool,
    pub default_inputs: bool,
    pub status: Status,
    /// Its part of the case's jobs, if it has one.
    pub part: Option<PartRef>,
    pub overridden: Option<Override>,
    /// On a branch, its result at the push before, unless that was green.
    pub inherited: Option<Inherited>,
    /// It has a job only because the push before left it without a result that holds.
    pub is_resumed: bool,
}

/// Indices into a case's jobs and that job's parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartRef {
    pub job: usize,
    pub part: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Status {
    OutOfScope,
    /// Out of scope, and it failed at the push before.
    StillRed,
    /// Out of scope, and it has yet to end at the push before.
    AwaitsEarlierPush,
    Held(Hold),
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
    Ended(Ending),
}

/// Why a check in scope gets no job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hold {
    Draft,
    Approval,
    ForksRefused,
    /// It compares with a base, and none could be found.
    NoBase,
    Cancelled(Login),
}

impl Status {
    pub fn state(&self) -> CheckState {
        CheckState::Completed(match self {
            Self::Needs(_)
            | Self::AwaitsEarlierPush
            | Self::Starting
            | Self::InLine { .. }
            | Self::AwaitingRunner => {
                return CheckState::Queued;
            }
            Self::Running => return CheckState::Running,
            Self::OutOfScope => Conclusion::Skipped,
            Self::Held(Hold::Draft | Hold::Approval | Hold::ForksRefused)
            | Self::Blocked { withheld: true, .. } => Conclusion::ActionRequired,
            Self::Held(Hold::Cancelled(_)) => Conclusion::Cancelled,
            Self::Held(Hold::NoBase) | Self::Blocked { .. } | Self::StillRed => Conclusion::Failure,
            // A job that ran cannot prove its check out of scope, so only a pass is green.
            Self::Ended(Ending::Judged(gist)) if gist.verdict == Verdict::Pass => {
                Conclusion::Success
            }
            Self::Ended(Ending::Judged(_)) => Conclusion::Failure,
            Self::Ended(Ending::Stopped(stop)) => match stop {
                Stop::Obsolete | Stop::Command { .. } | Stop::CancelledInActions => {
                    Conclusion::Cancelled
                }
                Stop::QueueTimeout | Stop::Timeout => Conclusion::TimedOut,
                Stop::Refused { .. } | Stop::Unidentified | Stop::Trouble { .. } => {
                    Conclusion::Failure
                }
            },
        })
    }

    /// Whether it ended with no evidence either way.
    pub fn is_unknown(&self) -> bool {
        match self {
            Self::Ended(Ending::Judged(gist)) => gist.verdict == Verdict::Unknown,
            Self::Ended(Ending::Stopped(_)) => {
                self.state() == CheckState::Completed(Conclusion::Failure)
            }
            Self::Held(Hold::NoBase) => true,
            _ => false,
        }
    }

    pub fn is_regression(&self) -> bool {
        matches!(self, Self::Ended(Ending::Judged(gist)) if gist.is_regression)
    }

    pub fn is_removal(&self) -> bool {
        matches!(self, Self::Ended(Ending::Judged(gist)) if gist.is_removal)
    }
}

impl Row {
    pub fn state(&self) -> CheckState {
        match self.overridden {
            Some(_) => CheckState::Completed(Conclusion::Success),
            None => self.status.state(),
        }
    }
}

/// The check run that stands for all required ones.
#[derive(Debug, Clone, PartialEq)]
pub struct Rollup {
    pub name: String,
    pub basis: Basis,
    pub state: CheckState,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Basis {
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
    Overridden(Override),
}
