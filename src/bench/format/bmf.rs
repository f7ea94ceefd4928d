//! Bencher Metric Format: `{benchmark: {measure: {value}}}`, without units.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{self, Document, Number, Object};
use crate::bench::{
    Direction, GapKind, Series,
    round::{Report, bounded},
};

#[derive(Deserialize)]
struct Metric {
    value: Number,
    #[serde(default)]
    lower_value: Number,
    #[serde(default)]
    upper_value: Number,
}

/// Nothing marks the format but its shape, which most benchmarks of the file must have.
pub fn read(document: &Document) -> Option<Report> {
    let Document::Object(benchmarks) = document else { return None };
    let shaped = benchmarks.values().filter(|raw| has_shape(raw)).count();
    if shaped == 0 || shaped * 2 < benchmarks.len() {
        return None;
    }
    let mut report = Report::default();
    for (benchmark, raw) in benchmarks {
        let benchmark = &bounded(benchmark);
        match json::parse::<Object>(raw) {
            Ok(measures) => {
                measures
                    .iter()
                    .for_each(|(measure, raw)| add(&mut report, benchmark, measure, raw));
            }
            Err(cause) => report.gap(benchmark, GapKind::Unreadable, &cause),
        }
    }
    Some(report)
}

fn has_shape(raw: &RawValue) -> bool {
    let is_metric = |raw: &&RawValue| {
        let bounds = ["value", "lower_value", "upper_value"];
        json::parse::<Object>(raw).is_ok_and(|metric| {
            metric.contains_key("value") && metric.keys().all(|key| bounds.contains(&key.as_str()))
        })
    };
    json::parse::<Object>(raw).is_ok_and(|measures| measures.values().any(is_metric))
}

fn add(report: &mut Report, benchmark: &str, measure: &str, raw: &RawValue) {
    let name = format!("{benchmark}|{measure}");
    let metric: Metric = match json::parse(raw) {
        Ok(metric) => metric,
        Err(cause) => return report.gap(name, GapKind::Unreadable, &cause),
    };
    let (value, lower, upper) = (metric.value.0, metric.lower_value.0, metric.upper_value.0);
    let (unit, direction) = built_in(measure).unwrap_or(("", Direction::of_unit(measure)));
    let brackets = (lower..=upper).contains(&value);
    let noise = if brackets { (upper - lower) / 2.0 / value } else { f64::NAN };
    report.push(Series { direction, ..Series::new(name, value, unit).with_noise(noise) });
}

/// The measures that Bencher defines itself.
fn built_in(measure: &str) -> Option<(&'static str, Option<Direction>)> {
    let (unit, direction) = match measure.to_lowercase().replace(' ', "-").as_str() {
        "latency" => ("ns", Direction::LowerIsBetter),
        "build-time" => ("s", Direction::LowerIsBetter),
        "file-size" => ("B", Direction::LowerIsBetter),
        "throughput" => ("ops/s", Direction::HigherIsBetter),
        _ => return None,
    };
    Some((unit, Some(direction)))
}
