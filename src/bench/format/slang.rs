//! Slang's `results.json`: a series `workload|timer` for each timer of each workload.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{BenchFile, json, json::LenientNumber};
use crate::{
    bench::{BenchReport, BetterDirection, Measurement, RoundError},
    model::json::from_file,
};

/// The timer that is judged for every workload, besides the workload's `primary_timers`.
pub const TOTAL: &str = "compileInner";

#[derive(Deserialize)]
struct Workload {
    workload: String,
}

impl From<Workload> for String {
    fn from(row: Workload) -> Self {
        row.workload
    }
}

#[derive(Deserialize)]
struct Row {
    size: Option<u64>,
    ok: Option<bool>,
    expected_fail: Option<bool>,
    error: Option<String>,
    timers: Option<IndexMap<String, Option<Stat>>>,
    memory: Option<IndexMap<String, Option<Stat>>>,
    rss_kb: Option<Stat>,
    primary_timers: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stat {
    median: LenientNumber,
    stdev: LenientNumber,
    /// In our own export, a series that this format cannot express.
    series: Option<Measurement>,
}

pub fn read(rows: &[&RawValue], file: &BenchFile) -> Result<BenchReport, RoundError> {
    let runner = runner(file)?;
    let mut report = BenchReport::default();
    let mut seen = HashSet::new();
    for raw in rows {
        let Some((workload, row)) = json::row::<Workload, Row>(raw, &mut report) else { continue };
        // A sweep lists the size that is tracked first.
        let tracked = seen.insert(workload.clone());
        let size = row.size.unwrap_or_default();
        let name = if tracked { workload } else { format!("{workload}@{size}") };
        if row.ok == Some(false) && row.expected_fail != Some(true) {
            report.failed(name, row.error.as_deref().unwrap_or_default());
            continue;
        }
        for (timer, stat) in row.stats() {
            if let Some(exported) = &stat.series {
                report.push(exported.clone());
                continue;
            }
            let unit = if timer.ends_with("Kb") { "KiB" } else { "ms" };
            let measurement = Measurement::new(format!("{name}|{timer}"), stat.median.0, unit);
            report.push(Measurement {
                direction: Some(BetterDirection::LowerIsBetter),
                judged: tracked && row.judges(timer),
                setup: Some(format!("size {size}")),
                ..measurement.with_noise(stat.stdev.0 / stat.median.0)
            });
        }
    }
    report.machine = runner;
    Ok(report)
}

impl Row {
    fn stats(&self) -> impl Iterator<Item = (&str, &Stat)> {
        let named = self.timers.iter().chain(&self.memory).flatten();
        named
            .filter_map(|(name, stat)| Some((name.as_str(), stat.as_ref()?)))
            .chain(self.rss_kb.iter().map(|stat| ("peakRssKb", stat)))
    }

    fn judges(&self, timer: &str) -> bool {
        timer == TOTAL || self.primary_timers.iter().flatten().any(|primary| primary == timer)
    }
}

/// The machine's fingerprint, from the `meta.json` that a nightly run has beside its results.
fn runner(file: &BenchFile) -> Result<Option<String>, RoundError> {
    let Some(bytes) = file.beside("meta.json")? else { return Ok(None) };
    let meta: Value = from_file(&bytes)
        .map_err(|error| file.damaged(format!("the meta.json beside it: {error}")))?;
    Ok(meta["runner"].as_str().map(Into::into))
}
