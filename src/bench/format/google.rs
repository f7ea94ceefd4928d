//! Google Benchmark's JSON. Real time is judged; CPU time and counters are details.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    BenchFile, json,
    json::{LenientNumber, RawJsonDocument, RawJsonObject},
};
use crate::bench::{BenchReport, MAX_SERIES, Measurement, RoundError};

/// The keys with numbers that are not measures.
const BOOKKEEPING: [&str; 6] = [
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
];

#[derive(Deserialize)]
struct Context {
    num_cpus: Option<u32>,
    #[serde(default)]
    caches: Vec<Cache>,
}

#[derive(Deserialize)]
struct Cache {
    size: u64,
}

#[derive(Deserialize)]
struct Name {
    name: String,
    run_name: Option<String>,
}

impl From<Name> for String {
    fn from(row: Name) -> Self {
        row.run_name.unwrap_or(row.name)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    /// The two indices tell apart the benchmarks that were given one name.
    family_index: u64,
    per_family_instance_index: u64,
    /// 0 in old files.
    repetitions: usize,
    aggregate_name: Option<String>,
    time_unit: Option<String>,
    error_occurred: bool,
    error_message: String,
    skipped: bool,
    skip_message: String,
}

/// One measure of one benchmark, gathered from its rows.
#[derive(Default)]
struct Measure {
    unit: String,
    judged: bool,
    /// How many repetitions one benchmark has, if the file says.
    planned: usize,
    repetitions: Vec<f64>,
    aggregates: IndexMap<String, f64>,
}

pub fn read(document: &RawJsonDocument, file: &BenchFile) -> Result<BenchReport, RoundError> {
    let context: Option<Context> = document.field("context", file)?;
    let mut report =
        BenchReport { machine: context.and_then(Context::machine), ..BenchReport::default() };
    let mut measures = IndexMap::new();
    for raw in document.field::<Vec<&RawValue>>("benchmarks", file)? {
        let Some((name, row)) = json::row::<Name, Row>(raw, &mut report) else { continue };
        if row.error_occurred {
            report.failed(name, &row.error_message);
        } else if row.skipped {
            report.skipped(name, &row.skip_message);
        } else if matches!(row.aggregate_name.as_deref(), None | Some("mean" | "median" | "stddev"))
        {
            let fields = json::parse(raw).map_err(|cause| file.damaged(cause))?;
            row.gather(&name, &fields, &mut measures);
        }
        if measures.len() > MAX_SERIES {
            return Err(RoundError::TooLarge);
        }
    }
    // Repetitions may be interleaved at random, and namesakes are numbered in the order that they have here.
    measures.sort_by_key(|(indices, _), _| *indices);
    for ((_, name), measure) in measures {
        for measurement in measure.measurements(&name) {
            report.push(Measurement { judged: measure.judged, ..measurement });
        }
    }
    Ok(report)
}

impl Context {
    /// Describes the machine by its CPUs and cache. The host's name would differ between
    /// two containers on one machine.
    fn machine(self) -> Option<String> {
        let cache = self.caches.last().map(|cache| format!(", {} KiB of cache", cache.size / 1024));
        Some(format!("{} CPUs{}", self.num_cpus?, cache.unwrap_or_default()))
    }
}

impl Row {
    fn gather(
        &self,
        name: &str,
        fields: &RawJsonObject,
        measures: &mut IndexMap<((u64, u64), String), Measure>,
    ) {
        let time_unit = self.time_unit.as_deref().unwrap_or("ns");
        let mut add = |name: String, value: f64, unit: &str, judged: bool| {
            let new = || Measure {
                unit: unit.into(),
                judged,
                planned: self.repetitions,
                ..Measure::default()
            };
            let measure = measures
                .entry(((self.family_index, self.per_family_instance_index), name))
                .or_insert_with(new);
            match &self.aggregate_name {
                Some(aggregate) => drop(measure.aggregates.insert(aggregate.clone(), value)),
                None => measure.repetitions.push(value),
            }
        };
        let time = fields.get("real_time").map(|&raw| LenientNumber::from(raw)).unwrap_or_default();
        add(name.into(), time.0, time_unit, true);
        for (key, raw) in fields.iter().filter(|(key, raw)| is_detail(key, raw)).take(MAX_SERIES) {
            let unit = match key.as_str() {
                "cpu_time" => time_unit,
                "bytes_per_second" => "B/s",
                "items_per_second" => "items/s",
                _ => "",
            };
            add(format!("{name}|{key}"), LenientNumber::from(*raw).0, unit, false);
        }
    }
}

fn is_detail(key: &str, raw: &RawValue) -> bool {
    let is_text = ["name", "run_name", "label"].contains(&key);
    let is_number = raw.get().trim_matches('"').parse::<f64>().is_ok();
    is_number && !is_text && key != "real_time" && !BOOKKEEPING.contains(&key)
}

impl Measure {
    /// One measurement, or several for benchmarks of one name in a file without indices.
    fn measurements(&self, name: &str) -> Vec<Measurement> {
        if !self.repetitions.is_empty() {
            let each = if self.planned == 0 { self.repetitions.len() } else { self.planned };
            let of_samples = |samples| Measurement::of_samples(name, samples, &self.unit);
            return self.repetitions.chunks(each).map(of_samples).collect();
        }
        let aggregate = |name: &str| self.aggregates.get(name).copied();
        let value = aggregate("median").or(aggregate("mean")).unwrap_or(f64::NAN);
        let deviation = aggregate("stddev").unwrap_or(f64::NAN);
        vec![Measurement::new(name, value, &self.unit).with_noise(deviation / value)]
    }
}
