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
    child::FetchDeadline,
    packs::MirrorPacks,
    registry::{MirrorGuard, MirrorRegistry},
    session::FetchSession,
};
pub use self::{fetch::MirrorRemote, session::FailedFetch};
use super::{CommitSpan, GitError, change::SpanComparison, objects::oid};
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
    walk_lock: Arc<Mutex<()>>,
    time_limit: Duration,
    network: Arc<NetworkSettings>,
}

impl MirrorPool {
    /// Past `max_bytes` in all, the mirrors that were used least recently are deleted.
    pub fn new(dir: PathBuf, max_bytes: u64) -> Self {
        // git runs in other folders than ours.
        let dir = std::path::absolute(&dir).unwrap_or(dir);
        let registry = Arc::new(MirrorRegistry::new(dir, max_bytes));
        Self {
            registry,
            walk_lock: Arc::default(),
            time_limit: TIME_LIMIT,
            network: Arc::default(),
        }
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
tracing::warn!(repo = %remote.id, error = failed.cause, "cannot list the changed files");
failed.run_all })
    }

    /// Fails only where another try may help. Dropping the future ends the work, git included.
    pub async fn try_change_set(
        &self,
        remote: &MirrorRemote,
        span: &CommitSpan,
    ) -> Result<ChangeSet, Box<FailedFetch>> {
        let deadline = FetchDeadline {
            until: Instant::now() + self.time_limit,
            dropped: CancellationToken::new(),
        };
        let _on_drop = deadline.dropped.clone().drop_guard();
        let unreadable = |cause: &str| Ok(SpanComparison::new(span).fail(cause.into()));
        let locking = tokio::time::timeout(self.time_limit, self.registry.lock(remote.id));
        let Ok(guard) = locking.await else {
            return unreadable("earlier fetches of this repository took too long");
        };
        let mirrors = self.clone();
        let remote = remote.clone();
        let span = span.clone();
        let work = spawn_blocking(move || mirrors.compare(&remote, &span, &deadline, guard));
        work.await.unwrap_or_else(|_| unreadable("the comparison was interrupted"))
    }

    /// Deletes a repository's mirror, once the work on it is done.
    pub async fn forget(&self, id: RepoId) {
        let registry = self.registry.clone();
        let guard = self.registry.lock(id).await;
        spawn_blocking(move || registry.evict(id, &guard)).await.ok();
    }

    fn compare(
        &self,
        remote: &MirrorRemote,
        span: &CommitSpan,
        deadline: &FetchDeadline,
        guard: MirrorGuard,
    ) -> Result<ChangeSet, Box<FailedFetch>> {
        let packs = &MirrorPacks::new(self.registry.folder(remote.id));
        let max_bytes = self.registry.max_bytes();
        let session = FetchSession {
            packs,
            remote,
            network: &self.network,
            deadline,
            max_bytes,
            walk_lock: &self.walk_lock,
        };
        let change = session.change_set(span);
        if let Err(error) = packs.compact(deadline) {
            tracing::warn!(repo = %remote.id, %error, "cannot compact the mirror");
        }
        self.registry.release(remote.id, guard);
        change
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
            walk_lock: &Mutex::default(),
        };
        session.probe(commit)
    };
    let probed =
        spawn_blocking(probe).await.map_err(|error| GitError::Failed(error.to_string()))?;
    probed.map_err(|error| GitError::Failed(error.to_string()))
}
