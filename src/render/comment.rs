//! The one comment on a pull request. It leads with what the author must act on.

use std::cmp::Reverse;

use super::{
    check::{
        ChangeReport, policy_edit,
        rollup::{cells_table, tally},
        status,
    },
    markdown::{BoundedDocument, GITHUB_LIMIT, code, join, prose},
    outcome,
};
use crate::{
    change::JobCellIndex,
    job::{AbortReason, CellResult},
    plan::{CellState, CellStatus, HoldReason, RollupReason},
};

/// Finds the comment again, together with its author.
pub const MARKER: &str = "<!-- proofgate:report -->";

/// Cells beyond these get only their line in the table.
const MAX_SECTIONS: usize = 12;
const TABLE_BUDGET: usize = 10_000;
const POLICY_BUDGET: usize = 4_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReportComment {
    pub body: String,
    /// Whether it is worth a notification. A comment that exists is kept current either way.
    pub is_news: bool,
}

pub fn comment(report: &ChangeReport<'_>) -> ReportComment {
    let mut cells: Vec<&CellStatus> = report.plan.cells.iter().collect();
    cells.sort_by_key(|cell| Reverse((cell.check_run_state().severity(), cell.is_required)));
    let (mut sections, mut others): (Vec<&CellStatus>, Vec<&CellStatus>) =
        cells.iter().partition(|cell| deserves_section(cell));
    others.extend(sections.drain(sections.len().min(MAX_SECTIONS)..));

    let notices = notices(report);
    let is_news = !notices.is_empty() || !sections.is_empty();
    let lead =
        join(&[[format!("{MARKER}\n{}", heading(report, &cells))].as_slice(), &notices].concat());
    let tail = join(&[cells_table(report, others, TABLE_BUDGET), stale(report)]);

    let mut middle =
        BoundedDocument::new(GITHUB_LIMIT.saturating_sub(lead.len() + tail.len() + 10));
    for (index, cell) in sections.iter().enumerate() {
        // What a short section leaves over goes to those after it.
        middle.push(&section(report, cell, middle.left() / (sections.len() - index)));
    }
    ReportComment { body: join(&[lead, middle.finish(), tail]), is_news }
}

fn deserves_section(cell: &CellStatus) -> bool {
    match &cell.state {
        _ if cell.overridden.is_some() => true,
        CellState::Ended(CellResult::Judged(summary)) => summary.is_noteworthy || cell.is_requested,
        CellState::Ended(CellResult::Aborted(reason)) => !matches!(
            reason,
            AbortReason::Obsolete | AbortReason::Command { .. } | AbortReason::CancelledInActions
        ),
        CellState::Held(HoldReason::NoBase) => true,
        CellState::Held(HoldReason::ForksRefused) => cell.is_required,
        _ => false,
    }
}

fn heading(report: &ChangeReport<'_>, cells: &[&CellStatus]) -> String {
    let head = code(report.change.revision.head.short());
    match &report.plan.rollup {
        Some(rollup)
            if cells.is_empty() || matches!(rollup.reason, RollupReason::HarmfulEdit(_)) =>
        {
            format!(
                "### {} Proofgate on {head}: see the {} check",
                status::icon(rollup.state),
                code(&rollup.name)
            )
        }
        Some(rollup) => {
            format!("### {} Proofgate on {head}: {}", status::icon(rollup.state), tally(cells))
        }
        None => format!("### Proofgate on {head}: the target has no policy"),
    }
}

fn notices(report: &ChangeReport<'_>) -> Vec<String> {
    let mut notices = Vec::new();
    if report.plan.cells.iter().any(|cell| cell.state == CellState::Held(HoldReason::Approval)) {
        notices.push(status::approval(&report.change.revision.head));
    }
    if let Some(edit) = report.policy_edit().filter(|edit| edit.blocks()) {
        notices.push(policy_edit::harm(edit, POLICY_BUDGET));
    }
    if let Some(RollupReason::Overridden(granted)) =
        report.plan.rollup.as_ref().map(|rollup| &rollup.reason)
    {
        notices.push(status::override_note(granted));
    }
    notices
}

fn section(report: &ChangeReport<'_>, cell: &CellStatus, budget: usize) -> String {
    let optional = if cell.is_required { "" } else { " (optional)" };
    let line = prose(&status::line(report, cell));
    let title = format!(
        "#### {} {}{optional}: {line}",
        status::icon(cell.check_run_state()),
        code(&cell.name)
    );
    let note = cell.overridden.as_ref().map_or_else(String::new, status::override_note);
    let links = report.job_of(cell).map_or_else(Vec::new, |job| report.links.of(job));
    let mut blocks = vec![title, note, links.join(" · ")];
    blocks.insert(2, status::body(report, cell, budget.saturating_sub(join(&blocks).len() + 4)));
    join(&blocks) + "\n"
}

fn stale(report: &ChangeReport<'_>) -> String {
    let line = |at: JobCellIndex| {
        let job = &report.change.jobs[at.job];
        let headline = outcome::headline(report.outcomes.get(&at)?, &report.context(at));
        let name = code(&report.change.cell(at).name);
        let head = code(job.head.short());
        let text = format!("- {name}, stale, from {head}: {}", prose(&headline));
        Some([[text].as_slice(), &report.links.of(job)].concat().join(" · ") + "\n")
    };
    report.plan.stale_results.iter().copied().filter_map(line).collect()
}
