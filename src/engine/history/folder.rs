//! Between the stored history and a results folder. Either way only adds, so it can be repeated.

use std::{io, path::Path};

use anyhow::{Context as _, bail};

use crate::{
    files::FolderFiles,
    history::{
        HistoryPoint, folder,
        folder::{
            FolderListing, FolderPoint, ImportedFiles, PointMeta, ReleaseIndexEntry, UnreadablePath,
        },
    },
    model::{CheckId, MachineName, RepoId, json},
    public_json::results_folder,
    render::markdown::one_line,
    store,
    store::{HistoryTrack, NewPoint, Store, TrackKey},
};

/// Where a folder's points go.
#[derive(Debug, Clone)]
pub struct ImportTarget {
    pub repo: RepoId,
    pub check: CheckId,
    pub cell: String,
    /// In place of what the folder says.
    pub machine: Option<MachineName>,
    pub series: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ImportSummary {
    pub added: usize,
    pub known: usize,
    pub broken: Vec<UnreadablePath>,
}

/// Each point is a transaction of its own, so a running server waits for none of them long.
pub async fn import_folder(
    store: &Store,
    into: &ImportTarget,
    files: &FolderFiles,
) -> store::Result<ImportSummary> {
    let listing = FolderListing::of(files);
    let mut imported = ImportSummary { broken: listing.broken.clone(), ..ImportSummary::default() };
    for entry in &listing.entries {
        match import_point(store, into, files, entry).await? {
            Ok(true) => imported.added += 1,
            Ok(false) => imported.known += 1,
            Err(broken) => imported.broken.push(broken),
        }
    }
    imported.broken.extend(listing.only_tracked(files));
    store.refresh_trends(into.repo).await?;
    Ok(imported)
}

async fn import_point(
    store: &Store,
    into: &ImportTarget,
    files: &FolderFiles,
    entry: &FolderPoint,
) -> store::Result<Result<bool, UnreadablePath>> {
    let read = entry.results(files).and_then(|file| Ok((entry.round(&file)?, file)));
    let (round, file) = match read {
        Ok(read) => read,
        Err(broken) => return Ok(Err(broken)),
    };
    let key = TrackKey {
        repo: into.repo,
        check: into.check.clone(),
        cell: into.cell.clone(),
        machine: MachineName::new(one_line(
            into.machine.as_ref().unwrap_or(&entry.machine).as_str(),
        )),
        series: one_line(into.series.as_ref().unwrap_or(&entry.series)),
    };
    let original = ImportedFiles {
        results: encoding_rs::UTF_8.decode(&file.bytes).0.into(),
        meta: entry.meta.clone(),
        release: entry.release.clone(),
    };
    let mut tx = store.begin().await?;
    tx.lock(into.repo).await?;
    if let Some(known) = tx.point_of_entry(&key.id(), entry, &original.results).await? {
        let mut merged = known.clone();
        merged.adopt_decisions(&entry.point);
        if merged != known {
            tx.save_decisions(into.repo, &key.id(), &merged).await?;
            tx.commit().await?;
        }
        return Ok(Ok(false));
    }
    // A point that names no machine takes its neighbours', which may differ from one import to the next.
    let is_guessed = into.machine.is_none() && into.series.is_none() && entry.meta.runner.is_none();
    if is_guessed && tx.has_label(&key, &entry.point.label).await? {
        return Ok(Ok(false));
    }
    let source = entry.path.as_str();
    let point = entry.point.clone();
    let id = match tx
        .add_point(NewPoint { key: &key, check: None, source, point, round: &round })
        .await?
    {
        Ok(id) => id,
        Err(refusal) => return Ok(Err(entry.broken(refusal.to_string()))),
    };
    tx.save_original(&key.id(), id, &original).await?;
    tx.commit().await?;
    Ok(Ok(true))
}

/// Writes the tracks of one cell, and returns how many points the folder lacked.
pub async fn export_folder(
    store: &Store,
    tracks: &[HistoryTrack],
    dir: &Path,
) -> anyhow::Result<usize> {
    let mut added = 0;
    let mut releases = Vec::new();
    for track in tracks {
        for point in store.points(&track.id).await? {
            let home = dir.join(point.kind.folder()).join(&point.label);
            let meta = if tokio::fs::try_exists(home.join(folder::RESULTS)).await? {
                read_meta(&home).await?
            } else {
                added += 1;
                Some(add_point(store, track, &point, &home, &mut releases).await?)
            };
            let remarked = meta.clone().unwrap_or_default().with_remarks_of(&point);
            if remarked != meta.unwrap_or_default() {
                write_meta(&home, &remarked).await?;
            }
        }
    }
    let root = dir.to_owned();
    let indexes = tokio::task::spawn_blocking(move || indexes(&root, &releases)).await??;
    for (name, text) in indexes {
        if name != folder::RUNNER || !tokio::fs::try_exists(dir.join(name)).await? {
            write(&dir.join(name), text).await?;
        }
    }
    Ok(added)
}

/// The results come last: they are what says that a point is there.
async fn add_point(
    store: &Store,
    track: &HistoryTrack,
    point: &HistoryPoint,
    home: &Path,
    releases: &mut Vec<ReleaseIndexEntry>,
) -> anyhow::Result<PointMeta> {
    let (results, meta) = match store.original(&track.id, point.id).await? {
        Some(ImportedFiles { results, mut meta, release }) => {
            meta.date = meta.date.or(release.as_ref().and_then(|it| it.date.clone()));
            releases.extend(release);
            (results, meta)
        }
        None => (
            results_folder::results(point, &store.values(&track.id, point.id).await?),
            PointMeta::default(),
        ),
    };
    let meta = meta.describing(point, &track.key.machine, &track.key.series);
    write_meta(home, &meta).await?;
    write(&home.join(folder::RESULTS), results).await?;
    Ok(meta)
}

async fn write_meta(home: &Path, meta: &PointMeta) -> io::Result<()> {
    let text = json::pretty(meta);
    write(&home.join(folder::META), text).await
}

async fn read_meta(home: &Path) -> anyhow::Result<Option<PointMeta>> {
    let path = home.join(folder::META);
    match tokio::fs::read(&path).await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(json::from_file(&bytes?).with_context(|| path.display().to_string())?)),
    }
}

fn indexes(
    dir: &Path,
    releases: &[ReleaseIndexEntry],
) -> anyhow::Result<[(&'static str, String); 3]> {
    let files = FolderFiles::open(dir)?;
    let listing = FolderListing::of(&files);
    if let Some(UnreadablePath { path, cause }) = listing.broken.first() {
        bail!("{path} cannot be read, so it is left as it is: {cause}");
    }
    Ok(results_folder::indexes(&files, &listing, releases))
}

/// Whole or not at all.
async fn write(path: &Path, text: String) -> io::Result<()> {
    let draft = path.with_extension("draft");
    tokio::fs::create_dir_all(path.parent().unwrap_or(path)).await?;
    tokio::fs::write(&draft, text).await?;
    tokio::fs::rename(draft, path).await
}
