//! A repository on this machine, which is only ever read.

use std::{
    path::{Path, PathBuf},
    process::Output,
};

use bstr::{BString, ByteSlice as _};
use itertools::Itertools as _;

use super::{
    CommitSpan, GitError,
    change::SpanComparison,
    command::{command, error_text},
    objects::{GitObjects, GitWalkError},
};
use super::{checkouts::CheckoutReader, tree_filter::FilteredFolders};
use crate::{
    model::{Branch, ChangeSet, Sha},
    platform,
};
use jiff::Timestamp;

/// Revisions are resolved by the `git` program, which knows every way to store refs.
#[derive(Debug, Clone)]
pub struct LocalRepository {
    root: PathBuf,
    objects: PathBuf,
    is_shallow: bool,
}

#[derive(Debug, Clone)]
pub struct PastCommit {
    pub id: Sha,
    /// The first parent, if the clone has one.
    pub parent: Option<Sha>,
    pub time: Timestamp,
}

impl LocalRepository {
    /// Opens the repository that `dir` is in.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, GitError> {
        let dir = dir.as_ref();
        let no_repository = |cause: String| GitError::NoRepository { dir: dir.into(), cause };
        if !dir.is_dir() {
            return Err(no_repository("there is no such folder".into()));
        }
        let questions = ["--is-shallow-repository", "--git-path", "objects", "--show-cdup"];
        let output = run(dir, &[&["rev-parse"], &questions[..]].concat())?;
        if !output.status.success() {
            return Err(no_repository(error_text(&output.stderr)));
        }
        let mut answers = output.stdout.lines().map(|line| line.to_path_lossy());
        let is_shallow = answers.next().is_some_and(|answer| answer == Path::new("true"));
        // Resolving `..` by hand would go wrong where `dir` leads through a symbolic link.
        let mut next_path = || {
            let path = dir.join(answers.next().unwrap_or_default());
            platform::resolve_path(&path).map_err(|error| no_repository(error.to_string()))
        };
        Ok(Self { objects: next_path()?, root: next_path()?, is_shallow })
    }

    /// The top of the working tree; for a bare repository, the folder that was opened.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_shallow(&self) -> bool {
        self.is_shallow
    }

    /// The address of the remote `origin`.
    pub fn origin(&self) -> Option<String> {
        let address = self.stdout(&["remote", "get-url", "origin"]).ok()?;
        Some(address.trim_end().to_str_lossy().into())
    }

    pub fn resolve(&self, revision: &str) -> Result<Sha, GitError> {
        let unknown = || GitError::UnknownRevision(revision.into());
        // The revision is resolved in two steps, because a suffix would become part of a search such as `:/text`.
        let object = self.verify(&[], revision)?.ok_or_else(unknown)?;
        let id = self.verify(&[], &format!("{object}^{{commit}}"))?.ok_or_else(unknown)?;
        id.parse().map_err(|_| GitError::Failed("only SHA-1 repositories are supported".into()))
    }

    /// The branch that a revision names, if it does: `main` for `main` and for `origin/main`.
    pub fn branch(&self, revision: &str) -> Result<Option<Branch>, GitError> {
        let Some(name) = self.verify(&["--symbolic-full-name"], revision)? else { return Ok(None) };
        let on_remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        Ok(name.strip_prefix("refs/heads/").or_else(on_remote).map(Branch::new))
    }

    /// Never fetches: if a shallow or partial clone lacks objects, every check runs.
    pub fn change_set(&self, span: &CommitSpan) -> ChangeSet {
        let mut comparison = SpanComparison::new(span);
        match GitObjects::open(&self.objects)
            .and_then(|mut objects| comparison.attempt(&mut objects))
        {
            Ok(paths) => comparison.finish(paths),
            Err(error) => comparison.fail(self.explain(error)),
        }
    }

    /// Never fetches: the reader has no answer where the clone lacks objects.
    pub fn read_checkouts<T>(
        &self,
        read: impl FnOnce(&mut CheckoutReader<'_>) -> T,
    ) -> Result<T, GitError> {
        let objects = GitObjects::open(&self.objects)
            .map_err(|error| GitError::Failed(self.explain(error)))?;
        Ok(read(&mut CheckoutReader::new(objects, &mut FilteredFolders::default())))
    }

    /// The last `count` commits up to `last` that `without` lacks, oldest first.
    pub fn first_parent_history(
        &self,
        last: &Sha,
        without: Option<&Sha>,
        count: u32,
    ) -> Result<Vec<PastCommit>, GitError> {
        let limit = format!("--max-count={count}");
        let mut list = vec![
            "rev-list",
            "--first-parent",
            "--timestamp",
            "--parents",
            "--reverse",
            &limit,
            last.as_str(),
        ];
        list.extend(without.iter().flat_map(|commit| ["--not", commit.as_str()]));
        list.push("--");
        let read = |line: &str| {
            let mut words = line.split(' ');
            let time = Timestamp::from_second(words.next()?.parse().ok()?).unwrap_or_default();
            let id = words.next()?.parse().ok()?;
            Some(PastCommit { id, parent: words.next().and_then(|id| id.parse().ok()), time })
        };
        let commits: Option<_> = self.stdout(&list)?.to_str_lossy().lines().map(read).collect();
        commits.ok_or_else(|| GitError::Failed("git's list of commits cannot be read".into()))
    }

    /// A file's content at a commit, or `None` if the commit has no such file.
    pub fn read(&self, commit: &Sha, path: &str) -> Result<Option<Vec<u8>>, GitError> {
        let list = ["--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit.as_str(), "--"];
        let entry = self.stdout(&[&list[..], &[path]].concat())?;
        if entry.fields().nth(1) != Some(b"blob") {
            return Ok(None);
        }
        self.stdout(&["cat-file", "blob", &format!("{commit}:{path}")]).map(Some)
    }

    /// Every file's path at a commit.
    pub fn paths(&self, commit: &Sha) -> Result<Vec<BString>, GitError> {
        let list = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit.as_str()];
        let names = self.stdout(&list)?;
        Ok(names.split_str("\0").filter(|name| !name.is_empty()).map(BString::from).collect())
    }

    fn explain(&self, error: GitWalkError) -> String {
        match error {
            GitWalkError::Commits(_) if self.is_shallow => {
                "this clone is too shallow to find the merge \
                base; run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
                    .into()
            }
            GitWalkError::Commits(ids) => {
                let ids = ids.iter().take(2).join(" and ");
                format!("this clone lacks {ids}; fetch it, unless a force push dropped it")
            }
            GitWalkError::Trees => {
                "this partial clone lacks trees; clone with `--filter=blob:none`, or \
                give actions/checkout `filter: blob:none`"
                    .into()
            }
            GitWalkError::Oversized | GitWalkError::Endless | GitWalkError::Damage(_) => {
                format!("the repository cannot be read: {error}")
            }
        }
    }

    fn verify(&self, options: &[&str], revision: &str) -> Result<Option<String>, GitError> {
        if revision.starts_with(['-', '^']) {
            return Ok(None);
        }
        let arguments = [&["rev-parse", "--verify", "--quiet"], options, &[revision]].concat();
        let output = run(&self.root, &arguments)?;
        Ok(output.status.success().then(|| output.stdout.trim_end().to_str_lossy().into()))
    }

    fn stdout(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        let output = run(&self.root, arguments)?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(GitError::Failed(error_text(&output.stderr)))
        }
    }
}

fn run(dir: &Path, arguments: &[&str]) -> Result<Output, GitError> {
    command(dir).args(arguments).output().map_err(GitError::Spawn)
}
