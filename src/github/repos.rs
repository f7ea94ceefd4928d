//! A repository's branches, files, pull requests and collaborators.

use std::hash::Hash;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ApiPage, Error, RepoApi, Result, comments::GitHubUser, escape, found};
use crate::{
    model::{Branch, Digest, Login, PrNumber, RepoId, RepoName, Sha},
    policy::RepoRole,
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GitHubRepository {
    pub id: RepoId,
    pub full_name: RepoName,
    /// A repository that does not say is taken to be private.
    pub private: Option<bool>,
    /// Installation events leave it out.
    pub default_branch: Option<Branch>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
    /// Older Enterprise Servers leave it out, and a stored delivery has no use for it.
    #[serde(default, skip_serializing)]
    pub has_pull_requests: Option<bool>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PullRequest {
    pub number: PrNumber,
    state: String,
    #[serde(default)]
    pub draft: bool,
    pub head: PullSide,
    pub base: PullSide,
    stack: Option<Stack>,
    pub updated_at: Timestamp,
    /// `None` while GitHub is still computing it, and in lists.
    pub mergeable: Option<bool>,
    merge_commit_sha: Option<String>,
    /// The number of comments. Lists leave it out.
    pub comments: Option<u64>,
    /// `None` for a deleted account.
    pub user: Option<GitHubUser>,
    #[serde(default)]
    labels: Vec<PullLabel>,
}

#[derive(Debug, Clone, Deserialize)]
struct PullLabel {
    name: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PullSide {
    #[serde(rename = "ref")]
    pub branch: Branch,
    pub sha: Sha,
    /// `None` for a deleted fork.
    repo: Option<RepoRef>,
}

#[derive(Debug, Clone, Deserialize)]
struct RepoRef {
    id: RepoId,
    owner: Option<GitHubUser>,
}

#[derive(Debug, Clone, Deserialize)]
struct Stack {
    base: StackBase,
}

#[derive(Debug, Clone, Deserialize)]
struct StackBase {
    #[serde(rename = "ref")]
    branch: Branch,
}

impl PullSide {
    pub fn is_in(&self, repo: RepoId) -> bool {
        self.repo.as_ref().is_some_and(|own| own.id == repo)
    }
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn label_names(&self) -> Vec<String> {
        self.labels.iter().map(|label| label.name.clone()).collect()
    }

    /// The author, if the head is in a repository that the author owns.
    pub fn owner_of_head(&self) -> Option<&Login> {
        let author = &self.user.as_ref()?.login;
        let owner = &self.head.repo.as_ref()?.owner.as_ref()?.login;
        (author == owner).then_some(author)
    }

    /// The branch whose rules apply: a stack's trunk, else the base.
    pub fn target(&self) -> &Branch {
        self.stack.as_ref().map_or(&self.base.branch, |stack| &stack.base.branch)
    }

    /// In a stack, the branch below this pull request.
    pub fn lower_branch(&self) -> Option<&Branch> {
        (self.base.branch != *self.target()).then_some(&self.base.branch)
    }

    pub fn merge_preview(&self) -> Option<Sha> {
        if self.mergeable != Some(true) {
            return None;
        }
        self.merge_commit_sha.as_ref()?.parse().ok()
    }

    /// A digest of everything whose change a resync should notice.
    pub fn fingerprint(&self) -> Digest {
        let Self { state, draft, head, base, updated_at, .. } = self;
        Digest::of(&(state, draft, &head.sha, &base.branch, self.target(), updated_at))
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct GitRef {
    #[serde(rename = "ref")]
    pub name: String,
    pub object: RefTarget,
}

#[derive(Debug, Clone, Deserialize)]
pub struct RefTarget {
    pub sha: Sha,
}

impl RepoApi {
    /// The repository under its current name, as GitHub redirects after a rename.
    pub async fn repository(&self) -> Result<GitHubRepository> {
        self.get(&self.path("")).await
    }

    pub async fn tip(&self, branch: &Branch) -> Result<Sha> {
        let path = self.path(format!("/git/ref/heads/{}", escape(branch.as_str())));
        Ok(self.get::<GitRef>(&path).await.map_err(not_found_if_empty)?.object.sha)
    }

    /// `prefix` is like `heads/release/`.
    pub async fn refs(&self, prefix: &str) -> Result<Vec<GitRef>> {
        let path = self.path(format!("/git/matching-refs/{}", escape(prefix)));
        self.get(&path).await.map_err(not_found_if_empty)
    }

    pub async fn parents(&self, commit: &Sha) -> Result<Vec<Sha>> {
        #[derive(Clone, Deserialize)]
        struct Commit {
            parents: Vec<RefTarget>,
        }
        let commit: Commit = self.get(&self.path(format!("/git/commits/{commit}"))).await?;
        Ok(commit.parents.into_iter().map(|parent| parent.sha).collect())
    }

    /// The commit that a branch, a tag or a commit's id names, and when it was committed.
    pub async fn commit(&self, name: &str) -> Result<Option<(Sha, Timestamp)>> {
        #[derive(Deserialize)]
        struct Found {
            sha: Sha,
            commit: Commit,
        }
        #[derive(Deserialize)]
        struct Commit {
            committer: Committer,
        }
        #[derive(Deserialize)]
        struct Committer {
            date: Timestamp,
        }
        let path = self.path(format!("/commits/{}?per_page=1", escape(name)));
        match self.get_once::<Found>(&path).await {
            Err(error) if error.is(http::StatusCode::UNPROCESSABLE_ENTITY) => Ok(None),
            other => Ok(found(other)?.map(|it| (it.sha, it.commit.committer.date))),
        }
    }

    pub async fn merge_base(&self, one: &Sha, other: &Sha) -> Result<Sha> {
        #[derive(Deserialize)]
        struct Comparison {
            merge_base_commit: RefTarget,
        }
        let path = self.path(format!("/compare/{one}...{other}?per_page=1"));
        Ok(self.get_once::<Comparison>(&path).await?.merge_base_commit.sha)
    }

    /// Whether `commit` is in the history of `tip`. Compared in this order, a yes has no diff to list.
    pub async fn descends_from(&self, tip: &Sha, commit: &Sha) -> Result<bool> {
        // Commits without a common ancestor give a 404, as does one that is gone.
        Ok(found(self.merge_base(tip, commit).await)?.as_ref() == Some(commit))
    }

    /// `None` only if GitHub says that the commit has no such path.
    pub async fn file(&self, commit: &Sha, path: &str) -> Result<Option<FileContent>> {
        let path = self.path(format!("/contents/{}?ref={commit}", escape(path)));
        let entry = match self.get_once::<serde_json::Value>(&path).await {
            Err(Error::Refused { message, .. }) if message.starts_with("No commit found") => {
                return Err(Error::Lost(format!("it does not know commit {commit} yet")));
            }
            other => found(other)?,
        };
        let Some(entry) = entry else {
            // A repository that is out of reach answers 404 too.
            return self.repository().await.map(|_| None);
        };
        let content = match entry["content"].as_str() {
            Some(content) if entry["encoding"] == "base64" => content,
            _ => return Ok(Some(FileContent::NotServed)),
        };
        let bytes = BASE64_STANDARD.decode(content.replace('\n', ""));
        Ok(Some(FileContent::Bytes(bytes.map_err(|error| Error::Lost(error.to_string()))?)))
    }

    pub async fn pull(&self, number: PrNumber) -> Result<PullRequest> {
        self.get(&self.path(format!("/pulls/{number}"))).await
    }

    pub async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        self.all(&self.path("/pulls?state=open&per_page=100"), |page| page).await
    }

    /// A page of pull requests, open or not, last updated first. `next` comes from the page before.
    pub async fn updated_pulls(&self, next: Option<&str>) -> Result<ApiPage<Vec<PullRequest>>> {
        let first = self.path("/pulls?state=all&sort=updated&direction=desc&per_page=100");
        self.page(next.unwrap_or(&first)).await
    }

    pub async fn permission(&self, user: &Login) -> Result<CollaboratorPermission> {
        #[derive(Deserialize)]
        struct Granted {
            permission: CollaboratorPermission,
        }
        let path = self.path(format!("/collaborators/{}/permission", escape(user.as_str())));
        let granted = found(self.get_once::<Granted>(&path).await)?;
        Ok(granted.map_or(CollaboratorPermission::None, |granted| granted.permission))
    }
}

/// A repository without commits answers 409 for a ref, where any other answers 404.
fn not_found_if_empty(error: Error) -> Error {
    match error {
        Error::Refused { status: http::StatusCode::CONFLICT, message } => {
            Error::Refused { status: http::StatusCode::NOT_FOUND, message }
        }
        error => error,
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileContent {
    Bytes(Vec<u8>),
    /// A folder, a submodule, a dangling link or a file of over 1 MB.
    NotServed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CollaboratorPermission {
    Admin,
    Write,
    Read,
    #[serde(other)]
    None,
}

impl CollaboratorPermission {
    pub fn role(self) -> Option<RepoRole> {
        match self {
            Self::Admin => Some(RepoRole::Admin),
            Self::Write => Some(RepoRole::Write),
            Self::Read | Self::None => None,
        }
    }
}
