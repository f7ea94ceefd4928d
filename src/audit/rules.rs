//! A branch's required checks, against the names that its pull requests get from us.

use std::collections::BTreeSet;

use super::Problem;
use crate::{
    model::{AppId, ROLLUP_NAME},
    policy::{Policy, nearest},
};

/// A check that a ruleset or classic protection requires.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    pub name: String,
    /// The App that must report it; any if `None`.
    pub source: Option<AppId>,
}

/// What the branch's policy makes us report on every pull request.
#[derive(Debug, Clone, Copy)]
pub enum Reported<'a> {
    /// There is no policy.
    Nothing,
    /// The policy is invalid or could not be read, so only the roll-up's name is known.
    Unknown,
    By(&'a Policy),
}

/// `is_complete` if all of the branch's rules could be read.
pub fn branch_rules(
    required: &BTreeSet<Requirement>,
    is_complete: bool,
    reported: Reported<'_>,
    app: AppId,
) -> Vec<Problem> {
    let names = match reported {
        Reported::Nothing => return without_policy(required, app),
        Reported::Unknown => BTreeSet::from([ROLLUP_NAME.into()]),
        Reported::By(policy) => reported_names(policy),
    };
    let is_pinned =
        |name: &str| required.contains(&Requirement { name: name.into(), source: Some(app) });
    let judge = |Requirement { name, source }: &Requirement| {
        let name = name.clone();
        match (names.contains(&name), *source) {
            (true, None) => (!is_pinned(&name)).then_some(Problem::Unpinned { name }),
            (true, Some(other)) => {
                (other != app).then_some(Problem::PinnedElsewhere { name, app: other })
            }
            (false, Some(other)) if other != app => None,
            (false, _) if matches!(reported, Reported::Unknown) => None,
            (false, source) => Some(Problem::NeverReported {
                ours: source.is_some() || name.starts_with(&format!("{ROLLUP_NAME} [")),
                nearest: nearest(&name, names.iter().map(String::as_str)).map(Into::into),
                name,
            }),
        }
    };
    let lacks_rollup = is_complete && !required.iter().any(|one| one.name == ROLLUP_NAME);
    let rollup = lacks_rollup.then_some(Problem::RollupNotRequired);
    required.iter().filter_map(judge).chain(rollup).collect()
}

fn without_policy(required: &BTreeSet<Requirement>, app: AppId) -> Vec<Problem> {
    let ours = required.iter().filter(|one| one.name == ROLLUP_NAME || one.source == Some(app));
    ours.map(|one| Problem::RequiredWithoutPolicy { name: one.name.clone() }).collect()
}

/// A check for another target is reported too, as skipped.
fn reported_names(policy: &Policy) -> BTreeSet<String> {
    let checks = policy.checks.values().filter(|check| check.on.pull_request.is_some());
    let cells = checks.flat_map(|check| check.cells.iter().map(|cell| check.cell_name(cell)));
    cells.chain([ROLLUP_NAME.into()]).collect()
}
