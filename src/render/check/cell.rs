//! The check run of one cell.

use super::{ChangeReport, SUMMARY_BUDGET, status};
use crate::{
    change::HoldReason,
    check_run::{CheckButton, CheckRunContent},
    job::{Job, JobWork},
    plan::{CellState, CellStatus},
    render::{
        gate,
        markdown::{code, details, join, prose},
        outcome,
    },
};

pub fn view(report: &ChangeReport<'_>, row: &CellStatus) -> CheckRunContent {
    let job = row.part.map(|at| &report.change.jobs[at.job]);
    let title = status::line(report, row);
    let note = row.overridden.as_ref().map_or_else(String::new, status::override_note);
    let commits = job.map_or_else(String::new, |job| tested(report, job));
    // The evidence for a skip opens with the same line.
    let lead = if row.status == CellState::OutOfScope {
        String::new()
    } else {
        format!("**{}**", prose(&title))
    };
    let mut blocks = vec![lead, note, commits, scope(report, row)];
    blocks.insert(2, status::body(report, row, SUMMARY_BUDGET.saturating_sub(join(&blocks).len())));
    let found = row.part.and_then(|at| report.outcomes.get(&at));
    CheckRunContent {
        details_url: job.and_then(|job| report.links.full_report(job).or(report.links.run(job))),
        annotations: found.map(outcome::annotations).unwrap_or_default(),
        buttons: buttons(row),
        ..CheckRunContent::new(&row.name, row.state(), title, join(&blocks))
    }
}

/// Which commits the job tests, with its links.
fn tested(report: &ChangeReport<'_>, job: &Job) -> String {
    let head = code(job.head.short());
    let commits = match &job.dispatch.payload {
        JobWork::Workflow { .. } => format!("Workflow {} for {head}", code(&job.dispatch.workflow)),
        JobWork::Exec { job: sent, .. } => {
            match sent.base.as_ref().map(|base| code(base.short())) {
                None => format!("Commit {head}"),
                Some(base) if sent.head != job.head => format!(
                    "GitHub's merge preview {} of {head}, against the target at {base}",
                    code(sent.head.short()),
                ),
                Some(base) if sent.pr.is_some() => {
                    format!("The head {head}, against the merge base {base}")
                }
                Some(base) => format!("Commit {head}, against {base}"),
            }
        }
    };
    let parts: Vec<String> = [commits].into_iter().chain(report.links.of(job)).collect();
    parts.join(" · ") + "\n"
}

fn scope(report: &ChangeReport<'_>, row: &CellStatus) -> String {
    let (Some(decision), Some(trigger)) =
        (report.change.revision.decision(), report.change.trigger())
    else {
        return String::new();
    };
    let evidence = || gate::evidence(decision, &row.slot.check, &trigger);
    match row.status {
        CellState::OutOfScope => evidence(),
        _ if row.requested => "It was asked for, so it runs whatever the paths.\n".into(),
        CellState::StillRed | CellState::AwaitsEarlierPush => {
            details("Why it is out of scope", &evidence())
        }
        _ if row.is_resumed => format!(
            "It runs whatever the paths, because {} left it without a result that holds.\n",
            code(status::earlier_commit(row)),
        ),
        _ => details("Why it is in scope", &evidence()),
    }
}

fn buttons(row: &CellStatus) -> Vec<CheckButton> {
    match &row.status {
        _ if row.overridden.is_some() => Vec::new(),
        CellState::Held(HoldReason::Approval) => vec![CheckButton::Approve],
        CellState::Held(HoldReason::ForksRefused) | CellState::Blocked { .. } => Vec::new(),
        CellState::OutOfScope => vec![CheckButton::Rerun],
        status if status.is_regression() && row.default_inputs && !row.slot.own_policy => {
            vec![CheckButton::Accept, CheckButton::Rerun]
        }
        status if status.is_removal() && row.default_inputs && !row.slot.own_policy => {
            vec![CheckButton::AcceptRemoval, CheckButton::Rerun]
        }
        status if status.state().is_red() => vec![CheckButton::Rerun],
        _ => Vec::new(),
    }
}
