//! From two commits to a change set, or to the reason why there is none to trust.

use git2::Oid;
use itertools::Itertools as _;

use super::{
    merge_base::{MAX_COMMITS, MergeBases, merge_bases},
    objects::{GitObjects, GitWalkError, oid, sha},
    tree_diff::TreeDiff,
};
use crate::model::{Branch, ChangeSet, ChangedPaths, PrNumber, RunAllReason, Sha};

/// The commits that a change lies between.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommitSpan {
    /// A pull request or a merge group: from the merge base with the target to the head.
    Merge { target: Branch, target_tip: Sha, head: Sha, pull: Option<PrNumber> },
    /// `before` is zero for a new branch.
    Push { before: Sha, after: Sha },
}

impl CommitSpan {
    pub(super) fn against(&self) -> &Sha {
        match self {
            Self::Merge { target_tip: sha, .. } | Self::Push { before: sha, .. } => sha,
        }
    }

    pub(super) fn head(&self) -> &Sha {
        match self {
            Self::Merge { head: sha, .. } | Self::Push { after: sha, .. } => sha,
        }
    }
}

/// A comparison that can be tried again once missing objects have arrived.
pub(super) struct SpanComparison<'a> {
    pub span: &'a CommitSpan,
    /// The merge bases, kept even if the diff then fails: jobs still need their baseline.
    bases: Option<Vec<Oid>>,
}

impl<'a> SpanComparison<'a> {
    pub fn new(span: &'a CommitSpan) -> Self {
        Self { span, bases: None }
    }

    pub fn ends(&self) -> [Oid; 2] {
        [oid(self.span.against()), oid(self.span.head())]
    }

    /// The commits whose trees are read.
    pub fn snapshots(&self) -> Vec<Oid> {
        let commits = [&self.ends(), self.bases.as_deref().unwrap_or_default()].concat();
        commits.into_iter().sorted_unstable().dedup().collect()
    }

    pub fn attempt(&mut self, objects: &mut GitObjects) -> Result<ChangedPaths, GitWalkError> {
        let run_all = |reason| Ok(ChangedPaths::Doubtful(reason));
        let is_push = matches!(self.span, CommitSpan::Push { .. });
        let [against, head] = self.ends();
        if is_push && against.is_zero() {
            return run_all(RunAllReason::NewBranch);
        }
        let bases = match &self.bases {
            Some(bases) => bases,
            None => match merge_bases(objects, against, head)? {
                MergeBases::Exactly(bases) => self.bases.insert(bases),
                MergeBases::TooFarApart => {
                    let cause = format!("no merge base was settled within {MAX_COMMITS} commits");
                    return run_all(RunAllReason::Unreadable { cause });
                }
            },
        };
        if is_push && bases[..] != [against] {
            return run_all(RunAllReason::ForcePush);
        }
        if bases.is_empty() {
            return run_all(RunAllReason::UnrelatedHistories);
        }
        changed_paths(objects, bases, head, against)
    }

    pub fn finish(self, paths: ChangedPaths) -> ChangeSet {
        ChangeSet {
            against: self.span.against().clone(),
            base: self.bases.and_then(|bases| bases.first().copied()).map(sha),
            head: self.span.head().clone(),
            paths,
        }
    }

    pub fn fail(self, cause: String) -> ChangeSet {
        self.finish(ChangedPaths::Doubtful(RunAllReason::Unreadable { cause }))
    }
}

/// With several merge bases, a path counts if it differs from any of them: only a path that is
/// the same in all is sure to come out of the merge as the target has it.
fn changed_paths(
    objects: &mut GitObjects,
    bases: &[Oid],
    head: Oid,
    target: Oid,
) -> Result<ChangedPaths, GitWalkError> {
    let head = objects.root_tree(head)?;
    let target = objects.root_tree(target)?;
    let mut diff = TreeDiff::default();
    for &base in bases {
        let base = objects.root_tree(base)?;
        diff.add(objects, base, head, target)?;
    }
    let reason = if diff.is_too_large() {
        RunAllReason::TooLarge
    } else if let Some(path) = diff.moved {
        RunAllReason::MovedOnTarget { path: path.to_string(), changed_files: diff.paths.len() }
    } else if diff.paths.is_empty() {
        RunAllReason::EmptyDiff
    } else {
        return Ok(ChangedPaths::Complete(diff.paths));
    };
    Ok(ChangedPaths::Doubtful(reason))
}
