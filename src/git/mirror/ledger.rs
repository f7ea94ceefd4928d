//! Whose turn it is at each mirror, and which mirrors go when they take too much room.

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, Once},
    time::SystemTime,
};

use tokio::sync::OwnedMutexGuard;

use super::packs::MirrorPacks;
use crate::model::RepoId;

/// The sole right to use one mirror.
pub type MirrorGuard = OwnedMutexGuard<()>;

#[derive(Debug)]
pub struct MirrorRegistry {
    dir: PathBuf,
    max_bytes: u64,
    entries: Mutex<HashMap<RepoId, Entry>>,
    surveyed: Once,
}

#[derive(Debug, Default)]
struct Entry {
    turn: Arc<tokio::sync::Mutex<()>>,
    bytes: u64,
    used: Option<SystemTime>,
}

impl MirrorRegistry {
    pub fn new(dir: PathBuf, max_bytes: u64) -> Self {
        Self { dir, max_bytes, entries: Mutex::default(), surveyed: Once::new() }
    }

    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    pub fn folder(&self, id: RepoId) -> PathBuf {
        self.dir.join(id.to_string())
    }

    pub async fn turn(&self, id: RepoId) -> MirrorGuard {
        let turn = self.entries().entry(id).or_default().turn.clone();
        turn.lock_owned().await
    }

    /// Ends a turn, and deletes idle mirrors until the rest fit.
    pub fn settle(&self, id: RepoId, turn: MirrorGuard) {
        self.surveyed.call_once(|| self.survey());
        self.record(id, Some(SystemTime::now()));
        drop(turn);
        for id in self.least_recently_used() {
            let entries = self.entries();
            if entries.values().map(|entry| entry.bytes).sum::<u64>() <= self.max_bytes {
                break;
            }
            let idle = entries[&id].turn.clone().try_lock_owned();
            drop(entries);
            if let Ok(turn) = idle {
                self.evict(id, &turn);
            }
        }
    }

    pub fn evict(&self, id: RepoId, _: &MirrorGuard) {
        if let Err(error) = MirrorPacks::new(self.folder(id)).delete() {
            tracing::warn!(repo = %id, %error, "cannot delete the mirror");
        }
        self.record(id, None);
    }

    /// Takes in the mirrors that an earlier process left.
    fn survey(&self) {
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
        (entry.bytes, entry.used) = (bytes, used);
    }

    fn least_recently_used(&self) -> Vec<RepoId> {
        let entries = self.entries();
        let mut ids: Vec<RepoId> =
            entries.keys().copied().filter(|id| entries[id].bytes > 0).collect();
        ids.sort_by_key(|id| entries[id].used);
        ids
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<RepoId, Entry>> {
        self.entries.lock().expect("no panic under this lock")
    }
}
