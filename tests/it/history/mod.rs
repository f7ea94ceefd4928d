//! Benchmark histories: the rule, the results folder, and the server's nights.

mod command;
mod errands;
mod gpus;
mod nights;
mod recorded;
mod results_repository;
mod rule;
mod schedule;
mod server;
pub mod slack;
mod slang;
mod slang_steps;
mod transfer;

use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::support;

/// Just enough nights to judge by, in milliseconds.
const QUIET: [f64; 6] = [100.0, 100.5, 99.6, 100.2, 99.5, 100.0];

/// A `results.json` in which `link|compileInner` takes this long, beside a steady workload.
fn results(millis: f64) -> String {
    let stat = |median| json!({ "median": median, "min": median, "stdev": 0.1, "n": 5 });
    let row = |workload: &str, total: f64| {
        json!({
            "workload": workload, "size": 10, "ok": true, "cmd": "slangc a.slang",
            "timers": { "compileInner": stat(total), "parse": stat(total / 4.0) },
            "primary_timers": ["compileInner"],
        })
    };
    json!([row("link", millis), row("steady", 50.0)]).to_string()
}

fn write(dir: &Path, name: &str, text: impl AsRef<str>) {
    support::write(dir, &[(name, text.as_ref())]);
}

fn label(day: usize) -> String {
    format!("2026-01-{day:02}-{day:09}")
}

fn write_night(dir: &Path, day: usize, machine: &str, millis: f64) {
    let meta = json!({
        "date": format!("2026-01-{day:02}"), "commit": format!("{day:09}{}", "a".repeat(31)),
        "runner": machine, "kind": "daily", "corpus_sha": "corpus",
    });
    write(dir, &format!("daily/{}/meta.json", label(day)), meta.to_string());
    write(dir, &format!("daily/{}/results.json", label(day)), results(millis));
}

/// A results folder with a night for each value, from the first of January.
fn folder(nights: &[f64]) -> tempfile::TempDir {
    let dir = tempfile::TempDir::new().unwrap();
    nights.iter().zip(1..).for_each(|(&millis, day)| write_night(dir.path(), day, "box", millis));
    dir
}

fn json_of(command: &mut Command) -> (i32, Value) {
    let ran = support::run(command.arg("--json"));
    (ran.status, ran.json())
}

fn trend_of(dir: &Path) -> (i32, Value) {
    json_of(support::proofgate().arg("trend").arg(dir))
}

/// `series label status` for each change.
fn changes(document: &Value) -> Vec<String> {
    let words = |change: &Value| {
        ["series", "label", "status"].map(|key| change[key].as_str().unwrap().to_owned())
    };
    document["changes"].as_array().unwrap().iter().map(|change| words(change).join(" ")).collect()
}
