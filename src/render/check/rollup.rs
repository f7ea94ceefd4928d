//! The check run that stands for all required ones.

use super::{
    ChangeReport, SUMMARY_BUDGET,
    cells::{self, tally},
    policy_edit, status,
};
use crate::{
    check_run::{CheckButton, CheckConclusion, CheckRunContent, CheckRunState},
    model::POLICY_PATH,
    plan::{CellState, CellStatus, HoldReason, RollupReason, RollupStatus},
    render::{
        diagnostics, gate,
        markdown::{clip, code, count, fenced, join, prose},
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
        milestone: cells::milestone(report, &report.plan.cells),
        details_url: report.links.of_change(report.change),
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
                "{size} To see how that chose the checks:\n\n{}",
                fenced(&gate::repeat(decision, &trigger))
            )
        },
    );
    let blocks: Vec<String> = approval.into_iter().chain([table(report)]).chain(change).collect();
    (title, join(&blocks), Vec::from_iter(awaits_approval.then_some(CheckButton::Approve)))
}

fn table(report: &ChangeReport<'_>) -> String {
    cells::table(report, cells::by_check_run(&report.plan.cells), SUMMARY_BUDGET - 5000)
}
