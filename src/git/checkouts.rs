//! Naming the files that jobs get, from trees alone.

use std::collections::{BTreeSet, HashMap};

use bstr::{BString, ByteSlice as _};
use git2::{ObjectType, Oid};

use super::{
    change::{CommitSpan, SpanComparison},
    objects::{GitObjects, GitWalkError, oid, sha},
    tree_diff::TreeDiff,
    tree_filter::{FilteredFolders, filter_tree},
    tree_merge::merged_tree,
};
use crate::model::{
    ChangeSet, CommitFacts, Patterns, Sha, SubmoduleMove, TestedTree, TreeId, text::clip,
};

const MAX_SUBJECT_BYTES: usize = 200;

/// It notes its first failure and goes on, so that one fetch can bring all that is missing.
pub struct CheckoutReader<'a> {
    pub(super) objects: GitObjects,
    known: &'a mut FilteredFolders,
    roots: HashMap<TestedTree, Option<Oid>>,
    /// The commits that it was asked about.
    pub(super) commits: BTreeSet<Oid>,
    pub(super) failure: Option<GitWalkError>,
}

impl<'a> CheckoutReader<'a> {
    pub(super) fn new(objects: GitObjects, known: &'a mut FilteredFolders) -> Self {
        Self { objects, known, roots: HashMap::new(), commits: BTreeSet::new(), failure: None }
    }

    /// The id of the files that match, or of all files without patterns. `None` if it is not known.
    pub fn id(&mut self, tree: &TestedTree, checkout: &Patterns) -> Option<TreeId> {
        let root = self.root(tree)?;
        let filtered = filter_tree(&mut self.objects, root, checkout, self.known);
        let id = match self.unless_failed(filtered)?.id {
            Some(id) => id,
            None => Oid::hash_object(ObjectType::Tree, &[]).ok()?,
        };
        Some(TreeId::new(id.to_string()))
    }

    /// Of a repository that has the commits. Where it does not, the change set proves nothing.
    pub fn change_set(&mut self, span: &CommitSpan) -> ChangeSet {
        let mut comparison = SpanComparison::new(span);
        match comparison.attempt(&mut self.objects) {
            Ok(paths) => comparison.finish(paths),
            Err(error) => comparison.fail(error.to_string()),
        }
    }

    /// The paths that differ. It is only for a message, so `None` is no failure.
    pub fn changed_paths(&mut self, old: &TestedTree, new: &TestedTree) -> Option<Vec<BString>> {
        let old = self.find_root(old).ok()??;
        let new = self.find_root(new).ok()??;
        let mut diff = TreeDiff::default();
        diff.add(&mut self.objects, old, new, old).ok()?;
        (!diff.is_too_large()).then_some(diff.paths)
    }

    /// The paths that differ between two commits, which a mirror fetches if it must.
    pub fn paths_between(&mut self, old: &Sha, new: &Sha) -> Option<Vec<BString>> {
        let [old, new] = [old, new].map(|commit| self.root(&TestedTree::Commit(commit.clone())));
        let mut diff = TreeDiff::default();
        let added = diff.add(&mut self.objects, old?, new?, old?);
        self.unless_failed(added)?;
        (!diff.is_too_large()).then_some(diff.paths)
    }

    /// What cannot be read is left empty.
    pub fn commit_facts(&mut self, parent: &Sha, commit: &Sha) -> CommitFacts {
        let paths = self.paths_between(parent, commit).unwrap_or_default();
        let moved = |path: &BString| {
            let [from, to] = [parent, commit].map(|commit| self.submodule_at(commit, path));
            Some(SubmoduleMove { path: path.to_string(), from: from?, to: to? })
        };
        let moves: Option<_> =
            paths.iter().filter(|path| *path != ".gitmodules").map(moved).collect();
        let found = self.objects.commit(oid(commit)).ok().flatten();
        let subject = found.as_ref().and_then(|commit| commit.summary_bytes()).unwrap_or_default();
        CommitFacts {
            subject: clip(&String::from_utf8_lossy(subject), MAX_SUBJECT_BYTES),
            moved_submodules: moves.unwrap_or_default(),
        }
    }

    fn submodule_at(&self, commit: &Sha, path: &BString) -> Option<Sha> {
        let root = self.objects.tree(self.objects.root_tree(oid(commit)).ok()?).ok()?;
        let entry = root.get_path(path.to_path().ok()?).ok()?;
        (entry.kind() == Some(ObjectType::Commit)).then(|| sha(entry.id()))
    }

    fn root(&mut self, tree: &TestedTree) -> Option<Oid> {
        if let Some(root) = self.roots.get(tree) {
            return *root;
        }
        match tree {
            TestedTree::Commit(commit) => self.commits.extend([oid(commit)]),
            TestedTree::Merge { base, target, head } => {
                self.commits.extend([base, target, head].map(oid))
            }
        }
        let found = self.find_root(tree);
        let root = self.unless_failed(found).flatten();
        self.roots.insert(tree.clone(), root);
        root
    }

    fn find_root(&mut self, tree: &TestedTree) -> Result<Option<Oid>, GitWalkError> {
        let root = |commit| self.objects.root_tree(oid(commit));
        match tree {
            TestedTree::Commit(commit) => root(commit).map(Some),
            TestedTree::Merge { base, target, head } => {
                let roots = [root(base)?, root(target)?, root(head)?];
                merged_tree(&mut self.objects, roots)
            }
        }
    }

    fn unless_failed<T>(&mut self, result: Result<T, GitWalkError>) -> Option<T> {
        result.map_err(|error| _ = self.failure.get_or_insert(error)).ok()
    }
}
