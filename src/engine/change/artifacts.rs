//! Choosing and downloading a run's artifacts.

use std::{
    cmp::Reverse,
    fs::File,
    io::{self},
};

use http::StatusCode;
use jiff::Timestamp;

use crate::{
    engine::{Result, context::WorkContext, error::Error},
    files::HashingWriter,
    github,
    github::RunArtifact,
    model::{CheckKind, Pattern, ReportLocation},
};

/// The limit on all artifacts that one check reads. They go to unnamed files in the data folder.
const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;

/// The files, or why they will never be had.
pub type DownloadedArtifacts = std::result::Result<Vec<(String, File)>, String>;

/// The newest artifact of each name that can hold a check's reports. A pattern's first part names
/// the artifact. "Re-run failed jobs" keeps what the other jobs uploaded in earlier attempts.
///
/// The list does not say which attempt made each, so those of later ones are known by their time.
pub fn with_reports<'a>(
    all: &'a [RunArtifact],
    kind: &CheckKind,
    superseded_at: Option<Timestamp>,
) -> Vec<&'a RunArtifact> {
    let patterns: Vec<&Pattern> = match kind {
        CheckKind::Plain => Vec::new(),
        CheckKind::Tests { reports, .. } | CheckKind::Benchmark { reports, .. } => match reports {
            ReportLocation::Written(head) => head.0.iter().collect(),
            ReportLocation::Uploaded { base, head } => base.0.iter().chain(&head.0).collect(),
        },
    };
    let may_hold = |artifact: &RunArtifact| {
        patterns.iter().filter(|pattern| !pattern.is_negated()).any(|pattern| {
            let first = pattern.as_str().split('/').next().unwrap_or_default();
            first.contains("**")
                || first
                    .parse::<Pattern>()
                    .map_or(true, |first| first.covers(artifact.name.as_bytes()))
        })
    };
    let was_there = |artifact: &RunArtifact| {
        superseded_at.is_none_or(|until| artifact.created_at.is_some_and(|made| made < until))
    };
    let mut wanted: Vec<_> = all.iter().filter(|it| was_there(it) && may_hold(it)).collect();
    // A later artifact can have the lower id.
    wanted.sort_by_key(|artifact| (&artifact.name, Reverse((artifact.created_at, artifact.id))));
    wanted.dedup_by_key(|artifact| &artifact.name);
    wanted
}

/// GitHub can list an artifact only after its run has completed. True if there is none, or if one
/// that a pattern of the head's reports names outright is missing.
pub fn may_be_late(listed: &[&RunArtifact], kind: &CheckKind, is_exec: bool) -> bool {
    let (CheckKind::Tests { reports, .. } | CheckKind::Benchmark { reports, .. }) = kind else {
        return listed.is_empty();
    };
    if listed.is_empty() || is_exec {
        return listed.is_empty();
    }
    let patterns = reports.of_head().0.iter().filter(|pattern| !pattern.is_negated());
    let first_parts = patterns.filter_map(|pattern| Some(pattern.as_str().split_once('/')?.0));
    let mut names = first_parts.filter(|name| !name.contains(['*', '?', '+', '[', '\\']));
    names.any(|name| !listed.iter().any(|artifact| artifact.name == name))
}

pub async fn download(
    context: &WorkContext<'_>,
    artifacts: &[&RunArtifact],
) -> Result<DownloadedArtifacts> {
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
        let file = tempfile::tempfile_in(&context.engine.settings.data_dir)?;
        let mut hashed = HashingWriter::new(file);
        match context.api.download(artifact.id, &mut hashed, room).await {
            Err(error) if error.is(StatusCode::GONE) => return Ok(Err(expired())),
            Err(github::Error::TooLarge { .. }) => return Ok(Err(too_large())),
            downloaded => downloaded?,
        }
        let (mut file, found) = hashed.finish();
        let promised = artifact.digest.as_ref().and_then(|digest| digest.strip_prefix("sha256:"));
        if promised.is_some_and(|promised| promised != found.as_str()) {
            let cause = format!("artifact {} does not match its digest", artifact.name);
            return Err(Error::CorruptDownload(cause));
        }
        room = room.saturating_sub(file.metadata()?.len());
        io::Seek::rewind(&mut file)?;
        files.push((artifact.name.clone(), file));
    }
    Ok(Ok(files))
}

pub fn newest_named<'a>(all: &'a [RunArtifact], name: &str) -> Option<&'a RunArtifact> {
    all.iter().filter(|artifact| artifact.name == name).max_by_key(|artifact| artifact.id)
}
