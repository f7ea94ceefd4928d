//! The report for a terminal: one aligned table.

use anstyle::AnsiColor;
use comfy_table::{CellAlignment, Table, presets};

use super::{number, words};
use crate::{
    bench::{Comparison, Row, Status},
    model::Verdict,
    render::markdown::{clip, one_line, thousands},
};

/// More unchanged or skipped rows than this are only counted.
const MAX_QUIET_ROWS: usize = 20;
const MAX_NAME_BYTES: usize = 200;

/// With the headline.
pub fn terminal(comparison: &Comparison) -> String {
    let colour = match comparison.verdict() {
        Verdict::Pass | Verdict::Skipped => AnsiColor::Green,
        Verdict::Unknown => AnsiColor::Yellow,
        Verdict::Fail => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    let verdict = comparison.verdict().as_str();
    let mut parts = vec![format!("{style}{verdict}:{style:#} {}", words::headline(comparison))];

    let mut folded = vec![Status::Same, Status::NotMeasured];
    folded.retain(|&status| comparison.count(status) > MAX_QUIET_ROWS);
    let rows = || comparison.benchmarks.iter().filter(|row| !folded.contains(&row.status));
    parts.extend(table(rows().filter(|row| row.status != Status::NotMeasured)));
    let gaps =
        rows().filter_map(|row| Some(format!("{} {}", name(row), words::gap(row, one_line)?)));
    let counts = folded.iter().map(|&status| {
        let (n, what) = (thousands(comparison.count(status)), words::label(status));
        format!("{n} {what}; --json lists them")
    });
    parts.push(gaps.chain(counts).collect::<Vec<_>>().join("\n"));
    parts.extend(words::overview(comparison));
    parts.extend(words::advice(comparison, |text| format!("`{}`", one_line(text))));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

fn table<'a>(rows: impl Iterator<Item = &'a Row>) -> Option<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(words::COLUMNS);
    for row in rows {
        let numbers = number::cells(row).map(|cell| clip(&one_line(&cell), 60));
        table.add_row([name(row), words::label(row.status).into()].into_iter().chain(numbers));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= 2 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    (!table.is_empty()).then(|| table.trim_fmt())
}

fn name(row: &Row) -> String {
    clip(&one_line(&row.name), MAX_NAME_BYTES)
}
