//! What a reconcile of one of a repository's work items has at hand.

use std::sync::Mutex;

use jiff::Timestamp;

use super::{Engine, Result};
use crate::{
    change::LoadedPolicy,
    git::{CheckoutReader, MirrorRemote},
    github::RepoApi,
    model::{Branch, Sha},
    queue::{WorkKey, WorkPriority},
    store::{ServedRepo, Transaction, WorkLease, records::Stored},
};

/// The earliest of the times at which a work item asks to be looked at again.
#[derive(Debug, Default)]
pub(super) struct NextWake(Mutex<Option<Timestamp>>);

impl NextWake {
    pub fn at(&self, time: impl Into<Option<Timestamp>>) {
        let mut earliest = self.0.lock().expect("no panic under this lock");
        *earliest = earliest.iter().copied().chain(time.into()).min();
    }

    pub fn earliest(&self) -> Option<Timestamp> {
        *self.0.lock().expect("no panic under this lock")
    }
}

pub(super) struct WorkContext<'a> {
    pub engine: &'a Engine,
    pub lease: &'a WorkLease,
    pub wake: &'a NextWake,
    pub repo: ServedRepo,
    pub api: RepoApi,
}

impl WorkContext<'_> {
    pub fn now(&self) -> Timestamp {
        self.engine.now()
    }

    /// Every write to GitHub comes right after one of these, so a replica without the lease cannot act.
    pub async fn begin(&self) -> Result<Transaction> {
        Ok(self.engine.store.fenced(self.lease).await?)
    }

    pub async fn save(&self, state: &(impl Stored + Sync)) -> Result<()> {
        let mut tx = self.begin().await?;
        tx.save_state(self.lease, state).await?;
        Ok(tx.commit().await?)
    }

    pub async fn enqueue_publisher(&self, tx: &mut Transaction, commit: &Sha) -> Result<()> {
        let priority =
            if self.lease.is_backlog { WorkPriority::BacklogRelay } else { WorkPriority::Relay };
        Ok(tx.enqueue_with(&WorkKey::publish(self.repo.id, commit), priority).await?)
    }

    pub async fn policy_at(&self, commit: &Sha) -> Result<LoadedPolicy> {
        self.engine.policy_at(&self.api, self.repo.id, commit).await
    }

    pub async fn mirror_remote(&self) -> Result<MirrorRemote> {
        let url = self.engine.settings.on_github(&format!("/{}.git", self.repo.name));
        Ok(MirrorRemote { id: self.repo.id, url, token: Some(self.api.token().await?) })
    }

    /// `read` may be called more than once.
    pub async fn read_checkouts<T: Send + 'static>(
        &self,
        read: impl Fn(&mut CheckoutReader<'_>) -> T + Send + 'static,
    ) -> Result<T> {
        let answer = self.engine.mirrors.read_checkouts(&self.mirror_remote().await?, read).await;
        answer.map_err(|error| super::Error::Other(format!("the trees cannot be read: {error}")))
    }

    pub async fn default_branch(&self) -> Result<Branch> {
        let branch = match &self.repo.default_branch {
            Some(branch) => Some(branch.clone()),
            None => self.api.repository().await?.default_branch,
        };
        branch.ok_or_else(|| super::Error::Other("the repository has no default branch".into()))
    }
}
