//! Handing a branch's results on from push to push.

use super::pass::Pass;
use crate::{
    engine::Result,
    gate::Decision,
    model::Doubt,
    plan::{Change, EarlierPush, Plan, Subject},
    store::Tx,
};

impl Pass<'_> {
    /// A push follows the commit that it was compared with, and takes over its open flags.
    pub async fn follow_earlier_push(&mut self, decision: &mut Decision) -> Result<()> {
        let starts_anew = matches!(decision.doubt, Some(Doubt::NewBranch | Doubt::ForcePush));
        if !matches!(self.change, Change::Push { .. }) || starts_anew {
            return Ok(());
        }
        self.case.revision.follows = Some(decision.against.clone());
        self.read_earlier_push().await?;
        if let Some(earlier) = &self.case.earlier_push {
            for (name, is_set) in &mut decision.flags {
                *is_set |= earlier.keeps_flag(name);
            }
        }
        Ok(())
    }

    pub async fn read_earlier_push(&mut self) -> Result<()> {
        let (Some(commit), Some(subject)) =
            (self.case.revision.follows.clone(), self.earlier_subject())
        else {
            return Ok(());
        };
        let results = self.task.engine.store.branch_results(&subject).await?;
        self.case.earlier_push = Some(EarlierPush { commit, results });
        Ok(())
    }

    /// While the policy cannot be read there are no rows, and the last results stand.
    pub async fn hand_on_results(&self, tx: &mut Tx, plan: &Plan) -> Result<()> {
        let is_decided = self.case.rules.policy().is_some() && !self.case.needs_gate();
        if matches!(self.change, Change::Push { .. }) && is_decided {
            let results = self.case.branch_results(&plan.rows);
            tx.save_branch_results(
                &self.task.lease.subject,
                self.earlier_subject().as_ref(),
                &results,
            )
            .await?;
        }
        Ok(())
    }

    fn earlier_subject(&self) -> Option<Subject> {
        let revision = &self.case.revision;
        let push =
            Change::Push { head: revision.follows.clone()?, branch: revision.target.clone() };
        Some(Subject::change(self.task.repo.id, push))
    }
}
