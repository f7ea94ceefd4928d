//! Why a check runs or is skipped.

use std::fmt::Write as _;

use itertools::Itertools;

use super::{
    markdown::{
        QuoteFn, cell_code, clip, clip_start, code, count, fenced, one_line, prose, thousands,
    },
    terminal::{DIM, style_of},
};
use crate::{
    gate::{CheckScope, ExamplePath, GateDecision, GateTrigger, PathFilterKey, ScopeEvidence},
    model::{CheckId, MAX_CHANGED_PATHS, RunAllReason, Verdict},
};

/// Bytes kept of a name and of an error. These limits keep the evidence under 6 KB.
const NAME_BYTES: usize = 80;
const CAUSE_BYTES: usize = 400;

/// Bytes kept of a branch's name in a command. GitHub allows no longer one.
const BRANCH_BYTES: usize = 255;

/// Why the check runs or is skipped, as one plain line for a title.
pub fn reason(decision: &GateDecision, check: &CheckId) -> String {
    reason_sentence(decision, check, one_line)
}

/// The evidence for a check's decision, as Markdown of under 6 KB.
pub fn evidence(decision: &GateDecision, check: &CheckId, trigger: &GateTrigger) -> String {
    let mut blocks = vec![
        format!("{}.", reason_sentence(decision, check, code)),
        compared_sentence(decision, code),
    ];
    if let Some(evidence) = decision.checks.get(check).and_then(CheckScope::evidence) {
        blocks.push(patterns_sentence(evidence));
        blocks.push(examples_table(evidence, decision));
    }
    if let Some(CheckScope::Trapped(trap)) = decision.checks.get(check) {
        blocks.push(format!("To mend the policy: {}.", prose(&trap.hint().replace('`', ""))));
    }
    blocks.push(repeat_block(decision, trigger));
    blocks.join("\n\n")
}

/// Every check and flag, as Markdown for a job's summary.
pub fn summary(decision: &GateDecision, trigger: &GateTrigger) -> String {
    let mut text = format!("### Checks in scope\n\n{}\n\n", compared_sentence(decision, code));
    text.push_str("| Check | Decision | Reason |\n|---|---|---|\n");
    for (id, scope) in &decision.checks {
        let reason = reason_sentence(decision, id, cell_code);
        writeln!(text, "| {} | {} | {reason} |", cell_code(id.as_str()), action(scope)).ok();
    }
    if !decision.flags.is_empty() {
        write!(text, "\n{}\n", flags_sentence(decision, code)).ok();
    }
    text + "\n" + &repeat_block(decision, trigger)
}

/// Every check and flag, styled for a terminal.
pub fn terminal(decision: &GateDecision) -> String {
    let mut text = format!("{}\n\n", compared_sentence(decision, one_line));
    let width = decision.checks.keys().map(|id| id.as_str().chars().count()).max().unwrap_or(0);
    for (id, scope) in &decision.checks {
        let style = style_of(if scope.runs() { Verdict::Pass } else { Verdict::Skipped });
        let name = one_line(id.as_str());
        let reason = reason(decision, id);
        writeln!(text, "{style}{:4}{style:#}  {name:width$}  {reason}", action(scope)).ok();
        if let CheckScope::Matched(evidence) = scope {
            for example in &evidence.examples {
                writeln!(text, "{:width$}        {DIM}- {}{DIM:#}", "", one_line(&example.path))
                    .ok();
            }
        }
    }
    if !decision.flags.is_empty() {
        write!(text, "\n{}\n", flags_sentence(decision, one_line)).ok();
    }
    text
}

/// The command that repeats the decision in a clone.
pub fn repeat(decision: &GateDecision, trigger: &GateTrigger) -> String {
    let mut words = vec!["proofgate", "gate"];
    words.extend(["--base", decision.against.as_str(), "--head", decision.head.as_str()]);
    match trigger {
        GateTrigger::PullRequest { .. } => {}
        GateTrigger::MergeGroup { .. } => words.extend(["--event", "merge_group"]),
        GateTrigger::Push { .. } => words.extend(["--event", "push"]),
    }
    if let Some(branch) = trigger.branch().filter(|name| name.as_str().len() <= BRANCH_BYTES) {
        words.extend(["--branch", branch.as_str()]);
    }
    shell_words::join(words)
}

/// One plain line on why the change set proves nothing.
pub fn doubt(doubt: &RunAllReason) -> String {
    run_all_sentence(doubt, one_line)
}

fn action(scope: &CheckScope) -> &'static str {
    if scope.runs() { "run" } else { "skip" }
}

fn reason_sentence(decision: &GateDecision, check: &CheckId, quote: QuoteFn) -> String {
    let changed = decision.changed_files.unwrap_or(0);
    match decision.checks.get(check) {
        None => "The policy had no such check when the change was gated".into(),
        Some(CheckScope::NoTrigger) => "This kind of event does not start it".into(),
        Some(CheckScope::OtherBranch { branch }) => {
            format!("It does not cover pushes to {}", quote_name(branch.as_str(), quote))
        }
        Some(CheckScope::OtherTarget { target }) => {
            format!("It does not cover pull requests to {}", quote_name(target.as_str(), quote))
        }
        Some(CheckScope::QueueOnly) => "It runs in the merge queue".into(),
        Some(CheckScope::FlagsUnset(flags)) => {
            format!("No changed file sets the flag {}", alternatives(flags, quote))
        }
        Some(CheckScope::FlagRefused(flag)) => {
            format!("A changed file sets the flag {}, which rules it out", quote_name(flag, quote))
        }
        Some(CheckScope::Unlabelled(labels)) => {
            format!("It runs only with the label {}", alternatives(labels, quote))
        }
        Some(CheckScope::Always) => "It runs for every change".into(),
        Some(CheckScope::Doubted) => match &decision.doubt {
            Some(doubt) => run_all_sentence(doubt, quote),
            None => "The changed files are not known".into(),
        },
        Some(CheckScope::Trapped(trap)) => format!(
            "It runs because the policy's pattern {} proves nothing: {}",
            quote_name(&trap.pattern, quote),
            trap.cause()
        ),
        Some(CheckScope::Matched(evidence)) => in_scope_sentence(evidence, changed, quote),
        Some(CheckScope::Unmatched(_)) if changed == 1 => {
            "The one changed file is out of scope".into()
        }
        Some(CheckScope::Unmatched(_)) => {
            format!("None of the {} is in scope", count(changed, "changed file"))
        }
    }
}

/// `a or b or c`, of the first few.
fn alternatives(names: &[String], quote: QuoteFn) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(|name| quote_name(name, quote)).join(" or ");
    if names.len() > SHOWN { format!("{shown} or {} more", names.len() - SHOWN) } else { shown }
}

fn in_scope_sentence(evidence: &ScopeEvidence, changed: usize, quote: QuoteFn) -> String {
    let verb = if evidence.files_in_scope == 1 { "is" } else { "are" };
    let some = thousands(evidence.files_in_scope);
    let all = count(changed, "changed file");
    let first = evidence.examples.first().map(|ExamplePath { path, pattern }| match pattern {
        Some(pattern) => {
            format!(": {} matches {}", quote_name(path, quote), quote_name(pattern, quote))
        }
        None => format!(": {} is not ignored", quote_name(path, quote)),
    });
    format!("{some} of {all} {verb} in scope{}", first.unwrap_or_default())
}

fn run_all_sentence(doubt: &RunAllReason, quote: QuoteFn) -> String {
    let cause = match doubt {
        RunAllReason::NewBranch => "the branch is new".into(),
        RunAllReason::ForcePush => "the push rewrote the branch's history".into(),
        RunAllReason::UnrelatedHistories => "the two commits share no history".into(),
        RunAllReason::EmptyDiff => "the diff is empty".into(),
        RunAllReason::MovedOnTarget { path, .. } => format!(
            "the target has since moved or deleted {} or its folder, so the change may land elsewhere",
            quote_name(path, quote)
        ),
        RunAllReason::TooLarge => format!(
            "the change is too large to list (the limit is {} paths)",
            thousands(MAX_CHANGED_PATHS)
        ),
        RunAllReason::Unreadable { cause } => {
            let cause = quote(&clip(&one_line(cause), CAUSE_BYTES));
            format!("the changed files could not be listed: {cause}")
        }
    };
    format!("Nothing is skipped, because {cause}")
}

fn compared_sentence(decision: &GateDecision, quote: QuoteFn) -> String {
    let against = quote(decision.against.short());
    let head = quote(decision.head.short());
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

fn patterns_sentence(evidence: &ScopeEvidence) -> String {
    let key = match evidence.key {
        PathFilterKey::Paths => "paths",
        PathFilterKey::PathsIgnore => "paths-ignore",
    };
    let mut shown: Vec<_> =
        evidence.patterns.iter().map(|pattern| quote_name(pattern, code)).collect();
    if evidence.pattern_count > shown.len() {
        shown.push(format!("and {} more", evidence.pattern_count - shown.len()));
    }
    format!("The check's `{key}`: {}.", shown.join(", "))
}

fn examples_table(evidence: &ScopeEvidence, decision: &GateDecision) -> String {
    let (heading, total) = match evidence.files_in_scope {
        0 => ("Out of scope", decision.changed_files.unwrap_or(0)),
        files => ("In scope", files),
    };
    let mut table = format!("| {heading} | Deciding pattern |\n|---|---|");
    for ExamplePath { path, pattern } in &evidence.examples {
        let pattern = pattern.as_ref().map_or("none matches".into(), |p| quote_name(p, cell_code));
        write!(table, "\n| {} | {pattern} |", quote_name(path, cell_code)).ok();
    }
    if total > evidence.examples.len() {
        write!(table, "\n| and {} more | |", thousands(total - evidence.examples.len())).ok();
    }
    table
}

fn flags_sentence(decision: &GateDecision, quote: QuoteFn) -> String {
    let mut flags =
        decision.flags.iter().map(|(flag, set)| format!("{} is {set}", quote_name(flag, quote)));
    let why = if decision.doubt.is_some() { ", all set as the diff proves nothing" } else { "" };
    format!("Flags{why}: {}.", flags.join(", "))
}

fn repeat_block(decision: &GateDecision, trigger: &GateTrigger) -> String {
    format!("To repeat this in a clone:\n\n{}", fenced(&repeat(decision, trigger)))
}

/// Quotes a name. A long one loses its middle, as a path's two ends say the most.
fn quote_name(text: &str, quote: QuoteFn) -> String {
    let line = one_line(text);
    if line.len() <= NAME_BYTES {
        return quote(&line);
    }
    let start = &line[..line.floor_char_boundary(NAME_BYTES / 3)];
    quote(&format!("{start}{}", clip_start(&line, NAME_BYTES - start.len())))
}
