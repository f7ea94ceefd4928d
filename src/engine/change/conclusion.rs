//! What a run's jobs say of one of our cells.

use crate::{
    github::{RunConclusion, RunJob, WorkflowRun},
    job::JobCell,
    judge::WorkflowEnd,
};

/// How a cell's share of a run ended.
pub enum CellConclusion {
    Ended(Option<RunConclusion>),
    NoSuchJob(String),
}

/// A named job stands for its matrix cells and called jobs too, which all exist only at the end.
pub fn conclusion_of(
    cell: &JobCell,
    run: &WorkflowRun,
    run_jobs: &[RunJob],
) -> Option<CellConclusion> {
    let Some(name) = &cell.judging.workflow_job else {
        let conclusion = unless_a_job_failed(run.conclusion, run_jobs);
        return run.is_completed().then_some(CellConclusion::Ended(conclusion));
    };
    let named = jobs_of(cell, run_jobs);
    let ended_early =
        matches!(named[..], [only] if only.name == *name && only.conclusion.is_some());
    if !run.is_completed() && !ended_early {
        return None;
    }
    let worst = named.iter().map(|job| job.conclusion.unwrap_or(RunConclusion::Undecided)).max();
    Some(match worst {
        None if run.conclusion != Some(RunConclusion::Cancelled) => {
            CellConclusion::NoSuchJob(name.clone())
        }
        worst => CellConclusion::Ended(unless_a_job_failed(worst.or(run.conclusion), named)),
    })
}

/// A failure outranks the siblings that `fail-fast` has cancelled because of it.
fn unless_a_job_failed<'a>(
    conclusion: Option<RunConclusion>,
    jobs: impl IntoIterator<Item = &'a RunJob>,
) -> Option<RunConclusion> {
    let has_failed = jobs.into_iter().any(|job| job.conclusion == Some(RunConclusion::Failure));
    if has_failed && conclusion == Some(RunConclusion::Cancelled) {
        return Some(RunConclusion::Failure);
    }
    conclusion
}

/// `run_jobs` is read only if the cell has not succeeded.
pub fn workflow_end(
    cell: &JobCell,
    run: &WorkflowRun,
    succeeded: bool,
    run_jobs: &[RunJob],
) -> WorkflowEnd {
    let mut end = WorkflowEnd { succeeded, is_rerun: run.attempt() > 1, ..WorkflowEnd::default() };
    if succeeded {
        return end;
    }
    for job in jobs_of(cell, run_jobs) {
        match job.conclusion {
            Some(RunConclusion::Success) => continue,
            Some(RunConclusion::Failure) => end.failed_jobs.push(job.name.clone()),
            _ => end.not_run.push(job.name.clone()),
        }
        for step in
            job.steps.iter().skip_while(|step| step.conclusion != Some(RunConclusion::Failure))
        {
            match step.conclusion {
                Some(RunConclusion::Success) => {}
                Some(RunConclusion::Failure) => end.failed_steps.push(step.name.clone()),
                _ => end.not_run.push(step.name.clone()),
            }
        }
    }
    end
}

pub fn jobs_of<'a>(cell: &JobCell, run_jobs: &'a [RunJob]) -> Vec<&'a RunJob> {
    let is_named = |job: &RunJob, name: &str| {
        let rest = job.name.strip_prefix(name);
        rest.is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(" (") || rest.starts_with(" / ")
        })
    };
    run_jobs
        .iter()
        .filter(|job| cell.judging.workflow_job.as_ref().is_none_or(|name| is_named(job, name)))
        .collect()
}
