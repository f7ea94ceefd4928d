//! What a check can conclude, on which side, and for which event.

use serde::{Deserialize, Serialize};

/// Ordered from best to worst, so that the maximum of several verdicts is their roll-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// Proven to be out of scope.
    Skipped,
    Pass,
    /// The evidence is missing, cut or unreadable.
    Unknown,
    Fail,
}

impl Verdict {
    pub fn is_green(self) -> bool {
        matches!(self, Self::Skipped | Self::Pass)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Base,
    Head,
}

impl Side {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Head => "head",
        }
    }
}

/// Why a job runs. Scripts read it from `PROOFGATE_EVENT`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventName {
    PullRequest,
    MergeGroup,
    Push,
    Command,
    Schedule,
    Manual,
}

impl EventName {
    /// Whether the job is for a commit that has landed, not for a change that is proposed.
    pub fn is_on_a_branch(self) -> bool {
        matches!(self, Self::Push | Self::Schedule | Self::Manual)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::PullRequest => "pull_request",
            Self::MergeGroup => "merge_group",
            Self::Push => "push",
            Self::Command => "command",
            Self::Schedule => "schedule",
            Self::Manual => "manual",
        }
    }
}
