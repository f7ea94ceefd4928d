//! Values and changes as people read them.

use crate::bench::{MeasureUnit, SeriesComparison};

const TIMES: [(f64, &str); 4] = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
const DECIMAL: [(f64, &str); 5] = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")];
const BINARY: [(f64, &str); 4] =
    [(1_073_741_824.0, "GiB"), (1_048_576.0, "MiB"), (1024.0, "KiB"), (1.0, "B")];

const NONE: &str = "–";

/// Four significant digits, scaled to suit: `1.726 µs`, `2.833 GB/s`, `3.376G ops/s`. The unit
/// is a file's text, and is not escaped.
pub fn value(value: f64, unit: &MeasureUnit) -> String {
    let scaled = |steps: &[(f64, &'static str)]| {
        let fitting = steps.iter().find(|(step, _)| value.abs() >= step * 0.99995);
        let (step, name) = *fitting.unwrap_or(&steps[steps.len() - 1]);
        // A whole number of bytes or things is a count; a whole number of milliseconds is chance.
        let is_count = step == 1.0 && value.fract() == 0.0 && unit.as_str() != "s";
        (if is_count { value.to_string() } else { digits(value / step) }, name)
    };
    let (digits, suffix) = match unit.as_str() {
        "s" => scaled(&TIMES),
        "B" => scaled(&BINARY),
        _ => scaled(&DECIMAL),
    };
    match unit.as_str() {
        "s" | "B" => format!("{digits} {suffix}"),
        "B/s" => format!("{digits} {suffix}B/s"),
        "" => format!("{digits}{suffix}"),
        other => format!("{digits}{suffix} {other}"),
    }
}

fn digits(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.3e}"),
        size => format!("{value:.*}", (3.0 - (size * 1.00005).log10().floor()).max(0.0) as usize),
    }
}

/// A change with its sign: `+5.2%`.
pub fn percent(change: f64) -> String {
    match change.abs() {
        ..0.0005 => "0.0%".into(),
        ..10.0 => format!("{:+.1}%", change * 100.0),
        ..1e4 => format!("{:+.0}%", change * 100.0),
        _ => format!("{:+.1e}%", change * 100.0),
    }
}

/// A size of change: `2%`, `0.25%`.
pub fn size(change: f64) -> String {
    if change > 10.0 {
        return "over 1,000%".into();
    }
    let decimals = if change < 0.01 { 2 } else { 1 };
    let digits = format!("{:.decimals$}", change * 100.0);
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}

/// The row's base, head, change, interval and rounds.
pub fn cells(row: &SeriesComparison) -> [String; 5] {
    // Where the units differ, the row has the base's.
    let level = |level: Option<f64>, unit| level.map_or(NONE.into(), |level| value(level, unit));
    let head_unit = row.mismatch.as_ref().and_then(|mismatch| mismatch.head_unit.as_ref());
    let interval = |(low, high)| {
        if low == high { "exact".into() } else { format!("{} to {}", percent(low), percent(high)) }
    };
    [
        level(row.base, &row.unit),
        level(row.head, head_unit.unwrap_or(&row.unit)),
        change(row),
        row.interval.map_or(NONE.into(), interval),
        row.rounds.to_string(),
    ]
}

pub fn change(row: &SeriesComparison) -> String {
    match row.change {
        Some(change) => percent(change),
        None if row.status.is_compared() && row.base == Some(0.0) => "from 0".into(),
        None => NONE.into(),
    }
}
