//! github-action-benchmark's custom JSON: `[{name, unit, value, range}]`.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    json,
    json::{LenientNumber, NamedJsonRow},
};
use crate::bench::{BenchReport, Measurement};

#[derive(Deserialize)]
struct Row<'a> {
    unit: String,
    value: LenientNumber,
    #[serde(borrow)]
    range: Option<&'a RawValue>,
}

pub fn read(rows: &[&RawValue]) -> BenchReport {
    let mut report = BenchReport::default();
    for raw in rows {
        let Some((name, row)) = json::row::<NamedJsonRow, Row>(raw, &mut report) else { continue };
        let noise = row.range.and_then(|range| relative(range.get(), row.value.0));
        report.push(
            Measurement::new(name, row.value.0, &row.unit).with_noise(noise.unwrap_or(f64::NAN)),
        );
    }
    report
}

/// A range is free text, mostly `3`, `"± 3"` or `"5%"`.
fn relative(range: &str, value: f64) -> Option<f64> {
    let range = range.trim_matches(['"', ' ', '±', '+', '/', '-']);
    match range.strip_suffix('%') {
        Some(percent) => Some(percent.trim().parse::<f64>().ok()? / 100.0),
        None => Some(range.parse::<f64>().ok()? / value),
    }
}
