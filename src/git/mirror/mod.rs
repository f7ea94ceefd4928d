//! Disposable mirrors of the repositories that the server gates.
//!
//! A mirror is a folder of packs, with no refs, configuration, locks or shallow boundary. The
//! walks say what they lack and only that is fetched, so no answer rests on a mirror's state.

mod child;
mod fetch;
mod ledger;
mod packs;
mod visit;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use secrecy::SecretString;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::{
    child::FetchDeadline,
    ledger::{MirrorGuard, MirrorRegistry},
    packs::MirrorPacks,
    visit::FetchSession,
};
use super::{CommitSpan, change::Comparison};
use crate::model::{ChangeSet, RepoId};

/// For one change set, with the wait for earlier ones of the same repository.
const TIME_LIMIT: Duration = Duration::from_mins(5);

#[derive(Debug, Clone)]
pub struct MirrorRemote {
    pub id: RepoId,
    pub url: String,
    pub token: Option<SecretString>,
}

/// Clones share the mirrors. The folder belongs to one process.
#[derive(Debug, Clone)]
pub struct MirrorPool {
    ledger: Arc<MirrorRegistry>,
    walking: Arc<Mutex<()>>,
    time_limit: Duration,
}

impl MirrorPool {
    /// Past `max_bytes` in all, the mirrors that were used least recently are deleted.
    pub fn new(dir: PathBuf, max_bytes: u64) -> Self {
        // git runs in other folders than ours.
        let dir = std::path::absolute(&dir).unwrap_or(dir);
        let ledger = Arc::new(MirrorRegistry::new(dir, max_bytes));
        Self { ledger, walking: Arc::default(), time_limit: TIME_LIMIT }
    }

    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Never fails: trouble becomes a doubt. Dropping the future ends the work, git included.
    pub async fn change_set(&self, remote: &MirrorRemote, span: &CommitSpan) -> ChangeSet {
        let patience = FetchDeadline {
            until: Instant::now() + self.time_limit,
            dropped: CancellationToken::new(),
        };
        let _on_drop = patience.dropped.clone().drop_guard();
        let unreadable = |cause: &str| Comparison::new(span).fail(cause.into());
        let turn = tokio::time::timeout(self.time_limit, self.ledger.turn(remote.id));
        let Ok(turn) = turn.await else {
            return unreadable("earlier fetches of this repository took too long");
        };
        let (mirrors, remote, span) = (self.clone(), remote.clone(), span.clone());
        let work = spawn_blocking(move || mirrors.visit(&remote, &span, &patience, turn));
        work.await.unwrap_or_else(|_| unreadable("the comparison was interrupted"))
    }

    /// Deletes a repository's mirror, once the work on it is done.
    pub async fn forget(&self, id: RepoId) {
        let (ledger, turn) = (self.ledger.clone(), self.ledger.turn(id).await);
        spawn_blocking(move || ledger.evict(id, &turn)).await.ok();
    }

    fn visit(
        &self,
        remote: &MirrorRemote,
        span: &CommitSpan,
        patience: &FetchDeadline,
        turn: MirrorGuard,
    ) -> ChangeSet {
        let packs = &MirrorPacks::new(self.ledger.folder(remote.id));
        let (max_bytes, walking) = (self.ledger.max_bytes(), &self.walking);
        let change = FetchSession { packs, remote, patience, max_bytes, walking }.change_set(span);
        if let Err(error) = packs.compact(patience) {
            tracing::warn!(repo = %remote.id, %error, "cannot compact the mirror");
        }
        self.ledger.settle(remote.id, turn);
        change
    }
}
