//! Answers to commands.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    check::status,
    help,
    markdown::{BoundedDocument, GITHUB_LIMIT, clip, code, join, names},
};
use crate::{
    change::ChangeState,
    commands::{CommandAnswer, CommandRefusal, CommandSyntaxError},
    model::{Login, POLICY_PATH},
    plan::HoldReason,
    policy::RepoRole,
};

/// Finds the reply to one comment or press again, together with its author.
pub fn marker(source: &str) -> String {
    let safe: String = source.chars().filter(|c| c.is_ascii_alphanumeric() || *c == ':').collect();
    format!("<!-- proofgate:reply {safe} -->")
}

pub fn reply(source: &str, to: &Login, answers: &[CommandAnswer], change: &ChangeState) -> String {
    let mut text = BoundedDocument::new(GITHUB_LIMIT);
    text.push(&format!("{}\nFor {}:\n", marker(source), code(to.as_str())));
    let mut said = Vec::new();
    for answer in answers {
        if !said.contains(&answer) {
            text.push(&format!("\n{}\n", answer_text(answer, change).trim_end()));
            said.push(answer);
        }
    }
    text.finish()
}

fn answer_text(answer: &CommandAnswer, change: &ChangeState) -> String {
    let head = code(change.revision.head.short());
    match answer {
        CommandAnswer::Help => change.policy.policy().map(help::help).unwrap_or_default(),
        CommandAnswer::Started { started, under_way, held, blocked } => {
            let list = |lead: &str, checks: &[String]| match checks {
                [] => String::new(),
                _ => format!("{lead} on {head}: {}.", names(checks.iter())),
            };
            let mut blocks = vec![list("Started", started), list("Already under way", under_way)];
            for hold in [
                HoldReason::Approval,
                HoldReason::ForksRefused,
                HoldReason::Draft,
                HoldReason::NoBase,
            ] {
                let checks = held
                    .iter()
                    .filter(|(_, why)| *why == hold)
                    .map(|(name, _)| name.clone())
                    .collect_vec();
                if !checks.is_empty() {
                    let advice = status::hold_advice(&hold, &change.revision.head);
                    blocks.push(format!("{} {advice}", list("Not started", &checks)));
                }
            }
            if !blocked.is_empty() {
                let checks: Vec<String> = blocked.iter().map(|(name, _)| name.clone()).collect();
                let needs: BTreeSet<&String> = blocked.iter().flat_map(|(_, by)| by).collect();
                let needs = names(needs.into_iter());
                blocks.push(format!("{} First {needs} must pass.", list("Not started", &checks)));
            }
            join(&blocks)
        }
        CommandAnswer::Woken => format!("Started the checks on {head}."),
        CommandAnswer::Cancelled(checks) => {
            format!("Cancelled on {head}: {}.", names(checks.iter()))
        }
        CommandAnswer::Approved => format!("Approved {head}. A new commit needs a new approval."),
        CommandAnswer::Overridden { checks, reason } => format!(
            "Overrode {} on {head} against {}: {}",
            names(checks.iter()),
            code(change.revision.target.as_str()),
            code(&clip(reason, 1000)),
        ),
        CommandAnswer::Refused(refusal) => refusal_text(refusal, change),
    }
}

fn refusal_text(refusal: &CommandRefusal, change: &ChangeState) -> String {
    let head = code(change.revision.head.short());
    let awaits_approval = change.is_fork && change.revision.approved_by.is_none();
    let approval =
        || if awaits_approval { status::approval(&change.revision.head) } else { String::new() };
    match refusal {
        CommandRefusal::Syntax(error @ CommandSyntaxError::NeedsFullSha) => {
            join(&[help::syntax_error(error), approval()])
        }
        CommandRefusal::Syntax(error) => help::syntax_error(error),
        CommandRefusal::Selection(error) => help::select_error(error),
        CommandRefusal::Needs(RepoRole::Write) => "Not done: this needs write access to the repository.".into(),
        CommandRefusal::Needs(RepoRole::Admin) => {
            "Not done: this override needs admin rights. A writer can accept a benchmark regression, or a removal of benchmarks or reports."
                .into()
        }
        CommandRefusal::Closed => "Not done: the pull request is closed.".into(),
        CommandRefusal::NoPolicy => format!(
            "Not done: {} has no {}, so this pull request has no checks.",
            code(change.revision.target.as_str()),
            code(POLICY_PATH),
        ),
        CommandRefusal::InvalidPolicy => {
            "Not done: the target's policy is invalid or unreadable. See the `proofgate` check.".into()
        }
        CommandRefusal::NoOwnPolicy => format!("Not done: {head} has no valid policy of its own."),
        CommandRefusal::OtherCommit => {
            join(&[format!("Not done: the pull request has moved on from that commit, to {head}."), approval()])
        }
        CommandRefusal::Outdated => format!(
            "Not done: this may have been written before the last push, or a change of target. If it \
             holds for {head}, say it again."
        ),
        CommandRefusal::NotAFork => "Nothing to approve: this branch is in the repository itself.".into(),
        CommandRefusal::NothingFailed => format!("Nothing to run again on {head}."),
        CommandRefusal::NothingRunning => format!("Nothing is running on {head}."),
        CommandRefusal::NoSuchCheck { name, nearest } => {
            let hint = nearest.as_ref().map(|nearest| format!(" Did you mean {}?", code(nearest)));
            format!("Not done: there is no check {}.{}", code(&clip(name, 200)), hint.unwrap_or_default())
        }
        CommandRefusal::AlreadyGreen(name) => format!("Nothing to override: {} is green.", code(name)),
    }
}
