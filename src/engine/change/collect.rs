//! From a run's conclusion and artifacts to stored outcomes.

use jiff::Timestamp;

use super::{
    artifacts::{self, Downloads},
    bound::bounded,
    conclusion::{Concluded, concluded, workflow_end},
    pass::Pass,
};
use crate::{
    engine::{Result, error::blocking, task::Task},
    files::Artifacts,
    github::{Run, RunConclusion, RunJob},
    judge::{self, Finding, Judgement, Outcome, Prior, WorkflowEnd},
    model::{Event, Kind},
    plan::{Ending, Part, PartRef, Payload, Stop, TestRecord, known_flakes},
    protocol::artifact_name,
    store::{BaselineKey, Suite, Tx},
    testdiff,
};

impl Pass<'_> {
    /// Judges the parts that have concluded. `superseded_at`: when the run's next attempt began.
    pub async fn collect(
        &mut self,
        job: usize,
        run: &Run,
        superseded_at: Option<Timestamp>,
    ) -> Result<()> {
        let open = |part: &&Part| part.ending.is_none();
        // Failing tests explain a failed workflow only as far as its jobs bear that out.
        let is_own = matches!(self.case.jobs[job].dispatch.payload, Payload::Workflow { .. });
        let has_failed = is_own && run.conclusion == Some(RunConclusion::Failure);
        let needs_jobs = |part: &Part| {
            part.workflow_job.is_some() || (has_failed && matches!(part.kind, Kind::Tests { .. }))
        };
        let mut run_jobs = Vec::new();
        if self.case.jobs[job].parts.iter().filter(open).any(needs_jobs) {
            run_jobs = self.task.api.run_jobs(run.id, run.attempt()).await?;
        }
        for part in 0..self.case.jobs[job].parts.len() {
            let at = PartRef { job, part };
            let Some(concluded) = Some(self.case.part(at))
                .filter(open)
                .and_then(|part| concluded(part, run, &run_jobs))
            else {
                continue;
            };
            let judgement = match concluded {
                Concluded::NoSuchJob(name) => {
                    Outcome::unreadable(format!("the run has no job named {name}")).into()
                }
                Concluded::As(Some(RunConclusion::Cancelled)) => {
                    self.end(at, Ending::Stopped(Stop::CancelledInActions));
                    continue;
                }
                Concluded::As(Some(RunConclusion::TimedOut)) => {
                    self.end(at, Ending::Stopped(Stop::Timeout));
                    continue;
                }
                Concluded::As(conclusion) => {
                    self.judge(at, run, conclusion, &run_jobs, superseded_at).await?
                }
            };
            let judgement = self.enter_history(at, judgement).await?;
            self.keep(at, judgement).await?;
        }
        if run.is_completed() {
            self.case.jobs[job].finish(self.task.now());
            self.save().await?;
        }
        Ok(())
    }

    fn end(&mut self, at: PartRef, ending: Ending) {
        self.case.jobs[at.job].parts[at.part].ending = Some(ending);
    }

    async fn judge(
        &self,
        at: PartRef,
        run: &Run,
        conclusion: Option<RunConclusion>,
        run_jobs: &[RunJob],
        superseded_at: Option<Timestamp>,
    ) -> Result<Judgement> {
        let dispatch = self.case.jobs[at.job].dispatch.clone();
        let kind = self.case.part(at).kind.clone();
        let is_exec = matches!(dispatch.payload, Payload::Exec { .. });
        if !is_exec && !matches!(conclusion, Some(RunConclusion::Success | RunConclusion::Failure))
        {
            return Ok(
                Outcome::unreadable("the workflow was skipped, or could not start".into()).into()
            );
        }
        let head = &self.case.jobs[at.job].head;
        if !dispatch.names_commit(head) && run.head_sha.as_ref() != Some(head) {
            return Ok(match &run.head_sha {
                Some(other) => Outcome::of_other_commit(other.clone()),
                None => Outcome::unreadable(
                    "GitHub does not say on which commit the workflow ran".into(),
                ),
            }
            .into());
        }
        let listed = match is_exec || kind != Kind::Plain {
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
        let end = workflow_end(self.case.part(at), run, succeeded, run_jobs);
        let quota = self.task.engine.settings.evidence_bytes;
        let judging =
            move || bounded(judge_files(&dispatch.payload, &kind, &end, downloads, &prior), quota);
        blocking("the judge", judging).await
    }

    async fn prior(&self, at: PartRef) -> Result<Prior> {
        let Task { engine, repo, .. } = self.task;
        let (job, part) = (&self.case.jobs[at.job], self.case.part(at));
        let mut prior = Prior { head_only: job.event.is_on_a_branch(), ..Prior::default() };
        for earlier in self.case.parts_like(part) {
            if matches!(self.case.part(earlier).ending, Some(Ending::Judged(_))) {
                prior.rounds.extend(
                    engine.store.rounds(&self.case.jobs[earlier.job].id, earlier.part).await?,
                );
            }
        }
        if matches!(part.kind, Kind::Tests { .. }) {
            let history = engine.store.suite_history(self.suite(&cell_key(part))).await?;
            prior.known_flakes = known_flakes(&history.records);
        }
        if let Payload::Exec { job: sent, .. } = &job.dispatch.payload
            && let (Some(commit), Some(definition)) = (&sent.base, &job.dispatch.baseline_key())
            && matches!(part.kind, Kind::Tests { .. })
        {
            prior.baselines =
                engine.store.baselines(BaselineKey { repo: repo.id, commit, definition }).await?;
        }
        Ok(prior)
    }

    fn suite<'a>(&'a self, cell: &'a str) -> Suite<'a> {
        Suite { repo: self.task.repo.id, branch: &self.case.revision.target, cell }
    }

    /// The verdict and its evidence are stored together.
    async fn keep(&mut self, at: PartRef, judgement: Judgement) -> Result<()> {
        let verdict = judgement.outcome.verdict;
        tracing::info!(check = self.case.part(at).name, verdict = verdict.as_str(), "judged");
        self.end(at, Ending::Judged((&judgement.outcome).into()));
        let mut tx = self.begin().await?;
        let job = &self.case.jobs[at.job];
        tx.save_evidence(&job.id, at.part, &judgement.outcome, &judgement.rounds).await?;
        // Nothing that ran beside a pull request's code, or at a ref of someone's choice, is trusted.
        if matches!(job.event, Event::Push | Event::Schedule) && self.case.part(at).default_inputs {
            self.keep_trusted_tests(&mut tx, at, judgement).await?;
        }
        tx.commit().await?;
        self.task.engine.metrics.judged(verdict);
        Ok(())
    }

    async fn keep_trusted_tests(
        &self,
        tx: &mut Tx,
        at: PartRef,
        judgement: Judgement,
    ) -> Result<()> {
        let (Some(run), Finding::Tests(diff)) = (judgement.head_tests, &judgement.outcome.finding)
        else {
            return Ok(());
        };
        let job = &self.case.jobs[at.job];
        let flaky = diff.with_status(testdiff::Status::Flaky).map(|test| test.name.clone());
        let record = TestRecord::new(&run, flaky);
        tx.save_test_record(self.suite(&cell_key(self.case.part(at))), &job.id, &job.head, &record)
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
fn cell_key(part: &Part) -> String {
    let values = part.slot.cell.values().map(String::as_str);
    [part.slot.check.as_str()].into_iter().chain(values).collect::<Vec<_>>().join(" ")
}

fn judge_files(
    payload: &Payload,
    kind: &Kind,
    end: &WorkflowEnd,
    downloads: Downloads,
    prior: &Prior,
) -> Judgement {
    let judged = downloads.and_then(|mut files| {
        let files = match payload {
            Payload::Exec { .. } if !files.is_empty() => Artifacts::single(files.remove(0).1),
            _ => Artifacts::open(files),
        };
        let files = files.map_err(|error| error.to_string())?;
        Ok(match payload {
            Payload::Exec { job, .. } => judge::exec_result(job, &files, prior),
            Payload::Workflow { .. } => judge::workflow_run(kind, end, &files, prior),
        })
    });
    judged.unwrap_or_else(|cause| Outcome::unreadable(cause).into())
}
