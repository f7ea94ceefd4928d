//! Where a job is in its life. Only `Job::apply` moves it on.

use jiff::Timestamp;

use crate::model::RunId;

pub const EXACT_PLACES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobState {
    /// Has no slot yet. `place` counts from 1, and is known once the job has had to wait. Beyond
    /// [`EXACT_PLACES`] it is rounded down, so that a long line costs no more writes than a short one.
    Queued {
        place: Option<usize>,
    },
    /// Holds a slot, and nothing sent so far has made a run.
    Unsent,
    /// Recorded before the dispatch goes out. `accepted`: GitHub said yes, but not which run.
    Sent {
        at: Timestamp,
        accepted: bool,
    },
    AwaitingRunner {
        run: RunRef,
    },
    Running {
        run: RunRef,
        since: Timestamp,
    },
    Done {
        run: Option<RunRef>,
        started_at: Option<Timestamp>,
        finished_at: Timestamp,
    },
}

/// One attempt of one workflow run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RunRef {
    pub id: RunId,
    pub attempt: u32,
}

/// How far the cancellation of a job's run has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CancelState {
    Wanted,
    /// GitHub cannot cancel the run yet.
    Refused {
        since: Timestamp,
    },
    Asked {
        at: Timestamp,
    },
    Forced {
        at: Timestamp,
    },
}

/// GitHub has been failing every request about a job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApiOutage {
    pub since: Timestamp,
    pub cause: String,
}

impl JobState {
    pub fn run(self) -> Option<RunRef> {
        match self {
            Self::Queued { .. } | Self::Unsent | Self::Sent { .. } => None,
            Self::AwaitingRunner { run } | Self::Running { run, .. } => Some(run),
            Self::Done { run, .. } => run,
        }
    }

    /// When the job was first seen on a runner.
    pub fn started_at(self) -> Option<Timestamp> {
        match self {
            Self::Running { since, .. } => Some(since),
            Self::Done { started_at, .. } => started_at,
            _ => None,
        }
    }

    pub fn finished_at(self) -> Option<Timestamp> {
        match self {
            Self::Done { finished_at, .. } => Some(finished_at),
            _ => None,
        }
    }
}
