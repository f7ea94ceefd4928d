//! Criterion's folder and cargo-criterion's messages. Their own verdicts are not used.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    BenchFile, json,
    json::{LenientNumber, RawJsonDocument},
};
use crate::{
    bench::{Measurement, RoundError, round::BenchReport},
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

/// An `estimates.json`. Its name is in the file beside it, as the folder's is mangled.
pub fn estimates(
    document: &RawJsonDocument,
    source: &BenchFile,
) -> Result<Option<BenchReport>, RoundError> {
    if is_saved_baseline(source) {
        return Ok(None);
    }
    let bytes = source.beside("benchmark.json")?;
    let bytes = bytes.ok_or_else(|| source.damaged("there is no benchmark.json beside it"))?;
    let benchmark: Benchmark = from_file(&bytes)
        .map_err(|error| source.damaged(format!("the benchmark.json beside it: {error}")))?;
    let typical = match document.field::<Option<Estimate>>("slope", source)? {
        Some(slope) => slope,
        None => document.field("mean", source)?,
    };
    let mut report = BenchReport::default();
    report.push(series(benchmark.full_id, &typical, Some(document.field("std_dev", source)?)));
    Ok(Some(report))
}

/// Beside `new`, any other folder holds an earlier run or a copy.
fn is_saved_baseline(source: &BenchFile) -> bool {
    let folder = source.name.trim_end_matches(|c| c != '/').trim_end_matches('/');
    let new = format!("{}new/estimates.json", folder.trim_end_matches(|c| c != '/'));
    !folder.is_empty() && source.name != new && source.given.contains(new.as_str())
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
pub fn messages(text: &str, source: &BenchFile) -> Result<Option<BenchReport>, RoundError> {
    if !text.contains("\"benchmark-complete\"") {
        return Ok(None);
    }
    let mut report = BenchReport::default();
    let mut last_reason = String::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| line.starts_with('{')) {
        let raw: &RawValue = serde_json::from_str(line)
            .map_err(|_| source.damaged(format!("line {} is not a whole message", index + 1)))?;
        let Ok(Reason { reason }) = json::parse(raw) else { continue };
        if reason == "benchmark-complete"
            && let Some((name, message)) = json::row::<Id, Message>(raw, &mut report)
        {
            report.push(series(name, &message.typical, message.median_abs_dev));
        }
        last_reason = reason;
    }
    match last_reason.as_str() {
        "benchmark-complete" => Err(source.damaged("its last group is never completed")),
        "" => Ok(None),
        _ => Ok(Some(report)),
    }
}

fn series(name: String, typical: &Estimate, deviation: Option<Estimate>) -> Measurement {
    let value = typical.point_estimate.0;
    let deviation = deviation.map(|estimate| estimate.point_estimate).unwrap_or_default();
    Measurement::new(name, value, typical.unit.as_deref().unwrap_or("ns"))
        .with_noise(deviation.0 / value)
}
