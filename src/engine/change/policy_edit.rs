//! What a merge would do to the policy, and to the workflows that the policy dispatches.

use std::time::Duration;

use itertools::Itertools as _;

use super::reconciler::ChangeReconciler;
use crate::{
    change::{LoadedPolicy, PolicyEdit},
    engine::Result,
    git::merge_text,
    github::FileContent,
    model::{Branch, ChangeSet, ChangedPaths, POLICY_PATH},
    policy::{Check, CheckWork, Policy, TemplatePiece, dispatch_refusals},
};

const WORKFLOWS: &str = ".github/workflows/";

const LOOK_AGAIN_AFTER: Duration = Duration::from_mins(5);

impl ChangeReconciler<'_> {
    /// If GitHub keeps failing, the checks go on and the roll-up waits for a later look.
    pub async fn policy_edit(&mut self, changes: Option<&ChangeSet>) -> Result<Option<PolicyEdit>> {
        let is_queued = self.change.reason.is_merge_group();
        if (self.pull.is_none() && !is_queued) || self.saved.is_edit_accepted {
            return Ok(None);
        }
        let read = match changes {
            Some(changes) => self.read_policy_edit(changes).await,
            None => self.edit_of_an_invalid_policy().await,
        };
        let was_unread =
            matches!(self.change.revision.policy_edit(), Some(PolicyEdit::Unread { .. }));
        match read {
            Err(error)
                if error.limited_until().is_none() && (was_unread || self.has_failed_often()) =>
            {
                tracing::warn!(%error, "cannot tell what the change does to the policy");
                self.context.wake.at(self.context.now() + LOOK_AGAIN_AFTER);
                Ok(Some(PolicyEdit::Unread { cause: error.to_string() }))
            }
            // A harmless edit has been reported on its pull request.
            read => Ok(read?.filter(|edit| edit.blocks() || !is_queued)),
        }
    }

    /// The target's policy gives no change set, so only the head's is looked at.
    async fn edit_of_an_invalid_policy(&mut self) -> Result<Option<PolicyEdit>> {
        let own = self.read_own_policy().await?;
        let is_edited = own.digest().is_some() && own.digest() != self.change.policy.digest();
        Ok(is_edited.then(|| edit_to(&own)))
    }

    async fn read_policy_edit(&self, changes: &ChangeSet) -> Result<Option<PolicyEdit>> {
        if !may_touch(changes, POLICY_PATH) && !may_touch(changes, WORKFLOWS) {
            return Ok(None);
        }
        let before = self.context.policy_at(&changes.against).await?;
        let after = if may_touch(changes, POLICY_PATH) {
            self.context
                .engine
                .policies
                .parse(self.merged_file(POLICY_PATH, changes).await?)
                .await?
        } else {
            before.clone()
        };
        let is_edited = after.digest() != before.digest();
        if let Some(policy) = after.policy() {
            let merge = PolicyMerge { changes, before: before.policy(), after: policy, is_edited };
            if let Some(broken) = self.broken_workflow(&merge).await? {
                return Ok(Some(broken));
            }
        }
        Ok(is_edited.then(|| edit_to(&after)))
    }

    /// The file as the merge would leave it. A conflict must be resolved first, so the head's stands in.
    async fn merged_file(&self, path: &str, changes: &ChangeSet) -> Result<Option<FileContent>> {
        let api = &self.context.api;
        let on_head = api.file(&changes.head, path).await?;
        let Some(base) = changes.base.as_ref().filter(|base| **base != changes.against) else {
            return Ok(on_head);
        };
        let on_base = api.file(base, path).await?;
        let on_target = api.file(&changes.against, path).await?;
        if on_head == on_base {
            return Ok(on_target);
        }
        use FileContent::Bytes;
        let merged = match (&on_base, &on_target, &on_head) {
            (Some(Bytes(base)), Some(Bytes(target)), Some(Bytes(head))) => {
                merge_text(base, target, head)
            }
            _ => None,
        };
        Ok(merged.map(Bytes).or(on_head))
    }

    /// A workflow that GitHub would refuse to dispatch after the merge, and does not refuse now.
    async fn broken_workflow(&self, merge: &PolicyMerge<'_>) -> Result<Option<PolicyEdit>> {
        let default = self.context.default_branch().await?;
        let target = &self.change.revision.target;
        let workflows = |policy: &Policy| {
            let checks = policy.checks.values();
            checks.filter_map(|check| workflow_of(check, target, &default)).unique().collect_vec()
        };
        let known = merge.before.map(workflows).unwrap_or_default();
        for workflow in workflows(merge.after) {
            let (git_ref, path) = &workflow;
            let is_merged_into = git_ref == target.as_str();
            let is_touched = is_merged_into && may_touch(merge.changes, path);
            if !merge.is_edited && !is_touched {
                continue;
            }
            let file_now = || async move {
                if is_merged_into {
                    return Ok(self.context.api.file(&merge.changes.against, path).await?);
                }
                self.file_at_ref(git_ref, path).await
            };
            let file_then = if is_touched {
                self.merged_file(path, merge.changes).await?
            } else {
                file_now().await?
            };
            let Some(cause) = refusal(merge.after, &workflow, &file_then) else { continue };
            if let Some(before) = merge.before
                && known.contains(&workflow)
            {
                let file = if is_touched { file_now().await? } else { file_then };
                if refusal(before, &workflow, &file).as_ref() == Some(&cause) {
                    continue;
                }
            }
            return Ok(Some(PolicyEdit::BreaksWorkflow { path: path.clone(), cause }));
        }
        Ok(None)
    }

    async fn file_at_ref(&self, git_ref: &str, path: &str) -> Result<Option<FileContent>> {
        match self.context.api.commit(git_ref).await? {
            Some((commit, _)) => Ok(self.context.api.file(&commit, path).await?),
            None => Ok(None),
        }
    }
}

/// The policy on both sides of a merge.
struct PolicyMerge<'a> {
    changes: &'a ChangeSet,
    before: Option<&'a Policy>,
    after: &'a Policy,
    is_edited: bool,
}

fn edit_to(policy: &LoadedPolicy) -> PolicyEdit {
    match policy {
        LoadedPolicy::Valid { warnings, .. } => PolicyEdit::Valid { warnings: warnings.to_vec() },
        LoadedPolicy::Invalid { errors, .. } => PolicyEdit::Invalid { errors: errors.to_vec() },
        LoadedPolicy::Absent | LoadedPolicy::Unreadable { .. } => PolicyEdit::Removed,
    }
}

fn may_touch(changes: &ChangeSet, path_start: &str) -> bool {
    let ChangedPaths::Complete(paths) = &changes.paths else { return true };
    let from = paths.partition_point(|path| path.as_slice() < path_start.as_bytes());
    paths.get(from).is_some_and(|path| path.starts_with(path_start.as_bytes()))
}

/// The ref and the path of the workflow that a check dispatches. `None` if the ref differs from run to run.
fn workflow_of(check: &Check, target: &Branch, default: &Branch) -> Option<(String, String)> {
    let git_ref = match &check.work {
        CheckWork::Workflow(workflow) if let Some(git_ref) = &workflow.git_ref => {
            match git_ref.pieces() {
                [TemplatePiece::Text(name)] => name.trim_start_matches("refs/heads/"),
                [TemplatePiece::BaseRef] => target.as_str(),
                _ => return None,
            }
        }
        _ => default.as_str(),
    };
    Some((git_ref.into(), format!("{WORKFLOWS}{}", check.workflow_file())))
}

/// Why GitHub would not dispatch the workflow.
fn refusal(
    policy: &Policy,
    (git_ref, path): &(String, String),
    file: &Option<FileContent>,
) -> Option<String> {
    let Some(FileContent::Bytes(bytes)) = file else {
        return Some(format!("there is no such file on {git_ref}"));
    };
    dispatch_refusals(policy, path, bytes).into_iter().next().map(|found| found.message)
}
