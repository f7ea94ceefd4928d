//! A change in memory while it is reconciled, and writing back what has been altered.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{
    change::{ChangeState, SavedChange},
    engine::{context::WorkContext, error::Result},
    github::PullRequest,
    job::{DamagedJob, Job, JobIds},
    model::{JobId, Sha},
    plan,
    plan::ChangePlan,
    store::Transaction,
};

pub struct ChangeReconciler<'a> {
    pub context: &'a WorkContext<'a>,
    pub change: ChangeState,
    pub saved: SavedChange,
    pub pull: Option<PullRequest>,
    /// The commit that the policy was read from.
    pub target_tip: Option<Sha>,
    /// Jobs on which GitHub has failed in this reconcile. They are left alone until the next.
    pub failed_jobs: HashSet<JobId>,
    pub damaged_jobs: Vec<DamagedJob>,
    /// What the database holds of `saved` and of the jobs.
    pub last_written: SavedChange,
    pub written_jobs: HashMap<JobId, Job>,
}

pub fn random_job_ids() -> JobIds {
    JobIds::from_random(rand::random(), rand::random())
}

impl ChangeReconciler<'_> {
    pub fn plan(&self) -> ChangePlan {
        plan::plan(&self.change, self.context.now(), &mut |_| random_job_ids())
    }

    /// A fenced transaction that holds everything altered so far.
    pub async fn begin(&mut self) -> Result<Transaction> {
        let mut tx = self.context.begin().await?;
        self.write(&mut tx).await?;
        Ok(tx)
    }

    pub async fn save(&mut self) -> Result<()> {
        Ok(self.begin().await?.commit().await?)
    }

    pub async fn write(&mut self, tx: &mut Transaction) -> Result<()> {
        let WorkContext { repo, lease, .. } = self.context;
        self.saved.revision = Some(self.change.revision.clone());
        if self.saved != self.last_written {
            tx.save_state(lease, &self.saved).await?;
            self.last_written = self.saved.clone();
        }

        let mut freed_runners = BTreeSet::new();
        for job in &self.change.jobs {
            let written = self.written_jobs.get(&job.id);
            if written == Some(job) {
                continue;
            }
            if written.is_some_and(Job::is_live) && !job.is_live() {
                freed_runners.extend(&job.placement.runner);
            }
            tx.save_job(repo.id, &lease.key, job).await?;
            self.written_jobs.insert(job.id.clone(), job.clone());
        }
        for runner in freed_runners {
            tx.line_moved(repo.id, runner, &lease.key).await?;
        }
        Ok(())
    }
}
