//! Flags, and whether they let a check's `if` hold. Only a flag that is proven can skip a check.

use std::collections::BTreeMap;

use bstr::BString;

use super::{scope::CheckScope, scope::PathFilterKey, scope::path_trap};
use crate::{model::Patterns, policy::CheckCondition};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FlagValue {
    True,
    False,
    /// The change set proves nothing, or the flag's patterns have a trap.
    Unknown,
}

impl FlagValue {
    pub fn of(patterns: &Patterns, paths: Option<&[BString]>) -> Self {
        let Some(paths) = paths else { return Self::Unknown };
        if path_trap(patterns, PathFilterKey::Paths, paths).is_some() {
            return Self::Unknown;
        }
        if paths.iter().any(|path| patterns.matches(path)) { Self::True } else { Self::False }
    }
}

pub(super) fn unmet_by_flags(
    condition: &CheckCondition,
    flags: &BTreeMap<&str, FlagValue>,
) -> Option<CheckScope> {
    let is = |flag: &String, value| flags.get(flag.as_str()) == Some(&value);
    if !condition.flags.is_empty() && condition.flags.iter().all(|flag| is(flag, FlagValue::False))
    {
        return Some(CheckScope::FlagsUnset(condition.flags.clone()));
    }
    let refused = condition.not_flags.iter().find(|flag| is(flag, FlagValue::True))?;
    Some(CheckScope::FlagRefused(refused.clone()))
}
