//! One answer from a mirror: walk, fetch what is missing, and walk again.

use std::sync::{Mutex, PoisonError};

use git2::Oid;

use super::{
    child::{FetchDeadline, GitChildError},
    fetch::{FetchKind, MirrorRemote},
    packs::MirrorPacks,
};
use crate::git::{GitError, checkouts::CheckoutReader, tree_filter::FilteredFolders};
use crate::{
    git::{
        CommitSpan,
        change::SpanComparison,
        objects::{GitObjects, GitWalkError},
    },
    model::{ChangeSet, ChangedPaths, RunAllReason},
    settings::NetworkSettings,
};

/// How many generations of commits each round asks for. The last figure repeats.
const DEPTHS: [u32; 5] = [64, 512, 4096, 16_384, 65_536];

pub struct FetchSession<'a> {
    pub packs: &'a MirrorPacks,
    pub remote: &'a MirrorRemote,
    pub network: &'a NetworkSettings,
    pub deadline: &'a FetchDeadline,
    pub max_bytes: u64,
    /// Only one walk runs at a time, and libgit2's memory is freed after each, to bound the peak.
    pub walks: &'a Mutex<FilteredFolders>,
}

/// git has failed, and may well succeed a little later.
#[derive(Debug)]
pub struct FailedFetch {
    pub cause: String,
    /// The change set that runs every check, for a caller that gives up.
    pub(super) run_all: ChangeSet,
}

/// What has been tried for one change set.
#[derive(Default)]
struct Tried {
    increment: bool,
    snapshots: bool,
    /// The server refuses a filter, or a commit that is no ref's tip.
    unfiltered: bool,
    rounds: usize,
    /// The commits that the last round asked for.
    wanted: Vec<Oid>,
}

#[derive(Debug, thiserror::Error)]
enum FetchFailure {
    #[error("{0}")]
    Damage(String),
    /// Another try would end alike.
    #[error("{0}")]
    Lasting(String),
    #[error(transparent)]
    Git(#[from] GitChildError),
}

impl FetchSession<'_> {
    pub fn change_set(&self, span: &CommitSpan) -> Result<ChangeSet, Box<FailedFetch>> {
        let mut comparison = SpanComparison::new(span);
        let mut result = self.compare(&mut comparison);
        if let Err(error) = &result
            && matches!(error, FetchFailure::Damage(_) | FetchFailure::Git(GitChildError::Disk(_)))
        {
            tracing::warn!(repo = %self.remote.id, %error, "rebuilding the mirror");
            self.packs.delete().ok();
            result = self.compare(&mut comparison);
        }
        match result {
            Ok(paths) => Ok(comparison.finish(paths)),
            Err(FetchFailure::Git(GitChildError::Failed(text))) if is_before_gone(span, &text) => {
                Ok(comparison.finish(ChangedPaths::Doubtful(RunAllReason::ForcePush)))
            }
            Err(FetchFailure::Git(GitChildError::Failed(cause))) => {
                Err(Box::new(FailedFetch { run_all: comparison.fail(cause.clone()), cause }))
            }
            Err(error) => {
                tracing::warn!(repo = %self.remote.id, %error, "cannot list the changed files");
                Ok(comparison.fail(error.to_string()))
            }
        }
    }

    pub fn fetch_ahead(&self, commit: Oid) {
        let has_commit = {
            let _guard = self.walks.lock().unwrap_or_else(PoisonError::into_inner);
            GitObjects::open(&self.packs.objects())
                .is_ok_and(|objects| objects.root_tree(commit).is_ok())
        };
        if !has_commit && let Err(error) = self.increment(&[commit], &[commit]) {
            tracing::debug!(repo = %self.remote.id, %error, "nothing was fetched ahead");
        }
    }

    /// Calls `read` until it has found every tree that it asks for.
    pub fn read_checkouts<T>(
        &self,
        read: impl Fn(&mut CheckoutReader<'_>) -> T,
    ) -> Result<T, GitError> {
        self.fetch_and_read(read).map_err(|error| GitError::Failed(error.to_string()))
    }

    fn fetch_and_read<T>(
        &self,
        read: impl Fn(&mut CheckoutReader<'_>) -> T,
    ) -> Result<T, FetchFailure> {
        self.packs.create().map_err(GitChildError::Disk)?;
        let mut tried = Tried::default();
        loop {
            let (missing, commits) = {
                let mut known = self.walks.lock().unwrap_or_else(PoisonError::into_inner);
                let objects = GitObjects::open(&self.packs.objects())
                    .map_err(|error| FetchFailure::Damage(error.to_string()))?;
                let mut reader = CheckoutReader::new(objects, &mut known);
                let answer = read(&mut reader);
                match reader.failure {
                    // Such trees have no id, and their jobs just run.
                    None | Some(GitWalkError::Oversized | GitWalkError::Endless) => {
                        return Ok(answer);
                    }
                    Some(missing) => (missing, Vec::from_iter(reader.commits)),
                }
            };
            match missing {
                GitWalkError::Commits(_) if !tried.increment => {
                    tried.increment = true;
                    self.increment(&commits, &commits)?;
                }
                GitWalkError::Commits(_) | GitWalkError::Trees if !tried.snapshots => {
                    tried.snapshots = true;
                    self.snapshots(&commits)?;
                }
                missing => return Err(FetchFailure::Lasting(missing.to_string())),
            }
        }
    }

    fn snapshots(&self, wants: &[Oid]) -> Result<(), GitChildError> {
        match self.fetch(FetchKind::Snapshots { wants }) {
            Err(GitChildError::Failed(text)) if is_refusal(&text) => {
                let names: Vec<String> = wants.iter().map(Oid::to_string).collect();
                self.fetch(FetchKind::Unfiltered { names: &names, depth: 1 })
            }
            fetched => {
                fetched.and_then(|()| self.packs.add_tips(wants).map_err(GitChildError::Disk))
            }
        }
    }

    /// Fetches one commit without its trees, to see whether fetches work at all.
    pub fn probe(&self, commit: Oid) -> Result<(), GitChildError> {
        self.packs.create()?;
        match self.fetch(FetchKind::History { wants: &[commit], depth: 1 }) {
            // The host has answered, and a change set would be fetched in another way.
            Err(GitChildError::Failed(text)) if is_refusal(&text) => Ok(()),
            Err(GitChildError::OutOfRoom) => Ok(()),
            result => result,
        }
    }
    fn compare(&self, comparison: &mut SpanComparison) -> Result<ChangedPaths, FetchFailure> {
        self.packs.create().map_err(GitChildError::Disk)?;
        let mut tried = Tried::default();
        loop {
            let missing = match self.walk(comparison) {
                Ok(paths) => return Ok(paths),
                Err(missing) => missing,
            };
            match self.fetch_missing(missing, comparison, &mut tried) {
                Err(FetchFailure::Git(GitChildError::Failed(text)))
                    if is_refusal(&text) && !tried.unfiltered =>
                {
                    tried = Tried { increment: true, unfiltered: true, ..Tried::default() };
                }
                result => result?,
            }
        }
    }

    fn walk(&self, comparison: &mut SpanComparison) -> Result<ChangedPaths, GitWalkError> {
        let _guard = self.walks.lock().unwrap_or_else(PoisonError::into_inner);
        comparison.attempt(&mut GitObjects::open(&self.packs.objects())?)
    }

    fn fetch_missing(
        &self,
        missing: GitWalkError,
        comparison: &SpanComparison,
        tried: &mut Tried,
    ) -> Result<(), FetchFailure> {
        match missing {
            GitWalkError::Damage(cause) => Err(FetchFailure::Damage(cause)),
            GitWalkError::Oversized | GitWalkError::Endless => {
                Err(FetchFailure::Lasting(missing.to_string()))
            }
            GitWalkError::Commits(wants) if !tried.increment => {
                tried.increment = true;
                self.increment(&wants, &comparison.ends())
            }
            _ if tried.unfiltered => self.unfiltered(comparison.span, tried),
            GitWalkError::Commits(wants) if wants != tried.wanted => {
                self.fetch(FetchKind::History { wants: &wants, depth: tried.next_depth() })?;
                tried.wanted = wants;
                Ok(())
            }
            GitWalkError::Trees if !tried.snapshots => {
                tried.snapshots = true;
                let wants = comparison.snapshots();
                self.fetch(FetchKind::Snapshots { wants: &wants })?;
                Ok(self.packs.add_tips(&wants).map_err(GitChildError::Disk)?)
            }
            missing => Err(FetchFailure::Damage(format!("{missing} even after a fetch"))),
        }
    }

    /// Tries an incremental fetch into a warm mirror. If git fails, the other kinds are tried next.
    fn increment(&self, wants: &[Oid], ends: &[Oid]) -> Result<(), FetchFailure> {
        let haves = self.packs.tips();
        if haves.is_empty() || !wants.iter().all(|want| ends.contains(want)) {
            return Ok(());
        }
        match self.fetch(FetchKind::Increment { wants, haves: &haves }) {
            Ok(()) => self.packs.add_tips(ends).map_err(GitChildError::Disk)?,
            Err(error @ (GitChildError::Failed(_) | GitChildError::OutOfRoom)) => {
                tracing::debug!(repo = %self.remote.id, %error, "no incremental fetch");
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn unfiltered(&self, span: &CommitSpan, tried: &mut Tried) -> Result<(), FetchFailure> {
        if tried.rounds == DEPTHS.len() {
            let cause = "the server's refs do not lead to the commits to compare";
            return Err(FetchFailure::Lasting(cause.into()));
        }
        let names = match span {
            CommitSpan::Merge { target, head, pull, .. } => vec![
                format!("refs/heads/{target}"),
                pull.map_or_else(|| head.to_string(), |number| format!("refs/pull/{number}/head")),
            ],
            CommitSpan::Push { after, .. } => vec![after.to_string()],
        };
        Ok(self.fetch(FetchKind::Unfiltered { names: &names, depth: tried.next_depth() })?)
    }

    fn fetch(&self, kind: FetchKind) -> Result<(), GitChildError> {
        kind.run(self.packs, self.remote, self.network, self.deadline, self.max_bytes)
    }
}

impl Tried {
    fn next_depth(&mut self) -> u32 {
        self.rounds += 1;
        DEPTHS[self.rounds.min(DEPTHS.len()) - 1]
    }
}

fn is_refusal(error_text: &str) -> bool {
    error_text.contains("unadvertised object") || error_text.contains("filter '")
}

/// A server that no longer has `before` cannot have it as an ancestor of `after`.
fn is_before_gone(span: &CommitSpan, error_text: &str) -> bool {
    matches!(span, CommitSpan::Push { before, .. } if error_text.contains(&format!("not our ref {before}")))
}
