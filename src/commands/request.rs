//! What people ask of a change, and what they are told.

use jiff::Timestamp;

use crate::{
    check_run::CheckButton,
    commands::{CheckSelectionError, CommandSyntaxError},
    model::{Login, Sha},
    plan::HoldReason,
    policy::RepoRole,
};

/// A comment with commands, or a press of a button. It is stored, and applied once.
#[derive(Debug, Clone, PartialEq)]
pub struct CommandRequest {
    pub by: Login,
    pub at: Timestamp,
    pub input: CommandInput,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CommandInput {
    Comment(String),
    Button { head: Sha, press: ButtonPress },
}

#[derive(Debug, Clone, PartialEq, Eq)]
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
        held: Vec<(String, HoldReason)>,
        /// Each check with those of its needs that have not passed.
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
    /// The target has no policy.
    NoPolicy,
    InvalidPolicy,
    /// The pull request's own policy is missing or invalid.
    NoOwnPolicy,
    /// The command names another commit than the head.
    OtherCommit,
    /// The command was written before the head or the target last changed.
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
            Self::Started { held, blocked, .. } => !held.is_empty() || !blocked.is_empty(),
            _ => false,
        }
    }
}
