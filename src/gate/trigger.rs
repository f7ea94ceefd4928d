//! The event that a change arrives by, and whether a check's `on` admits it.

use serde::{Deserialize, Serialize};

use super::Scope;
use crate::{
    model::{Branch, Filter, PatternUse},
    policy::{Policy, Triggers},
};

/// A branch of `None`, from a terminal that cannot tell, is admitted by every branch filter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// Also the merge queue.
    PullRequest {
        target: Option<Branch>,
    },
    Push {
        branch: Option<Branch>,
    },
}

impl Trigger {
    pub fn branch(&self) -> Option<&Branch> {
        match self {
            Self::PullRequest { target: branch } | Self::Push { branch } => branch.as_ref(),
        }
    }

    /// The scope of a check whose `on` does not admit the event, whatever has changed.
    pub(super) fn rules_out(&self, on: &Triggers) -> Option<Scope> {
        let refused_by = |branches: &Filter| {
            self.branch().filter(|branch| !branches.admits(branch.as_str().as_bytes())).cloned()
        };
        let branches = match self {
            Self::PullRequest { .. } => on.pull_request.as_ref().map(|trigger| &trigger.branches),
            Self::Push { .. } => on.push.as_ref(),
        };
        let Some(branches) = branches else { return Some(Scope::NoTrigger) };
        let branch = refused_by(branches)?;
        Some(match (branches.trap(PatternUse::Branches), self) {
            (Some(trap), _) => Scope::trapped(trap),
            (None, Self::PullRequest { .. }) => Scope::OtherTarget { target: branch },
            (None, Self::Push { .. }) => Scope::OtherBranch { branch },
        })
    }
}

/// Whether any check's `on` admits the event.
pub fn covers(policy: &Policy, trigger: &Trigger) -> bool {
    policy
        .checks
        .values()
        .any(|check| trigger.rules_out(&check.on).is_none_or(|scope| scope.runs()))
}
