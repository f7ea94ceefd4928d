//! The report on one job, whatever its kind.

mod build_error;
pub mod local;
mod point;
pub(super) mod problem;
mod quoting;
pub mod steps;

use quoting::fitted;

use self::quoting::quoted;
use super::{
    ReportContext, bench,
    markdown::{BoundedDocument, clip, clip_start, details, fenced, one_line, without_escapes},
    tests,
};
use crate::{
    check_run::FileAnnotation,
    judge::{CheckOutcome, JobProblem, OutcomeDetail, ProblemCause},
};

/// One plain line.
pub fn headline(outcome: &CheckOutcome, context: &ReportContext) -> String {
    match (leading_problem(outcome), detail_headline(&outcome.detail, context)) {
        (Some(problem), _) if problem.base_fails_too => {
            let target = context.target.as_ref().map_or("the target", |branch| branch.as_str());
            format!("{}; {} does not build either", problem::headline(problem), one_line(target))
        }
        (Some(problem), _) => problem::headline(problem),
        (None, headline) => headline.unwrap_or_else(|| "No result".into()),
    }
}

/// What follows the headline, in at most `budget` bytes.
pub fn markdown(outcome: &CheckOutcome, context: &ReportContext, budget: usize) -> String {
    let problem = outcome.problem.as_ref().map_or_else(String::new, |problem| {
        let share = if outcome.detail == OutcomeDetail::Nothing { budget } else { budget / 3 };
        problem::markdown(problem, share)
    });
    let summary = outcome.summary.as_ref().map_or_else(String::new, |text| {
        let fold = |text: &str| details("The job's summary", &fenced(text));
        fitted(budget / 4, |limit| format!("\n{}", fold(&clip(text, limit))))
    });
    let left = budget.saturating_sub(problem.len() + summary.len() + 1);
    let detail = match &outcome.detail {
        OutcomeDetail::Success => String::new(),
        OutcomeDetail::Nothing => repeat(outcome, context),
        OutcomeDetail::Tests(diff) => tests::markdown(diff, context, left),
        OutcomeDetail::Benchmarks(comparison) => bench::markdown(comparison, left),
        OutcomeDetail::Point(point) => point::markdown(point, left),
    };
    let gap = if problem.is_empty() || detail.is_empty() { "" } else { "\n" };
    let blocks = match leading_problem(outcome) {
        Some(_) => [&problem, gap, &detail, &summary],
        None => [&detail, gap, &problem, &summary],
    };
    let mut document = BoundedDocument::new(budget);
    for block in blocks {
        document.push(block);
    }
    document.finish()
}

/// The whole report, headline first.
pub fn terminal(outcome: &CheckOutcome, context: &ReportContext) -> String {
    let detail = match &outcome.detail {
        OutcomeDetail::Nothing => String::new(),
        OutcomeDetail::Success => headline(outcome, context),
        OutcomeDetail::Tests(diff) => tests::terminal(diff, context),
        // The rounds before a crash may pass, and the check does not.
        OutcomeDetail::Benchmarks(comparison) if outcome.verdict != comparison.verdict() => {
            bench::terminal_body(comparison)
        }
        OutcomeDetail::Benchmarks(comparison) => bench::terminal(comparison),
        OutcomeDetail::Point(point) => point::terminal(point),
    };
    let problem = outcome.problem.as_ref().map_or_else(String::new, problem::terminal);
    let summary = outcome.summary.as_ref();
    let summary =
        summary.map_or_else(String::new, |text| format!("The job's summary:\n{}", quoted(text)));
    let blocks = match leading_problem(outcome) {
        Some(_) => [problem, detail, summary],
        None => [detail, problem, summary],
    };
    let blocks: Vec<&str> =
        blocks.iter().map(|it| it.trim_end()).filter(|it| !it.is_empty()).collect();
    blocks.join("\n\n") + "\n"
}

pub fn annotations(outcome: &CheckOutcome) -> Vec<FileAnnotation> {
    if let OutcomeDetail::Tests(diff) = &outcome.detail {
        return tests::annotations(diff);
    }
    let error = outcome.problem.as_ref().and_then(|problem| problem.first_error.as_deref());
    Vec::from_iter(error.and_then(build_error::annotation))
}

/// A test report says itself that a run is incomplete, so there a step's problem is only detail.
fn leading_problem(outcome: &CheckOutcome) -> Option<&JobProblem> {
    let is_tests = matches!(outcome.detail, OutcomeDetail::Tests(_));
    outcome.problem.as_ref().filter(|problem| {
        !is_tests
            || matches!(
                problem.cause,
                ProblemCause::FailedConclusion | ProblemCause::AbsentReport(_)
            )
    })
}

fn detail_headline(detail: &OutcomeDetail, context: &ReportContext) -> Option<String> {
    match detail {
        OutcomeDetail::Nothing => None,
        OutcomeDetail::Success => Some("Passed".into()),
        OutcomeDetail::Tests(diff) => Some(tests::headline(diff, context)),
        OutcomeDetail::Benchmarks(comparison) => Some(bench::headline(comparison)),
        OutcomeDetail::Point(point) => Some(point::headline(point)),
    }
}

/// Worth offering only where one of the check's own scripts went wrong.
fn repeat(outcome: &CheckOutcome, context: &ReportContext) -> String {
    let is_script =
        outcome.problem.as_ref().is_some_and(|it| matches!(it.cause, ProblemCause::Ended(_)));
    if !is_script {
        return String::new();
    }
    context.repeat_block(outcome.verdict).unwrap_or_default()
}
