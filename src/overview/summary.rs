//! Where a change's cells stand at one head, as its page and its branch's health show it.

use jiff::Timestamp;

use crate::{
    check_run::{CheckConclusion, CheckRunState},
    model::{JobId, Sha},
    queue::ChangeKey,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HeadSummary {
    pub change: ChangeKey,
    pub commit: Sha,
    /// When the change was first seen at this head.
    pub seen_at: Timestamp,
    pub standing: CellStanding,
    /// Empty in a list of a change's heads.
    pub cells: Vec<CellSummary>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellSummary {
    pub name: String,
    /// The check run that it shares with its matrix's other cells.
    pub shared_name: Option<String>,
    pub is_required: bool,
    pub is_tests: bool,
    pub standing: CellStanding,
    /// Plain text: its result, or what it waits for.
    pub line: String,
    /// Markdown: what to do about a cell without a verdict.
    pub advice: String,
    /// The job that it stands on comes first.
    pub jobs: Vec<CellJobRef>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellJobRef {
    pub job: JobId,
    /// An index into the job's cells.
    pub cell: usize,
    /// Such as `shard 2 of 4`.
    pub part: Option<String>,
}

/// In the order in which a reader needs them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellStanding {
    Failed,
    TimedOut,
    Unknown,
    NeedsPerson,
    /// A check that it needs did not pass.
    NotRun,
    Cancelled,
    Running,
    Waiting,
    Overridden,
    Passed,
    Reused,
    Skipped,
}

impl CellStanding {
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Running | Self::Waiting)
    }

    pub fn is_green(self) -> bool {
        matches!(self, Self::Overridden | Self::Passed | Self::Reused | Self::Skipped)
    }
}

impl From<CheckRunState> for CellStanding {
    fn from(state: CheckRunState) -> Self {
        match state {
            CheckRunState::Queued => Self::Waiting,
            CheckRunState::Running => Self::Running,
            CheckRunState::Completed(conclusion) => match conclusion {
                CheckConclusion::Neutral | CheckConclusion::Skipped => Self::Skipped,
                CheckConclusion::Success => Self::Passed,
                CheckConclusion::ActionRequired => Self::NeedsPerson,
                CheckConclusion::Cancelled => Self::Cancelled,
                CheckConclusion::TimedOut => Self::TimedOut,
                CheckConclusion::Failure => Self::Failed,
            },
        }
    }
}
