//! What people ask of a change, and what they are told.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Hold;
use crate::{
    model::{Login, Sha},
    policy::Role,
    slash::{SelectError, SyntaxError},
};

/// A comment with commands, or a press of a button. Stored, and obeyed once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub by: Login,
    pub at: Timestamp,
    pub words: Words,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Words {
    Comment(String),
    Press { head: Sha, press: Press },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Press {
    pub button: Button,
    /// The check run's name; `None` for GitHub's "Re-run all checks".
    pub check: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    /// Ours, or GitHub's own Re-run.
    Rerun,
    Approve,
    Accept,
    AcceptRemoval,
}

impl Button {
    pub fn identifier(self) -> &'static str {
        match self {
            Self::Rerun => "rerun",
            Self::Approve => "approve",
            Self::Accept => "accept",
            Self::AcceptRemoval => "accept-removal",
        }
    }

    pub fn from_identifier(identifier: &str) -> Option<Self> {
        let all = [Self::Rerun, Self::Approve, Self::Accept, Self::AcceptRemoval];
        all.into_iter().find(|button| button.identifier() == identifier)
    }
}

/// The answer to one command. Checks go by the names of their runs.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Help,
    Started {
        started: Vec<String>,
        under_way: Vec<String>,
        withheld: Vec<(String, Hold)>,
        /// Each with the checks that it needs, and that have not passed.
        blocked: Vec<(String, Vec<String>)>,
    },
    /// An idle pull request is gated again.
    Woken,
    Cancelled(Vec<String>),
    Approved,
    Overridden {
        checks: Vec<String>,
        reason: String,
    },
    Refused(Refusal),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    Syntax(SyntaxError),
    Selection(SelectError),
    Needs(Role),
    Closed,
    InvalidPolicy,
    /// The pull request's own policy is missing or invalid.
    NoOwnPolicy,
    /// It was said of another commit than the head.
    OtherCommit,
    /// It was said before the head or the target last changed.
    Outdated,
    NotAFork,
    NothingFailed,
    NothingRunning,
    NoSuchCheck {
        name: String,
        nearest: Option<String>,
    },
    AlreadyGreen(String),
}

impl Answer {
    /// Whether someone who pressed a button would otherwise see nothing happen.
    pub fn disappoints(&self) -> bool {
        match self {
            Self::Refused(_) => true,
            Self::Started { withheld, blocked, .. } => !withheld.is_empty() || !blocked.is_empty(),
            _ => false,
        }
    }
}
