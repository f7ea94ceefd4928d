//! Which of a pull request's overrides hold for its merge group.

use crate::change::{CheckOverride, OverrideScope, PolicyEdit, Revision};

/// An accepted removal is the same in the queue. A failure or a slowdown is judged anew.
pub fn overrides_for_merge_group(pull: &Revision) -> impl Iterator<Item = &CheckOverride> {
    pull.overrides.iter().filter(|granted| matches!(granted.scope, OverrideScope::Removal { .. }))
}

/// Whether the pull request has an edit of the policy that blocks, and an admin has let it through.
pub fn has_accepted_policy_edit(pull: &Revision) -> bool {
    pull.policy_edit().is_some_and(PolicyEdit::blocks)
        && pull.overrides.iter().any(|granted| granted.scope == OverrideScope::Rollup)
}
