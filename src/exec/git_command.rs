//! git as a job's checkouts need it, and trying again when the network fails.

use std::{path::Path, process::Command, time::Duration};

use super::{FetchRemote, process::ProcessSupervisor};
use crate::{git, protocol::StepEnd};

/// The pauses between attempts. GitHub can refuse a new token as "not found" for some seconds, so
/// a refusal is tried again like an outage.
pub const PAUSE_SECONDS: [u64; 5] = [2, 4, 8, 16, 30];

/// The host has let us in, and lacks the commit.
const NO_SUCH_COMMIT: &str = "not our ref";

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

/// It downloads no LFS object unasked, whatever filters the runner has.
pub fn local_git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = git::command(folder);
    command.env("GIT_LFS_SKIP_SMUDGE", "1");
    command.args(GIT_SETTINGS.into_iter().flat_map(|setting| ["-c", setting])).args(arguments);
    command
}

/// A command that may need the network.
pub fn remote_git(folder: &Path, remote: Option<&FetchRemote>, arguments: &[&str]) -> Command {
    let mut command = local_git(folder, &["-c", "protocol.version=2"]);
    command.args(arguments);
    if let Some(FetchRemote { server, token: Some(token), .. }) = remote {
        git::authorize(&mut command, server, token);
    }
    command
}

/// What a local git command prints, or `None` if it fails.
pub fn git_output(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = local_git(folder, arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().into())
}

pub fn has_commit(folder: &Path, commit: &str) -> bool {
    // Unlike `cat-file`, this never makes a partial clone fetch the commit's whole history.
    let list = ["rev-list", "--missing=allow-any", "--no-walk", commit, "--"];
    git_output(folder, &list).as_deref() == Some(commit)
}

/// Makes attempts for about a minute. Without a remote there is one, as a person is waiting.
pub fn with_retries(
    remote: Option<&FetchRemote>,
    supervisor: &mut ProcessSupervisor<'_>,
    mut attempt: impl FnMut(&mut ProcessSupervisor<'_>) -> Result<(), StepEnd>,
) -> Result<(), StepEnd> {
    let Some(remote) = remote else { return attempt(supervisor) };
    for seconds in PAUSE_SECONDS {
        let logged = supervisor.log.text()?.len();
        let ended = attempt(supervisor);
        let log = supervisor.log.text()?;
        let is_final = log.get(logged..).is_some_and(|said| said.contains(NO_SUCH_COMMIT));
        if is_final || !matches!(ended, Err(StepEnd::Exit(_) | StepEnd::Signal(_))) {
            return ended;
        }
        supervisor.note(&format!("the fetch failed; trying again in {seconds} s"));
        supervisor.pause(&remote.clock, Duration::from_secs(seconds))?;
    }
    attempt(supervisor)
}
