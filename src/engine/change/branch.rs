//! Handing a branch's results on from push to push.

use super::reconciler::ChangeReconciler;
use crate::{
    change::EarlierPush,
    engine::Result,
    gate::GateDecision,
    model::RunAllReason,
    plan::ChangePlan,
    queue::{Change, WorkKey},
    store::Transaction,
};

impl ChangeReconciler<'_> {
    /// A push follows the commit that it was compared with, and takes over its open flags.
    pub async fn follow_earlier_push(&mut self, decision: &mut GateDecision) -> Result<()> {
        let starts_anew =
            matches!(decision.doubt, Some(RunAllReason::NewBranch | RunAllReason::ForcePush));
        if !matches!(self.key, Change::Push { .. }) || starts_anew {
            return Ok(());
        }
        self.change.revision.follows = Some(decision.against.clone());
        self.read_earlier_push().await?;
        if let Some(earlier) = &self.change.earlier_push {
            for (name, is_set) in &mut decision.flags {
                *is_set |= earlier.keeps_flag(name);
            }
        }
        Ok(())
    }

    pub async fn read_earlier_push(&mut self) -> Result<()> {
        let (Some(commit), Some(subject)) =
            (self.change.revision.follows.clone(), self.earlier_subject())
        else {
            return Ok(());
        };
        let results = self.task.engine.store.branch_results(&subject).await?;
        self.change.earlier_push = Some(EarlierPush { commit, results });
        Ok(())
    }

    /// While the policy cannot be read there are no rows, and the last results stand.
    pub async fn hand_on_results(&self, tx: &mut Transaction, plan: &ChangePlan) -> Result<()> {
        let is_decided = self.change.policy.policy().is_some() && !self.change.needs_gate();
        if matches!(self.key, Change::Push { .. }) && is_decided {
            let results = self.change.branch_results(&plan.rows);
            tx.save_branch_results(
                &self.task.lease.subject,
                self.earlier_subject().as_ref(),
                &results,
            )
            .await?;
        }
        Ok(())
    }

    fn earlier_subject(&self) -> Option<WorkKey> {
        let revision = &self.change.revision;
        let push =
            Change::Push { head: revision.follows.clone()?, branch: revision.target.clone() };
        Some(WorkKey::change(self.task.repo.id, push))
    }
}
