//! Giving a change's jobs their place in a runner's line, and in a pool a member.

use std::collections::HashMap;

use super::reconciler::ChangeReconciler;
use crate::{
    engine::Result,
    job::{Job, JobEffect, JobEvent, JobState, PoolMember, PoolState, RunnerPool, central_members},
    model::{JobId, RunnerId},
};

impl ChangeReconciler<'_> {
    /// The slots are counted and taken in one transaction, so no two jobs get the same one. All of
    /// the change's jobs in the line are told at once.
    pub(super) async fn read_line(&mut self, index: usize, runner: &RunnerId) -> Result<()> {
        if !self.lines_read.insert(runner.clone()) {
            return Ok(());
        }
        let mut members = self.members_for_jobs_in_line(runner).await;
        let repo = self.context.repo.id;
        let mut tx = self.begin().await?;
        let mut line = if members.is_empty() {
            tx.line(repo, runner).await?
        } else {
            tx.pool_line(repo, runner).await?
        };
        let own: HashMap<JobId, usize> =
            self.change.jobs.iter().map(|job| job.id.clone()).zip(0..).collect();
        let mut effects = Vec::new();
        let mut ahead = 0;
        for id in &line.waiting {
            let Some(&other) = own.get(id) else {
                ahead += 1;
                continue;
            };
            let with_load = |member: PoolMember| {
                let load = line.members.get(&member.id).copied().unwrap_or_default();
                (member, load)
            };
            let event = match members.remove(&other) {
                Some(members) => JobEvent::PoolRead {
                    taken: line.taken,
                    ahead,
                    pool: PoolState(members.into_iter().map(with_load).collect()),
                },
                None => JobEvent::LineRead { taken: line.taken, ahead },
            };
            let job = &mut self.change.jobs[other];
            let answer = job.apply(event, self.context.now());
            if matches!(job.state, JobState::Queued { .. }) {
                ahead += 1;
            } else {
                line.taken += 1;
                if let Some(member) = &job.placement.member {
                    line.members.entry(member.clone()).or_default().taken += 1;
                }
            }
            // The other jobs that got a slot are dispatched in their turn.
            effects.extend(
                answer
                    .into_iter()
                    .filter(|effect| other == index || *effect != JobEffect::Dispatch),
            );
        }
        self.write(&mut tx).await?;
        tx.commit().await?;
        effects.dedup();
        self.perform_all(index, effects).await
    }

    /// By index into the change's jobs. Empty if the runner has no pool.
    async fn members_for_jobs_in_line(&self, runner: &RunnerId) -> HashMap<usize, Vec<PoolMember>> {
        let mut members = HashMap::new();
        for (index, Job { placement, state, .. }) in self.change.jobs.iter().enumerate() {
            if let Some(pool) = &placement.pool
                && placement.runner.as_ref() == Some(runner)
                && matches!(state, JobState::Queued { .. })
            {
                let central = self.central_members(pool, placement.runs_on.group.as_deref()).await;
                members.insert(index, central.unwrap_or_else(|| pool.members.clone()));
            }
        }
        members
    }

    async fn central_members(
        &self,
        pool: &RunnerPool,
        group: Option<&str>,
    ) -> Option<Vec<PoolMember>> {
        let source = pool.from.as_ref()?;
        let file = self.context.engine.label_files.read(self.context, source).await?;
        let log = |cause: &&str| tracing::warn!(repo = %source.repo, source.path, source.pointer, cause, "using the policy's own labels");
        central_members(&file, &source.pointer, group).inspect_err(log).ok()
    }
}
