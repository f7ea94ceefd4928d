//! Validating the values that someone typed against a check's `inputs`.

use super::{Check, InputDefinition, InputValues, limits::MAX_INPUT_BYTES, nearest};
use crate::model::CheckId;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("input `{}` of check `{check}`: {problem}", name.escape_debug())]
pub struct InputError {
    pub check: CheckId,
    pub name: String,
    pub problem: InputProblem,
    /// The nearest name for an unknown input, or the nearest option for a value.
    pub suggestion: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InputProblem {
    #[error("there is no such input")]
    Unknown { known: Vec<String> },
    #[error("{value:?} is not one of {options:?}")]
    NotAnOption { value: Box<str>, options: Vec<String> },
    #[error("{value:?} does not match `{pattern}`")]
    NoMatch { value: Box<str>, pattern: String },
    #[error("a value is one line of at most {MAX_INPUT_BYTES} bytes")]
    NotOneLine,
}

/// What [`InputDefinition::pattern`] has around the expression in the policy.
pub(super) const ANCHORS: (&str, &str) = (r"\A(?:", r")\z");

impl InputDefinition {
    /// The pattern as the policy has it.
    pub fn written_pattern(&self) -> Option<&str> {
        self.pattern.as_ref()?.as_str().strip_prefix(ANCHORS.0)?.strip_suffix(ANCHORS.1)
    }

    pub(super) fn problem_with(&self, value: &str) -> Option<InputProblem> {
        if value.len() > MAX_INPUT_BYTES || value.contains(char::is_control) {
            return Some(InputProblem::NotOneLine);
        }
        if !self.options.is_empty() && !self.options.iter().any(|option| option == value) {
            let options = self.options.clone();
            return Some(InputProblem::NotAnOption { value: value.into(), options });
        }
        let pattern = self.pattern.as_ref().filter(|pattern| !pattern.is_match(value))?;
        let pattern = self.written_pattern().unwrap_or(pattern.as_str()).into();
        Some(InputProblem::NoMatch { value: value.into(), pattern })
    }
}

impl Check {
    /// Every input of the check: the given values, and defaults for the rest.
    pub fn resolve_inputs(&self, given: &InputValues) -> Result<InputValues, InputError> {
        let mut resolved = self.default_inputs();
        for (name, value) in given {
            let refuse = |problem, suggestion: Option<&str>| InputError {
                check: self.id.clone(),
                name: name.clone(),
                problem,
                suggestion: suggestion.map(Into::into),
            };
            let Some(input) = self.inputs.get(name) else {
                let known = self.inputs.keys().cloned().collect();
                let suggestion = nearest(name, self.inputs.keys().map(String::as_str));
                return Err(refuse(InputProblem::Unknown { known }, suggestion));
            };
            if *value != input.default
                && let Some(problem) = input.problem_with(value)
            {
                let options = input.options.iter().map(String::as_str);
                return Err(refuse(problem, nearest(value, options)));
            }
            resolved.insert(name.clone(), value.clone());
        }
        Ok(resolved)
    }
}
