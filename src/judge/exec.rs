//! Judging what `exec` saved. The server's own job says how; the result only says what happened.

use super::{
    SourceLine, benchmarks, build_failure,
    outcome::{CheckOutcome, JobProblem, OutcomeDetail, OutcomeWithEvidence, PriorEvidence},
    result::{SavedResult, read_result, script_failed},
    saved::bad_end,
    tests,
};
use crate::{
    model::{CheckKind, JobFiles, Side, Verdict},
    protocol::{ExecJob, ExecResult},
};

pub fn exec_result(
    job: &ExecJob,
    files: &dyn JobFiles,
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    let result = match read_result(job, files) {
        Ok(result) => result,
        Err(problem) => return CheckOutcome::from(problem).into(),
    };
    let saved = SavedResult { job, result: &result, files };
    let judged = match &job.judge {
        CheckKind::Plain => plain(&saved),
        CheckKind::Tests { reports, rules } => {
            tests::judge(&saved, reports.of_head(), rules, prior)
        }
        CheckKind::Benchmark { reports, rules } => {
            benchmarks::judge(&saved, reports.of_head(), rules, prior)
        }
    };
    let mut judged = judged.unwrap_or_else(|problem| CheckOutcome::from(problem).into());
    if job.judge != CheckKind::Plain
        && let Some(outcome) = build_failure::judge(&saved, &judged.outcome)
    {
        judged = outcome.into();
    }
    if let Some(problem) = &mut judged.outcome.problem {
        place_in_repository(problem, &result);
    }
    OutcomeWithEvidence { machine: Some(result.machine), ..judged }
}

/// Only the runner knows which of the head's files a compiler's path stands for.
fn place_in_repository(problem: &mut JobProblem, result: &ExecResult) {
    let Some(error) = &mut problem.first_error else { return };
    let Some(printed) = error.place.take() else { return };
    if problem.step.is_some_and(|step| step.side == Side::Head)
        && let Some(path) = result.sources.get(&printed.path)
    {
        error.place = Some(SourceLine { path: path.clone(), ..printed });
    }
}

fn plain(saved: &SavedResult<'_>) -> Result<OutcomeWithEvidence, JobProblem> {
    let Some(step) = saved.first_failure() else {
        saved.first_round(Side::Head)?;
        return Ok(CheckOutcome::new(Verdict::Pass, OutcomeDetail::Success).into());
    };
    let verdict = if script_failed(step) { Verdict::Fail } else { Verdict::Unknown };
    Ok(CheckOutcome { verdict, ..bad_end(saved.files, step).into() }.into())
}
