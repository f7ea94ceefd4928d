//! Watching the branches that matter: for pushes, for a change of policy or of history, and for schedules.

use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

use crate::{
    engine::{Result, context::WorkContext, dashboard, error::DeferredErrors},
    github::{QuotaPriority, found},
    model::{Branch, Sha},
    policy::Policy,
    queue::{ChangeKey, WorkKey, WorkPriority},
    run_reason::{RunReason, RunRequest},
    schedule::{ScheduleProgress, due_schedules},
    store::{
        OpenPull, Transaction,
        records::{WatchedBranch, WatchedBranches},
    },
};

/// A branch with push checks is watched this long after its last push.
const PUSH_WATCH: Duration = Duration::from_hours(30 * 24);

impl WatchedBranches {
    pub fn have_a_policy(&self) -> bool {
        self.watched.values().any(|watched| watched.policy.is_some())
    }

    pub fn has_policy(&self, branch: &Branch) -> bool {
        self.watched.get(branch).is_some_and(|watched| watched.policy.is_some())
    }

    /// Work is enqueued before the progress is saved, so a crash repeats it and loses none.
    pub(super) async fn resync(&mut self, context: &WorkContext<'_>) -> Result<()> {
        let store = &context.engine.store;
        let default = context.default_branch().await?;
        let pulls = store.open_pulls(context.repo.id).await?;
        let mut branches = BTreeSet::from([default.clone()]);
        branches.extend(pulls.iter().map(|pull| pull.target.clone()));
        branches.extend(pulls.iter().filter_map(|pull| pull.lower_branch.clone()));
        branches.extend(
            store.branches_judged_since(context.repo.id, context.now() - PUSH_WATCH).await?,
        );
        self.watched.retain(|branch, _| branches.contains(branch));
        let mut errors = DeferredErrors::default();
        for branch in &branches {
            errors.absorb(self.watch(context, branch, *branch == default, &pulls).await)?;
        }
        errors.finish()
    }

    async fn watch(
        &mut self,
        context: &WorkContext<'_>,
        branch: &Branch,
        is_default: bool,
        pulls: &[OpenPull],
    ) -> Result<()> {
        let api = context.api.paced(QuotaPriority::Background);
        let repo = context.repo.id;
        let Some(tip) = found(api.tip(branch).await)? else { return Ok(()) };
        let before = self.watched.get(branch).cloned();
        if !is_default && before.as_ref().is_some_and(|before| before.tip == tip) {
            return Ok(());
        }
        let loaded = context.engine.policy_at(&api, repo, &tip).await?;
        let now = WatchedBranch { tip: tip.clone(), policy: loaded.digest().cloned() };
        let stacked: Vec<_> =
            pulls.iter().filter(|pull| pull.lower_branch.as_ref() == Some(branch)).collect();
        let mut pulls: Vec<_> = pulls.iter().filter(|pull| pull.target == *branch).collect();
        // The tip at first sight is only a starting point: installing the App starts no push job.
        let left = before.as_ref().map(|before| &before.tip).filter(|left| **left != tip);
        let has_dependents = !stacked.is_empty() || (!pulls.is_empty() && now.policy.is_some());
        let was_rewritten = match left {
            Some(left) if has_dependents => !api.descends_from(&tip, left).await?,
            _ => false,
        };
        if !was_rewritten
            && before.as_ref().and_then(|before| before.policy.as_ref()) == now.policy.as_ref()
        {
            pulls.clear();
        }
        // The branch below a stack may have been rewritten before we first saw it.
        if was_rewritten || before.is_none() {
            pulls.extend(stacked);
        }

        // A delivery may have told of a later tip than the one that the resync saw last.
        let mut start = left.cloned();
        if before.as_ref().is_none_or(|before| before.tip != tip) {
            start = context.engine.store.judged_commit(repo, branch, &tip).await?.or(start);
        }

        let mut tx = context.begin().await?;
        if let Some(start) = start.filter(|start| *start != tip) {
            let push = RunReason::Push {
                branch: branch.clone(),
                before: start,
                after: tip.clone(),
                forced: false,
            };
            tx.add_change(repo, &push).await?;
        }
        let in_line =
            if pulls.is_empty() { HashSet::new() } else { tx.changes_in_line(repo).await? };
        for pull in pulls {
            // The new policy may have more slots for a job that waits.
            let waits =
                in_line.contains(&WorkKey::change(repo, ChangeKey::pull_request(pull.number)));
            let priority = if waits { WorkPriority::Normal } else { WorkPriority::Backlog };
            tx.enqueue_pull(repo, pull.number, priority).await?;
        }
        let mut schedules = None;
        if let Some(policy) = loaded.policy()
            && is_default
        {
            schedules =
                Some(self.start_scheduled_runs(context, &mut tx, policy, branch, &tip).await?);
        }
        tx.commit().await?;
        self.watched.insert(branch.clone(), now);
        if let Some(schedules) = schedules {
            self.schedules = schedules;
            dashboard::refresh(context, &mut self.dashboard, branch, &tip).await?;
        }
        Ok(())
    }

    /// A run is named after its scheduled time, so that it starts once across restarts and replicas.
    async fn start_scheduled_runs(
        &self,
        context: &WorkContext<'_>,
        tx: &mut Transaction,
        policy: &Policy,
        branch: &Branch,
        tip: &Sha,
    ) -> Result<ScheduleProgress> {
        let schedules = due_schedules(policy, &self.schedules, context.now());
        for (check, time) in &schedules.due {
            let request =
                RunRequest::at_tip(format!("schedule/{check}/{time}"), check, branch, tip);
            tx.add_change(context.repo.id, &RunReason::Schedule { request }).await?;
        }
        context.wake.at(schedules.wake);
        Ok(schedules.progress)
    }
}
