//! The commits and flags that a change's jobs are made from.

use std::collections::BTreeMap;

use super::cell::CellKey;
use crate::{
    model::{Branch, DispatchId, Sha, Side, TestedTree},
    policy::TemplateValues,
    run_reason::RunReason,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobContext {
    pub reason: RunReason,
    pub head: Sha,
    /// The merge base, or where a push starts.
    pub base: Option<Sha>,
    pub base_ref: Branch,
    pub merge_preview: MergePreview,
    pub flags: BTreeMap<String, bool>,
}

/// How `exec` gets the merge of a pull request into its target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MergePreview {
    /// No job may be made until this is known.
    Unsettled,
    /// The head itself is tested, against the merge base.
    Unused,
    /// GitHub's preview and its first parent are tested in place of the head and the base.
    Used { merge: Sha, parent: Sha },
    /// GitHub renews a preview only every 12 hours, so the runner merges the head into this tip.
    OnRunner { target: Sha },
}

impl JobContext {
    /// `None` for a base that there is not.
    pub fn tested_tree(&self, side: Side) -> Option<TestedTree> {
        let commit = match (&self.merge_preview, side) {
            (MergePreview::OnRunner { target }, Side::Head) => {
                let base = self.base.clone()?;
                return Some(TestedTree::Merge {
                    base,
                    target: target.clone(),
                    head: self.head.clone(),
                });
            }
            (MergePreview::OnRunner { target }, Side::Base) => target,
            (MergePreview::Used { merge, .. }, Side::Head) => merge,
            (MergePreview::Used { parent, .. }, Side::Base) => parent,
            (MergePreview::Unsettled | MergePreview::Unused, Side::Head) => &self.head,
            (MergePreview::Unsettled | MergePreview::Unused, Side::Base) => self.base.as_ref()?,
        };
        Some(TestedTree::Commit(commit.clone()))
    }

    /// What `${{ name }}` stands for in one cell. Without a dispatch, `${{ id }}` is empty.
    pub fn template_values<'a>(
        &'a self,
        cell: &'a CellKey,
        dispatch: Option<&'a DispatchId>,
    ) -> TemplateValues<'a> {
        TemplateValues {
            id: dispatch.map_or("", DispatchId::as_str),
            pr: self.reason.pull_request(),
            head: Some(&self.head),
            base: self.base.as_ref(),
            base_ref: Some(&self.base_ref),
            inputs: &cell.inputs,
            matrix: &cell.matrix,
            flags: &self.flags,
        }
    }
}
