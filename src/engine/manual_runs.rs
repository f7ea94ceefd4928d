//! Runs that a maintainer starts. The caller has checked that the person may write.

use super::{Engine, Error};
use crate::{
    github,
    github::RepoApi,
    history::HistoryPoint,
    model::{Branch, CheckId, CheckKind, Digest, Login, POLICY_PATH, Pattern, Sha},
    policy::{Check, InputValues},
    run_reason::{RunReason, RunRequest},
    store,
    store::ServedRepo,
};

/// Each release takes a build and a run on a scarce machine.
const MAX_SWEPT_RELEASES: usize = 100;

const MAX_REF_BYTES: usize = 255;

#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    /// Plain text for the person who asked.
    #[error("{0}")]
    Mistake(String),
    #[error(transparent)]
    Failed(#[from] Error),
}

impl ActionError {
    pub(super) fn mistake(message: impl Into<String>) -> Self {
        Self::Mistake(message.into())
    }
}

impl From<store::Error> for ActionError {
    fn from(error: store::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<github::Error> for ActionError {
    fn from(error: github::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// Which of the tags that match a sweep measures. It never takes one that is under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SweepScope {
    /// Those that the check's present history lacks.
    Missing,
    /// For a machine that was replaced behind the same labels, and has not run yet.
    All,
}

/// A check as the default branch's tip has it.
pub(super) struct CheckAtTip {
    pub check: Check,
    pub branch: Branch,
    pub tip: Sha,
}

impl CheckAtTip {
    fn request(&self, name: String, head: Sha, inputs: InputValues) -> RunRequest {
        RunRequest {
            head,
            inputs,
            ..RunRequest::at_tip(name, &self.check.id, &self.branch, &self.tip)
        }
    }
}

impl Engine {
    /// Runs a check at a branch, a tag or a commit; at the default branch if `git_ref` is empty.
    /// Returns the commit.
    pub async fn start_manual(
        &self,
        repo: &ServedRepo,
        by: &Login,
        check: &CheckId,
        git_ref: &str,
        inputs: &InputValues,
    ) -> Result<Sha, ActionError> {
        let api = self.api(repo);
        let manual_check = self.manual_check(repo, &api, check).await?;
        let inputs = manual_check.check.resolve_inputs(inputs);
        let inputs = inputs.map_err(|error| ActionError::mistake(error.to_string()))?;
        let git_ref = Some(git_ref.trim()).filter(|name| !name.is_empty());
        let git_ref = git_ref.unwrap_or(manual_check.branch.as_str());
        // The default branch is not resolved by its name, which a tag could share.
        let head = if git_ref == manual_check.branch.as_str() {
            manual_check.tip.clone()
        } else {
            resolve(&api, git_ref).await?
        };
        // A form that is sent twice within a second starts one run.
        let asked = Digest::of(&(by, &head, &inputs, self.now().as_second()));
        let name = format!("manual/{check}/{}", &asked.as_str()[..16]);
        let request = manual_check.request(name, head.clone(), inputs);
        self.start(repo, &RunReason::Manual { request, by: by.clone(), git_ref: git_ref.into() })
            .await?;
        Ok(head)
    }

    /// Measures the tags that match. Returns the tags that it started.
    pub async fn sweep_releases(
        &self,
        repo: &ServedRepo,
        by: &Login,
        check: &CheckId,
        tag_pattern: &str,
        scope: SweepScope,
    ) -> Result<Vec<String>, ActionError> {
        let api = self.api(repo);
        let manual_check = self.manual_check(repo, &api, check).await?;
        let CheckKind::Benchmark { rules, .. } = &manual_check.check.kind else {
            return Err(ActionError::mistake(format!("`{check}` is no benchmark check.")));
        };
        let mut tags = matching_tags(&api, tag_pattern.trim()).await?;
        if scope == SweepScope::Missing {
            let CheckAtTip { check, branch, .. } = &manual_check;
            let measured =
                self.releases_measured_everywhere(repo.id, check, &rules.series, branch).await?;
            tags.retain(|tag| !measured.contains(&HistoryPoint::label_for(tag)));
        }
        let under_way = self.store.begin().await?.releases_under_way(repo.id, check).await?;
        tags.retain(|tag| !under_way.contains(tag));
        if tags.len() > MAX_SWEPT_RELEASES {
            return Err(ActionError::mistake(format!(
                "{} tags match, and one sweep takes {MAX_SWEPT_RELEASES}. Narrow the pattern.",
                tags.len()
            )));
        }
        let mut releases = Vec::new();
        for tag in tags {
            let head = resolve(&api, &format!("refs/tags/{tag}")).await?;
            releases.push((tag, head));
        }

        // Another sweep may have started some of them while GitHub was asked.
        let mut tx = self.store.begin().await?;
        tx.lock(repo.id).await?;
        let under_way = tx.releases_under_way(repo.id, check).await?;
        releases.retain(|(tag, _)| !under_way.contains(tag));
        for (tag, head) in &releases {
            let name = format!("release/{check}/{}/{tag}", self.now().as_second());
            let request = manual_check.request(name, head.clone(), InputValues::new());
            tx.add_change(
                repo.id,
                &RunReason::Release { request, by: by.clone(), tag: tag.clone() },
            )
            .await?;
        }
        tx.commit().await?;
        self.nudge.notify_one();
        Ok(releases.into_iter().map(|(tag, _)| tag).collect())
    }

    async fn manual_check(
        &self,
        repo: &ServedRepo,
        api: &RepoApi,
        id: &CheckId,
    ) -> Result<CheckAtTip, ActionError> {
        let at_tip = self.check_at_tip(repo, api, id).await?;
        if !at_tip.check.on.manual {
            return Err(ActionError::mistake(format!(
                "`{id}` cannot be started by hand. Add `manual` to its `on` in {POLICY_PATH}."
            )));
        }
        Ok(at_tip)
    }

    pub(super) async fn check_at_tip(
        &self,
        repo: &ServedRepo,
        api: &RepoApi,
        id: &CheckId,
    ) -> Result<CheckAtTip, ActionError> {
        let current = api.repository().await?;
        if current.archived {
            return Err(ActionError::mistake("The repository is archived, so nothing can run."));
        }
        let branch = current
            .default_branch
            .ok_or(ActionError::mistake("The repository has no default branch."))?;
        let tip = api.tip(&branch).await?;
        let loaded = self.policy_at(api, repo.id, &tip).await?;
        let Some(policy) = loaded.policy() else {
            return Err(ActionError::mistake(format!("`{branch}` has no valid {POLICY_PATH}.")));
        };
        match policy.checks.get(id) {
            Some(check) => Ok(CheckAtTip { check: check.clone(), branch, tip }),
            None => Err(ActionError::mistake(format!("`{branch}` has no check `{id}`."))),
        }
    }

    async fn start(&self, repo: &ServedRepo, reason: &RunReason) -> store::Result<()> {
        let mut tx = self.store.begin().await?;
        tx.lock(repo.id).await?;
        tx.add_change(repo.id, reason).await?;
        tx.commit().await?;
        self.nudge.notify_one();
        Ok(())
    }
}

pub(super) async fn resolve(api: &RepoApi, name: &str) -> Result<Sha, ActionError> {
    // `..` would lead to another path of the API.
    let is_ref = name.len() <= MAX_REF_BYTES
        && !name.contains('\0')
        && git2::Reference::is_valid_name(&format!("refs/heads/{name}"));
    let found = if is_ref { api.commit(name).await? } else { None };
    let missing = || ActionError::mistake("No branch, tag or commit has that name.");
    found.map(|(commit, _)| commit).ok_or_else(missing)
}

async fn matching_tags(api: &RepoApi, pattern: &str) -> Result<Vec<String>, ActionError> {
    let pattern: Pattern = pattern
        .parse()
        .map_err(|error| ActionError::mistake(format!("That is no pattern: {error}.")))?;
    let refs = api.refs("tags/").await?;
    let tags = refs.iter().filter_map(|found| found.name.strip_prefix("refs/tags/"));
    let tags = tags.filter(|tag| pattern.covers(tag.as_bytes()) != pattern.is_negated());
    let tags: Vec<String> = tags.map(Into::into).collect();
    if tags.is_empty() {
        return Err(ActionError::mistake("No tag matches that pattern. One like `v*` may."));
    }
    Ok(tags)
}
