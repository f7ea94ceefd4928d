//! The few kinds of `git fetch` that fill a mirror.

use git2::Oid;
use secrecy::SecretString;

use super::{
    child::{self, FetchDeadline, GitChildError},
    packs::MirrorPacks,
};
use crate::{
    git::{
        command::{NO_REDIRECTS, authorize, configure, redact},
        network::route,
    },
    model::RepoId,
    settings::NetworkSettings,
};

/// An increment has no depth, so from a stale mirror it could bring a whole history. Past this
/// size, snapshots are the cheaper way.
const MAX_INCREMENT_BYTES: u64 = 32 << 20;

const SETTINGS: [(&str, &str); 9] = [
    ("protocol.version", "2"),
    ("fetch.negotiationAlgorithm", "consecutive"),
    ("fetch.unpackLimit", "1"),
    ("fetch.fsckObjects", "false"),
    ("fetch.writeCommitGraph", "false"),
    ("core.deltaBaseCacheLimit", "16m"),
    NO_REDIRECTS,
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "60"),
];

#[derive(Debug, Clone)]
pub struct MirrorRemote {
    pub id: RepoId,
    pub url: String,
    pub token: Option<SecretString>,
}

pub enum FetchKind<'a> {
    /// The commits and trees that `wants` add to `haves`. The server is not told that our history
    /// is cut, because it would then walk every tree of ours.
    Increment { wants: &'a [Oid], haves: &'a [Oid] },
    /// Commits without their trees.
    History { wants: &'a [Oid], depth: u32 },
    /// Every tree of these commits.
    Snapshots { wants: &'a [Oid] },
    /// Commits with all their content, for a server that serves no less.
    Unfiltered { names: &'a [String], depth: u32 },
}

impl FetchKind<'_> {
    pub fn run(
        &self,
        packs: &MirrorPacks,
        remote: &MirrorRemote,
        network: &NetworkSettings,
        deadline: &FetchDeadline,
        max_bytes: u64,
    ) -> Result<(), GitChildError> {
        let scratch = packs.scratch()?;
        let mut git = scratch.git();
        git.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"]);
        git.args(["--recurse-submodules=no", "--stdin"]);
        for (key, value) in SETTINGS {
            configure(&mut git, key, value);
        }
        route(&mut git, network, scratch.path())?;
        configure(&mut git, "remote.origin.url", &remote.url);
        if let Some(token) = &remote.token {
            authorize(&mut git, &remote.url, token);
        }
        if let Some(filter) = self.filter() {
            configure(&mut git, "remote.origin.promisor", "true");
            configure(&mut git, "remote.origin.partialCloneFilter", filter);
            git.arg(format!("--filter={filter}"));
        }
        let mut room = max_bytes.max(MAX_INCREMENT_BYTES);
        match self {
            Self::Increment { haves, .. } => {
                room = MAX_INCREMENT_BYTES;
                scratch.borrow_objects()?;
                git.args(haves.iter().map(|have| format!("--negotiation-tip={have}")))
            }
            Self::Snapshots { .. } => git.arg("--depth=1"),
            Self::History { depth, .. } | Self::Unfiltered { depth, .. } => {
                git.arg(format!("--depth={depth}"))
            }
        };
        git.arg("origin");
        let watch = || {
            if scratch.bytes() > room { Err(GitChildError::OutOfRoom) } else { deadline.check() }
        };
        child::run(git, &self.input(), watch).map_err(|error| match error {
            GitChildError::Failed(text) if let Some(token) = &remote.token => {
                GitChildError::Failed(network.redact(&redact(&text, token)))
            }
            GitChildError::Failed(text) => GitChildError::Failed(network.redact(&text)),
            error => error,
        })?;
        packs.adopt(scratch)?;
        Ok(())
    }

    fn filter(&self) -> Option<&'static str> {
        match self {
            Self::Increment { .. } | Self::Snapshots { .. } => Some("blob:none"),
            Self::History { .. } => Some("tree:0"),
            Self::Unfiltered { .. } => None,
        }
    }

    fn input(&self) -> String {
        match self {
            Self::Increment { wants, .. }
            | Self::History { wants, .. }
            | Self::Snapshots { wants } => wants.iter().map(|id| format!("{id}\n")).collect(),
            Self::Unfiltered { names, .. } => {
                names.iter().map(|name| format!("{name}\n")).collect()
            }
        }
    }
}
