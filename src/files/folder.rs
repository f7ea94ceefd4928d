//! The files below a folder on this machine.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use itertools::Itertools as _;
use walkdir::WalkDir;

use super::{MAX_ENTRIES, file_error, read_sized, too_many_entries};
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
        let start = path.canonicalize().map_err(|error| file_error(&shown, error))?;
        let root = match start.parent() {
            Some(parent) if !start.is_dir() => parent.to_path_buf(),
            _ => start.clone(),
        };
        let mut names = Vec::new();
        for (seen, entry) in WalkDir::new(&start).into_iter().enumerate() {
            if seen > MAX_ENTRIES {
                return Err(too_many_entries(&shown));
            }
            let entry = entry.map_err(|error| file_error(&shown, error))?;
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
        let failed = |error| file_error(name, error);
        let path = self.root.join(name).canonicalize().map_err(failed)?;
        if !path.starts_with(&self.root) {
            return Err(file_error(name, "leads outside its folder"));
        }
        // The type is checked before opening, since opening a pipe would wait for a writer.
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(file_error(name, "is not a regular file"));
        }
        read_sized(name, File::open(path).map_err(failed)?, metadata.len())
    }
}

/// Writes each text under its name. The names are not checked, so they must be trusted.
pub fn write_all(
    folder: &Path,
    files: impl IntoIterator<Item = (String, String)>,
) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    files.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
}

/// A relative path with `/` between its parts, on every platform.
pub fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).join("/")
}
