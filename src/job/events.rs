//! What can happen to a job, and what it asks the engine to do.

use jiff::{SignedDuration, Timestamp};

use super::{
    cell::{AbortReason, CellResult},
    context::MergePreview,
    fingerprint::Fingerprint,
    placement::JobPlacement,
    pool::PoolState,
    reuse::KeptResult,
    state::RunRef,
};
use crate::{
    model::{ArtifactId, JobId, RunId, RunnerId},
    protocol::{JobPart, PackedOutputs},
};

#[derive(Debug, Clone, PartialEq)]
pub enum JobEvent {
    /// The engine is ready to act for the job.
    Tick,
    /// In its runner's line, `taken` jobs hold a slot, and `ahead` more wait in front of this one.
    LineRead {
        taken: usize,
        ahead: usize,
    },
    /// As `LineRead`, for a runner with a pool.
    PoolRead {
        taken: usize,
        ahead: usize,
        pool: PoolState,
    },
    /// The policy now gives the job's runner other slots or members.
    PlacementChanged(Box<JobPlacement>),
    /// A rate limit keeps the job from being dispatched now.
    DispatchDelayed,
    /// The dispatch is about to go out.
    Sending,
    DispatchAnswered(DispatchAnswer),
    /// These runs carry the job's dispatch id, the lowest first.
    RunsSeen(Vec<RunRef>),
    /// GitHub's list has caught up, and has no run with the job's dispatch id. `is_ambiguous`: a run
    /// that shows no id may be this job's.
    NoRunFound {
        is_ambiguous: bool,
    },
    DuplicateCancelled(RunId),
    RunStarted,
    CellEnded {
        cell: usize,
        result: CellResult,
    },
    /// The job has passed, and its outputs can be had.
    OutputsMade {
        artifact: Option<ArtifactId>,
        packed: PackedOutputs,
    },
    /// The job, the newest of these, carries what they show together.
    PartsJudged {
        drawn_from: Vec<JobId>,
        wants: Vec<JobPart>,
        result: CellResult,
    },
    RunCompleted,
    /// This process has done the job itself, with no workflow run.
    RanLocally {
        started_at: Timestamp,
    },
    /// An earlier pass stands for the job, which need not run.
    PassReused(Box<KeptResult>),
    /// A later revision would give the job the same, so it goes on as that one's work.
    CarriedOver {
        revision: u32,
        serial: u32,
        fingerprint: Fingerprint,
        preview: MergePreview,
    },
    /// The run did not get all that the job's reuse key names.
    ReuseKeyVoided {
        has_tested_other_files: bool,
    },
    /// Ends every cell that has no result. The job lives on until its run is known to be over.
    Abort(AbortReason),
    CancelSent {
        force: bool,
    },
    /// GitHub has not queued the run yet, and so cannot cancel it.
    CancelRefused,
    /// `limited_until`: the cause is a rate limit, which lifts then.
    ApiFailed {
        cause: String,
        limited_until: Option<Timestamp>,
    },
    ApiAnswered,
    /// The stored outcome of a judged cell cannot be read.
    OutcomeLost {
        cell: usize,
        cause: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DispatchAnswer {
    Run(RunId),
    /// GitHub said yes, but not which run.
    Accepted,
    /// No clear answer came, so there may be a run.
    Unclear,
    /// It had no effect, and may be sent again.
    Failed,
    /// A refusal for lack of rights can pass, as after a change to the installation.
    Forbidden {
        message: String,
    },
    Refused {
        message: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum JobEffect {
    /// Count the runner's slots, and answer with `LineRead`.
    ReadLine(RunnerId),
    /// Look at the line again later, in case no job that ends wakes this one.
    WaitInLine,
    /// Answer with `Sending`, store the job, send it, and answer with `DispatchAnswered`.
    Dispatch,
    /// Look for the run again, once GitHub's list has had more time.
    SearchAgain,
    CancelRun {
        run: RunId,
        force: bool,
    },
    CancelDuplicate(RunId),
    /// The job has reached a runner, after waiting this long.
    RecordWait(SignedDuration),
    WakeAt(Timestamp),
}
