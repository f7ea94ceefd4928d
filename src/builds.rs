//! The builds of `proofgate` that the server offers to runners.
//!
//! Each is copied into the data folder under its SHA-256. So a download matches what its job was
//! told, even if the server has been upgraded while the job waited for a runner.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    env::consts,
    fs,
    io::Write as _,
    path::{Path, PathBuf},
};

use anyhow::Context as _;
use tempfile::NamedTempFile;

use crate::{
    model::{Digest, RunnerPlatform},
    protocol::{BuildDownload, BuildDownloads},
    settings::Settings,
};

/// For each platform, beside the one on offer.
const EARLIER_BUILDS_KEPT: usize = 2;

pub struct OfferedBuilds {
    /// Empty without a public address.
    pub downloads: BuildDownloads,
    copies: PathBuf,
}

/// The file to offer for each platform. One in `builds_dir` goes before the server's own.
pub fn build_sources(settings: &Settings) -> BTreeMap<RunnerPlatform, PathBuf> {
    let mut sources = BTreeMap::new();
    if settings.public_url.is_none() {
        return sources;
    }
    let own_platform = RunnerPlatform::of_target(consts::OS, consts::ARCH);
    sources.extend(own_platform.zip(settings.own_binary.clone()));
    for platform in RunnerPlatform::ALL {
        let file = settings.builds_dir.join(platform.file);
        if file.is_file() {
            sources.insert(platform, file);
        }
    }
    sources
}

impl OfferedBuilds {
    pub fn gather(settings: &Settings) -> anyhow::Result<Self> {
        let copies = settings.data_dir.join("offered");
        let mut downloads = BuildDownloads::new();
        for (platform, source) in build_sources(settings) {
            let sha256 = keep_copy(&source, &copies.join(platform.name))
                .with_context(|| format!("cannot offer {} to runners", source.display()))?;
            tracing::info!(platform = platform.name, file = %source.display(), "offering a build");
            if let Some(url) = settings.on_server(&format!("/builds/{}/{sha256}", platform.name)) {
                downloads.insert(platform.name, BuildDownload { url, sha256 });
            }
        }
        Ok(Self { downloads, copies })
    }

    /// Where the copy is, if it exists. Both arguments come from anyone.
    pub fn path(&self, platform: &str, sha256: &str) -> Option<PathBuf> {
        let platform = RunnerPlatform::ALL.into_iter().find(|known| known.name == platform)?;
        let is_digest = sha256.len() == 64 && sha256.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_digest.then(|| self.copies.join(platform.name).join(sha256))
    }
}

/// Writes the copy anew at each start, so that its time says when it was last on offer.
fn keep_copy(source: &Path, folder: &Path) -> std::io::Result<Digest> {
    let bytes = fs::read(source)?;
    let sha256 = Digest::of_bytes(&bytes);
    let path = folder.join(sha256.as_str());
    fs::create_dir_all(folder)?;
    let mut partial = NamedTempFile::new_in(folder)?;
    partial.write_all(&bytes)?;
    partial.persist(&path)?;

    let mut earlier = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path() != path {
            earlier.push((Reverse(entry.metadata()?.modified()?), entry.path()));
        }
    }
    earlier.sort();
    for (_, old) in earlier.iter().skip(EARLIER_BUILDS_KEPT) {
        fs::remove_file(old)?;
    }
    Ok(sha256)
}
