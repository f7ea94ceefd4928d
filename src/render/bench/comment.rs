//! The report for GitHub: what matters first, and as much of the rest as fits.

use super::{axes, axes::ReportLine, words};
use crate::{
    bench::{BenchComparison, SeriesComparison, SeriesStatus},
    render::markdown::{BoundedDocument, cell_code, clip, code, count, thousands},
};

const MAX_NAME_BYTES: usize = 300;
/// Room for the line that counts what did not fit.
const OMISSION_BYTES: usize = 60;

struct Section<'a> {
    /// A section with a title is folded.
    title: Option<String>,
    layout: Layout,
    lines: Vec<ReportLine<'a>>,
    /// Its rows are also in the lines of another section.
    is_repeat: bool,
}

#[derive(Clone, Copy)]
enum Layout {
    Table,
    List,
}

/// The report without its headline, in at most `budget` bytes.
pub fn markdown(comparison: &BenchComparison, budget: usize) -> String {
    let mut document = BoundedDocument::new(budget);
    for paragraph in words::overview(comparison).into_iter().chain(words::advice(comparison, code))
    {
        document.push_keeping(&format!("{paragraph}\n\n"), OMISSION_BYTES);
    }
    let mut omitted = 0;
    for section in sections(comparison) {
        // Once a row is left out, no lesser one takes its place.
        let shown = if omitted == 0 { section.write(&mut document) } else { 0 };
        if !section.is_repeat {
            omitted += section.lines[shown..].iter().map(|line| line.rows.len()).sum::<usize>();
        }
    }
    if omitted > 0 {
        document.push(&format!("{} not shown.\n", count(omitted, "more benchmark")));
    }
    document.finish()
}

fn sections(comparison: &BenchComparison) -> Vec<Section<'_>> {
    use SeriesStatus::*;
    let open = |layout, statuses: &[SeriesStatus]| {
        let rows = comparison.benchmarks.iter().filter(|row| statuses.contains(&row.status));
        Section {
            title: None,
            layout,
            lines: rows.map(ReportLine::single).collect(),
            is_repeat: false,
        }
    };
    let folded = |layout, status| {
        let title = format!("{} {}", thousands(comparison.count(status)), words::label(status));
        Section { title: Some(title), ..open(layout, &[status]) }
    };
    let is_finding = |row: &&SeriesComparison| {
        [Regressed, Unconfirmed, Changed, NotComparable, Ambiguous, Improved].contains(&row.status)
    };
    let findings =
        axes::lines(comparison, &Vec::from_iter(comparison.benchmarks.iter().filter(is_finding)));
    let groups = findings.iter().filter(|line| line.rows.len() > 1);
    let states: Vec<_> =
        groups.flat_map(|line| line.rows.iter().copied().map(ReportLine::single)).collect();
    vec![
        open(Layout::List, &[Failed, Unreadable]),
        Section { title: None, layout: Layout::Table, lines: findings, is_repeat: false },
        if comparison.is_held_by_removal() {
            open(Layout::Table, &[Removed])
        } else {
            folded(Layout::List, Removed)
        },
        Section {
            title: Some(format!("Those {} one by one", count(states.len(), "state"))),
            layout: Layout::Table,
            lines: states,
            is_repeat: true,
        },
        folded(Layout::List, Added),
        if comparison.doubt.is_some() {
            open(Layout::Table, &[Inconclusive])
        } else {
            folded(Layout::Table, Inconclusive)
        },
        folded(Layout::List, NotMeasured),
        folded(Layout::Table, Same),
    ]
}

impl Section<'_> {
    /// Returns how many lines fitted.
    fn write(&self, document: &mut BoundedDocument) -> usize {
        let (mut block, close) = match &self.title {
            Some(title) => (format!("<details><summary>{title}</summary>\n\n"), "\n</details>\n\n"),
            None => (String::new(), "\n"),
        };
        block += &self.layout.header();
        let mut shown = 0;
        for line in self.lines.iter().map(|line| self.layout.line(line)) {
            if block.len() + line.len() + close.len() + OMISSION_BYTES > document.left() {
                break;
            }
            block += &line;
            shown += 1;
        }
        if shown > 0 {
            document.push(&(block + close));
        }
        shown
    }
}

impl Layout {
    fn header(self) -> String {
        match self {
            Self::Table => {
                format!("| {} |\n|---|---|--:|--:|--:|--:|--:|\n", words::COLUMNS.join(" | "))
            }
            Self::List => String::new(),
        }
    }

    fn line(self, line: &ReportLine<'_>) -> String {
        let row = line.rows[0];
        let name = clip(&line.name, MAX_NAME_BYTES);
        let [base, head, change, interval, rounds] = line.cells();
        match self {
            Self::Table => {
                let name = cell_code(&name);
                let base = quote_value(base);
                let head = quote_value(head);
                let own_remark =
                    if line.rows.len() == 1 { words::remark(row, cell_code) } else { None };
                let gap = own_remark.map(|remark| format!("; {remark}"));
                let status = format!("{}{}", words::label(row.status), gap.unwrap_or_default());
                format!(
                    "| {name} | {status} | {base} | {head} | {change} | {interval} | {rounds} |\n"
                )
            }
            Self::List => {
                let level = if row.head.is_some() { head } else { base };
                let note = words::remark(row, code).unwrap_or_else(|| quote_value(level));
                format!("- {} {note}\n", code(&name))
            }
        }
    }
}

/// Quotes a value unless it is plain: its unit is untrusted text.
fn quote_value(text: String) -> String {
    let is_plain = text.len() <= 40
        && !text.contains("www.")
        && text.chars().all(|c| c.is_alphanumeric() || " ./%-–".contains(c));
    if is_plain { text } else { cell_code(&clip(&text, 60)) }
}
