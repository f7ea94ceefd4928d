//! Commits and trees, read straight from an object folder in which any object may be missing.

use std::path::Path;

use git2::{Commit, ErrorCode, Odb, Oid, Repository, Tree};

use crate::model::Sha;

/// An object is read whole. A tree of this size has about 200,000 entries.
const MAX_OBJECT_BYTES: usize = 8 << 20;

/// Why a walk has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Gap {
    /// The merge base depends on these commits, and perhaps on their ancestors.
    #[error("commits are missing")]
    Commits(Vec<Oid>),
    #[error("trees are missing")]
    Trees,
    #[error("a commit or a tree is larger than {} MB", MAX_OBJECT_BYTES >> 20)]
    Oversized,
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
        Ok(self.has(id)?.then(|| self.0.find_commit(id)).transpose()?)
    }

    pub fn root_tree(&self, commit: Oid) -> Result<Oid, Gap> {
        Ok(self.commit(commit)?.ok_or_else(|| Gap::Commits(vec![commit]))?.tree_id())
    }

    pub fn tree(&self, id: Oid) -> Result<Tree<'_>, Gap> {
        if self.has(id)? { Ok(self.0.find_tree(id)?) } else { Err(Gap::Trees) }
    }

    fn has(&self, id: Oid) -> Result<bool, Gap> {
        match self.0.odb()?.read_header(id) {
            Ok((bytes, _)) if bytes > MAX_OBJECT_BYTES => Err(Gap::Oversized),
            Ok(_) => Ok(true),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

pub fn oid(sha: &Sha) -> Oid {
    sha.as_str().parse().expect("a Sha has 40 hexadecimal digits")
}

pub fn sha(id: Oid) -> Sha {
    id.to_string().parse().expect("an Oid has 40 hexadecimal digits")
}
