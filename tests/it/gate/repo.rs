//! Real repositories, written object by object, so that any name, mode and date can be had.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    path::Path,
};

use bstr::{BString, ByteSlice as _};
use git2::{ObjectType, Oid, Repository};
use proofgate::internals::{
    git,
    git::{CommitSpan, LocalRepository, MirrorPool, MirrorRemote},
    model::{Branch, ChangeSet, ChangedPaths, RepoId, RunAllReason, Sha},
};
use tempfile::TempDir;

pub const FILE: u32 = 0o100_644;
pub const EXECUTABLE: u32 = 0o100_755;
pub const SYMLINK: u32 = 0o120_000;
pub const SUBMODULE: u32 = 0o160_000;
pub const FOLDER: u32 = 0o040_000;

/// Each path's mode and content.
pub type Files = BTreeMap<BString, (u32, String)>;

pub struct Repo {
    dir: TempDir,
    git: Repository,
    files: RefCell<HashMap<Sha, Files>>,
    /// The next commit's date.
    pub now: Cell<i64>,
}

impl Repo {
    /// Bare, and serving filters and any commit, as GitHub does.
    pub fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let git = Repository::init_bare(dir.path()).unwrap();
        git.set_head("refs/heads/main").unwrap();
        let repo = Self { dir, git, files: RefCell::default(), now: Cell::new(1_700_000_000) };
        repo.allow("uploadpack.allowFilter", true);
        repo.allow("uploadpack.allowAnySHA1InWant", true);
        repo
    }

    pub fn allow(&self, key: &str, allowed: bool) {
        self.git.config().unwrap().set_bool(key, allowed).unwrap();
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn remote(&self) -> MirrorRemote {
        let url = url::Url::from_file_path(self.path()).unwrap().into();
        MirrorRemote { id: RepoId(1), url, token: None }
    }

    /// A commit that writes new content to each path, or deletes those that start with `-`.
    pub fn commit(&self, parents: &[&Sha], paths: &[impl AsRef<str>]) -> Sha {
        let content = self.now.get().to_string();
        self.edit(parents, |files| {
            for path in paths.iter().map(AsRef::as_ref) {
                match path.strip_prefix('-') {
                    Some(path) => files.remove(path.as_bytes()),
                    None => files.insert(path.into(), (FILE, content.clone())),
                };
            }
        })
    }

    /// `count` commits in a line, each of which changes one file.
    pub fn commits(&self, parent: &Sha, path: &str, count: usize) -> Sha {
        (0..count).fold(parent.clone(), |parent, _| self.commit(&[&parent], &[path]))
    }

    /// A commit with its first parent's files, edited.
    pub fn edit(&self, parents: &[&Sha], edit: impl FnOnce(&mut Files)) -> Sha {
        let mut files = parents.first().map_or_else(Files::new, |p| self.files.borrow()[p].clone());
        edit(&mut files);
        let listing: Vec<_> = files.iter().map(|(path, file)| (path.as_slice(), file)).collect();
        let commit = self.commit_tree(parents, self.write_folder(&listing));
        self.files.borrow_mut().insert(commit.clone(), files);
        commit
    }

    pub fn commit_tree(&self, parents: &[&Sha], tree: Oid) -> Sha {
        let date = self.now.replace(self.now.get() + 60);
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let who = format!("Test <test@example.com> {date} +0000");
        let text = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\nChange\n");
        self.write(ObjectType::Commit, text.as_bytes()).to_string().parse().unwrap()
    }

    /// A tree of entries that are in git's order.
    pub fn tree(&self, entries: &[(u32, &[u8], Oid)]) -> Oid {
        let entry = |(mode, name, id): &(u32, &[u8], Oid)| {
            [format!("{mode:o} ").as_bytes(), name, b"\0", id.as_bytes()].concat()
        };
        self.write(ObjectType::Tree, &entries.iter().flat_map(entry).collect::<Vec<_>>())
    }

    pub fn blob(&self, content: &str) -> Oid {
        self.write(ObjectType::Blob, content.as_bytes())
    }

    pub fn point(&self, name: &str, commit: &Sha) {
        self.git.reference(name, commit.as_str().parse().unwrap(), true, "").unwrap();
    }

    pub fn run(&self, arguments: &[&str]) -> Vec<u8> {
        git::command(self.path()).args(arguments).output().unwrap().stdout
    }

    /// A clone with a working tree.
    pub fn clone_with(&self, options: &[&str]) -> TempDir {
        let dir = TempDir::new().unwrap();
        let mut clone = git::command(dir.path());
        clone.args(["clone", "--quiet"]).args(options).args([&self.remote().url, "."]);
        assert!(clone.status().unwrap().success());
        dir
    }

    /// The change set, on which the repository itself and a new mirror of it must agree.
    pub async fn change_set(&self, span: &CommitSpan) -> ChangeSet {
        let dir = TempDir::new().unwrap();
        let mirrored = mirrors(&dir).change_set(&self.remote(), span).await;
        assert_eq!(mirrored, LocalRepository::open(self.path()).unwrap().change_set(span));
        mirrored
    }

    fn write_folder(&self, files: &[(&[u8], &(u32, String))]) -> Oid {
        let folder = |path: &[u8]| path.find_byte(b'/').map(|slash| path[..slash].to_vec());
        let groups = files.chunk_by(|a, b| folder(a.0).is_some() && folder(a.0) == folder(b.0));
        let entries = groups.map(|group| {
            let (path, (mode, content)) = group[0];
            let Some(slash) = path.find_byte(b'/') else {
                return (*mode, path, self.blob(content));
            };
            let inside: Vec<_> =
                group.iter().map(|(path, file)| (&path[slash + 1..], *file)).collect();
            (FOLDER, &path[..slash], self.write_folder(&inside))
        });
        self.tree(&entries.collect::<Vec<_>>())
    }

    fn write(&self, kind: ObjectType, bytes: &[u8]) -> Oid {
        self.git.odb().unwrap().write(kind, bytes).unwrap()
    }
}

pub fn mirrors(dir: &TempDir) -> MirrorPool {
    MirrorPool::new(dir.path().into(), 1 << 30)
}

pub fn merge(target_tip: &Sha, head: &Sha) -> CommitSpan {
    let target_tip = target_tip.clone();
    let head = head.clone();
    CommitSpan::Merge { target: Branch::new("main"), target_tip, head, pull: None }
}

pub fn push(before: &Sha, after: &Sha) -> CommitSpan {
    CommitSpan::Push { before: before.clone(), after: after.clone() }
}

pub fn complete(paths: &[&str]) -> ChangedPaths {
    ChangedPaths::Complete(paths.iter().map(|&path| path.into()).collect())
}

/// A commit id of one digit. No repository has it, and `'0'` stands for no commit at all.
pub fn absent(digit: char) -> Sha {
    digit.to_string().repeat(40).parse().unwrap()
}

/// The cause of a change set that could not be read.
#[track_caller]
pub fn unreadable(change: &ChangeSet) -> &str {
    match &change.paths {
        ChangedPaths::Doubtful(RunAllReason::Unreadable { cause }) => cause,
        other => panic!("the change set was read: {other:?}"),
    }
}
