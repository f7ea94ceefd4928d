//! The server's units of work. Each is enqueued under its key, leased, and reconciled.

use std::{fmt, hash::Hash, str::FromStr};

use crate::model::{Branch, PrNumber, RepoId, Sha};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum WorkKey {
    /// Stored deliveries that have not been read yet.
    Inbox,
    /// Installations, the delivery log and retention.
    App,
    Repo(RepoId, RepoWork),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RepoWork {
    /// Looks for what no delivery has told, and starts scheduled runs.
    Resync,
    /// Benchmark histories: their trends, Slack, and the results repository.
    History,
    /// The searches for culprits.
    Bisect,
    /// The check runs of one commit, whichever changes share it.
    Publish(Sha),
    Change(ChangeKey),
}

/// Names a change within its repository. What the change is, its stored `RunReason` says.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ChangeKey(String);

/// Lower goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkPriority {
    /// Short work that others wait for.
    Relay = 0,
    MergeQueue = 1,
    Normal = 2,
    /// Publishing for the backlog, which goes ahead of gating more of it.
    BacklogRelay = 3,
    /// Gating every open pull request again must not delay a fresh push.
    Backlog = 4,
}

impl ChangeKey {
    pub fn pull_request(number: PrNumber) -> Self {
        Self(format!("pull/{number}"))
    }

    pub fn push(head: &Sha, branch: &Branch) -> Self {
        Self(format!("push/{head}/{branch}"))
    }

    pub fn merge_group(head: &Sha) -> Self {
        Self(format!("group/{head}"))
    }

    pub fn request(name: &str) -> Self {
        Self(format!("errand/{name}"))
    }

    pub fn pull_request_number(&self) -> Option<PrNumber> {
        self.0.strip_prefix("pull/")?.parse().ok().map(PrNumber)
    }

    /// The key as a URL's path. A branch's name may hold `#` or `%`.
    pub fn url_path(&self) -> String {
        let escaped = |part: &str| -> String {
            let form: String = url::form_urlencoded::byte_serialize(part.as_bytes()).collect();
            form.replace('+', "%20")
        };
        self.0.split('/').map(escaped).collect::<Vec<_>>().join("/")
    }
}

impl WorkKey {
    pub fn change(repo: RepoId, change: ChangeKey) -> Self {
        Self::Repo(repo, RepoWork::Change(change))
    }

    pub fn publish(repo: RepoId, commit: &Sha) -> Self {
        Self::Repo(repo, RepoWork::Publish(commit.clone()))
    }

    pub fn repo(&self) -> Option<RepoId> {
        match self {
            Self::Repo(repo, _) => Some(*repo),
            Self::Inbox | Self::App => None,
        }
    }

    pub fn change_key(&self) -> Option<&ChangeKey> {
        match self {
            Self::Repo(_, RepoWork::Change(change)) => Some(change),
            _ => None,
        }
    }

    pub fn is_change(&self) -> bool {
        matches!(self, Self::Repo(_, RepoWork::Change(_)))
    }
}

/// Keys are stored and logged, so their spelling must not change.
impl fmt::Display for WorkKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inbox => f.write_str("inbox"),
            Self::App => f.write_str("app"),
            Self::Repo(repo, RepoWork::Resync) => write!(f, "{repo}/sweep"),
            Self::Repo(repo, RepoWork::History) => write!(f, "{repo}/history"),
            Self::Repo(repo, RepoWork::Bisect) => write!(f, "{repo}/bisect"),
            Self::Repo(repo, RepoWork::Publish(commit)) => write!(f, "{repo}/publish/{commit}"),
            Self::Repo(repo, RepoWork::Change(ChangeKey(key))) => write!(f, "{repo}/{key}"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no key of the work queue")]
pub struct UnknownWorkKey(String);

impl FromStr for WorkKey {
    type Err = UnknownWorkKey;

    fn from_str(key: &str) -> Result<Self, UnknownWorkKey> {
        match key {
            "inbox" => Ok(Self::Inbox),
            "app" => Ok(Self::App),
            _ => parse_repo_key(key).ok_or_else(|| UnknownWorkKey(key.into())),
        }
    }
}

fn parse_repo_key(key: &str) -> Option<WorkKey> {
    let (repo, rest) = key.split_once('/')?;
    let work = match rest {
        "sweep" => RepoWork::Resync,
        "history" => RepoWork::History,
        "bisect" => RepoWork::Bisect,
        _ if let Some(commit) = rest.strip_prefix("publish/") => {
            RepoWork::Publish(commit.parse().ok()?)
        }
        _ => RepoWork::Change(ChangeKey(rest.into())),
    };
    Some(WorkKey::Repo(RepoId(repo.parse().ok()?), work))
}
