//! The gate's answer for a whole policy.

use std::collections::BTreeMap;

use bstr::BString;
use indexmap::IndexMap;

use super::{
    CheckScope, GateTrigger, PathFilterKey,
    scope::{path_trap, shortened},
};
use crate::{
    model::{ChangeSet, ChangedPaths, CheckId, POLICY_PATH, Patterns, RunAllReason, Sha},
    policy::{Check, Policy},
};

/// Which checks a change needs. It stays small however large the change is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GateDecision {
    /// The target's tip, or a push's last judged commit.
    pub against: Sha,
    /// The merge base, whenever it is known.
    pub base: Option<Sha>,
    pub head: Sha,
    pub changed_files: Option<usize>,
    /// Why the change set proves nothing, if it does not.
    pub doubt: Option<RunAllReason>,
    pub checks: IndexMap<CheckId, CheckScope>,
    /// A flag is also true if the change set proves nothing, or if its patterns have a trap.
    pub flags: BTreeMap<String, bool>,
    /// Also true if the change set proves nothing.
    pub touches_policy: bool,
}

pub fn decide(policy: &Policy, trigger: &GateTrigger, change: &ChangeSet) -> GateDecision {
    let proven = proven_paths(&change.paths);
    let paths = proven.as_ref().ok().copied();
    let may_touch = |wanted: &dyn Fn(&BString) -> bool| paths.is_none_or(|p| p.iter().any(wanted));
    let is_set = |patterns: &Patterns| {
        may_touch(&|path| patterns.matches(path))
            || paths.is_some_and(|paths| path_trap(patterns, PathFilterKey::Paths, paths).is_some())
    };
    let checks = policy.checks.iter();
    let flags = policy.flags.iter();
    GateDecision {
        against: change.against.clone(),
        base: change.base.clone(),
        head: change.head.clone(),
        changed_files: match &proven {
            Ok(paths) => Some(paths.len()),
            Err(RunAllReason::EmptyDiff) => Some(0),
            Err(RunAllReason::MovedOnTarget { changed_files, .. }) => Some(*changed_files),
            Err(_) => None,
        },
        doubt: proven.err(),
        checks: checks.map(|(id, check)| (id.clone(), scope_of(check, trigger, paths))).collect(),
        flags: flags.map(|(name, patterns)| (name.clone(), is_set(patterns))).collect(),
        touches_policy: may_touch(&|path| path == POLICY_PATH),
    }
}

fn scope_of(check: &Check, trigger: &GateTrigger, paths: Option<&[BString]>) -> CheckScope {
    let by_trigger = match trigger.rules_out(&check.on) {
        Some(scope) if !scope.runs() => return scope,
        other => other,
    };
    // A branch filter with a trap cannot skip the check, but the path filter still can.
    let by_paths = CheckScope::of_paths(&check.paths, paths);
    if by_paths.runs() { by_trigger.unwrap_or(by_paths) } else { by_paths }
}

fn proven_paths(paths: &ChangedPaths) -> Result<&[BString], RunAllReason> {
    match paths {
        ChangedPaths::Complete(paths) if paths.is_empty() => Err(RunAllReason::EmptyDiff),
        ChangedPaths::Complete(paths) => Ok(paths),
        ChangedPaths::Doubtful(RunAllReason::MovedOnTarget { path, changed_files }) => {
            let path = shortened(path.as_bytes());
            Err(RunAllReason::MovedOnTarget { path, changed_files: *changed_files })
        }
        ChangedPaths::Doubtful(RunAllReason::Unreadable { cause }) => {
            Err(RunAllReason::Unreadable { cause: shortened(cause.as_bytes()) })
        }
        ChangedPaths::Doubtful(reason) => Err(reason.clone()),
    }
}
