//! From a run's conclusion and artifacts to stored outcomes.

use jiff::Timestamp;

use super::{
    artifacts,
    artifacts::DownloadedArtifacts,
    conclusion::{CellConclusion, concluded, workflow_end},
    evidence_quota::bounded,
    reconciler::ChangeReconciler,
};
use crate::{
    change::JobCellIndex,
    engine::{Result, context::WorkContext, error::blocking},
    files::ArtifactFiles,
    github::{RunConclusion, RunJob, WorkflowRun},
    history::{SuiteResults, known_flakes},
    job::{AbortReason, CellResult, JobCell, JobWork},
    judge,
    judge::{CheckOutcome, OutcomeDetail, OutcomeWithEvidence, PriorEvidence, WorkflowEnd},
    model::{CheckKind, EventName},
    protocol::artifact_name,
    store::{BaselineKey, SuiteKey, Transaction},
    testdiff,
};

impl ChangeReconciler<'_> {
    /// Judges the parts that have concluded. `superseded_at`: when the run's next attempt began.
    pub async fn collect(
        &mut self,
        job: usize,
        run: &WorkflowRun,
        superseded_at: Option<Timestamp>,
    ) -> Result<()> {
        let open = |part: &&JobCell| part.ending.is_none();
        // Failing tests explain a failed workflow only as far as its jobs bear that out.
        let is_own = matches!(self.change.jobs[job].dispatch.payload, JobWork::Workflow { .. });
        let has_failed = is_own && run.conclusion == Some(RunConclusion::Failure);
        let needs_jobs = |part: &JobCell| {
            part.workflow_job.is_some()
                || (has_failed && matches!(part.kind, CheckKind::Tests { .. }))
        };
        let mut run_jobs = Vec::new();
        if self.change.jobs[job].parts.iter().filter(open).any(needs_jobs) {
            run_jobs = self.task.api.run_jobs(run.id, run.attempt()).await?;
        }
        for part in 0..self.change.jobs[job].parts.len() {
            let at = JobCellIndex { job, part };
            let Some(concluded) = Some(self.change.part(at))
                .filter(open)
                .and_then(|part| concluded(part, run, &run_jobs))
            else {
                continue;
            };
            let judgement = match concluded {
                CellConclusion::NoSuchJob(name) => {
                    CheckOutcome::unreadable(format!("the run has no job named {name}")).into()
                }
                CellConclusion::As(Some(RunConclusion::Cancelled)) => {
                    self.end(at, CellResult::Stopped(AbortReason::CancelledInActions));
                    continue;
                }
                CellConclusion::As(Some(RunConclusion::TimedOut)) => {
                    self.end(at, CellResult::Stopped(AbortReason::Timeout));
                    continue;
                }
                CellConclusion::As(conclusion) => {
                    self.judge(at, run, conclusion, &run_jobs, superseded_at).await?
                }
            };
            let judgement = self.enter_history(at, judgement).await?;
            self.keep(at, judgement).await?;
        }
        if run.is_completed() {
            self.change.jobs[job].finish(self.task.now());
            self.save().await?;
        }
        Ok(())
    }

    fn end(&mut self, at: JobCellIndex, ending: CellResult) {
        self.change.jobs[at.job].parts[at.part].ending = Some(ending);
    }

    async fn judge(
        &self,
        at: JobCellIndex,
        run: &WorkflowRun,
        conclusion: Option<RunConclusion>,
        run_jobs: &[RunJob],
        superseded_at: Option<Timestamp>,
    ) -> Result<OutcomeWithEvidence> {
        let dispatch = self.change.jobs[at.job].dispatch.clone();
        let kind = self.change.part(at).kind.clone();
        let is_exec = matches!(dispatch.payload, JobWork::Exec { .. });
        if !is_exec && !matches!(conclusion, Some(RunConclusion::Success | RunConclusion::Failure))
        {
            return Ok(CheckOutcome::unreadable(
                "the workflow was skipped, or could not start".into(),
            )
            .into());
        }
        let head = &self.change.jobs[at.job].head;
        if !dispatch.names_commit(head) && run.head_sha.as_ref() != Some(head) {
            return Ok(match &run.head_sha {
                Some(other) => CheckOutcome::of_other_commit(other.clone()),
                None => CheckOutcome::unreadable(
                    "GitHub does not say on which commit the workflow ran".into(),
                ),
            }
            .into());
        }
        let listed = match is_exec || kind != CheckKind::Plain {
            true => self.task.api.artifacts(run.id).await?,
            false => Vec::new(),
        };
        let name = artifact_name(&dispatch.id, run.attempt());
        let wanted = match is_exec {
            true => Vec::from_iter(
                listed.iter().filter(|one| one.name == name).max_by_key(|one| one.id),
            ),
            false => artifacts::with_reports(&listed, &kind, superseded_at),
        };
        let downloads = artifacts::download(self.task, &wanted).await?;
        let prior = self.prior(at).await?;
        let succeeded = conclusion == Some(RunConclusion::Success);
        let end = workflow_end(self.change.part(at), run, succeeded, run_jobs);
        let quota = self.task.engine.settings.evidence_bytes;
        let judging =
            move || bounded(judge_files(&dispatch.payload, &kind, &end, downloads, &prior), quota);
        blocking("the judge", judging).await
    }

    async fn prior(&self, at: JobCellIndex) -> Result<PriorEvidence> {
        let WorkContext { engine, repo, .. } = self.task;
        let (job, part) = (&self.change.jobs[at.job], self.change.part(at));
        let mut prior =
            PriorEvidence { head_only: job.event.is_on_a_branch(), ..PriorEvidence::default() };
        for earlier in self.change.attempts_at(part) {
            if matches!(self.change.part(earlier).ending, Some(CellResult::Judged(_))) {
                prior.rounds.extend(
                    engine.store.rounds(&self.change.jobs[earlier.job].id, earlier.part).await?,
                );
            }
        }
        if matches!(part.kind, CheckKind::Tests { .. }) {
            let history = engine.store.suite_history(self.suite(&cell_key(part))).await?;
            prior.known_flakes = known_flakes(&history.records);
        }
        if let JobWork::Exec { job: sent, .. } = &job.dispatch.payload
            && let (Some(commit), Some(definition)) = (&sent.base, &job.dispatch.baseline_key())
            && matches!(part.kind, CheckKind::Tests { .. })
        {
            prior.baselines =
                engine.store.baselines(BaselineKey { repo: repo.id, commit, definition }).await?;
        }
        Ok(prior)
    }

    fn suite<'a>(&'a self, cell: &'a str) -> SuiteKey<'a> {
        SuiteKey { repo: self.task.repo.id, branch: &self.change.revision.target, cell }
    }

    /// The verdict and its evidence are stored together.
    async fn keep(&mut self, at: JobCellIndex, judgement: OutcomeWithEvidence) -> Result<()> {
        let verdict = judgement.outcome.verdict;
        tracing::info!(check = self.change.part(at).name, verdict = verdict.as_str(), "judged");
        self.end(at, CellResult::Judged((&judgement.outcome).into()));
        let mut tx = self.begin().await?;
        let job = &self.change.jobs[at.job];
        tx.save_evidence(&job.id, at.part, &judgement.outcome, &judgement.rounds).await?;
        // Nothing that ran beside a pull request's code, or at a ref of someone's choice, is trusted.
        if matches!(job.event, EventName::Push | EventName::Schedule)
            && self.change.part(at).default_inputs
        {
            self.keep_trusted_tests(&mut tx, at, judgement).await?;
        }
        tx.commit().await?;
        self.task.engine.metrics.judged(verdict);
        Ok(())
    }

    async fn keep_trusted_tests(
        &self,
        tx: &mut Transaction,
        at: JobCellIndex,
        judgement: OutcomeWithEvidence,
    ) -> Result<()> {
        let (Some(run), OutcomeDetail::Tests(diff)) =
            (judgement.head_tests, &judgement.outcome.finding)
        else {
            return Ok(());
        };
        let job = &self.change.jobs[at.job];
        let flaky =
            diff.with_status(testdiff::TestChangeStatus::Flaky).map(|test| test.name.clone());
        let record = SuiteResults::new(&run, flaky);
        tx.save_test_record(
            self.suite(&cell_key(self.change.part(at))),
            &job.id,
            &job.head,
            &record,
        )
        .await?;
        if let (Some(machine), Some(definition)) =
            (&judgement.machine, &job.dispatch.baseline_key())
        {
            let key = BaselineKey { repo: self.task.repo.id, commit: &job.head, definition };
            tx.save_baseline(key, machine, &run).await?;
        }
        Ok(())
    }
}

/// The same for a cell's pull request, push and scheduled runs.
fn cell_key(part: &JobCell) -> String {
    let values = part.slot.cell.values().map(String::as_str);
    [part.slot.check.as_str()].into_iter().chain(values).collect::<Vec<_>>().join(" ")
}

fn judge_files(
    payload: &JobWork,
    kind: &CheckKind,
    end: &WorkflowEnd,
    downloads: DownloadedArtifacts,
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    let judged = downloads.and_then(|mut files| {
        let files = match payload {
            JobWork::Exec { .. } if !files.is_empty() => ArtifactFiles::single(files.remove(0).1),
            _ => ArtifactFiles::open(files),
        };
        let files = files.map_err(|error| error.to_string())?;
        Ok(match payload {
            JobWork::Exec { job, .. } => judge::exec_result(job, &files, prior),
            JobWork::Workflow { .. } => judge::workflow_run(kind, end, &files, prior),
        })
    });
    judged.unwrap_or_else(|cause| CheckOutcome::unreadable(cause).into())
}
