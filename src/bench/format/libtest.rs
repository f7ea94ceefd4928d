//! The output of `cargo bench`, and of Criterion with `--output-format bencher`.

use std::sync::LazyLock;

use regex::Regex;

use super::Source;
use crate::bench::{GapKind, RoundError, Series, round::Report};

static MEASUREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^bench:\s+(\S+) (\S+) \(\+/- (\S+)\)").expect("a valid expression")
});

pub fn read(text: &str, source: &Source) -> Result<Option<Report>, RoundError> {
    let mut report = Report::default();
    let mut running = false;
    let mut unfinished = false;
    // What a benchmark prints comes between its name and its result.
    let mut awaited = None;
    for line in text.lines().map(str::trim) {
        if is_start(line) {
            unfinished |= running;
            running = true;
        } else if line.starts_with("test result: ") {
            running = false;
        } else if let Some((name, result)) = split(line).or(awaited.map(|name| (name, line))) {
            awaited = (!add(&mut report, name, result)).then_some(name);
        }
    }
    if report.names().next().is_none() {
        return Ok(None);
    }
    if let Some(name) = awaited {
        return Err(source.damaged(format!("`{name}` has no result")));
    }
    if running || unfinished {
        return Err(source.damaged("a `running N tests` has no `test result:`"));
    }
    Ok(Some(report))
}

fn is_start(line: &str) -> bool {
    line.starts_with("running ") && (line.ends_with(" test") || line.ends_with(" tests"))
}

fn split(line: &str) -> Option<(&str, &str)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ...")?;
    Some((name.trim(), result.trim()))
}

/// Says whether `result` is one.
fn add(report: &mut Report, name: &str, result: &str) -> bool {
    if let Some(measurement) = MEASUREMENT.captures(result) {
        let (_, [value, unit, range]) = measurement.extract();
        let number = |text: &str| text.replace(',', "").parse().unwrap_or(f64::NAN);
        report
            .push(Series::new(name, number(value), unit).with_noise(number(range) / number(value)));
    } else if result.starts_with("FAILED") {
        report.gap(name, GapKind::Failed, "");
    } else {
        // `cargo bench` lists every unit test as ignored, so these are not worth naming.
        return result == "ok" || result.starts_with("ignored");
    }
    true
}
