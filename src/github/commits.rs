//! The commits between two others, and the pull request that brought one.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::{RepoApi, Result, repos::RefTarget};
use crate::model::{Branch, PrNumber, Sha};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FirstParents {
    /// Oldest first.
    Listed(Vec<Sha>),
    TooMany,
    /// The first parents of the one commit do not lead to the other.
    Unrelated,
}

impl RepoApi {
    /// The commits after `old`, up to and with `new`. `limit` counts merged commits too.
    pub async fn first_parents(&self, old: &Sha, new: &Sha, limit: usize) -> Result<FirstParents> {
        #[derive(Deserialize)]
        struct Comparison {
            total_commits: usize,
            commits: Vec<Commit>,
        }
        #[derive(Deserialize)]
        struct Commit {
            sha: Sha,
            parents: Vec<RefTarget>,
        }
        let mut parents = HashMap::new();
        let mut next = Some(self.path(format!("/compare/{old}...{new}?per_page=100")));
        while let Some(path) = next {
            let page = match self.page_once::<Comparison>(&path).await {
                Err(error) if error.is_final() => break,
                page => page?,
            };
            if page.body.total_commits.max(parents.len()) > limit {
                return Ok(FirstParents::TooMany);
            }
            next = if page.body.commits.is_empty() { None } else { page.next };
            for Commit { sha, parents: own } in page.body.commits {
                parents.insert(sha, own.into_iter().next().map(|parent| parent.sha));
            }
        }
        let mut commits = Vec::new();
        let mut commit = new.clone();
        while let Some(Some(parent)) = parents.remove(&commit) {
            commits.push(std::mem::replace(&mut commit, parent));
        }
        commits.reverse();
        let is_line = commit == *old && !commits.is_empty();
        Ok(if is_line { FirstParents::Listed(commits) } else { FirstParents::Unrelated })
    }

    /// The pull request that was merged into the branch with this commit, if there is exactly one.
    pub async fn pull_that_brought(
        &self,
        commit: &Sha,
        branch: &Branch,
    ) -> Result<Option<PrNumber>> {
        #[derive(Deserialize)]
        struct Pull {
            number: PrNumber,
            merged_at: Option<Timestamp>,
            merge_commit_sha: Option<String>,
            base: Base,
        }
        #[derive(Deserialize)]
        struct Base {
            #[serde(rename = "ref")]
            branch: Branch,
        }
        let path = self.path(format!("/commits/{commit}/pulls?per_page=100"));
        let mut pulls: Vec<Pull> = match self.get_once(&path).await {
            Err(error) if error.is_final() => return Ok(None),
            pulls => pulls?,
        };
        pulls.retain(|pull| pull.merged_at.is_some() && pull.base.branch == *branch);
        let is_its_merge = |pull: &Pull| pull.merge_commit_sha.as_deref() == Some(commit.as_str());
        if pulls.iter().any(is_its_merge) {
            pulls.retain(is_its_merge);
        }
        Ok(if let [pull] = &pulls[..] { Some(pull.number) } else { None })
    }
}
