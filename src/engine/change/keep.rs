//! Storing a verdict, and what later jobs may draw from it.

use super::reconciler::ChangeReconciler;
use crate::{
    change::JobCellIndex,
    engine::Result,
    github::WorkflowRun,
    job::{FingerprintPart, JobEvent, RunnerCost},
    judge::OutcomeWithEvidence,
    model::Verdict,
    plan::CellStatus,
    reuse::workflow_digest,
    store::{BaselineKey, Transaction},
    trust,
};

impl ChangeReconciler<'_> {
    /// The verdict and its evidence are stored together.
    pub(super) async fn store_outcome(
        &mut self,
        at: JobCellIndex,
        judged: &OutcomeWithEvidence,
    ) -> Result<()> {
        if !self.change.cell(at).is_judged() {
            return self.save().await;
        }
        let verdict = judged.outcome.verdict;
        tracing::info!(check = self.change.cell(at).name, verdict = verdict.as_str(), "judged");

        let searches = self.searches_to_start(at, judged).await?;
        self.note_probe_outcome(at, judged);
        let mut tx = self.begin().await?;
        let job = &self.change.jobs[at.job];
        let cell = self.change.cell(at);
        let repo = self.context.repo.id;
        let now = self.context.now();
        tx.save_evidence(&job.id, at.cell, judged).await?;
        if trust::may_keep_tests(&job.reason, cell) {
            self.keep_tests(&mut tx, at, judged).await?;
        }
        for result in trust::results_to_keep(&self.change, at, judged, now) {
            tx.keep_result(repo, &cell.key, &result).await?;
        }
        for search in &searches {
            if !tx.add_bisection(repo, search).await? {
                tracing::warn!(
                    check = cell.name,
                    "too many searches are under way to start another"
                );
            }
        }
        if verdict == Verdict::Pass && cell.has_default_inputs && self.change.settles_cell(at) {
            tx.save_cell_time(repo, &cell.key, self.change.cost_of_cell(at, now).time).await?;
        }
        tx.commit().await?;
        self.context.engine.metrics.judged(verdict);
        Ok(())
    }

    /// Stores the head's tests in their branch's history, and as a baseline for later jobs.
    async fn keep_tests(
        &self,
        tx: &mut Transaction,
        at: JobCellIndex,
        judged: &OutcomeWithEvidence,
    ) -> Result<()> {
        let Some((run, results)) = judged.head_tests.as_ref().zip(judged.suite_results()) else {
            return Ok(());
        };
        let job = &self.change.jobs[at.job];
        let suite_name = self.change.cell(at).key.suite_name();
        tx.save_test_record(self.suite_key(&suite_name), &job.id, &job.head, &results).await?;

        if let Some(machine) = &judged.machine
            && let Some(test_setup) = &job.test_setup()
        {
            let key = BaselineKey { repo: self.context.repo.id, commit: &job.head, test_setup };
            tx.save_baseline(key, machine, run).await?;
        }
        Ok(())
    }

    /// Takes the job's reuse key away unless its run got the files and the workflow that the key names.
    pub(super) async fn verify_reuse_key(
        &mut self,
        index: usize,
        run: &WorkflowRun,
        judged: &OutcomeWithEvidence,
    ) -> Result<()> {
        let job = &self.change.jobs[index];
        let Some(key) = &job.reuse_key else { return Ok(()) };
        let mut has_same_workflow = run.head_sha.as_ref() == Some(&key.workflow_commit);
        if !has_same_workflow && let Some(commit) = run.head_sha.clone() {
            let file = job.spec.workflow.clone();
            let ran = self
                .context
                .read_checkouts(move |reader| {
                    workflow_digest(&file, &commit, &mut |tree, files| reader.id(tree, files))
                })
                .await;
            let ran = self.unless_it_keeps_failing(ran)?;
            has_same_workflow = ran.as_ref() == key.head.parts.get(&FingerprintPart::Workflow);
        }
        if judged.is_unmerged || !has_same_workflow {
            self.apply(
                index,
                JobEvent::ReuseKeyVoided { has_tested_other_files: judged.is_unmerged },
            )
            .await?;
        }
        Ok(())
    }

    /// What these cells would take, going by their last passes.
    pub(super) async fn usual_cost(&self, cells: &[&CellStatus]) -> Result<RunnerCost> {
        let Some(policy) = self.change.policy.policy() else { return Ok(RunnerCost::default()) };
        let times = self.context.engine.store.cell_times(self.context.repo.id).await?;
        let cost = |cell: &&CellStatus| RunnerCost {
            jobs: policy.checks.get(&cell.key.check).map_or(1, |check| check.jobs_per_cell()),
            time: times.get(&cell.key.digest()).copied().unwrap_or_default(),
        };
        Ok(cells.iter().map(cost).sum())
    }
}
