//! pytest-benchmark's `--benchmark-json`: the median time of each test.

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    BenchFile, json,
    json::{LenientNumber, RawJsonDocument},
};
use crate::bench::{BenchReport, Measurement, RoundError};

#[derive(Deserialize)]
struct Name {
    fullname: String,
}

impl From<Name> for String {
    fn from(row: Name) -> Self {
        row.fullname
    }
}

#[derive(Deserialize)]
struct Row {
    stats: Stats,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    median: LenientNumber,
    stddev: LenientNumber,
    rounds: LenientNumber,
}

pub fn read(document: &RawJsonDocument, file: &BenchFile) -> Result<BenchReport, RoundError> {
    let machine: Value = document.field("machine_info", file)?;
    let machine = machine["cpu"]["brand_raw"].as_str().map(Into::into);
    let mut report = BenchReport { machine, ..BenchReport::default() };
    for raw in document.field::<Vec<&RawValue>>("benchmarks", file)? {
        let Some((name, Row { stats })) = json::row::<Name, _>(raw, &mut report) else { continue };
        // One round has a `stddev` of 0, which is no statement about noise.
        let deviation = if stats.rounds.0 > 1.0 { stats.stddev.0 } else { f64::NAN };
        report.push(
            Measurement::new(name, stats.median.0, "s").with_noise(deviation / stats.median.0),
        );
    }
    Ok(report)
}
