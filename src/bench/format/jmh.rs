//! JMH's `-rf json`. A benchmark's mode and parameters are part of its name.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools as _;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{json, json::LenientNumber};
use crate::bench::{BenchReport, Measurement, stats};

#[derive(Deserialize)]
struct Name {
    benchmark: String,
    mode: String,
    #[serde(default)]
    params: BTreeMap<String, String>,
}

impl From<Name> for String {
    fn from(row: Name) -> Self {
        let params = row.params.iter().map(|(key, value)| format!("{key}={value}"));
        [row.benchmark, row.mode].into_iter().chain(params).join(" ")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    primary_metric: Metric,
    #[serde(default)]
    secondary_metrics: IndexMap<String, Metric>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    score: LenientNumber,
    score_unit: String,
    /// The samples, by fork and iteration. The `sample` mode has a histogram instead.
    #[serde(default)]
    raw_data: Vec<Vec<LenientNumber>>,
}

pub fn read(rows: &[&RawValue]) -> BenchReport {
    let mut report = BenchReport::default();
    for raw in rows {
        let Some((name, row)) = json::row::<Name, Row>(raw, &mut report) else { continue };
        report.push(row.primary_metric.measurement(name.clone()));
        for (measure, metric) in &row.secondary_metrics {
            report.push(Measurement {
                judged: false,
                ..metric.measurement(format!("{name}|{measure}"))
            });
        }
    }
    report
}

impl Metric {
    fn measurement(&self, name: String) -> Measurement {
        let deviation = stats::variance(self.raw_data.iter().flatten().map(|n| n.0)).sqrt();
        Measurement::new(name, self.score.0, &self.score_unit).with_noise(deviation / self.score.0)
    }
}
