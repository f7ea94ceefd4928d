//! Judging what `exec` saved. The server's own job says how; the result only says what happened.

use super::{
    SourceLine, benchmarks, build_failure,
    outcome::JobSequel,
    outcome::ProblemCause,
    outcome::StepRef,
    outcome::{CheckOutcome, JobProblem, OutcomeDetail, OutcomeWithEvidence, PriorEvidence},
    parts,
    result::{SavedResult, read_result, script_failed},
    saved::bad_end,
    tests,
};
use crate::{
    model::{ArtifactId, CheckKind, JobFiles, Side, Verdict},
    protocol::{ExecJob, ExecResult, StepPhase},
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
    let is_handed = |id: &ArtifactId| job.handed.iter().any(|handed| handed.artifact == Some(*id));
    if let Some(artifact) = result.missing_outputs.filter(is_handed) {
        return JobSequel::BuildAgain(artifact).into();
    }
    let saved = SavedResult { job, result: &result, files, shard: None };
    let judged = match &job.judge {
        CheckKind::Plain => plain(&saved),
        CheckKind::Tests { reports, .. } if let Some(part) = &job.part => {
            Ok(parts::judge_alone(&saved, part, reports.of_head()))
        }
        CheckKind::Tests { reports, rules } => {
            tests::judge(&saved, reports.of_head(), rules, prior)
        }
        CheckKind::Benchmark { reports, rules } => {
            benchmarks::judge(&saved, reports.of_head(), rules, prior)
        }
    };
    let mut judged = judged.unwrap_or_else(|problem| CheckOutcome::from(problem).into());
    if job.judge != CheckKind::Plain
        && judged.sequel == JobSequel::None
        && let Some(outcome) = build_failure::judge(&saved, &judged.outcome)
    {
        judged = outcome.into();
    }
    if let Some(problem) = &mut judged.outcome.problem {
        place_in_repository(problem, &result);
    }
    let is_unmerged = job.merge_into.is_some() && result.merge.is_none();
    OutcomeWithEvidence { machine: Some(result.machine), is_unmerged, ..judged }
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
    let is_for_base = saved.job.part.as_ref().is_some_and(|part| part.head.is_empty());
    let side = if is_for_base { Side::Base } else { Side::Head };
    if let Some(step) = saved.first_failure() {
        // A base that does not build says nothing against the change.
        let verdict =
            if script_failed(step) && !is_for_base { Verdict::Fail } else { Verdict::Unknown };
        return Ok(CheckOutcome { verdict, ..bad_end(saved.files, step).into() }.into());
    }
    saved.first_round(side)?;
    let mut passed =
        OutcomeWithEvidence::from(CheckOutcome::new(Verdict::Pass, OutcomeDetail::Success));
    if !saved.job.scripts.outputs.is_empty() {
        let step = Some(StepRef { side, phase: StepPhase::Outputs });
        let packed = saved
            .result
            .outputs
            .clone()
            .ok_or(JobProblem { step, ..ProblemCause::NotRun.into() })?;
        passed.sequel = JobSequel::HandOn(packed);
    }
    Ok(passed)
}
