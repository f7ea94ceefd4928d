//! Making a search's probes on this machine.

use std::{io, path::Path};

use jiff::Timestamp;

use super::executor::{LocalExecutor, RunWatcher};
use crate::{
    bisect::{self, Bisection, ProbeOutcome, SearchObstacle, SearchResult, SearchStep},
    change::ChangeState,
    model::Verdict,
    plan::cell_statuses,
    policy::Policy,
    run_reason::RunReason,
};

/// Follows a search.
pub trait SearchWatcher: RunWatcher {
    fn probe_started(&mut self, bisection: &Bisection);
}

impl LocalExecutor<'_> {
    /// Each probe gets a numbered folder in `out`.
    pub fn bisect(
        &self,
        policy: &Policy,
        bisection: &mut Bisection,
        watcher: &mut impl SearchWatcher,
    ) -> io::Result<SearchResult> {
        loop {
            let probe = match bisection.search.next_step() {
                SearchStep::End(result) => return Ok(result),
                SearchStep::Run(probe) => probe,
                SearchStep::Wait => return Err(io::Error::other("a probe has no outcome")),
            };
            bisection.search.probes.push(probe);
            watcher.probe_started(bisection);
            let out = self.out.join(bisection.search.probes.len().to_string());
            let outcome = match bisection.reason_of_last_probe() {
                Some(reason) => self.probe(policy, reason, &out, watcher)?,
                None => ProbeOutcome::Lost,
            };
            if self.interrupt.is_raised() {
                bisection.search.probes.pop();

                return Ok(bisection.search.result(Some(SearchObstacle::Stopped { by: None })));
            }
            if let Some(probe) = bisection.search.probes.last_mut() {
                probe.outcome = Some(outcome);
            }
        }
    }

    fn probe(
        &self,
        policy: &Policy,
        reason: RunReason,
        out: &Path,
        watcher: &mut dyn RunWatcher,
    ) -> io::Result<ProbeOutcome> {
        let names = reason.probe().map_or_else(Vec::new, |order| order.names.clone());
        let Some(mut change) = ChangeState::requested(reason, policy.clone(), Timestamp::now())
        else {
            return Ok(ProbeOutcome::Lost);
        };
        // Outputs can be gigabytes, so no probe's outlive it.
        let scratch = tempfile::tempdir_in(self.scratch)?;
        let outcomes =
            LocalExecutor { out, scratch: scratch.path(), ..*self }.run(&mut change, watcher)?;

        let cells = cell_statuses(&change, Timestamp::now());
        let at = cells.iter().find(|cell| cell.is_requested).and_then(|cell| cell.job);
        if let Some(at) = at
            && let Some(judged) = outcomes.get(&at.job)
        {
            let cell = change.cell(at);
            return Ok(bisect::outcome_of(judged, &cell.key.check, &cell.judging.kind, &names));
        }
        let has_failed_build = outcomes.values().any(|it| it.outcome.verdict == Verdict::Fail);
        Ok(if has_failed_build { ProbeOutcome::Broken } else { ProbeOutcome::Lost })
    }
}
