//! A check run, as GitHub is told of it.

use crate::model::{Digest, ROLLUP_NAME};

#[derive(Debug, Clone, PartialEq)]
pub struct CheckRunContent {
    pub name: String,
    pub state: CheckRunState,
    /// Plain text.
    pub title: String,
    /// Markdown.
    pub summary: String,
    pub details_url: Option<String>,
    pub annotations: Vec<FileAnnotation>,
    pub buttons: Vec<CheckButton>,
    /// For the progress of many cells. While this stays the same, the text on GitHub may lag.
    pub milestone: Option<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckRunState {
    Queued,
    Running,
    Completed(CheckConclusion),
}

/// GitHub lets a required check pass on the first three.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckConclusion {
    /// Only for the dashboard's check run, and for an optional benchmark with too little history.
    Neutral,
    Skipped,
    Success,
    ActionRequired,
    Cancelled,
    TimedOut,
    Failure,
}

impl CheckRunContent {
    pub fn new(name: &str, state: CheckRunState, title: String, summary: String) -> Self {
        Self {
            name: name.into(),
            state,
            title,
            summary,
            details_url: None,
            annotations: Vec::new(),
            buttons: Vec::new(),
            milestone: None,
        }
    }

    /// On a branch, the roll-up's name has a suffix such as ` [push]`.
    pub fn is_rollup(&self) -> bool {
        self.name.split(" [").next() == Some(ROLLUP_NAME)
    }
}

impl CheckRunState {
    pub fn is_green(self) -> bool {
        matches!(
            self,
            Self::Completed(
                CheckConclusion::Neutral | CheckConclusion::Skipped | CheckConclusion::Success
            )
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckButton {
    /// Ours, or GitHub's own Re-run.
    Rerun,
    Approve,
    Accept,
    AcceptRemoval,
}

impl CheckButton {
    pub fn identifier(self) -> &'static str {
        match self {
            Self::Rerun => "rerun",
            Self::Approve => "approve",
            Self::Accept => "accept",
            Self::AcceptRemoval => "accept-removal",
        }
    }

    /// A label of up to 20 characters, and a description of up to 40.
    pub fn label_and_description(self) -> (&'static str, &'static str) {
        match self {
            Self::Rerun => ("Run", "Run this now, or run it again"),
            Self::Approve => ("Approve this commit", "Let this fork's commit run"),
            Self::Accept => ("Accept regression", "Accept the slowdown for this commit"),
            Self::AcceptRemoval => ("Accept removal", "They were removed on purpose"),
        }
    }

    pub fn from_identifier(identifier: &str) -> Option<Self> {
        let all = [Self::Rerun, Self::Approve, Self::Accept, Self::AcceptRemoval];
        all.into_iter().find(|button| button.identifier() == identifier)
    }
}

/// A note on a line of a file in the repository. All of it is plain text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileAnnotation {
    pub path: String,
    pub line: u32,
    pub level: AnnotationLevel,
    pub title: String,
    pub message: String,
}

impl FileAnnotation {
    /// As many as GitHub takes in one request. Later ones would append, so a retry could repeat them.
    pub const MAX_COUNT: usize = 50;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnnotationLevel {
    Warning,
    Failure,
}
