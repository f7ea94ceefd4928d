//! Commits and trees, read straight from an object folder in which any object may be missing.

use std::path::Path;

use git2::{Commit, ErrorCode, Odb, Oid, Repository, Tree};

use crate::model::Sha;

/// Why a walk has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Gap {
    /// The merge base depends on these commits, and perhaps on their ancestors.
    #[error("commits are missing")]
    Commits(Vec<Oid>),
    #[error("trees are missing")]
    Trees,
    #[error("{0}")]
    Damage(String),
}

impl From<git2::Error> for Gap {
    fn from(error: git2::Error) -> Self {
        Self::Damage(error.message().into())
    }
}

/// Knows nothing of refs, grafts or a shallow boundary: a commit has the parents that it names.
pub struct Objects(Repository);

impl Objects {
    pub fn open(folder: &Path) -> Result<Self, Gap> {
        // Walks seldom read an object twice, and the cache would grow to 256 MB.
        git2::opts::enable_caching(false);
        let not_text = || Gap::Damage(format!("the path {} is not UTF-8", folder.display()));
        let database = Odb::new()?;
        database.add_disk_alternate(folder.to_str().ok_or_else(not_text)?)?;
        Ok(Self(Repository::from_odb(database)?))
    }

    pub fn commit(&self, id: Oid) -> Result<Option<Commit<'_>>, Gap> {
        if_present(self.0.find_commit(id))
    }

    pub fn root_tree(&self, commit: Oid) -> Result<Oid, Gap> {
        Ok(self.commit(commit)?.ok_or_else(|| Gap::Commits(vec![commit]))?.tree_id())
    }

    pub fn tree(&self, id: Oid) -> Result<Tree<'_>, Gap> {
        if_present(self.0.find_tree(id))?.ok_or(Gap::Trees)
    }
}

fn if_present<T>(found: Result<T, git2::Error>) -> Result<Option<T>, Gap> {
    match found {
        Ok(object) => Ok(Some(object)),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

pub fn oid(sha: &Sha) -> Oid {
    sha.as_str().parse().expect("a Sha has 40 hexadecimal digits")
}

pub fn sha(id: Oid) -> Sha {
    id.to_string().parse().expect("an Oid has 40 hexadecimal digits")
}
