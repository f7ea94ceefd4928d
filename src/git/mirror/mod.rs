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

pub use self::fetch::MirrorRemote;
use self::{
    child::FetchDeadline,
    packs::MirrorPacks,
    registry::{MirrorGuard, MirrorRegistry},
    session::FetchSession,
};
use super::{CommitSpan, change::SpanComparison};
use crate::model::{ChangeSet, RepoId};

/// The time for one change set, including the wait for earlier ones of the same repository.
const TIME_LIMIT: Duration = Duration::from_mins(5);

/// Clones of the pool share its mirrors. The folder belongs to one process.
#[derive(Debug, Clone)]
pub struct MirrorPool {
    registry: Arc<MirrorRegistry>,
    walk_lock: Arc<Mutex<()>>,
    time_limit: Duration,
}

impl MirrorPool {
    /// Past `max_bytes` in all, the mirrors that were used least recently are deleted.
    pub fn new(dir: PathBuf, max_bytes: u64) -> Self {
        // git runs in other folders than ours.
        let dir = std::path::absolute(&dir).unwrap_or(dir);
        let registry = Arc::new(MirrorRegistry::new(dir, max_bytes));
        Self { registry, walk_lock: Arc::default(), time_limit: TIME_LIMIT }
    }

    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Never fails: after an error, every check runs. Dropping the future ends the work, git included.
    pub async fn change_set(&self, remote: &MirrorRemote, span: &CommitSpan) -> ChangeSet {
        let deadline = FetchDeadline {
            until: Instant::now() + self.time_limit,
            dropped: CancellationToken::new(),
        };
        let _on_drop = deadline.dropped.clone().drop_guard();
        let unreadable = |cause: &str| SpanComparison::new(span).fail(cause.into());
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
    ) -> ChangeSet {
        let packs = &MirrorPacks::new(self.registry.folder(remote.id));
        let max_bytes = self.registry.max_bytes();
        let session =
            FetchSession { packs, remote, deadline, max_bytes, walk_lock: &self.walk_lock };
        let change = session.change_set(span);
        if let Err(error) = packs.compact(deadline) {
            tracing::warn!(repo = %remote.id, %error, "cannot compact the mirror");
        }
        self.registry.release(remote.id, guard);
        change
    }
}
