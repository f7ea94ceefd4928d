//! A lock for each mirror, and the eviction of mirrors when they take too much room.

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, Once},
    time::SystemTime,
};

use itertools::Itertools as _;
use tokio::sync::OwnedMutexGuard;

use super::packs::MirrorPacks;
use crate::model::RepoId;

/// The sole right to use one mirror.
pub type MirrorGuard = OwnedMutexGuard<()>;

#[derive(Debug)]
pub struct MirrorRegistry {
    dir: PathBuf,
    max_bytes: u64,
    entries: Mutex<HashMap<RepoId, MirrorEntry>>,
    scanned: Once,
}

#[derive(Debug, Default)]
struct MirrorEntry {
    lock: Arc<tokio::sync::Mutex<()>>,
    bytes: u64,
    used: Option<SystemTime>,
}

impl MirrorRegistry {
    pub fn new(dir: PathBuf, max_bytes: u64) -> Self {
        Self { dir, max_bytes, entries: Mutex::default(), scanned: Once::new() }
    }

    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    pub fn folder(&self, id: RepoId) -> PathBuf {
        self.dir.join(id.to_string())
    }

    pub async fn lock(&self, id: RepoId) -> MirrorGuard {
        let lock = self.entries().entry(id).or_default().lock.clone();
        lock.lock_owned().await
    }

    /// Unlocks the mirror, and deletes idle mirrors until the rest fit.
    pub fn release(&self, id: RepoId, guard: MirrorGuard) {
        self.scanned.call_once(|| self.scan_disk());
        self.record(id, Some(SystemTime::now()));
        drop(guard);
        for id in self.least_recently_used() {
            let entries = self.entries();
            if entries.values().map(|entry| entry.bytes).sum::<u64>() <= self.max_bytes {
                break;
            }
            let idle = entries[&id].lock.clone().try_lock_owned();
            drop(entries);
            if let Ok(guard) = idle {
                self.evict(id, &guard);
            }
        }
    }

    pub fn evict(&self, id: RepoId, _: &MirrorGuard) {
        if let Err(error) = MirrorPacks::new(self.folder(id)).delete() {
            tracing::warn!(repo = %id, %error, "cannot delete the mirror");
        }
        self.record(id, None);
    }

    /// Registers the mirrors that an earlier process left.
    fn scan_disk(&self) {
        for folder in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            if let Ok(id) = folder.file_name().to_string_lossy().parse() {
                self.record(RepoId(id), folder.metadata().and_then(|meta| meta.modified()).ok());
            }
        }
    }

    fn record(&self, id: RepoId, used: Option<SystemTime>) {
        let bytes = MirrorPacks::new(self.folder(id)).bytes();
        let mut entries = self.entries();
        let entry = entries.entry(id).or_default();
        entry.bytes = bytes;
        entry.used = used;
    }

    fn least_recently_used(&self) -> Vec<RepoId> {
        let entries = self.entries();
        let on_disk = entries.keys().copied().filter(|id| entries[id].bytes > 0);
        on_disk.sorted_by_key(|id| entries[id].used).collect()
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<RepoId, MirrorEntry>> {
        self.entries.lock().expect("no panic under this lock")
    }
}
