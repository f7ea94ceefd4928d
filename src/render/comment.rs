//! The one comment on a pull request. It leads with what the author must act on.

use std::cmp::Reverse;

use super::{
    check::{ChangeReport, cells, cells::tally, policy_edit, status},
    markdown::{GITHUB_LIMIT, code, join, prose},
    outcome,
};
use crate::{
    change::JobCellIndex,
    job::{AbortReason, CellResult},
    model::Digest,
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
    /// For the progress of many cells. While this stays the same, the comment on GitHub may lag.
    pub milestone: Option<Digest>,
}

pub fn comment(report: &ChangeReport<'_>) -> ReportComment {
    let mut all: Vec<&CellStatus> = report.plan.cells.iter().collect();
    all.sort_by_key(|cell| Reverse((cell.check_run_state().severity(), cell.is_required)));
    let (noteworthy, mut others): (Vec<&CellStatus>, Vec<&CellStatus>) =
        all.iter().partition(|cell| deserves_section(cell));
    let mut sections = cells::by_result(report, noteworthy);
    others.extend(sections.drain(sections.len().min(MAX_SECTIONS)..).flatten());
    let notices = notices(report);
    let is_news = !notices.is_empty() || !sections.is_empty();
    let lead =
        join(&[[format!("{MARKER}\n{}", heading(report, &all))].as_slice(), &notices].concat());
    let tail =
        join(&[cells::table(report, cells::by_check_run(others), TABLE_BUDGET), stale(report)]);
    let middle = cells::sections(
        report,
        &sections,
        GITHUB_LIMIT.saturating_sub(lead.len() + tail.len() + 10),
    );
    // A required check's conclusion is worth an edit, though optional ones go on.
    let conclusion = report.plan.rollup.as_ref().map(|it| (it.state.is_green(), it.state.is_red()));
    let milestone = cells::milestone(report, all).map(|it| Digest::of(&(it, is_news, conclusion)));
    ReportComment { body: join(&[lead, middle, tail]), is_news, milestone }
}
fn deserves_section(cell: &CellStatus) -> bool {
    match &cell.state {
        _ if cell.overridden.is_some() => true,
        CellState::Ended(CellResult::Judged(summary)) => {
            summary.is_noteworthy || (cell.is_requested && cell.shared_name.is_none())
        }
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
            let is_overridden = matches!(rollup.reason, RollupReason::Overridden(_));
            let lead = if is_overridden { "overridden; " } else { "" };
            format!(
                "### {} Proofgate on {head}: {lead}{}",
                status::icon(rollup.state),
                summary(cells)
            )
        }
        None => format!("### Proofgate on {head}: the target has no policy"),
    }
}

/// The heading's icon is that of the required checks, so optional ones that differ are told apart.
fn summary(cells: &[&CellStatus]) -> String {
    let (required, optional): (Vec<&CellStatus>, Vec<_>) =
        cells.iter().partition(|it| it.is_required);
    if optional.iter().all(|cell| cell.check_run_state().is_green()) {
        return tally(cells);
    }
    let required = if required.is_empty() { "nothing required".into() } else { tally(&required) };
    format!("{required}; optional: {}", tally(&optional))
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
