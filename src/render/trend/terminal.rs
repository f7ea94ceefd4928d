//! A results folder's changes, for a terminal.

use anstyle::AnsiColor;
use comfy_table::{CellAlignment, Table, presets};

use super::words;
use crate::{
    bench::trend::{Survey, Surveyed},
    model::Verdict,
    render::markdown::{clip, count, one_line},
};

const MAX_CELL_BYTES: usize = 200;

/// The verdict comes last, where a long list leaves it in sight.
pub fn terminal(survey: &Survey) -> String {
    let colour = match survey.verdict() {
        Verdict::Pass | Verdict::Skipped => AnsiColor::Green,
        Verdict::Unknown => AnsiColor::Yellow,
        Verdict::Fail => AnsiColor::Red,
    };
    let (style, verdict) = (colour.on_default().bold(), survey.verdict().as_str());
    let broken = survey.broken.iter().map(|it| format!("Left out {}: {}", it.path, it.cause));
    let failed = survey.assessment.newly_failed.iter().map(|name| format!("Failed to run: {name}"));
    let faults: Vec<_> = broken.chain(failed).map(|line| one_line(&line)).collect();
    let mut parts: Vec<_> = survey.tracks.iter().rev().map(track).collect();
    parts.extend((!faults.is_empty()).then(|| faults.join("\n")));
    parts.push(format!("{style}{verdict}:{style:#} {}", one_line(&words::survey_headline(survey))));
    parts.join("\n\n") + "\n"
}

fn track(Surveyed { machine, series, history, trend }: &Surveyed) -> String {
    let mut table = Table::new();
    let header = ["First at", "Series", "Status", "Change", "Level", "Commits"];
    table.load_style(presets::NOTHING).set_header(header);
    for change in &trend.changes {
        let status = words::status(change).to_owned() + if change.open { ", open" } else { "" };
        let cells = [
            change.first.label.clone(),
            change.series.clone(),
            status,
            words::size(change),
            words::levels(change),
            words::range(change),
        ];
        table.add_row(cells.map(|cell| clip(&one_line(&cell), MAX_CELL_BYTES)));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if header[index] == "Change" {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let title = one_line(&words::setting(machine, series));
    let changes = if table.is_empty() { String::new() } else { table.trim_fmt() + "\n" };
    let coverage = trend.coverage();
    let coverage = words::shortfall(&coverage).unwrap_or_else(|| words::coverage(&coverage));
    format!("{} on {title}\n{changes}{coverage}", count(history.points.len(), "point"))
}
