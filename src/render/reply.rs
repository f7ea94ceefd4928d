//! Answers to commands.

use std::collections::BTreeSet;

use super::{
    check::status,
    help,
    markdown::{Budget, GITHUB_LIMIT, clip, code, join, names},
};
use crate::{
    model::Login,
    plan::{Answer, Case, Hold, Refusal},
    policy::Role,
    slash::SyntaxError,
};

/// Finds the reply to one comment or press again, together with its author.
pub fn marker(source: &str) -> String {
    let safe: String = source.chars().filter(|c| c.is_ascii_alphanumeric() || *c == ':').collect();
    format!("<!-- proofgate:reply {safe} -->")
}

pub fn reply(source: &str, to: &Login, answers: &[Answer], case: &Case) -> String {
    let mut text = Budget::new(GITHUB_LIMIT);
    text.push(&format!("{}\nFor {}:\n", marker(source), code(to.as_str())));
    let mut said = Vec::new();
    for answer in answers {
        if !said.contains(&answer) {
            text.push(&format!("\n{}\n", answer_text(answer, case).trim_end()));
            said.push(answer);
        }
    }
    text.finish()
}

fn answer_text(answer: &Answer, case: &Case) -> String {
    let head = code(case.revision.head.short());
    match answer {
        Answer::Help => case.rules.policy().map(help::help).unwrap_or_default(),
        Answer::Started { started, under_way, withheld, blocked } => {
            let list = |lead: &str, checks: &[String]| match checks {
                [] => String::new(),
                _ => format!("{lead} on {head}: {}.", names(checks.iter())),
            };
            let mut blocks = vec![list("Started", started), list("Already under way", under_way)];
            for hold in [Hold::Approval, Hold::ForksRefused, Hold::Draft, Hold::NoBase] {
                let held = withheld.iter().filter(|(_, why)| *why == hold);
                let held: Vec<String> = held.map(|(name, _)| name.clone()).collect();
                if !held.is_empty() {
                    let advice = status::hold_advice(&hold, &case.revision.head);
                    blocks.push(format!("{} {advice}", list("Not started", &held)));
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
        Answer::Woken => format!("Started the checks on {head}."),
        Answer::Cancelled(checks) => format!("Cancelled on {head}: {}.", names(checks.iter())),
        Answer::Approved => format!("Approved {head}. A new commit needs a new approval."),
        Answer::Overridden { checks, reason } => format!(
            "Overrode {} on {head} against {}: {}",
            names(checks.iter()),
            code(case.revision.target.as_str()),
            code(&clip(reason, 1000)),
        ),
        Answer::Refused(refusal) => refusal_text(refusal, case),
    }
}

fn refusal_text(refusal: &Refusal, case: &Case) -> String {
    let head = code(case.revision.head.short());
    let approval = || match case.standing.fork && case.revision.approved_by.is_none() {
        true => status::approval(&case.revision.head),
        false => String::new(),
    };
    match refusal {
        Refusal::Syntax(error @ SyntaxError::NeedsFullSha) => {
            join(&[help::syntax_error(error), approval()])
        }
        Refusal::Syntax(error) => help::syntax_error(error),
        Refusal::Selection(error) => help::select_error(error),
        Refusal::Needs(Role::Write) => "Not done: this needs write access to the repository.".into(),
        Refusal::Needs(Role::Admin) => {
            "Not done: this override needs admin rights. A writer can accept a benchmark regression, or a removal of benchmarks or reports."
                .into()
        }
        Refusal::Closed => "Not done: the pull request is closed.".into(),
        Refusal::InvalidPolicy => {
            "Not done: the target's policy is invalid or unreadable. See the `proofgate` check.".into()
        }
        Refusal::NoOwnPolicy => format!("Not done: {head} has no valid policy of its own."),
        Refusal::OtherCommit => {
            join(&[format!("Not done: that commit is not the head, which is now {head}."), approval()])
        }
        Refusal::Outdated => format!(
            "Not done: this may have been written before the head or the target changed. If it \
             holds for {head}, say it again."
        ),
        Refusal::NotAFork => "Nothing to approve: this branch is in the repository itself.".into(),
        Refusal::NothingFailed => format!("Nothing to run again on {head}."),
        Refusal::NothingRunning => format!("Nothing is running on {head}."),
        Refusal::NoSuchCheck { name, nearest } => {
            let hint = nearest.as_ref().map(|nearest| format!(" Did you mean {}?", code(nearest)));
            format!("Not done: there is no check {}.{}", code(&clip(name, 200)), hint.unwrap_or_default())
        }
        Refusal::AlreadyGreen(name) => format!("Nothing to override: {} is green.", code(name)),
    }
}
