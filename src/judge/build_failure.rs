//! A head that does not build. It leaves no report to judge, and fails whatever the base does.

use super::{
    CheckOutcome, JobProblem, OutcomeDetail, ProblemCause, result::SavedResult, saved::bad_end,
};
use crate::{
    model::{Side, Verdict},
    protocol::{StepEnd, StepPhase},
    testdiff::{IncompleteReason, TestRunSummary},
};

/// Whether a compiler's error in a run's log would explain what its reports lack. Commands such as
/// `ninja check` and `cargo test` build before they test.
pub fn may_not_have_built(run: &TestRunSummary) -> bool {
    match run.gap {
        Some(IncompleteReason::BuildFailed) => true,
        None | Some(IncompleteReason::Cut | IncompleteReason::StoppedEarly) => false,
        Some(_) => run.failed == 0,
    }
}

/// The outcome of a test or benchmark job in place of `by_reports`, if its head does not build.
pub(super) fn judge(saved: &SavedResult<'_>, by_reports: &CheckOutcome) -> Option<CheckOutcome> {
    let mut head_run = None;
    let mut base_run = None;
    if let OutcomeDetail::Tests(diff) = &by_reports.detail {
        head_run = Some(&diff.head);
        base_run = diff.base.as_ref();
    }
    let mut problem = failure_of(saved, Side::Head, head_run)?;
    problem.base_fails_too = failure_of(saved, Side::Base, base_run).is_some();
    Some(CheckOutcome { verdict: Verdict::Fail, ..problem.into() })
}

/// A build that was killed or timed out says nothing of the code.
fn failure_of(
    saved: &SavedResult<'_>,
    side: Side,
    tests: Option<&TestRunSummary>,
) -> Option<JobProblem> {
    if let Err(problem) = saved.first_run(side) {
        let is_build = problem.step.is_some_and(|step| step.phase == StepPhase::Build);
        let has_exited = matches!(problem.cause, ProblemCause::Ended(StepEnd::Exit(_)));
        return (is_build && has_exited).then_some(problem);
    }
    if !tests.is_none_or(may_not_have_built) {
        return None;
    }
    let first_round = saved.rounds(side).into_iter().next()?;
    let failed = first_round.into_iter().filter(|step| !step.end.is_success());
    failed.map(|step| bad_end(saved.files, step)).find(|problem| problem.first_error.is_some())
}
