//! The look that all reports for a terminal share.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};

use crate::model::Verdict;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Skipped => DIM,
        Verdict::Pass => AnsiColor::Green.on_default().bold(),
        Verdict::Unknown => AnsiColor::Yellow.on_default().bold(),
        Verdict::Fail => AnsiColor::Red.on_default().bold(),
    }
}

/// `fail: 2 benchmarks regressed`
pub fn verdict_line(verdict: Verdict, headline: &str) -> String {
    let style = style_of(verdict);
    format!("{style}{}:{style:#} {headline}", verdict.as_str())
}

/// A table without borders. The columns named in `numbers` are right-aligned. `None` without rows.
pub fn table<const N: usize>(
    header: [&str; N],
    numbers: &[&str],
    rows: impl Iterator<Item = [String; N]>,
) -> Option<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for (title, column) in header.iter().zip(table.column_iter_mut()) {
        column.set_padding((0, 2));
        if numbers.contains(title) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    (!table.is_empty()).then(|| table.trim_fmt())
}
