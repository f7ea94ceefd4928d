//! Choosing and downloading a run's artifacts.

use std::{
    fs::File,
    io::{self, Write},
};

use http::StatusCode;
use jiff::Timestamp;
use sha2::{Digest as _, Sha256};

use crate::{
    engine::{Result, task::Task},
    github::{self, Artifact},
    model::{Kind, Pattern, Reports},
};

/// For all artifacts that one check reads. They go to unnamed files in the data folder.
const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;

/// The files, or why they will never be had.
pub type Downloads = std::result::Result<Vec<(String, File)>, String>;

/// When an attempt ran. The list of artifacts does not say which attempt made each.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub is_first: bool,
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Window {
    fn holds(self, artifact: &Artifact) -> bool {
        let made = artifact.created_at;
        (self.is_first || made.zip(self.from).is_some_and(|(made, from)| made >= from))
            && self.until.is_none_or(|until| made.is_some_and(|made| made < until))
    }
}

/// Those of one attempt that can hold a check's reports. A pattern's first part names the artifact.
pub fn with_reports<'a>(all: &'a [Artifact], kind: &Kind, window: Window) -> Vec<&'a Artifact> {
    let patterns: Vec<&Pattern> = match kind {
        Kind::Plain => Vec::new(),
        Kind::Tests { reports, .. } | Kind::Benchmark { reports, .. } => match reports {
            Reports::Written(head) => head.0.iter().collect(),
            Reports::Uploaded { base, head } => base.0.iter().chain(&head.0).collect(),
        },
    };
    let may_hold = |artifact: &Artifact| {
        patterns.iter().filter(|pattern| !pattern.is_negated()).any(|pattern| {
            let first = pattern.as_str().split('/').next().unwrap_or_default();
            first.contains("**")
                || first
                    .parse::<Pattern>()
                    .map_or(true, |first| first.covers(artifact.name.as_bytes()))
        })
    };
    all.iter().filter(|artifact| window.holds(artifact) && may_hold(artifact)).collect()
}

pub async fn download(task: &Task<'_>, artifacts: &[&Artifact]) -> Result<Downloads> {
    let too_large = || {
        format!(
            "the artifacts are larger than {} GiB; start each report pattern with its artifact's name",
            MAX_DOWNLOAD_BYTES >> 30,
        )
    };
    if artifacts.iter().fold(0, |sum, one| one.size_in_bytes.saturating_add(sum))
        > MAX_DOWNLOAD_BYTES
    {
        return Ok(Err(too_large()));
    }
    let mut files = Vec::new();
    let mut room = MAX_DOWNLOAD_BYTES;
    for artifact in artifacts {
        let expired = || format!("artifact {} has expired or was deleted", artifact.name);
        if artifact.expired {
            return Ok(Err(expired()));
        }
        let file = tempfile::tempfile_in(&task.engine.settings.data_dir)?;
        let mut hashed = Hashed { file, hash: Sha256::new() };
        match task.api.download(artifact.id, &mut hashed, room).await {
            Err(error) if error.is(StatusCode::GONE) => return Ok(Err(expired())),
            Err(github::Error::TooLarge { .. }) => return Ok(Err(too_large())),
            downloaded => downloaded?,
        }
        let promised = artifact.digest.as_ref().and_then(|digest| digest.strip_prefix("sha256:"));
        if promised.is_some_and(|promised| promised != hex::encode(hashed.hash.finalize())) {
            return Ok(Err(format!("artifact {} does not match its digest", artifact.name)));
        }
        room = room.saturating_sub(hashed.file.metadata()?.len());
        io::Seek::rewind(&mut hashed.file)?;
        files.push((artifact.name.clone(), hashed.file));
    }
    Ok(Ok(files))
}

struct Hashed {
    file: File,
    hash: Sha256,
}

impl Write for Hashed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
