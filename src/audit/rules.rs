//! A branch's required checks, against the names that its pull requests get from us.

use std::collections::BTreeSet;

use super::AuditProblem;
use crate::{
    model::{AppId, ROLLUP_NAME},
    policy::{Check, CheckRunLayout, Policy, nearest},
};

/// A check that a ruleset or classic protection requires.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequiredCheckRule {
    pub name: String,
    /// The App that must report the check; any if `None`.
    pub source: Option<AppId>,
}

/// What the branch's policy makes us report on every pull request.
#[derive(Debug, Clone, Copy)]
pub enum ReportedCheckNames<'a> {
    /// There is no policy.
    Nothing,
    /// The policy is invalid or could not be read, so only the roll-up's name is known.
    Unknown,
    By(&'a Policy),
}

/// `is_complete` if all of the branch's rules could be read.
pub fn branch_rules(
    required: &BTreeSet<RequiredCheckRule>,
    is_complete: bool,
    reported: ReportedCheckNames<'_>,
    app: AppId,
) -> Vec<AuditProblem> {
    let names = match reported {
        ReportedCheckNames::Nothing => return without_policy(required, app),
        ReportedCheckNames::Unknown => BTreeSet::from([ROLLUP_NAME.into()]),
        ReportedCheckNames::By(policy) => reported_names(policy),
    };
    let is_pinned =
        |name: &str| required.contains(&RequiredCheckRule { name: name.into(), source: Some(app) });
    let mut problems = Vec::new();
    for rule in required {
        let name = rule.name.clone();
        let other_app = rule.source.filter(|source| *source != app);
        if names.contains(&name) {
            if let Some(app) = other_app {
                problems.push(AuditProblem::PinnedElsewhere { name, app });
            } else if !is_pinned(&name) {
                problems.push(AuditProblem::Unpinned { name });
            }
        } else if let ReportedCheckNames::By(policy) = reported
            && let Some(check) = check_with_cell(policy, &name)
            && other_app.is_none()
        {
            problems.push(AuditProblem::CellNotReported { name, check: check.name.clone() });
        } else if other_app.is_none() && matches!(reported, ReportedCheckNames::By(_)) {
            problems.push(AuditProblem::NeverReported {
                ours: rule.source.is_some() || name.starts_with(&format!("{ROLLUP_NAME} [")),
                nearest: nearest(&name, names.iter().map(String::as_str)).map(Into::into),
                name,
            });
        }
    }
    if is_complete && !required.iter().any(|rule| rule.name == ROLLUP_NAME) {
        problems.push(AuditProblem::RollupNotRequired);
    }
    problems
}

fn without_policy(required: &BTreeSet<RequiredCheckRule>, app: AppId) -> Vec<AuditProblem> {
    let ours = required.iter().filter(|rule| rule.name == ROLLUP_NAME || rule.source == Some(app));
    ours.map(|rule| AuditProblem::RequiredWithoutPolicy { name: rule.name.clone() }).collect()
}

/// A check for another target is reported too, as skipped.
fn reported_names(policy: &Policy) -> BTreeSet<String> {
    let checks = policy.checks.values().filter(|check| check.on.guards_merges());
    let cells = checks.flat_map(Check::check_run_names);
    cells.chain([ROLLUP_NAME.into()]).collect()
}

/// The check that reports the cell of this name in its one check run.
fn check_with_cell<'a>(policy: &'a Policy, name: &str) -> Option<&'a Check> {
    let mut shared = policy.checks.values().filter(|check| check.check_runs == CheckRunLayout::One);
    shared.find(|check| {
        check.on.guards_merges() && check.cells.iter().any(|cell| check.cell_name(cell) == name)
    })
}
