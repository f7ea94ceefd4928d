//! Why a check runs or is skipped.

use std::fmt::Write as _;

use super::{
    markdown::{
        Quote, cell_code, clip, clip_start, code, count, fenced, one_line, prose, thousands,
    },
    terminal::{DIM, style_of},
};
use crate::{
    gate::{Decision, Evidence, Example, FilterKey, Scope, Trigger},
    model::{CheckId, Doubt, MAX_CHANGED_PATHS, Verdict},
};

/// Bytes kept of a name and of an error. They hold the evidence under 6 KB.
const NAME_BYTES: usize = 80;
const CAUSE_BYTES: usize = 400;

/// Bytes kept of a branch's name in a command. GitHub allows no longer one.
const BRANCH_BYTES: usize = 255;

/// One plain line, for a title.
pub fn reason(decision: &Decision, check: &CheckId) -> String {
    sentence(decision, check, one_line)
}

/// Markdown, under 6 KB.
pub fn evidence(decision: &Decision, check: &CheckId, trigger: &Trigger) -> String {
    let mut blocks =
        vec![format!("{}.", sentence(decision, check, code)), compared(decision, code)];
    if let Some(evidence) = decision.checks.get(check).and_then(Scope::evidence) {
        blocks.push(filter(evidence));
        blocks.push(examples(evidence, decision));
    }
    if let Some(Scope::Trapped(trap)) = decision.checks.get(check) {
        blocks.push(format!("To mend the policy: {}.", prose(&trap.hint().replace('`', ""))));
    }
    blocks.push(repeat_block(decision, trigger));
    blocks.join("\n\n")
}

/// Every check and flag, as Markdown for a job's summary.
pub fn summary(decision: &Decision, trigger: &Trigger) -> String {
    let mut text = format!("### Checks in scope\n\n{}\n\n", compared(decision, code));
    text.push_str("| Check | Decision | Reason |\n|---|---|---|\n");
    for (id, scope) in &decision.checks {
        let reason = sentence(decision, id, cell_code);
        writeln!(text, "| {} | {} | {reason} |", cell_code(id.as_str()), action(scope)).ok();
    }
    if !decision.flags.is_empty() {
        write!(text, "\n{}\n", flags(decision, code)).ok();
    }
    text + "\n" + &repeat_block(decision, trigger)
}

/// Every check and flag, with styles.
pub fn terminal(decision: &Decision) -> String {
    let mut text = format!("{}\n\n", compared(decision, one_line));
    let width = decision.checks.keys().map(|id| id.as_str().chars().count()).max().unwrap_or(0);
    for (id, scope) in &decision.checks {
        let style = style_of(if scope.runs() { Verdict::Pass } else { Verdict::Skipped });
        let (name, reason) = (one_line(id.as_str()), reason(decision, id));
        writeln!(text, "{style}{:4}{style:#}  {name:width$}  {reason}", action(scope)).ok();
        if let Scope::Matched(evidence) = scope {
            for example in &evidence.examples {
                writeln!(text, "{:width$}        {DIM}- {}{DIM:#}", "", one_line(&example.path))
                    .ok();
            }
        }
    }
    if !decision.flags.is_empty() {
        write!(text, "\n{}\n", flags(decision, one_line)).ok();
    }
    text
}

/// The command that repeats the decision in a clone.
pub fn repeat(decision: &Decision, trigger: &Trigger) -> String {
    let mut words = vec!["proofgate", "gate"];
    words.extend(["--base", decision.against.as_str(), "--head", decision.head.as_str()]);
    if matches!(trigger, Trigger::Push { .. }) {
        words.extend(["--event", "push"]);
    }
    if let Some(branch) = trigger.branch().filter(|name| name.as_str().len() <= BRANCH_BYTES) {
        words.extend(["--branch", branch.as_str()]);
    }
    shell_words::join(words)
}

/// One plain line on why the change set proves nothing.
pub fn doubt(doubt: &Doubt) -> String {
    doubt_sentence(doubt, one_line)
}

fn action(scope: &Scope) -> &'static str {
    if scope.runs() { "run" } else { "skip" }
}

fn sentence(decision: &Decision, check: &CheckId, quote: Quote) -> String {
    let changed = decision.changed_files.unwrap_or(0);
    match decision.checks.get(check) {
        None => "The policy had no such check when the change was gated".into(),
        Some(Scope::NoTrigger) => "This kind of event does not start it".into(),
        Some(Scope::OtherBranch { branch }) => {
            format!("It does not cover pushes to {}", name(branch.as_str(), quote))
        }
        Some(Scope::OtherTarget { target }) => {
            format!("It does not cover pull requests to {}", name(target.as_str(), quote))
        }
        Some(Scope::Always) => "It runs for every change".into(),
        Some(Scope::Doubted) => match &decision.doubt {
            Some(doubt) => doubt_sentence(doubt, quote),
            None => "The changed files are not known".into(),
        },
        Some(Scope::Trapped(trap)) => format!(
            "It runs because the policy's pattern {} proves nothing: {}",
            name(&trap.pattern, quote),
            trap.cause()
        ),
        Some(Scope::Matched(evidence)) => matched(evidence, changed, quote),
        Some(Scope::Unmatched(_)) if changed == 1 => "The one changed file is out of scope".into(),
        Some(Scope::Unmatched(_)) => {
            format!("None of the {} is in scope", count(changed, "changed file"))
        }
    }
}

fn matched(evidence: &Evidence, changed: usize, quote: Quote) -> String {
    let verb = if evidence.files_in_scope == 1 { "is" } else { "are" };
    let (some, all) = (thousands(evidence.files_in_scope), count(changed, "changed file"));
    let first = evidence.examples.first().map(|Example { path, pattern }| match pattern {
        Some(pattern) => format!(": {} matches {}", name(path, quote), name(pattern, quote)),
        None => format!(": {} is not ignored", name(path, quote)),
    });
    format!("{some} of {all} {verb} in scope{}", first.unwrap_or_default())
}

fn doubt_sentence(doubt: &Doubt, quote: Quote) -> String {
    let cause = match doubt {
        Doubt::NewBranch => "the branch is new".into(),
        Doubt::ForcePush => "the push rewrote the branch's history".into(),
        Doubt::UnrelatedHistories => "the two commits share no history".into(),
        Doubt::EmptyDiff => "the diff is empty".into(),
        Doubt::MovedOnTarget { path, .. } => format!(
            "the target has since moved or deleted {} or its folder, so the change may land elsewhere",
            name(path, quote)
        ),
        Doubt::TooLarge => format!(
            "the change is too large to list (the limit is {} paths)",
            thousands(MAX_CHANGED_PATHS)
        ),
        Doubt::Unreadable { cause } => {
            let cause = quote(&clip(&one_line(cause), CAUSE_BYTES));
            format!("the changed files could not be listed: {cause}")
        }
    };
    format!("Nothing is skipped, because {cause}")
}

fn compared(decision: &Decision, quote: Quote) -> String {
    let (against, head) = (quote(decision.against.short()), quote(decision.head.short()));
    let files = decision.changed_files.map(|files| format!(": {}", count(files, "changed file")));
    let files = files.unwrap_or_default();
    match &decision.base {
        None if decision.against.is_zero() => format!("There is nothing to compare {head} with."),
        Some(base) if *base != decision.against => {
            let base = quote(base.short());
            format!("Compared {head} with {base}, its merge base with {against}{files}.")
        }
        Some(_) => format!("Compared {head} with {against}{files}."),
        None => format!("No merge base of {head} and {against} is known."),
    }
}

fn filter(evidence: &Evidence) -> String {
    let key = match evidence.key {
        FilterKey::Paths => "paths",
        FilterKey::PathsIgnore => "paths-ignore",
    };
    let mut shown: Vec<_> = evidence.patterns.iter().map(|pattern| name(pattern, code)).collect();
    if evidence.pattern_count > shown.len() {
        shown.push(format!("and {} more", evidence.pattern_count - shown.len()));
    }
    format!("The check's `{key}`: {}.", shown.join(", "))
}

fn examples(evidence: &Evidence, decision: &Decision) -> String {
    let (heading, total) = match evidence.files_in_scope {
        0 => ("Out of scope", decision.changed_files.unwrap_or(0)),
        files => ("In scope", files),
    };
    let mut table = format!("| {heading} | Deciding pattern |\n|---|---|");
    for Example { path, pattern } in &evidence.examples {
        let pattern = pattern.as_ref().map_or("none matches".into(), |p| name(p, cell_code));
        write!(table, "\n| {} | {pattern} |", name(path, cell_code)).ok();
    }
    if total > evidence.examples.len() {
        write!(table, "\n| and {} more | |", thousands(total - evidence.examples.len())).ok();
    }
    table
}

fn flags(decision: &Decision, quote: Quote) -> String {
    let flags = decision.flags.iter().map(|(flag, set)| format!("{} is {set}", name(flag, quote)));
    let why = if decision.doubt.is_some() { ", all set as the diff proves nothing" } else { "" };
    format!("Flags{why}: {}.", flags.collect::<Vec<_>>().join(", "))
}

fn repeat_block(decision: &Decision, trigger: &Trigger) -> String {
    format!("To repeat this in a clone:\n\n{}", fenced(&repeat(decision, trigger)))
}

/// A long name loses its middle, as a path's two ends say the most.
fn name(text: &str, quote: Quote) -> String {
    let line = one_line(text);
    if line.len() <= NAME_BYTES {
        return quote(&line);
    }
    let start = &line[..line.floor_char_boundary(NAME_BYTES / 3)];
    quote(&format!("{start}{}", clip_start(&line, NAME_BYTES - start.len())))
}
