//! What people ask of a change, and what they are told.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    change::HoldReason,
    check_run::CheckButton,
    commands::{CheckSelectionError, CommandSyntaxError},
    model::{Login, Sha},
    policy::RepoRole,
};

/// A comment with commands, or a press of a button. Stored, and obeyed once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandRequest {
    pub by: Login,
    pub at: Timestamp,
    pub words: CommandInput,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandInput {
    Comment(String),
    Press { head: Sha, press: ButtonPress },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ButtonPress {
    pub button: CheckButton,
    /// The check run's name; `None` for GitHub's "Re-run all checks".
    pub check: Option<String>,
}

/// The answer to one command. Checks go by the names of their runs.
#[derive(Debug, Clone, PartialEq)]
pub enum CommandAnswer {
    Help,
    Started {
        started: Vec<String>,
        under_way: Vec<String>,
        withheld: Vec<(String, HoldReason)>,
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
    Refused(CommandRefusal),
}

#[derive(Debug, Clone, PartialEq)]
pub enum CommandRefusal {
    Syntax(CommandSyntaxError),
    Selection(CheckSelectionError),
    Needs(RepoRole),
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

impl CommandAnswer {
    /// Whether someone who pressed a button would otherwise see nothing happen.
    pub fn disappoints(&self) -> bool {
        match self {
            Self::Refused(_) => true,
            Self::Started { withheld, blocked, .. } => !withheld.is_empty() || !blocked.is_empty(),
            _ => false,
        }
    }
}
