//! Artifacts, and the second origin that stores them.

use std::{
    collections::BTreeMap,
    io::{Cursor, Write},
    path::Path,
    time::Duration,
};

use jiff::Timestamp;
use serde_json::json;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{
    Run,
    exchange::{Call, Handled, Reply, found, number, refuse, sha256},
    world::{Scope, World},
};
use crate::support::files_below;

const RETENTION: Duration = Duration::from_hours(90 * 24);

#[derive(Debug, Clone)]
pub struct Artifact {
    pub name: String,
    pub files: BTreeMap<String, Vec<u8>>,
}

pub struct Stored {
    pub run: u64,
    name: String,
    bytes: Vec<u8>,
    digest: String,
    created_at: Timestamp,
    expires_at: Timestamp,
}

impl Artifact {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), files: BTreeMap::new() }
    }

    pub fn file(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.to_owned(), content.as_ref().to_vec());
        self
    }

    pub fn folder(name: &str, dir: &Path) -> Self {
        files_below(dir).iter().fold(Self::new(name), |artifact, file| {
            let path = file.strip_prefix(dir).unwrap().to_string_lossy();
            artifact.file(&path, std::fs::read(file).unwrap())
        })
    }

    pub fn zip(&self) -> Vec<u8> {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, content) in &self.files {
            zip.start_file(path, options).unwrap();
            zip.write_all(content).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }
}

impl Scope<'_> {
    pub fn list_artifacts(&self, run: u64, call: &Call) -> Handled {
        let is_live = found(self.repo.runs.get(&run))?.latest().progress.conclusion.is_none();
        if is_live && self.site.enterprise.is_some() {
            return call.counted_page("artifacts", []);
        }
        let artifacts = (self.repo.artifacts.iter().rev()).filter(|(_, stored)| stored.run == run);
        let listed = artifacts.map(|(id, stored)| {
            json!({
                "id": id,
                "name": stored.name,
                "size_in_bytes": stored.bytes.len(),
                "archive_download_url": format!("{}/actions/artifacts/{id}/zip", self.api_url()),
                "digest": self.site.enterprise.is_none().then_some(&stored.digest),
                "expired": self.site.now() >= stored.expires_at,
                "created_at": stored.created_at,
                "updated_at": stored.created_at,
                "expires_at": stored.expires_at,
                "workflow_run": { "id": run, "repository_id": self.repo.id },
            })
        });
        call.counted_page("artifacts", listed)
    }

    pub fn locate_artifact(&self, id: u64) -> Handled {
        let now = self.site.now();
        if now >= found(self.repo.artifacts.get(&id))?.expires_at {
            return refuse(410, "Artifact has expired");
        }
        let (origin, repo, until) = (&self.site.storage_url, self.repo.id, now.as_second() + 60);
        Ok(Reply::empty(302)
            .header("location", format!("{origin}/blobs/{repo}/{id}?until={until}")))
    }
}

pub fn serve_blob(world: &mut World, call: &Call) -> Handled {
    if call.header("authorization").is_some() {
        return refuse(400, "The storage takes no Authorization header");
    }
    let until = call.param("until").and_then(|until| until.parse::<i64>().ok());
    if until.is_none_or(|until| until < world.site.now().as_second()) {
        return refuse(403, "The signature has expired");
    }
    let (repo, id) = found(call.path.trim_start_matches("/blobs/").split_once('/'))?;
    let stored = found(found(world.repos.get(&number(repo)?))?.artifacts.get(&number(id)?))?;
    Ok(Reply { body: stored.bytes.clone(), ..Reply::empty(200) })
}

impl Run {
    pub fn upload(&self, artifact: Artifact) {
        self.upload_zip(&artifact.name, artifact.zip());
    }

    pub fn upload_zip(&self, name: &str, bytes: Vec<u8>) {
        self.repo.with(|scope| {
            let stored = Stored {
                run: self.id,
                name: name.into(),
                digest: format!("sha256:{}", sha256(&bytes)),
                bytes,
                created_at: scope.site.now(),
                expires_at: scope.site.now() + RETENTION,
            };
            scope.repo.artifacts.insert(scope.site.next_id("artifact", 5_000_000_001), stored);
        });
    }

    /// Flips a bit in each of its artifacts. Doing it again mends them.
    pub fn corrupt_artifacts(&self) {
        self.repo.with(|scope| {
            let own = scope.repo.artifacts.values_mut().filter(|stored| stored.run == self.id);
            own.for_each(|stored| stored.bytes[0] ^= 1);
        });
    }

    pub fn expire_artifacts(&self) {
        self.repo.with(|scope| {
            let own = scope.repo.artifacts.values_mut().filter(|stored| stored.run == self.id);
            own.for_each(|stored| stored.expires_at = scope.site.now());
        });
    }
}
