//! The report on one job, whatever its kind.

pub mod local;
mod point;
pub mod steps;
pub(super) mod trouble;

use super::{
    ReportContext, bench,
    markdown::{BoundedDocument, clip, clip_start, details, fenced, one_line, without_escapes},
    tests,
};
use crate::{
    check_run::FileAnnotation,
    judge::{CheckOutcome, JobProblem, OutcomeDetail, ProblemCause},
};

/// Room for the fence, the fold and the escapes around a quotation.
const QUOTATION_OVERHEAD: usize = 100;

/// One plain line.
pub fn headline(outcome: &CheckOutcome, context: &ReportContext) -> String {
    match (leading_trouble(outcome), finding_headline(&outcome.finding, context)) {
        (Some(trouble), _) => trouble::headline(trouble),
        (None, headline) => headline.unwrap_or_else(|| "No result".into()),
    }
}

/// What follows the headline, in at most `budget` bytes.
pub fn markdown(outcome: &CheckOutcome, context: &ReportContext, budget: usize) -> String {
    let trouble = outcome.trouble.as_ref().map_or_else(String::new, |trouble| {
        let share = if outcome.finding == OutcomeDetail::Nothing { budget } else { budget / 3 };
        trouble::markdown(trouble, share)
    });
    let summary = outcome.summary.as_ref().map_or_else(String::new, |text| {
        let fold = |text: &str| details("The job's summary", &fenced(text));
        fitted(budget / 4, |limit| format!("\n{}", fold(&clip(text, limit))))
    });
    let left = budget.saturating_sub(trouble.len() + summary.len() + 1);
    let finding = match &outcome.finding {
        OutcomeDetail::Success => String::new(),
        OutcomeDetail::Nothing => repeat(outcome, context),
        OutcomeDetail::Tests(diff) => tests::markdown(diff, context, left),
        OutcomeDetail::Benchmarks(comparison) => bench::markdown(comparison, left),
        OutcomeDetail::Point(point) => point::markdown(point, left),
    };
    let gap = if trouble.is_empty() || finding.is_empty() { "" } else { "\n" };
    let blocks = match leading_trouble(outcome) {
        Some(_) => [&trouble, gap, &finding, &summary],
        None => [&finding, gap, &trouble, &summary],
    };
    let mut document = BoundedDocument::new(budget);
    for block in blocks {
        document.push(block);
    }
    document.finish()
}

/// The whole report, headline first.
pub fn terminal(outcome: &CheckOutcome, context: &ReportContext) -> String {
    let finding = match &outcome.finding {
        OutcomeDetail::Nothing => String::new(),
        OutcomeDetail::Success => headline(outcome, context),
        OutcomeDetail::Tests(diff) => tests::terminal(diff, context),
        OutcomeDetail::Benchmarks(comparison) => bench::terminal(comparison),
        OutcomeDetail::Point(point) => point::terminal(point),
    };
    let trouble = outcome.trouble.as_ref().map_or_else(String::new, trouble::terminal);
    let summary = outcome.summary.as_ref();
    let summary =
        summary.map_or_else(String::new, |text| format!("The job's summary:\n{}", quoted(text)));
    let blocks = match leading_trouble(outcome) {
        Some(_) => [trouble, finding, summary],
        None => [finding, trouble, summary],
    };
    let blocks: Vec<&str> =
        blocks.iter().map(|it| it.trim_end()).filter(|it| !it.is_empty()).collect();
    blocks.join("\n\n") + "\n"
}

pub fn annotations(outcome: &CheckOutcome) -> Vec<FileAnnotation> {
    match &outcome.finding {
        OutcomeDetail::Tests(diff) => tests::annotations(diff),
        _ => Vec::new(),
    }
}

/// A test report says itself that a run is incomplete, so there a step's trouble is only detail.
fn leading_trouble(outcome: &CheckOutcome) -> Option<&JobProblem> {
    let is_tests = matches!(outcome.finding, OutcomeDetail::Tests(_));
    outcome.trouble.as_ref().filter(|trouble| {
        !is_tests
            || matches!(
                trouble.cause,
                ProblemCause::FailedConclusion
                    | ProblemCause::MissingReport(_)
                    | ProblemCause::AbsentReport(_)
            )
    })
}

fn finding_headline(finding: &OutcomeDetail, context: &ReportContext) -> Option<String> {
    match finding {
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
        outcome.trouble.as_ref().is_some_and(|it| matches!(it.cause, ProblemCause::Ended(_)));
    context.repeat_block(outcome.verdict).filter(|_| is_script).unwrap_or_default()
}

/// The longest form of a block that fits, given a way to write it with a limit on its quotation.
fn fitted(budget: usize, block: impl Fn(usize) -> String) -> String {
    let first = budget.checked_sub(QUOTATION_OVERHEAD);
    let limits = std::iter::successors(first, |limit| Some(limit / 2).filter(|&half| half >= 20));
    limits.map(block).find(|text| text.len() <= budget).unwrap_or_default()
}

/// The end of a log, in a fence.
fn fenced_end(log: &str, budget: usize) -> String {
    fitted(budget, |limit| fenced(&clip_start(log, limit)))
}

/// Other people's lines for a terminal: set off, and with nothing that moves its cursor.
fn quoted(text: &str) -> String {
    without_escapes(text).lines().map(|line| format!("  │ {}\n", one_line(line))).collect()
}
