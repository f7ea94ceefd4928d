//! Outputs as a gzipped tar, written and read as a stream. Its first entry describes the checkout.

use std::{
    collections::BTreeSet,
    collections::HashSet,
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::Component,
    path::Path,
    path::PathBuf,
};

use filetime::FileTime;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use tar::{Archive, Builder, Entry, Header};
use walkdir::WalkDir;

use super::source_times::BuildCheckout;
use crate::{
    accounting::selects,
    exec::{process::ProcessSupervisor, reports::search_area},
    files::{HashingWriter, slashed},
    model::{Digest, Patterns},
    protocol::StepEnd,
};

/// The one file in an artifact with outputs. An artifact alone would lose modes, links and times.
pub const ARCHIVE: &str = "outputs.tar.gz";

/// No output can have this path.
const CHECKOUT_ENTRY: &str = ".git/proofgate-checkout.json";
const MAX_CHECKOUT_BYTES: u64 = 1 << 30;
/// A tar's header has whole seconds, and ninja compares nanoseconds.
const NANOSECONDS: &str = "PROOFGATE.nanoseconds";

/// Returns the archive's digest. Every pattern must take something.
pub fn pack(
    tree: &Path,
    patterns: &Patterns,
    own_folders: &[PathBuf],
    to: &File,
    supervisor: &mut ProcessSupervisor<'_>,
) -> Result<Digest, StepEnd> {
    let checkout = serde_json::to_vec(&BuildCheckout::read(tree)?).map_err(io::Error::from)?;
    let tree = &tree.canonicalize()?;
    let paths = find(tree, patterns, own_folders)?;
    let mut tar =
        Builder::new(GzEncoder::new(HashingWriter::new(BufWriter::new(to)), Compression::fast()));
    tar.follow_symlinks(false);
    tar.sparse(false);
    let mut header = Header::new_gnu();
    header.set_size(checkout.len() as u64);
    header.set_mode(0o644);
    tar.append_data(&mut header, CHECKOUT_ENTRY, checkout.as_slice())?;
    for path in &paths {
        supervisor.may_go_on()?;
        let naming = |error| io::Error::other(format!("{}: {error}", path.display()));
        let time = FileTime::from_last_modification_time(
            &tree.join(path).symlink_metadata().map_err(naming)?,
        );
        tar.append_pax_extensions([(NANOSECONDS, time.nanoseconds().to_string().as_bytes())])?;
        tar.append_path_with_name(tree.join(path), path).map_err(naming)?;
    }
    let mut hashed = tar.into_inner()?.finish()?;
    hashed.flush()?;
    supervisor.note(&format!(
        "packed {} files and folders into {} MiB",
        paths.len(),
        to.metadata()?.len().div_ceil(1 << 20)
    ));
    Ok(hashed.finish().1)
}

/// Sorted, so that a folder comes before what it holds.
fn find(
    tree: &Path,
    patterns: &Patterns,
    own_folders: &[PathBuf],
) -> io::Result<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    for pattern in patterns.0.iter().filter(|pattern| !pattern.is_negated()) {
        let alone = Patterns(vec![pattern.clone()]);
        let start = tree.join(search_area(pattern.as_str()).0);
        let is_ours =
            |path: &Path| path == tree.join(".git") || own_folders.iter().any(|own| own == path);
        let mut has_match = false;
        if start.symlink_metadata().is_ok() {
            for entry in WalkDir::new(start)
                .follow_root_links(false)
                .into_iter()
                .filter_entry(|entry| !is_ours(entry.path()))
            {
                let entry = entry?;
                let path = entry.path().strip_prefix(tree).map_err(io::Error::other)?;
                let kind = entry.file_type();
                // A socket or a pipe that a daemon has left is no product.
                let is_plain = kind.is_file() || kind.is_dir() || kind.is_symlink();
                let name = slashed(path);
                if is_plain
                    && !name.is_empty()
                    && selects(&alone, &name)
                    && selects(patterns, &name)
                {
                    has_match |= !kind.is_dir();
                    found.insert(path.to_owned());
                }
            }
        }
        if !has_match {
            return Err(io::Error::other(format!(
                "the scripts left no file under `{}`",
                pattern.as_str()
            )));
        }
    }
    Ok(found)
}

/// Nothing is written outside `tree`, and no file that is in `written` already.
pub fn unpack(
    archive: impl Read,
    tree: &Path,
    written: &mut HashSet<PathBuf>,
    supervisor: &mut ProcessSupervisor<'_>,
) -> Result<(), StepEnd> {
    let mut archive = Archive::new(GzDecoder::new(archive));
    let mut entries = archive.entries()?;
    let first = entries.next().ok_or_else(|| io::Error::other("the archive is empty"))??;
    let described = io::BufReader::new(first.take(MAX_CHECKOUT_BYTES));
    let checkout: BuildCheckout = serde_json::from_reader(described).map_err(io::Error::from)?;
    checkout.apply(tree)?;
    if Path::new(&checkout.folder) != tree {
        supervisor.note(&format!(
            "they were built in {}, and this is {}; if they hold such paths, give both runners one PROOFGATE_WORK",
            checkout.folder,
            tree.display(),
        ));
    }
    let mut folders = Vec::new();
    for entry in entries {
        supervisor.may_go_on()?;
        let entry = entry?;
        let path = entry.path()?.into_owned();
        if entry.header().entry_type().is_dir() {
            folders.push(entry);
        } else if written.insert(path.clone()) {
            unpack_entry(entry, tree)?;
        } else {
            let path = path.display();
            return Err(StepEnd::Error(format!(
                "two cells that this job needs both have {path}; give each a folder of its own"
            )));
        }
    }
    // A folder gets its mode and time last, since writing into it needs the one and changes the other.
    Ok(folders.into_iter().rev().try_for_each(|folder| unpack_entry(folder, tree))?)
}

fn unpack_entry(mut entry: Entry<'_, impl Read>, tree: &Path) -> io::Result<()> {
    let path = entry.path()?.into_owned();
    let mut nanoseconds = 0;
    for extension in entry.pax_extensions()?.into_iter().flatten().flatten() {
        if extension.key() == Ok(NANOSECONDS) {
            nanoseconds = extension.value().ok().and_then(|value| value.parse().ok()).unwrap_or(0);
        }
    }
    let time = FileTime::from_unix_time(entry.header().mtime()? as i64, nanoseconds);
    let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)))
        && !path.starts_with(".git");
    if !is_inside || !entry.unpack_in(tree)? {
        return Err(io::Error::other(format!("{} lies outside the checkout", path.display())));
    }
    filetime::set_symlink_file_times(tree.join(path), time, time)
}
