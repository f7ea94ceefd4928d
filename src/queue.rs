//! The units of work. Each is marked due, leased, and brought to its wanted state.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Branch, CheckId, Login, PrNumber, RepoId, Sha},
    policy::InputValues,
};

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
    /// The repository's sweep, branches and schedules.
    Resync,
    /// Its benchmark histories: their trends, Slack, and the results repository.
    History,
    /// The check runs of one commit, whichever changes share it.
    Publish(Sha),
    Change(Change),
}

/// What gets checks and jobs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    Pull(PrNumber),
    Push {
        head: Sha,
        branch: Branch,
    },
    Group(Sha),
    /// A scheduled or manual run. One name starts one run, however often it is asked for.
    Errand(String),
}

impl WorkKey {
    pub fn change(repo: RepoId, change: Change) -> Self {
        Self::Repo(repo, RepoWork::Change(change))
    }

    pub fn repo(&self) -> Option<RepoId> {
        match self {
            Self::Repo(repo, _) => Some(*repo),
            Self::Inbox | Self::App => None,
        }
    }
}

/// What cannot be read again later, so it is kept from the event that made the subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Push { before: Sha, forced: bool },
    Group { target: Branch },
    Errand(RunRequest),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunRequest {
    pub check: CheckId,
    pub inputs: InputValues,
    pub head: Sha,
    /// The default branch, and its tip when the errand was made: the policy comes from there.
    pub branch: Branch,
    pub policy_commit: Sha,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Schedule,
    /// Measures again what looked like a step in the history.
    Confirm,
    Manual {
        by: Login,
        git_ref: String,
    },
    /// Fills the history in at a release's tag.
    Release {
        by: Login,
        tag: String,
    },
}

impl fmt::Display for WorkKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (repo, topic) = match self {
            Self::Inbox => return f.write_str("inbox"),
            Self::App => return f.write_str("app"),
            Self::Repo(repo, topic) => (repo, topic),
        };
        match topic {
            RepoWork::Resync => write!(f, "{repo}/sweep"),
            RepoWork::History => write!(f, "{repo}/history"),
            RepoWork::Publish(commit) => write!(f, "{repo}/publish/{commit}"),
            RepoWork::Change(Change::Pull(number)) => write!(f, "{repo}/pull/{number}"),
            RepoWork::Change(Change::Push { head, branch }) => {
                write!(f, "{repo}/push/{head}/{branch}")
            }
            RepoWork::Change(Change::Group(head)) => write!(f, "{repo}/group/{head}"),
            RepoWork::Change(Change::Errand(name)) => write!(f, "{repo}/errand/{name}"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` names no subject")]
pub struct UnknownWorkKey(String);

impl FromStr for WorkKey {
    type Err = UnknownWorkKey;

    fn from_str(key: &str) -> Result<Self, UnknownWorkKey> {
        let subject = match key.splitn(3, '/').collect::<Vec<_>>()[..] {
            ["inbox"] => Some(Self::Inbox),
            ["app"] => Some(Self::App),
            [repo, ref rest @ ..] => repo
                .parse()
                .ok()
                .zip(topic(rest))
                .map(|(repo, topic)| Self::Repo(RepoId(repo), topic)),
            [] => None,
        };
        subject.ok_or_else(|| UnknownWorkKey(key.into()))
    }
}

fn topic(parts: &[&str]) -> Option<RepoWork> {
    let change = match parts {
        ["sweep"] => return Some(RepoWork::Resync),
        ["history"] => return Some(RepoWork::History),
        ["publish", commit] => return commit.parse().ok().map(RepoWork::Publish),
        ["pull", number] => Change::Pull(PrNumber(number.parse().ok()?)),
        ["push", rest] => {
            let (head, branch) = rest.split_once('/')?;
            Change::Push { head: head.parse().ok()?, branch: Branch::new(branch) }
        }
        ["group", head] => Change::Group(head.parse().ok()?),
        ["errand", name] => Change::Errand((*name).into()),
        _ => return None,
    };
    Some(RepoWork::Change(change))
}
