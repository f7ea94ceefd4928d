//! The report as Markdown, within a budget of bytes.

use itertools::Itertools as _;

use super::{
    groups,
    groups::{TestGroup, TestGroupItem},
    quoting::base_name,
    reasons,
};
use crate::{
    render::{
        ReportContext,
        markdown::{BoundedDocument, code, count, details, fenced, html_code, names, thousands},
    },
    testdiff::{TestDiff, excerpt},
};

/// Bytes kept free for the line that counts what is left out.
const OMISSION_BYTES: usize = 64;
/// Bytes kept free for each later list, so that a long one does not crowd the others out.
const LIST_BYTES: usize = 1500;
/// An output is shortened to no less than this. Past that, failures are only named.
const MIN_OUTPUT_BYTES: usize = 600;
/// A longer list is folded even if it matters.
const MAX_OPEN_ITEMS: usize = 10;

/// The report without its headline.
pub fn markdown(diff: &TestDiff, context: &ReportContext, budget: usize) -> String {
    let groups = groups::of(diff);
    let mut page = BoundedDocument::new(budget);
    if let Some(doubt) = &diff.doubt {
        page.push_keeping(&format!("{}\n\n", reasons::in_full(doubt, diff, code)), OMISSION_BYTES);
    }
    let repeat = context.repeat_block(diff.verdict()).map(|block| block + "\n");
    let mut closing: Vec<_> = reasons::notes(diff, code);
    closing.extend(culprits(context));
    closing.push(reasons::totals(diff));
    let closing_bytes: usize = closing.iter().chain(&repeat).map(|it| it.len() + 2).sum();

    let mut unlisted = 0;
    let mut repeat = repeat.as_deref();
    for (index, group) in groups.iter().enumerate() {
        let later: usize = groups[index + 1..].iter().map(wanted_bytes).sum();
        let reserve = (later + closing_bytes).min(page.left() / 3) + OMISSION_BYTES;
        let room = page.left().saturating_sub(reserve);
        let section = if group.shows_output() {
            failures(group, &group.title(diff, ""), room)
        } else {
            list(group, diff, context, room)
        };
        if !section.is_some_and(|section| page.push(&section)) {
            unlisted += group.len();
        }
        if group.shows_output()
            && let Some(repeat) = repeat.take()
        {
            page.push_keeping(repeat, OMISSION_BYTES);
        }
    }
    if let Some(repeat) = repeat {
        page.push_keeping(repeat, OMISSION_BYTES);
    }
    for note in closing {
        page.push_keeping(&format!("{note}\n\n"), OMISSION_BYTES);
    }
    if unlisted > 0 {
        page.push(&format!("No room to list {}.\n", count(unlisted, "test")));
    }
    page.finish()
}

/// A line for each of the first few commits that broke tests on the target.
fn culprits(context: &ReportContext) -> Vec<String> {
    let by_culprit =
        context.failing_since.iter().map(|(test, culprit)| (culprit, test)).into_group_map();
    let line = |(culprit, tests): (&String, Vec<&String>)| {
        let verb = if tests.len() == 1 { "has" } else { "have" };
        format!(
            "{} {verb} been failing on {} since {culprit}.",
            names(tests.into_iter()),
            base_name(context, code)
        )
    };
    by_culprit.into_iter().sorted().take(MAX_OPEN_ITEMS).map(line).collect()
}

fn wanted_bytes(group: &TestGroup<'_>) -> usize {
    let lines = group.items.iter().take(LIST_BYTES / 10).map(|item| line(item).len());
    (lines.sum::<usize>() + 4 * OMISSION_BYTES).min(LIST_BYTES)
}

fn line(item: &TestGroupItem<'_>) -> String {
    let remark = item.remark().map(|remark| format!(": {remark}")).unwrap_or_default();
    format!("- {}{remark}\n", code(&item.name()))
}

/// As many lines as fit, and a count of the rest.
fn lines(items: &[TestGroupItem<'_>], room: usize) -> Option<String> {
    let mut text = BoundedDocument::new(room);
    let shown = items.iter().take_while(|it| text.push_keeping(&line(it), OMISSION_BYTES)).count();
    let rest = items.len() - shown;
    if rest > 0 && !text.push(&format!("- … and {} more\n", thousands(rest))) {
        return None;
    }
    Some(text.finish())
}

fn list(
    group: &TestGroup<'_>,
    diff: &TestDiff,
    context: &ReportContext,
    room: usize,
) -> Option<String> {
    let wrap = |body: &str| {
        if group.is_background() || group.len() > MAX_OPEN_ITEMS {
            details(&group.title(diff, &base_name(context, html_code)), body) + "\n"
        } else {
            format!("**{}**\n\n{body}\n", group.title(diff, &base_name(context, code)))
        }
    };
    Some(wrap(&lines(&group.items, room.checked_sub(wrap("").len())?)?))
}

/// Names matter more than output, so the output gets what the names leave, or else half.
fn failures(group: &TestGroup<'_>, title: &str, room: usize) -> Option<String> {
    let mut text = BoundedDocument::new(room);
    if !text.push(&format!("**{title}**\n\n")) {
        return None;
    }
    let mut name_bytes = 0;
    for item in &group.items {
        name_bytes += line(item).len();
        if name_bytes > room {
            break;
        }
    }
    let mut name_bytes = name_bytes + 2 * OMISSION_BYTES;
    let mut rest = &group.items[..];
    while let Some((item, others)) = rest.split_first() {
        let reserve = name_bytes.min(room / 2);
        let share =
            (text.left().saturating_sub(reserve) / rest.len()).saturating_sub(OMISSION_BYTES);
        if !text.push_keeping(&folded(item, share.max(MIN_OUTPUT_BYTES)), reserve) {
            break;
        }
        name_bytes = name_bytes.saturating_sub(line(item).len()).max(2 * OMISSION_BYTES);
        rest = others;
    }
    if !rest.is_empty() {
        text.push(&format!("{}\n", lines(rest, text.left().checked_sub(1)?)?));
    }
    Some(text.finish())
}

fn folded(item: &TestGroupItem<'_>, output_bytes: usize) -> String {
    let Some(output) = item.output() else { return line(item) + "\n" };
    let summary = format!("{}: {}", html_code(&item.name()), item.remark().unwrap_or_default());
    details(&summary, &fenced(&excerpt(output, output_bytes))) + "\n"
}
