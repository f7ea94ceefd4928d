//! Folders and downloaded artifacts as [`JobFiles`](crate::model::JobFiles), within stated limits.

mod artifacts;
mod folder;
mod hashing;

use std::{fmt::Display, io::Read};

pub use artifacts::*;
pub use folder::*;
pub use hashing::*;

use crate::model::{FileError, MAX_REPORT_BYTES, ReportFile};

/// The most entries in a folder, or in a run's artifacts together.
pub const MAX_ENTRIES: usize = 200_000;

fn file_error(name: &str, cause: impl Display) -> FileError {
    FileError { name: name.into(), cause: cause.to_string() }
}

fn too_many_entries(name: &str) -> FileError {
    file_error(name, format!("holds more than the limit of {MAX_ENTRIES} entries"))
}

/// Reads a file that claims to have `size` bytes, and never more than that.
fn read_sized(name: &str, reader: impl Read, size: u64) -> Result<ReportFile, FileError> {
    if size > MAX_REPORT_BYTES {
        let limit = MAX_REPORT_BYTES >> 20;
        return Err(file_error(name, format!("is larger than the limit of {limit} MiB")));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    reader.take(size + 1).read_to_end(&mut bytes).map_err(|error| file_error(name, error))?;
    if bytes.len() as u64 != size {
        return Err(file_error(name, format!("does not have its stated size of {size} bytes")));
    }
    Ok(ReportFile { name: name.into(), bytes })
}
