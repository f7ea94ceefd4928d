//! The files that a job leaves behind, wherever they are kept.

use super::memory::MemoryBudget;

/// The largest report that is read, after decompression.
pub const MAX_REPORT_BYTES: u64 = 512 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReportFile {
    /// The file's path with `/` between the parts; for messages and for finding its companions.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct FileError {
    pub name: String,
    pub cause: String,
}

/// A folder or a run's artifacts. Names are untrusted, and are never used as paths to write to.
pub trait JobFiles {
    /// The files' paths, sorted, with `/` between the parts.
    fn names(&self) -> Vec<String>;

    /// Refuses a file of more than [`MAX_REPORT_BYTES`].
    fn read(&self, name: &str) -> Result<ReportFile, FileError>;

    /// The memory that the files, and what is read from them, may take.
    fn memory_budget(&self) -> MemoryBudget {
        MemoryBudget::default()
    }
}

/// The files below one folder of others, under their names in that folder.
pub struct SubfolderFiles<'a> {
    pub files: &'a dyn JobFiles,
    pub folder: &'a str,
}

impl JobFiles for SubfolderFiles<'_> {
    fn names(&self) -> Vec<String> {
        let below =
            |name: String| Some(name.strip_prefix(self.folder)?.strip_prefix('/')?.to_owned());
        self.files.names().into_iter().filter_map(below).collect()
    }

    fn read(&self, name: &str) -> Result<ReportFile, FileError> {
        match self.files.read(&format!("{}/{name}", self.folder)) {
            Ok(file) => Ok(ReportFile { name: name.into(), ..file }),
            Err(error) => Err(FileError { name: name.into(), ..error }),
        }
    }

    fn memory_budget(&self) -> MemoryBudget {
        self.files.memory_budget()
    }
}
