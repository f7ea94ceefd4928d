//! Everything that is known about one change.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::Hash,
    time::Duration,
};

use jiff::Timestamp;

use super::{
    earlier_push::EarlierPush, loaded_policy::LoadedPolicy, revision::CheckRequest,
    revision::GateResult, revision::Revision,
};
use crate::{
    bisect::Culprit,
    gate::GateTrigger,
    job::{
        AbortReason, CellKey, Fingerprint, Job, JobCell, JobContext, JobEvent, ReuseAnswer,
        WorkIdentity,
    },
    judge::{JobSequel, OutcomeWithEvidence},
    policy::Policy,
    run_reason::{RunReason, RunRequest},
};

/// A pull request that nobody has touched for this long gets no jobs unless someone asks.
pub const IDLE_AFTER: Duration = Duration::from_hours(7 * 24);

#[derive(Debug, Clone)]
pub struct ChangeState {
    pub reason: RunReason,
    /// False for a closed pull request, and for a merge group that has left the queue.
    pub is_open: bool,
    pub is_draft: bool,
    pub is_fork: bool,
    /// The labels of its pull requests. `None` if it has none, or they are not known.
    pub labels: Option<Vec<String>>,
    /// The target's policy.
    pub policy: LoadedPolicy,
    /// The pull request's own policy, once someone has asked to try it.
    pub own_policy: Option<LoadedPolicy>,
    /// For a push, the push that its revision follows.
    pub earlier_push: Option<EarlierPush>,
    pub revision: Revision,
    /// Oldest first. A job of an earlier revision is kept while any of that revision runs, or if a
    /// command started it.
    pub jobs: Vec<Job>,
    /// By the fingerprint of the work's spec. `None` where no results are kept, as in `proofgate run`.
    pub reuse_answers: Option<HashMap<Fingerprint, ReuseAnswer>>,
    /// For each cell, the tests that fail on the target since a known commit.
    pub failing_since: HashMap<CellKey, BTreeMap<String, Culprit>>,
}

/// Indices into a change's jobs and into that job's cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct JobCellIndex {
    pub job: usize,
    pub cell: usize,
}

impl ChangeState {
    /// An open change from the repository itself, with no job yet.
    pub fn new(reason: RunReason, policy: LoadedPolicy, revision: Revision) -> Self {
        Self {
            reason,
            is_open: true,
            is_draft: false,
            is_fork: false,
            labels: None,
            policy,
            own_policy: None,
            earlier_push: None,
            revision,
            jobs: Vec::new(),
            reuse_answers: None,
            failing_since: HashMap::new(),
        }
    }

    /// A change that runs one check at one commit, on this machine. `None` for a reason that is gated.
    pub fn requested(reason: RunReason, policy: Policy, now: Timestamp) -> Option<Self> {
        let RunRequest { head, branch, .. } = reason.request()?;
        let mut revision = Revision::at(None, head, branch, branch, now);
        revision.requests.extend(CheckRequest::of(&reason));
        Some(Self::new(reason, policy.into(), revision))
    }

    /// `None` for scheduled and manual runs, which are not gated.
    pub fn trigger(&self) -> Option<GateTrigger> {
        self.reason.gate_trigger(&self.revision.target)
    }

    /// Whether the gate has yet to decide under the current policy and labels.
    pub fn needs_gate(&self) -> bool {
        let Some(policy) = self.policy.digest() else { return false };
        let is_current = |gate: &GateResult| {
            gate.policy == *policy && gate.absent_labels == self.absent_labels()
        };
        self.reason.is_gated() && !self.revision.gate.as_ref().is_some_and(is_current)
    }

    /// The labels that the policy's conditions ask for, and that the change is known to lack.
    pub fn absent_labels(&self) -> BTreeSet<String> {
        match (self.policy.policy(), &self.labels) {
            (Some(policy), Some(labels)) => policy.absent_labels(labels),
            _ => BTreeSet::new(),
        }
    }

    /// Whether it is known which cells the change should have.
    pub fn knows_its_cells(&self) -> bool {
        match self.policy {
            LoadedPolicy::Absent => true,
            LoadedPolicy::Valid { .. } => !self.needs_gate(),
            LoadedPolicy::Invalid { .. } | LoadedPolicy::Unreadable { .. } => false,
        }
    }

    pub fn job_context(&self, policy: &Policy, reason: RunReason) -> JobContext {
        let decision = self.revision.decision();
        // A flag that the gate did not decide is set, as under an unknown change set.
        let is_set = |flag| decision.and_then(|decision| decision.flags.get(flag)) != Some(&false);
        JobContext {
            reason,
            head: self.revision.head.clone(),
            base: decision.and_then(|decision| decision.base.clone()),
            base_ref: self.revision.base_ref.clone(),
            merge_preview: self.revision.preview.clone(),
            flags: policy.flags.keys().map(|flag| (flag.clone(), is_set(flag))).collect(),
        }
    }

    pub fn cell(&self, at: JobCellIndex) -> &JobCell {
        &self.jobs[at.job].cells[at.cell]
    }

    /// The cells of all jobs, oldest first.
    pub fn job_cells(&self) -> impl DoubleEndedIterator<Item = (JobCellIndex, &Job, &JobCell)> {
        self.jobs.iter().enumerate().flat_map(|(job_index, job)| {
            let cells = job.cells.iter().enumerate();
            cells
                .map(move |(index, cell)| (JobCellIndex { job: job_index, cell: index }, job, cell))
        })
    }

    /// This revision's attempts at a piece of work, oldest first.
    pub fn attempts_at(&self, work: WorkIdentity<'_>) -> Vec<JobCellIndex> {
        self.job_cells()
            .filter(|(_, job, cell)| {
                job.revision == self.revision.number && job.identity_of(cell) == work
            })
            .map(|(at, ..)| at)
            .collect()
    }

    /// This revision's attempts at the work that `at` is one of, oldest first.
    pub fn attempts_like(&self, at: JobCellIndex) -> Vec<JobCellIndex> {
        self.attempts_at(self.jobs[at.job].identity_of(self.cell(at)))
    }

    /// As [`Self::attempts_like`], whichever tip of the target each was merged into. A benchmark
    /// keeps their rounds, or every move of the target would allow a new draw.
    pub fn attempts_on_any_preview(&self, at: JobCellIndex) -> Vec<JobCellIndex> {
        let own = &self.jobs[at.job];
        let work = own.identity_of(self.cell(at));
        self.job_cells()
            .filter(|(_, job, cell)| {
                let is_same_spec = job.fingerprint == own.fingerprint
                    || job.spec.differs_only_in_commits(&own.spec);
                job.revision == self.revision.number
                    && is_same_spec
                    && work
                        == WorkIdentity { fingerprint: &own.fingerprint, ..job.identity_of(cell) }
            })
            .map(|(at, ..)| at)
            .collect()
    }

    pub fn is_first_attempt(&self, at: JobCellIndex) -> bool {
        // A job that was sent again because it never got to a result does not count.
        let has_counted = |earlier: &JobCellIndex| {
            !matches!(
                self.cell(*earlier).abort_reason(),
                Some(
                    AbortReason::RunnerLost
                        | AbortReason::NotPickedUp
                        | AbortReason::OutputsMissing { .. }
                )
            )
        };
        self.attempts_like(at).into_iter().find(has_counted) == Some(at)
    }

    /// Adds what a cell's jobs show together to the newest of its own. The first is one of those.
    pub fn add_joint(
        &mut self,
        parts: &[JobCellIndex],
        judged: &OutcomeWithEvidence,
        now: Timestamp,
    ) -> JobCellIndex {
        let own = parts.iter().filter(|at| self.cell(**at).key == self.cell(parts[0]).key);
        let job = own.map(|at| at.job).fold(parts[0].job, usize::max);
        let drawn_from = parts.iter().map(|at| self.jobs[at.job].id.clone()).collect();
        let wants = match &judged.sequel {
            JobSequel::RunParts(wants) => wants.clone(),
            _ => Vec::new(),
        };
        self.jobs[job]
            .apply(JobEvent::PartsJudged { drawn_from, wants, result: judged.into() }, now);
        JobCellIndex { job, cell: self.jobs[job].cells.len() - 1 }
    }

    /// The plan then makes new jobs for these, and aborts those of them that are still under way.
    pub fn request_rerun(&mut self, cells: &[JobCellIndex]) {
        for at in cells {
            self.jobs[at.job].cells[at.cell].is_rerun_requested = true;
        }
    }

    /// The serial number for this revision's next job.
    pub fn next_serial(&self) -> u32 {
        let current = self.jobs.iter().filter(|job| job.revision == self.revision.number);
        current.map(|job| job.serial + 1).max().unwrap_or(0)
    }
}
