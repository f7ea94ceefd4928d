//! A change in memory during one pass, and writing back what the pass has altered.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::comment::PostedComment;
use crate::{
    change::{ChangeState, Revision},
    engine::{Error, Result, context::WorkContext},
    github::PullRequest,
    job::{ApiOutage, Job},
    model::{JobId, Sha},
    queue::Change,
    store::Transaction,
};

/// What is kept of a change between passes, besides its jobs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedChange {
    pub revision: Option<Revision>,
    pub unreadable_since: Option<Timestamp>,
    /// GitHub has stopped showing the pull request.
    pub vanished: bool,
    /// The merge base, and the last tip of the target that was seen to hold it.
    pub base_held: Option<(Sha, Sha)>,
    /// For a merge group: the roll-up of one of its pull requests was overridden.
    pub is_edit_accepted: bool,
    pub comment: PostedComment,
    /// When the pull request was last updated, and its comments' count, at the last look for commands.
    pub comments_read: Option<(Timestamp, Option<u64>)>,
}

pub struct ChangeReconciler<'a> {
    pub task: &'a WorkContext<'a>,
    pub key: &'a Change,
    pub change: ChangeState,
    pub docket: SavedChange,
    pub pull: Option<PullRequest>,
    /// The tip that the rules were read from.
    pub target_tip: Option<Sha>,
    /// Jobs on which GitHub has failed in this pass. They are left alone until the next.
    pub failed_jobs: HashSet<JobId>,
    pub(super) last_written: SavedChange,
    pub(super) written_jobs: HashMap<JobId, Job>,
}

impl ChangeReconciler<'_> {
    /// A fenced transaction that holds everything altered so far.
    pub async fn begin(&mut self) -> Result<Transaction> {
        let mut tx = self.task.begin().await?;
        self.write(&mut tx).await?;
        Ok(tx)
    }

    pub async fn save(&mut self) -> Result<()> {
        Ok(self.begin().await?.commit().await?)
    }

    pub async fn write(&mut self, tx: &mut Transaction) -> Result<()> {
        let (repo, lease) = (self.task.repo.id, self.task.lease);
        self.docket.revision = Some(self.change.revision.clone());
        if self.docket != self.last_written {
            tx.save_state(lease, &self.docket).await?;
            self.last_written = self.docket.clone();
        }
        let mut freed = BTreeSet::new();
        for job in &self.change.jobs {
            let saved = self.written_jobs.get(&job.id);
            if saved == Some(job) {
                continue;
            }
            if saved.is_some_and(Job::is_live) && !job.is_live() {
                freed.extend(&job.runner);
            }
            tx.save_job(repo, &lease.subject, job).await?;
            self.written_jobs.insert(job.id.clone(), job.clone());
        }
        for runner in freed {
            tx.line_moved(repo, runner, &lease.subject).await?;
        }
        Ok(())
    }

    /// Keeps track of how long a job has been failing, which has its own deadline.
    pub fn note(&mut self, index: usize, step: Result<()>) -> Result<()> {
        let job = &mut self.change.jobs[index];
        match &step {
            Ok(()) | Err(Error::Store(_)) => {}
            Err(error) => {
                self.failed_jobs.insert(job.id.clone());
                let earlier = job.trouble.as_ref().filter(|_| error.limited_until().is_none());
                // Waiting for a rate limit starts the count anew: it ends at a known time.
                let since = earlier.map(|trouble| trouble.since);
                let since = since.or(error.limited_until()).unwrap_or(self.task.now());
                job.trouble = Some(ApiOutage { since, cause: error.to_string() });
            }
        }
        step
    }
}
