//! How far a fork's code is trusted.

use super::{Case, Dispatch, Hold, Occasion, Payload, Slot};
use crate::{
    model::{Container, DispatchId, RunnerId, RunsOn},
    policy::{Cell, Check, Forks, Inputs, Policy, Work},
};

/// All that decides which machine, and which of its rights, a job's scripts get.
#[derive(PartialEq)]
struct Access<'a> {
    runner: Option<(&'a RunnerId, Option<u32>)>,
    runs_on: RunsOn,
    job_workflow: String,
    container: Option<Container>,
}

impl Case {
    /// Why a fork's code may not run in this cell.
    pub(super) fn trust_hold(
        &self,
        check: &Check,
        slot: &Slot,
        occasion: &Occasion,
    ) -> Option<Hold> {
        if !self.standing.fork {
            return None;
        }
        let forks = if !slot.own_policy {
            check.forks
        } else if self
            .rules
            .policy()
            .is_some_and(|target| self.target_opens(target, check, slot, occasion))
        {
            Forks::Approve
        } else {
            Forks::Never
        };
        match forks {
            Forks::Run => None,
            Forks::Approve => self.revision.approved_by.is_none().then_some(Hold::Approval),
            Forks::Never => Some(Hold::ForksRefused),
        }
    }

    /// A fork's own policy may bring its own scripts, and run them only where a check of the
    /// target's policy would run a fork's.
    fn target_opens(&self, target: &Policy, own: &Check, slot: &Slot, occasion: &Occasion) -> bool {
        if target.checks.get(&own.id).is_some_and(|check| check.forks == Forks::Never) {
            return false;
        }
        let Some(wanted) = access(own, &slot.cell, &slot.inputs, occasion) else { return false };
        let on_target = self.occasion(target, occasion.event);
        let is_open = |check: &&Check| {
            check.forks != Forks::Never && (check.on.pull_request.is_some() || check.on.command)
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
    cell: &Cell,
    inputs: &Inputs,
    occasion: &Occasion,
) -> Option<Access<'a>> {
    let Work::Exec(_) = check.work else { return None };
    let dispatch = Dispatch::new(check, cell, inputs, occasion, DispatchId::new(""));
    let Payload::Exec { container, .. } = dispatch.payload else { return None };
    Some(Access {
        runner: check.runner.as_ref().map(|runner| (&runner.id, runner.max_parallel)),
        runs_on: dispatch.runs_on,
        job_workflow: dispatch.workflow,
        container,
    })
}
