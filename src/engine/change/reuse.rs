//! Answering the plan's questions about reuse, and taking over what it then wants.

use std::sync::Arc;

use super::reconciler::ChangeReconciler;
use crate::{
    change::LoadedPolicy,
    engine::{Result, context::WorkContext, error::DeferredErrors},
    git::CheckoutReader,
    github::found,
    job::{Job, KeptResult, ResultScope, ReuseAnswer, ReuseKey},
    model::{Patterns, Sha, TestedTree},
    plan::{ChangePlan, ReuseQuestion, TakenOver},
    policy::Policy,
    reuse::{Fingerprinter, ReuseRequest},
    store, trust,
    trust::ReuseStanding,
};

/// What the mirror tells: whose results the change may read, and a key for each question.
#[derive(Default)]
struct FoundKeys {
    scopes: Vec<ResultScope>,
    keys: Vec<Option<ReuseKey>>,
}

impl ChangeReconciler<'_> {
    /// Returns a plan that awaits nothing more of reuse, unless a fetch has failed.
    pub async fn take_over_results(
        &mut self,
        mut plan: ChangePlan,
        errors: &mut DeferredErrors,
    ) -> Result<ChangePlan> {
        while plan.awaits_reuse() && !self.has_failed_to_answer {
            if plan.taken_over.is_empty() {
                let answered = self.answer(plan.reuse_questions).await;
                self.has_failed_to_answer = answered.is_err();
                errors.absorb(answered)?;
            } else {
                self.take_over(plan.taken_over).await?;
            }
            plan = self.plan();
        }
        Ok(plan)
    }

    async fn answer(&mut self, questions: Vec<ReuseQuestion>) -> Result<()> {
        let LoadedPolicy::Valid { policy, .. } = self.change.policy.clone() else { return Ok(()) };
        let FoundKeys { scopes, keys } = match self
            .find_keys(policy.clone(), questions.clone())
            .await
        {
            Err(error) if error.limited_until().is_none() && self.has_used_up_fetch_retries() => {
                tracing::warn!(%error, "going on without reuse");
                FoundKeys::default()
            }
            found => found?,
        };
        self.readable_scopes = scopes;

        let mut keys = keys.into_iter();
        for question in questions {
            let key = keys.next().flatten();
            let mut pass = None;
            if let Some(key) = &key {
                let check = &policy.checks[&question.cell.check];
                let request = ReuseRequest {
                    check,
                    key,
                    reason: &self.change.reason,
                    now: self.context.now(),
                };
                pass = self.find_pass(&request).await?;
            }
            let answers = self.change.reuse_answers.get_or_insert_default();
            answers.insert(question.fingerprint, ReuseAnswer { key, pass });
        }
        Ok(())
    }

    async fn find_keys(
        &self,
        policy: Arc<Policy>,
        questions: Vec<ReuseQuestion>,
    ) -> Result<FoundKeys> {
        let standing = ReuseStanding {
            reason: self.change.reason.clone(),
            is_fork: self.change.is_fork,
            target: self.change.revision.target.clone(),
            default_branch: self.context.default_branch().await?,
            queued_pull: self.queued_pulls().await?.first().copied(),
        };
        // The policy of a commit on a branch is not read from that branch's tip.
        let is_at_default_tip =
            standing.target == standing.default_branch && !standing.reason.is_on_a_branch();
        let workflow_commit = match &self.target_tip {
            Some(tip) if is_at_default_tip => tip.clone(),
            _ => self.context.api.tip(&standing.default_branch).await?,
        };
        let head = self.change.revision.head.clone();
        let read = move |reader: &mut CheckoutReader<'_>| {
            read_keys(reader, &policy, &questions, &standing, [&head, &workflow_commit])
        };
        self.context.read_checkouts(read).await
    }

    async fn find_pass(&self, request: &ReuseRequest<'_>) -> Result<Option<KeptResult>> {
        let WorkContext { engine, repo, .. } = self.context;
        let kept =
            engine.store.kept_results(repo.id, &self.readable_scopes, &request.key.head).await?;
        let Some(mut pass) = request.pass_among(kept) else { return Ok(None) };
        // A check is green only on evidence, and that of a closed pull request does not last.
        match engine.store.outcome(&pass.origin.job, pass.origin.cell).await {
            Err(store::Error::Unreadable(_)) => return Ok(None),
            outcome => _ = outcome?,
        }
        if !self.are_outputs_listed(&pass).await? {
            pass.outputs = None;
        }
        Ok(Some(pass))
    }

    async fn are_outputs_listed(&self, pass: &KeptResult) -> Result<bool> {
        let (Some(outputs), Some(run)) = (&pass.outputs, pass.origin.run) else { return Ok(false) };
        let listed = found(self.context.api.artifacts(run.id).await).map_err(Into::into);
        let listed = self.unless_it_keeps_failing(listed)?.unwrap_or_default();
        Ok(listed.iter().any(|artifact| Some(artifact.id) == outputs.artifact && !artifact.expired))
    }

    /// All in one transaction, so that no reused job is without its evidence.
    async fn take_over(&mut self, TakenOver { reused, carried }: TakenOver) -> Result<()> {
        let WorkContext { repo, lease, .. } = self.context;
        let now = self.context.now();
        let mut spared = Vec::from_iter(reused.iter().map(|(_, pass)| pass.origin.cost));
        for (index, event) in carried {
            let job = &mut self.change.jobs[index];
            tracing::info!(job = %job.id, "carrying a job over");
            job.apply(event, now);
            spared.push(job.cost(now));
        }
        self.change.jobs.extend(reused.iter().map(|(job, _)| job.clone()));

        let mut tx = self.begin().await?;
        for (Job { id, cells, reuse_key, reason, .. }, pass) in reused {
            tracing::info!(check = cells[0].name, from = %pass.origin.job, "reusing a pass");
            tx.copy_evidence((&pass.origin.job, pass.origin.cell), &id).await?;
            if let Some(key) = reuse_key
                && trust::hands_on_reused(&reason)
            {
                let key = ReuseKey { scope: key.scope, ..pass.key };
                tx.keep_result(repo.id, &cells[0].key, &KeptResult { key, ..pass }).await?;
            }
        }
        tx.count_reused(&lease.key, self.change.revision.number, spared.into_iter().sum()).await?;
        Ok(tx.commit().await?)
    }
}

fn read_keys(
    reader: &mut CheckoutReader<'_>,
    policy: &Policy,
    questions: &[ReuseQuestion],
    standing: &ReuseStanding,
    [head, workflow_commit]: [&Sha; 2],
) -> FoundKeys {
    let tree = reader.id(&TestedTree::Commit(head.clone()), &Patterns::default());
    let scope = tree.as_ref().and_then(|tree| standing.own_scope(tree));
    let mut keys = Vec::new();
    for alike in questions.chunk_by(|one, next| one.context == next.context) {
        let mut read = |tree: &TestedTree, checkout: &Patterns| reader.id(tree, checkout);
        let mut fingerprinter =
            Fingerprinter::new(policy, &alike[0].context, workflow_commit, &mut read);
        keys.extend(alike.iter().map(|question| fingerprinter.key(&question.cell, scope.clone())));
    }
    FoundKeys { scopes: tree.map(|tree| standing.readable_scopes(&tree)).unwrap_or_default(), keys }
}
