//! A change in memory during one pass, and writing back what the pass has altered.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::comment::Posted;
use crate::{
    engine::{Error, Result, task::Task},
    github::PullRequest,
    model::{JobId, Sha},
    plan::{Case, Change, Job, Revision, Trouble},
    store::Tx,
};

/// What is kept of a change between passes, besides its jobs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Docket {
    pub revision: Option<Revision>,
    pub unreadable_since: Option<Timestamp>,
    /// GitHub has stopped showing the pull request.
    pub vanished: bool,
    /// The merge base, and the last tip of the target that was seen to hold it.
    pub base_held: Option<(Sha, Sha)>,
    /// For a merge group: the roll-up of one of its pull requests was overridden.
    pub is_edit_accepted: bool,
    pub comment: Posted,
    /// When the pull request was last updated, and its comments' count, at the last look for commands.
    pub comments_read: Option<(Timestamp, Option<u64>)>,
}

pub struct Pass<'a> {
    pub task: &'a Task<'a>,
    pub change: &'a Change,
    pub case: Case,
    pub docket: Docket,
    pub pull: Option<PullRequest>,
    /// The tip that the rules were read from.
    pub target_tip: Option<Sha>,
    /// Jobs on which GitHub has failed in this pass. They are left alone until the next.
    pub troubled: HashSet<JobId>,
    pub(super) saved_docket: Docket,
    pub(super) saved_jobs: HashMap<JobId, Job>,
}

impl Pass<'_> {
    /// A fenced transaction that holds everything altered so far.
    pub async fn begin(&mut self) -> Result<Tx> {
        let mut tx = self.task.begin().await?;
        self.write(&mut tx).await?;
        Ok(tx)
    }

    pub async fn save(&mut self) -> Result<()> {
        Ok(self.begin().await?.commit().await?)
    }

    pub async fn write(&mut self, tx: &mut Tx) -> Result<()> {
        let (repo, lease) = (self.task.repo.id, self.task.lease);
        self.docket.revision = Some(self.case.revision.clone());
        if self.docket != self.saved_docket {
            tx.save_state(lease, &self.docket).await?;
            self.saved_docket = self.docket.clone();
        }
        let mut freed = BTreeSet::new();
        for job in &self.case.jobs {
            let saved = self.saved_jobs.get(&job.id);
            if saved == Some(job) {
                continue;
            }
            if saved.is_some_and(Job::is_live) && !job.is_live() {
                freed.extend(&job.runner);
            }
            tx.save_job(repo, &lease.subject, job).await?;
            self.saved_jobs.insert(job.id.clone(), job.clone());
        }
        for runner in freed {
            tx.line_moved(repo, runner, &lease.subject).await?;
        }
        Ok(())
    }

    /// Keeps track of how long a job has been failing, which has its own deadline.
    pub fn note(&mut self, index: usize, step: Result<()>) -> Result<()> {
        let job = &mut self.case.jobs[index];
        match &step {
            Ok(()) | Err(Error::Store(_)) => {}
            Err(error) => {
                self.troubled.insert(job.id.clone());
                let earlier = job.trouble.as_ref().filter(|_| error.limited_until().is_none());
                // Waiting for a rate limit starts the count anew: it ends at a known time.
                let since = earlier.map(|trouble| trouble.since);
                let since = since.or(error.limited_until()).unwrap_or(self.task.now());
                job.trouble = Some(Trouble { since, cause: error.to_string() });
            }
        }
        step
    }
}
