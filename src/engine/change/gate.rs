//! Deciding a revision's scope, once for each policy, and noticing when that no longer holds.

use std::time::Duration;

use http::StatusCode;

use super::reconciler::ChangeReconciler;
use crate::{
    change::{GateResult, IDLE_AFTER, PolicyEdit, Revision},
    engine::{Error, Result, context::WorkContext},
    gate,
    gate::GateDecision,
    git::CommitSpan,
    model::{ChangeSet, ChangedPaths, RunAllReason, Sha, Verdict},
    plan::CellState,
    run_reason::RunReason,
};
use itertools::Itertools as _;

const FRESH_FOR: Duration = Duration::from_mins(10);
/// After so many failed reconciles, the checks go on without what they can do without.
const FAILURES_TO_BEAR: u32 = 3;

/// With the worker's back-off, a failed fetch is tried again for 31 s before every check runs.
const FETCH_RETRIES: u32 = 5;

impl ChangeReconciler<'_> {
    /// Decides again while it is unknown what the pull request does to the policy.
    pub async fn reread_policy_edit(&mut self) -> Result<()> {
        let Some(PolicyEdit::Unread { .. }) = self.change.revision.policy_edit() else {
            return Ok(());
        };
        if !self.change.is_open || self.change.revision.decision().is_none() {
            return Ok(());
        }
        let changes = self.change_set().await?;
        let policy_edit = self.policy_edit(Some(&changes)).await?;
        if let Some(gate) = &mut self.change.revision.gate {
            gate.policy_edit = policy_edit;
        }
        Ok(())
    }

    pub async fn gate(&mut self) -> Result<()> {
        if !self.change.is_open || !self.change.needs_gate() {
            return Ok(());
        }
        let Some(digest) = self.change.policy.digest().cloned() else { return Ok(()) };
        if self.change.revision.idle || (self.change.revision.gate.is_none() && self.is_idle()) {
            self.change.revision.idle = true;
            return Ok(());
        }
        if self.change.revision.gate.is_none() {
            self.announce_revision().await?;
        }
        let absent_labels = self.change.absent_labels();
        let mut changes = None;
        let mut decision = None;
        if let Some(policy) = self.change.policy.policy()
            && let Some(trigger) = self.change.trigger()
        {
            let changes = changes.insert(self.change_set().await?);
            decision
                .insert(gate::decide(policy, &trigger, changes))
                .skip_unlabelled(policy, &absent_labels);
        }
        self.take_over_from_queued_pulls().await?;
        let policy_edit = self.policy_edit(changes.as_ref()).await?;
        let is_judged = decision.is_some();
        if let Some(decision) = &mut decision {
            self.follow_earlier_push(decision).await?;
        }
        let before = self.change.revision.clone();
        let is_relabelled =
            before.gate.as_ref().is_some_and(|gate| gate.absent_labels != absent_labels);
        self.change.revision.decide(
            GateResult { policy: digest, decision, policy_edit, absent_labels },
            self.context.now(),
        );
        self.change.revision.is_backlog = self.is_backlog();
        // What a new policy leaves as it is stands, however long the pull request has been idle.
        if self.is_idle() && self.plan().wants_jobs() {
            self.change.revision = Revision { idle: true, ..before };
            return Ok(());
        }
        let WorkContext { engine, repo, lease, .. } = self.context;
        let plan = self.plan();
        let skipped =
            plan.cells.iter().filter(|cell| cell.state == CellState::OutOfScope).collect_vec();
        let spared = skipped.len();
        let cost = self.usual_cost(&skipped).await?;
        let mut tx = self.begin().await?;
        tx.count_spared(repo.id, &lease.key, self.change.revision.number, cost).await?;
        // The pull request may be in the merge queue already.
        if is_relabelled && self.pull.is_some() {
            tx.enqueue_merge_groups(repo.id).await?;
        }
        if let RunReason::Push { branch, after, .. } = &self.change.reason
            && is_judged
        {
            tx.push_judged(repo.id, branch, after).await?;
            self.hand_on_results(&mut tx, &plan).await?;
        }
        tx.commit().await?;
        tracing::info!(head = %self.change.revision.head, spared, "decided the scope");
        engine.metrics.decided(engine.now().duration_since(lease.due_at));
        (0..spared).for_each(|_| engine.metrics.judged(Verdict::Skipped));
        Ok(())
    }

    /// A force push that takes the merge base off the target, or off the branch below in a stack, adds
    /// commits to a pull request, though its head stays. What was decided without them proves nothing.
    pub async fn notice_lost_base(&mut self) -> Result<()> {
        let revision = &self.change.revision;
        if self.pull.is_none() || !self.change.is_open || self.target_tip.is_none() {
            return Ok(());
        }
        let Some(GateDecision { base: Some(base), against, .. }) = revision.decision() else {
            return Ok(());
        };
        let tip = &match self.base_tip().await {
            // The branch below has been merged, and GitHub is about to give the pull request another.
            Err(Error::GitHub(error)) if error.is(StatusCode::NOT_FOUND) => return Ok(()),
            tip => tip?,
        };
        let held = Some((base.clone(), tip.clone()));
        if tip == against || self.saved.base_held == held {
            return Ok(());
        }
        if self.context.api.descends_from(tip, base).await? {
            self.saved.base_held = held;
        } else {
            tracing::info!(%base, %tip, "the target has lost the merge base");
            self.change.revision = revision.anew(self.context.now());
        }
        Ok(())
    }

    /// A read that only refines a check must not hold it up for ever.
    pub fn unless_it_keeps_failing<T>(&self, read: Result<Option<T>>) -> Result<Option<T>> {
        match read {
            Err(error) if error.limited_until().is_none() && self.has_failed_often() => {
                tracing::warn!(%error, "going on without it");
                Ok(None)
            }
            read => read,
        }
    }

    pub(super) fn has_used_up_fetch_retries(&self) -> bool {
        self.context.lease.failures >= FETCH_RETRIES
    }

    pub(super) fn has_failed_often(&self) -> bool {
        self.context.lease.failures >= FAILURES_TO_BEAR
    }

    /// A pull request on which someone has just acted is fresh, whatever else has enqueued it.
    fn is_backlog(&self) -> bool {
        let lease = self.context.lease;
        let is_fresh = lease.touched_at.is_some_and(|at| self.context.now() < at + FRESH_FOR);
        self.pull.is_some() && lease.is_backlog && !is_fresh
    }

    fn is_idle(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| {
            let signs = [
                Some(pull.updated_at),
                self.context.lease.touched_at,
                self.change.revision.last_asked,
            ];
            signs.into_iter().flatten().all(|active| active + IDLE_AFTER < self.context.now())
        })
    }

    async fn change_set(&self) -> Result<ChangeSet> {
        let WorkContext { engine, api, .. } = self.context;
        let span = self.span().await?;
        let remote = self.context.mirror_remote().await?;
        if self.change.policy.policy().is_some_and(|policy| policy.has_reuse())
            && let Some(preview) = self.pull.as_ref().and_then(|pull| pull.merge_preview())
        {
            engine.mirrors.fetch_ahead(&remote, &preview).await;
        }
        let mut changes = if self.has_used_up_fetch_retries() {
            engine.mirrors.change_set(&remote, &span).await
        } else {
            let fetched = engine.mirrors.try_change_set(&remote, &span).await;
            fetched.map_err(|failed| Error::Other(format!("the fetch failed: {}", failed.cause)))?
        };
        if let ChangedPaths::Doubtful(RunAllReason::Unreadable { cause }) = &changes.paths
            && let CommitSpan::Merge { target_tip, head, .. } = &span
            && changes.base.is_none()
        {
            tracing::warn!(cause, "git failed, so every check runs");
            // The API's list of files can justify no skip, but its merge base is a true baseline.
            match api.merge_base(target_tip, head).await {
                Ok(base) => changes.base = Some(base),
                Err(error) => tracing::warn!(%error, "no merge base, so nothing can be compared"),
            }
        }
        Ok(changes)
    }

    async fn span(&self) -> Result<CommitSpan> {
        let revision = &self.change.revision;
        let head = revision.head.clone();
        let RunReason::Push { before, forced, .. } = self.change.reason.clone() else {
            // Without the branch below it in a stack, the trunk gives a change set that is no smaller.
            let (target, target_tip) = match self
                .unless_it_keeps_failing(self.base_tip().await.map(Some))?
            {
                Some(tip) => (revision.base_ref.clone(), tip),
                None => (revision.target.clone(), self.context.api.tip(&revision.target).await?),
            };
            return Ok(CommitSpan::Merge {
                target,
                target_tip,
                head,
                pull: self.change.reason.pull_request(),
            });
        };
        if forced || before.is_zero() {
            return Ok(CommitSpan::Push { before, after: head });
        }
        let store = &self.context.engine.store;
        let judged = store.judged_commit(self.context.repo.id, &revision.target, &before).await?;
        Ok(CommitSpan::Push {
            before: judged.filter(|judged| *judged != head).unwrap_or(before),
            after: head,
        })
    }

    pub async fn base_tip(&self) -> Result<Sha> {
        let revision = &self.change.revision;
        match &self.target_tip {
            Some(tip) if revision.base_ref == revision.target => Ok(tip.clone()),
            _ => self.context.api.tip(&revision.base_ref).await.map_err(Error::from),
        }
    }
}
