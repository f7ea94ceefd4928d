//! The file that `PROOFGATE_CHANGED_FILES` names: paths, each ended by NUL.

use std::{fs::File, io, path::Path};

use super::{
    git_command::{has_commit, local_git},
    narrowing::commit_to_check_out,
    process::ProcessSupervisor,
};
use crate::{
    model::Side,
    protocol::{ExecJob, StepEnd},
};

pub const FILE: &str = "changed-files";

/// Only files that the job gets. Without a base it lists them all, since a linter that is given none would pass.
pub fn write(
    tree: &Path,
    job: &ExecJob,
    to: &Path,
    supervisor: &mut ProcessSupervisor<'_>,
) -> Result<(), StepEnd> {
    let head = commit_to_check_out(tree, Side::Head, &job.head, &job.scripts)?;
    let head = head.as_str();
    if let Some(base) = &job.base {
        if has_commit(tree, base.as_str()) {
            let base = commit_to_check_out(tree, Side::Base, base, &job.scripts)?;
            let diff =
                ["diff-tree", "-r", "-z", "--name-only", "--no-renames", base.as_str(), head, "--"];
            if list(tree, &diff, to)? {
                return Ok(());
            }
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
