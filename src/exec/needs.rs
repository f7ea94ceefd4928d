//! The programs that a job needs. A container has none of the runner's own, and a bare image none.

use std::{
    io,
    path::Path,
    process::{Command, Stdio},
};

use super::{git_command::git_output, script};
use crate::protocol::ExecJob;

/// The first with protocol version 2, which can fetch a commit by its id.
const OLDEST_GIT: (u32, u32) = (2, 18);

/// What is missing, as a list for people. `folder` is any that exists.
pub fn missing_programs(job: &ExecJob, folder: &Path) -> Option<String> {
    let mut missing = Vec::new();
    let wanted = format!("git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
    match git_output(folder, &["version"]) {
        None => missing.push(wanted),
        Some(found) if version_in(&found).is_some_and(|version| version < OLDEST_GIT) => {
            missing.push(format!("{wanted} (it has {found})"));
        }
        Some(_) => {}
    }
    if job.scripts.lfs && git_output(folder, &["lfs", "version"]).is_none() {
        missing.push("git-lfs".into());
    }
    let shell = script::shell_program(job);
    if !can_start(shell, job) {
        missing.push(shell.into());
    }
    (!missing.is_empty()).then(|| missing.join(", "))
}

/// `git version 2.39.5 (Apple Git-154)`
fn version_in(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.strip_prefix("git version ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// The check's `env` may give scripts another `PATH`.
fn can_start(program: &str, job: &ExecJob) -> bool {
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null()).envs(job.env.get_key_value("PATH"));
    !command.output().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}
