//! The gate's answer for a whole policy.

use std::{collections::BTreeMap, collections::BTreeSet};

use bstr::BString;
use indexmap::IndexMap;

use super::{
    CheckScope, GateTrigger, condition::FlagValue, condition::unmet_by_flags, scope::shortened,
};
use crate::{
    model::{ChangeSet, ChangedPaths, CheckId, POLICY_PATH, RunAllReason, Sha},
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
    let flags: BTreeMap<&str, FlagValue> = policy
        .flags
        .iter()
        .map(|(name, patterns)| (name.as_str(), FlagValue::of(patterns, paths)))
        .collect();
    let scope = |check: &Check| {
        let scope = scope_of(check, trigger, paths);
        if scope.runs() { unmet_by_flags(&check.condition, &flags).unwrap_or(scope) } else { scope }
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
        flags: flags
            .iter()
            .map(|(name, value)| ((*name).into(), *value != FlagValue::False))
            .collect(),
        touches_policy: may_touch(&|path| path == POLICY_PATH),
    }
}

/// As [`decide`], for a change that arrives by each of several events in turn. There is at least one.
pub fn decide_for_any(
    policy: &Policy,
    triggers: &[GateTrigger],
    change: &ChangeSet,
) -> GateDecision {
    let mut decision = decide(policy, &triggers[0], change);
    for trigger in &triggers[1..] {
        let is_left_out =
            |scope: &CheckScope| !scope.is_reported() || *scope == CheckScope::QueueOnly;
        if !decision.checks.values().any(is_left_out) {
            break;
        }
        for (id, scope) in decide(policy, trigger, change).checks {
            if is_left_out(&decision.checks[&id]) && scope.is_reported() {
                decision.checks.insert(id, scope);
            }
        }
    }
    decision
}

impl GateDecision {
    /// Takes out the checks whose labels are all `absent`, unless the change set proves nothing.
    pub fn skip_unlabelled(&mut self, policy: &Policy, absent: &BTreeSet<String>) {
        if self.doubt.is_some() {
            return;
        }
        for (id, scope) in &mut self.checks {
            let Some(check) = policy.checks.get(id) else { continue };
            let labels = &check.condition.labels;
            if scope.runs()
                && !labels.is_empty()
                && labels.iter().all(|label| absent.contains(label))
            {
                *scope = CheckScope::Unlabelled(labels.clone());
            }
        }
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
