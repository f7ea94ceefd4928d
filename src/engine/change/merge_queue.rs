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
        for (place, number) in self.queued_pulls().await?.into_iter().enumerate() {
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

    /// The group holds the commits of all its pull requests, so it has all their labels.
    pub async fn read_labels_of_queued_pulls(&mut self) -> Result<()> {
        let uses_labels =
            self.change.policy.policy().is_some_and(|policy| !policy.absent_labels(&[]).is_empty());
        if !uses_labels {
            return Ok(());
        }
        for number in self.queued_pulls().await? {
            let pull = self.context.api.pull(number).await?;
            self.change.labels.get_or_insert_default().extend(pull.label_names());
        }
        Ok(())
    }

    /// Empty unless the change is a group that is still in the queue.
    pub(super) async fn queued_pulls(&self) -> Result<Vec<PrNumber>> {
        let RunReason::MergeGroup { head, .. } = &self.change.reason else { return Ok(Vec::new()) };
        if !self.change.is_open {
            return Ok(Vec::new());
        }
        let prefix = format!("heads/{QUEUE_PREFIX}{}/", self.change.revision.target);
        let queue = found(self.context.api.refs(&prefix).await)?.unwrap_or_default();
        Ok(pulls_in_group(head, &queue))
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
