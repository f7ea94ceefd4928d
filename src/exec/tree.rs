//! A working tree, and putting a commit's files in it.

use std::{
    cell::OnceCell,
    fs, io,
    path::{self, Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, SystemTime},
};

use bstr::BString;

use super::{FetchRemote, process::ProcessSupervisor};
use crate::{
    git,
    model::{Sha, Side, SubmoduleMode},
    protocol::StepEnd,
};

const FETCH_ATTEMPTS: usize = 3;

/// How far the clock that stamps files may lag behind the one that we read.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

/// Nothing that the repository configures runs beside the token, and nothing outlives the command.
/// A container's user often does not own the checkout.
const GIT_SETTINGS: [&str; 7] = [
    "advice.detachedHead=false",
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.longpaths=true",
    "gc.auto=0",
    "maintenance.auto=false",
    "safe.directory=*",
];

/// Relative submodule addresses start from the URL. A partial clone needs all three keys.
const ORIGIN_KEYS: [&str; 3] =
    ["remote.origin.url", "remote.origin.promisor", "remote.origin.partialclonefilter"];

pub struct CheckoutTree<'a> {
    folder: PathBuf,
    owner: TreeOwner,
    remote: Option<&'a FetchRemote>,
    /// Whether earlier steps changed tracked files. It is set when the tree is first used.
    has_edits: OnceCell<bool>,
}

enum TreeOwner {
    /// We made the tree. It borrows the objects of this repository, if any.
    Us(Option<PathBuf>),
    Workflow,
}

impl<'a> CheckoutTree<'a> {
    pub fn new(folder: PathBuf, reference: Option<&Path>, remote: Option<&'a FetchRemote>) -> Self {
        let owner = TreeOwner::Us(reference.map(Into::into));
        Self { folder, owner, remote, has_edits: OnceCell::new() }
    }

    pub fn adopt(folder: &Path, remote: Option<&'a FetchRemote>) -> Self {
        Self { owner: TreeOwner::Workflow, ..Self::new(folder.into(), None, remote) }
    }

    /// A second tree that shares this one's objects.
    pub fn sibling(&self, folder: PathBuf) -> Self {
        Self::new(folder, Some(&self.folder), self.remote)
    }

    /// A new tree at this one's path, for when the folder `place` around it has become `aside`.
    pub fn successor(&self, place: &Path, aside: &Path) -> Self {
        let moved = aside.join(self.folder.strip_prefix(place).unwrap_or(&self.folder));
        Self::new(self.folder.clone(), Some(&moved), self.remote)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn is_adopted(&self) -> bool {
        matches!(self.owner, TreeOwner::Workflow)
    }

    /// Writes only the files that differ, so a build that follows is incremental.
    pub fn check_out(
        &self,
        side: Side,
        commit: &Sha,
        submodules: SubmoduleMode,
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        let is_empty = self.has_edits.get().is_none() && !self.is_adopted();
        if self.has_edits.get().is_none() {
            self.set_up(supervisor)?;
            self.has_edits.get_or_init(|| self.is_adopted() && !self.is_clean());
        }
        // What our scripts did to tracked files must not reach the other side. Others' edits stay.
        let force: &[&str] = if self.has_edits.get() == Some(&true) { &[] } else { &["--force"] };
        let shallow: &[&str] = if self.wants_no_history() { &["--depth=1"] } else { &[] };
        if !self.has_commit(commit) {
            self.fetch(side, commit, shallow, supervisor)?;
        }
        let current = git_output(&self.folder, &["rev-parse", "--verify", "--quiet", "HEAD"]);
        if current.as_deref() != Some(commit.as_str()) {
            // Else a file that was only touched, or restored from a cache, would be written anew.
            git_output(&self.folder, &["update-index", "-q", "--refresh"]);
            if !is_empty {
                await_next_second();
            }
            let checkout = ["checkout", "--quiet", "--detach", "--no-recurse-submodules"];
            supervisor.run(self.git(&[&checkout, force, &[commit.as_str()]]))?;
        }
        let depth: &[&str] = match submodules {
            SubmoduleMode::None => return Ok(()),
            SubmoduleMode::TopLevel => &[],
            SubmoduleMode::Recursive => &["--recursive"],
        };
        supervisor.run(self.git(&[&["submodule", "--quiet", "sync"], depth]))?;
        let update = ["submodule", "update", "--init", "--checkout"];
        supervisor.run(self.git(&[&update, force, shallow, depth]))
    }

    /// Every file of a commit. The paths only place annotations, so an error gives none.
    pub fn paths(&self, commit: &Sha) -> Vec<BString> {
        let listing =
            git_output(&self.folder, &["ls-tree", "-r", "-z", "--name-only", commit.as_str()]);
        listing.unwrap_or_default().split_terminator('\0').map(BString::from).collect()
    }

    fn set_up(&self, supervisor: &mut ProcessSupervisor<'_>) -> Result<(), StepEnd> {
        let TreeOwner::Us(reference) = &self.owner else {
            // Inside another project's checkout, git would otherwise swap that one.
            let place =
                git_output(&self.folder, &["rev-parse", "--is-inside-work-tree", "--show-prefix"]);
            if place.as_deref() == Some("true") {
                return Ok(());
            }
            let folder = self.folder.display();
            return Err(StepEnd::Error(format!("{folder} is not the top of a git checkout")));
        };
        fs::create_dir_all(&self.folder)?;
        supervisor.run(self.git(&[&["-c", "init.defaultBranch=main", "init", "--quiet"]]))?;
        let origin = match reference {
            Some(reference) => {
                self.borrow_objects(reference)?;
                ORIGIN_KEYS.map(|key| git_output(reference, &["config", "--get", key]))
            }
            None => [self.remote.map(|remote| remote.url.clone()), None, None],
        };
        for (key, value) in ORIGIN_KEYS.into_iter().zip(origin) {
            if let Some(value) = value {
                supervisor.run(self.git(&[&["config", key, &value]]))?;
            }
        }
        Ok(())
    }

    fn borrow_objects(&self, reference: &Path) -> io::Result<()> {
        let path_of = |name| match git_output(reference, &["rev-parse", "--git-path", name]) {
            Some(path) => path::absolute(reference.join(path)),
            None => {
                Err(io::Error::other(format!("{} is not a git repository", reference.display())))
            }
        };
        let ours = self.folder.join(".git");
        let alternates = format!("{}\n", path_of("objects")?.display());
        fs::write(ours.join("objects/info/alternates"), alternates)?;
        let shallow = path_of("shallow")?;
        if shallow.exists() {
            fs::copy(shallow, ours.join("shallow"))?;
        }
        Ok(())
    }

    fn fetch(
        &self,
        side: Side,
        commit: &Sha,
        shallow: &[&str],
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        let origin = git_output(&self.folder, &["config", "--get", ORIGIN_KEYS[0]]);
        let bare = |url: &'_ str| url.trim_end_matches(".git").to_owned();
        // By name where we can, which keeps a partial clone's filter.
        let source = match self.remote {
            Some(remote) if origin.as_deref().map(bare) != Some(bare(&remote.url)) => &remote.url,
            _ => "origin",
        };
        // The ref tells the server what we have, so that the other side arrives as a difference.
        let refspec = format!("+{commit}:refs/proofgate/{}", side.as_str());
        let fetch = [
            "-c",
            "protocol.version=2",
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
        ];
        let mut attempt =
            || supervisor.run(self.git(&[&fetch, shallow, &["--", source, &refspec]]));
        for _ in 1..FETCH_ATTEMPTS {
            if attempt().is_ok() {
                return Ok(());
            }
        }
        attempt()
    }

    /// A full clone that was adopted is not made shallow.
    fn wants_no_history(&self) -> bool {
        let is_shallow = || git_output(&self.folder, &["rev-parse", "--is-shallow-repository"]);
        !self.is_adopted() || is_shallow().as_deref() == Some("true")
    }

    fn has_commit(&self, commit: &Sha) -> bool {
        // Unlike `cat-file`, this never makes a partial clone fetch the commit's whole history.
        let list = ["rev-list", "--missing=allow-any", "--no-walk", commit.as_str(), "--"];
        git_output(&self.folder, &list).as_deref() == Some(commit.as_str())
    }

    fn is_clean(&self) -> bool {
        git_output(&self.folder, &["status", "--porcelain", "--untracked-files=no"])
            .is_some_and(|edits| edits.is_empty())
    }

    /// A command that may need the network.
    fn git(&self, arguments: &[&[&str]]) -> Command {
        let mut command = local_git(&self.folder, &arguments.concat());
        if let Some(FetchRemote { server, token: Some(token), .. }) = self.remote {
            git::authorize(&mut command, server, token);
        }
        command
    }
}

/// Tools that know a file's time only to the second would take one side's file for the other's,
/// and a new failure would then look old, or flaky.
pub fn await_next_second() {
    let past = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |now| now.subsec_nanos());
    let left = Duration::from_secs(1).saturating_sub(Duration::from_nanos(past.into()));
    thread::sleep(left + FILE_CLOCK_LAG);
}

pub fn local_git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = git::command(folder);
    command.args(GIT_SETTINGS.into_iter().flat_map(|setting| ["-c", setting])).args(arguments);
    command
}

/// What a local git command prints, or `None` if it fails.
pub fn git_output(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = local_git(folder, arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().into())
}
