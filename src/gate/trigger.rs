//! The event that a change arrives by, and whether a check's `on` admits it.

use super::CheckScope;
use crate::{
    model::{Branch, PatternUse},
    policy::{CheckTriggers, Policy},
};

/// The branch is `None` if the command line cannot tell it. Every branch filter admits that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GateTrigger {
    /// A pull request, or its group in the merge queue.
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
        let branches = match self {
            Self::PullRequest { .. } => on.pull_request.as_ref().map(|trigger| &trigger.branches),
            Self::Push { .. } => on.push.as_ref(),
        };
        let Some(branches) = branches else { return Some(CheckScope::NoTrigger) };
        let branch = self.branch()?.clone();
        if branches.admits(branch.as_str().as_bytes()) {
            return None;
        }
        if let Some(trap) = branches.trap(PatternUse::Branches) {
            return Some(CheckScope::trapped(trap));
        }
        Some(match self {
            Self::PullRequest { .. } => CheckScope::OtherTarget { target: branch },
            Self::Push { .. } => CheckScope::OtherBranch { branch },
        })
    }
}

/// Whether any check's `on` admits the event.
pub fn covers(policy: &Policy, trigger: &GateTrigger) -> bool {
    let mut checks = policy.checks.values();
    checks.any(|check| trigger.rules_out(&check.on).is_none_or(|scope| scope.runs()))
}
