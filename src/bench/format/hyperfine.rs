//! hyperfine's `--export-json`: the median time of each command.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    BenchFile, json,
    json::{LenientNumber, RawJsonDocument},
};
use crate::bench::{BenchReport, Measurement, RoundError};

#[derive(Deserialize)]
struct Command {
    command: String,
}

impl From<Command> for String {
    fn from(row: Command) -> Self {
        row.command
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    median: Option<LenientNumber>,
    mean: LenientNumber,
    stddev: LenientNumber,
    /// Null for a run that a signal ended.
    exit_codes: Vec<Option<i64>>,
}

pub fn read(document: &RawJsonDocument, file: &BenchFile) -> Result<BenchReport, RoundError> {
    let mut report = BenchReport::default();
    for raw in document.field::<Vec<&RawValue>>("results", file)? {
        let Some((name, row)) = json::row::<Command, Row>(raw, &mut report) else { continue };
        let value = row.median.unwrap_or(row.mean).0;
        match row.exit_codes.iter().find(|&&code| code != Some(0)) {
            Some(Some(code)) => report.failed(name, &format!("exit status {code}")),
            Some(None) => report.failed(name, "ended by a signal"),
            None => {
                report.push(Measurement::new(name, value, "s").with_noise(row.stddev.0 / value))
            }
        }
    }
    Ok(report)
}
