//! The commits and flags that a change's jobs are made from.

use std::collections::BTreeMap;

use super::cell::CellKey;
use crate::{
    model::{Branch, DispatchId, Sha},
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
