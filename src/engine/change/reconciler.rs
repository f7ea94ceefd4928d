//! A change in memory while it is reconciled, and writing back what has been altered.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    change::{ChangeState, JobCellIndex, SavedChange},
    engine::{context::WorkContext, error::Result},
    github::PullRequest,
    job::{DamagedJob, Job, JobIds, JobState, ResultScope},
    model::{JobId, RunnerId, Sha},
    plan,
    plan::ChangePlan,
    store::Transaction,
    trust,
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
    /// Runners whose line has been read since the last plan.
    pub lines_read: HashSet<RunnerId>,
    pub damaged_jobs: Vec<DamagedJob>,
    /// Whose results the change may reuse, once the plan has asked.
    pub readable_scopes: Vec<ResultScope>,
    /// The plan's questions about reuse are left open until the next reconcile.
    pub has_failed_to_answer: bool,
    /// What the database holds of `saved` and of the jobs.
    pub last_written: SavedChange,
    pub written_jobs: HashMap<JobId, Job>,
}

pub fn random_job_ids() -> JobIds {
    JobIds::from_random(rand::random(), rand::random())
}

impl ChangeReconciler<'_> {
    pub fn plan(&self) -> ChangePlan {
        plan::plan(&self.change, self.context.now(), &mut |_, _| random_job_ids())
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

        let mut freed_runners = BTreeMap::new();
        for (index, job) in self.change.jobs.iter().enumerate() {
            let written = self.written_jobs.get(&job.id);
            if written == Some(job) {
                continue;
            }
            let has_ended = written.is_some_and(Job::is_live) && !job.is_live();
            let is_back_in_line = written.is_some_and(|it| it.state == JobState::Unsent)
                && matches!(job.state, JobState::Queued { .. });
            if has_ended || is_back_in_line {
                freed_runners
                    .extend(job.placement.runner.as_ref().zip(Some(job.placement.max_parallel)));
            }
            if job.strikes() > written.map_or(0, Job::strikes) {
                tx.strike_member(repo.id, job).await?;
            }
            if written.is_some_and(|written| written.cells[0].result.is_none()) {
                let at = JobCellIndex { job: index, cell: 0 };
                for doubt in trust::doubts_to_keep(&self.change, at, self.context.now()) {
                    tx.keep_result(repo.id, &job.cells[0].key, &doubt).await?;
                }
            }
            tx.save_job(repo.id, &lease.key, job).await?;
            self.written_jobs.insert(job.id.clone(), job.clone());
        }
        for (runner, slots) in freed_runners {
            tx.line_moved(repo.id, runner, slots, &lease.key).await?;
        }
        Ok(())
    }
}
