//! Bencher Metric Format: `{benchmark: {measure: {value}}}`, without units.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    json,
    json::{LenientNumber, RawJsonDocument, RawJsonObject},
};
use crate::bench::{BenchReport, BetterDirection, Measurement, report::bounded};

#[derive(Deserialize)]
struct Metric {
    value: LenientNumber,
    #[serde(default)]
    lower_value: LenientNumber,
    #[serde(default)]
    upper_value: LenientNumber,
}

/// Nothing marks the format but its shape, which most benchmarks of the file must have.
pub fn read(document: &RawJsonDocument) -> Option<BenchReport> {
    let RawJsonDocument::Object(benchmarks) = document else { return None };
    let shaped = benchmarks.values().filter(|raw| has_shape(raw)).count();
    if shaped == 0 || shaped * 2 < benchmarks.len() {
        return None;
    }
    let mut report = BenchReport::default();
    for (benchmark, raw) in benchmarks {
        let benchmark = &bounded(benchmark);
        match json::parse::<RawJsonObject>(raw) {
            Ok(measures) => {
                for (measure, raw) in &measures {
                    add(&mut report, benchmark, measure, raw);
                }
            }
            Err(cause) => report.unreadable(benchmark, &cause),
        }
    }
    Some(report)
}

fn has_shape(raw: &RawValue) -> bool {
    let is_metric = |raw: &&RawValue| {
        let bounds = ["value", "lower_value", "upper_value"];
        json::parse::<RawJsonObject>(raw).is_ok_and(|metric| {
            metric.contains_key("value") && metric.keys().all(|key| bounds.contains(&key.as_str()))
        })
    };
    json::parse::<RawJsonObject>(raw).is_ok_and(|measures| measures.values().any(is_metric))
}

fn add(report: &mut BenchReport, benchmark: &str, measure: &str, raw: &RawValue) {
    let name = format!("{benchmark}|{measure}");
    let metric: Metric = match json::parse(raw) {
        Ok(metric) => metric,
        Err(cause) => return report.unreadable(name, &cause),
    };
    let value = metric.value.0;
    let lower = metric.lower_value.0;
    let upper = metric.upper_value.0;
    let (unit, direction) = built_in(measure).unwrap_or(("", BetterDirection::of_unit(measure)));
    let brackets = (lower..=upper).contains(&value);
    let noise = if brackets { (upper - lower) / 2.0 / value } else { f64::NAN };
    report.push(Measurement { direction, ..Measurement::new(name, value, unit).with_noise(noise) });
}

/// The measures that Bencher defines itself.
fn built_in(measure: &str) -> Option<(&'static str, Option<BetterDirection>)> {
    let (unit, direction) = match measure.to_lowercase().replace(' ', "-").as_str() {
        "latency" => ("ns", BetterDirection::LowerIsBetter),
        "build-time" => ("s", BetterDirection::LowerIsBetter),
        "file-size" => ("B", BetterDirection::LowerIsBetter),
        "throughput" => ("ops/s", BetterDirection::HigherIsBetter),
        _ => return None,
    };
    Some((unit, Some(direction)))
}
