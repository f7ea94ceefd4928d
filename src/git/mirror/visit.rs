//! One change set from a mirror: compare, fetch what is missing, and compare again.

use std::sync::{Mutex, PoisonError};

use git2::Oid;

use super::{
    MirrorRemote,
    child::{FetchDeadline, GitChildError},
    fetch::FetchKind,
    packs::MirrorPacks,
};
use crate::{
    git::{
        CommitSpan,
        change::Comparison,
        objects::{GitObjects, GitWalkError},
    },
    model::{ChangeSet, ChangedPaths, RunAllReason},
};

/// How many generations of commits each round asks for. The last figure repeats.
const DEPTHS: [u32; 5] = [64, 512, 4096, 16_384, 65_536];

pub struct FetchSession<'a> {
    pub packs: &'a MirrorPacks,
    pub remote: &'a MirrorRemote,
    pub patience: &'a FetchDeadline,
    pub max_bytes: u64,
    pub walking: &'a Mutex<()>,
}

/// What has been tried for one change set.
#[derive(Default)]
struct Tried {
    increment: bool,
    snapshots: bool,
    /// The server refuses a filter, or a commit that is no ref's tip.
    unfiltered: bool,
    rounds: usize,
    /// What the last round was to bring.
    wanted: Vec<Oid>,
}

#[derive(Debug, thiserror::Error)]
enum FetchFailure {
    #[error("{0}")]
    Damage(String),
    #[error(transparent)]
    Stop(#[from] GitChildError),
}

impl FetchSession<'_> {
    pub fn change_set(&self, span: &CommitSpan) -> ChangeSet {
        let mut comparison = Comparison::new(span);
        let mut result = self.compare(&mut comparison);
        if let Err(error @ (FetchFailure::Damage(_) | FetchFailure::Stop(GitChildError::Disk(_)))) =
            &result
        {
            tracing::warn!(repo = %self.remote.id, %error, "rebuilding the mirror");
            self.packs.delete().ok();
            result = self.compare(&mut comparison);
        }
        match result {
            Ok(paths) => comparison.finish(paths),
            Err(FetchFailure::Stop(GitChildError::Failed(text))) if lost_start(span, &text) => {
                comparison.finish(ChangedPaths::Doubtful(RunAllReason::ForcePush))
            }
            Err(error) => {
                tracing::warn!(repo = %self.remote.id, %error, "cannot list the changed files");
                comparison.fail(error.to_string())
            }
        }
    }

    fn compare(&self, comparison: &mut Comparison) -> Result<ChangedPaths, FetchFailure> {
        self.packs.create().map_err(GitChildError::Disk)?;
        let mut tried = Tried::default();
        loop {
            let gap = match self.walk(comparison) {
                Ok(paths) => return Ok(paths),
                Err(gap) => gap,
            };
            match self.fill(gap, comparison, &mut tried) {
                Err(FetchFailure::Stop(GitChildError::Failed(text)))
                    if is_refusal(&text) && !tried.unfiltered =>
                {
                    tried = Tried { increment: true, unfiltered: true, ..Tried::default() };
                }
                result => result?,
            }
        }
    }

    /// One walk at a time, and libgit2's memory freed after each, so that their peaks never add up.
    fn walk(&self, comparison: &mut Comparison) -> Result<ChangedPaths, GitWalkError> {
        let _alone = self.walking.lock().unwrap_or_else(PoisonError::into_inner);
        comparison.attempt(&mut GitObjects::open(&self.packs.objects())?)
    }

    fn fill(
        &self,
        gap: GitWalkError,
        comparison: &Comparison,
        tried: &mut Tried,
    ) -> Result<(), FetchFailure> {
        match gap {
            GitWalkError::Damage(cause) => Err(FetchFailure::Damage(cause)),
            GitWalkError::Oversized => Err(GitChildError::Failed(gap.to_string()).into()),
            GitWalkError::Commits(wants) if !tried.increment => {
                tried.increment = true;
                self.increment(&wants, comparison.ends())
            }
            _ if tried.unfiltered => self.unfiltered(comparison.span, tried),
            GitWalkError::Commits(wants) if wants != tried.wanted => {
                FetchKind::History { wants: &wants, depth: tried.next_depth() }.run(self)?;
                tried.wanted = wants;
                Ok(())
            }
            GitWalkError::Trees if !tried.snapshots => {
                tried.snapshots = true;
                let wants = comparison.snapshots();
                FetchKind::Snapshots { wants: &wants }.run(self)?;
                Ok(self.packs.add_tips(&wants).map_err(GitChildError::Disk)?)
            }
            gap => Err(FetchFailure::Damage(format!("{gap} even after a fetch"))),
        }
    }

    /// The short way for a warm mirror. If it fails, the long way is still open.
    fn increment(&self, wants: &[Oid], ends: [Oid; 2]) -> Result<(), FetchFailure> {
        let haves = self.packs.tips();
        if haves.is_empty() || !wants.iter().all(|want| ends.contains(want)) {
            return Ok(());
        }
        match (FetchKind::Increment { wants, haves: &haves }).run(self) {
            Ok(()) => self.packs.add_tips(&ends).map_err(GitChildError::Disk)?,
            Err(error @ (GitChildError::Failed(_) | GitChildError::OutOfRoom)) => {
                tracing::debug!(repo = %self.remote.id, %error, "no incremental fetch");
            }
            Err(stop) => return Err(stop.into()),
        }
        Ok(())
    }

    fn unfiltered(&self, span: &CommitSpan, tried: &mut Tried) -> Result<(), FetchFailure> {
        if tried.rounds == DEPTHS.len() {
            let cause = "the server's refs do not lead to the commits to compare";
            return Err(GitChildError::Failed(cause.into()).into());
        }
        let names = match span {
            CommitSpan::Merge { target, head, pull, .. } => vec![
                format!("refs/heads/{target}"),
                pull.map_or_else(|| head.to_string(), |number| format!("refs/pull/{number}/head")),
            ],
            CommitSpan::Push { after, .. } => vec![after.to_string()],
        };
        Ok(FetchKind::Unfiltered { names: &names, depth: tried.next_depth() }.run(self)?)
    }
}

impl Tried {
    fn next_depth(&mut self) -> u32 {
        self.rounds += 1;
        DEPTHS[self.rounds.min(DEPTHS.len()) - 1]
    }
}

fn is_refusal(complaint: &str) -> bool {
    complaint.contains("unadvertised object") || complaint.contains("filter '")
}

/// A server that no longer has `before` cannot have it as an ancestor of `after`.
fn lost_start(span: &CommitSpan, complaint: &str) -> bool {
    matches!(span, CommitSpan::Push { before, .. } if complaint.contains(&format!("not our ref {before}")))
}
