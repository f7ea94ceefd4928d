//! The event that a change arrives by, and whether a check's `on` admits it.

use serde::{Deserialize, Serialize};

use super::CheckScope;
use crate::{
    model::{Branch, PatternFilter, PatternUse},
    policy::{CheckTriggers, Policy},
};

/// A branch of `None`, from a terminal that cannot tell, is admitted by every branch filter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateTrigger {
    /// Also the merge queue.
    PullRequest {
        target: Option<Branch>,
    },
    Push {
        branch: Option<Branch>,
    },
}

impl GateTrigger {
    pub fn branch(&self) -> Option<&Branch> {
        match self {
            Self::PullRequest { target: branch } | Self::Push { branch } => branch.as_ref(),
        }
    }

    /// The scope of a check whose `on` does not admit the event, whatever has changed.
    pub(super) fn rules_out(&self, on: &CheckTriggers) -> Option<CheckScope> {
        let refused_by = |branches: &PatternFilter| {
            self.branch().filter(|branch| !branches.admits(branch.as_str().as_bytes())).cloned()
        };
        let branches = match self {
            Self::PullRequest { .. } => on.pull_request.as_ref().map(|trigger| &trigger.branches),
            Self::Push { .. } => on.push.as_ref(),
        };
        let Some(branches) = branches else { return Some(CheckScope::NoTrigger) };
        let branch = refused_by(branches)?;
        Some(match (branches.trap(PatternUse::Branches), self) {
            (Some(trap), _) => CheckScope::trapped(trap),
            (None, Self::PullRequest { .. }) => CheckScope::OtherTarget { target: branch },
            (None, Self::Push { .. }) => CheckScope::OtherBranch { branch },
        })
    }
}

/// Whether any check's `on` admits the event.
pub fn covers(policy: &Policy, trigger: &GateTrigger) -> bool {
    policy
        .checks
        .values()
        .any(|check| trigger.rules_out(&check.on).is_none_or(|scope| scope.runs()))
}
