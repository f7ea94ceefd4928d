//! Reaching a checkout's submodules: from the other side's copy, over HTTPS, or as they are written.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use url::Url;

use super::{
    FetchRemote,
    git_command::{git_output, remote_git, with_retries},
    process::ProcessSupervisor,
};
use crate::protocol::StepEnd;

/// The ways to the submodules of the checkout in `folder`.
pub struct SubmoduleRoutes<'a> {
    pub folder: &'a Path,
    pub remote: Option<&'a FetchRemote>,
    /// The other side's checkout, whose submodules have fetched this side's commits too.
    pub other_side: Option<&'a Path>,
}

impl SubmoduleRoutes<'_> {
    /// Runs a git command that fetches for submodules, in the checkout or in one of them.
    pub fn run(
        &self,
        folder: &Path,
        arguments: &[&str],
        supervisor: &mut ProcessSupervisor<'_>,
    ) -> Result<(), StepEnd> {
        let git = |settings: &[String]| {
            let options = settings.iter().flat_map(|setting| ["-c", setting]);
            let arguments: Vec<&str> = options.chain(arguments.iter().copied()).collect();
            remote_git(folder, self.remote, &arguments)
        };
        // On a person's machine, the addresses work as they are.
        let Some(remote) = self.remote else { return supervisor.run(git(&[])) };
        if let Some(mut settings) = self.to_other_side() {
            settings.extend(self.to_https(remote));
            if supervisor.run(git(&settings)).is_ok() {
                return Ok(());
            }
        }
        with_retries(self.remote, supervisor, |supervisor| {
            let ended = supervisor.run(git(&self.to_https(remote)));
            if !matches!(ended, Err(StepEnd::Exit(_))) || self.ssh_addresses(remote).is_empty() {
                return ended;
            }
            // The job's token opens no other private repository, and the runner's key may.
            supervisor.note("a submodule cannot be had over HTTPS; trying its SSH address");
            supervisor.run(git(&[]))
        })
    }

    /// The settings that turn each submodule's address into the folder of its copy, if there is one.
    fn to_other_side(&self) -> Option<Vec<String>> {
        let to_copy = |copy: PathBuf| {
            let address = git_output(&copy, &["config", "--get", "remote.origin.url"])?;
            Some(format!("url.{}.insteadOf={address}", std::path::absolute(copy).ok()?.display()))
        };
        let mut settings: Vec<_> =
            checked_out(self.other_side?).into_iter().filter_map(to_copy).collect();
        if settings.is_empty() {
            return None;
        }
        settings.push("protocol.file.allow=always".into());
        Some(settings)
    }

    /// The settings that turn SSH addresses into HTTPS ones. A runner seldom has a key.
    fn to_https(&self, remote: &FetchRemote) -> Vec<String> {
        let mut addresses = self.ssh_addresses(remote);
        if let Some(host) = host_of(&remote.server) {
            addresses.extend([format!("git@{host}:"), format!("ssh://git@{host}/")]);
        }
        let starts: BTreeSet<_> =
            addresses.iter().filter_map(|address| https_start(address, &remote.server)).collect();
        starts.into_iter().map(|(ssh, https)| format!("url.{https}.insteadOf={ssh}")).collect()
    }

    /// Those of nested submodules are known once their parent is there.
    fn ssh_addresses(&self, remote: &FetchRemote) -> Vec<String> {
        let list =
            ["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.url$"];
        let mut addresses = Vec::new();
        for folder in checked_out(self.folder).into_iter().chain([self.folder.into()]) {
            let listed = git_output(&folder, &list).unwrap_or_default();
            let values = listed.split('\0').filter_map(|entry| Some(entry.split_once('\n')?.1));
            let is_ssh = |address: &&str| https_start(address, &remote.server).is_some();
            addresses.extend(values.filter(is_ssh).map(String::from));
        }
        addresses
    }
}

/// For an SSH address, its start up to the repository's path, and what takes its place.
pub fn https_start<'a>(address: &'a str, server: &str) -> Option<(&'a str, String)> {
    static SSH_START: LazyLock<Regex> = LazyLock::new(|| {
        let url = r"(?:ssh|git\+ssh|ssh\+git)://(?:[\w.-]+@)?([\w.-]+)(?::[0-9]+)?/";
        Regex::new(&format!(r"^(?:{url}|[\w.-]+@([\w.-]+):/?)")).expect("a valid expression")
    });
    let (start, [host]) = SSH_START.captures(address)?.extract();
    let host = host.to_ascii_lowercase();
    // GitHub takes SSH on port 443 at `ssh.github.com`.
    let is_ours = host_of(server).is_some_and(|ours| host == ours || host == format!("ssh.{ours}"));
    Some((start, if is_ours { server.into() } else { format!("https://{host}/") }))
}

fn host_of(server: &str) -> Option<String> {
    Url::parse(server).ok()?.host_str().map(Into::into)
}

/// The folder of each submodule that is checked out, at any depth.
pub fn checked_out(folder: &Path) -> Vec<PathBuf> {
    let direct = pinned_by(folder, "HEAD").into_iter().map(|(folder, _)| folder);
    direct.flat_map(|folder| [vec![folder.clone()], checked_out(&folder)].concat()).collect()
}

/// Each submodule of `commit` that is checked out below `folder`, with the commit that it pins.
pub fn pinned_by(folder: &Path, commit: &str) -> Vec<(PathBuf, String)> {
    let listing = git_output(folder, &["ls-tree", "-r", "-z", commit]).unwrap_or_default();
    let submodule = |entry: &str| {
        let (commit, path) = entry.strip_prefix("160000 commit ")?.split_once('\t')?;
        let folder = folder.join(path);
        let is_there = !folder.is_symlink() && folder.join(".git").exists();
        is_there.then(|| (folder, commit.to_owned()))
    };
    listing.split('\0').filter_map(submodule).collect()
}
