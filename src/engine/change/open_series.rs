//! Asking a team's own workflow only for the series that are still open.

use super::reconciler::ChangeReconciler;
use crate::{engine::Result, job::Job, judge::OutcomeDetail, store};

/// Of the 65,535 characters that all inputs may have. A longer list asks for every series.
const MAX_LIST_BYTES: usize = 40_000;

impl ChangeReconciler<'_> {
    pub async fn ask_for_open_series(&self, jobs: &mut [Job]) -> Result<()> {
        let Some(policy) = self.change.policy.policy() else { return Ok(()) };
        for job in jobs {
            // Checks that share a run have their own open series, and the run must measure them all.
            let [cell] = &job.cells[..] else { continue };
            let Some(check) = policy.checks.get(&cell.key.check) else { continue };
            let inputs = check.series_inputs().len();
            if inputs == 0 || cell.key.own_policy {
                continue;
            }
            let Some(&last) = self.change.attempts_at(job.identity_of(cell)).last() else {
                continue;
            };
            let outcome = match self
                .context
                .engine
                .store
                .outcome(&self.change.jobs[last.job].id, last.cell)
                .await
            {
                Err(store::Error::Unreadable(_)) => continue,
                outcome => outcome?,
            };
            let OutcomeDetail::Benchmarks(comparison) = outcome.detail else { continue };
            let bytes: usize = comparison.open_series.iter().map(|name| name.len() + 2).sum();
            if outcome.problem.is_none() && bytes * inputs <= MAX_LIST_BYTES {
                job.spec.ask_for_series(check, comparison.open_series);
            }
        }
        Ok(())
    }
}
