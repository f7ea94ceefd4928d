//! Sending a job to GitHub Actions.

use std::cmp::Reverse;

use http::StatusCode;
use itertools::Itertools as _;

use super::reconciler::ChangeReconciler;
use crate::{
    change::JobCellIndex,
    engine::error::Result,
    github,
    github::{QuotaPriority, RepoApi},
    history::known_flakes,
    job::{DispatchAnswer, Job, JobEvent, JobState},
    model::{CheckKind, KnownFlakes, MachineName, RunId, json, text::GITHUB_LIMIT},
    protocol::StoredBaseline,
    store::{BaselineKey, SuiteKey},
    testdiff::TestRun,
};

/// Of the 65,535 characters that all inputs may have, this many may go to stored baselines.
const BASELINE_BUDGET: usize = 24_000;
/// Known flakes get what is left, up to this many.
const FLAKE_BUDGET: usize = 12_000;
/// The most that JSON adds to a flake's name, or to the list.
const FLAKE_OVERHEAD: usize = 32;

impl ChangeReconciler<'_> {
    pub async fn dispatch(&mut self, index: usize) -> Result<()> {
        let job = &self.change.jobs[index];
        let workflow = job.spec.workflow.clone();
        let git_ref = match job.spec.git_ref() {
            Some(git_ref) => git_ref.to_owned(),
            None => self.context.default_branch().await?.to_string(),
        };
        let baselines = self.baselines_to_offer(index).await?;
        let builds = &self.context.engine.builds.downloads;
        let without_flakes = job.dispatch_inputs(baselines.clone(), KnownFlakes::new(), builds);
        let room = GITHUB_LIMIT.saturating_sub(json::compact(&without_flakes).len());
        let flakes = self.known_flakes(JobCellIndex { job: index, cell: 0 }).await?;
        let inputs = job.dispatch_inputs(baselines, flakes_that_fit(flakes, room), builds);

        self.apply(index, JobEvent::Sending).await?;
        self.save().await?;
        let api = self.api_to_dispatch(&self.change.jobs[index]);
        let sent = api.dispatch(&workflow, &git_ref, &inputs).await;

        let answer = dispatch_answer(&sent);
        tracing::info!(workflow, ?answer, "dispatched");
        self.apply(index, JobEvent::DispatchAnswered(answer)).await?;
        if let Err(error) = sent
            && self.change.jobs[index].state == JobState::Unsent
        {
            return Err(error.into());
        }
        self.apply(index, JobEvent::ApiAnswered).await?;
        self.save().await
    }

    pub fn api_to_dispatch(&self, job: &Job) -> RepoApi {
        self.context.api.paced(if job.is_backlog {
            QuotaPriority::Backlog
        } else {
            QuotaPriority::Conclusion
        })
    }

    /// Trusted runs of the job's base, with the same test set-up.
    pub async fn stored_baselines(&self, job: &Job) -> Result<Vec<(MachineName, TestRun)>> {
        // A job that merges on its runner has one of two bases, and only the runner knows which.
        let spec = job.spec.scripts().filter(|spec| spec.merge_into.is_none());
        let base = spec.and_then(|spec| spec.base.as_ref());
        let Some((commit, test_setup)) = base.zip(job.test_setup()) else { return Ok(Vec::new()) };
        let key = BaselineKey { repo: self.context.repo.id, commit, test_setup: &test_setup };
        Ok(self.context.engine.store.baselines(key).await?)
    }

    /// The cell's tests that flake on the change's target.
    pub async fn known_flakes(&self, at: JobCellIndex) -> Result<KnownFlakes> {
        let cell = self.change.cell(at);
        if !matches!(cell.judging.kind, CheckKind::Tests { .. }) {
            return Ok(KnownFlakes::new());
        }
        let store = &self.context.engine.store;
        let history = store.suite_history(self.suite_key(&cell.key.suite_name())).await?;
        Ok(known_flakes(&history.records))
    }

    pub(super) fn suite_key<'a>(&'a self, cell: &'a str) -> SuiteKey<'a> {
        SuiteKey { repo: self.context.repo.id, branch: &self.change.revision.target, cell }
    }

    /// A job is told what failed on the base, so that a new failure spares it the base's run.
    async fn baselines_to_offer(&self, index: usize) -> Result<Vec<StoredBaseline>> {
        // A part does not choose its base. A rerun measures it afresh, as the stored run may be a fluke.
        let at = JobCellIndex { job: index, cell: 0 };
        if self.change.cell(at).share.part().is_some() || !self.change.is_first_attempt(at) {
            return Ok(Vec::new());
        }

        let mut offered = Vec::new();
        let mut room = BASELINE_BUDGET;
        for (machine, run) in self.stored_baselines(&self.change.jobs[index]).await? {
            let failing: Vec<String> = run.failing().dedup().map(Into::into).collect();
            let size_of_names: usize = failing.iter().map(|name| name.len() + 8).sum();
            if let Some(left) = room.checked_sub(machine.as_str().len() + size_of_names + 32) {
                room = left;
                offered.push(StoredBaseline { machine, failing });
            }
        }
        Ok(offered)
    }
}

/// Those that flake most often come first.
fn flakes_that_fit(flakes: KnownFlakes, room: usize) -> KnownFlakes {
    let mut room = room.min(FLAKE_BUDGET).saturating_sub(FLAKE_OVERHEAD);
    let mut offered = KnownFlakes::new();
    for (name, rate) in flakes.into_iter().sorted_by_key(|(_, rate)| Reverse(rate.flaked)) {
        // The job is JSON within JSON, so a name is escaped twice.
        let size = json::compact(&json::compact(&name)).len() + FLAKE_OVERHEAD;
        if let Some(left) = room.checked_sub(size) {
            room = left;
            offered.insert(name, rate);
        }
    }
    offered
}

fn dispatch_answer(sent: &github::Result<Option<RunId>>) -> DispatchAnswer {
    match sent {
        Ok(Some(run)) => DispatchAnswer::Run(*run),
        Ok(None) => DispatchAnswer::Accepted,
        Err(error) if error.may_have_had_effect() => {
            tracing::warn!(%error, "a dispatch went unanswered");
            DispatchAnswer::Unclear
        }
        Err(github::Error::Refused { status: StatusCode::FORBIDDEN, message }) => {
            DispatchAnswer::Forbidden { message: message.clone() }
        }
        Err(error @ github::Error::Refused { message, .. }) if error.is_final() => {
            DispatchAnswer::Refused { message: message.clone() }
        }
        Err(_) => DispatchAnswer::Failed,
    }
}
