//! Which cells a change has, and where each stands.

use itertools::{Itertools, iproduct};
use jiff::Timestamp;

use super::{
    branch::inherited_state, names::shared_check_run_name, planner::CellPlanner,
    planner::PlannedCell, planner::Readiness, status::CellState, status::CellStatus,
    wanted::WantedWork,
};
use crate::{
    change::{ChangeState, CheckOverride, CheckRequest, JobCellIndex, LoadedPolicy, OverrideScope},
    gate::CheckScope,
    job::CellKey,
    model::CheckId,
    policy::{Check, InputValues, MatrixCell, Policy},
};

pub fn cell_statuses(change: &ChangeState, now: Timestamp) -> Vec<CellStatus> {
    plan_cells(change, now).cells.into_iter().map(|cell| cell.status).collect()
}

pub(super) fn plan_cells(change: &ChangeState, now: Timestamp) -> CellPlanner<'_> {
    let mut planner = CellPlanner::new(change, now);
    if !change.is_open || change.needs_gate() {
        return planner;
    }
    if let Some(policy) = change.policy.policy() {
        planner.add_cells_of(policy, false);
    }
    if let Some(policy) = change.own_policy.as_ref().and_then(LoadedPolicy::policy) {
        planner.add_cells_of(policy, true);
    }
    planner
}

impl<'a> CellPlanner<'a> {
    fn add_cells_of(&mut self, policy: &'a Policy, own_policy: bool) {
        for check in policy.checks.values() {
            let requests = self.requests_for(check, own_policy);
            let is_reported = !own_policy && self.scope(check).is_some_and(CheckScope::is_reported);
            let defaults = check.default_inputs();
            let all_inputs =
                [&defaults].into_iter().chain(requests.iter().map(|(_, inputs)| inputs));
            for (inputs, matrix) in iproduct!(all_inputs.unique(), &check.cells) {
                let key = CellKey {
                    check: check.id.clone(),
                    matrix: matrix.clone(),
                    inputs: inputs.clone(),
                    own_policy,
                };
                let is_requested = requests
                    .iter()
                    .any(|(request, asked)| asked == inputs && request.covers(matrix));
                let has_built = check.has_outputs() && !self.attempts.of_cell(&key).is_empty();
                if is_requested || (*inputs == defaults && (is_reported || has_built)) {
                    let cell = self.plan_cell(policy, check, key.clone(), is_requested);
                    self.place_of_cell.insert(key, self.cells.len());
                    self.cells.push(cell);
                }
            }
        }
    }

    /// Requests are held against the policy again, as that may have changed since they were made.
    fn requests_for(
        &self,
        check: &Check,
        own_policy: bool,
    ) -> Vec<(&'a CheckRequest, InputValues)> {
        let requests = self.change.revision.requests.iter();
        requests
            .filter(|request| request.check == check.id && request.own_policy == own_policy)
            .filter_map(|request| Some((request, check.resolve_inputs(&request.inputs).ok()?)))
            .collect()
    }

    fn scope(&self, check: &Check) -> Option<&'a CheckScope> {
        self.change.revision.decision()?.checks.get(&check.id)
    }

    fn plan_cell(
        &mut self,
        policy: &'a Policy,
        check: &'a Check,
        key: CellKey,
        is_requested: bool,
    ) -> PlannedCell<'a> {
        let change = self.change;
        let has_default_inputs = key.inputs == check.default_inputs();
        // The gate speaks only of the cell that the target's policy defines.
        let scope = if has_default_inputs && !key.own_policy { self.scope(check) } else { None };
        let is_in_scope = scope.is_some_and(CheckScope::runs);
        let reason =
            if is_in_scope { change.reason.clone() } else { change.reason.when_out_of_scope() };
        let wanted =
            self.wanted_work(policy, check, key.clone(), change.job_context(policy, reason));
        let wanted = self.on_pinned_preview(wanted);
        let mut status = CellStatus {
            name: wanted.name(&change.reason),
            shared_name: shared_check_run_name(check, &key, &change.reason),
            is_required: check.required && scope.is_some_and(CheckScope::is_reported),
            is_requested,
            has_default_inputs,
            state: CellState::OutOfScope,
            job: None,
            parts: Vec::new(),
            to_repeat: Vec::new(),
            lost_runners: self.attempts.lost_runners(&wanted),
            overridden: None,
            inherited: change.earlier_push.as_ref().and_then(|push| push.result_to_inherit(&key)),
            is_resumed: false,
            is_needed: false,
            is_reused: false,
            key,
        };
        if !is_in_scope && !is_requested {
            status.is_needed = check.has_outputs() && self.attempts.counted(&wanted).is_some();
            let has_job = self
                .attempts
                .at_any_part(&wanted)
                .iter()
                .any(|at| wanted.is_in_parts() || change.cell(*at).share.is_whole());
            if !status.is_needed {
                if let Some(state) =
                    inherited_state(change, check, has_job, status.inherited.as_ref(), self.now)
                {
                    return PlannedCell { status: CellStatus { state, ..status }, wanted };
                }
                status.is_resumed = true;
            }
        }
        if let Some(state) = self.state_before_jobs(&wanted, is_requested) {
            status.state = state;
        } else if wanted.is_in_parts() && self.attempts.reused(&wanted).is_none() {
            self.plan_parts(&wanted, &mut status);
        } else {
            self.plan_whole(&wanted, &mut status);
        }
        self.hold_carried_pass(&wanted, &mut status);
        status.overridden = self.override_of(&status).cloned();
        status.is_reused =
            status.job.is_some_and(|at| change.jobs[at.job].source.origin().is_some());
        PlannedCell { status, wanted }
    }

    fn plan_whole(&mut self, wanted: &WantedWork<'a>, status: &mut CellStatus) {
        status.job = self.rest_on(wanted);
        if status.job.is_none() {
            match self.start(wanted, status.is_requested) {
                Readiness::Ready(()) => status.state = CellState::Starting,
                Readiness::NotYet(state) => status.state = state,
                Readiness::NoBaseOutputs(at) => status.job = Some(at),
            }
        }
        if let Some(at) = status.job {
            status.state = self.state_of_attempt(at);
            status.to_repeat = vec![at];
        }
    }

    /// A cell stays with the merge preview of its newest job, until it must run anew.
    fn on_pinned_preview(&self, wanted: WantedWork<'a>) -> WantedWork<'a> {
        let cell = |at: &JobCellIndex| self.change.cell(*at);
        let mut earlier = self.attempts.of_cell(&wanted.key).iter().rev();
        let newest = if wanted.is_in_parts() {
            earlier.find(|at| !cell(at).share.is_joint() && !cell(at).is_superseded())
        } else {
            earlier.find(|at| cell(at).share.is_whole()).filter(|at| !cell(at).is_superseded())
        };
        let Some(newest) = newest else { return wanted };
        let job = &self.change.jobs[newest.job];
        if job.pinned_preview() == wanted.context.merge_preview {
            return wanted;
        }
        let as_before = wanted.on_preview(job.pinned_preview());
        if self.attempts.at_any_part(&as_before).contains(newest) { as_before } else { wanted }
    }

    fn override_of(&self, status: &CellStatus) -> Option<&'a CheckOverride> {
        if !status.may_be_overridden() || status.state.check_run_state().is_green() {
            return None;
        }
        let is_this = |check: &CheckId, cell: &MatrixCell| {
            *check == status.key.check && *cell == status.key.matrix
        };
        self.change.revision.overrides.iter().rfind(|granted| match &granted.scope {
            OverrideScope::Rollup => false,
            OverrideScope::Cell { check, cell } => is_this(check, cell),
            OverrideScope::Regression { check, cell } => {
                is_this(check, cell) && status.state.is_regression()
            }
            OverrideScope::Removal { check, cell } => {
                is_this(check, cell) && status.state.is_removal()
            }
        })
    }
}
