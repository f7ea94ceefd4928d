//! The central files that runners' labels are read `from`.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use jiff::Timestamp;
use lru::LruCache;
use serde_json::Value;

use super::{Error, Result, context::WorkContext};
use crate::{github::FileContent, job::LabelSource, model::RepoId};

const MAX_FILES: NonZeroUsize = NonZeroUsize::new(100).unwrap();
const FRESH_FOR: Duration = Duration::from_mins(2);

/// By the repository that asks, since what it may read is its own affair, and by the file's place.
type Files = LruCache<(RepoId, String), (Timestamp, Option<Arc<Value>>)>;

#[derive(Debug)]
pub(super) struct LabelFileCache(Mutex<Files>);

impl LabelFileCache {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::new(MAX_FILES)))
    }

    /// `None` if the file cannot be read. The policy's own labels then stand in.
    pub async fn read(
        &self,
        context: &WorkContext<'_>,
        source: &LabelSource,
    ) -> Option<Arc<Value>> {
        let key = (context.repo.id, format!("{}/{}", source.repo, source.path));
        if let Some((read_at, file)) = self.lock().get(&key)
            && context.now() < *read_at + FRESH_FOR
        {
            return file.clone();
        }
        let log = |error: &Error| tracing::warn!(repo = %source.repo, source.path, %error, "using the policy's own labels");
        let file = fetch(context, source).await.inspect_err(log).ok().map(Arc::new);
        self.lock().put(key, (context.now(), file.clone()));
        file
    }

    fn lock(&self) -> MutexGuard<'_, Files> {
        self.0.lock().expect("no panic under this lock")
    }
}

async fn fetch(context: &WorkContext<'_>, source: &LabelSource) -> Result<Value> {
    let refused = |cause: &str| Error::Other(cause.into());
    let api = context.api.of_repo(source.repo.clone());
    let repo = api.repository().await?;
    // The App sees more than a policy's authors may, and a label is shown in check runs.
    let is_listed = |name: &String| name.eq_ignore_ascii_case(repo.full_name.as_str());
    let may_read = repo.private == Some(false)
        || repo.id == context.repo.id
        || context.engine.settings.label_repos.iter().any(is_listed);
    if !may_read {
        return Err(refused("the repository is private, and not in the setting label_repos"));
    }
    let branch = repo.default_branch.ok_or_else(|| refused("it has no default branch"))?;
    let Some(FileContent::Bytes(bytes)) = api.file(&api.tip(&branch).await?, &source.path).await?
    else {
        return Err(refused("there is no such file of under 1 MB"));
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text)
        .map_err(|error| refused(&format!("line {} is not JSON", error.line())))
}
