//! The report for a terminal: one aligned table.

use itertools::Itertools as _;

use super::{axes, axes::ReportLine, words};
use crate::{
    bench::{BenchComparison, SeriesComparison, SeriesStatus},
    render::{
        markdown::{clip, one_line, thousands},
        terminal::{table, verdict_line},
    },
};

/// If there are more unchanged or skipped rows than this, they are only counted.
const MAX_QUIET_ROWS: usize = 20;
const MAX_NAME_BYTES: usize = 200;

/// The report, with its headline.
pub fn terminal(comparison: &BenchComparison) -> String {
    let verdict = verdict_line(comparison.verdict(), &words::headline(comparison));
    format!("{verdict}\n\n{}", terminal_body(comparison)).trim_end().to_owned() + "\n"
}

pub fn terminal_body(comparison: &BenchComparison) -> String {
    let mut parts = Vec::new();

    let mut folded = vec![SeriesStatus::Same, SeriesStatus::NotMeasured];
    folded.retain(|&status| comparison.count(status) > MAX_QUIET_ROWS);
    let rows = || comparison.benchmarks.iter().filter(|row| !folded.contains(&row.status));
    let measured = rows().filter(|row| row.status != SeriesStatus::NotMeasured);
    let lines = axes::lines(comparison, &measured.collect_vec());
    parts.extend(table(words::COLUMNS, &words::COLUMNS[2..], lines.iter().map(cells)));
    let remarkable = comparison
        .benchmarks
        .iter()
        .filter(|row| !folded.contains(&row.status) || row.clock.is_some());
    let gaps = remarkable
        .filter_map(|row| Some(format!("{} {}", name(row), words::remark(row, one_line)?)));
    let counts = folded.iter().map(|&status| {
        let n = thousands(comparison.count(status));
        let what = words::label(status);
        format!("{n} {what}; --json lists them")
    });
    parts.push(gaps.chain(counts).join("\n"));
    parts.extend(words::overview(comparison));
    parts.extend(words::advice(comparison, |text| format!("`{}`", one_line(text))));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

fn cells(line: &ReportLine<'_>) -> [String; 7] {
    let [base, head, change, interval, rounds] =
        line.cells().map(|cell| clip(&one_line(&cell), 60));
    let name = clip(&one_line(&line.name), MAX_NAME_BYTES);
    [name, words::label(line.rows[0].status).into(), base, head, change, interval, rounds]
}

fn name(row: &SeriesComparison) -> String {
    clip(&one_line(&row.name), MAX_NAME_BYTES)
}
