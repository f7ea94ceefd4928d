//! Identifiers, each with its own type so that one cannot stand in for another.

use std::{borrow::Borrow, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

macro_rules! numeric_ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

macro_rules! text_ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

numeric_ids! {
    AppId,
    ArtifactId,
    CheckRunId,
    CommentId,
    InstallationId,
    /// A point's number within its history.
    PointId,
    PrNumber,
    /// A repository's id survives a rename or a transfer, so rows are keyed by it.
    RepoId,
    /// A GitHub Actions workflow run.
    RunId,
    UserId,
}

text_ids! {
    /// git's id for a folder: a digest of all names, modes, contents and submodule commits in it.
    TreeId,
    /// A search for a culprit.
BisectionId,
/// A branch's name without `refs/heads/`.
    Branch,
    /// A key under `checks` in the policy.
    CheckId,
    /// The GUID that all attempts of one webhook delivery share.
    DeliveryId,
    /// A SHA-256 over a value, to notice that it changed.
    Digest,
    /// What a dispatched run and its result are known by.
    DispatchId,
    JobId,
    Login,
    /// A runner's fingerprint. Results from different machines are not comparable.
    MachineName,
    /// A key under `runners` in the policy.
    RunnerId,
    /// One member of a runner's pool.
    MemberId,
    /// The history of one cell of a check, on one machine and in one `series`.
    TrackId,
}

/// A person on GitHub. A login can pass to someone else, and an id cannot.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct UserAccount {
    pub id: UserId,
    pub login: Login,
}

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(hex::encode(Sha256::digest(bytes)))
    }

    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(super::json::compact(value).as_bytes())
    }
}

/// A commit's full id, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Sha(String);

#[derive(Debug, thiserror::Error)]
#[error("a commit id has 40 hexadecimal digits")]
pub struct InvalidSha;

impl Sha {
    /// What a push that makes a branch starts from.
    pub fn zero() -> Self {
        Self("0".repeat(40))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..9]
    }

    /// GitHub's stand-in for the missing side of a created or deleted branch.
    pub fn is_zero(&self) -> bool {
        self.0.bytes().all(|digit| digit == b'0')
    }
}

impl FromStr for Sha {
    type Err = InvalidSha;

    fn from_str(text: &str) -> Result<Self, InvalidSha> {
        let valid = text.len() == 40 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        if valid { Ok(Self(text.to_ascii_lowercase())) } else { Err(InvalidSha) }
    }
}

impl TryFrom<String> for Sha {
    type Error = InvalidSha;

    fn try_from(text: String) -> Result<Self, InvalidSha> {
        text.parse()
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `owner/name`, of characters that are safe in a URL's path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoName(String);

#[derive(Debug, thiserror::Error)]
#[error("a repository is named OWNER/NAME")]
pub struct InvalidRepoName;

impl RepoName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn owner(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(owner, _)| owner)
    }
}

impl FromStr for RepoName {
    type Err = InvalidRepoName;

    fn from_str(text: &str) -> Result<Self, InvalidRepoName> {
        let is_segment = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        match text.split_once('/') {
            Some((owner, name)) if is_segment(owner) && is_segment(name) => Ok(Self(text.into())),
            _ => Err(InvalidRepoName),
        }
    }
}

impl TryFrom<String> for RepoName {
    type Error = InvalidRepoName;

    fn try_from(text: String) -> Result<Self, InvalidRepoName> {
        text.parse()
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl DispatchId {
    const PREFIX: &str = "pg";
    const DIGITS: usize = 20;

    pub fn from_random(bits: u128) -> Self {
        Self(format!("{}{}", Self::PREFIX, &format!("{bits:032x}")[..Self::DIGITS]))
    }

    /// The id in a run's title, if it shows one.
    pub fn find_in(title: &str) -> Option<Self> {
        title.match_indices(Self::PREFIX).find_map(|(start, _)| {
            let id = title.get(start..start + Self::PREFIX.len() + Self::DIGITS)?;
            id[Self::PREFIX.len()..].bytes().all(|b| b.is_ascii_hexdigit()).then(|| Self::new(id))
        })
    }
}
