//! What a merge group takes over from its pull requests. Nobody can comment on the group itself.

use super::reconciler::{ChangeReconciler, SavedChange};
use crate::{
    change::OverrideScope,
    engine::Result,
    github::{GitRef, found, webhook::QUEUE_PREFIX},
    model::{PrNumber, Sha},
    queue::{Change, WorkKey},
};

impl ChangeReconciler<'_> {
    /// An accepted removal, or edit of the policy, is the same in the queue. A failure is judged anew.
    pub async fn take_over_from_queued_pulls(&mut self) -> Result<()> {
        let Change::Group(head) = self.key else { return Ok(()) };
        let prefix = format!("heads/{QUEUE_PREFIX}{}/", self.change.revision.target);
        let queue = found(self.task.api.refs(&prefix).await)?.unwrap_or_default();
        for number in pulls_in_group(head, &queue) {
            let pull = WorkKey::change(self.task.repo.id, Change::Pull(number));
            let docket: Option<SavedChange> = self.task.engine.store.state_of(&pull).await?;
            let Some(revision) = docket.and_then(|docket| docket.revision) else { continue };
            let has_harmful_edit = revision.policy_edit().is_some_and(|edit| edit.blocks());
            for granted in revision.overrides {
                match granted.covers {
                    OverrideScope::Rollup => self.docket.is_edit_accepted |= has_harmful_edit,
                    OverrideScope::Removal { .. } => self.change.revision.overrides.push(granted),
                    OverrideScope::Cell { .. } | OverrideScope::Regression { .. } => {}
                }
            }
        }
        Ok(())
    }
}

/// A group's branch ends in `pr-NUMBER-PARENT`, and the parent may be the group ahead of it.
fn pulls_in_group(head: &Sha, queue: &[GitRef]) -> Vec<PrNumber> {
    let group_at = |commit: &str| {
        let group = queue.iter().find(|group| group.object.sha.as_str() == commit)?;
        let (number, parent) = group.name.rsplit_once("/pr-")?.1.split_once('-')?;
        Some((PrNumber(number.parse().ok()?), parent))
    };
    let groups = std::iter::successors(group_at(head.as_str()), |(_, parent)| group_at(parent));
    groups.take(queue.len()).map(|(number, _)| number).collect()
}
