//! A benchmark job's point: entering it in the history, and judging it against that.

use super::reconciler::ChangeReconciler;
use crate::{
    bench::BenchRound,
    change::JobCellIndex,
    engine::{Result, context::WorkContext, error::blocking},
    history::{
        HistoryPoint,
        folder::UNSTATED,
        trend::{PointAssessment, assess},
    },
    job::Job,
    judge::{CheckOutcome, HistoryEntry, OutcomeWithEvidence},
    model::{BenchRules, CheckId, CheckKind, Digest, MachineName, RunnerId},
    policy::cell_values,
    render::markdown::{clip, one_line},
    run_reason::{RunReason, RunRequest},
    store::{NewPoint, TrackKey},
    trust,
    trust::StepConfirmation,
};

const MAX_MACHINE_BYTES: usize = 200;

impl ChangeReconciler<'_> {
    /// The point is stored first. It is judged against the points that arrived before it, so a
    /// reconcile that repeats this after a crash comes to the same verdict.
    pub async fn enter_history(
        &self,
        at: JobCellIndex,
        mut judged: OutcomeWithEvidence,
    ) -> Result<OutcomeWithEvidence> {
        let WorkContext { engine, repo, .. } = self.context;
        let job = &self.change.jobs[at.job];
        let cell = self.change.cell(at);
        let CheckKind::Benchmark { rules, .. } = &cell.judging.kind else { return Ok(judged) };

        if judged.point.is_none()
            || !trust::may_enter_history(&job.reason, cell, &self.context.default_branch().await?)
        {
            return Ok(judged);
        }

        let Some(round) = judged.point.take() else { return Ok(judged) };
        let key = self.track_key(at, rules, judged.machine.as_ref(), &round);
        let point = self.new_point(job).await?;
        let mut tx = self.context.begin().await?;
        let key = tx.track_to_carry_on(key).await?;
        let point = NewPoint {
            key: &key,
            check: Some((&self.cell_name(at), rules)),
            source: &format!("{}/{}", job.id, at.cell),
            point,
            round: &round,
        };
        let id = match tx.add_point(point).await? {
            Ok(id) => id,
            Err(refusal) => return Ok(CheckOutcome::unreadable(refusal.to_string()).into()),
        };
        tx.commit().await?;

        // A release only fills the history in.
        let mut assessment = None;
        if !matches!(job.reason, RunReason::Release { .. }) {
            let history = engine.store.history(&key.id(), Some(id)).await?;
            let rules = rules.clone();
            assessment = blocking("the judge", move || assess(&history, id, &rules)).await?;
        }
        let mut confirmation = None;
        if assessment.as_ref().is_some_and(PointAssessment::wants_confirmation) {
            confirmation = trust::step_confirmation(&job.reason, self.change.is_first_attempt(at));
        }
        if confirmation == Some(StepConfirmation::SeparateRun) {
            self.request_confirmation(&cell.key.check).await?;
        }

        judged.outcome.set_history_entry(HistoryEntry {
            track: key.id(),
            machine: key.machine,
            repo_url: engine.links(repo).github,
            assessment,
            awaits_confirmation: confirmation == Some(StepConfirmation::SameCheck),
        });
        if job.reason.is_push() {
            judged.outcome.hold_to_the_branch();
        }
        Ok(judged)
    }

    /// For a team's own workflow, the machine is what its reports say, or else its runner's id.
    fn track_key(
        &self,
        at: JobCellIndex,
        rules: &BenchRules,
        machine: Option<&MachineName>,
        round: &BenchRound,
    ) -> TrackKey {
        let runner = self.change.jobs[at.job].placement.runner.as_ref();
        let machine =
            machine.or(round.machine()).map(MachineName::as_str).or(round.stated_machine());
        let machine = machine.or(runner.map(RunnerId::as_str)).unwrap_or(UNSTATED);
        let cell = &self.change.cell(at).key;
        TrackKey {
            repo: self.context.repo.id,
            check: cell.check.clone(),
            cell: cell_values(&cell.matrix),
            machine: MachineName::new(clip(&one_line(machine), MAX_MACHINE_BYTES)),
            series: one_line(&rules.series),
        }
    }
    fn cell_name(&self, at: JobCellIndex) -> String {
        let cell = self.change.cell(at);
        let check =
            self.change.policy.policy().and_then(|policy| policy.checks.get(&cell.key.check));
        check.map_or_else(|| cell.name.clone(), |check| check.cell_name(&cell.key.matrix))
    }

    async fn new_point(&self, job: &Job) -> Result<HistoryPoint> {
        let committed = self.context.api.commit(job.head.as_str()).await?.map(|(_, time)| time);
        // A commit dated in the future would stay the newest point for ever.
        let time = committed.map_or(job.queued_at, |time| time.min(job.queued_at));
        Ok(job.reason.history_point(&job.head, time))
    }

    /// The request is named after this change, so that all of its cells, however often they are
    /// reconciled, start one run between them.
    async fn request_confirmation(&self, check: &CheckId) -> Result<()> {
        let revision = &self.change.revision;
        let change = Digest::of(&self.context.lease.key.to_string());
        let name = format!("confirm/{check}/{}", &change.as_str()[..16]);
        let request = RunRequest::at_tip(name, check, &revision.target, &revision.head);

        let mut tx = self.context.begin().await?;
        tx.add_change(self.context.repo.id, &RunReason::Confirmation { request }).await?;
        Ok(tx.commit().await?)
    }
}
