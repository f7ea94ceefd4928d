//! A benchmark run of the head alone.

use crate::{
    judge::Point,
    render::{
        bench,
        markdown::{Budget, cell_code, clip, count, one_line, thousands},
    },
};

const MAX_NAME_BYTES: usize = 200;

/// Room for the line that counts the rows left out.
const RESERVE: usize = 40;

pub fn headline(point: &Point) -> String {
    let measured = format!("Measured {}", count(point.measured, "benchmark"));
    match point.without_value {
        0 => measured,
        n => format!("{measured}; {} gave no value", thousands(n)),
    }
}

pub fn markdown(point: &Point, budget: usize) -> String {
    let mut document = Budget::new(budget);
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

pub fn terminal(point: &Point) -> String {
    let width = rows(point).map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let table: String =
        rows(point).map(|(name, value)| format!("{name:width$}  {value}\n")).collect();
    format!("{}\n\n{table}{}", headline(point), left_out(point, point.series.len()))
}

fn rows(point: &Point) -> impl Iterator<Item = (String, String)> {
    point.series.iter().map(|series| {
        let name = one_line(&clip(&series.name, MAX_NAME_BYTES));
        (name, one_line(&bench::value(series.value, &series.unit)))
    })
}

fn left_out(point: &Point, shown: usize) -> String {
    match point.measured.saturating_sub(shown) {
        0 => String::new(),
        n => format!("\n…and {} more.\n", thousands(n)),
    }
}
