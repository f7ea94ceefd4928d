//! Where a fork's code may run.

use std::time::Duration;

use crate::{
    change::ChangeState,
    job::{CellKey, JobContext, JobPlacement, JobSpec},
    model::Container,
    policy::{Check, ForkPolicy, InputValues},
};

/// All that decides which machine, and which of its rights, a job's scripts get.
#[derive(PartialEq)]
struct RunnerAccess {
    placement: JobPlacement,
    job_workflow: String,
    container: Option<Container>,
}

/// What a fork needs to run in this cell.
pub fn fork_policy_for(
    change: &ChangeState,
    check: &Check,
    cell: &CellKey,
    context: &JobContext,
) -> ForkPolicy {
    if !cell.own_policy {
        return check.forks;
    }
    let Some(target) = change.policy.policy() else { return ForkPolicy::Never };
    let on_target = change.job_context(target, context.reason.clone());
    let is_closed =
        target.checks.get(&check.id).is_some_and(|known| known.forks == ForkPolicy::Never);
    let Some(wanted) = runner_access(check, cell, context) else { return ForkPolicy::Never };

    // The fork has chosen the defaults. A writer has typed the other values.
    let defaults = check.default_inputs();
    let mut typed = cell.inputs.clone();
    typed.retain(|name, value| defaults.get(name) != Some(value));

    // A fork's own policy may bring its own scripts, and run them only where a check of the
    // target's policy would run a fork's.
    let is_given =
        target.checks.values().any(|open| gives_forks(open, &wanted, &typed, &on_target));
    if is_given && !is_closed { ForkPolicy::Approve } else { ForkPolicy::Never }
}

/// Whether some cell of the check runs a fork's code with this access.
fn gives_forks(
    check: &Check,
    wanted: &RunnerAccess,
    typed: &InputValues,
    context: &JobContext,
) -> bool {
    let takes_pull_requests = check.on.takes_pull_requests();
    let runner = check.runner.as_ref().map(|runner| &runner.id);
    if check.forks == ForkPolicy::Never
        || !takes_pull_requests
        || runner != wanted.placement.runner.as_ref()
    {
        return false;
    }
    let mut chosen = typed.clone();
    chosen.retain(|name, _| check.inputs.contains_key(name));
    let inputs = check.resolve_inputs(&chosen).unwrap_or_else(|_| check.default_inputs());
    check.cells.iter().any(|matrix| {
        let cell = CellKey {
            check: check.id.clone(),
            matrix: matrix.clone(),
            inputs: inputs.clone(),
            own_policy: false,
        };
        runner_access(check, &cell, context).as_ref() == Some(wanted)
    })
}

/// `None` for a team's own workflow, to which a policy can pass anything.
fn runner_access(check: &Check, cell: &CellKey, context: &JobContext) -> Option<RunnerAccess> {
    let values = context.template_values(cell, None);
    let spec = JobSpec::new(check, context, &values);
    // How long a job waits gives it no rights.
    let placement =
        JobPlacement { queue_timeout: Duration::ZERO, ..JobPlacement::new(check, &values) };
    let container = spec.scripts()?.container.clone();
    Some(RunnerAccess { placement, job_workflow: spec.workflow, container })
}
