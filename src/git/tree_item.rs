//! The entries of a tree, and making a tree from entries.

use git2::Oid;

use super::objects::{GitObjects, GitWalkError};

const KIND_BITS: i32 = 0o170_000;

/// Limits on one walk: a few small trees that name each other many times can spell billions of paths.
const MAX_ITEMS_READ: usize = 5_000_000;
const MAX_DEPTH: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeItem {
    pub name: Vec<u8>,
    pub mode: i32,
    pub id: Oid,
}

impl TreeItem {
    pub fn is_folder(&self) -> bool {
        self.mode & KIND_BITS == 0o040_000
    }

    pub fn is_submodule(&self) -> bool {
        self.mode & KIND_BITS == 0o160_000
    }

    pub fn is_plain_file(&self) -> bool {
        self.mode & KIND_BITS == 0o100_000
    }

    /// git sorts a folder as if its name ended with a slash.
    pub fn sort_key(&self) -> Vec<u8> {
        [&self.name[..], if self.is_folder() { b"/" } else { b"" }].concat()
    }
}

/// Reads the trees of one walk, within its limits.
pub struct TreeWalk<'a> {
    pub objects: &'a mut GitObjects,
    pub items_read: usize,
}

impl<'a> TreeWalk<'a> {
    pub fn new(objects: &'a mut GitObjects) -> Self {
        Self { objects, items_read: 0 }
    }

    pub fn items(&mut self, tree: Oid, depth: usize) -> Result<Vec<TreeItem>, GitWalkError> {
        if depth > MAX_DEPTH || self.items_read > MAX_ITEMS_READ {
            return Err(GitWalkError::Endless);
        }
        self.objects.trim()?;
        let tree = self.objects.tree(tree)?;
        self.items_read += tree.len();
        let items = tree.iter().map(|entry| TreeItem {
            name: entry.name_bytes().into(),
            mode: entry.filemode_raw(),
            id: entry.id(),
        });
        Ok(items.collect())
    }
}

/// The tree with these items, which are in git's order, as git stores it.
pub fn tree_bytes(items: &[TreeItem]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for TreeItem { name, mode, id } in items {
        bytes.extend_from_slice(format!("{mode:o} ").as_bytes());
        bytes.extend_from_slice(name);
        bytes.push(0);
        bytes.extend_from_slice(id.as_bytes());
    }
    bytes
}
