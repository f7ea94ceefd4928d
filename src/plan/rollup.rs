//! The check run that stands for all required ones.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::status::CellStatus;
use crate::{
    change::{ChangeState, CheckOverride, LoadedPolicy, OverrideScope, PolicyEdit},
    check_run::{CheckConclusion, CheckRunState},
    policy::Diagnostic,
    run_reason::RunReason,
};

/// How long the policy may be unreadable before the roll-up says unknown.
pub const UNREADABLE_LIMIT: Duration = Duration::from_mins(10);

const SUCCESS: CheckRunState = CheckRunState::Completed(CheckConclusion::Success);
const FAILURE: CheckRunState = CheckRunState::Completed(CheckConclusion::Failure);
const ACTION_REQUIRED: CheckRunState = CheckRunState::Completed(CheckConclusion::ActionRequired);

#[derive(Debug, Clone, PartialEq)]
pub struct RollupStatus {
    pub name: String,
    pub reason: RollupReason,
    pub state: CheckRunState,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RollupReason {
    /// The required cells decide.
    Cells,
    /// The gate has yet to decide.
    Deciding,
    Idle,
    InvalidPolicy(Arc<[Diagnostic]>),
    /// The checks pass, and merging would break them for everyone.
    HarmfulEdit(PolicyEdit),
    UnreadablePolicy {
        cause: String,
    },
    Overridden(CheckOverride),
}

pub(super) fn rollup(
    change: &ChangeState,
    cells: &[CellStatus],
    now: Timestamp,
) -> Option<RollupStatus> {
    if !change.is_open || !change.reason.is_gated() {
        return None;
    }
    let overridden = change.revision.overrides.iter().rfind(|it| it.scope == OverrideScope::Rollup);
    let (reason, state) = match &change.policy {
        LoadedPolicy::Absent => return None,
        _ if let Some(granted) = overridden => (RollupReason::Overridden(granted.clone()), SUCCESS),
        LoadedPolicy::Unreadable { since, cause } => {
            let is_recent = now < *since + UNREADABLE_LIMIT;
            let state = if is_recent { CheckRunState::Queued } else { FAILURE };
            (RollupReason::UnreadablePolicy { cause: cause.clone() }, state)
        }
        LoadedPolicy::Invalid { errors, .. } => {
            (RollupReason::InvalidPolicy(errors.clone()), ACTION_REQUIRED)
        }
        LoadedPolicy::Valid { .. } => under_valid_policy(change, cells),
    };
    Some(RollupStatus { name: change.reason.rollup_name(), reason, state })
}

fn under_valid_policy(change: &ChangeState, cells: &[CellStatus]) -> (RollupReason, CheckRunState) {
    if change.revision.idle {
        return (RollupReason::Idle, ACTION_REQUIRED);
    }
    if change.needs_gate() {
        return (RollupReason::Deciding, CheckRunState::Queued);
    }
    let state = combined(&change.reason, cells);
    if let Some(edit) = change.revision.policy_edit()
        && edit.blocks()
        && state.is_green()
    {
        let state =
            if matches!(edit, PolicyEdit::Unread { .. }) { FAILURE } else { ACTION_REQUIRED };
        return (RollupReason::HarmfulEdit(edit.clone()), state);
    }
    (RollupReason::Cells, state)
}

fn combined(reason: &RunReason, cells: &[CellStatus]) -> CheckRunState {
    let states = || cells.iter().filter(|cell| cell.is_required).map(CellStatus::check_run_state);
    let is_pending = states().any(|state| !state.is_completed());
    let worst = states().filter(|state| state.is_red()).max_by_key(|state| state.severity());
    // A failure waits for the whole picture, except where a queue stands behind it.
    if let Some(worst) = worst
        && (!is_pending || worst == ACTION_REQUIRED || reason.is_merge_group())
    {
        return worst;
    }
    if is_pending { CheckRunState::Running } else { SUCCESS }
}
