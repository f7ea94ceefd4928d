//! Choosing between GitHub's merge preview and the head, for the jobs that `exec` runs.

use std::time::Duration;

use itertools::Itertools as _;

use super::reconciler::ChangeReconciler;
use crate::{
    change::JobCellIndex,
    engine::error::{Error, Result},
    github::found,
    job::{JobState, MergePreview},
};

/// How long jobs wait for GitHub to build a new head's merge preview.
const PREVIEW_WAIT: Duration = Duration::from_secs(10);
const PREVIEW_POLL: Duration = Duration::from_secs(3);

impl ChangeReconciler<'_> {
    /// GitHub's preview is used only if it is of exactly this head and the target's tip.
    pub async fn settle_preview(&mut self) -> Result<()> {
        let Some(pull) = &self.pull else { return Ok(()) };
        let revision = &self.change.revision;
        let mut may_come = pull.mergeable.is_none();
        let mut offered = None;
        if let Some(merge) = pull.merge_preview() {
            let parents = found(self.context.api.parents(&merge).await).map_err(Error::from);
            match self.unless_it_keeps_failing(parents)?.as_deref() {
                Some([parent, head]) if *head == revision.head => {
                    offered = Some((merge, parent.clone()))
                }
                _ => may_come = true,
            }
        }

        let now = self.context.now();
        let wait_until = revision.preview_dropped_at.unwrap_or(revision.since) + PREVIEW_WAIT;
        if may_come && now < wait_until {
            self.context.wake.at(wait_until.min(now + PREVIEW_POLL));
            return Ok(());
        }

        let tip = self.unless_it_keeps_failing(self.base_tip().await.map(Some))?;
        let merge_base = revision.decision().and_then(|decision| decision.base.as_ref());
        let can_merge = pull.mergeable != Some(false) && merge_base.is_some();
        self.change.revision.preview = match (offered, tip) {
            (Some((merge, parent)), Some(tip)) if parent == tip => {
                MergePreview::Used { merge, parent }
            }
            (_, Some(target)) if can_merge && merge_base != Some(&target) => {
                MergePreview::OnRunner { target }
            }
            _ => MergePreview::Unused,
        };
        Ok(())
    }
    /// GitHub deletes a preview some time after it has made the next. Jobs that could not get it, or
    /// would not, are made anew.
    pub async fn notice_lost_previews(&mut self) -> Result<()> {
        let Some(pull) = &self.pull else { return Ok(()) };
        let current = pull.merge_preview();
        let plan = self.plan();
        let unfinished = plan.cells.iter().filter_map(|cell| {
            let at = cell.job?;
            let is_unsent = |at: &JobCellIndex| {
                matches!(self.change.jobs[at.job].state, JobState::Queued { .. } | JobState::Unsent)
            };
            // All of a cell's jobs come from one preview.
            let cells = cell.parts.iter().copied().chain([at]).collect_vec();
            let is_unsent = cells.iter().any(is_unsent);
            let is_unknown = cell.state.is_unknown()
                && self.change.cell(at).is_judged()
                && cell.overridden.is_none();
            let MergePreview::Used { merge, .. } = self.change.jobs[at.job].merge_preview() else {
                return None;
            };
            (is_unsent || is_unknown).then_some((merge, cells))
        });
        let mut in_use = unfinished.into_group_map();
        if let MergePreview::Used { merge, .. } = &self.change.revision.preview
            && !plan.start.is_empty()
        {
            in_use.entry(merge.clone()).or_default();
        }

        for (merge, cells) in in_use {
            if Some(&merge) == current.as_ref()
                || found(self.context.api.parents(&merge).await)?.is_some()
            {
                continue;
            }
            tracing::info!(%merge, "the merge preview is gone");
            self.change.revision.drop_preview(self.context.now());
            self.change.request_rerun(&cells.concat());
        }
        Ok(())
    }
}
