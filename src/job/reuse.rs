//! What is known of a job whose pass may stand for other commits.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;

use super::{cell::OutcomeSummary, context::MergePreview, state::RunRef};
use crate::{
    model::{Branch, Digest, JobId, PrNumber, Sha, TestedTree, TreeId, Verdict},
    protocol::HandedOutputs,
    run_reason::RunReason,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FingerprintPart {
    Files,
    /// The check's scripts, variables, time-out and rules.
    Definition,
    Workflow,
    Image,
    Runner,
    /// Its matrix values and inputs.
    Cell,
    Flags,
    Needs,
}

/// All that one side of a job gets. It is kept in parts, so that it can be told what has changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReuseFingerprint {
    pub parts: BTreeMap<FingerprintPart, Digest>,
}

impl ReuseFingerprint {
    pub fn digest(&self) -> Digest {
        Digest::of(&Vec::from_iter(self.parts.values()))
    }

    /// The same under all flags, which also reach a job through its needs.
    pub fn digest_without_flags(&self) -> Digest {
        let mut parts = self.parts.clone();
        parts.remove(&FingerprintPart::Flags);
        parts.remove(&FingerprintPart::Needs);
        Self { parts }.digest()
    }

    pub fn parts_unlike(&self, other: &Self) -> Vec<FingerprintPart> {
        let differing = self.parts.iter().filter(|(part, own)| other.parts.get(part) != Some(own));
        differing.map(|(part, _)| *part).collect()
    }
}

/// Where a result is kept. `trust/reuse.rs` says who may read each.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ResultScope {
    PullRequest(PrNumber),
    Fork(PrNumber),
    Queued { target: Branch, tree: TreeId },
    Branch(Branch),
}

/// What a job's result is kept under.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReuseKey {
    /// `None` for a result that serves nobody.
    pub scope: Option<ResultScope>,
    pub head: ReuseFingerprint,
    /// The base's fingerprint, if the check has tests or outputs and there is a base.
    pub base: Option<Digest>,
    pub tree: TestedTree,
    /// The commit that the job workflow was read from.
    pub workflow_commit: Sha,
}

/// Whose run a job's result comes from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum ResultSource {
    #[default]
    Own,
    /// Its own, and an earlier result did not hold.
    Rerun(RerunCause),
    /// It started for an earlier revision. It stands for this one's work on this preview.
    CarriedOver(MergePreview),
    /// It never ran, and has this result.
    Reused { origin: Box<ResultOrigin>, reliance: BaseReliance },
}

/// Why the result of the commit `since` does not hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RerunCause {
    pub since: Sha,
    pub reason: RerunReason,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RerunReason {
    /// `files` are the first of `file_count`, as far as they are known.
    Changed {
        parts: Vec<FingerprintPart>,
        files: Vec<String>,
        file_count: usize,
    },
    NotPassed,
    Expired,
    BaseChanged,
    /// The base excused its failures, and on a branch nothing does.
    Excused,
}

/// The run that a kept result comes from. Of a cell's several jobs, it is the last.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResultOrigin {
    pub job: JobId,
    pub cell: usize,
    pub run: Option<RunRef>,
    pub head: Sha,
    pub reason: RunReason,
    pub finished_at: Timestamp,
    pub cost: RunnerCost,
}

/// What some work takes of the runners.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RunnerCost {
    pub jobs: usize,
    pub time: Duration,
}

/// The newest verdict for one fingerprint in one scope. Any but a pass takes an earlier pass back.
#[derive(Debug, Clone, PartialEq)]
pub struct KeptResult {
    pub key: ReuseKey,
    pub origin: ResultOrigin,
    pub summary: OutcomeSummary,
    pub reliance: BaseReliance,
    pub outputs: Option<HandedOutputs>,
}

/// How far a verdict depends on the base.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaseReliance {
    /// No base was run.
    None,
    /// The base was run, and the head has no failure.
    Compared,
    /// The head has no failure, and no file for a report pattern. Another base may have one.
    LacksReports,
    /// The head has failures, which the base has too.
    Excused,
}

/// What the server has found for the work of a check with `reuse`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReuseAnswer {
    /// `None` if the files cannot be told beforehand.
    pub key: Option<ReuseKey>,
    /// A pass that holds.
    pub pass: Option<KeptResult>,
}

impl KeptResult {
    /// What it is found under. A nightly has all flags set, and its failure speaks for any of them.
    pub fn digests(&self) -> Vec<Digest> {
        let mut digests = vec![self.key.head.digest()];
        if self.summary.verdict == Verdict::Fail
            && matches!(self.key.scope, Some(ResultScope::Branch(_)))
        {
            digests.push(self.key.head.digest_without_flags());
        }
        digests
    }
}

impl ResultSource {
    pub fn is_own(&self) -> bool {
        *self == Self::Own
    }

    /// Whether the run was for other commits.
    pub fn is_taken_over(&self) -> bool {
        matches!(self, Self::CarriedOver(_) | Self::Reused { .. })
    }

    pub fn origin(&self) -> Option<&ResultOrigin> {
        match self {
            Self::Reused { origin, .. } => Some(origin),
            _ => None,
        }
    }
}

impl std::iter::Sum for RunnerCost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |all, one| Self {
            jobs: all.jobs + one.jobs,
            time: all.time + one.time,
        })
    }
}
