//! Criterion's folder and cargo-criterion's messages. Their own verdicts are not used.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    BenchFile, json,
    json::{LenientNumber, RawJsonDocument},
};
use crate::{
    bench::{BenchReport, Measurement, RoundError},
    model::json::from_file,
};

#[derive(Deserialize)]
struct Benchmark {
    full_id: String,
}

#[derive(Deserialize)]
struct Estimate {
    #[serde(alias = "estimate")]
    point_estimate: LenientNumber,
    unit: Option<String>,
}

/// Reads an `estimates.json`. The benchmark's name is in the file beside it; the folder's is mangled.
pub fn estimates(
    document: &RawJsonDocument,
    file: &BenchFile,
) -> Result<Option<BenchReport>, RoundError> {
    if is_saved_baseline(file) {
        return Ok(None);
    }
    let bytes = file.beside("benchmark.json")?;
    let bytes = bytes.ok_or_else(|| file.damaged("there is no benchmark.json beside it"))?;
    let benchmark: Benchmark = from_file(&bytes)
        .map_err(|error| file.damaged(format!("the benchmark.json beside it: {error}")))?;
    let typical = match document.field::<Option<Estimate>>("slope", file)? {
        Some(slope) => slope,
        None => document.field("mean", file)?,
    };
    let mut report = BenchReport::default();
    report.push(measurement(benchmark.full_id, &typical, Some(document.field("std_dev", file)?)));
    Ok(Some(report))
}

/// Whether the file's folder has a sibling `new`, and so holds an earlier run or a copy.
fn is_saved_baseline(file: &BenchFile) -> bool {
    let folder = file.name.trim_end_matches(|c| c != '/').trim_end_matches('/');
    let new = format!("{}new/estimates.json", folder.trim_end_matches(|c| c != '/'));
    !folder.is_empty() && file.name != new && file.given.contains(new.as_str())
}

#[derive(Deserialize)]
struct Reason {
    reason: String,
}

#[derive(Deserialize)]
struct Id {
    id: String,
}

impl From<Id> for String {
    fn from(message: Id) -> Self {
        message.id
    }
}

#[derive(Deserialize)]
struct Message {
    typical: Estimate,
    median_abs_dev: Option<Estimate>,
}

/// The lines of `cargo criterion --message-format=json`, if that is what the text holds.
pub fn messages(text: &str, file: &BenchFile) -> Result<Option<BenchReport>, RoundError> {
    if !text.contains("\"benchmark-complete\"") {
        return Ok(None);
    }
    let mut report = BenchReport::default();
    let mut last_reason = String::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| line.starts_with('{')) {
        let raw: &RawValue = serde_json::from_str(line)
            .map_err(|_| file.damaged(format!("line {} is not a whole message", index + 1)))?;
        let Ok(Reason { reason }) = json::parse(raw) else { continue };
        if reason == "benchmark-complete"
            && let Some((name, message)) = json::row::<Id, Message>(raw, &mut report)
        {
            report.push(measurement(name, &message.typical, message.median_abs_dev));
        }
        last_reason = reason;
    }
    match last_reason.as_str() {
        "benchmark-complete" => Err(file.damaged("its last group is never completed")),
        "" => Ok(None),
        _ => Ok(Some(report)),
    }
}

fn measurement(name: String, typical: &Estimate, deviation: Option<Estimate>) -> Measurement {
    let value = typical.point_estimate.0;
    let deviation = deviation.map(|estimate| estimate.point_estimate).unwrap_or_default();
    Measurement::new(name, value, typical.unit.as_deref().unwrap_or("ns"))
        .with_noise(deviation.0 / value)
}
