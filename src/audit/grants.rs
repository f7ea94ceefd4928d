//! The permissions and events that an App or an installation holds, against those it needs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::{AuditProblem, PermissionLevel};

/// Events that GitHub sends to an App that may write checks, whether it has subscribed or not.
const IMPLIED_BY_CHECKS: [&str; 2] = ["check_run", "check_suite"];

/// Permissions that an owner may add, to show `doctor` classic protection and to pick the App in a
/// ruleset.
const OPTIONAL: [(&str, PermissionLevel); 2] =
    [("administration", PermissionLevel::Read), ("statuses", PermissionLevel::Write)];

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct AppGrants {
    #[serde(alias = "default_permissions")]
    pub permissions: BTreeMap<String, PermissionLevel>,
    #[serde(alias = "default_events")]
    pub events: BTreeSet<String>,
}

impl AppGrants {
    pub fn lacks(&self, needed: &Self) -> Vec<AuditProblem> {
        let permissions = needed
            .permissions_beyond(self)
            .map(|(name, access)| AuditProblem::PermissionMissing { name: name.into(), access });
        let events = (needed.events.difference(&self.events))
            .filter(|name| !IMPLIED_BY_CHECKS.contains(&name.as_str()))
            .map(|name| AuditProblem::EventMissing { name: name.clone() });
        permissions.chain(events).collect()
    }

    pub fn exceeds(&self, needed: &Self) -> Vec<AuditProblem> {
        self.permissions_beyond(needed)
            .filter(|held| !OPTIONAL.contains(held))
            .map(|(name, access)| AuditProblem::PermissionUnneeded { name: name.into(), access })
            .collect()
    }

    fn permissions_beyond<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a str, PermissionLevel)> {
        (self.permissions.iter())
            .filter(|(name, access)| other.permissions.get(*name) < Some(access))
            .map(|(name, access)| (name.as_str(), *access))
    }
}
