//! Claiming due subjects and working on them, side by side.

use std::{
    collections::HashMap,
    panic::AssertUnwindSafe,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use futures_util::FutureExt as _;
use jiff::Timestamp;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument as _;

use super::{
    Engine, Error, Result, change,
    context::{NextWake, WorkContext},
    publish,
};
use crate::{
    engine::resync,
    github::QuotaPriority,
    model::RepoId,
    queue::{RepoWork, WorkKey},
    store,
    store::{LEASE, WorkLease},
};

const CONCURRENT_PASSES: usize = 24;

/// A slow repository takes no more than this, so it holds up no other. Publishing may take as
/// many again, so that it does not wait for slow gates.
const PASSES_PER_REPO: usize = 4;

/// How soon another replica's mark, or a wake-up, is noticed.
const POLL: Duration = Duration::from_millis(250);

const LONGEST_BACKOFF: Duration = Duration::from_mins(10);

/// About a day of failures. After that only a new mark brings the subject back.
const MAX_FAILURES: u32 = 150;

/// How long passes under way get to finish at shutdown.
const DRAIN_LIMIT: Duration = Duration::from_secs(25);

/// When the worker last got through a look for work.
#[derive(Debug)]
pub(super) struct Heartbeat(AtomicI64);

impl Heartbeat {
    pub fn new(now: Timestamp) -> Self {
        Self(AtomicI64::new(now.as_second()))
    }
}

impl Engine {
    /// Works until `shutdown`, then lets the passes under way finish.
    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) {
        let mut passes = JoinSet::new();
        let mut repos = HashMap::new();
        while !shutdown.is_cancelled() {
            while let Some(ended) = passes.try_join_next_with_id() {
                repos.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            match self.claim_beside(repos.values().copied().collect()).await {
                Ok(Some(lease)) => {
                    let (engine, repo) = (self.clone(), lease.subject.repo());
                    let pass = passes.spawn(async move { engine.work(&lease).await });
                    repos.insert(pass.id(), repo);
                    continue;
                }
                Ok(None) => {}
                Err(error) => tracing::error!(%error, "cannot look for work"),
            }
            tokio::select! {
                Some(ended) = passes.join_next_with_id() => {
                    repos.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                }
                () = self.nudge.notified() => {}
                () = tokio::time::sleep(POLL) => {}
                () = shutdown.cancelled() => {}
            }
        }
        if tokio::time::timeout(DRAIN_LIMIT, passes.join_all()).await.is_err() {
            tracing::warn!(
                "stopping with work under way; it is taken up again once its lease ends"
            );
        }
    }

    /// `under_way` has the repository of each pass that this replica is making.
    async fn claim_beside(&self, under_way: Vec<Option<RepoId>>) -> Result<Option<WorkLease>> {
        let [busy, full] = [1, 2].map(|shares| crowded(&under_way, shares * PASSES_PER_REPO));
        let lease = match under_way.len() < CONCURRENT_PASSES {
            true => self.store.claim(&busy, &full).await?,
            false => None,
        };
        self.heartbeat.0.store(self.now().as_second(), Ordering::Relaxed);
        Ok(lease)
    }

    /// Works on one due subject, if there is one.
    pub async fn step(&self) -> Result<Option<WorkKey>> {
        let Some(lease) = self.claim_beside(Vec::new()).await? else { return Ok(None) };
        self.work(&lease).await;
        Ok(Some(lease.subject))
    }

    pub async fn health(&self) -> Result<()> {
        self.store.ping().await?;
        let silent = self.now().as_second() - self.heartbeat.0.load(Ordering::Relaxed);
        match silent > 2 * LEASE.as_secs() as i64 {
            true => Err(Error::Other(format!("the worker has been silent for {silent} s"))),
            false => Ok(()),
        }
    }

    async fn work(&self, lease: &WorkLease) {
        let span = tracing::info_span!("pass", subject = %lease.subject);
        let wake = NextWake::default();
        let pass = AssertUnwindSafe(Box::pin(self.reconcile(lease, &wake))).catch_unwind();
        let result = tokio::select! {
            result = pass.instrument(span.clone()) => {
                result.unwrap_or_else(|_| Err(Error::Other("the pass panicked".into())))
            }
            error = self.keep(lease) => Err(error.into()),
        };
        let failures = match &result {
            Ok(()) => 0,
            Err(error) => span.in_scope(|| self.plan_retry(lease, error, &wake)),
        };
        if let Err(error) = self.store.release(lease, wake.earliest(), failures).await {
            tracing::error!(parent: &span, %error, "cannot release the lease, so it has to run out");
        }
    }

    /// Returns the new count of failures. Waiting for a rate limit is none.
    fn plan_retry(&self, lease: &WorkLease, error: &Error, wake: &NextWake) -> u32 {
        if let Some(until) = error.limited_until() {
            tracing::info!(%until, "waiting for the rate limit");
            wake.at(until);
            return lease.failures;
        }
        let failures = lease.failures + 1;
        tracing::warn!(%error, failures, "the pass failed");
        self.metrics.pass_failed();
        if failures < MAX_FAILURES || lease.subject.repo().is_none() {
            let backoff = Duration::from_secs(1 << lease.failures.min(10)).min(LONGEST_BACKOFF);
            wake.at(self.now() + backoff);
        }
        failures
    }

    /// Renews the lease for as long as it can. Its end ends the pass.
    async fn keep(&self, lease: &WorkLease) -> store::Error {
        loop {
            tokio::time::sleep(LEASE / 6).await;
            if let Err(error) = self.store.renew(lease).await {
                return error;
            }
        }
    }

    async fn reconcile(&self, lease: &WorkLease, wake: &NextWake) -> Result<()> {
        let (id, topic) = match &lease.subject {
            WorkKey::Inbox => return self.read_inbox(lease, wake).await,
            WorkKey::App => return resync::app(self, lease, wake).await,
            WorkKey::Repo(id, topic) => (*id, topic),
        };
        let served = self.store.repo(id).await?;
        let served = served.filter(|repo| repo.active && self.settings.serves(repo.name.owner()));
        let Some(repo) = served else {
            // Counted as a failure, so that it is resumed when the repository is back.
            return Err(Error::Other("the repository is out of reach".into()));
        };
        // Work that is under way is brought to its conclusion from the reserve.
        let pace = match topic {
            RepoWork::Change(_) if self.store.has_live_runs(&lease.subject).await? => {
                QuotaPriority::Conclusion
            }
            _ => QuotaPriority::Normal,
        };
        let held = lease.clone();
        let api = self.api(&repo).paced(pace).writing_until(move || held.held_until());
        let task = WorkContext { engine: self, lease, wake, api, repo };
        match topic {
            RepoWork::Resync => resync::repository(&task).await,
            RepoWork::History => super::history::reconcile(&task).await,
            RepoWork::Publish(commit) => publish::reconcile(&task, commit).await,
            RepoWork::Change(change) => change::reconcile(&task, change).await,
        }
    }
}

fn crowded(under_way: &[Option<RepoId>], passes: usize) -> Vec<RepoId> {
    let repos = || under_way.iter().flatten().copied();
    repos().filter(|repo| repos().filter(|other| other == repo).count() >= passes).collect()
}
