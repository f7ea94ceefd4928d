//! How far a fork's code is trusted.

use crate::{
    change::{ChangeState, HoldReason},
    job::{CellKey, JobContext, JobSpec, JobWork},
    model::{Container, DispatchId, RunnerId, RunsOn},
    policy::{Check, CheckWork, ForkPolicy, InputValues, MatrixCell, Policy},
};

/// All that decides which machine, and which of its rights, a job's scripts get.
#[derive(PartialEq)]
struct RunnerAccess<'a> {
    runner: Option<(&'a RunnerId, Option<u32>)>,
    runs_on: RunsOn,
    job_workflow: String,
    container: Option<Container>,
}

impl ChangeState {
    /// Why a fork's code may not run in this cell.
    pub fn trust_hold(
        &self,
        check: &Check,
        slot: &CellKey,
        occasion: &JobContext,
    ) -> Option<HoldReason> {
        if !self.standing.fork {
            return None;
        }
        let forks = if !slot.own_policy {
            check.forks
        } else if self
            .policy
            .policy()
            .is_some_and(|target| self.target_opens(target, check, slot, occasion))
        {
            ForkPolicy::Approve
        } else {
            ForkPolicy::Never
        };
        match forks {
            ForkPolicy::Run => None,
            ForkPolicy::Approve => {
                self.revision.approved_by.is_none().then_some(HoldReason::Approval)
            }
            ForkPolicy::Never => Some(HoldReason::ForksRefused),
        }
    }

    /// A fork's own policy may bring its own scripts, and run them only where a check of the
    /// target's policy would run a fork's.
    fn target_opens(
        &self,
        target: &Policy,
        own: &Check,
        slot: &CellKey,
        occasion: &JobContext,
    ) -> bool {
        if target.checks.get(&own.id).is_some_and(|check| check.forks == ForkPolicy::Never) {
            return false;
        }
        let Some(wanted) = access(own, &slot.cell, &slot.inputs, occasion) else { return false };
        let on_target = self.occasion(target, occasion.event);
        let is_open = |check: &&Check| {
            check.forks != ForkPolicy::Never
                && (check.on.pull_request.is_some() || check.on.command)
        };
        // The fork has chosen the defaults. A writer has typed the other values.
        let mut typed = slot.inputs.clone();
        let defaults = own.default_inputs();
        typed.retain(|name, value| defaults.get(name) != Some(value));
        target.checks.values().filter(is_open).any(|open| {
            let mut chosen = typed.clone();
            chosen.retain(|name, _| open.inputs.contains_key(name));
            let inputs = open.resolve_inputs(&chosen).unwrap_or_else(|_| open.default_inputs());
            let gives_it = |cell| access(open, cell, &inputs, &on_target).as_ref() == Some(&wanted);
            open.runner.as_ref().map(|it| &it.id) == own.runner.as_ref().map(|it| &it.id)
                && open.cells.iter().any(gives_it)
        })
    }
}

/// `None` for a team's own workflow, to which a policy can pass anything.
fn access<'a>(
    check: &'a Check,
    cell: &MatrixCell,
    inputs: &InputValues,
    occasion: &JobContext,
) -> Option<RunnerAccess<'a>> {
    let CheckWork::Exec(_) = check.work else { return None };
    let dispatch = JobSpec::new(check, cell, inputs, occasion, DispatchId::new(""));
    let JobWork::Exec { container, .. } = dispatch.payload else { return None };
    Some(RunnerAccess {
        runner: check.runner.as_ref().map(|runner| (&runner.id, runner.max_parallel)),
        runs_on: dispatch.runs_on,
        job_workflow: dispatch.workflow,
        container,
    })
}
