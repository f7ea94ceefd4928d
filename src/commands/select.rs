//! Holding a command's checks and inputs against a policy.

use serde::{Deserialize, Serialize};

use super::CheckSelection;
use crate::{
    model::{CheckId, CheckKind},
    policy::{Check, InputError, InputProblem, InputValues, Policy, nearest},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunVerb {
    Test,
    Bench,
}

impl RunVerb {
    /// Whether the command may name the check.
    pub fn can_start(self, check: &Check) -> bool {
        (check.on.pull_request.is_some() || check.on.command)
            && (self == Self::Test || matches!(check.kind, CheckKind::Benchmark { .. }))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CheckSelectionError {
    UnknownCheck {
        name: String,
        suggestion: Option<CheckId>,
        choices: Vec<CheckId>,
    },
    /// It has neither a `pull_request` nor a `command` trigger.
    NotForPullRequests {
        check: CheckId,
    },
    NotABenchmark {
        check: CheckId,
    },
    /// The command names no check, and it takes one of these.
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
        [] => unnamed(policy, verb)?,
        names => named(policy, verb, names)?,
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

fn unnamed(policy: &Policy, verb: RunVerb) -> Result<Vec<&Check>, CheckSelectionError> {
    let is_implied = |check: &&Check| verb == RunVerb::Bench || check.on.pull_request.is_some();
    let implied: Vec<_> = choices(policy, verb).filter(is_implied).collect();
    match (verb, implied.len(), choice_ids(policy, verb)) {
        (RunVerb::Test, 1.., _) | (RunVerb::Bench, 1, _) => Ok(implied),
        (_, _, choices) if choices.is_empty() => Err(CheckSelectionError::NothingToStart { verb }),
        (_, _, choices) => Err(CheckSelectionError::NeedsName { verb, choices }),
    }
}

fn named<'p>(
    policy: &'p Policy,
    verb: RunVerb,
    names: &[String],
) -> Result<Vec<&'p Check>, CheckSelectionError> {
    let means = |name: &String, check: &Check| match policy.checks.get(name.as_str()) {
        Some(by_id) => by_id.id == check.id,
        None => check.name == *name,
    };
    let all = || policy.checks.values();
    if let Some(name) = names.iter().find(|name| !all().any(|check| means(name, check))) {
        // All words together are a name whose quotes were forgotten.
        let guess = |name: &str| suggestion(policy, verb, name);
        let suggestion = guess(name).or_else(|| guess(&names.join(" ")));
        let choices = choice_ids(policy, verb);
        return Err(CheckSelectionError::UnknownCheck { name: name.clone(), suggestion, choices });
    }
    let checks: Vec<_> = all().filter(|check| names.iter().any(|n| means(n, check))).collect();
    match checks.iter().find(|check| !verb.can_start(check)) {
        None => Ok(checks),
        Some(check) if RunVerb::Test.can_start(check) => {
            Err(CheckSelectionError::NotABenchmark { check: check.id.clone() })
        }
        Some(check) => Err(CheckSelectionError::NotForPullRequests { check: check.id.clone() }),
    }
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
    let mut known: Vec<String> = checks.iter().flat_map(|c| c.inputs.keys().cloned()).collect();
    known.sort();
    known.dedup();
    Some(InputError {
        check: checks.first()?.id.clone(),
        name: name.clone(),
        suggestion: nearest(name, known.iter().map(String::as_str)).map(Into::into),
        problem: InputProblem::Unknown { known },
    })
}
