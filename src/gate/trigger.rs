//! The event that a change arrives by, and whether a check's `on` admits it.

use serde::{Deserialize, Serialize};

use super::Scope;
use crate::{
    model::{Branch, Filter},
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

    /// Why a check with these triggers is left out whatever has changed, if it is.
    pub(super) fn rules_out(&self, on: &Triggers) -> Option<Scope> {
        let refused_by = |branches: &Filter| {
            self.branch().filter(|branch| !branches.admits(branch.as_str().as_bytes())).cloned()
        };
        match (self, &on.pull_request, &on.push) {
            (Self::PullRequest { .. }, Some(trigger), _) => {
                refused_by(&trigger.branches).map(|target| Scope::OtherTarget { target })
            }
            (Self::Push { .. }, _, Some(branches)) => {
                refused_by(branches).map(|branch| Scope::OtherBranch { branch })
            }
            _ => Some(Scope::NoTrigger),
        }
    }
}

/// Whether any check's `on` admits the event.
pub fn covers(policy: &Policy, trigger: &Trigger) -> bool {
    policy.checks.values().any(|check| trigger.rules_out(&check.on).is_none())
}
