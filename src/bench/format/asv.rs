//! The results of airspeed velocity (asv), in version 2: a series for each benchmark and each
//! combination of its parameters, named as `asv compare` names it.

use std::collections::HashMap;

use itertools::Itertools as _;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    BenchFile, json,
    json::{LenientNumber, RawJsonDocument, RawJsonObject},
};
use crate::bench::{
    BenchReport, BetterDirection, MAX_SERIES, Measurement, RoundError, report::bounded,
};

/// A few lines of parameters can have more combinations than any suite runs.
const MAX_NAME_BYTES_IN_ALL: usize = 64 << 20;

/// The distance between the quartiles of a normal distribution, in standard deviations.
const QUARTILE_DISTANCE: f64 = 1.349;

/// How a function's name starts, and the unit of its results.
const KINDS: [(&str, &str); 7] = [
    ("time_", "s"),
    ("Time", "s"),
    ("timeraw_", "s"),
    ("mem_", "B"),
    ("Mem", "B"),
    ("peakmem_", "B"),
    ("PeakMem", "B"),
];

/// The columns of one benchmark. A list of values has an entry for each combination.
struct Row<'a> {
    /// The values of each parameter, as Python's `repr` spells them.
    params: Vec<Vec<String>>,
    /// `None` if all combinations failed.
    results: Option<Vec<&'a RawValue>>,
    /// By default, a hash of the benchmark's code.
    version: Option<String>,
    lower_quartiles: Vec<LenientNumber>,
    upper_quartiles: Vec<LenientNumber>,
    sample_counts: Vec<LenientNumber>,
}

/// An entry of `benchmarks.json`.
#[derive(Deserialize)]
struct Description {
    #[serde(rename = "type")]
    kind: String,
    unit: String,
}

struct Scale {
    unit: String,
    direction: Option<BetterDirection>,
}

pub fn read(document: &RawJsonDocument, file: &BenchFile) -> Result<BenchReport, RoundError> {
    let columns: Vec<String> = document.field("result_columns", file)?;
    if !columns.iter().any(|column| column == "result") {
        return Err(file.damaged("`result_columns` lacks `result`"));
    }
    let columns: HashMap<&str, usize> = columns.iter().map(String::as_str).zip(0..).collect();
    let descriptions = descriptions(file)?;
    let machine = machine(&document.field("params", file)?);
    let mut report = BenchReport { machine, ..BenchReport::default() };
    let mut name_bytes = 0;
    for (benchmark, raw) in document.field::<RawJsonObject>("results", file)? {
        let row = match Row::parse(raw, &columns) {
            Ok(row) => row,
            Err(cause) => {
                report.unreadable(benchmark, &cause);
                continue;
            }
        };
        let scale = Scale::of(&benchmark, descriptions.get(&benchmark));
        for (index, name) in row.names(&benchmark).enumerate() {
            name_bytes += name.len();
            if name_bytes > MAX_NAME_BYTES_IN_ALL || report.size() > MAX_SERIES {
                return Err(RoundError::TooLarge);
            }
            row.add_to(&mut report, name, index, &scale);
        }
    }
    Ok(report)
}

/// Whether this is the `benchmarks.json` or a `machine.json` of a folder of results.
pub fn is_companion(document: &RawJsonDocument, file: &BenchFile) -> bool {
    let RawJsonDocument::Object(object) = document else { return false };
    let is_described = |raw: &&RawValue| json::parse::<Description>(raw).is_ok();
    match file.name.rsplit('/').next() {
        Some("machine.json") => document.has("version") && document.has("machine"),
        Some("benchmarks.json") => document.has("version") && object.values().any(is_described),
        _ => false,
    }
}

/// What `benchmarks.json`, in the folder above the machine's, says of each benchmark.
fn descriptions(file: &BenchFile) -> Result<HashMap<String, Description>, RoundError> {
    let Some(bytes) = file.above("benchmarks.json")? else { return Ok(HashMap::new()) };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let text = json::quote_bare_numbers(&text);
    let entries: RawJsonObject = serde_json::from_str(&text)
        .map_err(|error| file.damaged(format!("the benchmarks.json above it: {error}")))?;
    Ok(entries.into_iter().filter_map(|(name, raw)| Some((name, json::parse(raw).ok()?))).collect())
}

/// Describes the machine by its CPUs. Its name is the host's, which differs between containers.
fn machine(params: &Value) -> Option<String> {
    let stated = |key: &str| params[key].as_str().filter(|text| !text.is_empty());
    let count = stated("num_cpu").map(|count| format!(", {count} CPUs")).unwrap_or_default();
    Some(bounded(&format!("{}{count}", stated("cpu")?)))
}

impl Scale {
    fn of(benchmark: &str, description: Option<&Description>) -> Self {
        let cost = |unit: &str| Self {
            unit: unit.into(),
            direction: Some(BetterDirection::LowerIsBetter),
        };
        let Some(Description { kind, unit }) = description else {
            let function = benchmark.rsplit('.').next().unwrap_or_default();
            return match KINDS.iter().find(|(start, _)| function.starts_with(start)) {
                Some((_, unit)) => cost(unit),
                None => Self { unit: String::new(), direction: None },
            };
        };
        // `unit` is the unit of a `track_` benchmark that states none.
        let unit = if unit == "unit" { String::new() } else { bounded(unit) };
        match kind.as_str() {
            "memory" | "peakmemory" => cost(&unit),
            _ => Self { direction: BetterDirection::of_unit(&unit), unit },
        }
    }
}

impl<'a> Row<'a> {
    fn parse(raw: &'a RawValue, columns: &HashMap<&str, usize>) -> Result<Self, String> {
        let cells: Vec<&RawValue> = json::parse(raw)?;
        // Nulls at the end of a row are left out.
        let cell = |column: &str| {
            columns.get(column).and_then(|&at| cells.get(at).copied()).unwrap_or(RawValue::NULL)
        };
        let statistic = |column: &str| json::parse(cell(column)).unwrap_or_default();
        let params: Option<Vec<Vec<String>>> = json::parse(cell("params"))?;
        let row = Self {
            params: params.unwrap_or_default(),
            results: json::parse(cell("result"))?,
            version: json::parse::<Option<String>>(cell("version"))?.map(|it| version(&it)),
            lower_quartiles: statistic("stats_q_25"),
            upper_quartiles: statistic("stats_q_75"),
            sample_counts: statistic("stats_repeat"),
        };
        let combinations = row.params.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if combinations == 0 {
            return Err("a parameter has no values".into());
        }
        if row.results.as_ref().is_some_and(|results| results.len() != combinations) {
            return Err("its results do not match its parameters".into());
        }
        Ok(row)
    }

    /// The names of the combinations, in the order of the results.
    fn names(&self, benchmark: &str) -> impl Iterator<Item = String> {
        let on_one_line = |values: &Vec<String>| -> Vec<String> {
            values.iter().map(|value| value.split_whitespace().join(" ")).collect()
        };
        let params: Vec<Vec<String>> = self.params.iter().map(on_one_line).collect();
        let choices = self.params.iter().map(|values| 0..values.len()).multi_cartesian_product();
        choices.map(move |choice| {
            if choice.is_empty() {
                return benchmark.into();
            }
            let values = params.iter().zip(choice).map(|(values, at)| &values[at]).join(", ");
            format!("{benchmark}({values})")
        })
    }

    fn add_to(&self, report: &mut BenchReport, name: String, index: usize, scale: &Scale) {
        let result = self.results.as_ref().map_or(RawValue::NULL, |results| results[index]);
        match result.get() {
            "null" => report.failed(name, ""),
            "\"NaN\"" => report.skipped(name, ""),
            _ => {
                let value = LenientNumber::from(result).0;
                let measurement = Measurement::new(name, value, &scale.unit);
                report.push(Measurement {
                    direction: scale.direction,
                    setup: self.version.clone(),
                    ..measurement.with_noise(self.deviation(index) / value)
                });
            }
        }
    }

    /// The standard deviation that the quartiles imply. NaN if there are none, or one sample.
    fn deviation(&self, index: usize) -> f64 {
        let at = |column: &[LenientNumber]| column.get(index).copied().unwrap_or_default().0;
        if at(&self.sample_counts) > 1.0 {
            (at(&self.upper_quartiles) - at(&self.lower_quartiles)) / QUARTILE_DISTANCE
        } else {
            f64::NAN
        }
    }
}

/// asv does not compare results of two versions of a benchmark.
fn version(stated: &str) -> String {
    let is_hash = stated.len() == 64 && stated.bytes().all(|byte| byte.is_ascii_hexdigit());
    format!("benchmark version {}", bounded(if is_hash { &stated[..12] } else { stated }))
}
