//! One mirror on disk.
//!
//! git only ever writes to a scratch repository, from which finished packs are moved in. So a
//! process that is killed leaves nothing that matters, and git's cost does not grow with the mirror.

use std::{
    cmp::Reverse,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use git2::Oid;
use tempfile::TempDir;

use super::{
    child,
    child::{FetchDeadline, GitChildError},
};
use crate::git::command::{command, configure};

/// Past this many packs, the small ones are merged.
const MAX_PACKS: usize = 24;

/// How many recent commits are offered to the server as what we have.
const MAX_TIPS: usize = 16;

/// A pack's files, in the order in which they appear: readers go by the index.
const PACK_FILES: [&str; 3] = ["promisor", "pack", "idx"];

pub struct MirrorPacks {
    folder: PathBuf,
}

/// An empty bare repository, deleted when dropped.
pub struct ScratchRepository(TempDir);

impl MirrorPacks {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    pub fn bytes(&self) -> u64 {
        bytes_under(&self.folder)
    }

    pub fn create(&self) -> io::Result<()> {
        fs::create_dir_all(self.objects().join("pack"))
    }

    pub fn delete(&self) -> io::Result<()> {
        match fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
                fs::remove_file(&self.folder)
            }
            result => result,
        }
    }

    /// Recent commits whose trees should all be here, the latest first. Only a hint for fetches.
    pub fn tips(&self) -> Vec<Oid> {
        let tips = fs::read(self.folder.join("tips")).unwrap_or_default();
        tips.chunks_exact(20).filter_map(|id| Oid::from_bytes(id).ok()).collect()
    }

    pub fn add_tips(&self, latest: &[Oid]) -> io::Result<()> {
        let earlier = self.tips().into_iter().filter(|tip| !latest.contains(tip));
        let tips = latest.iter().copied().chain(earlier).take(MAX_TIPS);
        let bytes: Vec<u8> = tips.flat_map(|tip| tip.as_bytes().to_vec()).collect();
        fs::write(self.folder.join("tips"), bytes)
    }

    pub fn scratch(&self) -> io::Result<ScratchRepository> {
        // Whatever is here was left by a process that was killed.
        let parent = self.folder.join("scratch");
        fs::remove_dir_all(&parent).ok();
        fs::create_dir_all(&parent)?;
        let dir = TempDir::new_in(parent)?;
        for folder in ["objects/info", "objects/pack", "refs"] {
            fs::create_dir_all(dir.path().join(folder))?;
        }
        fs::write(dir.path().join("HEAD"), "ref: refs/heads/none\n")?;
        Ok(ScratchRepository(dir))
    }

    /// Moves the scratch repository's packs into the mirror, and returns their new paths.
    pub fn adopt(&self, scratch: ScratchRepository) -> io::Result<Vec<PathBuf>> {
        let mut adopted = Vec::new();
        for (_, pack) in packs_in(&scratch.0.path().join("objects"))? {
            let home = self.objects().join("pack").join(pack.file_name().unwrap_or_default());
            // The mark tells git that what the pack refers to may be missing.
            fs::write(pack.with_extension("promisor"), "")?;
            for kind in PACK_FILES {
                fs::rename(pack.with_extension(kind), home.with_extension(kind))?;
            }
            adopted.push(home);
        }
        Ok(adopted)
    }

    /// Keeps the packs few. A mirror that git cannot merge is damaged, and is deleted.
    pub fn compact(&self, deadline: &FetchDeadline) -> Result<(), GitChildError> {
        let mut packs = packs_in(&self.objects()).unwrap_or_default();
        if packs.len() <= MAX_PACKS {
            return Ok(());
        }
        packs.sort_by_key(|(bytes, _)| Reverse(*bytes));
        // A pack stays if it outweighs all smaller ones, so a byte is rewritten only log n times.
        let mut smaller: u64 = packs.iter().map(|(bytes, _)| bytes).sum();
        let stays = |(bytes, _): &&(u64, PathBuf)| {
            smaller -= bytes;
            *bytes > smaller
        };
        let staying = packs.iter().take(MAX_PACKS / 2).take_while(stays).count();
        let (kept, merged) = packs.split_at(staying);
        self.merge(merged, kept, deadline).inspect_err(|error| {
            if matches!(error, GitChildError::Failed(_)) {
                self.delete().ok();
            }
        })
    }

    fn merge(
        &self,
        merged: &[(u64, PathBuf)],
        kept: &[(u64, PathBuf)],
        deadline: &FetchDeadline,
    ) -> Result<(), GitChildError> {
        let line = |mark: &str, pack: &Path| {
            format!("{mark}{}\n", pack.file_name().unwrap_or_default().display())
        };
        let included = merged.iter().map(|(_, pack)| line("", pack));
        let input: String = included.chain(kept.iter().map(|(_, pack)| line("^", pack))).collect();
        let scratch = self.scratch()?;
        scratch.borrow_objects()?;
        let mut git = scratch.git();
        git.args(["pack-objects", "--quiet", "--stdin-packs", "--delta-base-offset"]);
        // A decision is waiting, so deltas are kept but no new ones are sought.
        git.args(["--window=0", "--non-empty", "objects/pack/pack"]);
        child::run(git, &input, || deadline.check())?;
        let adopted = self.adopt(scratch)?;
        for (_, pack) in merged.iter().filter(|(_, pack)| !adopted.contains(pack)) {
            for kind in PACK_FILES.iter().rev() {
                fs::remove_file(pack.with_extension(kind)).ok();
            }
        }
        Ok(())
    }
}

impl ScratchRepository {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Lets git read the mirror's objects.
    pub fn borrow_objects(&self) -> io::Result<()> {
        fs::write(self.0.path().join("objects/info/alternates"), "../../../objects\n")
    }

    pub fn bytes(&self) -> u64 {
        bytes_under(self.0.path())
    }

    pub fn git(&self) -> Command {
        let mut git = command(self.0.path());
        git.env("GIT_DIR", self.0.path()).env("GIT_NO_LAZY_FETCH", "1");
        // A pack that a power cut tears is noticed and fetched again.
        for (key, value) in [("core.fsync", "none"), ("pack.writeReverseIndex", "false")] {
            configure(&mut git, key, value);
        }
        git
    }
}

/// The size and path of each pack that has its index.
fn packs_in(objects: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut packs = Vec::new();
    for file in fs::read_dir(objects.join("pack"))? {
        let path = file?.path();
        if path.extension().is_some_and(|kind| kind == "idx") {
            let pack = path.with_extension("pack");
            packs.extend(fs::metadata(&pack).map(|meta| (meta.len(), pack)));
        }
    }
    Ok(packs)
}

fn bytes_under(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|file| file.metadata().ok()).filter(|m| m.is_file()).map(|m| m.len()).sum()
}
