//! One attempt of one workflow run, from the queue to its end.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::JobSpec;
use crate::{
    judge::CheckOutcome,
    model::{CheckId, CheckKind, Digest, EventName, JobId, Login, RunId, RunnerId, Sha, Verdict},
    policy::{InputValues, MatrixCell},
};

/// How long a run may outlast its check's time-out: `exec` stops first, and uploads.
const TIMEOUT_GRACE: Duration = Duration::from_mins(15);

/// How long GitHub may fail to tell us about a job before it is unknown.
const TROUBLE_LIMIT: Duration = Duration::from_mins(30);

/// The merge queue goes ahead of jobs that are up to this much older. The rest cannot starve.
const MERGE_QUEUE_LEAD: Duration = Duration::from_hours(2);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    /// Its place among its revision's jobs.
    pub serial: u32,
    pub revision: u32,
    pub head: Sha,
    pub event: EventName,
    pub dispatch: JobSpec,
    /// The cells that it serves: more than one only if they share a team's workflow.
    pub parts: Vec<JobCell>,
    pub runner: Option<RunnerId>,
    pub max_parallel: Option<u32>,
    pub queue_timeout: Duration,
    pub timeout: Duration,
    pub queued_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub phase: JobState,
    /// How often it has been sent without a clear answer.
    pub sends: u32,
    pub run: Option<RunRef>,
    /// Set once its run, if it has one, is to be cancelled.
    pub cancel: Option<CancelState>,
    /// Other runs with its id, which have been cancelled.
    pub duplicates: Vec<RunId>,
    pub trouble: Option<ApiOutage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// Has no slot yet. `place` counts from 1, and is known once it has had to wait.
    Queued {
        place: Option<usize>,
    },
    /// Holds a slot, and nothing sent so far has made a run.
    Unsent,
    /// Recorded before the request goes out. `accepted`: GitHub said yes, but not which run.
    Sent {
        at: Timestamp,
        accepted: bool,
    },
    AwaitingRunner,
    Running {
        since: Timestamp,
    },
    Done,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunRef {
    pub id: RunId,
    pub attempt: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CancelState {
    Wanted,
    Asked { at: Timestamp },
    Forced { at: Timestamp },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiOutage {
    pub since: Timestamp,
    pub cause: String,
}

/// One cell of one check with one set of inputs: what a check run reports on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellKey {
    pub check: CheckId,
    pub cell: MatrixCell,
    pub inputs: InputValues,
    /// It comes from the pull request's own policy.
    pub own_policy: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JobCell {
    pub slot: CellKey,
    pub name: String,
    /// Changes with anything that would make its result a different one.
    pub definition: Digest,
    pub kind: CheckKind,
    pub default_inputs: bool,
    /// The job of a team's workflow whose conclusion counts.
    pub workflow_job: Option<String>,
    pub ending: Option<CellResult>,
    /// Someone has asked for it again.
    pub rerun: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CellResult {
    Judged(OutcomeSummary),
    Stopped(AbortReason),
}

/// What planning needs of an outcome, which is stored apart as it can be large.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutcomeSummary {
    pub verdict: Verdict,
    pub wants_more_rounds: bool,
    pub is_regression: bool,
    /// All that is wrong is that benchmarks or reports were removed.
    #[serde(default)]
    pub is_removal: bool,
    pub is_noteworthy: bool,
}

impl From<&CheckOutcome> for OutcomeSummary {
    fn from(outcome: &CheckOutcome) -> Self {
        Self {
            verdict: outcome.verdict,
            wants_more_rounds: outcome.wants_more_rounds(),
            is_regression: outcome.is_benchmark_regression(),
            is_removal: outcome.only_lacks_results(),
            is_noteworthy: outcome.is_noteworthy(),
        }
    }
}

/// Why a job ended without a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AbortReason {
    /// Its head, its target or its check is no longer the current one, or the change is closed.
    Obsolete,
    Command {
        by: Login,
    },
    CancelledInActions,
    QueueTimeout,
    Timeout,
    Refused {
        message: String,
    },
    /// It may or may not have a run, and sending it again might make a second.
    Unidentified,
    Trouble {
        cause: String,
    },
}

impl Job {
    pub fn is_live(&self) -> bool {
        self.phase != JobState::Done
    }

    /// Lower goes first.
    pub fn rank(&self) -> Timestamp {
        match self.event {
            EventName::MergeGroup => self.queued_at - MERGE_QUEUE_LEAD,
            _ => self.queued_at,
        }
    }

    /// Ends every part that has no result. The job lives on until its run is known to be over.
    pub fn stop(&mut self, stop: &AbortReason, now: Timestamp) {
        for part in &mut self.parts {
            part.ending.get_or_insert_with(|| CellResult::Stopped(stop.clone()));
        }
        match self.phase {
            JobState::Done => {}
            JobState::Queued { .. } | JobState::Unsent => self.finish(now),
            _ => self.cancel = self.cancel.or(Some(CancelState::Wanted)),
        }
    }

    pub fn finish(&mut self, now: Timestamp) {
        self.phase = JobState::Done;
        self.finished_at = Some(now);
        self.trouble = None;
    }

    /// When it is given up, and why. While GitHub fails, silence says nothing about the run.
    pub fn deadline(&self) -> Option<(Timestamp, AbortReason)> {
        Some(match (&self.trouble, self.phase) {
            (_, JobState::Done) => return None,
            (Some(ApiOutage { since, cause }), _) => {
                (*since + TROUBLE_LIMIT, AbortReason::Trouble { cause: cause.clone() })
            }
            _ if self.cancel.is_some() => return None,
            (None, JobState::Running { since }) => {
                (since + self.timeout + TIMEOUT_GRACE, AbortReason::Timeout)
            }
            (None, _) => (self.queued_at + self.queue_timeout, AbortReason::QueueTimeout),
        })
    }

    /// The job for the next attempt of its run, which someone started in the Actions page.
    pub fn next_attempt(&self, id: JobId, serial: u32, now: Timestamp) -> Self {
        let fresh = |part: &JobCell| JobCell { ending: None, rerun: false, ..part.clone() };
        Self {
            id,
            serial,
            parts: self.parts.iter().map(fresh).collect(),
            queued_at: now,
            finished_at: None,
            phase: JobState::AwaitingRunner,
            run: self.run.map(|run| RunRef { attempt: run.attempt + 1, ..run }),
            cancel: None,
            trouble: None,
            ..self.clone()
        }
    }
}
