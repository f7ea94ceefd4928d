//! Getting an archive of outputs onto this machine, and verifying it before anything is unpacked.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, Write},
    path::Path,
    time::Duration,
    time::Instant,
};

use http::StatusCode;
use zip::ZipArchive;

use super::archive::ARCHIVE;
use crate::{
    exec::{
        git_command::PAUSE_SECONDS,
        process::ProcessSupervisor,
        site::{ExecSite, FetchRemote, OutputsRoute},
    },
    files::HashingWriter,
    github::{self, HttpTransport},
    model::{ArtifactId, Digest},
    platform::InterruptFlag,
    protocol::StepEnd,
};

/// A download may be damaged on its way. If the next is too, the artifact itself is.
const MAX_DAMAGED: usize = 2;

/// An archive whose digest is the one that its job reported.
pub enum FetchedArchive {
    Plain(File),
    Zipped(ZipArchive<BufReader<File>>),
}

impl FetchedArchive {
    pub fn open(&mut self) -> io::Result<Box<dyn Read + '_>> {
        match self {
            Self::Plain(file) => file.rewind().map(|()| Box::new(BufReader::new(file)) as _),
            Self::Zipped(zip) => Ok(Box::new(zip.by_name(ARCHIVE)?)),
        }
    }

    fn verified(mut self, sha256: &Digest) -> Option<Self> {
        let mut hashed = HashingWriter::new(io::sink());
        io::copy(&mut self.open().ok()?, &mut hashed).ok()?;
        (hashed.finish().1 == *sha256).then_some(self)
    }
}

/// `None` if the archive is gone or damaged, and so must be built again.
pub fn fetch(
    site: &ExecSite<'_>,
    artifact: Option<ArtifactId>,
    sha256: &Digest,
    work: &Path,
    supervisor: &mut ProcessSupervisor<'_>,
) -> Result<Option<FetchedArchive>, StepEnd> {
    let (url, remote) = match (site.outputs, artifact, &site.remote) {
        (OutputsRoute::Folder(folder), ..) => {
            return Ok(
                FetchedArchive::Plain(File::open(folder.join(sha256.as_str()))?).verified(sha256)
            );
        }
        (OutputsRoute::Artifacts { api: Some(api), .. }, Some(id), Some(remote)) => {
            (format!("{api}/actions/artifacts/{id}/zip"), remote)
        }
        _ => return Err(StepEnd::Error("GITHUB_API_URL or GITHUB_REPOSITORY is not set".into())),
    };
    let mut pauses = PAUSE_SECONDS.into_iter();
    let mut damaged = 0;
    loop {
        let mut file = tempfile::tempfile_in(work)?;
        let downloaded = download(&url, remote, &mut file, supervisor);
        supervisor.may_go_on()?;
        match downloaded {
            Ok(()) => {
                let zip = ZipArchive::new(BufReader::new(file)).ok().map(FetchedArchive::Zipped);
                let archive = zip.and_then(|zip| zip.verified(sha256));
                damaged += 1;
                if archive.is_some() || damaged == MAX_DAMAGED {
                    return Ok(archive);
                }
                supervisor.note("the download does not match its digest");
            }
            Err(error) if error.is(StatusCode::NOT_FOUND) || error.is(StatusCode::GONE) => {
                return Ok(None);
            }
            Err(error) if error.to_string().contains("not accessible by integration") => {
                return Err(StepEnd::Error(
                    "the job workflow lacks the permission `actions: read`".into(),
                ));
            }
            Err(error) => {
                let seconds = pauses
                    .next()
                    .ok_or_else(|| StepEnd::Error(format!("the download failed: {error}")))?;
                supervisor
                    .note(&format!("the download failed: {error}; trying again in {seconds} s"));
                supervisor.pause(&remote.clock, Duration::from_secs(seconds))?;
            }
        }
    }
}

fn download(
    url: &str,
    remote: &FetchRemote,
    to: &mut File,
    supervisor: &ProcessSupervisor<'_>,
) -> github::Result<()> {
    let lost = |error: &dyn std::fmt::Display| github::Error::Lost(error.to_string());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| lost(&error))?;
    let time_left = supervisor.deadline.saturating_duration_since(Instant::now());
    let mut writer = UnlessInterrupted { to, interrupt: supervisor.interrupt };
    runtime.block_on(async {
        let transport = HttpTransport::from_env().map_err(|error| lost(&error))?;
        transport.download(url, remote.token.as_ref(), &mut writer, time_left).await
    })
}

struct UnlessInterrupted<'a> {
    to: &'a mut File,
    interrupt: &'a InterruptFlag,
}

impl Write for UnlessInterrupted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.interrupt.is_raised() {
            return Err(io::Error::other("the job was cancelled"));
        }
        self.to.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}
