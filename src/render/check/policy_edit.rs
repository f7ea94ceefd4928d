//! What a pull request does to the policy and its workflows.

use super::SUMMARY_BUDGET;
use crate::{
    change::PolicyEdit,
    check_run::{CheckConclusion, CheckRunContent, CheckRunState},
    model::{POLICY_CHECK, POLICY_PATH},
    render::{
        diagnostics,
        markdown::{clip, code, count, fenced, join},
    },
};

pub fn check_run(edit: &PolicyEdit) -> CheckRunContent {
    let (conclusion, found) = match edit {
        PolicyEdit::Valid { warnings } => (CheckConclusion::Success, warnings.as_slice()),
        PolicyEdit::Invalid { errors } => (CheckConclusion::Failure, errors.as_slice()),
        PolicyEdit::BreaksWorkflow { .. } | PolicyEdit::Unread { .. } => {
            (CheckConclusion::Failure, &[][..])
        }
        PolicyEdit::Removed => (CheckConclusion::ActionRequired, &[][..]),
    };
    let summary = match edit {
        PolicyEdit::BreaksWorkflow { .. } | PolicyEdit::Unread { .. } => harm(edit, SUMMARY_BUDGET),
        _ => format!(
            "This pull request changes {}. It is still judged by the target's policy; a writer can try \
             the new one with `/test policy=head`.\n\n{}",
            code(POLICY_PATH),
            diagnostics::markdown(found, SUMMARY_BUDGET - 500),
        ),
    };
    CheckRunContent {
        annotations: diagnostics::annotations(POLICY_PATH, found),
        ..CheckRunContent::new(
            POLICY_CHECK,
            CheckRunState::Completed(conclusion),
            title(edit),
            summary,
        )
    }
}

pub fn title(edit: &PolicyEdit) -> String {
    match edit {
        PolicyEdit::Valid { warnings } if warnings.is_empty() => {
            "The edited policy is valid".into()
        }
        PolicyEdit::Valid { warnings } => {
            format!("The edited policy is valid, with {}", count(warnings.len(), "warning"))
        }
        PolicyEdit::Invalid { .. } => "The edited policy is invalid".into(),
        PolicyEdit::Removed => "This removes the policy, and with it every check".into(),
        PolicyEdit::BreaksWorkflow { .. } => "This leaves a check without a workflow to run".into(),
        PolicyEdit::Unread { .. } => "Unknown: the edit of the policy could not be read".into(),
    }
}

/// Why the roll-up is not green, as Markdown of about `budget` bytes at most.
pub fn harm(edit: &PolicyEdit, budget: usize) -> String {
    let policy = code(POLICY_PATH);
    let what = match edit {
        PolicyEdit::Valid { .. } => return String::new(),
        PolicyEdit::Invalid { errors } => {
            format!(
                "This pull request makes {policy} invalid:\n\n{}",
                diagnostics::markdown(errors, budget)
            )
        }
        PolicyEdit::Removed => {
            format!("This pull request removes {policy}, and with it every check.")
        }
        PolicyEdit::BreaksWorkflow { path, cause } => format!(
            "The policy dispatches {}, which GitHub would refuse after this pull request:\n\n{}",
            code(path),
            fenced(&clip(cause, 1000)),
        ),
        PolicyEdit::Unread { cause } => format!(
            "It could not be read what this pull request does to {policy}. It is tried again.\n\n{}",
            fenced(&clip(cause, 1000)),
        ),
    };
    let way_out = "Merged, it could block every other pull request, so `proofgate` does not pass. \
        If it is meant so, an admin can comment `/override proofgate REASON`.";
    join(&[what, way_out.into()])
}
