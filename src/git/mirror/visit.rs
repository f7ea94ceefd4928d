//! One change set from a mirror: compare, fetch what is missing, and compare again.

use std::sync::{Mutex, PoisonError};

use git2::Oid;

use super::{
    Remote,
    child::{Patience, Stop},
    fetch::Fetch,
    packs::Packs,
};
use crate::{
    git::{
        Span,
        change::Comparison,
        objects::{Gap, Objects},
    },
    model::{ChangeSet, ChangedPaths, Doubt},
};

/// How many generations of commits each round asks for. The last figure repeats.
const DEPTHS: [u32; 5] = [64, 512, 4096, 16_384, 65_536];

pub struct Visit<'a> {
    pub packs: &'a Packs,
    pub remote: &'a Remote,
    pub patience: &'a Patience,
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
enum Trouble {
    #[error("{0}")]
    Damage(String),
    #[error(transparent)]
    Stop(#[from] Stop),
}

impl Visit<'_> {
    pub fn change_set(&self, span: &Span) -> ChangeSet {
        let mut comparison = Comparison::new(span);
        let mut result = self.compare(&mut comparison);
        if let Err(error @ (Trouble::Damage(_) | Trouble::Stop(Stop::Disk(_)))) = &result {
            tracing::warn!(repo = %self.remote.id, %error, "rebuilding the mirror");
            self.packs.delete().ok();
            result = self.compare(&mut comparison);
        }
        match result {
            Ok(paths) => comparison.finish(paths),
            Err(Trouble::Stop(Stop::Failed(text))) if lost_start(span, &text) => {
                comparison.finish(ChangedPaths::Doubtful(Doubt::ForcePush))
            }
            Err(error) => {
                tracing::warn!(repo = %self.remote.id, %error, "cannot list the changed files");
                comparison.fail(error.to_string())
            }
        }
    }

    fn compare(&self, comparison: &mut Comparison) -> Result<ChangedPaths, Trouble> {
        self.packs.create().map_err(Stop::Disk)?;
        let mut tried = Tried::default();
        loop {
            let gap = match self.walk(comparison) {
                Ok(paths) => return Ok(paths),
                Err(gap) => gap,
            };
            match self.fill(gap, comparison, &mut tried) {
                Err(Trouble::Stop(Stop::Failed(text)))
                    if is_refusal(&text) && !tried.unfiltered =>
                {
                    tried = Tried { increment: true, unfiltered: true, ..Tried::default() };
                }
                result => result?,
            }
        }
    }

    /// One walk at a time, and libgit2's memory freed after each, so that their peaks never add up.
    fn walk(&self, comparison: &mut Comparison) -> Result<ChangedPaths, Gap> {
        let _alone = self.walking.lock().unwrap_or_else(PoisonError::into_inner);
        comparison.attempt(&mut Objects::open(&self.packs.objects())?)
    }

    fn fill(&self, gap: Gap, comparison: &Comparison, tried: &mut Tried) -> Result<(), Trouble> {
        match gap {
            Gap::Damage(cause) => Err(Trouble::Damage(cause)),
            Gap::Oversized => Err(Stop::Failed(gap.to_string()).into()),
            Gap::Commits(wants) if !tried.increment => {
                tried.increment = true;
                self.increment(&wants, comparison.ends())
            }
            _ if tried.unfiltered => self.unfiltered(comparison.span, tried),
            Gap::Commits(wants) if wants != tried.wanted => {
                Fetch::History { wants: &wants, depth: tried.next_depth() }.run(self)?;
                tried.wanted = wants;
                Ok(())
            }
            Gap::Trees if !tried.snapshots => {
                tried.snapshots = true;
                let wants = comparison.snapshots();
                Fetch::Snapshots { wants: &wants }.run(self)?;
                Ok(self.packs.add_tips(&wants).map_err(Stop::Disk)?)
            }
            gap => Err(Trouble::Damage(format!("{gap} even after a fetch"))),
        }
    }

    /// The short way for a warm mirror. If it fails, the long way is still open.
    fn increment(&self, wants: &[Oid], ends: [Oid; 2]) -> Result<(), Trouble> {
        let haves = self.packs.tips();
        if haves.is_empty() || !wants.iter().all(|want| ends.contains(want)) {
            return Ok(());
        }
        match (Fetch::Increment { wants, haves: &haves }).run(self) {
            Ok(()) => self.packs.add_tips(&ends).map_err(Stop::Disk)?,
            Err(error @ (Stop::Failed(_) | Stop::OutOfRoom)) => {
                tracing::debug!(repo = %self.remote.id, %error, "no incremental fetch");
            }
            Err(stop) => return Err(stop.into()),
        }
        Ok(())
    }

    fn unfiltered(&self, span: &Span, tried: &mut Tried) -> Result<(), Trouble> {
        if tried.rounds == DEPTHS.len() {
            let cause = "the server's refs do not lead to the commits to compare";
            return Err(Stop::Failed(cause.into()).into());
        }
        let names = match span {
            Span::Merge { target, head, pull, .. } => vec![
                format!("refs/heads/{target}"),
                pull.map_or_else(|| head.to_string(), |number| format!("refs/pull/{number}/head")),
            ],
            Span::Push { after, .. } => vec![after.to_string()],
        };
        Ok(Fetch::Unfiltered { names: &names, depth: tried.next_depth() }.run(self)?)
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
fn lost_start(span: &Span, complaint: &str) -> bool {
    matches!(span, Span::Push { before, .. } if complaint.contains(&format!("not our ref {before}")))
}
