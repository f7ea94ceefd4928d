//! The output of `cargo bench`, and of Criterion with `--output-format bencher`.

use indexmap::IndexMap;
use regex::regex;

use super::BenchFile;
use crate::bench::{BenchReport, Measurement, RoundError};

/// A report for each of cargo's targets, since two of them may use one name.
pub fn read(text: &str, file: &BenchFile) -> Result<Vec<BenchReport>, RoundError> {
    let mut reports = IndexMap::<&str, BenchReport>::new();
    let mut target = "";
    let mut open_runs = 0;
    let mut has_started = false;
    // What a benchmark prints comes between its name and its result.
    let mut pending = None;
    for line in text.lines().map(str::trim) {
        let report = reports.entry(target).or_default();
        if let Some(next) = target_of(line) {
            abandon(report, pending.take());
            target = next;
        } else if is_start(line) {
            has_started = true;
            open_runs += 1;
        } else if line.starts_with("test result: ") {
            open_runs -= 1;
            abandon(report, pending.take());
        } else if let Some((name, result)) = split(line) {
            abandon(report, pending);
            pending = if add(report, name, result) { None } else { Some(name) };
        } else if let Some(name) = pending
            && add(report, name, line)
        {
            pending = None;
        }
    }
    if !has_started
        && reports.values().all(|it| it.series.is_empty())
        && !text.contains("... bench:")
    {
        return Ok(Vec::new());
    }
    if open_runs > 0 {
        return Err(file.damaged("a `running …` has no `test result:`"));
    }
    if let Some(name) = pending {
        return Err(file.damaged(format!("`{name}` has no result")));
    }
    reports.retain(|_, report| report.size() > 0);
    Ok(reports
        .into_iter()
        .map(|(target, report)| BenchReport { path: target.into(), ..report })
        .collect())
}

fn abandon(report: &mut BenchReport, name: Option<&str>) {
    if let Some(name) = name {
        report.unreadable(name, "its result cannot be read");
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

/// Records a benchmark's result. Returns false if the text is not a result.
fn add(report: &mut BenchReport, name: &str, result: &str) -> bool {
    if let Some(measurement) = regex!(r"^bench:\s+(\S+) (\S+) \(\+/- (\S+)\)").captures(result) {
        let (_, [value, unit, range]) = measurement.extract();
        let number = |text: &str| text.replace(',', "").parse().unwrap_or(f64::NAN);
        report.push(
            Measurement::new(name, number(value), unit).with_noise(number(range) / number(value)),
        );
    } else if result.starts_with("FAILED") {
        report.failed(name, "");
    } else {
        // `cargo bench` lists every unit test as ignored, so these are not worth naming.
        return result == "ok" || result.starts_with("ignored");
    }
    true
}
