//! A replay, for a terminal.

use itertools::Itertools as _;

use super::{
    markdown::{count, one_line, thousands},
    terminal::{BOLD, table},
};
use crate::{
    policy::Policy,
    replay::{JobCounts, ReplayReport, UnmatchedPattern},
};

/// The JSON has the rest of each list.
const LISTED: usize = 15;

pub fn terminal(report: &ReplayReport, unseen: &[String]) -> String {
    let JobCounts { ran, skipped, reused } = report.total();
    let all = ran + skipped + reused;
    let share = |jobs: usize| {
        format!("{} ({}%)", thousands(jobs), (jobs * 100 + all / 2).checked_div(all).unwrap_or(0))
    };
    let headline = format!(
        "{BOLD}Of {} in {}, {} ran, {} were skipped and {} were reused.{BOLD:#}",
        count(all, "job"),
        count(report.commits, "commit"),
        share(ran),
        share(skipped),
        share(reused),
    );
    let rows = report.checks.iter().map(|(id, own)| {
        [id.to_string(), thousands(own.ran), thousands(own.skipped), thousands(own.reused)]
    });
    let columns = ["Check", "Ran", "Skipped", "Reused"];
    let files = report
        .uncovered_files
        .iter()
        .map(|(path, commits)| format!("{path} ({})", count(*commits, "commit")));
    // A pattern that matches no file at all is the likelier mistake.
    let patterns = report.unmatched_patterns.iter().sorted_by_key(|it| it.matches_a_file);
    let blocks = [
        Some(headline),
        table(columns, &columns[1..], rows),
        list("Patterns that never matched", patterns.map(pattern_line)),
        list("Changed files that start no check", files),
        list("What a replay cannot see", unseen.iter().cloned()),
    ];
    blocks.into_iter().flatten().join("\n\n")
}

/// What makes the counts differ from a server's.
pub fn unseen(report: &ReplayReport, policy: &Policy) -> Vec<String> {
    let pushes = if report.is_pull_request {
        "Which commits were pushed together, force pushes, and how the target moved: each commit counts as a push."
    } else {
        "The pushes inside a pull request, the merge queue and the landing, where reuse spares most: each commit counts once."
    };
    let mut unseen = vec![
        pushes.into(),
        "Failures, reruns, commands, schedules and runs of the base: every job counts as a pass."
            .into(),
        "Earlier policies and job workflows: all commits get today's.".into(),
    ];
    if policy.checks.values().any(|check| !check.condition.labels.is_empty()) {
        unseen.push("Labels: a check that asks for one counts as having it.".into());
    }
    if report.unreadable > 0 {
        unseen.push(format!(
            "What {} changed, as the clone is shallow or lacks trees: every check counts as in scope.",
            count(report.unreadable, "commit"),
        ));
    }
    unseen
}

fn pattern_line(UnmatchedPattern { key, pattern, matches_a_file }: &UnmatchedPattern) -> String {
    let why = if *matches_a_file { "its files did not change" } else { "no such file" };
    format!("{key}: {pattern} ({why})")
}

fn list(title: &str, items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let more = items.len().saturating_sub(LISTED);
    let mut lines = items.take(LISTED).map(|item| format!("  {}", one_line(&item))).collect_vec();
    if more > 0 {
        lines.push(format!("  and {} more, which --json lists", thousands(more)));
    }
    (!lines.is_empty()).then(|| format!("{BOLD}{title}{BOLD:#}\n{}", lines.join("\n")))
}
