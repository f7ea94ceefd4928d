//! The part of a tree that `checkout` takes. The server finds its id, and a runner checks it out,
//! both with this code, so a job gets no file that its fingerprint lacks.

use std::num::NonZeroUsize;

use git2::{ObjectType, Oid};
use lru::LruCache;

use super::{
    objects::{GitObjects, GitWalkError},
    tree_item::{TreeItem, TreeWalk, tree_bytes},
};
use crate::model::{Digest, FolderReach, Patterns};

/// These decide how git writes the files beside and below them, so they come along.
const GIT_FILES: [&[u8]; 3] = [b".gitattributes", b".gitmodules", b".lfsconfig"];

/// About 25 MB when it is full.
const MAX_KNOWN_FOLDERS: NonZeroUsize = NonZeroUsize::new(250_000).unwrap();
/// A folder with fewer entries in and below it is quicker to read again than to remember.
const MIN_ITEMS_TO_REMEMBER: usize = 32;

/// What earlier walks have made of large folders, so that a small change costs a small walk.
#[derive(Debug)]
pub struct FilteredFolders(LruCache<Oid, Option<Oid>>);

impl Default for FilteredFolders {
    fn default() -> Self {
        Self(LruCache::sparse(MAX_KNOWN_FOLDERS))
    }
}

pub struct FilteredTree {
    /// `None` if no file matches.
    pub id: Option<Oid>,
    /// The trees that it adds to the repository's, apart from those that were known.
    pub new_trees: Vec<Vec<u8>>,
}

pub fn filter_tree(
    objects: &mut GitObjects,
    root: Oid,
    patterns: &Patterns,
    known: &mut FilteredFolders,
) -> Result<FilteredTree, GitWalkError> {
    if patterns.is_empty() {
        return Ok(FilteredTree { id: Some(root), new_trees: Vec::new() });
    }
    let mut filter = TreeFilter {
        walk: TreeWalk::new(objects),
        patterns,
        patterns_digest: Digest::of(patterns),
        known,
        new_trees: Vec::new(),
    };
    let id = filter.folder(root, b"", 0)?;
    Ok(FilteredTree { id, new_trees: filter.new_trees })
}

struct TreeFilter<'a> {
    walk: TreeWalk<'a>,
    patterns: &'a Patterns,
    patterns_digest: Digest,
    known: &'a mut FilteredFolders,
    new_trees: Vec<Vec<u8>>,
}

impl TreeFilter<'_> {
    /// `path` is empty or ends with a slash.
    fn folder(
        &mut self,
        tree: Oid,
        path: &[u8],
        depth: usize,
    ) -> Result<Option<Oid>, GitWalkError> {
        match self.patterns.reach(path) {
            FolderReach::Nothing => return Ok(None),
            FolderReach::All => return Ok(Some(tree)),
            FolderReach::Some => {}
        }
        let question = [self.patterns_digest.as_str().as_bytes(), tree.as_bytes(), path].concat();
        let key = Oid::hash_object(ObjectType::Blob, &question)?;
        if let Some(known) = self.known.0.get(&key) {
            return Ok(*known);
        }
        let read_before = self.walk.items_read;
        let filtered = self.read_folder(tree, path, depth)?;
        if depth == 0 || self.walk.items_read - read_before >= MIN_ITEMS_TO_REMEMBER {
            self.known.0.put(key, filtered);
        }
        Ok(filtered)
    }

    fn read_folder(
        &mut self,
        tree: Oid,
        path: &[u8],
        depth: usize,
    ) -> Result<Option<Oid>, GitWalkError> {
        let mut kept = Vec::new();
        let mut has_match = false;
        let mut is_whole = true;
        for item in self.walk.items(tree, depth)? {
            let id = self.item(&item, &[path, &item.sort_key()].concat(), depth)?;
            has_match |= id.is_some();
            let is_for_git = item.is_plain_file() && GIT_FILES.contains(&&item.name[..]);
            let id = if is_for_git { Some(item.id) } else { id };
            is_whole &= id == Some(item.id);
            kept.extend(id.map(|id| TreeItem { id, ..item }));
        }
        if !has_match || is_whole {
            return Ok(has_match.then_some(tree));
        }
        let bytes = tree_bytes(&kept);
        let id = Oid::hash_object(ObjectType::Tree, &bytes)?;
        self.new_trees.push(bytes);
        Ok(Some(id))
    }

    fn item(
        &mut self,
        item: &TreeItem,
        path: &[u8],
        depth: usize,
    ) -> Result<Option<Oid>, GitWalkError> {
        if item.is_folder() {
            return self.folder(item.id, path, depth + 1);
        }
        // A submodule comes whole if any file in it could match.
        let is_taken = if item.is_submodule() {
            self.patterns.reach(&[path, b"/"].concat()) != FolderReach::Nothing
        } else {
            self.patterns.matches(path)
        };
        Ok(is_taken.then_some(item.id))
    }
}
