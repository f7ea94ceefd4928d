//! Handing a branch's results on from push to push.

use super::reconciler::ChangeReconciler;
use crate::{
    change::EarlierPush,
    engine::Result,
    gate::GateDecision,
    model::{RunAllReason, Sha},
    plan::{ChangePlan, branch_results},
    queue::{ChangeKey, WorkKey},
    store::Transaction,
};

impl ChangeReconciler<'_> {
    /// A push follows the commit that it was compared with, and takes over its open flags.
    pub async fn follow_earlier_push(&mut self, decision: &mut GateDecision) -> Result<()> {
        let starts_anew =
            matches!(decision.doubt, Some(RunAllReason::NewBranch | RunAllReason::ForcePush));
        if !self.change.reason.is_push() || starts_anew {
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
        let Some(commit) = self.change.revision.follows.clone() else { return Ok(()) };
        let results = self.context.engine.store.branch_results(&self.key_of_push(&commit)).await?;
        self.change.earlier_push = Some(EarlierPush { commit, results });
        Ok(())
    }

    /// While the policy cannot be read there are no cells, and the last results stand.
    pub async fn hand_on_results(&self, tx: &mut Transaction, plan: &ChangePlan) -> Result<()> {
        let is_decided = self.change.policy.policy().is_some() && !self.change.needs_gate();
        if !self.change.reason.is_push() || !is_decided {
            return Ok(());
        }
        let results = branch_results(&self.change, &plan.cells);
        let follows = self.change.revision.follows.as_ref().map(|commit| self.key_of_push(commit));
        Ok(tx.save_branch_results(&self.context.lease.key, follows.as_ref(), &results).await?)
    }

    fn key_of_push(&self, commit: &Sha) -> WorkKey {
        WorkKey::change(self.context.repo.id, ChangeKey::push(commit, &self.change.revision.target))
    }
}
