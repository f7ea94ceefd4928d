//! The file that `PROOFGATE_CHANGED_FILES` names: paths, each ended by NUL.

use std::{fs::File, io, path::Path};

use super::{
    git_command::{has_commit, local_git},
    process::ProcessSupervisor,
};
use crate::protocol::{ExecJob, StepEnd};

pub const FILE: &str = "changed-files";

/// Without a base it lists every file, since a linter that is given none would pass.
pub fn write(
    tree: &Path,
    job: &ExecJob,
    to: &Path,
    supervisor: &mut ProcessSupervisor<'_>,
) -> Result<(), StepEnd> {
    let head = job.head.as_str();
    if let Some(base) = &job.base {
        let diff =
            ["diff-tree", "-r", "-z", "--name-only", "--no-renames", base.as_str(), head, "--"];
        if has_commit(tree, base.as_str()) && list(tree, &diff, to)? {
            return Ok(());
        }
        supervisor.note("the base cannot be read, so every file counts as changed");
    }
    if list(tree, &["ls-tree", "-r", "-z", "--name-only", head], to)? {
        return Ok(());
    }
    Err(StepEnd::Error("git cannot list the head's files".into()))
}

fn list(tree: &Path, arguments: &[&str], to: &Path) -> io::Result<bool> {
    Ok(local_git(tree, arguments).stdout(File::create(to)?).output()?.status.success())
}
