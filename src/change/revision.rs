//! One head against one target, with what was pinned, asked and granted for it.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::loaded_policy::PolicyEdit;
use crate::{
    gate::GateDecision,
    job::MergePreview,
    model::{Branch, CheckId, Digest, Login, Sha},
    policy::{InputValues, MatrixCell},
    run_reason::RunReason,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Revision {
    pub number: u32,
    pub head: Sha,
    /// The branch whose rules apply.
    pub target: Branch,
    /// The branch that the change is measured against; not the target only inside a stack.
    pub base_ref: Branch,
    /// When we first saw this head against this target.
    pub since: Timestamp,
    pub gate: Option<GateResult>,
    /// For the jobs that are yet to be made. A cell that has a job keeps that job's preview.
    pub preview: MergePreview,
    pub preview_dropped_at: Option<Timestamp>,
    /// The gate last decided because of an installation or a new policy, and nobody has asked since.
    pub is_backlog: bool,
    /// Nobody has touched the pull request for long, so it gets no jobs unless someone asks.
    pub idle: bool,
    /// When someone last asked for a check.
    pub last_asked: Option<Timestamp>,
    pub approved_by: Option<Login>,
    /// Whether the fork is a writer's own. `None` until a check has needed to know.
    pub is_writers_fork: Option<bool>,
    pub cancelled_by: Option<Login>,
    pub requests: Vec<CheckRequest>,
    pub overrides: Vec<CheckOverride>,
    /// For a push, the commit that it was compared with.
    pub follows: Option<Sha>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct GateResult {
    /// The policy that the gate decided under.
    pub policy: Digest,
    /// `None` under an invalid policy.
    pub decision: Option<GateDecision>,
    pub policy_edit: Option<PolicyEdit>,
    /// The labels of the policy's conditions that the change lacked.
    pub absent_labels: BTreeSet<String>,
}

/// A check that runs because someone asked, whatever the paths.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckRequest {
    pub check: CheckId,
    pub inputs: InputValues,
    pub own_policy: bool,
    /// `None` asks for every cell.
    pub cell: Option<MatrixCell>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CheckOverride {
    pub scope: OverrideScope,
    pub by: Login,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq)]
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

impl CheckRequest {
    pub fn covers(&self, cell: &MatrixCell) -> bool {
        self.cell.as_ref().is_none_or(|named| named == cell)
    }

    /// `None` for a change whose checks the gate chooses.
    pub fn of(reason: &RunReason) -> Option<Self> {
        let request = reason.request()?;
        Some(Self {
            check: request.check.clone(),
            inputs: request.inputs.clone(),
            own_policy: false,
            cell: reason.probe().map(|order| order.cell.clone()),
        })
    }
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
        let mut number = 1;
        let mut approved_by = None;
        if let Some(previous) = previous {
            number = previous.number + 1;
            // An approval is of the commit, whatever its target.
            if previous.head == *head {
                approved_by = previous.approved_by;
            }
        }
        Self {
            number,
            head: head.clone(),
            target: target.clone(),
            base_ref: base_ref.clone(),
            since: now,
            gate: None,
            preview: MergePreview::Unsettled,
            preview_dropped_at: None,
            is_backlog: false,
            idle: false,
            last_asked: None,
            approved_by,
            is_writers_fork: None,
            cancelled_by: None,
            requests: Vec::new(),
            overrides: Vec::new(),
            follows: None,
        }
    }

    /// Takes the gate's result. An earlier decision that says the same is kept, so that no check run
    /// is written again only to name a newer tip of the target.
    pub fn decide(&mut self, mut gate: GateResult, now: Timestamp) {
        if let Some(new) = &mut gate.decision
            && let Some(old) = self.decision()
            && *old == (GateDecision { against: old.against.clone(), ..new.clone() })
        {
            new.against = old.against.clone();
        }
        // A check that the new policy has added or changed may need files that came with it.
        if self.gate.is_some() {
            self.drop_preview(now);
        }
        self.gate = Some(gate);
    }

    /// The next jobs get the preview as it is by then.
    pub fn drop_preview(&mut self, now: Timestamp) {
        self.preview = MergePreview::Unsettled;
        self.preview_dropped_at = Some(now);
    }

    pub fn policy_edit(&self) -> Option<&PolicyEdit> {
        self.gate.as_ref()?.policy_edit.as_ref()
    }

    pub fn decision(&self) -> Option<&GateDecision> {
        self.gate.as_ref()?.decision.as_ref()
    }
}
