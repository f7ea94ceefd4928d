//! A step's log. Past its limit it keeps the start and the end.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write as _},
    path::Path,
};

const START_BYTES: usize = 28 << 20;
const END_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub struct Log {
    /// Unbuffered, so that it is current if the job is killed.
    file: File,
    written: usize,
    end: VecDeque<u8>,
    dropped: u64,
    /// Kept for [`Log::finish`]: a full disk must not stop us from draining a script's pipe.
    error: Option<io::Error>,
}

impl Log {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: File::create(path)?,
            written: 0,
            end: VecDeque::new(),
            dropped: 0,
            error: None,
        })
    }

    pub fn append(&mut self, bytes: &[u8]) {
        let (start, rest) = bytes.split_at(bytes.len().min(START_BYTES - self.written));
        self.written += start.len();
        if let Err(error) = self.file.write_all(start) {
            self.error.get_or_insert(error);
        }
        self.end.extend(rest);
        let excess = self.end.len().saturating_sub(END_BYTES);
        self.end.drain(..excess);
        self.dropped += excess as u64;
    }

    /// Says whether anything was left out.
    pub fn finish(mut self) -> io::Result<bool> {
        if let Some(error) = self.error {
            return Err(error);
        }
        if self.dropped > 0 {
            write!(self.file, "\n[proofgate: {} bytes left out]\n", self.dropped)?;
        }
        self.file.write_all(self.end.make_contiguous())?;
        Ok(self.dropped > 0)
    }
}
