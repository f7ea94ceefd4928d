//! A step's log, with secrets masked. Past its limit it keeps the start and the end.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write as _},
    path::{Path, PathBuf},
};

use bstr::ByteSlice as _;

use super::secrets::SecretMasker;

/// A longer line is masked and written in pieces.
const MAX_LINE_BYTES: usize = 4 << 20;

const START_BYTES: usize = 28 << 20;
const END_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub struct StepLog<'a> {
    secrets: &'a mut SecretMasker,
    /// The last line, until it has ended: a secret may arrive in two pieces.
    open_line: Vec<u8>,
    /// The file is unbuffered, so that it is current if the job is killed.
    file: File,
    path: PathBuf,
    written: usize,
    end: VecDeque<u8>,
    dropped: u64,
    /// The first error, kept for the end: a full disk must not stop us from draining a script's pipe.
    error: Option<io::Error>,
}

impl<'a> StepLog<'a> {
    pub fn create(path: &Path, secrets: &'a mut SecretMasker) -> io::Result<Self> {
        Ok(Self {
            secrets,
            open_line: Vec::new(),
            file: File::create(path)?,
            path: path.into(),
            written: 0,
            end: VecDeque::new(),
            dropped: 0,
            error: None,
        })
    }

    /// The environment's secrets, and those that the job has asked to have masked so far.
    pub fn secrets(&self) -> &SecretMasker {
        self.secrets
    }

    /// All that is kept so far.
    pub fn text(&self) -> io::Result<String> {
        let mut bytes = std::fs::read(&self.path)?;
        bytes.extend(&self.end);
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    pub fn append(&mut self, bytes: &[u8]) {
        let (ended, open) = bytes.split_at(bytes.rfind_byteset("\r\n").map_or(0, |end| end + 1));
        self.open_line.extend(ended);
        if !ended.is_empty() || self.open_line.len() > MAX_LINE_BYTES {
            self.end_line();
        }
        self.open_line.extend(open);
    }

    pub fn end_line(&mut self) {
        let lines = std::mem::take(&mut self.open_line);
        if let Err(error) = self.secrets.learn_from(&lines) {
            self.error.get_or_insert(error);
        }
        // After an error there may be a secret that cannot be masked.
        if self.error.is_none() {
            let masked = self.secrets.mask(&lines);
            self.write(&masked);
        }
    }

    fn write(&mut self, bytes: &[u8]) {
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
        self.end_line();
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
