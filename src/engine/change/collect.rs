//! From a run's conclusion and artifacts to stored outcomes.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    artifacts::{self, DownloadedArtifacts},
    conclusion::{CellConclusion, conclusion_of, workflow_end},
    evidence_quota::within_quota,
    logs::logs_to_keep,
    reconciler::ChangeReconciler,
};
use crate::{
    change::JobCellIndex,
    engine::error::{Error, Result, blocking},
    files::ArtifactFiles,
    github::{RunConclusion, RunJob, WorkflowRun},
    job::{AbortReason, CellResult, Job, JobCell, JobEvent},
    judge,
    judge::{CheckOutcome, JobSequel, OutcomeWithEvidence, PriorEvidence},
    model::{ArtifactId, CheckKind},
    protocol::{artifact_name, outputs_artifact_name},
    store, trust,
};

/// How long an artifact may be missing from the list, or come damaged, before that is final.
const ARTIFACT_PATIENCE: Duration = Duration::from_mins(1);

/// What GitHub says of one attempt of a run.
struct RunFacts<'a> {
    run: &'a WorkflowRun,
    /// Read only if a cell needs them.
    jobs: Vec<RunJob>,
    /// When the run's next attempt began.
    superseded_at: Option<Timestamp>,
}

impl ChangeReconciler<'_> {
    /// Judges the job's cells that have concluded.
    pub async fn collect(
        &mut self,
        index: usize,
        run: &WorkflowRun,
        superseded_at: Option<Timestamp>,
    ) -> Result<()> {
        // A rerun can be adopted and end in one reconcile, and its logs need its row.
        if !self.written_jobs.contains_key(&self.change.jobs[index].id) {
            self.save().await?;
        }
        let mut facts = RunFacts { run, jobs: Vec::new(), superseded_at };
        if needs_run_jobs(&self.change.jobs[index], run) {
            facts.jobs = self.context.api.run_jobs(run.id, run.attempt()).await?;
        }
        for cell in 0..self.change.jobs[index].cells.len() {
            self.collect_cell(JobCellIndex { job: index, cell }, &facts).await?;
        }
        if run.is_completed() {
            self.apply(index, JobEvent::RunCompleted).await?;
            self.save().await?;
        }
        Ok(())
    }

    async fn collect_cell(&mut self, at: JobCellIndex, facts: &RunFacts<'_>) -> Result<()> {
        let cell = self.change.cell(at);
        if cell.result.is_some() {
            return Ok(());
        }
        let conclusion = conclusion_of(cell, facts.run, &facts.jobs);
        if let Some(CellConclusion::Ended(Some(RunConclusion::Failure | RunConclusion::Cancelled))) =
            conclusion
            && self.has_lost_its_runner(at, facts.run, &facts.jobs).await?
        {
            return self.end_cell(at, CellResult::Aborted(AbortReason::RunnerLost)).await;
        }
        let judged = match conclusion {
            None => return Ok(()),
            Some(CellConclusion::Ended(Some(RunConclusion::Cancelled))) => {
                return self
                    .end_cell(at, CellResult::Aborted(AbortReason::CancelledInActions))
                    .await;
            }
            Some(CellConclusion::Ended(Some(RunConclusion::TimedOut))) => {
                return self.end_cell(at, CellResult::Aborted(AbortReason::Timeout)).await;
            }
            Some(CellConclusion::Ended(_)) if self.must_await_end_of_run(cell, facts).await? => {
                return Ok(());
            }
            Some(CellConclusion::Ended(conclusion)) => self.judge(at, facts, conclusion).await?,
            Some(CellConclusion::NoSuchJob(name)) => {
                CheckOutcome::unreadable(format!("the run has no job named {name}")).into()
            }
        };
        let judged = match self.enter_history(at, judged).await {
            Err(Error::Store(damage @ store::Error::Unreadable(_))) => {
                CheckOutcome::unreadable(damage.to_string()).into()
            }
            other => other?,
        };
        self.verify_reuse_key(at.job, facts.run, &judged).await?;
        let mut result = CellResult::from(&judged);
        if let JobSequel::HandOn(packed) = &judged.sequel {
            match self.find_outputs(at, facts.run).await? {
                Some(artifact) => {
                    let event =
                        JobEvent::OutputsMade { artifact: Some(artifact), packed: packed.clone() };
                    self.apply(at.job, event).await?;
                }
                None => {
                    result = CellResult::Aborted(AbortReason::OutputsMissing { artifact: None })
                }
            }
        }
        self.end_cell(at, result).await?;
        self.store_outcome(at, &judged).await
    }

    /// The server only looks the artifact up. The jobs that need it download it.
    async fn find_outputs(
        &self,
        at: JobCellIndex,
        run: &WorkflowRun,
    ) -> Result<Option<ArtifactId>> {
        let job = &self.change.jobs[at.job];
        let name = outputs_artifact_name(&job.dispatch_id, run.attempt());
        let listed = self.context.api.artifacts(run.id).await?;
        let found = artifacts::newest_named(&listed, &name).map(|artifact| artifact.id);
        if found.is_none() && !job.has_failed_for(ARTIFACT_PATIENCE, self.context.now()) {
            return Err(Error::Other(
                "the artifact with the run's outputs is not listed yet".into(),
            ));
        }
        Ok(found)
    }

    /// Enterprise Server lists a job's artifacts only once its whole run has ended.
    async fn must_await_end_of_run(&self, cell: &JobCell, facts: &RunFacts<'_>) -> Result<bool> {
        let kind = &cell.judging.kind;
        if facts.run.is_completed() || *kind == CheckKind::Plain {
            return Ok(false);
        }
        let listed = self.context.api.artifacts(facts.run.id).await?;
        Ok(artifacts::may_be_late(&artifacts::with_reports(&listed, kind, None), kind, false))
    }

    async fn end_cell(&mut self, at: JobCellIndex, result: CellResult) -> Result<()> {
        self.apply(at.job, JobEvent::CellEnded { cell: at.cell, result }).await
    }

    async fn judge(
        &self,
        at: JobCellIndex,
        facts: &RunFacts<'_>,
        conclusion: Option<RunConclusion>,
    ) -> Result<OutcomeWithEvidence> {
        let job = &self.change.jobs[at.job];
        let cell = self.change.cell(at);
        let exec_job = job.exec_job();
        let has_run = matches!(conclusion, Some(RunConclusion::Success | RunConclusion::Failure));
        if exec_job.is_none() && !has_run {
            let cause = "the workflow was skipped, or could not start";
            return Ok(CheckOutcome::unreadable(cause.into()).into());
        }
        if let Some(outcome) = trust::outcome_of_other_commit(job, facts.run.head_sha.as_ref()) {
            return Ok(outcome.into());
        }

        let downloads = self.download_results(job, cell, facts).await?;
        let is_exec = exec_job.is_some();
        let files = match blocking("the judge", move || open_artifacts(downloads, is_exec)).await? {
            Ok(files) => files,
            Err(cause) => return Ok(CheckOutcome::unreadable(cause).into()),
        };
        let files = if is_exec { self.keep_logs(job, files).await? } else { files };
        let end =
            workflow_end(cell, facts.run, conclusion == Some(RunConclusion::Success), &facts.jobs);
        let kind = cell.judging.kind.clone();
        let quota = self.context.engine.settings.evidence_bytes;
        let judge = move |files: &ArtifactFiles, prior: &PriorEvidence| {
            let judged = match &exec_job {
                Some(exec_job) => judge::exec_result(exec_job, files, prior),
                None => judge::workflow_run(&kind, &end, files, prior),
            };
            within_quota(judged, quota)
        };
        self.context.engine.judging.judge(files, || self.prior_evidence(at), judge).await
    }

    async fn keep_logs(&self, job: &Job, files: ArtifactFiles) -> Result<ArtifactFiles> {
        let (logs, files) = blocking("reading logs", move || (logs_to_keep(&files), files)).await?;
        let mut tx = self.context.begin().await?;
        tx.save_step_logs(&job.id, &logs).await?;
        tx.commit().await?;
        Ok(files)
    }

    async fn download_results(
        &self,
        job: &Job,
        cell: &JobCell,
        facts: &RunFacts<'_>,
    ) -> Result<DownloadedArtifacts> {
        let is_exec = job.spec.scripts().is_some();
        if !is_exec && cell.judging.kind == CheckKind::Plain {
            return Ok(Ok(Vec::new()));
        }
        let listed = self.context.api.artifacts(facts.run.id).await?;
        let wanted = if is_exec {
            let name = artifact_name(&job.dispatch_id, facts.run.attempt());
            Vec::from_iter(artifacts::newest_named(&listed, &name))
        } else {
            artifacts::with_reports(&listed, &cell.judging.kind, facts.superseded_at)
        };
        let is_patient = !job.has_failed_for(ARTIFACT_PATIENCE, self.context.now());
        if is_patient && artifacts::may_be_late(&wanted, &cell.judging.kind, is_exec) {
            return Err(Error::Other("the run's artifact is not listed yet".into()));
        }
        match artifacts::download(self.context, &wanted).await {
            Err(Error::CorruptDownload(cause)) if !is_patient => Ok(Err(cause)),
            downloaded => downloaded,
        }
    }

    pub(super) async fn prior_evidence(&self, at: JobCellIndex) -> Result<PriorEvidence> {
        let store = &self.context.engine.store;
        let job = &self.change.jobs[at.job];
        let mut prior = PriorEvidence {
            head_only: job.reason.is_on_a_branch(),
            asked_series: job.spec.asked_series().iter().cloned().collect(),
            baselines: self.stored_baselines(job).await?,
            known_flakes: self.known_flakes(at).await?,
            ..PriorEvidence::default()
        };
        for earlier in self.change.attempts_on_any_preview(at) {
            if self.change.cell(earlier).is_judged() {
                prior
                    .rounds
                    .extend(store.rounds(&self.change.jobs[earlier.job].id, earlier.cell).await?);
            }
        }
        Ok(prior)
    }
}

/// Only the run's jobs tell of a lost runner, and how far failing tests explain a failed workflow.
fn needs_run_jobs(job: &Job, run: &WorkflowRun) -> bool {
    let has_gone_wrong =
        matches!(run.conclusion, Some(RunConclusion::Failure | RunConclusion::Cancelled));
    let mut open = job.cells.iter().filter(|cell| cell.result.is_none());
    open.any(|cell| has_gone_wrong || cell.judging.workflow_job.is_some())
}

/// `exec` uploads one artifact, whose name is no part of its files' names.
fn open_artifacts(
    downloads: DownloadedArtifacts,
    is_exec: bool,
) -> std::result::Result<ArtifactFiles, String> {
    let mut files = downloads?;
    let opened = if is_exec && !files.is_empty() {
        ArtifactFiles::single(files.remove(0).1)
    } else {
        ArtifactFiles::open(files)
    };
    opened.map_err(|error| error.to_string())
}
