//! A commit with only the files that a job gets.

use std::path::Path;

use git2::{ObjectType, Repository};

use super::{
    objects::{GitObjects, oid, sha},
    tree_filter::{FilteredFolders, filter_tree},
};
use crate::model::{Patterns, Sha};

const SIGNATURE: &str = "Proofgate <proofgate@example.invalid> 946684800 +0000";

pub struct NarrowCommit {
    pub id: Sha,
    pub has_files: bool,
}

/// Writes the commit into the repository. It has no parent and a fixed date, so that it tells
/// nothing but its files.
pub fn narrow_commit(
    repository: &Path,
    commit: &Sha,
    checkout: &Patterns,
) -> anyhow::Result<NarrowCommit> {
    let repository = Repository::open(repository)?;
    let mut objects = GitObjects::open(&repository.path().join("objects"))?;
    let root = objects.root_tree(oid(commit))?;
    let filtered = filter_tree(&mut objects, root, checkout, &mut FilteredFolders::default())?;

    let database = repository.odb()?;
    for tree in &filtered.new_trees {
        database.write(ObjectType::Tree, tree)?;
    }
    let tree = match filtered.id {
        Some(tree) => tree,
        None => database.write(ObjectType::Tree, &[])?,
    };
    let text =
        format!("tree {tree}\nauthor {SIGNATURE}\ncommitter {SIGNATURE}\n\nThe files of a job\n");
    let id = sha(database.write(ObjectType::Commit, text.as_bytes())?);
    Ok(NarrowCommit { id, has_files: filtered.id.is_some() })
}
