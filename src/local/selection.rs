//! Making a change for the planner from two commits and what the user asked for.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::{
    change::{ChangeState, CheckRequest, GateResult, LoadedPolicy, Revision},
    gate::{CheckScope, GateDecision},
    job::MergePreview,
    model::{Branch, CheckId, Digest},
    policy,
    policy::{Check, CheckWork, InputError, InputValues, Policy},
    run_reason::RunReason,
};

/// What the user asked for. By default, every check that is in scope.
#[derive(Debug, Clone, Default)]
pub struct LocalSelection {
    /// These run whatever the change touches.
    pub checks: Vec<String>,
    pub inputs: InputValues,
    /// Only the cells that have these values run.
    pub matrix: BTreeMap<String, String>,
    /// Test the merge of the head into the target, as the server does.
    pub merge: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum LocalSelectionError {
    #[error("the policy has no check {name:?}")]
    UnknownCheck { name: String, suggestion: Option<String> },
    #[error("none of the checks that would run has the input {name:?}")]
    UnknownInput { name: String, suggestion: Option<String> },
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("none of the checks that would run has the matrix key {0:?}")]
    UnknownMatrixKey(String),
    #[error("no cell of check `{0}` has those matrix values")]
    NoCell(CheckId),
}

impl LocalSelectionError {
    pub fn suggestion(&self) -> Option<&str> {
        match self {
            Self::UnknownCheck { suggestion, .. }
            | Self::UnknownInput { suggestion, .. }
            | Self::Input(InputError { suggestion, .. }) => suggestion.as_deref(),
            Self::UnknownMatrixKey(_) | Self::NoCell(_) => None,
        }
    }
}

/// A change whose policy has only the chosen checks, cells and inputs. `target` is `None` if the
/// base is on no branch.
pub fn local_change(
    mut policy: Policy,
    mut decision: GateDecision,
    target: Option<Branch>,
    selection: &LocalSelection,
) -> Result<ChangeState, LocalSelectionError> {
    let chosen = chosen_checks(&policy, selection)?;
    policy.checks.retain(|id, _| chosen.contains(id));
    let target = target.unwrap_or_else(|| Branch::new(""));
    let mut revision = Revision::at(None, &decision.head, &target, &target, Timestamp::now());

    let mut running = Vec::new();
    for check in policy.checks.values_mut() {
        let is_named = selection.checks.iter().any(|name| name == check.id.as_str());
        check.required |= is_named;
        if is_named && check.on.pull_request.is_some() {
            decision.checks.insert(check.id.clone(), CheckScope::Always);
        } else if is_named {
            // A check that no pull request starts runs as if a comment had asked for it.
            revision.requests.push(CheckRequest {
                check: check.id.clone(),
                inputs: InputValues::new(),
                own_policy: false,
                cell: None,
            });
        }
        if is_named || decision.checks.get(&check.id).is_some_and(CheckScope::runs) {
            narrow(check, selection)?;
            running.push(&*check);
        }
    }
    refuse_unused(&running, selection)?;

    // Without a merge base, the target's tip stands in.
    decision.base.get_or_insert(decision.against.clone());
    if selection.merge && decision.base.as_ref() != Some(&decision.against) {
        revision.preview = MergePreview::OnRunner { target: decision.against.clone() };
    }
    let policy = LoadedPolicy::from(policy);
    let gate = |digest: &Digest| GateResult {
        policy: digest.clone(),
        decision: Some(decision),
        policy_edit: None,
        absent_labels: BTreeSet::new(),
    };
    revision.gate = policy.digest().map(gate);
    Ok(ChangeState::new(RunReason::Local, policy, revision))
}

/// The named checks and what they need, as far as it can run here. Without names, all.
fn chosen_checks(
    policy: &Policy,
    selection: &LocalSelection,
) -> Result<BTreeSet<CheckId>, LocalSelectionError> {
    if selection.checks.is_empty() {
        return Ok(policy.checks.keys().cloned().collect());
    }
    let mut chosen = BTreeSet::new();
    for name in &selection.checks {
        let Some(check) = policy.checks.get(name.as_str()) else {
            let suggestion = policy::nearest(name, policy.checks.keys().map(CheckId::as_str));
            return Err(LocalSelectionError::UnknownCheck {
                name: name.clone(),
                suggestion: suggestion.map(Into::into),
            });
        };
        chosen.insert(check.id.clone());
    }

    let runs_here = |id: &&CheckId| matches!(policy.checks[*id].work, CheckWork::Exec(_));
    for check in policy.checks.values().rev() {
        if chosen.contains(&check.id) {
            chosen.extend(check.needs.iter().filter(runs_here).cloned());
        }
    }
    Ok(chosen)
}

/// Keeps the chosen cells, and makes the given inputs the check's defaults.
fn narrow(check: &mut Check, selection: &LocalSelection) -> Result<(), LocalSelectionError> {
    check.cells.retain(|cell| {
        selection.matrix.iter().all(|(key, value)| cell.get(key).is_none_or(|own| own == value))
    });
    if check.cells.is_empty() {
        return Err(LocalSelectionError::NoCell(check.id.clone()));
    }

    let mut given = selection.inputs.clone();
    given.retain(|name, _| check.inputs.contains_key(name));
    for (name, value) in check.resolve_inputs(&given)? {
        check.inputs[&name].default = value;
    }
    Ok(())
}

/// A misspelt name must not quietly leave the default in force.
fn refuse_unused(
    running: &[&Check],
    selection: &LocalSelection,
) -> Result<(), LocalSelectionError> {
    let inputs = || running.iter().flat_map(|check| check.inputs.keys()).map(String::as_str);
    if let Some(name) = selection.inputs.keys().find(|name| !inputs().any(|known| known == *name)) {
        let suggestion = policy::nearest(name, inputs()).map(Into::into);
        return Err(LocalSelectionError::UnknownInput { name: name.clone(), suggestion });
    }
    let is_known = |key: &String| {
        running.iter().any(|check| check.cells.iter().any(|cell| cell.contains_key(key)))
    };
    match selection.matrix.keys().find(|key| !is_known(key)) {
        Some(key) => Err(LocalSelectionError::UnknownMatrixKey(key.clone())),
        None => Ok(()),
    }
}
