//! Makes commits in a bare repository, without a work tree or a process.

use std::{collections::BTreeMap, path::Path};

use git2::{Oid, Repository, RepositoryInitOptions, Signature, Time, Tree};
use jiff::Timestamp;

use crate::support::read;

const FILE: i32 = 0o100_644;
const SYMLINK: i32 = 0o120_000;
const FOLDER: i32 = 0o040_000;

/// 2026-01-01. Every other commit is a second younger than its youngest parent.
const FIRST_COMMIT_TIME: i64 = 1_767_225_600;

/// A change to a tree. Paths are bytes.
#[derive(Debug, Clone, Default)]
pub struct Commit {
    time: Option<Timestamp>,
    edits: BTreeMap<Vec<u8>, Edit>,
}

#[derive(Debug, Clone)]
enum Edit {
    Write(Vec<u8>, i32),
    Submodule(Oid),
    Delete,
}

impl Commit {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn dated(self, time: Timestamp) -> Self {
        Self { time: Some(time), ..self }
    }

    pub fn write(self, path: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Self {
        self.edit(path, Edit::Write(content.as_ref().to_vec(), FILE))
    }

    pub fn symlink(self, path: impl AsRef<[u8]>, target: impl AsRef<[u8]>) -> Self {
        self.edit(path, Edit::Write(target.as_ref().to_vec(), SYMLINK))
    }

    /// Makes this the commit's only submodule.
    pub fn submodule(self, path: &str, address: &str, commit: &str) -> Self {
        let list = format!("[submodule \"{path}\"]\npath = {path}\nurl = {address}\n");
        self.write(".gitmodules", list).edit(path, Edit::Submodule(commit.parse().unwrap()))
    }

    /// Of a file or a whole folder.
    pub fn delete(self, path: impl AsRef<[u8]>) -> Self {
        self.edit(path, Edit::Delete)
    }

    /// Writes `FOLDER/d000/f00000.c` and so on, a hundred to a folder.
    pub fn many(self, folder: &str, count: usize, content: &str) -> Self {
        (0..count).fold(self, |commit, n| {
            commit.write(format!("{folder}/d{:03}/f{n:05}.c", n / 100), content)
        })
    }

    /// Adds the job workflow that we ship.
    pub fn job_workflow(self) -> Self {
        self.write(".github/workflows/proofgate-job.yml", read("config/proofgate-job.yml"))
    }

    fn edit(mut self, path: impl AsRef<[u8]>, edit: Edit) -> Self {
        self.edits.insert(path.as_ref().to_vec(), edit);
        self
    }

    pub(super) fn create(&self, git: &Repository, parent: Option<&str>) -> String {
        let parent = parent.map(|sha| find_commit(git, sha));
        let base = parent.as_ref().map(|parent| parent.tree().unwrap());
        let mut blobs = BTreeMap::new();
        let mut entries = Vec::new();
        for (path, edit) in &self.edits {
            let entry = match edit {
                Edit::Write(content, mode) => {
                    let blob = blobs.entry(content).or_insert_with(|| git.blob(content).unwrap());
                    Some((*blob, *mode))
                }
                Edit::Submodule(commit) => Some((*commit, 0o160_000)),
                Edit::Delete => None,
            };
            entries.push((path.as_slice(), entry));
        }
        let tree = apply(git, base.as_ref(), entries)
            .unwrap_or_else(|| git.treebuilder(None).unwrap().write().unwrap());
        write_commit(git, tree, &Vec::from_iter(&parent), "Change the sample", self.time)
    }
}

/// An object and its mode.
type Entry = (Oid, i32);

pub fn lookup(git: &Repository, tree: &Tree, path: &[u8]) -> Option<Entry> {
    path.split(|&byte| byte == b'/').try_fold((tree.id(), FOLDER), |(folder, _), name| {
        let folder = git.find_tree(folder).ok()?;
        folder.get_name_bytes(name).map(|entry| (entry.id(), entry.filemode()))
    })
}

/// The edited tree, or `None` if nothing is left in it.
fn apply(git: &Repository, base: Option<&Tree>, edits: Vec<(&[u8], Option<Entry>)>) -> Option<Oid> {
    let mut builder = git.treebuilder(base).unwrap();
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (path, entry) in edits {
        match (path.iter().position(|&byte| byte == b'/'), entry) {
            (Some(at), _) => folders.entry(&path[..at]).or_default().push((&path[at + 1..], entry)),
            (None, Some((id, mode))) => drop(builder.insert(path, id, mode).unwrap()),
            (None, None) => builder.remove(path).expect("the file to delete exists"),
        }
    }
    for (name, edits) in folders {
        let old = builder.get(name).unwrap().and_then(|entry| git.find_tree(entry.id()).ok());
        match apply(git, old.as_ref(), edits) {
            Some(tree) => drop(builder.insert(name, tree, FOLDER).unwrap()),
            None => builder.remove(name).unwrap(),
        }
    }
    (!builder.is_empty()).then(|| builder.write().unwrap())
}

/// A commit with these two parents, or `None` if they conflict.
pub fn merge(git: &Repository, base: &str, head: &str) -> Option<String> {
    let parents = [&find_commit(git, base), &find_commit(git, head)];
    let tree = if merge_base(git, base, head)? == base {
        parents[1].tree_id()
    } else {
        let mut index = git.merge_commits(parents[0], parents[1], None).unwrap();
        (!index.has_conflicts()).then(|| index.write_tree_to(git).unwrap())?
    };
    Some(write_commit(git, tree, &parents, &format!("Merge {head} into {base}"), None))
}

pub fn merge_base(git: &Repository, one: &str, other: &str) -> Option<String> {
    let base = git.merge_base(one.parse().unwrap(), other.parse().unwrap());
    base.ok().map(|id| id.to_string())
}

pub fn find_commit<'a>(git: &'a Repository, sha: &str) -> git2::Commit<'a> {
    git.find_commit(sha.parse().unwrap()).unwrap()
}

fn write_commit(
    git: &Repository,
    tree: Oid,
    parents: &[&git2::Commit],
    message: &str,
    time: Option<Timestamp>,
) -> String {
    let after_parents = parents.iter().map(|parent| parent.time().seconds() + 1).max();
    let seconds = time.map(Timestamp::as_second).or(after_parents).unwrap_or(FIRST_COMMIT_TIME);
    let author = Signature::new("author", "author@example.com", &Time::new(seconds, 0)).unwrap();
    let tree = git.find_tree(tree).unwrap();
    git.commit(None, &author, &author, message, &tree, parents).unwrap().to_string()
}

pub fn init_bare(dir: &Path) -> Repository {
    let mut options = RepositoryInitOptions::new();
    options.bare(true).external_template(false).initial_head("main");
    Repository::init_opts(dir, &options).unwrap()
}
