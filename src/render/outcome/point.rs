//! A benchmark run of the head alone.

use crate::{
    judge::{HeadMeasurements, HistoryEntry},
    render::{
        bench, history,
        markdown::{BoundedDocument, cell_code, clip, code, count, details, one_line, thousands},
    },
};

const MAX_NAME_BYTES: usize = 200;

/// Room for the line that counts the rows left out.
const RESERVE: usize = 40;

pub fn headline(point: &HeadMeasurements) -> String {
    let benchmarks = count(point.measured, "benchmark");
    let measured = match point.history_entry.as_ref().map(|history_entry| &history_entry.assessment)
    {
        Some(Some(assessment)) => return one_line(&history::headline(assessment)),
        Some(None) => format!("Added {benchmarks} to the history"),
        None => format!("Measured {benchmarks}"),
    };
    let why = point
        .worst_gap
        .as_ref()
        .map(|gap| format!(" ({})", one_line(&clip(&gap.to_string(), MAX_NAME_BYTES))));
    match point.without_value {
        0 => measured,
        n => format!("{measured}; {} gave no value{}", thousands(n), why.unwrap_or_default()),
    }
}

pub fn markdown(point: &HeadMeasurements, budget: usize) -> String {
    let Some(HistoryEntry { assessment: Some(assessment), machine, repo_url, .. }) =
        point.history_entry.as_deref()
    else {
        return values(point, budget);
    };
    let mut document = BoundedDocument::new(budget);
    let machine = format!("\nMachine: {}\n\n", code(machine.as_str()));
    document.push(&history::markdown(
        assessment,
        Some(repo_url),
        budget.saturating_sub(machine.len()),
    ));
    document.push(&machine);
    document.push(&details("Values", &values(point, document.left().saturating_sub(2 * RESERVE))));
    document.finish()
}

fn values(point: &HeadMeasurements, budget: usize) -> String {
    let mut document = BoundedDocument::new(budget);
    if point.measured > 0 && document.push_keeping("| Benchmark | Value |\n|---|--:|\n", RESERVE) {
        let fits = |(name, value): &(String, String)| {
            document
                .push_keeping(&format!("| {} | {} |\n", cell_code(name), cell_code(value)), RESERVE)
        };
        let shown = rows(point).take_while(fits).count();
        document.push(&left_out(point, shown));
    }
    document.finish()
}

pub fn terminal(point: &HeadMeasurements) -> String {
    let width = rows(point).map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let table: String =
        rows(point).map(|(name, value)| format!("{name:width$}  {value}\n")).collect();
    format!("{}\n\n{table}{}", headline(point), left_out(point, point.series.len()))
}

fn rows(point: &HeadMeasurements) -> impl Iterator<Item = (String, String)> {
    point.series.iter().map(|series| {
        let name = one_line(&clip(&series.name, MAX_NAME_BYTES));
        (name, one_line(&bench::value(series.value, &series.unit)))
    })
}

fn left_out(point: &HeadMeasurements, shown: usize) -> String {
    match point.measured.saturating_sub(shown) {
        0 => String::new(),
        n => format!("\n…and {} more.\n", thousands(n)),
    }
}
