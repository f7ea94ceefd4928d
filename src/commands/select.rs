//! Looking up a command's checks and inputs in a policy.

use itertools::Itertools as _;

use super::CheckSelection;
use crate::{
    model::{CheckId, CheckKind},
    policy::{Check, InputError, InputProblem, InputValues, MatrixCell, Policy, nearest},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunVerb {
    Test,
    Bench,
}

impl RunVerb {
    /// Whether the command may name the check.
    pub fn can_start(self, check: &Check) -> bool {
        check.on.takes_pull_requests()
            && (self == Self::Test || matches!(check.kind, CheckKind::Benchmark { .. }))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckSelectionError {
    UnknownCheck {
        name: String,
        suggestion: Option<CheckId>,
        choices: Vec<CheckId>,
    },
    /// The check has neither a `pull_request` nor a `command` trigger.
    NotForPullRequests {
        check: CheckId,
    },
    NotABenchmark {
        check: CheckId,
    },
    /// The command names no check, and must name one of `choices`.
    NeedsName {
        verb: RunVerb,
        choices: Vec<CheckId>,
    },
    /// The policy has no check that the command could start.
    NothingToStart {
        verb: RunVerb,
    },
    Input {
        error: Box<InputError>,
    },
}

/// The checks to start, in the policy's order, each with all of its inputs. An input goes to those
/// of the checks that declare it.
pub fn select(
    policy: &Policy,
    verb: RunVerb,
    selection: &CheckSelection,
) -> Result<Vec<(CheckId, InputValues)>, CheckSelectionError> {
    let checks = match selection.checks.as_slice() {
        [] => implied_checks(policy, verb)?,
        names => named_checks(policy, verb, names)?,
    };
    let refuse = |error| CheckSelectionError::Input { error: Box::new(error) };
    if let Some(error) = undeclared_input(&checks, &selection.inputs) {
        return Err(refuse(error));
    }
    let with_inputs = |check: &Check| {
        let mut own = selection.inputs.clone();
        own.retain(|name, _| check.inputs.contains_key(name));
        Ok((check.id.clone(), check.resolve_inputs(&own).map_err(refuse)?))
    };
    checks.into_iter().map(with_inputs).collect()
}

fn choices(policy: &Policy, verb: RunVerb) -> impl Iterator<Item = &Check> {
    policy.checks.values().filter(move |check| verb.can_start(check))
}

fn choice_ids(policy: &Policy, verb: RunVerb) -> Vec<CheckId> {
    choices(policy, verb).map(|check| check.id.clone()).collect()
}

fn implied_checks(policy: &Policy, verb: RunVerb) -> Result<Vec<&Check>, CheckSelectionError> {
    let is_implied = |check: &&Check| verb == RunVerb::Bench || check.on.pull_request.is_some();
    let implied: Vec<_> = choices(policy, verb).filter(is_implied).collect();
    if implied.len() == 1 || (verb == RunVerb::Test && !implied.is_empty()) {
        return Ok(implied);
    }
    let choices = choice_ids(policy, verb);
    if choices.is_empty() {
        return Err(CheckSelectionError::NothingToStart { verb });
    }
    Err(CheckSelectionError::NeedsName { verb, choices })
}

fn named_checks<'p>(
    policy: &'p Policy,
    verb: RunVerb,
    names: &[String],
) -> Result<Vec<&'p Check>, CheckSelectionError> {
    let refers_to = |name: &String, check: &Check| match policy.checks.get(name.as_str()) {
        Some(by_id) => by_id.id == check.id,
        None => check.name == *name || cell_named(check, name).is_some(),
    };
    let all = || policy.checks.values();
    if let Some(name) = names.iter().find(|name| !all().any(|check| refers_to(name, check))) {
        // All the words together may be one name whose quotes were forgotten.
        let guess = |name: &str| suggestion(policy, verb, name);
        let suggestion = guess(name).or_else(|| guess(&names.join(" ")));
        let choices = choice_ids(policy, verb);
        return Err(CheckSelectionError::UnknownCheck { name: name.clone(), suggestion, choices });
    }
    let checks: Vec<_> = all().filter(|check| names.iter().any(|n| refers_to(n, check))).collect();
    match checks.iter().find(|check| !verb.can_start(check)) {
        None => Ok(checks),
        Some(check) if RunVerb::Test.can_start(check) => {
            Err(CheckSelectionError::NotABenchmark { check: check.id.clone() })
        }
        Some(check) => Err(CheckSelectionError::NotForPullRequests { check: check.id.clone() }),
    }
}

fn cell_named<'c>(check: &'c Check, name: &str) -> Option<&'c MatrixCell> {
    check.cells.iter().find(|cell| !cell.is_empty() && check.cell_name(cell) == name)
}

/// The cells of a selected check that the command names. `None` stands for all of them.
pub fn selected_cells(check: &Check, selection: &CheckSelection) -> Vec<Option<MatrixCell>> {
    let names = &selection.checks;
    if names.is_empty() || names.iter().any(|name| name == check.id.as_str() || *name == check.name)
    {
        return vec![None];
    }
    names.iter().filter_map(|name| cell_named(check, name)).cloned().map(Some).collect()
}

fn suggestion(policy: &Policy, verb: RunVerb, typed: &str) -> Option<CheckId> {
    let has_cell = |check: &&Check| check.cells.iter().any(|cell| check.cell_name(cell) == typed);
    let by_spelling = || {
        let names = choices(policy, verb).flat_map(|check| [check.id.as_str(), &check.name]);
        let near = nearest(typed, names)?;
        choices(policy, verb).find(|check| check.id.as_str() == near || check.name == near)
    };
    choices(policy, verb).find(has_cell).or_else(by_spelling).map(|check| check.id.clone())
}

fn undeclared_input(checks: &[&Check], given: &InputValues) -> Option<InputError> {
    let name = given.keys().find(|name| checks.iter().all(|c| !c.inputs.contains_key(*name)))?;
    let known = checks.iter().flat_map(|c| c.inputs.keys()).sorted().dedup().cloned().collect_vec();
    Some(InputError {
        check: checks.first()?.id.clone(),
        name: name.clone(),
        suggestion: nearest(name, known.iter().map(String::as_str)).map(Into::into),
        problem: InputProblem::Unknown { known },
    })
}
