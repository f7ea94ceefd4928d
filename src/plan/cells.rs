//! Which cells a change has, and where each stands.

use itertools::{Itertools as _, iproduct};
use jiff::Timestamp;

use super::{
    branch::inherited_state,
    names::{check_run_name, shared_check_run_name},
    status::{CellState, CellStatus, HoldReason},
    wanted::WantedWork,
};
use crate::{
    change::{ChangeState, CheckOverride, JobCellIndex, LoadedPolicy, OverrideScope},
    check_run::{CheckConclusion, CheckRunState},
    gate::CheckScope,
    job::{CellKey, CellResult, JobContext, JobState},
    model::{CheckId, CheckKind},
    policy::{Check, CheckWork, ForkPolicy, InputValues, MatrixCell, Policy, TemplatePiece},
    trust,
};

/// A cell's status, with what it takes to give the cell a job.
pub(super) struct PlannedCell<'a> {
    pub status: CellStatus,
    pub wanted: WantedWork<'a>,
}

pub fn cell_statuses(change: &ChangeState, now: Timestamp) -> Vec<CellStatus> {
    planned_cells(change, now).into_iter().map(|cell| cell.status).collect()
}

/// In the policy's order, in which a check follows those that it needs.
pub(super) fn planned_cells(change: &ChangeState, now: Timestamp) -> Vec<PlannedCell<'_>> {
    let mut planner = CellPlanner { change, now, cells: Vec::new() };
    if !change.is_open || change.needs_gate() {
        return Vec::new();
    }
    if let Some(policy) = change.policy.policy() {
        planner.add_cells_of(policy, false);
    }
    if let Some(policy) = change.own_policy.as_ref().and_then(LoadedPolicy::policy) {
        planner.add_cells_of(policy, true);
    }
    planner.cells
}

struct CellPlanner<'a> {
    change: &'a ChangeState,
    now: Timestamp,
    cells: Vec<PlannedCell<'a>>,
}

impl<'a> CellPlanner<'a> {
    fn add_cells_of(&mut self, policy: &'a Policy, own_policy: bool) {
        for check in policy.checks.values() {
            let requested = self.requested_inputs(check, own_policy);
            let is_reported = !own_policy && self.scope(check).is_some_and(CheckScope::is_reported);
            let defaults = is_reported.then(|| check.default_inputs());
            for (inputs, matrix) in
                iproduct!(defaults.iter().chain(&requested).unique(), &check.cells)
            {
                let key = CellKey {
                    check: check.id.clone(),
                    matrix: matrix.clone(),
                    inputs: inputs.clone(),
                    own_policy,
                };
                self.cells.push(self.plan_cell(policy, check, key, requested.contains(inputs)));
            }
        }
    }

    /// Requests are held against the policy again, as that may have changed since they were made.
    fn requested_inputs(&self, check: &Check, own_policy: bool) -> Vec<InputValues> {
        let requests = self.change.revision.requests.iter();
        requests
            .filter(|request| request.check == check.id && request.own_policy == own_policy)
            .filter_map(|request| check.resolve_inputs(&request.inputs).ok())
            .collect()
    }

    fn scope(&self, check: &Check) -> Option<&'a CheckScope> {
        self.change.revision.decision()?.checks.get(&check.id)
    }

    fn plan_cell(
        &self,
        policy: &Policy,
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
        let wanted = self.wanted_work(check, &key, change.job_context(policy, reason));
        let mut status = CellStatus {
            name: check_run_name(check, &key, &change.reason),
            shared_name: shared_check_run_name(check, &key, &change.reason),
            is_required: check.required && scope.is_some_and(CheckScope::is_reported),
            is_requested,
            has_default_inputs,
            state: CellState::OutOfScope,
            job: None,
            overridden: None,
            inherited: change.earlier_push.as_ref().and_then(|push| push.result_to_inherit(&key)),
            is_resumed: false,
            key,
        };
        if !is_in_scope && !is_requested {
            if let Some(state) =
                inherited_state(change, &wanted, status.inherited.as_ref(), self.now)
            {
                return PlannedCell { status: CellStatus { state, ..status }, wanted };
            }
            status.is_resumed = true;
        }

        if let Some(hold) = self.fork_hold(&wanted) {
            status.state = CellState::Held(hold);
        } else if let Some(at) = self.attempt_that_counts(&wanted) {
            status.state = self.state_of_attempt(at);
            status.job = Some(at);
        } else if let Some(hold) = self.start_hold(&wanted, is_requested) {
            status.state = CellState::Held(hold);
        } else {
            status.state = self.state_of_needs(&wanted);
        }
        status.overridden = self.override_of(&status).cloned();
        PlannedCell { status, wanted }
    }

    /// A cell stays with the merge preview of its newest job, until it must run anew.
    fn wanted_work(&self, check: &'a Check, key: &CellKey, context: JobContext) -> WantedWork<'a> {
        let newest = self.change.job_cells().rfind(|(_, job, cell)| {
            job.revision == self.change.revision.number && cell.key == *key
        });
        if let Some((_, job, cell)) = newest
            && job.merge_preview() != context.merge_preview
            && !cell.is_superseded()
        {
            let as_before = JobContext { merge_preview: job.merge_preview(), ..context.clone() };
            let wanted = WantedWork::new(check, key.clone(), as_before);
            if wanted.identity() == job.identity_of(cell) {
                return wanted;
            }
        }
        WantedWork::new(check, key.clone(), context)
    }

    fn fork_hold(&self, wanted: &WantedWork<'_>) -> Option<HoldReason> {
        if !self.change.is_fork {
            return None;
        }
        match trust::fork_policy_for(self.change, wanted.check, &wanted.key, &wanted.context) {
            ForkPolicy::Run => None,
            ForkPolicy::Approve if self.change.revision.approved_by.is_some() => None,
            ForkPolicy::Approve => Some(HoldReason::Approval),
            ForkPolicy::Never => Some(HoldReason::ForksRefused),
        }
    }

    /// The newest attempt at this work, unless a new job is due.
    fn attempt_that_counts(&self, wanted: &WantedWork<'_>) -> Option<JobCellIndex> {
        let attempts = self.change.attempts_at(wanted.identity());
        let newest = *attempts.last()?;
        let cell = self.change.cell(newest);
        let needs_another = match (&cell.result, &cell.judging.kind) {
            (Some(CellResult::Judged(summary)), CheckKind::Benchmark { rules, .. }) => {
                summary.wants_more_rounds && attempts.len() < rules.max_rounds as usize
            }
            _ => false,
        };
        if needs_another || cell.is_superseded() { None } else { Some(newest) }
    }

    fn state_of_attempt(&self, at: JobCellIndex) -> CellState {
        if let Some(result) = &self.change.cell(at).result {
            return CellState::Ended(result.clone());
        }
        match self.change.jobs[at.job].state {
            JobState::Queued { place: Some(place) } => CellState::InLine { place },
            JobState::Running { .. } => CellState::Running,
            _ => CellState::AwaitingRunner,
        }
    }

    fn start_hold(&self, wanted: &WantedWork<'_>, is_requested: bool) -> Option<HoldReason> {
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

    /// `Starting` if every need is met. A need without a cell is out of scope, and so met.
    fn state_of_needs(&self, wanted: &WantedWork<'_>) -> CellState {
        let is_needed = |cell: &&CellStatus| {
            wanted.check.needs.contains(&cell.key.check)
                && cell.has_default_inputs
                && cell.key.own_policy == wanted.key.own_policy
        };
        let needed = self.cells.iter().map(|cell| &cell.status).filter(is_needed);
        let (red, pending): (Vec<_>, Vec<_>) = needed
            .filter(|cell| !cell.check_run_state().is_green())
            .partition(|cell| cell.check_run_state().is_red());
        let names = |cells: &[&CellStatus]| cells.iter().map(|cell| cell.name.clone()).collect();
        if !red.is_empty() {
            let action_required = CheckRunState::Completed(CheckConclusion::ActionRequired);
            let awaits_person = red.iter().all(|cell| cell.check_run_state() == action_required);
            return CellState::Blocked { by: names(&red), awaits_person };
        }
        if pending.is_empty() { CellState::Starting } else { CellState::Needs(names(&pending)) }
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

fn needs_base(check: &Check) -> bool {
    if let CheckWork::Workflow(workflow) = &check.work
        && workflow.inputs.values().any(|value| value.uses(&TemplatePiece::BaseSha))
    {
        return true;
    }
    matches!(check.kind, CheckKind::Benchmark { .. })
}
