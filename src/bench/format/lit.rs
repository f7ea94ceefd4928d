//! `lit -o FILE` on a suite with metrics, such as LLVM's test-suite: a series `test|metric` for each.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    BenchFile, json,
    json::{LenientNumber, NamedJsonRow, RawJsonDocument},
    llvm_metric::{self, LlvmTest},
};
use crate::bench::{BenchReport, Measurement, RoundError};

const PASSED: [&str; 3] = ["PASS", "FLAKYPASS", "FIXED"];
const NOT_MEASURED: [&str; 4] = ["UNSUPPORTED", "SKIPPED", "EXCLUDED", "XFAIL"];

/// The metrics that running a test yields. The others are left from its build, and so repeat in
/// every round: judged, they would pass one build's noise off as exact.
const OF_THE_RUN: [&str; 2] = ["exec_time", "score"];
/// Judged in a suite that is only compiled.
const OF_THE_BUILD: [&str; 1] = ["compile_time"];

#[derive(Deserialize)]
struct Row {
    code: String,
    #[serde(default)]
    metrics: IndexMap<String, LenientNumber>,
}

/// `None` for the results of ordinary tests, which pass without metrics.
pub fn read(
    document: &RawJsonDocument,
    file: &BenchFile,
) -> Result<Option<BenchReport>, RoundError> {
    let raw_rows: Vec<&RawValue> = document.field("tests", file)?;
    let rows = || raw_rows.iter().filter_map(|raw| json::parse::<Row>(raw).ok());
    if !document.rows_have("tests", "metrics") && rows().any(|row| row.has_passed()) {
        return Ok(None);
    }
    let was_run = rows().any(|row| OF_THE_RUN.iter().any(|&key| row.metrics.contains_key(key)));
    let judged: &[&str] = if was_run { &OF_THE_RUN } else { &OF_THE_BUILD };
    let mut report = BenchReport::default();
    for raw in &raw_rows {
        if let Some((name, row)) = json::row::<NamedJsonRow, Row>(raw, &mut report) {
            row.add_to(&mut report, &LlvmTest::new(&name), judged);
        }
    }
    Ok(Some(report))
}

impl Row {
    fn has_passed(&self) -> bool {
        PASSED.contains(&self.code.as_str())
    }

    fn add_to(&self, report: &mut BenchReport, test: &LlvmTest, judged: &[&str]) {
        if NOT_MEASURED.contains(&self.code.as_str()) {
            return report.skipped(&test.name, &self.code);
        }
        // A suite may define codes of its own, such as `NOEXE` for a test that did not build.
        if !self.has_passed() {
            return report.failed(&test.name, &self.code);
        }
        if !self.metrics.keys().any(|metric| llvm_metric::is_measure(metric)) {
            return report.skipped(&test.name, "it has no metrics");
        }
        for (metric, value) in &self.metrics {
            if llvm_metric::is_measure(metric) {
                let judged = judged.contains(&metric.as_str());
                report.push(Measurement { judged, ..test.measurement(metric, &[value.0]) });
            }
        }
    }
}
