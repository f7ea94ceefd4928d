//! The output of `cargo bench`, and of Criterion with `--output-format bencher`.

use std::sync::LazyLock;

use regex::Regex;

use super::Source;
use crate::bench::{GapKind, RoundError, Series, round::Report};

const NO_RESULT: &str = "its result cannot be read";

static MEASUREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^bench:\s+(\S+) (\S+) \(\+/- (\S+)\)").expect("a valid expression")
});

pub fn read(text: &str, source: &Source) -> Result<Option<Report>, RoundError> {
    let mut report = Report::default();
    let (mut started, mut ended) = (0, 0);
    // What a benchmark prints comes between its name and its result.
    let mut awaited = None;
    for line in text.lines().map(str::trim) {
        if is_start(line) {
            started += 1;
        } else if line.starts_with("test result: ") {
            ended += 1;
        } else if let Some((name, result)) = split(line) {
            if let Some(lost) = awaited {
                report.gap(lost, GapKind::Unreadable, NO_RESULT);
            }
            awaited = (!add(&mut report, name, result)).then_some(name);
        } else {
            awaited = awaited.filter(|name| !add(&mut report, name, line));
        }
    }
    if started == 0 && report.series.is_empty() && !text.contains("... bench:") {
        return Ok(None);
    }
    match awaited {
        _ if started > ended => return Err(source.damaged("a `running …` has no `test result:`")),
        Some(name) if ended == 0 => return Err(source.damaged(format!("`{name}` has no result"))),
        Some(name) => report.gap(name, GapKind::Unreadable, NO_RESULT),
        None => {}
    }
    Ok((report.size() > 0).then_some(report))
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
