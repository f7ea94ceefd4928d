//! A job's folder in `RUNNER_TEMP`, and what earlier jobs have left there.
//!
//! A runner empties `RUNNER_TEMP` as its own user, so what a container wrote as root stays.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

const PREFIX: &str = "proofgate-work";

pub struct WorkFolder {
    folder: TempDir,
    /// Tells the folder from that of a job that was killed. Windows cannot lock a folder.
    _lock: Option<File>,
}

impl WorkFolder {
    /// On a runner the path is the same in every job, which compiler caches and outputs need.
    pub fn create(parent: Option<&Path>) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX);
        let Some(parent) = parent.map(Into::into).or_else(runner_temp) else {
            return Ok(Self { folder: builder.tempdir()?, _lock: None });
        };
        // Until the new folder is locked, another job must not take it for a leftover.
        let _turn = lock(&parent);
        let fixed = builder.clone().rand_bytes(0).tempdir_in(&parent);
        let folder = fixed.or_else(|_| builder.tempdir_in(&parent))?;
        Ok(Self { _lock: lock(folder.path()), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Deletes the work folders of jobs that were killed. One that cannot be deleted is moved aside, as
/// is an `out` that cannot be written, until a job comes that has the right to delete them.
pub fn clear_leftovers(out: &Path) {
    let Some(parent) = runner_temp() else { return };
    let Some(_turn) = lock(&parent) else { return };
    let set_aside = |folder: &Path| {
        fs::rename(folder, parent.join(format!("{PREFIX}-{:016x}", rand::random::<u64>()))).ok()
    };
    for entry in fs::read_dir(&parent).into_iter().flatten().flatten() {
        let folder = entry.path();
        let is_leftover = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !File::open(&folder).is_ok_and(|opened| opened.try_lock().is_err())
            && !out.starts_with(&folder);
        if is_leftover && fs::remove_dir_all(&folder).is_err() && entry.file_name() == PREFIX {
            set_aside(&folder);
        }
    }
    let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    if out.parent() == Some(&parent) && tempfile::tempfile_in(out).is_err_and(is_denied) {
        set_aside(out);
    }
}

/// Runners whose own folders differ can agree on one with `PROOFGATE_WORK`.
fn runner_temp() -> Option<PathBuf> {
    let is_set = |name| env::var_os(name).filter(|path| !path.is_empty());
    is_set("PROOFGATE_WORK").or_else(|| is_set("RUNNER_TEMP")).map(Into::into)
}

fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|opened| opened.lock().is_ok())
}
