//! From a run's conclusion and artifacts to stored outcomes.

use jiff::Timestamp;

use super::{
    artifacts::{self, Downloads, Window},
    bound::bounded,
    pass::Pass,
};
use crate::{
    engine::{Result, error::blocking, task::Task},
    files::Artifacts,
    github::{Run, RunConclusion, RunJob},
    judge::{self, Finding, Judgement, Outcome, Prior},
    model::{Event, Kind},
    plan::{Ending, Part, PartRef, Payload, Stop, TestRecord, known_flakes},
    protocol::artifact_name,
    store::{BaselineKey, Suite, Tx},
    testdiff,
};

/// How a part's share of a run ended.
enum Concluded {
    As { conclusion: Option<RunConclusion>, started_at: Option<Timestamp> },
    NoSuchJob(String),
}

impl Pass<'_> {
    /// Judges the parts that have concluded. `superseded_at`: when the run's next attempt began.
    pub async fn collect(
        &mut self,
        job: usize,
        run: &Run,
        superseded_at: Option<Timestamp>,
    ) -> Result<()> {
        let open = |part: &&Part| part.ending.is_none();
        let by_job =
            self.case.jobs[job].parts.iter().filter(open).any(|part| part.workflow_job.is_some());
        let run_jobs = match by_job {
            true => self.task.api.run_jobs(run.id, run.attempt()).await?,
            false => Vec::new(),
        };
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
                Concluded::As { conclusion: Some(RunConclusion::Cancelled), .. } => {
                    self.end(at, Ending::Stopped(Stop::CancelledInActions));
                    continue;
                }
                Concluded::As { conclusion: Some(RunConclusion::TimedOut), .. } => {
                    self.end(at, Ending::Stopped(Stop::Timeout));
                    continue;
                }
                Concluded::As { conclusion, started_at } => {
                    let window = Window {
                        is_first: run.attempt() == 1,
                        from: started_at,
                        until: superseded_at,
                    };
                    self.judge(at, run, conclusion, window).await?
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
        window: Window,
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
        let listed = match is_exec || kind != Kind::Plain {
            true => self.task.api.artifacts(run.id).await?,
            false => Vec::new(),
        };
        let name = artifact_name(&dispatch.id, run.attempt());
        let wanted = match is_exec {
            true => Vec::from_iter(
                listed.iter().filter(|one| one.name == name).max_by_key(|one| one.id),
            ),
            false => artifacts::with_reports(&listed, &kind, window),
        };
        let downloads = artifacts::download(self.task, &wanted).await?;
        let prior = self.prior(at).await?;
        let succeeded = conclusion == Some(RunConclusion::Success);
        let quota = self.task.engine.settings.evidence_bytes;
        let judging = move || {
            bounded(judge_files(&dispatch.payload, &kind, succeeded, downloads, &prior), quota)
        };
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
            && !sent.stored_baselines.is_empty()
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
        // A failure that a retry cleared would excuse a pull request that really breaks that test.
        let is_sound = run.failing().all(|name| record.failing.contains(name));
        if let (Some(machine), Some(definition), true) =
            (&judgement.machine, &job.dispatch.baseline_key(), is_sound)
        {
            let key = BaselineKey { repo: self.task.repo.id, commit: &job.head, definition };
            tx.save_baseline(key, machine, &run.without_output()).await?;
        }
        Ok(())
    }
}

/// The same for a cell's pull request, push and scheduled runs.
fn cell_key(part: &Part) -> String {
    let values = part.slot.cell.values().map(String::as_str);
    [part.slot.check.as_str()].into_iter().chain(values).collect::<Vec<_>>().join(" ")
}

/// A named job stands for its matrix cells and called jobs too, which all exist only at the end.
fn concluded(part: &Part, run: &Run, run_jobs: &[RunJob]) -> Option<Concluded> {
    let Some(name) = &part.workflow_job else {
        let whole = Concluded::As { conclusion: run.conclusion, started_at: run.run_started_at };
        return run.is_completed().then_some(whole);
    };
    let is_below = |job: &RunJob| {
        job.name
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with(" (") || rest.starts_with(" / "))
    };
    let named: Vec<&RunJob> =
        run_jobs.iter().filter(|job| job.name == *name || is_below(job)).collect();
    let ended_early =
        matches!(named[..], [only] if only.name == *name && only.conclusion.is_some());
    if !run.is_completed() && !ended_early {
        return None;
    }
    let worst = named.iter().map(|job| job.conclusion.unwrap_or(RunConclusion::Undecided)).max();
    let started_at = named.iter().filter_map(|job| job.started_at).min();
    Some(match worst {
        None if run.conclusion != Some(RunConclusion::Cancelled) => {
            Concluded::NoSuchJob(name.clone())
        }
        worst => Concluded::As { conclusion: worst.or(run.conclusion), started_at },
    })
}

fn judge_files(
    payload: &Payload,
    kind: &Kind,
    succeeded: bool,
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
            Payload::Workflow { .. } => judge::workflow_run(kind, succeeded, &files, prior),
        })
    });
    judged.unwrap_or_else(|cause| Outcome::unreadable(cause).into())
}
