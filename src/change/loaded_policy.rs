//! What came of reading a policy.

use std::sync::Arc;

use jiff::Timestamp;

use crate::{
    model::Digest,
    policy::{Diagnostic, Policy},
};

#[derive(Debug, Clone)]
pub enum LoadedPolicy {
    Absent,
    Unreadable { cause: String, since: Timestamp },
    Invalid { digest: Digest, errors: Arc<[Diagnostic]> },
    Valid { digest: Digest, policy: Arc<Policy>, warnings: Arc<[Diagnostic]> },
}

/// For a policy that stays the same for as long as its change lives, and so needs no digest.
impl From<Policy> for LoadedPolicy {
    fn from(policy: Policy) -> Self {
        Self::Valid { digest: Digest::new(""), policy: policy.into(), warnings: [].into() }
    }
}

impl LoadedPolicy {
    pub fn policy(&self) -> Option<&Policy> {
        match self {
            Self::Valid { policy, .. } => Some(policy),
            _ => None,
        }
    }

    pub fn digest(&self) -> Option<&Digest> {
        match self {
            Self::Valid { digest, .. } | Self::Invalid { digest, .. } => Some(digest),
            Self::Absent | Self::Unreadable { .. } => None,
        }
    }
}

/// What a pull request does to the policy.
#[derive(Debug, Clone, PartialEq)]
pub enum PolicyEdit {
    Valid {
        warnings: Vec<Diagnostic>,
    },
    Invalid {
        errors: Vec<Diagnostic>,
    },
    Removed,
    /// After the merge, GitHub would refuse to dispatch this workflow.
    BreaksWorkflow {
        path: String,
        cause: String,
    },
    /// GitHub kept failing when it was asked.
    Unread {
        cause: String,
    },
}

impl PolicyEdit {
    /// Whether merging it could leave every other pull request without working checks.
    pub fn blocks(&self) -> bool {
        !matches!(self, Self::Valid { .. })
    }
}
