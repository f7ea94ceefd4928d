//! Pushing a check's history to its results repository, and the report to the pages branch.

use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::export_folder;
use crate::{
    engine::{Error, Result, context::WorkContext, error::DeferredErrors},
    files::{FolderFiles, write_all},
    git::WorkTree,
    history::trend::FolderTrends,
    model::{BenchRules, Branch, Digest},
    render::history::site,
    settings::ResultsRepository,
    store::{HistoryTrack, records::PushedResults},
};

pub async fn push(context: &WorkContext<'_>) -> Result<()> {
    let settings = &context.engine.settings;
    let mut state: PushedResults = context.lease.progress();
    let mut errors = DeferredErrors::default();
    for target in settings.results_repositories.iter().filter(|it| it.is_for(&context.repo.name)) {
        let mut tracks = context.engine.store.tracks(context.repo.id).await?;
        tracks.retain(|track| track.key.check == target.check);
        let revisions: Vec<_> = tracks.iter().map(|track| (&track.id, track.revision)).collect();
        let digest = Digest::of(&(revisions, &settings.results_pages_branch));
        let key = format!("{} {}", target.check, target.results);
        if tracks.is_empty() || state.pushed.get(&key) == Some(&digest) {
            continue;
        }
        match push_to(context, target, &tracks).await {
            Ok(()) => {
                state.pushed.insert(key, digest);
                context.save(&state).await?;
            }
            Err(error) => {
                let cause = format!("cannot push to {}: {error:#}", target.results);
                errors.absorb(Err(Error::Other(cause)))?;
            }
        }
    }
    errors.finish()
}

/// Starts from what the repository holds, so after a crash or another's push it only runs again.
async fn push_to(
    context: &WorkContext<'_>,
    target: &ResultsRepository,
    tracks: &[HistoryTrack],
) -> anyhow::Result<()> {
    let WorkContext { engine, repo, .. } = context;
    let api = engine.github.as_installation(repo.installation).repo(target.results.clone());
    let results = api.repository().await?;
    anyhow::ensure!(!results.archived, "it is archived");
    let branch = results.default_branch.context("it has no default branch")?;
    let url = engine.settings.on_github(&format!("/{}.git", target.results));
    let token = api.token().await?;
    let scratch = engine.settings.data_dir.join("results").join(repo.id.to_string());
    let check_out = async |name: &str, branch: &Branch| {
        let network = engine.github.transport().network().clone();
        WorkTree::check_out(scratch.join(name), &url, &token, network, branch).await
    };
    let message = format!("Update the history of {}", target.check);
    let cells = || tracks.chunk_by(|one, next| one.key.cell == next.key.cell);

    let folder = check_out("folder", &branch).await?;
    for cell in cells() {
        export_folder(&engine.store, cell, &cell_folder(folder.dir(), cell)).await?;
    }
    folder.push(&message).await?;

    if let Some(branch) = &engine.settings.results_pages_branch {
        let pages = check_out("pages", branch).await?;
        for cell in cells() {
            let from = cell_folder(folder.dir(), cell);
            let to = cell_folder(pages.dir(), cell);
            let rules = cell[0].rules.clone();
            let repo_url = engine.links(repo).github;
            tokio::task::spawn_blocking(move || write_site(&from, &rules, &repo_url, &to))
                .await??;
        }
        pages.push(&message).await?;
    }
    Ok(tokio::fs::remove_dir_all(scratch).await?)
}

/// Each cell of a matrix has a folder of its own.
fn cell_folder(root: &Path, cell: &[HistoryTrack]) -> PathBuf {
    root.join(crate::history::HistoryPoint::label_for(&cell[0].key.cell.replace(", ", "_")))
}

fn write_site(from: &Path, rules: &BenchRules, repo_url: &str, to: &Path) -> anyhow::Result<()> {
    let survey = FolderTrends::of(&FolderFiles::open(from)?, rules);
    Ok(write_all(to, site(&survey, Some(repo_url)))?)
}
