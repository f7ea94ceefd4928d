//! LNT's reports: a series `test|metric` for each metric. Format 2 has a row for each test, and
//! format 1, which `lnt runtest` writes, one for each test and metric. Rows that repeat add samples.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    BenchFile, json,
    json::{LenientNumber, NamedJsonRow, RawJsonDocument, RawJsonObject},
    llvm_metric::{self, LlvmTest},
};
use crate::bench::{BenchReport, Measurement, RoundError, report::bounded};

/// Values of a `…_status` metric. Any other is a failure.
const PASS: f64 = 0.0;
const EXPECTED_FAILURE: f64 = 2.0;

/// The parts of `wall_time`.
const DETAILS: [&str; 2] = ["user_time", "sys_time"];

/// The endings of names in format 1, with the metrics of format 2 that they stand for.
const OLD_METRICS: [(&str, &str); 7] = [
    ("compile", "compile_time"),
    ("exec", "execution_time"),
    ("mem", "mem_bytes"),
    ("size", "size_bytes"),
    ("sys", "sys_time"),
    ("user", "user_time"),
    ("wall", "wall_time"),
];

type SamplesByMetric = IndexMap<String, Vec<f64>>;

#[derive(Deserialize)]
struct OldName {
    #[serde(rename = "Name")]
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OldRow<'a> {
    #[serde(borrow)]
    data: &'a RawValue,
    #[serde(borrow, default)]
    info: RawJsonObject<'a>,
}

#[derive(Default)]
struct Reader {
    report: BenchReport,
    tests: IndexMap<String, SamplesByMetric>,
}

pub fn read(document: &RawJsonDocument, file: &BenchFile) -> Result<BenchReport, RoundError> {
    let version: Option<LenientNumber> = document.field("format_version", file)?;
    if version.is_some_and(|version| version.0 != 2.0) {
        return Err(file.damaged("its `format_version` is not 2"));
    }
    let mut reader = Reader::default();
    for raw in document.field::<Vec<&RawValue>>("tests", file)? {
        let row = json::row::<NamedJsonRow, RawJsonObject>(raw, &mut reader.report);
        let Some((name, row)) = row else { continue };
        let metrics = reader.tests.entry(name).or_default();
        for (metric, data) in row.into_iter().filter(|(key, _)| !is_bookkeeping(key)) {
            metrics.entry(metric).or_default().extend(samples(data));
        }
    }
    Ok(reader.finish(&document.field("machine", file)?))
}

pub fn read_format_1(
    document: &RawJsonDocument,
    file: &BenchFile,
) -> Result<BenchReport, RoundError> {
    let run: Value = document.field("Run", file)?;
    let prefix = format!("{}.", run["Info"]["tag"].as_str().unwrap_or_default());
    let mut reader = Reader::default();
    for (index, raw) in document.field::<Vec<&RawValue>>("Tests", file)?.into_iter().enumerate() {
        match json::parse::<OldName>(raw) {
            Ok(OldName { name }) => {
                reader.add_old_row(name.strip_prefix(&prefix).unwrap_or(&name), raw);
            }
            Err(cause) => reader.report.unreadable(format!("row {}", index + 1), &cause),
        }
    }
    let machine: Value = document.field("Machine", file)?;
    Ok(reader.finish(&machine["Info"]))
}

impl Reader {
    fn add_old_row(&mut self, name: &str, raw: &RawValue) {
        let Some((test, metric)) = split_old_name(name) else {
            return self.report.unreadable(name, "its name does not end in a metric");
        };
        let cause = match json::parse::<OldRow>(raw) {
            Ok(row) if row.info.is_empty() => {
                let metrics = self.tests.entry(bounded(test)).or_default();
                return metrics.entry(metric).or_default().extend(samples(row.data));
            }
            Ok(_) => "LNT allows a test no `Info`".into(),
            Err(cause) => cause,
        };
        self.report.unreadable(format!("{}|{metric}", LlvmTest::new(test).name), &cause);
    }

    fn finish(mut self, machine: &Value) -> BenchReport {
        // The machine's name would not do: it often holds a host's name, or the compiler's.
        let hardware = machine["hardware"].as_str().or(machine["hw.model"].as_str());
        self.report.machine = hardware.map(bounded);
        for (name, metrics) in &self.tests {
            add_test(&mut self.report, &LlvmTest::new(name), metrics);
        }
        self.report
    }
}

fn add_test(report: &mut BenchReport, test: &LlvmTest, metrics: &SamplesByMetric) {
    // A hash that could not be computed spoils no measure.
    let statuses = || metrics.iter().filter(|(key, _)| is_status(key) && *key != "hash_status");
    let is_failure = |status: &f64| ![PASS, EXPECTED_FAILURE].contains(status);
    if let Some((key, _)) = statuses().find(|(_, values)| values.iter().any(is_failure)) {
        return report.failed(&test.name, &format!("its `{key}` is a failure"));
    }
    if statuses().any(|(_, values)| values.contains(&EXPECTED_FAILURE)) {
        return report.skipped(&test.name, "it is expected to fail");
    }
    let is_measure = |key: &str| llvm_metric::is_measure(key) && !is_status(key);
    if !metrics.keys().any(|key| is_measure(key)) {
        return report.skipped(&test.name, "it has no metrics");
    }
    for (metric, samples) in metrics.iter().filter(|(key, _)| is_measure(key)) {
        let measurement = test.measurement(metric, samples);
        // A suite of one's own may define fields of text.
        let is_numeric = measurement.value.is_finite() || measurement.direction.is_some();
        let judged = is_numeric && !DETAILS.contains(&metric.as_str());
        report.push(Measurement { judged, ..measurement });
    }
}

fn is_status(key: &str) -> bool {
    key.ends_with("_status")
}

/// A report that is downloaded from a server has its database's keys.
fn is_bookkeeping(key: &str) -> bool {
    key == "name" || key == "id" || key.ends_with("_id")
}

/// The test and the metric in `test.exec` or `test.exec.status`.
fn split_old_name(name: &str) -> Option<(&str, String)> {
    if let Some((test, step)) = name.strip_suffix(".status").and_then(|it| it.rsplit_once('.')) {
        let step = if step == "exec" { "execution" } else { step };
        return Some((test, format!("{step}_status")));
    }
    let (test, ending) = name.rsplit_once('.')?;
    let renamed = OLD_METRICS.iter().find(|(old, _)| *old == ending);
    Some((test, renamed.map_or(ending, |(_, new)| new).into()))
}

/// One value, or a list of them. Null stands for a sample that lacks this metric.
fn samples(data: &RawValue) -> impl Iterator<Item = f64> {
    let values = json::parse::<Vec<&RawValue>>(data).unwrap_or_else(|_| vec![data]);
    values.into_iter().filter(|raw| raw.get() != "null").map(|raw| LenientNumber::from(raw).0)
}
