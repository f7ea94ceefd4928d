//! The report for a terminal.

use super::{
    groups,
    groups::{TestGroup, TestGroupItem},
    headline,
    quoting::base_name,
    reasons,
};
use crate::{
    render::{
        ReportContext,
        markdown::{one_line, thousands},
        terminal::{BOLD, DIM, style_of},
    },
    testdiff::{TestDiff, excerpt},
};

const MAX_FAILURES: usize = 200;
const MAX_OTHER_NAMES: usize = 20;
const MAX_OUTPUTS: usize = 10;
const OUTPUT_BYTES: usize = 800;

/// The whole report, with its headline.
pub fn terminal(diff: &TestDiff, context: &ReportContext) -> String {
    let style = style_of(diff.verdict());
    let mut blocks = vec![format!("{style}{}{style:#}", headline(diff, context))];
    blocks.extend(diff.doubt.iter().map(|doubt| reasons::in_full(doubt, diff, one_line)));
    let base = base_name(context, one_line);
    blocks.extend(groups::of(diff).iter().map(|group| list(group, &group.title(diff, &base))));
    if !diff.verdict().is_green()
        && let Some(command) = &context.repeat
    {
        blocks.push(format!("To repeat this locally: {}", one_line(command)));
    }
    let mut closing = reasons::notes(diff, one_line);
    closing.push(reasons::totals(diff));
    blocks.push(format!("{DIM}{}{DIM:#}", closing.join("\n")));
    blocks.join("\n\n") + "\n"
}

fn list(group: &TestGroup<'_>, title: &str) -> String {
    let limit = if group.shows_output() { MAX_FAILURES } else { MAX_OTHER_NAMES };
    let mut lines = vec![format!("{BOLD}{title}{BOLD:#}")];
    for (index, item) in group.items.iter().take(limit).enumerate() {
        let remark = item.remark().map(|it| format!("  {DIM}{it}{DIM:#}")).unwrap_or_default();
        lines.push(format!("  - {}{remark}", one_line(&item.name())));
        if index < MAX_OUTPUTS {
            lines.extend(output(item));
        }
    }
    if group.len() > limit {
        lines.push(format!("  … and {} more, which --json lists", thousands(group.len() - limit)));
    }
    lines.join("\n")
}

fn output(item: &TestGroupItem<'_>) -> Vec<String> {
    let text = excerpt(&item.plain_output(), OUTPUT_BYTES);
    // The bar also keeps a line from being read as a command to GitHub Actions.
    let shown = |line| format!("    {DIM}│{DIM:#} {}", one_line(line));
    text.lines().filter(|line| !line.trim().is_empty()).map(shown).collect()
}
