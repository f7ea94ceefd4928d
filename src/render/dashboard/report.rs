//! An outcome with no limit on its size: its prose, and a line for every test or benchmark.

use std::rc::Rc;

use super::{StatusBadge, StatusTone};
use crate::{
    bench::{SeriesComparison, SeriesStatus},
    judge::{CheckOutcome, OutcomeDetail},
    model::Verdict,
    render::{
        ReportContext,
        bench::{number, words},
        history,
        markdown::{code, join, one_line},
        outcome::problem,
        tests::{
            groups,
            groups::{TestGroupItem, TestGroupKind},
            reasons,
        },
    },
    testdiff::TestDiff,
};

/// More than any log that an outcome keeps.
const LOG_BUDGET: usize = 1 << 24;

/// Markdown: all that the outcome says, apart from its headline and its lines.
pub fn prose(outcome: &CheckOutcome, context: &ReportContext) -> String {
    let mut blocks = Vec::new();
    match &outcome.detail {
        OutcomeDetail::Tests(diff) => {
            blocks.extend(diff.doubt.iter().map(|doubt| reasons::in_full(doubt, diff, code)));
            blocks.push(reasons::totals(diff));
            blocks.extend(reasons::notes(diff, code));
        }
        OutcomeDetail::Benchmarks(comparison) => {
            blocks.extend(words::overview(comparison));
            blocks.extend(words::advice(comparison, code));
        }
        OutcomeDetail::Point(_) => blocks.extend(outcome.assessment().map(history::notes)),
        OutcomeDetail::Nothing | OutcomeDetail::Success => {}
    }
    blocks.extend(outcome.problem.iter().map(|found| problem::markdown(found, LOG_BUDGET)));
    blocks.extend(context.repeat_block(outcome.verdict));
    join(&blocks)
}

pub struct TestLine<'a> {
    pub item: TestGroupItem<'a>,
    /// The place of its list in the report.
    pub rank: usize,
    tone: StatusTone,
    words: Rc<str>,
}

impl TestLine<'_> {
    pub fn badge(&self) -> StatusBadge<'_> {
        StatusBadge::new(self.tone, &self.words)
    }
}

/// In the order in which the reader needs them.
pub fn test_lines(diff: &TestDiff) -> Vec<TestLine<'_>> {
    let mut lines = Vec::new();
    for (rank, group) in groups::of(diff).into_iter().enumerate() {
        let tone = match group.kind {
            _ if group.blocks || group.shows_output() => StatusTone::Bad,
            TestGroupKind::Fixed | TestGroupKind::NoLongerFailing => StatusTone::Good,
            _ if group.is_background() => StatusTone::Plain,
            _ => StatusTone::Warn,
        };
        let title = group.words(diff, "the base");
        let words: Rc<str> = title.to_lowercase().replace("failures", "failure").into();
        let line = |item| TestLine { item, rank, tone, words: words.clone() };
        lines.extend(group.items.into_iter().map(line));
    }
    lines
}

pub fn benchmark_badge(row: &SeriesComparison) -> StatusBadge<'static> {
    let tone = match row.status.verdict() {
        Verdict::Fail => StatusTone::Bad,
        Verdict::Unknown => StatusTone::Warn,
        _ if row.status == SeriesStatus::Improved => StatusTone::Good,
        _ => StatusTone::Plain,
    };
    StatusBadge::new(tone, words::label(row.status))
}

/// The base, the head, the change, its interval and the rounds.
pub fn benchmark_cells(row: &SeriesComparison) -> [String; 5] {
    number::cells(row)
}

pub fn benchmark_gap(row: &SeriesComparison) -> Option<String> {
    words::remark(row, one_line)
}
