//! Claiming due work items and reconciling them, side by side.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use itertools::Itertools;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument as _;

use super::{
    Engine, Error, Result, change,
    context::{NextWake, WorkContext},
    error::without_panic,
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

const MAX_RECONCILES: usize = 24;

/// A slow repository takes no more than this, so it holds up no other. Publishing may take as
/// many again, so that it does not wait for slow gates.
const RECONCILES_PER_REPO: usize = 4;

/// How soon what another replica has enqueued, or a wake-up, is noticed.
const POLL: Duration = Duration::from_millis(250);

const LONGEST_BACKOFF: Duration = Duration::from_mins(10);

/// About a day of failures. After that the item comes back only if it is enqueued.
const MAX_FAILURES: u32 = 150;

/// How long reconciles under way get to finish at shutdown.
const DRAIN_LIMIT: Duration = Duration::from_secs(25);

impl Engine {
    /// Works until `shutdown`, then lets the reconciles under way finish.
    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) {
        let mut reconciles = JoinSet::new();
        let mut repos = HashMap::new();
        while !shutdown.is_cancelled() {
            while let Some(ended) = reconciles.try_join_next_with_id() {
                repos.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            match self.claim_beside(repos.values().copied().collect()).await {
                Ok(Some(lease)) => {
                    let engine = self.clone();
                    let repo = lease.key.repo();
                    let reconcile = reconciles.spawn(async move { engine.work(&lease).await });
                    repos.insert(reconcile.id(), repo);
                    continue;
                }
                Ok(None) => {}
                Err(error) => tracing::error!(%error, "cannot look for work"),
            }
            tokio::select! {
                Some(ended) = reconciles.join_next_with_id() => {
                    repos.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                }
                () = self.nudge.notified() => {}
                () = tokio::time::sleep(POLL) => {}
                () = shutdown.cancelled() => {}
            }
        }
        if tokio::time::timeout(DRAIN_LIMIT, reconciles.join_all()).await.is_err() {
            tracing::warn!(
                "stopping with work under way; it is taken up again once its lease ends"
            );
        }
    }

    /// `under_way` has the repository of each reconcile that this replica is making.
    async fn claim_beside(&self, under_way: Vec<Option<RepoId>>) -> Result<Option<WorkLease>> {
        let busy = repos_with_at_least(RECONCILES_PER_REPO, &under_way);
        let full = repos_with_at_least(2 * RECONCILES_PER_REPO, &under_way);
        let mut lease = None;
        if under_way.len() < MAX_RECONCILES {
            lease = self.store.claim(&busy, &full).await?;
        }
        self.last_look_for_work.store(self.now().as_second(), Ordering::Relaxed);
        Ok(lease)
    }

    /// Reconciles one due work item, if there is one.
    pub async fn step(&self) -> Result<Option<WorkKey>> {
        let Some(lease) = self.claim_beside(Vec::new()).await? else { return Ok(None) };
        self.work(&lease).await;
        Ok(Some(lease.key))
    }

    pub async fn health(&self) -> Result<()> {
        self.store.ping().await?;
        let silent = self.now().as_second() - self.last_look_for_work.load(Ordering::Relaxed);
        if silent > 2 * LEASE.as_secs() as i64 {
            return Err(Error::Other(format!("the worker has been silent for {silent} s")));
        }
        Ok(())
    }
    async fn work(&self, lease: &WorkLease) {
        let span = tracing::info_span!("reconcile", subject = %lease.key);
        let wake = NextWake::default();
        let result = tokio::select! {
                    result = without_panic(self.reconcile(lease, &wake)).instrument(span.clone()) => result,
        error = self.keep_lease(lease) => Err(error.into()),
                };
        let failures = match &result {
            Ok(()) => 0,
            Err(error) => span.in_scope(|| self.plan_retry(lease, error, &wake)),
        };
        if let Err(error) =
            self.store.release(lease, wake.earliest(), failures, result.is_ok()).await
        {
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
        if matches!(error, Error::Archived) {
            // An item with a failure is resumed once the repository is unarchived. One that had none
            // looks again, as that may have happened before this one is stored.
            if lease.failures == 0 {
                wake.at(self.now() + LONGEST_BACKOFF);
            }
            return lease.failures.max(1);
        }
        let failures = lease.failures + 1;
        tracing::warn!(%error, failures, "the reconcile failed");
        self.metrics.pass_failed();
        if failures < MAX_FAILURES || lease.key.repo().is_none() {
            let backoff = Duration::from_secs(1 << lease.failures.min(10)).min(LONGEST_BACKOFF);
            wake.at(self.now() + backoff);
        }
        failures
    }

    /// Renews the lease for as long as it can. Its end ends the reconcile.
    async fn keep_lease(&self, lease: &WorkLease) -> store::Error {
        loop {
            tokio::time::sleep(LEASE / 6).await;
            if let Err(error) = self.store.renew(lease).await {
                return error;
            }
        }
    }

    async fn quota_priority(&self, lease: &WorkLease, work: &RepoWork) -> Result<QuotaPriority> {
        if !matches!(work, RepoWork::Change(_)) {
            return Ok(QuotaPriority::Normal);
        }
        // Whatever has happened to a green change may be a reason to take the green back.
        if !lease.is_backlog && self.store.shows_green(&lease.key).await? {
            return Ok(QuotaPriority::Withdrawal);
        }
        let is_merge_group = lease.reason().is_ok_and(|reason| reason.is_merge_group());
        if is_merge_group || self.store.has_live_runs(&lease.key).await? {
            return Ok(QuotaPriority::Conclusion);
        }
        Ok(if lease.is_backlog { QuotaPriority::Backlog } else { QuotaPriority::Normal })
    }

    async fn reconcile(&self, lease: &WorkLease, wake: &NextWake) -> Result<()> {
        let (id, work) = match &lease.key {
            WorkKey::Inbox => return self.read_inbox(lease, wake).await,
            WorkKey::App => return resync::app(self, lease, wake).await,
            WorkKey::Repo(id, work) => (*id, work),
        };
        let served = self.store.repo(id).await?;
        let served = served.filter(|repo| repo.active && self.settings.serves(repo.name.owner()));
        let Some(repo) = served else {
            // Counted as a failure, so that it is resumed when the repository is back.
            return Err(Error::Other("the repository is out of reach".into()));
        };
        // A history is written to Slack and to other repositories, so it goes on.
        if repo.archived && !matches!(work, RepoWork::History) {
            return Err(Error::Archived);
        }
        let pace = self.quota_priority(lease, work).await?;
        let held = lease.clone();
        let api = self.api(&repo).paced(pace).writing_until(move || held.held_until());
        let context = WorkContext { engine: self, lease, wake, api, repo };
        match work {
            RepoWork::Resync => resync::repository(&context).await,
            RepoWork::History => super::history::reconcile(&context).await,
            RepoWork::Bisect => super::bisect::reconcile(&context).await,
            RepoWork::Publish(commit) => publish::reconcile(&context, commit).await,
            RepoWork::Change(_) => change::reconcile(&context).await,
        }
    }
}

fn repos_with_at_least(reconciles: usize, under_way: &[Option<RepoId>]) -> Vec<RepoId> {
    let counts = under_way.iter().flatten().copied().counts();
    counts.into_iter().filter(|(_, count)| *count >= reconciles).map(|(repo, _)| repo).collect()
}
