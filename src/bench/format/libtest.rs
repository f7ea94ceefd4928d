//! The output of `cargo bench`, and of Criterion with `--output-format bencher`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::BenchFile;
use crate::bench::{Measurement, MissingValueKind, RoundError, round::BenchReport};

const NO_RESULT: &str = "its result cannot be read";

static MEASUREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^bench:\s+(\S+) (\S+) \(\+/- (\S+)\)").expect("a valid expression")
});

/// A report for each of cargo's targets, since two of them may use one name.
pub fn read(text: &str, source: &BenchFile) -> Result<Vec<BenchReport>, RoundError> {
    let mut reports = IndexMap::<&str, BenchReport>::new();
    let mut target = "";
    let mut unended = 0;
    let mut has_started = false;
    // What a benchmark prints comes between its name and its result.
    let mut awaited = None;
    for line in text.lines().map(str::trim) {
        let report = reports.entry(target).or_default();
        if let Some(next) = target_of(line) {
            lose(report, awaited.take());
            target = next;
        } else if is_start(line) {
            has_started = true;
            unended += 1;
        } else if line.starts_with("test result: ") {
            unended -= 1;
            lose(report, awaited.take());
        } else if let Some((name, result)) = split(line) {
            lose(report, awaited);
            awaited = (!add(report, name, result)).then_some(name);
        } else {
            awaited = awaited.filter(|name| !add(report, name, line));
        }
    }
    if !has_started
        && reports.values().all(|it| it.series.is_empty())
        && !text.contains("... bench:")
    {
        return Ok(Vec::new());
    }
    if unended > 0 {
        return Err(source.damaged("a `running …` has no `test result:`"));
    }
    if let Some(name) = awaited {
        return Err(source.damaged(format!("`{name}` has no result")));
    }
    reports.retain(|_, report| report.size() > 0);
    Ok(reports
        .into_iter()
        .map(|(target, report)| BenchReport { path: target.into(), ..report })
        .collect())
}

fn lose(report: &mut BenchReport, name: Option<&str>) {
    if let Some(name) = name {
        report.gap(name, MissingValueKind::Unreadable, NO_RESULT);
    }
}

/// `json` in `Running benches/json.rs (target/release/deps/json-1f2e3d)`.
fn target_of(line: &str) -> Option<&str> {
    let program = line.strip_prefix("Running ")?.strip_suffix(')')?.rsplit(['/', '\\']).next()?;
    Some(program.rsplit_once('-')?.0)
}

fn is_start(line: &str) -> bool {
    let count = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    count.is_some_and(|(n, noun)| n.parse::<u32>().is_ok() && ["test", "tests"].contains(&noun))
}

fn split(line: &str) -> Option<(&str, &str)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ...")?;
    Some((name.trim(), result.trim()))
}

/// Says whether `result` is one.
fn add(report: &mut BenchReport, name: &str, result: &str) -> bool {
    if let Some(measurement) = MEASUREMENT.captures(result) {
        let (_, [value, unit, range]) = measurement.extract();
        let number = |text: &str| text.replace(',', "").parse().unwrap_or(f64::NAN);
        report.push(
            Measurement::new(name, number(value), unit).with_noise(number(range) / number(value)),
        );
    } else if result.starts_with("FAILED") {
        report.gap(name, MissingValueKind::Failed, "");
    } else {
        // `cargo bench` lists every unit test as ignored, so these are not worth naming.
        return result == "ok" || result.starts_with("ignored");
    }
    true
}
