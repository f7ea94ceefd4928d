//! Watching the branches that matter: for pushes, for a change of policy or of history, and for schedules.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{
    change::LoadedPolicy,
    engine::{Result, context::WorkContext, dashboard::DashboardCheckState, error::DeferredErrors},
    github::{QuotaPriority, found},
    model::{Branch, Digest, Sha},
    policy::{InputValues, Policy},
    queue::{Change, Origin, Purpose, RunRequest, WorkKey},
    schedule::{ScheduleProgress, schedule},
    store::{OpenPull, Transaction, WorkPriority},
};

/// A branch with push checks is watched this long after its last push.
const PUSH_WATCH: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WatchedBranches {
    watched: BTreeMap<Branch, WatchedBranch>,
    timetable: ScheduleProgress,
    dashboard: DashboardCheckState,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct WatchedBranch {
    tip: Sha,
    policy: Option<Digest>,
}

impl WatchedBranches {
    pub fn have_a_policy(&self) -> bool {
        self.watched.values().any(|watched| watched.policy.is_some())
    }

    pub fn has_policy(&self, branch: &Branch) -> bool {
        self.watched.get(branch).is_some_and(|watched| watched.policy.is_some())
    }

    /// Marks come before the progress is saved, so a crash repeats them and loses none.
    pub async fn sweep(&mut self, task: &WorkContext<'_>) -> Result<()> {
        let store = &task.engine.store;
        let default = task.default_branch().await?;
        let pulls = store.open_pulls(task.repo.id).await?;
        let mut branches = BTreeSet::from([default.clone()]);
        branches.extend(pulls.iter().map(|pull| pull.target.clone()));
        branches.extend(pulls.iter().filter_map(|pull| pull.lower_branch.clone()));
        branches.extend(store.branches_judged_since(task.repo.id, task.now() - PUSH_WATCH).await?);
        self.watched.retain(|branch, _| branches.contains(branch));
        let mut errors = DeferredErrors::default();
        for branch in &branches {
            errors.absorb(self.watch(task, branch, *branch == default, &pulls).await)?;
        }
        errors.finish()
    }

    async fn watch(
        &mut self,
        task: &WorkContext<'_>,
        branch: &Branch,
        is_default: bool,
        pulls: &[OpenPull],
    ) -> Result<()> {
        let (api, repo) = (task.api.paced(QuotaPriority::Background), task.repo.id);
        let Some(tip) = found(api.tip(branch).await)? else { return Ok(()) };
        let before = self.watched.get(branch).cloned();
        if !is_default && before.as_ref().is_some_and(|before| before.tip == tip) {
            return Ok(());
        }
        let rules = task.engine.policy_at(&api, repo, &tip).await?;
        let now = WatchedBranch { tip: tip.clone(), policy: rules.digest().cloned() };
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

        // A delivery may have told of a later tip than the one that the sweep saw last.
        let mut start = left.cloned();
        if before.as_ref().is_none_or(|before| before.tip != tip) {
            start = task.engine.store.judged_commit(repo, branch, &tip).await?.or(start);
        }

        let mut tx = task.begin().await?;
        if let Some(start) = start.filter(|start| *start != tip) {
            let push =
                WorkKey::change(repo, Change::Push { head: tip.clone(), branch: branch.clone() });
            tx.introduce(&push, &Origin::Push { before: start, forced: false }).await?;
        }
        for pull in pulls {
            tx.enqueue_with(&WorkKey::change(repo, Change::Pull(pull.number)), WorkPriority::Bulk)
                .await?;
        }
        let timetable = match (&rules, is_default) {
            (LoadedPolicy::Valid { policy, .. }, true) => {
                Some(self.start_due(task, &mut tx, policy, branch, &tip).await?)
            }
            _ => None,
        };
        tx.commit().await?;
        self.watched.insert(branch.clone(), now);
        if let Some(timetable) = timetable {
            self.timetable = timetable;
            self.dashboard.refresh(task, branch, &tip).await?;
        }
        Ok(())
    }

    /// A slot's subject is named after it, so that it runs once across restarts and replicas.
    async fn start_due(
        &self,
        task: &WorkContext<'_>,
        tx: &mut Transaction,
        policy: &Policy,
        branch: &Branch,
        tip: &Sha,
    ) -> Result<ScheduleProgress> {
        let schedule = schedule(policy, &self.timetable, task.now());
        for (check, slot) in schedule.due {
            let subject =
                WorkKey::change(task.repo.id, Change::Errand(format!("schedule/{check}/{slot}")));
            let errand = RunRequest {
                check,
                inputs: InputValues::new(),
                head: tip.clone(),
                branch: branch.clone(),
                policy_commit: tip.clone(),
                purpose: Purpose::Schedule,
            };
            tx.introduce(&subject, &Origin::Errand(errand)).await?;
        }
        task.wake.at(schedule.wake);
        Ok(schedule.timetable)
    }
}
