//! Posting a change's comments, and handing its check runs to the publisher of their commit.

use std::collections::HashMap;

use super::reconciler::ChangeReconciler;
use crate::{
    check_run::CheckRunContent,
    engine::{
        context::WorkContext,
        error::{DeferredErrors, Result},
    },
    model::Sha,
    overview::HeadSummary,
    plan::ChangePlan,
    queue::WorkKey,
    render::{
        check::{ChangeReport, RetireReason},
        comment::comment,
        dashboard::change::head_summary,
    },
    store::{Transaction, WantedChecks},
};

impl ChangeReconciler<'_> {
    pub async fn report(
        &mut self,
        mut plan: ChangePlan,
        errors: &mut DeferredErrors,
    ) -> Result<()> {
        let WorkContext { engine, repo, .. } = self.context;
        if self.change.reason.probe().is_some() {
            return self.report_to_search(&plan).await;
        }
        let outcomes = self.read_outcomes(&mut plan).await?;
        self.read_culprits(&outcomes).await?;
        let links = engine.links(repo);
        let report =
            ChangeReport { change: &self.change, plan: &plan, outcomes: &outcomes, links: &links };
        let check_runs = report.check_runs();
        let summary = head_summary(&report);
        let notices = self.slack_messages(&report);
        let takes_comment = self.pull.is_some() && self.change.is_open;
        let comment = takes_comment.then(|| comment(&report));

        // The comment first, so that it is there when the check turns red.
        errors.absorb(self.post_replies().await)?;
        if let Some(comment) = comment {
            errors.absorb(self.post_report(&comment).await)?;
        }

        let mut tx = self.begin().await?;
        for notice in &notices {
            tx.queue_notice(repo.id, notice).await?;
        }
        self.hand_on_results(&mut tx, &plan).await?;
        if self.want_check_runs(&mut tx, check_runs, &summary).await? {
            self.context.enqueue_publisher(&mut tx, &self.change.revision.head).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Before a gate that may be slow: no other result on this commit may pass for this revision's.
    pub async fn announce_revision(&mut self) -> Result<()> {
        let WorkContext { engine, repo, lease, .. } = self.context;
        let plan = self.plan();
        let links = &engine.links(repo);
        let report =
            ChangeReport { change: &self.change, plan: &plan, outcomes: &HashMap::new(), links };
        let check_runs = report.check_runs();
        let summary = head_summary(&report);

        let mut tx = self.begin().await?;
        let head = &self.change.revision.head;
        // On a fresh commit the wait is not worth a request, unless this has gone wrong before.
        let is_final = plan.rollup.is_some_and(|rollup| rollup.state.is_completed());
        let is_worth_showing =
            is_final || lease.failures > 0 || !tx.changes_at(repo.id, head).await?.is_empty();
        self.want_check_runs(&mut tx, check_runs, &summary).await?;
        if is_worth_showing {
            self.context.enqueue_publisher(&mut tx, head).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Retires what is left on other commits, and says whether the head's check runs changed.
    async fn want_check_runs(
        &self,
        tx: &mut Transaction,
        check_runs: Vec<CheckRunContent>,
        summary: &HeadSummary,
    ) -> Result<bool> {
        let WorkContext { repo, lease, .. } = self.context;
        let head = &self.change.revision.head;
        if !self.change.is_open {
            self.retire_check_runs(tx, None, &RetireReason::Closed).await?;
            return Ok(false);
        }
        self.retire_check_runs(tx, Some(head), &RetireReason::Replaced(head.clone())).await?;
        tx.save_head(repo.id, &self.change.reason, &self.change.revision.target, summary).await?;

        // Tonight's run on an unchanged commit takes the place of last night's.
        let is_over = self.change.reason.request().is_some()
            && check_runs.iter().all(|run| run.state.is_completed());
        let wanted =
            WantedChecks { is_live: !is_over, ..WantedChecks::live(&lease.key, head, check_runs) };
        Ok(tx.want_checks(repo.id, &wanted).await?)
    }

    async fn retire_check_runs(
        &self,
        tx: &mut Transaction,
        except: Option<&Sha>,
        why: &RetireReason,
    ) -> Result<()> {
        let WorkContext { repo, lease, .. } = self.context;
        for mut left in tx.live_checks(&lease.key, except).await? {
            left.check_runs = left.check_runs.into_iter().map(|run| run.retired(why)).collect();
            left.is_live = false;
            tx.want_checks(repo.id, &left).await?;
            tx.enqueue(&WorkKey::publish(repo.id, &left.commit)).await?;
        }
        Ok(())
    }
}
