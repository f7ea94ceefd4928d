//! The times of a checkout's files. A build tool takes a source that is newer than its products, or
//! has another time than a precompiled header remembers, for a changed one.

use std::{collections::BTreeMap, io, path::Path};

use bstr::{BString, ByteSlice};
use filetime::FileTime;
use serde::{Deserialize, Serialize};

use crate::exec::git_command::local_git;

/// What an archive says of the checkout that its files were built in.
#[derive(Serialize, Deserialize)]
pub struct BuildCheckout {
    pub folder: String,
    /// Seconds and nanoseconds, by path.
    times: BTreeMap<String, (i64, u32)>,
}

impl BuildCheckout {
    pub fn read(tree: &Path) -> io::Result<Self> {
        let mut times = BTreeMap::new();
        for path in tracked_files(tree)? {
            if let Some(time) = time_of(&tree.join(path.to_path_lossy())) {
                times.insert(path.to_string(), (time.unix_seconds(), time.nanoseconds()));
            }
        }
        Ok(Self { folder: tree.display().to_string(), times })
    }

    /// Only sets a file back, so that it ends up no newer than in any of several builds.
    pub fn apply(&self, tree: &Path) -> io::Result<()> {
        for path in tracked_files(tree)? {
            let Some(&(seconds, nanoseconds)) = self.times.get(&*path.to_str_lossy()) else {
                continue;
            };
            let then = FileTime::from_unix_time(seconds, nanoseconds);
            let path = tree.join(path.to_path_lossy());
            if time_of(&path).is_some_and(|now| then < now) {
                filetime::set_symlink_file_times(path, then, then)?;
            }
        }
        Ok(())
    }
}

fn time_of(path: &Path) -> Option<FileTime> {
    path.symlink_metadata().ok().as_ref().map(FileTime::from_last_modification_time)
}

fn tracked_files(tree: &Path) -> io::Result<Vec<BString>> {
    let listed = local_git(tree, &["ls-files", "-z", "--recurse-submodules"]).output()?;
    if !listed.status.success() {
        return Err(io::Error::other("git cannot list the checkout's files"));
    }
    Ok(listed.stdout.split_str("\0").filter(|path| !path.is_empty()).map(Into::into).collect())
}
