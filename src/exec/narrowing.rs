//! A checkout with only the files of `checkout`, and under `reuse` with no trace of its commit.
//!
//! The files come from a commit that is made for the job. Without `reuse`, git then shows the real
//! commit, and skips the files that are not there.

use std::{fs, io::Seek as _, path::Path};

use super::{
    git_command::{git_output, local_git},
    process::ProcessSupervisor,
};
use crate::{
    git::narrow_commit,
    model::{CheckScripts, Sha, Side},
    protocol::StepEnd,
};

/// The commit that the files came from, while git shows the real one.
const FILES_REF: &str = "refs/proofgate/files";

/// The commit itself, unless the job gets less. A head without files would pass many a script.
pub fn commit_to_check_out(
    tree: &Path,
    side: Side,
    commit: &Sha,
    scripts: &CheckScripts,
) -> Result<Sha, StepEnd> {
    if !scripts.narrows_checkout() {
        return Ok(commit.clone());
    }
    let narrow = narrow_commit(tree, commit, &scripts.checkout)
        .map_err(|error| StepEnd::Error(format!("cannot choose the job's files: {error}")))?;
    if side == Side::Head && !narrow.has_files {
        return Err(StepEnd::Error("`checkout` matches no file".into()));
    }
    Ok(narrow.id)
}

pub fn show_real_commit(
    tree: &Path,
    commit: &Sha,
    supervisor: &mut ProcessSupervisor<'_>,
) -> Result<(), StepEnd> {
    supervisor.run(local_git(tree, &["update-ref", FILES_REF, "HEAD"]))?;
    supervisor.run(local_git(tree, &["reset", "--quiet", commit.as_str(), "--"]))?;

    let mut absent = tempfile::tempfile()?;
    let listed =
        local_git(tree, &["ls-files", "-z", "--deleted"]).stdout(absent.try_clone()?).output()?;
    absent.rewind()?;
    let skip = ["update-index", "-z", "--skip-worktree", "--stdin"];
    let skipped = local_git(tree, &skip).stdin(absent).output()?;
    if !listed.status.success() || !skipped.status.success() {
        return Err(StepEnd::Error("git cannot skip the files that `checkout` leaves out".into()));
    }
    Ok(())
}

/// Takes back what [`show_real_commit`] did, if it was called.
pub fn leave_real_commit(
    tree: &Path,
    supervisor: &mut ProcessSupervisor<'_>,
) -> Result<(), StepEnd> {
    let Some(files) = git_output(tree, &["rev-parse", "--verify", "--quiet", FILES_REF]) else {
        return Ok(());
    };
    supervisor.run(local_git(tree, &["reset", "--quiet", &files, "--"]))
}

/// Removes the names by which a script's git would find the commits that were fetched.
pub fn forget_commits(tree: &Path, supervisor: &mut ProcessSupervisor<'_>) -> Result<(), StepEnd> {
    for side in [Side::Head, Side::Base] {
        let name = format!("refs/proofgate/{}", side.as_str());
        supervisor.run(local_git(tree, &["update-ref", "-d", &name]))?;
    }
    let fetched = tree.join(".git/FETCH_HEAD");
    if fetched.exists() {
        fs::remove_file(fetched)?;
    }
    Ok(())
}
