//! The check run that stands for all required ones.

use std::cmp::Reverse;

use super::{ChangeReport, SUMMARY_BUDGET, policy_edit, status};
use crate::{
    check_run::{CheckButton, CheckConclusion, CheckRunContent, CheckRunState},
    model::POLICY_PATH,
    plan::{CellState, CellStatus, HoldReason, RollupReason, RollupStatus},
    render::{
        diagnostics, gate,
        markdown::{BoundedDocument, cell_code, clip, code, count, fenced, join, prose},
    },
};

pub fn check_run(report: &ChangeReport<'_>, rollup: &RollupStatus) -> CheckRunContent {
    let (title, summary, buttons) = match &rollup.reason {
        RollupReason::Deciding => (
            "Working out which checks are in scope".into(),
            "Reading the change set. If that fails, every check runs.".into(),
            Vec::new(),
        ),
        RollupReason::Idle => (
            "Comment /test to run the checks".into(),
            "This pull request has been idle for over a week, so a new policy does not spend \
             runners on it. Push a commit, or have a writer comment `/test`."
                .into(),
            vec![CheckButton::Rerun],
        ),
        RollupReason::InvalidPolicy(errors) => (
            "The policy is invalid".into(),
            join(&[
                format!("{} is invalid, so nothing can be judged.", policy_file(report)),
                diagnostics::markdown(errors, SUMMARY_BUDGET - 1000),
                "An admin can let the fix through with `/override proofgate REASON`.".into(),
            ]),
            Vec::new(),
        ),
        RollupReason::HarmfulEdit(edit) => {
            let summary = join(&[policy_edit::harm(edit, 3000), table(report)]);
            (policy_edit::title(edit), summary, Vec::new())
        }
        RollupReason::UnreadablePolicy { cause } => (
            if rollup.state.is_completed() {
                "Unknown: the policy could not be read".into()
            } else {
                "Waiting to read the policy".into()
            },
            join(&[
                format!("{} could not be read. It is tried again.", policy_file(report)),
                fenced(&clip(cause, 1000)),
            ]),
            Vec::new(),
        ),
        RollupReason::Overridden(granted) => {
            let summary = join(&[status::override_note(granted), table(report)]);
            (format!("Overridden by {}", granted.by), summary, Vec::new())
        }
        RollupReason::Cells => of_cells(report),
    };
    CheckRunContent {
        buttons,
        details_url: report.links.dashboard.clone(),
        ..CheckRunContent::new(&rollup.name, rollup.state, title, summary)
    }
}

/// For a change that cannot be reconciled.
pub fn failed_rollup(name: &str, cause: &str) -> CheckRunContent {
    let title = "Unknown: Proofgate cannot judge this commit".into();
    let summary = join(&[
        "The server keeps failing on this change:".into(),
        fenced(&clip(cause, 1000)),
        "It goes on trying. If what it has stored of the change is damaged, a re-run starts the \
change anew, without its approvals and overrides."
            .into(),
    ]);
    let failure = CheckRunState::Completed(CheckConclusion::Failure);
    CheckRunContent {
        buttons: vec![CheckButton::Rerun],
        ..CheckRunContent::new(name, failure, title, summary)
    }
}

fn policy_file(report: &ChangeReport<'_>) -> String {
    format!("{} on {}", code(POLICY_PATH), code(report.change.revision.target.as_str()))
}

fn of_cells(report: &ChangeReport<'_>) -> (String, String, Vec<CheckButton>) {
    let required: Vec<&CellStatus> =
        report.plan.cells.iter().filter(|cell| cell.is_required).collect();
    let title = match tally(&required) {
        _ if required.iter().all(|cell| cell.state == CellState::OutOfScope) => {
            "No required check is in scope".into()
        }
        tally => format!("Required checks: {tally}"),
    };
    let awaits_approval =
        required.iter().any(|cell| cell.state == CellState::Held(HoldReason::Approval));
    let approval = awaits_approval.then(|| status::approval(&report.change.revision.head));
    let change = report.change.revision.decision().zip(report.change.trigger()).map(
        |(decision, trigger)| {
            let size = match (&decision.doubt, decision.changed_files) {
                (Some(doubt), _) => format!("{}.", prose(&gate::doubt(doubt))),
                (None, files) => format!("{} changed.", count(files.unwrap_or(0), "file")),
            };
            format!(
                "{size} To repeat the decision:\n\n{}",
                fenced(&gate::repeat(decision, &trigger))
            )
        },
    );
    let blocks: Vec<String> = approval.into_iter().chain([table(report)]).chain(change).collect();
    (title, join(&blocks), Vec::from_iter(awaits_approval.then_some(CheckButton::Approve)))
}

/// `1 failed, 2 pending, 3 passed`.
pub fn tally(cells: &[&CellStatus]) -> String {
    let word = |cell: &CellStatus| match cell.check_run_state() {
        _ if cell.overridden.is_some() => "overridden",
        CheckRunState::Queued | CheckRunState::Running => "pending",
        _ if cell.state.is_unknown() => "unknown",
        CheckRunState::Completed(CheckConclusion::Failure) => "failed",
        CheckRunState::Completed(CheckConclusion::TimedOut) => "timed out",
        CheckRunState::Completed(CheckConclusion::Cancelled) => "cancelled",
        CheckRunState::Completed(CheckConclusion::ActionRequired) => "withheld",
        CheckRunState::Completed(CheckConclusion::Success) => "passed",
        CheckRunState::Completed(CheckConclusion::Skipped | CheckConclusion::Neutral) => "skipped",
    };
    let mut counts = indexmap::IndexMap::<_, usize>::new();
    let mut worst_first = cells.to_vec();
    worst_first.sort_by_key(|cell| Reverse(cell.check_run_state().severity()));
    for cell in worst_first {
        *counts.entry(word(cell)).or_default() += 1;
    }
    counts.iter().map(|(word, n)| format!("{n} {word}")).collect::<Vec<_>>().join(", ")
}

fn table(report: &ChangeReport<'_>) -> String {
    cells_table(report, report.plan.cells.iter().collect(), SUMMARY_BUDGET - 5000)
}

/// Worst first. Jobs under way all read alike, so that their progress costs no request here.
pub fn cells_table(
    report: &ChangeReport<'_>,
    mut cells: Vec<&CellStatus>,
    budget: usize,
) -> String {
    if cells.is_empty() {
        return String::new();
    }
    cells.sort_by_key(|cell| Reverse(cell.check_run_state().severity()));
    let mut table = BoundedDocument::new(budget);
    table.push("| | Check | Result |\n|---|---|---|\n");
    let mut fits = |cell: &CellStatus| {
        let is_completed = cell.check_run_state().is_completed();
        let result =
            if is_completed { prose(&status::line(report, cell)) } else { "Pending".into() };
        let optional = if cell.is_required { "" } else { " (optional)" };
        let icon = status::icon(cell.check_run_state());
        let name = cell_code(&cell.name);
        table.push_keeping(&format!("| {icon} | {name}{optional} | {result} |\n"), 100)
    };
    let left_out = cells.len() - cells.iter().take_while(|cell| fits(cell)).count();
    if left_out > 0 {
        table.push(&format!("\n{} did not fit.\n", count(left_out, "more check")));
    }
    table.finish()
}
