//! Which of a pull request's overrides hold for its merge group.

use crate::change::{CheckOverride, OverrideScope, PolicyEdit, Revision};

/// A pull request's own entry in the queue gets all its overrides. The entries behind it hold its
/// commits too, but may fail for reasons of their own, so they get only an accepted removal.
pub fn overrides_for_merge_group(
    pull: &Revision,
    is_own_entry: bool,
) -> impl Iterator<Item = &CheckOverride> {
    pull.overrides.iter().filter(move |granted| {
        is_own_entry || matches!(granted.scope, OverrideScope::Removal { .. })
    })
}

/// Whether the pull request has an edit of the policy that blocks, and an admin has let it through.
pub fn has_accepted_policy_edit(pull: &Revision) -> bool {
    pull.policy_edit().is_some_and(PolicyEdit::blocks)
        && pull.overrides.iter().any(|granted| granted.scope == OverrideScope::Rollup)
}
