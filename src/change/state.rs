//! Everything that is known about one change.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::EarlierPush;
use crate::{
    gate::{GateDecision, GateTrigger},
    job::{Job, JobContext},
    model::{Branch, CheckId, Digest, EventName, Login, PrNumber, Sha},
    policy::{Diagnostic, InputValues, MatrixCell, Policy},
};

/// A pull request that nobody has touched for this long gets no jobs unless someone asks.
pub const IDLE_AFTER: Duration = Duration::from_hours(7 * 24);

#[derive(Debug, Clone)]
pub struct ChangeState {
    pub standing: PullRequestState,
    pub policy: LoadedPolicy,
    /// The pull request's own policy, once someone has asked to try it.
    pub own_policy: Option<LoadedPolicy>,
    /// For a push, the one that its revision follows.
    pub earlier_push: Option<EarlierPush>,
    pub revision: Revision,
    /// Those of this revision, oldest first; before them, earlier ones that live or were asked for.
    pub jobs: Vec<Job>,
}

/// What GitHub says of the change right now.
#[derive(Debug, Clone)]
pub struct PullRequestState {
    pub event: EventName,
    pub pr: Option<PrNumber>,
    pub open: bool,
    pub draft: bool,
    pub fork: bool,
}

/// What came of reading a policy.
#[derive(Debug, Clone)]
pub enum LoadedPolicy {
    Absent,
    Unreadable { cause: String, since: Timestamp },
    Invalid { digest: Digest, errors: Arc<[Diagnostic]> },
    Valid { digest: Digest, policy: Arc<Policy>, warnings: Arc<[Diagnostic]> },
}

impl LoadedPolicy {
    pub fn policy(&self) -> Option<&Policy> {
        match self {
            Self::Valid { policy, .. } => Some(policy),
            _ => None,
        }
    }

    pub fn digest(&self) -> Option<&Digest> {
        match self {
            Self::Valid { digest, .. } | Self::Invalid { digest, .. } => Some(digest),
            Self::Absent | Self::Unreadable { .. } => None,
        }
    }
}

/// One head against one target, with what was pinned, asked and granted for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub number: u32,
    pub head: Sha,
    /// The branch whose rules apply.
    pub target: Branch,
    /// The branch that the change is measured against; not the target only inside a stack.
    pub base_ref: Branch,
    /// When we first saw it.
    pub since: Timestamp,
    pub gated: Option<GateResult>,
    pub preview: MergePreview,
    pub idle: bool,
    pub last_asked: Option<Timestamp>,
    pub approved_by: Option<Login>,
    pub cancelled_by: Option<Login>,
    pub requests: Vec<CheckRequest>,
    pub overrides: Vec<CheckOverride>,
    /// For a push, the commit that it was compared with.
    #[serde(default)]
    pub follows: Option<Sha>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GateResult {
    /// The policy that it was decided under.
    pub policy: Digest,
    /// `None` under an invalid policy.
    pub decision: Option<GateDecision>,
    pub policy_edit: Option<PolicyEdit>,
}

/// What a pull request does to the policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PolicyEdit {
    Valid {
        warnings: Vec<Diagnostic>,
    },
    Invalid {
        errors: Vec<Diagnostic>,
    },
    Removed,
    /// After the merge, GitHub would refuse to dispatch this workflow.
    BreaksWorkflow {
        path: String,
        cause: String,
    },
    /// GitHub kept failing when it was asked.
    Unread {
        cause: String,
    },
}

impl PolicyEdit {
    /// Whether merging it could leave every other pull request without working checks.
    pub fn blocks(&self) -> bool {
        !matches!(self, Self::Valid { .. })
    }
}

/// Whether `exec` tests GitHub's merge preview. Settled once, before the first job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergePreview {
    Unsettled,
    Unused,
    Used { merge: Sha, parent: Sha },
}

/// A check that runs because someone asked, whatever the paths.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckRequest {
    pub check: CheckId,
    pub inputs: InputValues,
    pub own_policy: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckOverride {
    pub covers: OverrideScope,
    pub by: Login,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OverrideScope {
    Rollup,
    Cell {
        check: CheckId,
        cell: MatrixCell,
    },
    /// Holds only while the cell's failure is a benchmark regression.
    Regression {
        check: CheckId,
        cell: MatrixCell,
    },
    /// Holds only while all that is wrong is that benchmarks or reports were removed.
    Removal {
        check: CheckId,
        cell: MatrixCell,
    },
}

impl Revision {
    /// The revision that follows `previous`, or `previous` itself if nothing that matters moved.
    pub fn at(
        previous: Option<Self>,
        head: &Sha,
        target: &Branch,
        base_ref: &Branch,
        now: Timestamp,
    ) -> Self {
        match previous {
            Some(old) if (&old.head, &old.target, &old.base_ref) == (head, target, base_ref) => old,
            previous => Self::after(previous, head, target, base_ref, now),
        }
    }

    /// The same head against the same target, with nothing decided, pinned or overridden.
    pub fn anew(&self, now: Timestamp) -> Self {
        Self::after(Some(self.clone()), &self.head, &self.target, &self.base_ref, now)
    }

    fn after(
        previous: Option<Self>,
        head: &Sha,
        target: &Branch,
        base_ref: &Branch,
        now: Timestamp,
    ) -> Self {
        let (number, approved_by) = match previous {
            // An approval is of the commit, wherever it is headed.
            Some(old) => (old.number + 1, old.approved_by.filter(|_| old.head == *head)),
            None => (1, None),
        };
        Self {
            number,
            head: head.clone(),
            target: target.clone(),
            base_ref: base_ref.clone(),
            since: now,
            gated: None,
            preview: MergePreview::Unsettled,
            idle: false,
            last_asked: None,
            approved_by,
            cancelled_by: None,
            requests: Vec::new(),
            overrides: Vec::new(),
            follows: None,
        }
    }

    pub fn policy_edit(&self) -> Option<&PolicyEdit> {
        self.gated.as_ref()?.policy_edit.as_ref()
    }

    pub fn decision(&self) -> Option<&GateDecision> {
        self.gated.as_ref()?.decision.as_ref()
    }
}

impl ChangeState {
    /// `None` for scheduled and manual runs, which are not gated.
    pub fn trigger(&self) -> Option<GateTrigger> {
        let branch = Some(self.revision.target.clone());
        match self.standing.event {
            EventName::Push => Some(GateTrigger::Push { branch }),
            EventName::Schedule | EventName::Manual => None,
            EventName::PullRequest | EventName::MergeGroup | EventName::Command => {
                Some(GateTrigger::PullRequest { target: branch })
            }
        }
    }

    /// Whether the gate has yet to decide under the current policy.
    pub fn needs_gate(&self) -> bool {
        let decided_under = self.revision.gated.as_ref().map(|gated| &gated.policy);
        self.trigger().is_some()
            && self.policy.digest().is_some_and(|current| decided_under != Some(current))
    }

    pub fn occasion(&self, policy: &Policy, event: EventName) -> JobContext {
        let decision = self.revision.decision();
        // A flag that the gate did not decide is set, as under an unknown change set.
        let is_set = |flag| decision.and_then(|decision| decision.flags.get(flag)) != Some(&false);
        JobContext {
            event,
            pr: self.standing.pr,
            head: self.revision.head.clone(),
            base: decision.and_then(|decision| decision.base.clone()),
            base_ref: Some(self.revision.base_ref.clone()),
            preview: match &self.revision.preview {
                MergePreview::Used { merge, parent } => Some((merge.clone(), parent.clone())),
                MergePreview::Unsettled | MergePreview::Unused => None,
            },
            flags: policy.flags.keys().map(|flag| (flag.clone(), is_set(flag))).collect(),
        }
    }

    pub fn current_jobs(&self) -> impl DoubleEndedIterator<Item = (usize, &Job)> {
        self.jobs.iter().enumerate().filter(|(_, job)| job.revision == self.revision.number)
    }
}

/// Indices into a case's jobs and that job's parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct JobCellIndex {
    pub job: usize,
    pub part: usize,
}

/// Why a check in scope gets no job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HoldReason {
    Draft,
    Approval,
    ForksRefused,
    /// It compares with a base, and none could be found.
    NoBase,
    Cancelled(Login),
}
