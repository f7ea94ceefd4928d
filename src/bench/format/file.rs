//! The file that a format's reader is given.

use std::collections::BTreeSet;

use crate::{bench::RoundError, model::JobFiles};

/// A result file, with access to the files beside it.
pub struct BenchFile<'a> {
    pub name: &'a str,
    pub files: &'a dyn JobFiles,
    /// The files of the round.
    pub given: &'a BTreeSet<&'a str>,
    /// All that `files` lists. If a single file was opened, its neighbours are readable but unlisted.
    pub listed: &'a BTreeSet<String>,
}

impl BenchFile<'_> {
    /// The bytes of a file in or below this one's folder, if there is such a file.
    pub fn beside(&self, relative: &str) -> Result<Option<Vec<u8>>, RoundError> {
        self.read_if_present(format!("{}{relative}", folder_of(self.name)))
    }

    /// The bytes of a file in the parent of this one's folder, if there is such a file.
    pub fn above(&self, name: &str) -> Result<Option<Vec<u8>>, RoundError> {
        match folder_of(self.name).strip_suffix('/') {
            Some(folder) => self.read_if_present(format!("{}{name}", folder_of(folder))),
            None => Ok(None),
        }
    }

    fn read_if_present(&self, name: String) -> Result<Option<Vec<u8>>, RoundError> {
        match self.files.read(&name) {
            Ok(file) => Ok(Some(file.bytes)),
            Err(error) if self.listed.contains(&name) => Err(error.into()),
            Err(_) => Ok(None),
        }
    }

    pub fn damaged(&self, cause: impl ToString) -> RoundError {
        RoundError::Damaged { file: self.name.into(), cause: cause.to_string() }
    }
}

/// The path up to and with its last `/`.
fn folder_of(path: &str) -> &str {
    path.trim_end_matches(|c| c != '/')
}
