//! Commits and trees, read straight from an object folder in which any object may be missing.

use std::{
    cell::Cell,
    path::{Path, PathBuf},
};

use git2::{Commit, ErrorCode, ObjectType, Odb, Oid, Repository, Tree};

use crate::model::Sha;

/// An object is read whole. A tree of this size has about 200,000 entries.
const MAX_OBJECT_BYTES: usize = 8 << 20;

const READS_PER_TRIM: usize = 10_000;

/// Why a walk has no answer.
#[derive(Debug, thiserror::Error)]
pub enum GitWalkError {
    /// The merge base depends on these commits, and perhaps on their ancestors.
    #[error("commits are missing")]
    Commits(Vec<Oid>),
    #[error("trees are missing")]
    Trees,
    #[error("a commit or a tree is larger than {} MB", MAX_OBJECT_BYTES >> 20)]
    Oversized,
    #[error("a tree has too many files, or folders that are nested too deeply")]
    Endless,
    #[error("{0}")]
    Damage(String),
}

impl From<git2::Error> for GitWalkError {
    fn from(error: git2::Error) -> Self {
        Self::Damage(error.message().into())
    }
}

/// An object database without refs, grafts or a shallow boundary: a commit has the parents that it names.
pub struct GitObjects {
    folder: PathBuf,
    database: Repository,
    reads: Cell<usize>,
    /// Trees that exist only in memory.
    made: Vec<Vec<u8>>,
}

impl GitObjects {
    pub fn open(folder: &Path) -> Result<Self, GitWalkError> {
        // Walks seldom read an object twice, and the cache would grow to 256 MB.
        git2::opts::enable_caching(false);
        // Verifying takes a third of a walk's time. git hashed each object as it arrived, and zlib notices damage.
        git2::opts::strict_hash_verification(false);
        let not_text =
            || GitWalkError::Damage(format!("the path {} is not UTF-8", folder.display()));
        let database = Odb::new()?;
        database.add_disk_alternate(folder.to_str().ok_or_else(not_text)?)?;
        database.add_new_mempack_backend(0)?;
        let database = Repository::from_odb(database)?;
        Ok(Self { folder: folder.into(), database, reads: Cell::new(0), made: Vec::new() })
    }

    /// Makes a tree readable, without writing to the folder.
    pub fn add_tree(&mut self, bytes: Vec<u8>) -> Result<Oid, GitWalkError> {
        let id = self.database.odb()?.write(ObjectType::Tree, &bytes)?;
        self.made.push(bytes);
        Ok(id)
    }

    /// Reopens the database now and then, as libgit2 keeps all that it has mapped until it is closed.
    pub fn trim(&mut self) -> Result<(), GitWalkError> {
        if self.reads.get() > READS_PER_TRIM {
            // Two open databases would share their mappings, so the old one is closed first.
            self.database = Repository::from_odb(Odb::new()?)?;
            let made = std::mem::take(&mut self.made);
            *self = Self::open(&self.folder)?;
            for bytes in made {
                self.add_tree(bytes)?;
            }
        }
        Ok(())
    }

    pub fn commit(&self, id: Oid) -> Result<Option<Commit<'_>>, GitWalkError> {
        if self.has(id)? { Ok(Some(self.database.find_commit(id)?)) } else { Ok(None) }
    }

    pub fn root_tree(&self, commit: Oid) -> Result<Oid, GitWalkError> {
        Ok(self.commit(commit)?.ok_or_else(|| GitWalkError::Commits(vec![commit]))?.tree_id())
    }

    pub fn tree(&self, id: Oid) -> Result<Tree<'_>, GitWalkError> {
        if self.has(id)? { Ok(self.database.find_tree(id)?) } else { Err(GitWalkError::Trees) }
    }

    fn has(&self, id: Oid) -> Result<bool, GitWalkError> {
        self.reads.update(|reads| reads + 1);
        match self.database.odb()?.read_header(id) {
            Ok((bytes, _)) if bytes > MAX_OBJECT_BYTES => Err(GitWalkError::Oversized),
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
