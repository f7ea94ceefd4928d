//! The check run that stands for all required ones.

use std::cmp::Reverse;

use super::{CheckView, Report, SUMMARY_BUDGET, policy_edit, status};
use crate::{
    model::POLICY_PATH,
    plan::{Basis, Button, CheckState, Conclusion, Hold, Rollup, Row, Status},
    render::{
        diagnostics, gate,
        markdown::{Budget, cell_code, clip, code, count, fenced, join, prose},
    },
};

pub fn view(report: &Report<'_>, rollup: &Rollup) -> CheckView {
    let (title, summary, buttons) = match &rollup.basis {
        Basis::Deciding => (
            "Working out which checks are in scope".into(),
            "Reading the change set. If that fails, every check runs.".into(),
            Vec::new(),
        ),
        Basis::Idle => (
            "Comment /test to run the checks".into(),
            "This pull request has been idle for over a week, so a new policy does not spend \
             runners on it. Push a commit, or have a writer comment `/test`."
                .into(),
            vec![Button::Rerun],
        ),
        Basis::InvalidPolicy(errors) => (
            "The policy is invalid".into(),
            join(&[
                format!("{} is invalid, so nothing can be judged.", policy_file(report)),
                diagnostics::markdown(errors, SUMMARY_BUDGET - 1000),
                "An admin can let the fix through with `/override proofgate REASON`.".into(),
            ]),
            Vec::new(),
        ),
        Basis::HarmfulEdit(edit) => {
            let summary = join(&[policy_edit::harm(edit, 3000), table(report)]);
            (policy_edit::title(edit), summary, Vec::new())
        }
        Basis::UnreadablePolicy { cause } => (
            match rollup.state.is_completed() {
                true => "Unknown: the policy could not be read".into(),
                false => "Waiting to read the policy".into(),
            },
            join(&[
                format!("{} could not be read. It is tried again.", policy_file(report)),
                fenced(&clip(cause, 1000)),
            ]),
            Vec::new(),
        ),
        Basis::Overridden(granted) => {
            let summary = join(&[status::override_note(granted), table(report)]);
            (format!("Overridden by {}", granted.by), summary, Vec::new())
        }
        Basis::Rows => of_rows(report),
    };
    CheckView {
        buttons,
        details_url: report.links.dashboard.clone(),
        ..CheckView::new(&rollup.name, rollup.state, title, summary)
    }
}

fn policy_file(report: &Report<'_>) -> String {
    format!("{} on {}", code(POLICY_PATH), code(report.case.revision.target.as_str()))
}

fn of_rows(report: &Report<'_>) -> (String, String, Vec<Button>) {
    let required: Vec<&Row> = report.plan.rows.iter().filter(|row| row.required).collect();
    let title = match tally(&required) {
        _ if required.iter().all(|row| row.status == Status::OutOfScope) => {
            "No required check is in scope".into()
        }
        tally => format!("Required checks: {tally}"),
    };
    let awaits_approval = required.iter().any(|row| row.status == Status::Held(Hold::Approval));
    let approval = awaits_approval.then(|| status::approval(&report.case.revision.head));
    let change =
        report.case.revision.decision().zip(report.case.trigger()).map(|(decision, trigger)| {
            let size = match (&decision.doubt, decision.changed_files) {
                (Some(doubt), _) => format!("{}.", prose(&gate::doubt(doubt))),
                (None, files) => format!("{} changed.", count(files.unwrap_or(0), "file")),
            };
            format!(
                "{size} To repeat the decision:\n\n{}",
                fenced(&gate::repeat(decision, &trigger))
            )
        });
    let blocks: Vec<String> = approval.into_iter().chain([table(report)]).chain(change).collect();
    (title, join(&blocks), Vec::from_iter(awaits_approval.then_some(Button::Approve)))
}

/// `1 failed, 2 pending, 3 passed`.
pub fn tally(rows: &[&Row]) -> String {
    let word = |row: &Row| match row.state() {
        _ if row.overridden.is_some() => "overridden",
        CheckState::Queued | CheckState::Running => "pending",
        _ if row.status.is_unknown() => "unknown",
        CheckState::Completed(Conclusion::Failure) => "failed",
        CheckState::Completed(Conclusion::TimedOut) => "timed out",
        CheckState::Completed(Conclusion::Cancelled) => "cancelled",
        CheckState::Completed(Conclusion::ActionRequired) => "withheld",
        CheckState::Completed(Conclusion::Success) => "passed",
        CheckState::Completed(Conclusion::Skipped | Conclusion::Neutral) => "skipped",
    };
    let mut counts = indexmap::IndexMap::<_, usize>::new();
    let mut worst_first = rows.to_vec();
    worst_first.sort_by_key(|row| Reverse(row.state().severity()));
    for row in worst_first {
        *counts.entry(word(row)).or_default() += 1;
    }
    counts.iter().map(|(word, n)| format!("{n} {word}")).collect::<Vec<_>>().join(", ")
}

fn table(report: &Report<'_>) -> String {
    rows_table(report, report.plan.rows.iter().collect(), SUMMARY_BUDGET - 5000)
}

/// Worst first. Jobs under way all read alike, so that their progress costs no request here.
pub fn rows_table(report: &Report<'_>, mut rows: Vec<&Row>, budget: usize) -> String {
    if rows.is_empty() {
        return String::new();
    }
    rows.sort_by_key(|row| Reverse(row.state().severity()));
    let mut table = Budget::new(budget);
    table.push("| | Check | Result |\n|---|---|---|\n");
    let mut fits = |row: &Row| {
        let result = match row.state().is_completed() {
            true => prose(&status::line(report, row)),
            false => "Pending".into(),
        };
        let optional = if row.required { "" } else { " (optional)" };
        let (icon, name) = (status::icon(row.state()), cell_code(&row.name));
        table.push_keeping(&format!("| {icon} | {name}{optional} | {result} |\n"), 100)
    };
    let left_out = rows.len() - rows.iter().take_while(|row| fits(row)).count();
    if left_out > 0 {
        table.push(&format!("\n{} did not fit.\n", count(left_out, "more check")));
    }
    table.finish()
}
