//! All wording: Markdown for GitHub, text for a terminal, and the size budgets.

pub mod audit;
pub mod bench;
pub mod chart;
pub mod check;
pub mod comment;
pub mod dashboard;
pub mod diagnostics;
pub mod gate;
pub mod help;
pub mod markdown;
pub mod outcome;
pub mod reply;
mod terminal;
pub mod tests;
pub mod trend;

use serde::{Deserialize, Serialize};

use crate::model::{Branch, Verdict};

/// What a report needs to know about the change that it speaks of.
#[derive(Debug, Clone, Default)]
pub struct Context {
    /// The branch that the base is on.
    pub target: Option<Branch>,
    /// The command that repeats the check locally.
    pub repeat: Option<String>,
}

impl Context {
    /// Markdown that offers the command, unless all is well.
    fn repeat_block(&self, verdict: Verdict) -> Option<String> {
        let command = self.repeat.as_ref().filter(|_| !verdict.is_green())?;
        Some(format!("To repeat this locally:\n\n{}", markdown::fenced(command)))
    }
}

/// A note on a line of a file in the repository. All of it is plain text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub level: Level,
    pub title: String,
    pub message: String,
}

impl Annotation {
    /// As many as GitHub takes in one request. Later ones would append, so a retry could repeat them.
    pub const MAX_COUNT: usize = 50;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Warning,
    Failure,
}
