//! The check run of one cell.

use super::{ChangeReport, SUMMARY_BUDGET, parts, reuse, status};
use crate::{
    check_run::{CheckButton, CheckRunContent},
    job::Job,
    judge::{CheckOutcome, OutcomeDetail},
    plan::{CellState, CellStatus, HoldReason},
    render::{
        gate,
        markdown::{code, details, join, prose},
        outcome,
    },
    testdiff::TestChangeStatus,
};

pub fn check_run(report: &ChangeReport<'_>, cell: &CellStatus) -> CheckRunContent {
    let job = report.job_of(cell);
    let title = status::line(report, cell);
    let note = cell.overridden.as_ref().map_or_else(String::new, status::override_note);
    let commits = job.map_or_else(String::new, |job| tested(report, job));
    let reused = job.map_or_else(String::new, |job| reuse::note(job, Some(report.links)));
    // The evidence for a skip opens with the same line.
    let lead = if cell.state == CellState::OutOfScope {
        String::new()
    } else {
        format!("**{}**", prose(&title))
    };
    let found = cell.job.and_then(|at| report.outcomes.get(&at));
    let narrowed =
        job.zip(found).map_or_else(String::new, |(job, found)| checkout_note(job, found));
    let mut blocks = vec![
        lead,
        note,
        reused,
        narrowed,
        commits,
        parts::links(report, cell),
        scope(report, cell),
    ];
    blocks
        .insert(2, status::body(report, cell, SUMMARY_BUDGET.saturating_sub(join(&blocks).len())));
    CheckRunContent {
        details_url: job.and_then(|job| report.links.full_report(job).or(report.links.run(job))),
        annotations: found.map(outcome::annotations).unwrap_or_default(),
        buttons: buttons(cell),
        ..CheckRunContent::new(&cell.name, cell.shown_state(), title, join(&blocks))
    }
}

/// A test that lacks a file fails on both sides, and would be excused for good without a word.
fn checkout_note(job: &Job, outcome: &CheckOutcome) -> String {
    let OutcomeDetail::Tests(diff) = &outcome.detail else { return String::new() };
    let has_checkout = job.spec.scripts().is_some_and(|spec| !spec.scripts.checkout.is_empty());
    if !has_checkout || diff.with_status(TestChangeStatus::Preexisting).next().is_none() {
        return String::new();
    }
    "Both sides had only the files in the check's `checkout`. A test that needs another fails on both.\n".into()
}

/// Which commits the job tests, with its links.
fn tested(report: &ChangeReport<'_>, job: &Job) -> String {
    let head = code(job.head.short());
    let commits = match job.spec.scripts() {
        None => format!("Workflow {} for {head}", code(&job.spec.workflow)),
        Some(spec) => match spec.base.as_ref().map(|base| code(base.short())) {
            None => format!("Commit {head}"),
            Some(base) if spec.head != job.head => format!(
                "GitHub's merge preview {} of {head}, against the target at {base}",
                code(spec.head.short()),
            ),
            Some(base) if let Some(target) = &spec.merge_into => format!(
                "The head {head}, merged on the runner into the target at {}; failing that, against \
                 the merge base {base}",
                code(target.short()),
            ),
            Some(base) if spec.pull_request.is_some() => {
                format!("The head {head}, against the merge base {base}")
            }
            Some(base) => format!("Commit {head}, against {base}"),
        },
    };
    let parts: Vec<String> = [commits].into_iter().chain(report.links.of(job)).collect();
    parts.join(" · ") + "\n"
}

pub fn scope(report: &ChangeReport<'_>, cell: &CellStatus) -> String {
    let (Some(decision), Some(trigger)) =
        (report.change.revision.decision(), report.change.trigger())
    else {
        return String::new();
    };
    let evidence = || gate::evidence(decision, &cell.key.check, &trigger);
    match cell.state {
        CellState::OutOfScope => evidence(),
        _ if cell.is_requested => "It was asked for, so it runs whatever the paths.\n".into(),
        CellState::StillRed | CellState::AwaitsEarlierPush => {
            details("Why it is out of scope", &evidence())
        }
        _ if cell.is_needed => {
            "It runs whatever the paths, because another check needs its outputs.\n".into()
        }
        _ if cell.is_resumed => format!(
            "It runs whatever the paths, because {} left it without a result that holds.\n",
            code(status::earlier_commit(cell)),
        ),
        _ => details("Why it is in scope", &evidence()),
    }
}

pub fn buttons(cell: &CellStatus) -> Vec<CheckButton> {
    match &cell.state {
        _ if cell.overridden.is_some() => Vec::new(),
        CellState::Held(HoldReason::Approval) => vec![CheckButton::Approve],
        CellState::Held(HoldReason::ForksRefused) | CellState::Blocked { .. } => Vec::new(),
        CellState::OutOfScope => vec![CheckButton::Rerun],
        _ if cell.is_reused => vec![CheckButton::Rerun],
        state if state.is_regression() && cell.may_be_overridden() => {
            vec![CheckButton::Accept, CheckButton::Rerun]
        }
        state if state.is_removal() && cell.may_be_overridden() => {
            vec![CheckButton::AcceptRemoval, CheckButton::Rerun]
        }
        state if state.check_run_state().is_red() => vec![CheckButton::Rerun],
        _ => Vec::new(),
    }
}
