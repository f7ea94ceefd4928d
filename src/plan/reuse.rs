//! Giving a cell an earlier pass, or the jobs of an earlier revision, in place of a new job.
//!
//! Fingerprints come from git and passes from the database, so the plan first asks for them.

use itertools::Itertools as _;

use super::{
    planner::{CellPlanner, TakeOver},
    status::CellStatus,
    wanted::WantedWork,
};
use crate::{
    change::JobCellIndex,
    job::{CellResult, Job, ResultSource, ReuseAnswer, ReuseKey},
    model::CheckKind,
};

impl<'a> CellPlanner<'a> {
    /// Says whether the work is to wait, as something is or may be taken over for it.
    pub fn takes_over(&mut self, wanted: &WantedWork<'a>, is_requested: bool) -> bool {
        if !self.is_reusable(wanted) || is_requested {
            return false;
        }
        let mut earlier = self.attempts.of_cell(&wanted.key).iter();
        let was_asked_again = earlier.any(|at| self.change.cell(*at).is_rerun_requested);
        let jobs = &self.change.jobs;
        let has_begun =
            self.attempts.at_any_part(wanted).iter().any(|at| !builds_for_base(&jobs[at.job]));
        if was_asked_again || has_begun || self.start_hold(wanted, false).is_some() {
            return false;
        }
        let Some(answer) = self.reuse_answer(wanted) else { return true };
        let Some(key) = &answer.key else { return false };

        // A job that runs in spite of a pass was asked for, so its verdict counts.
        let under_way = self.jobs_under_way(wanted, key);
        let take_over = match &answer.pass {
            _ if !under_way.is_empty() => TakeOver::Jobs(under_way),
            Some(pass) if self.unmet_needs(wanted).is_none() => TakeOver::Pass(pass),
            _ => return false,
        };
        // A build may be wanted for its own sake and for its outputs.
        if !self.to_take_over.iter().any(|(other, _)| other.key == wanted.key) {
            self.to_take_over.push((wanted.clone(), take_over));
        }
        true
    }

    /// Whether the work's newest job ran, or runs, for other commits.
    pub fn has_taken_over(&self, wanted: &WantedWork<'_>) -> bool {
        let attempts = self.attempts.at_any_part(wanted);
        attempts.last().is_some_and(|at| {
            self.change.jobs[at.job].source.is_taken_over()
                && !self.change.cell(*at).is_superseded()
        })
    }

    /// A job that is carried over has not waited for this revision's needs, so its pass does.
    pub fn hold_carried_pass(&self, wanted: &WantedWork<'_>, status: &mut CellStatus) {
        let is_carried = |at: &JobCellIndex| {
            matches!(self.change.jobs[at.job].source, ResultSource::CarriedOver(_))
                && !self.change.cell(*at).is_superseded()
        };
        if status.state.check_run_state().is_green()
            && self.attempts.at_any_part(wanted).iter().any(is_carried)
            && let Some(state) = self.unmet_needs(wanted)
        {
            status.state = state;
            status.job = None;
            status.to_repeat.clear();
        }
    }

    pub fn is_reusable(&self, wanted: &WantedWork<'_>) -> bool {
        self.change.reuse_answers.is_some()
            && wanted.check.reuse_for().is_some()
            && !wanted.key.own_policy
    }

    /// `None` until the question that this asks has been answered.
    pub fn reuse_answer(&mut self, wanted: &WantedWork<'a>) -> Option<&'a ReuseAnswer> {
        let answer = self.change.reuse_answers.as_ref()?.get(&wanted.fingerprint);
        if answer.is_none() {
            self.to_ask.push(wanted.clone());
        }
        answer
    }

    /// The jobs that an earlier revision has for the same files, unless they have come to a verdict.
    fn jobs_under_way(&self, wanted: &WantedWork<'_>, key: &ReuseKey) -> Vec<usize> {
        let jobs = &self.change.jobs;
        let alike = self.attempts.of_earlier_revisions(&wanted.key).iter().copied();
        let alike = alike.filter(|index| gets_the_same(&jobs[*index], key));
        let newest = alike.max_set_by_key(|index| jobs[*index].revision);

        let cells = || newest.iter().flat_map(|index| &jobs[*index].cells);
        let is_running = cells().any(|cell| cell.result.is_none() && !cell.is_superseded());
        let awaits_verdict = cells().all(|cell| cell.result == Some(CellResult::Collected));
        if is_running || awaits_verdict {
            return newest;
        }
        // The base's outputs may be what jobs under way are about to need.
        let has_base_outputs =
            |index: &usize| builds_for_base(&jobs[*index]) && jobs[*index].outputs.is_some();
        newest.into_iter().filter(has_base_outputs).collect()
    }
}

fn builds_for_base(job: &Job) -> bool {
    job.cells[0].judging.kind == CheckKind::Plain
        && job.part().is_some_and(|part| part.head.is_empty())
}

fn gets_the_same(job: &Job, key: &ReuseKey) -> bool {
    let Some(own) = &job.reuse_key else { return false };
    let may_run_base =
        matches!(job.cells[0].judging.kind, CheckKind::Tests { .. }) || builds_for_base(job);
    // An earlier pass is looked up again, since it may have expired.
    job.source.origin().is_none() && own.head == key.head && (own.base == key.base || !may_run_base)
}
