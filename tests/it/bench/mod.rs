//! Benchmark results: reading them, the rule, the report and the command.

mod asv;
mod axes;
mod catch2;
mod clocks;
mod command;
mod formats;
mod llvm;
mod matching;
mod open_series;
mod planted;
mod properties;
#[cfg(unix)]
mod recipes;
mod recorded;
mod report;
mod rounds;
mod rule;

use std::collections::BTreeMap;

use proofgate::internals::{
    bench::{
        BenchComparison, BenchRound, Measurement, RoundError, RoundPair, SeriesStatus, compare,
        read_round,
    },
    model::{BenchRules, FileError, JobFiles, ReportFile},
};
use serde_json::{Value, json};

/// The output of the real tools on small suites of ours.
const FIXTURES: [&str; 8] = [
    "go.txt",
    "google.json",
    "hyperfine.json",
    "libtest.txt",
    "pytest.json",
    "asv.json",
    "catch2.xml",
    "lit.json",
];

struct Memory(BTreeMap<String, Vec<u8>>);

impl JobFiles for Memory {
    fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    fn read(&self, name: &str) -> Result<ReportFile, FileError> {
        let missing = || FileError { name: name.into(), cause: "no such file".into() };
        Ok(ReportFile { name: name.into(), bytes: self.0.get(name).ok_or_else(missing)?.clone() })
    }
}

fn try_read(files: &[(&str, impl AsRef<[u8]>)]) -> Result<BenchRound, RoundError> {
    let files =
        Memory(files.iter().map(|(name, text)| ((*name).into(), text.as_ref().into())).collect());
    read_round(&files, &files.names(), &[])
}

fn read(text: &str) -> BenchRound {
    try_read(&[("results", text)]).unwrap()
}

fn fixture(name: &str) -> String {
    crate::support::read(format!("tests/fixtures/bench/{name}"))
}

/// github-action-benchmark's custom JSON, in milliseconds.
fn custom(values: &[(&str, f64)]) -> String {
    let rows =
        values.iter().map(|(name, value)| json!({ "name": name, "unit": "ms", "value": value }));
    Value::from_iter(rows).to_string()
}

/// An NVBench file with the benchmark `copy`.
fn nvbench(device: &str, states: &[Value]) -> String {
    let benchmarks = json!([{ "name": "copy", "axes": null, "states": states }]);
    json!({ "devices": [{ "id": 0, "name": device }], "benchmarks": benchmarks }).to_string()
}

fn state(name: &str, seconds: f64, noise: Option<f64>) -> Value {
    let summary = |tag: &str, value: f64| json!({ "tag": tag, "data": [{ "name": "value", "value": value.to_string() }] });
    let mut summaries = vec![summary("nv/cold/time/gpu/mean", seconds)];
    summaries.extend(noise.map(|noise| summary("nv/cold/time/gpu/stdev/relative", noise)));
    json!({ "name": name, "device": 0, "summaries": summaries, "is_skipped": false })
}

fn skipped_state(name: &str, reason: &str) -> Value {
    json!({ "name": name, "device": 0, "summaries": null, "is_skipped": true, "skip_reason": reason })
}

/// The series `x`, with a value for each round.
fn pairs(unit: &str, base: &[f64], head: &[f64]) -> Vec<RoundPair> {
    let round = |&value| BenchRound::from_iter([Measurement::new("x", value, unit)]);
    base.iter()
        .zip(head)
        .map(|(base, head)| RoundPair { base: round(base), head: round(head) })
        .collect()
}

/// The same two runs, so many times.
fn replay(base: BenchRound, head: BenchRound, rounds: usize) -> BenchComparison {
    compare(&vec![RoundPair { base, head }; rounds], &BenchRules::default())
}

fn statuses(comparison: &BenchComparison) -> Vec<(&str, SeriesStatus)> {
    comparison.benchmarks.iter().map(|row| (row.name.as_str(), row.status)).collect()
}
