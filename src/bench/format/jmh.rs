//! JMH's `-rf json`. A benchmark's mode and parameters are part of its name.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{self, Number};
use crate::bench::{Series, round::Report, sample};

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
        [row.benchmark, row.mode].into_iter().chain(params).collect::<Vec<_>>().join(" ")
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
    score: Number,
    score_unit: String,
    /// By fork and iteration. The `sample` mode has a histogram instead.
    #[serde(default)]
    raw_data: Vec<Vec<Number>>,
}

pub fn read(rows: &[&RawValue]) -> Report {
    let mut report = Report::default();
    for raw in rows {
        let Some((name, row)) = json::row::<Name, Row>(raw, &mut report) else { continue };
        report.push(row.primary_metric.series(name.clone()));
        for (measure, metric) in &row.secondary_metrics {
            report.push(Series { judged: false, ..metric.series(format!("{name}|{measure}")) });
        }
    }
    report
}

impl Metric {
    fn series(&self, name: String) -> Series {
        let deviation = sample::variance(self.raw_data.iter().flatten().map(|n| n.0)).sqrt();
        Series::new(name, self.score.0, &self.score_unit).with_noise(deviation / self.score.0)
    }
}
