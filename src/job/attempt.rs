//! A job is one attempt of one workflow run.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    cell::{AbortReason, CellKey, JobCell, JudgingRules},
    context::MergePreview,
    fingerprint::Fingerprint,
    placement::JobPlacement,
    pool::strikes_for,
    reuse::{ResultSource, ReuseKey, RunnerCost},
    spec::JobSpec,
    state::{ApiOutage, CancelState, JobState, RunRef},
};
use crate::{
    model::{DispatchId, JobId, RunId, RunnerId, Sha},
    protocol::{HandedOutputs, JobPart},
    run_reason::RunReason,
};

/// How long a run may outlast its check's time-out: `exec` stops first, and uploads.
const TIMEOUT_GRACE: Duration = Duration::from_mins(15);
/// How much longer it may take to upload outputs, which can be gigabytes.
const OUTPUTS_GRACE: Duration = Duration::from_mins(30);
/// A job of the backlog gives way to those that come up to this much later.
const BACKLOG_LAG: Duration = Duration::from_hours(6);
/// A probe gives way to every other job, as none waits for longer than this.
const PROBE_LAG: Duration = Duration::from_hours(48);
/// How long GitHub may fail to tell us about a job before its result is unknown.
const OUTAGE_LIMIT: Duration = Duration::from_mins(30);

#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    pub id: JobId,
    /// Shared by all attempts of the run.
    pub dispatch_id: DispatchId,
    /// The number of its change's revision.
    pub revision: u32,
    /// Its place among the revision's jobs.
    pub serial: u32,
    pub head: Sha,
    pub reason: RunReason,
    /// Nobody asked for it just now: it came up with an installation or a new policy.
    pub is_backlog: bool,
    pub spec: JobSpec,
    pub fingerprint: Fingerprint,
    /// The kind of machine that was asked for. The placement says where the job went.
    pub runner_fingerprint: Option<Fingerprint>,
    pub placement: JobPlacement,
    /// More than one only if they share a team's workflow.
    pub cells: Vec<JobCell>,
    pub timeout: Duration,
    pub queued_at: Timestamp,
    pub state: JobState,
    /// How often it has been dispatched, apart from dispatches that are known to have had no effect.
    pub sends: u32,
    /// Set once its run, if it has one, is to be cancelled.
    pub cancel: Option<CancelState>,
    /// Other runs with its dispatch id, which have been cancelled.
    pub duplicates: Vec<RunId>,
    pub outage: Option<ApiOutage>,
    /// The outputs of other jobs that this one gets.
    pub handed: Vec<HandedOutputs>,
    /// Its own outputs, once it has passed.
    pub outputs: Option<HandedOutputs>,
    /// How many members of its pool this work has left already.
    pub moves: u32,
    /// When it leaves its member, unless that has started it.
    pub pickup_by: Option<Timestamp>,
    /// Only under `reuse`, and only while it is sure to name what the job gets.
    pub reuse_key: Option<ReuseKey>,
    pub source: ResultSource,
}

/// The ids of a new job.
#[derive(Debug, Clone)]
pub struct JobIds {
    pub job: JobId,
    pub dispatch: DispatchId,
}

/// All that a job must have in common with a cell for its result to count for that cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WorkIdentity<'a> {
    pub key: &'a CellKey,
    pub fingerprint: &'a Fingerprint,
    pub runner_fingerprint: Option<&'a Fingerprint>,
    pub judging: &'a JudgingRules,
    pub part: Option<&'a JobPart>,
}

/// What is still known of a job whose stored record cannot be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DamagedJob {
    pub id: JobId,
    pub revision: u32,
    pub serial: u32,
    /// The names of its cells' check runs, unless those are lost too.
    pub cell_names: Option<Vec<String>>,
    pub runner: Option<RunnerId>,
    /// Its run, if that may still be going.
    pub live_run: Option<RunId>,
    pub cause: String,
}

impl JobIds {
    pub fn from_random(job: u64, dispatch: u128) -> Self {
        Self { job: JobId::new(format!("{job:016x}")), dispatch: DispatchId::from_random(dispatch) }
    }
}

impl Job {
    pub fn is_live(&self) -> bool {
        !matches!(self.state, JobState::Done { .. })
    }

    pub fn identity_of<'a>(&'a self, cell: &'a JobCell) -> WorkIdentity<'a> {
        WorkIdentity {
            key: &cell.key,
            fingerprint: &self.fingerprint,
            runner_fingerprint: self.runner_fingerprint.as_ref(),
            judging: &cell.judging,
            part: cell.share.part(),
        }
    }

    /// `None` unless it runs a test check's scripts.
    pub fn test_setup(&self) -> Option<Fingerprint> {
        let kind = &self.cells.first()?.judging.kind;
        Fingerprint::of_test_setup(&self.spec, &self.placement.runs_on, kind)
    }

    /// Orders the line for a runner's slots. Lower goes first.
    pub fn rank(&self) -> Timestamp {
        if self.is_backlog {
            return self.queued_at + BACKLOG_LAG;
        }
        if self.reason.probe().is_some() {
            return self.queued_at + PROBE_LAG;
        }
        self.queued_at - self.reason.lead_in_line()
    }

    /// Whether every request about the job has failed for this long.
    pub fn has_failed_for(&self, time: Duration, now: Timestamp) -> bool {
        self.outage.as_ref().is_some_and(|outage| now >= outage.since + time)
    }

    /// The preview of the work that the job stands for.
    pub fn pinned_preview(&self) -> MergePreview {
        match &self.source {
            ResultSource::CarriedOver(preview) => preview.clone(),
            _ => self.merge_preview(),
        }
    }

    /// The preview that the job tests.
    pub fn merge_preview(&self) -> MergePreview {
        let Some(spec) = self.spec.scripts() else { return MergePreview::Unused };
        match (&spec.merge_into, &spec.base) {
            (Some(target), _) => MergePreview::OnRunner { target: target.clone() },
            (None, Some(parent)) if spec.head != self.head => {
                MergePreview::Used { merge: spec.head.clone(), parent: parent.clone() }
            }
            _ => MergePreview::Unused,
        }
    }

    /// `None` if the job does all of its cell's work.
    pub fn part(&self) -> Option<&JobPart> {
        self.cells.first()?.share.part()
    }

    pub(super) fn time_for_outputs(&self) -> Duration {
        let has_outputs = self.spec.scripts().is_some_and(|spec| !spec.scripts.outputs.is_empty());
        if has_outputs { OUTPUTS_GRACE } else { Duration::ZERO }
    }

    /// What it has taken so far. The cells that share a workflow's run each have their share.
    pub fn cost(&self, now: Timestamp) -> RunnerCost {
        let Some(start) = self.state.started_at() else { return RunnerCost::default() };
        let time = self.state.finished_at().unwrap_or(now).duration_since(start);
        let cells = self.cells.iter().filter(|cell| !cell.share.is_joint()).count().max(1);
        RunnerCost { jobs: 1, time: Duration::try_from(time).unwrap_or_default() / cells as u32 }
    }

    /// What the job's end counts against its pool's member.
    pub fn strikes(&self) -> u32 {
        self.cells.first().and_then(JobCell::abort_reason).map_or(0, strikes_for)
    }

    /// When the job is given up, and why.
    pub fn deadline(&self) -> Option<(Timestamp, AbortReason)> {
        if !self.is_live() {
            return None;
        }
        // While GitHub fails, its silence says nothing about the run.
        if let Some(ApiOutage { since, cause }) = &self.outage {
            return Some((*since + OUTAGE_LIMIT, AbortReason::ResultLost { cause: cause.clone() }));
        }
        if self.cancel.is_some() {
            return None;
        }
        let end_of_wait = self.queued_at + self.placement.queue_timeout;
        Some(match self.state.started_at() {
            Some(start) => (
                start + self.timeout + self.time_for_outputs() + TIMEOUT_GRACE,
                AbortReason::Timeout,
            ),
            None if let Some(time) = self.pickup_by
                && time < end_of_wait
                && matches!(self.state, JobState::AwaitingRunner { .. }) =>
            {
                (time, AbortReason::NotPickedUp)
            }
            None => (end_of_wait, AbortReason::QueueTimeout),
        })
    }

    /// The job for the attempt after `run`, which someone started on the Actions page.
    pub fn next_attempt(&self, run: RunRef, id: JobId, serial: u32, now: Timestamp) -> Self {
        let open =
            |cell: &JobCell| JobCell { result: None, is_rerun_requested: false, ..cell.clone() };
        Self {
            id,
            serial,
            cells: self.cells.iter().filter(|cell| !cell.share.is_joint()).map(open).collect(),
            queued_at: now,
            state: JobState::AwaitingRunner { run: RunRef { attempt: run.attempt + 1, ..run } },
            cancel: None,
            outage: None,
            outputs: None,
            pickup_by: None,
            ..self.clone()
        }
    }
}
