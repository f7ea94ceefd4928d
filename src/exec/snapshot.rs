//! Taking what the scripts made out of a folder, and leaving what earlier steps made.

use std::{
    collections::HashMap,
    fs::{self, File, Metadata},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use tempfile::TempDir;
use walkdir::WalkDir;

/// Of the earlier steps' files, the smallest are kept in a copy, up to this size in all. One without
/// a copy is left out of the base's tree if a script has changed it, and so is built again.
const MAX_COPIED_BYTES: u64 = 2 << 30;

/// The files of a checkout before any script has run in it.
pub struct CheckoutSnapshot {
    root: PathBuf,
    /// Our own folders, which may lie inside the checkout.
    own_folders: Vec<PathBuf>,
    /// Every file and folder, by its path from the root.
    entries: HashMap<PathBuf, EntryState>,
    /// A folder on the checkout's file system, so that files can be moved there.
    store: TempDir,
}

#[derive(PartialEq, Eq)]
enum EntryState {
    Folder,
    File { size: u64, modified: SystemTime },
    Link(PathBuf),
}

/// What scripts had made in a checkout, moved out of it.
pub struct BuildProducts {
    folder: TempDir,
    paths: Vec<PathBuf>,
}

impl CheckoutSnapshot {
    /// A snapshot without copies, which can only tell what is new.
    pub fn listing(root: &Path, own_folders: Vec<PathBuf>) -> io::Result<Self> {
        Self::take(root, &std::env::temp_dir(), own_folders, |_| false)
    }

    /// `is_unversioned` says whether git could not give a file back. The copies go into `store_in`.
    pub fn take(
        root: &Path,
        store_in: &Path,
        own_folders: Vec<PathBuf>,
        is_unversioned: impl Fn(&Path) -> bool,
    ) -> io::Result<Self> {
        let store = tempfile::Builder::new().prefix("proofgate-aside").tempdir_in(store_in)?;
        let mut snapshot =
            Self { root: root.canonicalize()?, own_folders, entries: HashMap::new(), store };
        snapshot.refresh()?;
        let mut files = Vec::new();
        for (path, state) in &snapshot.entries {
            if let EntryState::File { size, .. } = state
                && is_unversioned(path)
            {
                files.push((*size, path));
            }
        }
        files.sort_unstable();
        let mut room = MAX_COPIED_BYTES;
        for (size, path) in files {
            let Some(left) = room.checked_sub(size) else { break };
            room = left;
            copy_with_time(&snapshot.root.join(path), &snapshot.copy_of(path))?;
        }
        Ok(snapshot)
    }

    /// Takes the checkout as it is now for the state to return to.
    pub fn refresh(&mut self) -> io::Result<()> {
        let mut entries = HashMap::new();
        self.walk(|path, state| {
            entries.insert(path, state);
            true
        })?;
        self.entries = entries;
        Ok(())
    }

    /// Moves out all that is new or changed, and puts back what it has a copy of.
    /// Returns what it moved, and the files that are still to be put back.
    pub fn take_out_products(&self) -> io::Result<(BuildProducts, Vec<PathBuf>)> {
        let mut paths = Vec::new();
        self.walk(|path, state| {
            let is_as_before = self.entries.get(&path) == Some(&state);
            if !is_as_before {
                paths.push(path);
            }
            is_as_before
        })?;
        let products = BuildProducts { folder: TempDir::new_in(self.store.path())?, paths };
        for path in &products.paths {
            rename(&self.root.join(path), &products.folder.path().join(path))?;
        }
        let mut missing = Vec::new();
        for (path, state) in &self.entries {
            let place = self.root.join(path);
            if place.symlink_metadata().is_ok() {
                continue;
            }
            if *state == EntryState::Folder {
                fs::create_dir_all(place)?;
            } else if self.copy_of(path).exists() {
                copy_with_time(&self.copy_of(path), &place)?;
            } else {
                missing.push(path.clone());
            }
        }
        Ok((products, missing))
    }

    /// Deletes the files and folders that were not there.
    pub fn delete_new(&self) -> io::Result<()> {
        let mut new = Vec::new();
        self.walk(|path, state| {
            let is_known = self.entries.contains_key(&path);
            if !is_known {
                new.push((self.root.join(path), state));
            }
            is_known
        })?;
        new.into_iter().try_for_each(|(path, state)| match state {
            EntryState::Folder => fs::remove_dir_all(path),
            EntryState::File { .. } | EntryState::Link(_) => fs::remove_file(path),
        })
    }

    pub fn put_back(&self, products: BuildProducts) -> io::Result<()> {
        let restore = |path| rename(&products.folder.path().join(path), &self.root.join(path));
        products.paths.iter().try_for_each(restore)
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        self.store.path().join("copies").join(path)
    }

    /// `visit` says whether to go into a folder.
    fn walk(&self, mut visit: impl FnMut(PathBuf, EntryState) -> bool) -> io::Result<()> {
        let mut entries = WalkDir::new(&self.root).min_depth(1).into_iter();
        while let Some(entry) = entries.next().transpose()? {
            let path = entry.path().strip_prefix(&self.root).map_err(io::Error::other)?;
            let is_exempt =
                entry.file_name() == ".git" || self.own_folders.iter().any(|it| it == entry.path());
            let goes_in = !is_exempt
                && visit(path.into(), state_of(entry.path(), &entry.path().symlink_metadata()?)?);
            if entry.file_type().is_dir() && !goes_in {
                entries.skip_current_dir();
            }
        }
        Ok(())
    }
}

fn state_of(path: &Path, metadata: &Metadata) -> io::Result<EntryState> {
    if metadata.is_dir() {
        return Ok(EntryState::Folder);
    }
    if metadata.is_symlink() {
        return fs::read_link(path).map(EntryState::Link);
    }
    Ok(EntryState::File { size: metadata.len(), modified: metadata.modified()? })
}

/// A build tool goes by a file's time.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map(fs::create_dir_all).transpose()?;
    let mut source = File::open(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut source, &mut copy)?;
    let metadata = source.metadata()?;
    copy.set_modified(metadata.modified()?)?;
    copy.set_permissions(metadata.permissions())
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::rename(from, to)
}
