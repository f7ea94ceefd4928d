//! A run's downloaded artifacts, read in place. No name in them is ever used as a path.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    sync::{Mutex, PoisonError},
};

use zip::ZipArchive;

use super::{MAX_ENTRIES, file_error, read_sized, too_many_entries};
use crate::{
    judge::FileEnds,
    model::{FileError, JobFiles, MAX_REPORT_BYTES, MemoryBudget, ReportFile},
};

/// The most that a run's artifacts may hold together, after decompression.
pub const MAX_EXPANDED_BYTES: u64 = 8 << 30;

/// The largest table of contents of one archive. It is loaded before its entries can be counted.
const MAX_DIRECTORY_BYTES: u64 = 64 << 20;

/// What messages call a download that has no name.
const UNNAMED: &str = "the artifact";

#[derive(Debug, Default)]
pub struct ArtifactFiles {
    downloads: Vec<Mutex<Download>>,
    entries: BTreeMap<String, Entry>,
    expanded_bytes: u64,
    budget: MemoryBudget,
}

#[derive(Debug)]
enum Download {
    Zip(ZipArchive<BufReader<File>>),
    Raw(File),
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    download: usize,
    index: usize,
    size: u64,
}

impl ArtifactFiles {
    /// Names are `ARTIFACT/path`. A download that is no zip is the one file `ARTIFACT`.
    pub fn open(downloads: Vec<(String, File)>) -> Result<Self, FileError> {
        let mut artifacts = Self::default();
        for (name, mut file) in downloads {
            if is_zip(&mut file).map_err(|error| file_error(&name, error))? {
                artifacts.add_zip(&name, &format!("{name}/"), file)?;
            } else {
                artifacts.add_raw(name, file)?;
            }
        }
        Ok(artifacts)
    }

    /// Opens one archive, whose names have no prefix.
    pub fn single(file: File) -> Result<Self, FileError> {
        let mut artifacts = Self::default();
        artifacts.add_zip(UNNAMED, "", file)?;
        Ok(artifacts)
    }

    /// The size of all the files together.
    pub fn expanded_bytes(&self) -> u64 {
        self.expanded_bytes
    }

    pub fn set_memory_budget(&mut self, budget: MemoryBudget) {
        self.budget = budget;
    }

    /// Each file's name and size.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.entries.iter().map(|(name, entry)| (name.as_str(), entry.size))
    }

    /// The first and the last bytes of a file in an archive, outside the memory budget. `None` if it
    /// cannot be read, or is larger than the `room` that is left to unpack.
    pub fn read_ends(
        &self,
        name: &str,
        (first, last): (usize, usize),
        room: &mut u64,
    ) -> Option<FileEnds> {
        let entry = self.entries.get(name)?;
        *room = room.checked_sub(entry.size)?;
        let download = &self.downloads[entry.download];
        let mut download = download.lock().unwrap_or_else(PoisonError::into_inner);
        let Download::Zip(archive) = &mut *download else { return None };
        let mut file = archive.by_index(entry.index).ok()?;
        let between = entry.size.saturating_sub((first + last) as u64);
        let mut ends = FileEnds { is_cut: between > 0, ..FileEnds::default() };
        file.by_ref().take(first as u64).read_to_end(&mut ends.start).ok()?;
        io::copy(&mut file.by_ref().take(between), &mut io::sink()).ok()?;
        file.take(last as u64).read_to_end(&mut ends.end).ok()?;
        Some(ends)
    }

    fn add_raw(&mut self, name: String, file: File) -> Result<(), FileError> {
        let size = file.metadata().map_err(|error| file_error(&name, error))?.len();
        self.add_entry(&name, name.clone(), 0, size)?;
        self.downloads.push(Mutex::new(Download::Raw(file)));
        Ok(())
    }

    fn add_zip(&mut self, artifact: &str, prefix: &str, file: File) -> Result<(), FileError> {
        let broken =
            |error| file_error(artifact, format!("is not a readable zip archive ({error})"));
        let mut limited = LimitedReader { inner: BufReader::new(file), left: MAX_DIRECTORY_BYTES };
        match ZipArchive::new(&mut limited).map(|archive| archive.len()) {
            Ok(count) if count + self.entries.len() <= MAX_ENTRIES => {}
            Err(error) if limited.left > 0 => return Err(broken(error)),
            _ => return Err(too_many_entries(artifact)),
        }
        let archive = ZipArchive::new(limited.inner).map_err(broken)?;
        if archive.has_duplicate_names() {
            return Err(file_error(artifact, "holds two entries of one name"));
        }
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(broken)?;
            if !entry.is_dir() {
                let path = entry.name().map_err(broken)?.replace('\\', "/");
                self.add_entry(artifact, format!("{prefix}{path}"), index, entry.size())?;
            }
        }
        self.downloads.push(Mutex::new(Download::Zip(archive)));
        Ok(())
    }

    /// Lists an entry of the download that is being added.
    fn add_entry(
        &mut self,
        artifact: &str,
        name: String,
        index: usize,
        size: u64,
    ) -> Result<(), FileError> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(size);
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            let limit = MAX_EXPANDED_BYTES >> 30;
            return Err(file_error(artifact, format!("expands past the limit of {limit} GiB")));
        }
        match self.entries.insert(name, Entry { download: self.downloads.len(), index, size }) {
            Some(_) => Err(file_error(artifact, "holds two entries of one name")),
            None => Ok(()),
        }
    }
}

impl JobFiles for ArtifactFiles {
    fn memory_budget(&self) -> MemoryBudget {
        self.budget.clone()
    }

    fn names(&self) -> Vec<String> {
        self.entries.keys().cloned().collect()
    }

    fn read(&self, name: &str) -> Result<ReportFile, FileError> {
        let entry =
            self.entries.get(name).ok_or_else(|| file_error(name, "is not in the artifact"))?;
        // A larger file is refused for its size, which no budget would mend.
        if entry.size <= MAX_REPORT_BYTES {
            self.budget.check(entry.size as usize).map_err(|error| file_error(name, error))?;
        }
        let download = &self.downloads[entry.download];
        match &mut *download.lock().unwrap_or_else(PoisonError::into_inner) {
            Download::Zip(archive) => {
                let file =
                    archive.by_index(entry.index).map_err(|error| file_error(name, error))?;
                read_sized(name, file, entry.size)
            }
            Download::Raw(file) => {
                file.rewind().map_err(|error| file_error(name, error))?;
                read_sized(name, file, entry.size)
            }
        }
    }
}

fn is_zip(file: &mut File) -> io::Result<bool> {
    let mut magic = Vec::new();
    file.rewind()?;
    file.take(4).read_to_end(&mut magic)?;
    Ok(matches!(&magic[..], b"PK\x03\x04" | b"PK\x05\x06"))
}

/// A reader that fails after a number of bytes, wherever they are read.
struct LimitedReader<R> {
    inner: R,
    left: u64,
}

impl<R: Read> Read for LimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let read = self.inner.read(buffer)?;
        self.left = self.left.saturating_sub(read as u64);
        Ok(read)
    }
}

impl<R: Seek> Seek for LimitedReader<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.inner.stream_position()
    }
}
