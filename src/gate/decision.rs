//! The gate's answer for a whole policy.

use std::collections::BTreeMap;

use bstr::BString;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    CheckScope, GateTrigger, PathFilterKey,
    scope::{path_trap, shortened},
};
use crate::{
    model::{ChangeSet, ChangedPaths, CheckId, POLICY_PATH, Patterns, RunAllReason, Sha},
    policy::{Check, Policy},
};

/// Small, however large the change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateDecision {
    /// The target's tip, or a push's last judged commit.
    pub against: Sha,
    /// The merge base, whenever it is known.
    pub base: Option<Sha>,
    pub head: Sha,
    pub changed_files: Option<usize>,
    pub doubt: Option<RunAllReason>,
    pub checks: IndexMap<CheckId, CheckScope>,
    /// True under doubt, and for a list with a trap.
    pub flags: BTreeMap<String, bool>,
    /// True under doubt too.
    pub touches_policy: bool,
}

pub fn decide(policy: &Policy, trigger: &GateTrigger, change: &ChangeSet) -> GateDecision {
    let proven = proven_paths(&change.paths);
    let paths = proven.as_ref().ok().copied();
    let may_touch = |wanted: &dyn Fn(&BString) -> bool| paths.is_none_or(|p| p.iter().any(wanted));
    let scope = |check: &Check| match trigger.rules_out(&check.on) {
        Some(scope) if !scope.runs() => scope,
        // A trap among the branches leaves the paths their say.
        trapped => match CheckScope::of_paths(&check.paths, paths) {
            by_paths if by_paths.runs() => trapped.unwrap_or(by_paths),
            by_paths => by_paths,
        },
    };
    let is_set = |patterns: &Patterns| {
        may_touch(&|path| patterns.matches(path))
            || paths.is_some_and(|paths| path_trap(patterns, PathFilterKey::Paths, paths).is_some())
    };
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
        checks: policy.checks.iter().map(|(id, check)| (id.clone(), scope(check))).collect(),
        flags: (policy.flags.iter())
            .map(|(name, patterns)| (name.clone(), is_set(patterns)))
            .collect(),
        touches_policy: may_touch(&|path| path == POLICY_PATH),
    }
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
        ChangedPaths::Doubtful(doubt) => Err(doubt.clone()),
    }
}
