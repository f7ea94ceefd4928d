//! The paths that differ between two trees, found without entering subtrees that are equal.

use bstr::BString;
use git2::{ObjectType, Oid, Tree, TreeEntry};
use itertools::{EitherOrBoth, merge_join_by};

use super::objects::{GitObjects, GitWalkError};
use crate::model::MAX_CHANGED_PATHS;

/// Limits on the walk: a few small trees that name each other many times can spell billions of paths.
const MAX_PATH_BYTES: usize = 48 << 20;
const MAX_ENTRIES_READ: usize = 20_000_000;

#[derive(Default)]
pub struct TreeDiff {
    pub paths: Vec<BString>,
    /// The first changed path that the target has since moved or deleted, or whose folder it has.
    pub moved: Option<BString>,
    folders: usize,
    path_bytes: usize,
    entries_read: usize,
}

/// A folder that differs. Its path is empty or ends with a slash.
struct ChangedFolder {
    path: Vec<u8>,
    base: Option<Oid>,
    head: Option<Oid>,
    target: OnTarget<Oid>,
}

/// What has become of one of the base's folders on the target branch.
enum OnTarget<T> {
    Untouched,
    Edited(T),
    Gone,
}

impl TreeDiff {
    /// Adds what differs between the root trees `base` and `head`, unless it gets too large.
    pub fn add(
        &mut self,
        objects: &mut GitObjects,
        base: Oid,
        head: Oid,
        target: Oid,
    ) -> Result<(), GitWalkError> {
        let target = if target == base { OnTarget::Untouched } else { OnTarget::Edited(target) };
        let root = ChangedFolder { path: Vec::new(), base: Some(base), head: Some(head), target };
        let mut pending = if base == head { vec![] } else { vec![root] };
        while !self.is_too_large()
            && let Some(folder) = pending.pop()
        {
            self.compare(objects, &folder, &mut pending)?;
            objects.trim()?;
        }
        self.paths.sort_unstable();
        self.paths.dedup();
        Ok(())
    }

    pub fn is_too_large(&self) -> bool {
        self.paths.len() + self.folders > MAX_CHANGED_PATHS
            || self.path_bytes > MAX_PATH_BYTES
            || self.entries_read > MAX_ENTRIES_READ
    }

    fn compare(
        &mut self,
        objects: &GitObjects,
        folder: &ChangedFolder,
        pending: &mut Vec<ChangedFolder>,
    ) -> Result<(), GitWalkError> {
        let mut read = |id| objects.tree(id).inspect(|tree| self.entries_read += tree.len());
        let base = folder.base.map(&mut read).transpose()?;
        let head = folder.head.map(&mut read).transpose()?;
        let target = match folder.target {
            OnTarget::Untouched => OnTarget::Untouched,
            OnTarget::Edited(id) => OnTarget::Edited(read(id)?),
            OnTarget::Gone => OnTarget::Gone,
        };
        for (old, new) in differing_entries(base.as_ref(), head.as_ref()) {
            let Some(entry) = old.as_ref().or(new.as_ref()) else { continue };
            let slash: &[u8] = if is_folder(entry) { b"/" } else { b"" };
            let path = [&folder.path, entry.name_bytes(), slash].concat();
            let target = target.descend(old.as_ref());
            self.path_bytes += path.len();
            if is_folder(entry) {
                self.folders += 1;
                let base = old.map(|old| old.id());
                let head = new.map(|new| new.id());
                pending.push(ChangedFolder { path, base, head, target });
            } else {
                self.add_file(path.into(), matches!(target, OnTarget::Gone));
            }
            if self.is_too_large() {
                break;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: BString, is_gone: bool) {
        if is_gone && self.moved.as_ref().is_none_or(|first| path < *first) {
            self.moved = Some(path.clone());
        }
        self.paths.push(path);
    }
}

impl OnTarget<Tree<'_>> {
    /// What has become of an entry of this folder. A new entry is gone if the folder is.
    fn descend(&self, in_base: Option<&TreeEntry>) -> OnTarget<Oid> {
        match (self, in_base) {
            (Self::Gone, _) => OnTarget::Gone,
            (Self::Edited(tree), Some(old)) => match tree.get_name_bytes(old.name_bytes()) {
                Some(now) if now.id() == old.id() => OnTarget::Untouched,
                Some(now) if is_folder(&now) == is_folder(old) => OnTarget::Edited(now.id()),
                _ => OnTarget::Gone,
            },
            _ => OnTarget::Untouched,
        }
    }
}

/// Pairs entries by name. In git's order a file and a folder of one name are different entries.
fn differing_entries<'t>(
    base: Option<&'t Tree>,
    head: Option<&'t Tree>,
) -> impl Iterator<Item = (Option<TreeEntry<'t>>, Option<TreeEntry<'t>>)> {
    let content = |entry: &TreeEntry| (entry.id(), entry.filemode_raw());
    merge_join_by(base.into_iter().flatten(), head.into_iter().flatten(), TreeEntry::cmp)
.filter(move |pair| !matches!(pair, EitherOrBoth::Both(old, new) if content(old) == content(new)))
.map(EitherOrBoth::left_and_right)
}

fn is_folder(entry: &TreeEntry) -> bool {
    entry.kind() == Some(ObjectType::Tree)
}
