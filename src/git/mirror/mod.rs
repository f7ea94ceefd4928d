//! Disposable mirrors of the repositories that the server gates.
//!
//! A mirror is a folder of packs, with no refs, configuration, locks or shallow boundary. The
//! walks say what they lack and only that is fetched, so no answer rests on a mirror's state.

mod child;
mod fetch;
mod packs;
mod registry;
mod session;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::{
    child::FetchDeadline, packs::MirrorPacks, registry::MirrorRegistry, session::FetchSession,
};
pub use self::{fetch::MirrorRemote, session::FailedFetch};
use super::{
    CommitSpan, GitError, change::SpanComparison, checkouts::CheckoutReader, objects::oid,
    tree_filter::FilteredFolders,
};
use crate::{
    model::{ChangeSet, RepoId, Sha},
    settings::NetworkSettings,
};

/// The time for one change set, including the wait for earlier ones of the same repository.
const TIME_LIMIT: Duration = Duration::from_mins(5);

const PROBE_TIME_LIMIT: Duration = Duration::from_mins(1);

/// Clones of the pool share its mirrors. The folder belongs to one process.
#[derive(Debug, Clone)]
pub struct MirrorPool {
    registry: Arc<MirrorRegistry>,
    walks: Arc<Mutex<FilteredFolders>>,
    time_limit: Duration,
    network: Arc<NetworkSettings>,
}

impl MirrorPool {
    /// Past `max_bytes` in all, the mirrors that were used least recently are deleted.
    pub fn new(dir: PathBuf, max_bytes: u64) -> Self {
        // git runs in other folders than ours.
        let dir = std::path::absolute(&dir).unwrap_or(dir);
        let registry = Arc::new(MirrorRegistry::new(dir, max_bytes));
        Self { registry, walks: Arc::default(), time_limit: TIME_LIMIT, network: Arc::default() }
    }

    pub fn with_network(self, network: Arc<NetworkSettings>) -> Self {
        Self { network, ..self }
    }

    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Never fails: after an error, every check runs.
    pub async fn change_set(&self, remote: &MirrorRemote, span: &CommitSpan) -> ChangeSet {
        self.try_change_set(remote, span).await.unwrap_or_else(|failed| {
            let FailedFetch { cause, run_all } = *failed;
            tracing::warn!(repo = %remote.id, error = cause, "cannot list the changed files");
            run_all
        })
    }

    /// Fails only where another try may help. Dropping the future ends the work, git included.
    pub async fn try_change_set(
        &self,
        remote: &MirrorRemote,
        span: &CommitSpan,
    ) -> Result<ChangeSet, Box<FailedFetch>> {
        let own_span = span.clone();
        let compared = self.in_session(remote, move |session| session.change_set(&own_span)).await;
        compared.unwrap_or_else(|cause| Ok(SpanComparison::new(span).fail(cause.into())))
    }

    /// Brings a commit that will soon be read into a warm mirror. A merge preview brings its head and
    /// its target along, so one fetch serves both the change set and the fingerprints.
    pub async fn fetch_ahead(&self, remote: &MirrorRemote, commit: &Sha) {
        let commit = oid(commit);
        self.in_session(remote, move |session| session.fetch_ahead(commit)).await.ok();
    }

    /// Fetches the trees that `read` asks for. It may be called more than once.
    pub async fn read_checkouts<T: Send + 'static>(
        &self,
        remote: &MirrorRemote,
        read: impl Fn(&mut CheckoutReader<'_>) -> T + Send + 'static,
    ) -> Result<T, GitError> {
        let answer = self.in_session(remote, move |session| session.read_checkouts(read)).await;
        answer.unwrap_or_else(|cause| Err(GitError::Failed(cause.into())))
    }

    /// Deletes a repository's mirror, once the work on it is done.
    pub async fn forget(&self, id: RepoId) {
        let registry = self.registry.clone();
        let guard = self.registry.lock(id).await;
        spawn_blocking(move || registry.evict(id, &guard)).await.ok();
    }

    /// The error says why the work did not run to its end.
    async fn in_session<T: Send + 'static>(
        &self,
        remote: &MirrorRemote,
        work: impl FnOnce(&FetchSession<'_>) -> T + Send + 'static,
    ) -> Result<T, &'static str> {
        let deadline = FetchDeadline {
            until: Instant::now() + self.time_limit,
            dropped: CancellationToken::new(),
        };
        let _on_drop = deadline.dropped.clone().drop_guard();
        let locking = tokio::time::timeout(self.time_limit, self.registry.lock(remote.id));
        let guard = locking.await.or(Err("earlier fetches of this repository took too long"))?;
        let Self { registry, walks, network, .. } = self.clone();
        let remote = remote.clone();
        let work = spawn_blocking(move || {
            let packs = &MirrorPacks::new(registry.folder(remote.id));
            let answer = work(&FetchSession {
                packs,
                remote: &remote,
                network: &network,
                deadline: &deadline,
                max_bytes: registry.max_bytes(),
                walks: &walks,
            });
            if let Err(error) = packs.compact(&deadline) {
                tracing::warn!(repo = %remote.id, %error, "cannot compact the mirror");
            }
            registry.release(remote.id, guard);
            answer
        });
        work.await.or(Err("the comparison was interrupted"))
    }
}

/// Fetches one commit as a mirror would, into a temporary folder.
pub async fn probe_fetch(
    remote: MirrorRemote,
    network: Arc<NetworkSettings>,
    commit: &Sha,
) -> Result<(), GitError> {
    let commit = oid(commit);
    let probe = move || {
        let folder = tempfile::tempdir()?;
        let until = Instant::now() + PROBE_TIME_LIMIT;
        let session = FetchSession {
            packs: &MirrorPacks::new(folder.path().into()),
            remote: &remote,
            network: &network,
            deadline: &FetchDeadline { until, dropped: CancellationToken::new() },
            max_bytes: 0,
            walks: &Mutex::default(),
        };
        session.probe(commit)
    };
    let probed =
        spawn_blocking(probe).await.map_err(|error| GitError::Failed(error.to_string()))?;
    probed.map_err(|error| GitError::Failed(error.to_string()))
}
