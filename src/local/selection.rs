//! Which checks a run on this machine does, with which inputs and cells.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    gate::{CheckScope, GateDecision},
    model::CheckId,
    policy,
    policy::{Check, CheckWork, InputError, InputValues, MatrixCell, Policy},
};

/// What the user asked for. By default, every check that is in scope.
#[derive(Debug, Clone, Default)]
pub struct LocalSelection {
    /// These run whatever the change touches.
    pub checks: Vec<String>,
    pub inputs: InputValues,
    /// Only the cells that have these values run.
    pub matrix: BTreeMap<String, String>,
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

#[derive(Debug)]
pub struct Selected<'a> {
    pub check: &'a Check,
    pub is_named: bool,
    /// `None` if it is out of scope.
    pub task: Option<Task<'a>>,
}

#[derive(Debug)]
pub struct Task<'a> {
    pub inputs: InputValues,
    pub cells: Vec<&'a MatrixCell>,
}

/// In the policy's order, in which a check follows those that it needs.
pub fn select<'a>(
    policy: &'a Policy,
    decision: &GateDecision,
    wish: &LocalSelection,
) -> Result<Vec<Selected<'a>>, LocalSelectionError> {
    let wanted = wanted(policy, wish)?;
    let mut selection = Vec::new();
    for check in policy.checks.values().filter(|check| wanted.contains(&check.id)) {
        let is_named = wish.checks.iter().any(|name| name == check.id.as_str());
        let runs = is_named || decision.checks.get(&check.id).is_none_or(CheckScope::runs);
        selection.push(Selected {
            check,
            is_named,
            task: runs.then(|| task(check, wish)).transpose()?,
        });
    }
    refuse_unused(&selection, wish)?;
    Ok(selection)
}

/// The named checks and what they need, as far as it can run here. Without names, all.
fn wanted<'a>(
    policy: &'a Policy,
    wish: &LocalSelection,
) -> Result<BTreeSet<&'a CheckId>, LocalSelectionError> {
    if wish.checks.is_empty() {
        return Ok(policy.checks.keys().collect());
    }
    let find = |name: &String| {
        policy.checks.get(name.as_str()).map(|check| &check.id).ok_or_else(|| {
            let suggestion = policy::nearest(name, policy.checks.keys().map(CheckId::as_str));
            LocalSelectionError::UnknownCheck {
                name: name.clone(),
                suggestion: suggestion.map(Into::into),
            }
        })
    };
    let mut wanted = wish.checks.iter().map(find).collect::<Result<BTreeSet<_>, _>>()?;
    let runs_here = |id: &&CheckId| {
        policy.checks.get(*id).is_some_and(|need| matches!(need.work, CheckWork::Exec(_)))
    };
    for check in policy.checks.values().rev() {
        if wanted.contains(&check.id) {
            wanted.extend(check.needs.iter().filter(runs_here));
        }
    }
    Ok(wanted)
}

fn task<'a>(check: &'a Check, wish: &LocalSelection) -> Result<Task<'a>, LocalSelectionError> {
    let mut given = wish.inputs.clone();
    given.retain(|name, _| check.inputs.contains_key(name));
    let fits = |cell: &&MatrixCell| {
        wish.matrix.iter().all(|(key, value)| cell.get(key).is_none_or(|own| own == value))
    };
    let cells: Vec<&MatrixCell> = check.cells.iter().filter(fits).collect();
    if cells.is_empty() {
        return Err(LocalSelectionError::NoCell(check.id.clone()));
    }
    Ok(Task { inputs: check.resolve_inputs(&given)?, cells })
}

/// A misspelt name must not quietly leave the default in force.
fn refuse_unused(
    selection: &[Selected<'_>],
    wish: &LocalSelection,
) -> Result<(), LocalSelectionError> {
    let tasks = || selection.iter().filter_map(|selected| selected.task.as_ref());
    let inputs = || tasks().flat_map(|task| task.inputs.keys()).map(String::as_str);
    if let Some(name) = wish.inputs.keys().find(|name| !inputs().any(|known| known == *name)) {
        let suggestion = policy::nearest(name, inputs()).map(Into::into);
        return Err(LocalSelectionError::UnknownInput { name: name.clone(), suggestion });
    }
    let is_known =
        |key: &String| tasks().flat_map(|task| &task.cells).any(|cell| cell.contains_key(key));
    match wish.matrix.keys().find(|key| !is_known(key)) {
        Some(key) => Err(LocalSelectionError::UnknownMatrixKey(key.clone())),
        None => Ok(()),
    }
}
