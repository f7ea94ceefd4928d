//! What a pull request does to the policy, and to the workflows that the policy dispatches.

use std::time::Duration;

use super::pass::Pass;
use crate::{
    engine::{Result, task::Task},
    gate::Decision,
    github::FileContent,
    model::{ChangeSet, ChangedPaths, Sha},
    plan::{PolicyEdit, Rules},
    policy::{Check, Piece, Policy, Work, dispatch_refusals},
};

const WORKFLOWS: &str = ".github/workflows";

const LOOK_AGAIN_AFTER: Duration = Duration::from_mins(5);

impl Pass<'_> {
    /// If GitHub keeps failing, the checks go on and the roll-up waits for a later look.
    pub async fn policy_edit(
        &mut self,
        gated: Option<(&Decision, &ChangeSet)>,
    ) -> Result<Option<PolicyEdit>> {
        if self.pull.is_none() {
            return Ok(None);
        }
        let was_unread =
            matches!(self.case.revision.policy_edit(), Some(PolicyEdit::Unread { .. }));
        match self.read_policy_edit(gated).await {
            Err(error)
                if error.limited_until().is_none() && (was_unread || self.has_failed_often()) =>
            {
                tracing::warn!(%error, "cannot tell what the pull request does to the policy");
                self.task.wake.at(self.task.now() + LOOK_AGAIN_AFTER);
                Ok(Some(PolicyEdit::Unread { cause: error.to_string() }))
            }
            read => read,
        }
    }

    async fn read_policy_edit(
        &mut self,
        gated: Option<(&Decision, &ChangeSet)>,
    ) -> Result<Option<PolicyEdit>> {
        let own = self.edited_rules(gated.map(|(decision, _)| decision)).await?;
        let after_merge = own.clone().unwrap_or_else(|| self.case.rules.clone());
        if let (Some(policy), Some((_, changes))) = (after_merge.policy(), gated)
            && let Some(broken) = self.broken_workflow(policy, changes).await?
        {
            return Ok(Some(broken));
        }
        Ok(own.map(|own| match own {
            Rules::Valid { warnings, .. } => PolicyEdit::Valid { warnings: warnings.to_vec() },
            Rules::Invalid { errors, .. } => PolicyEdit::Invalid { errors: errors.to_vec() },
            Rules::Absent | Rules::Unreadable { .. } => PolicyEdit::Removed,
        }))
    }

    /// The head's policy, if the pull request changes it.
    async fn edited_rules(&mut self, decision: Option<&Decision>) -> Result<Option<Rules>> {
        if decision.is_some_and(|decision| !decision.touches_policy) {
            return Ok(None);
        }
        let own = self.read_own_rules().await?;
        if own.digest() == self.case.rules.digest() {
            return Ok(None);
        }
        // Under doubt, a head with another policy, or with none, may only be older than the target.
        if let Some(Decision { doubt: Some(_), base: Some(base), .. }) = decision {
            let Task { engine, api, repo, .. } = self.task;
            if engine.rules_at(api, repo.id, base).await?.digest() == own.digest() {
                return Ok(None);
            }
        }
        Ok(Some(own))
    }

    /// A workflow that `policy` dispatches, and that GitHub would refuse after the merge.
    async fn broken_workflow(
        &self,
        policy: &Policy,
        changes: &ChangeSet,
    ) -> Result<Option<PolicyEdit>> {
        let target = &self.case.revision.target;
        let is_default = *target == self.task.default_branch().await?;
        let runs_from_target = |check: &&Check| match &check.work {
            Work::Workflow(workflow) if let Some(git_ref) = &workflow.git_ref => {
                is_default || git_ref.uses(&Piece::BaseRef) || git_ref.is_just(target.as_str())
            }
            _ => is_default,
        };
        let mut files: Vec<&str> =
            policy.checks.values().filter(runs_from_target).map(Check::workflow_file).collect();
        files.sort_unstable();
        files.dedup();
        let is_edited =
            self.case.rules.policy().is_none_or(|on_target| !std::ptr::eq(on_target, policy));
        for file in files {
            let path = format!("{WORKFLOWS}/{file}");
            let is_touched = self.touches(&path, changes).await?;
            if !is_touched && !is_edited {
                continue;
            }
            let commit = if is_touched {
                &changes.head
            } else {
                self.target_tip.as_ref().unwrap_or(&changes.against)
            };
            let Some(cause) = self.refusal(policy, commit, &path).await? else { continue };
            // What is broken on the target already is not this pull request's doing.
            if let (Some(before), Some(tip)) = (self.case.rules.policy(), &self.target_tip)
                && before.workflow_files().contains(file)
                && self.refusal(before, tip, &path).await?.as_ref() == Some(&cause)
            {
                continue;
            }
            return Ok(Some(PolicyEdit::BreaksWorkflow { path, cause }));
        }
        Ok(None)
    }

    async fn touches(&self, path: &str, changes: &ChangeSet) -> Result<bool> {
        match (&changes.paths, &changes.base) {
            (ChangedPaths::Complete(paths), _) => Ok(paths.binary_search(&path.into()).is_ok()),
            (ChangedPaths::Doubtful(_), Some(base)) => Ok(self.task.api.file(base, path).await?
                != self.task.api.file(&changes.head, path).await?),
            (ChangedPaths::Doubtful(_), None) => Ok(true),
        }
    }

    /// Why GitHub would not dispatch the workflow as it is at that commit.
    async fn refusal(&self, policy: &Policy, commit: &Sha, path: &str) -> Result<Option<String>> {
        Ok(match self.task.api.file(commit, path).await? {
            Some(FileContent::Bytes(bytes)) => dispatch_refusals(policy, path, &bytes)
                .into_iter()
                .next()
                .map(|found| found.message),
            Some(FileContent::NotServed) | None => Some("there is no such file".into()),
        })
    }
}
