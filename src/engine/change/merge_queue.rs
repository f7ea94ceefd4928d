//! What a merge group takes over from its pull requests. Nobody can comment on the group itself.

use super::reconciler::ChangeReconciler;
use crate::{
    change::SavedChange,
    engine::Result,
    github::{GitRef, found, webhook::QUEUE_PREFIX},
    model::{PrNumber, Sha},
    queue::{ChangeKey, WorkKey},
    run_reason::RunReason,
    trust,
};

impl ChangeReconciler<'_> {
    pub async fn take_over_from_queued_pulls(&mut self) -> Result<()> {
        let RunReason::MergeGroup { head, .. } = &self.change.reason else { return Ok(()) };
        if !self.change.is_open {
            return Ok(());
        }
        let prefix = format!("heads/{QUEUE_PREFIX}{}/", self.change.revision.target);
        let queue = found(self.context.api.refs(&prefix).await)?.unwrap_or_default();
        for (place, number) in pulls_in_group(head, &queue).into_iter().enumerate() {
            let key = WorkKey::change(self.context.repo.id, ChangeKey::pull_request(number));
            let saved: Option<SavedChange> = self.context.engine.store.state_of(&key).await?;
            let Some(pull) = saved.and_then(|saved| saved.revision) else { continue };
            self.saved.is_edit_accepted |= trust::has_accepted_policy_edit(&pull);
            for granted in trust::overrides_for_merge_group(&pull, place == 0) {
                if !self.change.revision.overrides.contains(granted) {
                    self.change.revision.overrides.push(granted.clone());
                }
            }
        }
        Ok(())
    }
}

/// The group's own pull request first. A group's branch ends in `pr-NUMBER-PARENT`, and the parent may be the group ahead of it.
fn pulls_in_group(head: &Sha, queue: &[GitRef]) -> Vec<PrNumber> {
    let group_at = |commit: &str| {
        let group = queue.iter().find(|group| group.object.sha.as_str() == commit)?;
        let (number, parent) = group.name.rsplit_once("/pr-")?.1.split_once('-')?;
        Some((PrNumber(number.parse().ok()?), parent))
    };
    let groups = std::iter::successors(group_at(head.as_str()), |(_, parent)| group_at(parent));
    groups.take(queue.len()).map(|(number, _)| number).collect()
}
