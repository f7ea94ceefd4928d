//! The event that a change arrives by, and whether a check's `on` admits it.

use super::CheckScope;
use crate::{
    model::{Branch, PatternFilter, PatternUse},
    policy::{CheckTriggers, Policy},
};

/// The branch is `None` if the command line cannot tell it. Every branch filter admits that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GateTrigger {
    PullRequest { target: Option<Branch> },
    MergeGroup { target: Option<Branch> },
    Push { branch: Option<Branch> },
}

impl GateTrigger {
    pub fn branch(&self) -> Option<&Branch> {
        match self {
            Self::PullRequest { target: branch }
            | Self::MergeGroup { target: branch }
            | Self::Push { branch } => branch.as_ref(),
        }
    }

    /// The scope of a check whose `on` does not admit the event, whatever has changed.
    pub(super) fn rules_out(&self, on: &CheckTriggers) -> Option<CheckScope> {
        let of_pull_requests = on.pull_request.as_ref().map(|trigger| &trigger.branches);
        match (self, &on.merge_group) {
            (Self::Push { .. }, _) => self.rules_out_branch(on.push.as_ref()),
            (_, None) => self.rules_out_branch(of_pull_requests),
            (Self::PullRequest { .. }, Some(_)) if of_pull_requests.is_none() => {
                Some(CheckScope::QueueOnly)
            }
            (Self::PullRequest { .. }, Some(_)) => self.rules_out_branch(of_pull_requests),
            // Either trigger brings a check into the queue.
            (Self::MergeGroup { .. }, Some(of_queues)) => {
                let scopes = [
                    self.rules_out_branch(Some(of_queues))?,
                    self.rules_out_branch(of_pull_requests)?,
                ];
                scopes.into_iter().min_by_key(|scope| !scope.runs())
            }
        }
    }

    fn rules_out_branch(&self, branches: Option<&PatternFilter>) -> Option<CheckScope> {
        let Some(branches) = branches else { return Some(CheckScope::NoTrigger) };
        let branch = self.branch()?.clone();
        if branches.admits(branch.as_str().as_bytes()) {
            return None;
        }
        if let Some(trap) = branches.trap(PatternUse::Branches) {
            return Some(CheckScope::trapped(trap));
        }
        Some(match self {
            Self::PullRequest { .. } | Self::MergeGroup { .. } => {
                CheckScope::OtherTarget { target: branch }
            }
            Self::Push { .. } => CheckScope::OtherBranch { branch },
        })
    }
}

/// Whether any check's `on` admits the event.
pub fn covers(policy: &Policy, trigger: &GateTrigger) -> bool {
    let mut checks = policy.checks.values();
    checks.any(|check| trigger.rules_out(&check.on).is_none_or(|scope| scope.runs()))
}
