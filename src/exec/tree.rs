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

use super::{
    FetchRemote,
    git_command::{git_output, has_commit, local_git, remote_git, with_retries},
    merge::merge_commit,
    narrowing,
    process::ProcessSupervisor,
    submodules,
    submodules::SubmoduleRoutes,
};
use crate::{
    model::{CheckScripts, Sha, Side, SubmoduleMode},
    protocol::StepEnd,
};

const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];

/// How far the clock that stamps files may lag behind the one that we read.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

/// Relative submodule addresses start from the URL. A partial clone needs all three keys.
const ORIGIN_KEYS: [&str; 3] =
    ["remote.origin.url", "remote.origin.promisor", "remote.origin.partialclonefilter"];

pub struct CheckoutTree<'a> {
    folder: PathBuf,
    owner: TreeOwner,
    remote: Option<&'a FetchRemote>,
    /// Whether earlier steps changed tracked files. It is set when the tree is first used.
    has_edits: OnceCell<bool>,
    /// Whether a file's content is fetched only once it is needed.
    is_partial: bool,
}

enum TreeOwner {
    /// We made the tree. It borrows the objects of this repository, if any.
    Us(Option<PathBuf>),
    Workflow,
}

impl<'a> CheckoutTree<'a> {
    pub fn new(folder: PathBuf, reference: Option<&Path>, remote: Option<&'a FetchRemote>) -> Self {
        let owner = TreeOwner::Us(reference.map(Into::into));
        Self { folder, owner, remote, has_edits: OnceCell::new(), is_partial: false }
    }

    /// For a job that gets only some files. A tree that borrows its objects stays as it is.
    pub fn partial(self, is_partial: bool) -> Self {
        Self { is_partial, ..self }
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
        scripts: &CheckScripts,
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        let is_empty = self.has_edits.get().is_none() && !self.is_adopted();
        self.set_up_once(supervisor)?;
        // What our scripts did to tracked files must not reach the other side. Others' edits stay.
        let force: &[&str] = if self.has_edits.get() == Some(&true) { &[] } else { &["--force"] };
        self.fetch(side, commit, supervisor)?;
        let files = narrowing::commit_to_check_out(&self.folder, side, commit, scripts)?;
        if scripts.narrows_checkout() {
            narrowing::leave_real_commit(&self.folder, supervisor)?;
        }
        let current = git_output(&self.folder, &["rev-parse", "--verify", "--quiet", "HEAD"]);
        if current.as_deref() != Some(files.as_str()) {
            // Else a file that was only touched, or restored from a cache, would be written anew.
            git_output(&self.folder, &["update-index", "-q", "--refresh"]);
            if !is_empty {
                await_next_second();
            }
            let checkout = ["checkout", "--quiet", "--detach", "--no-recurse-submodules"];
            let checkout = [&checkout, force, &[files.as_str()]];
            if self.lacks_contents() {
                self.download(&checkout, supervisor)?;
            } else {
                supervisor.run(self.git(&checkout))?;
            }
        }
        if scripts.submodules != SubmoduleMode::None {
            let is_recursive = scripts.submodules == SubmoduleMode::Recursive;
            let depth: &[&str] = if is_recursive { &["--recursive"] } else { &[] };
            supervisor.run(self.git(&[&["submodule", "--quiet", "sync"], depth]))?;
            let update = ["submodule", "update", "--init", "--checkout"];
            let update = [&update, force, self.depth_option(), depth].concat();
            self.submodule_routes().run(&self.folder, &update, supervisor)?;
        }
        if scripts.lfs {
            self.pull_lfs_objects(scripts, supervisor)?;
        }
        if scripts.narrows_checkout() && !scripts.is_reusable {
            narrowing::show_real_commit(&self.folder, commit, supervisor)?;
        }
        Ok(())
    }

    /// Fetches the three commits, and returns the merge of `head` into `target`.
    pub fn merge(
        &self,
        merge_base: &Sha,
        target: &Sha,
        head: &Sha,
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<Sha, StepEnd> {
        self.set_up_once(supervisor)?;
        self.fetch(Side::Head, head, supervisor)?;
        self.fetch(Side::Base, merge_base, supervisor)?;
        self.fetch(Side::Base, target, supervisor)?;
        self.fetch_differences(merge_base.as_str(), head, supervisor)?;
        self.fetch_differences(merge_base.as_str(), target, supervisor)?;
        merge_commit(&self.folder, merge_base, target, head)
            .map_err(|error| StepEnd::Error(error.to_string()))
    }

    fn set_up_once(&self, supervisor: &mut ProcessSupervisor<'_>) -> Result<(), StepEnd> {
        if self.has_edits.get().is_none() {
            self.set_up(supervisor)?;
            self.has_edits.get_or_init(|| self.is_adopted() && !self.is_clean());
        }
        Ok(())
    }

    /// Fetches what a checkout of the base will need. By then, the token may have expired.
    pub fn fetch_base(
        &self,
        base: &Sha,
        scripts: &CheckScripts,
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        self.fetch(Side::Base, base, supervisor)?;
        let files = narrowing::commit_to_check_out(&self.folder, Side::Base, base, scripts)?;
        self.fetch_differences(
            "HEAD",
            if scripts.is_reusable { &files } else { base },
            supervisor,
        )?;
        if scripts.lfs {
            self.download(&[&["lfs", "fetch", "origin", files.as_str()]], supervisor)?;
        }
        if scripts.submodules == SubmoduleMode::None {
            return Ok(());
        }
        let routes = self.submodule_routes();
        let mut pinned = submodules::pinned_by(&self.folder, base.as_str());
        while let Some((folder, commit)) = pinned.pop() {
            if !has_commit(&folder, &commit) {
                let refspec = format!("+{commit}:refs/proofgate/base");
                let fetch = [&FETCH, self.depth_option(), &["--", "origin", &refspec]].concat();
                routes.run(&folder, &fetch, supervisor)?;
            }
            if scripts.lfs {
                routes.run(&folder, &["lfs", "fetch", "origin", &commit], supervisor)?;
            }
            pinned.extend(submodules::pinned_by(&folder, &commit));
        }
        Ok(())
    }

    /// A partial clone fetches the files that it compares.
    pub fn fetch_differences(
        &self,
        from: &str,
        to: &Sha,
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        if !self.lacks_contents() {
            return Ok(());
        }
        let diff = ["diff", "--shortstat", "--no-renames", "--no-ext-diff", "--no-textconv"];
        self.download(&[&diff, &[from, to.as_str(), "--"]], supervisor)
    }

    fn lacks_contents(&self) -> bool {
        git_output(&self.folder, &["config", "--get", ORIGIN_KEYS[1]]).is_some()
    }

    fn pull_lfs_objects(
        &self,
        scripts: &CheckScripts,
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        // Without its filters, git-lfs leaves the pointers in place. It gets no hooks.
        let install = ["lfs", "install", "--local", "--skip-repo"];
        supervisor.run(local_git(&self.folder, &install))?;
        self.download(&[&["lfs", "pull"]], supervisor)?;
        if scripts.submodules == SubmoduleMode::None {
            return Ok(());
        }
        for folder in submodules::checked_out(&self.folder) {
            supervisor.run(local_git(&folder, &install))?;
            self.submodule_routes().run(&folder, &["lfs", "pull"], supervisor)?;
        }
        Ok(())
    }

    fn submodule_routes(&self) -> SubmoduleRoutes<'_> {
        let other_side = match &self.owner {
            TreeOwner::Us(reference) => reference.as_deref(),
            TreeOwner::Workflow => None,
        };
        SubmoduleRoutes { folder: &self.folder, remote: self.remote, other_side }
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
            None if let Some(remote) = self.remote
                && self.is_partial =>
            {
                [remote.url.as_str(), "true", "blob:none"].map(|value| Some(value.into()))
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

    pub fn borrow_objects(&self, reference: &Path) -> io::Result<()> {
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

    pub fn fetch(
        &self,
        side: Side,
        commit: &Sha,
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        if has_commit(&self.folder, commit.as_str()) {
            return Ok(());
        }
        let origin = git_output(&self.folder, &["config", "--get", ORIGIN_KEYS[0]]);
        let bare = |url: &'_ str| url.trim_end_matches(".git").to_owned();
        // By name where we can, which keeps a partial clone's filter.
        let source = match self.remote {
            Some(remote) if origin.as_deref().map(bare) != Some(bare(&remote.url)) => &remote.url,
            _ => "origin",
        };
        // The ref tells the server what we have, so that the other side arrives as a difference.
        let refspec = format!("+{commit}:refs/proofgate/{}", side.as_str());
        self.download(&[&FETCH, self.depth_option(), &["--", source, &refspec]], supervisor)
    }

    fn download(
        &self,
        arguments: &[&[&str]],
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        with_retries(self.remote, supervisor, |supervisor| supervisor.run(self.git(arguments)))
    }

    /// A full clone that was adopted is not made shallow.
    fn depth_option(&self) -> &'static [&'static str] {
        let is_shallow = || git_output(&self.folder, &["rev-parse", "--is-shallow-repository"]);
        if !self.is_adopted() || is_shallow().as_deref() == Some("true") {
            &["--depth=1"]
        } else {
            &[]
        }
    }

    fn is_clean(&self) -> bool {
        git_output(&self.folder, &["status", "--porcelain", "--untracked-files=no"])
            .is_some_and(|edits| edits.is_empty())
    }

    fn git(&self, arguments: &[&[&str]]) -> Command {
        remote_git(&self.folder, self.remote, &arguments.concat())
    }
}

/// Tools that know a file's time only to the second would take one side's file for the other's,
/// and a new failure would then look old, or flaky.
pub fn await_next_second() {
    let past = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |now| now.subsec_nanos());
    let left = Duration::from_secs(1).saturating_sub(Duration::from_nanos(past.into()));
    thread::sleep(left + FILE_CLOCK_LAG);
}
