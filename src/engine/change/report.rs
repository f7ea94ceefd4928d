//! Handing a change's check runs to the publisher of their commit.

use std::collections::HashMap;

use super::reconciler::ChangeReconciler;
use crate::{
    change::JobCellIndex,
    check_run::CheckRunContent,
    engine::{Result, context::WorkContext, error::DeferredErrors},
    job::CellResult,
    judge::CheckOutcome,
    model::Sha,
    plan::ChangePlan,
    queue::{Change, RepoWork, WorkKey},
    render::{
        check::{ChangeReport, RetireReason},
        comment::comment,
    },
    store::{Transaction, WantedChecks},
};

impl ChangeReconciler<'_> {
    pub async fn report(&mut self, plan: &ChangePlan, errors: &mut DeferredErrors) -> Result<()> {
        let (outcomes, links) =
            (self.outcomes(plan).await?, self.task.engine.links(&self.task.repo));
        let report =
            ChangeReport { change: &self.change, plan, outcomes: &outcomes, links: &links };
        let (views, comment) = (report.views(), self.pull.is_some().then(|| comment(&report)));
        // The comment first, so that it is there when the check turns red.
        errors.absorb(self.post_replies().await)?;
        if let Some(comment) = comment.filter(|_| self.change.standing.open) {
            errors.absorb(self.post_report(&comment).await)?;
        }
        let notices = self.notices(plan, &views, &outcomes);
        let mut tx = self.begin().await?;
        for notice in &notices {
            tx.queue_notice(self.task.repo.id, notice).await?;
        }
        self.hand_on_results(&mut tx, plan).await?;
        if self.want(&mut tx, views).await? {
            tx.enqueue(&self.publisher(&self.change.revision.head)).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Before a gate that may be slow: no other result on this commit may pass for this revision's.
    pub async fn announce_revision(&mut self) -> Result<()> {
        let (plan, links) = (self.plan(), self.task.engine.links(&self.task.repo));
        let views = ChangeReport {
            change: &self.change,
            plan: &plan,
            outcomes: &HashMap::new(),
            links: &links,
        }
        .views();
        let (repo, head) = (self.task.repo.id, self.change.revision.head.clone());
        let mut tx = self.begin().await?;
        // On a fresh commit the wait is not worth a request, unless this has gone wrong before.
        let is_final = plan.rollup.as_ref().is_some_and(|rollup| rollup.state.is_completed());
        let worth_showing = is_final
            || self.task.lease.failures > 0
            || !tx.changes_at(repo, &head).await?.is_empty();
        self.want(&mut tx, views).await?;
        if worth_showing {
            tx.enqueue(&self.publisher(&head)).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Retires what is left on other commits, and says whether the head's check runs changed.
    async fn want(&self, tx: &mut Transaction, views: Vec<CheckRunContent>) -> Result<bool> {
        let WorkContext { repo, lease, .. } = self.task;
        let (head, open) = (&self.change.revision.head, self.change.standing.open);
        for mut left in tx.live_checks(&lease.subject, open.then_some(head)).await? {
            let why =
                if open { RetireReason::Replaced(head.clone()) } else { RetireReason::Closed };
            left.views = left.views.into_iter().map(|view| view.retired(&why)).collect();
            left.live = false;
            tx.want_checks(repo.id, &left).await?;
            tx.enqueue(&self.publisher(&left.commit)).await?;
        }
        // Tonight's run on an unchanged commit takes the place of last night's.
        let is_over = matches!(self.key, Change::Errand(_))
            && views.iter().all(|view| view.state.is_completed());
        let wanted = WantedChecks {
            subject: lease.subject.clone(),
            commit: head.clone(),
            live: !is_over,
            views,
        };
        Ok(open && tx.want_checks(repo.id, &wanted).await?)
    }

    fn publisher(&self, commit: &Sha) -> WorkKey {
        WorkKey::Repo(self.task.repo.id, RepoWork::Publish(commit.clone()))
    }

    async fn outcomes(&self, plan: &ChangePlan) -> Result<HashMap<JobCellIndex, CheckOutcome>> {
        let shown = plan
            .rows
            .iter()
            .filter_map(|row| row.part)
            .chain(self.change.stale_results(&plan.rows));
        let mut outcomes = HashMap::new();
        for at in shown.collect::<Vec<_>>() {
            if matches!(self.change.part(at).ending, Some(CellResult::Judged(_))) {
                outcomes.insert(
                    at,
                    self.task.engine.store.outcome(&self.change.jobs[at.job].id, at.part).await?,
                );
            }
        }
        Ok(outcomes)
    }
}
