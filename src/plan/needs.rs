//! What a job waits for: a person, the cells that it needs, and their outputs.
//!
//! Outputs are built on demand. A build that is out of scope runs for the cells that need it, and
//! the base's build runs once the first of them needs the base.

use super::{
    planner::CellPlanner, planner::Readiness, status::CellState, status::CellStatus,
    status::HoldReason, status::PartsProgress, wanted::JobToStart, wanted::WantedWork,
};
use crate::{
    check_run::{CheckConclusion, CheckRunState},
    job::{CellKey, Fingerprint, JobContext},
    model::{CheckKind, Side, Verdict},
    policy::{Check, CheckWork, ForkPolicy, Policy, TemplatePiece},
    protocol::{HandedOutputs, JobPart},
    trust,
};

impl<'a> CellPlanner<'a> {
    pub fn wanted_work(
        &mut self,
        policy: &'a Policy,
        check: &'a Check,
        key: CellKey,
        context: JobContext,
    ) -> WantedWork<'a> {
        let mut builds = Vec::new();
        for (producer, cell) in policy.producers_for(check, &key.matrix) {
            let key = key.of_need(producer, cell);
            if !self.build_fingerprints.contains_key(&key) {
                let build = self.wanted_work(policy, producer, key.clone(), context.clone());
                let fingerprint =
                    Fingerprint::of_build(&build.spec(None), build.runner_fingerprint.as_ref());
                self.build_fingerprints.insert(key.clone(), fingerprint.0);
            }
            builds.push(self.build_fingerprints[&key].clone());
        }
        WantedWork::new(policy, check, key, context, builds)
    }

    /// Gives the work a job, if nothing holds it back.
    pub fn start(&mut self, wanted: &WantedWork<'a>, is_requested: bool) -> Readiness<()> {
        if let Some(hold) = self.fork_hold(wanted).or_else(|| self.start_hold(wanted, is_requested))
        {
            return Readiness::NotYet(CellState::Held(hold));
        }
        let sides = wanted.sides();
        if sides.contains(&Side::Head)
            && let Some(state) = self.unmet_needs(wanted)
        {
            return Readiness::NotYet(state);
        }
        let mut handed = Vec::new();
        let mut waits = Vec::new();
        let producers = wanted.policy.producers_for(wanted.check, &wanted.key.matrix);
        for (side, (producer, cell)) in itertools::iproduct!(sides, producers) {
            let key = wanted.key.of_need(producer, cell);
            let build = self.wanted_work(wanted.policy, producer, key, wanted.context.clone());
            match self.outputs_of(&build, side) {
                Readiness::Ready(outputs) => handed.push(outputs),
                Readiness::NotYet(state) => waits.push(state),
                Readiness::NoBaseOutputs(at) => return Readiness::NoBaseOutputs(at),
            }
        }
        if let Some(state) =
            waits.into_iter().max_by_key(|state| state.check_run_state().severity())
        {
            return Readiness::NotYet(state);
        }
        let mut reuse_key = None;
        if self.is_reusable(wanted) {
            let Some(answer) = self.reuse_answer(wanted) else {
                return Readiness::NotYet(CellState::Starting);
            };
            reuse_key = answer.key.as_ref();
        }
        let moved_from = self.attempts.moved_job(wanted);
        self.to_start.push(JobToStart { wanted: wanted.clone(), handed, moved_from, reuse_key });
        Readiness::Ready(())
    }

    /// What keeps the work from resting on any job. A result or a job for the same files runs no new
    /// code, so it needs no approval.
    pub fn state_before_jobs(
        &mut self,
        wanted: &WantedWork<'a>,
        is_requested: bool,
    ) -> Option<CellState> {
        let hold = self.fork_hold(wanted);
        if hold != Some(HoldReason::ForksRefused) {
            if wanted.part.is_none() && self.takes_over(wanted, is_requested) {
                return Some(CellState::Starting);
            }
            if self.has_taken_over(wanted) {
                return None;
            }
        }
        hold.map(CellState::Held)
    }

    fn fork_hold(&self, wanted: &WantedWork<'_>) -> Option<HoldReason> {
        if !self.change.is_fork {
            return None;
        }
        let revision = &self.change.revision;
        match trust::fork_policy_for(self.change, wanted.check, &wanted.key, &wanted.context) {
            ForkPolicy::Run => None,
            ForkPolicy::Writers if revision.is_writers_fork == Some(true) => None,
            ForkPolicy::Approve | ForkPolicy::Writers if revision.approved_by.is_some() => None,
            ForkPolicy::Approve | ForkPolicy::Writers => Some(HoldReason::Approval),
            ForkPolicy::Never => Some(HoldReason::ForksRefused),
        }
    }

    pub fn start_hold(&self, wanted: &WantedWork<'_>, is_requested: bool) -> Option<HoldReason> {
        let WantedWork { check, context, .. } = wanted;
        if let Some(by) = &self.change.revision.cancelled_by {
            return Some(HoldReason::Cancelled(by.clone()));
        }
        let skips_drafts = check.on.pull_request.as_ref().is_some_and(|on| !on.drafts);
        if self.change.is_draft && skips_drafts && !is_requested {
            return Some(HoldReason::Draft);
        }
        if needs_base(check) && context.base.is_none() && !context.reason.is_on_a_branch() {
            return Some(HoldReason::NoBase);
        }
        None
    }

    /// `None` if every need is met. A need without a cell is out of scope, and so met.
    pub fn unmet_needs(&self, wanted: &WantedWork<'_>) -> Option<CellState> {
        let mut unmet = Vec::new();
        for need in wanted.check.needs.iter().filter_map(|id| wanted.policy.checks.get(id)) {
            for cell in need.cells_needed_by(&wanted.key.matrix) {
                let place = self.place_of_cell.get(&wanted.key.of_need(need, cell));
                let status = place.map(|place| &self.cells[*place].status);
                unmet.extend(status.filter(|status| !status.check_run_state().is_green()));
            }
        }
        let (red, pending): (Vec<_>, Vec<_>) =
            unmet.into_iter().partition(|cell| cell.check_run_state().is_red());
        let names = |cells: &[&CellStatus]| cells.iter().map(|cell| cell.name.clone()).collect();
        if !red.is_empty() {
            let action_required = CheckRunState::Completed(CheckConclusion::ActionRequired);
            let awaits_person = red.iter().all(|cell| cell.check_run_state() == action_required);
            return Some(CellState::Blocked { by: names(&red), awaits_person });
        }
        (!pending.is_empty()).then(|| CellState::Needs(names(&pending)))
    }

    fn outputs_of(&mut self, build: &WantedWork<'a>, side: Side) -> Readiness<HandedOutputs> {
        let key = (build.fingerprint.clone(), build.key.own_policy, side);
        if let Some(known) = self.outputs.get(&key) {
            return known.clone();
        }
        let found = match side {
            Side::Head => self.find_or_build_outputs(build),
            Side::Base => self.find_or_build_outputs(&build.only(JobPart::one(Side::Base, 1))),
        };
        self.outputs.insert(key, found.clone());
        found
    }

    fn find_or_build_outputs(&mut self, build: &WantedWork<'a>) -> Readiness<HandedOutputs> {
        let name = build.name(&self.change.reason);
        let is_for_base = build.part.is_some();
        let place = self.place_of_cell.get(&build.key);
        let is_requested = place.is_some_and(|place| self.cells[*place].status.is_requested);
        match self.state_before_jobs(build, is_requested) {
            Some(CellState::Starting) => return Readiness::NotYet(waiting_for(name, is_for_base)),
            Some(held) => return Readiness::NotYet(held),
            None => {}
        }
        if let Some(at) = self.rest_on(build) {
            let cell = self.change.cell(at);
            match (&cell.result, self.attempts.outputs_of(at)) {
                (None, _) => return Readiness::NotYet(waiting_for(name, is_for_base)),
                (Some(_), Some(outputs)) => return Readiness::Ready(outputs),
                // It passed, and its outputs are gone.
                (Some(_), None) if cell.verdict() == Some(Verdict::Pass) => {}
                (Some(_), None) if is_for_base => return Readiness::NoBaseOutputs(at),
                (Some(_), None) => {
                    return Readiness::NotYet(CellState::Blocked {
                        by: vec![name],
                        awaits_person: false,
                    });
                }
            }
        }
        match self.start(build, true) {
            Readiness::Ready(()) => Readiness::NotYet(waiting_for(name, is_for_base)),
            Readiness::NotYet(state) => Readiness::NotYet(state),
            Readiness::NoBaseOutputs(at) => Readiness::NoBaseOutputs(at),
        }
    }
}

fn waiting_for(build: String, is_for_base: bool) -> CellState {
    if is_for_base {
        return CellState::InParts(PartsProgress::BuildingBase(build));
    }
    CellState::Needs(vec![build])
}

fn needs_base(check: &Check) -> bool {
    if let CheckWork::Workflow(workflow) = &check.work
        && workflow.inputs.values().any(|value| value.uses(&TemplatePiece::BaseSha))
    {
        return true;
    }
    matches!(check.kind, CheckKind::Benchmark { .. })
}
