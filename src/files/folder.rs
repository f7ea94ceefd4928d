//! The files below a folder on this machine.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::{MAX_ENTRIES, read_sized, refusal, too_many_entries};
use crate::model::{FileError, JobFiles, ReportFile};

/// Nothing outside the folder can be read, neither by `..` nor through a link.
#[derive(Debug)]
pub struct FolderFiles {
    root: PathBuf,
    names: Vec<String>,
}

impl FolderFiles {
    /// Lists a folder. Given a file, it lists only that, and its companions can be read by name.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let shown = path.display().to_string();
        let start = path.canonicalize().map_err(|error| refusal(&shown, error))?;
        let root = start.parent().filter(|_| !start.is_dir()).unwrap_or(&start).to_path_buf();
        let mut names = Vec::new();
        for (seen, entry) in WalkDir::new(&start).into_iter().enumerate() {
            if seen > MAX_ENTRIES {
                return Err(too_many_entries(&shown));
            }
            let entry = entry.map_err(|error| refusal(&shown, error))?;
            if !entry.path().is_dir() {
                names.extend(entry.path().strip_prefix(&root).map(slashed));
            }
        }
        names.sort_unstable();
        Ok(Self { root, names })
    }
}

impl JobFiles for FolderFiles {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn read(&self, name: &str) -> Result<ReportFile, FileError> {
        let failed = |error| refusal(name, error);
        let path = self.root.join(name).canonicalize().map_err(failed)?;
        if !path.starts_with(&self.root) {
            return Err(refusal(name, "leads outside its folder"));
        }
        // Asked before opening, since opening a pipe would wait for a writer.
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(refusal(name, "is not a regular file"));
        }
        read_sized(name, File::open(path).map_err(failed)?, metadata.len())
    }
}

/// Writes each text under its name, which is ours and no outsider's.
pub fn write_all(
    folder: &Path,
    files: impl IntoIterator<Item = (String, String)>,
) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    files.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
}

/// A relative path with `/` between its parts, on every platform.
pub fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
