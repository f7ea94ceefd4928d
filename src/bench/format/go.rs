//! The output of `go test -bench`. Repeated lines are the samples of one run.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::{Source, refused};
use crate::bench::{
    Direction, GapKind, MAX_SERIES, Noise, RoundError, Series,
    round::{Report, bounded},
};

/// A longer line is something that a benchmark printed.
const MAX_LINE_BYTES: usize = 16 << 10;

const TIME: &str = "ns/op";
/// Follows from the time.
const THROUGHPUT: &str = "MB/s";

#[derive(Default)]
struct Reader<'a> {
    report: Report,
    package: Option<&'a str>,
    /// By benchmark and unit.
    samples: IndexMap<(String, &'a str), Vec<f64>>,
    directions: HashMap<&'a str, Direction>,
    exact: HashSet<&'a str>,
    /// A package's header has come, and its `PASS` or `FAIL` has not.
    running: bool,
    /// A benchmark of this package is known to have failed.
    explained: bool,
}

pub fn read(text: &str, source: &Source) -> Result<Option<Report>, RoundError> {
    let mut reader = Reader::default();
    for line in text.lines().filter(|line| line.len() <= MAX_LINE_BYTES) {
        reader.line(line);
        if reader.samples.len() > MAX_SERIES {
            return Err(RoundError::TooLarge);
        }
    }
    // benchstat's tables repeat the header.
    if reader.samples.is_empty() && refused::recognise(text).is_some() {
        return Ok(None);
    }
    if reader.running {
        return Err(source.damaged("it ends without `PASS`, `ok` or `FAIL`"));
    }
    let is_go = reader.package.is_some() || reader.explained || !reader.samples.is_empty();
    Ok(is_go.then(|| reader.finish()))
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["goos:", _] => self.running = true,
            ["pkg:", package] => (self.package, self.explained) = (Some(package), false),
            ["cpu:", ref model @ ..] => self.report.machine = Some(model.join(" ")),
            ["PASS"] | ["ok", ..] => self.running = false,
            ["FAIL", ref rest @ ..] => self.failed_package(rest.first().copied()),
            ["Unit", unit, ref facts @ ..] => facts.iter().for_each(|fact| self.fact(unit, fact)),
            ["---", "FAIL:", name, ..] | [_, "---", "FAIL:", name, ..] if is_name(name) => {
                self.explained = true;
                self.report.gap(self.qualify(name), GapKind::Failed, "");
            }
            [name, count, ref measures @ ..] if is_name(name) && count.parse::<u64>().is_ok() => {
                if measures.is_empty() || measures.len() % 2 == 1 {
                    self.report.gap(self.qualify(name), GapKind::Unreadable, "a unit is missing");
                }
                for &[value, unit] in measures.as_chunks().0 {
                    let samples = self.samples.entry((self.qualify(name), unit)).or_default();
                    samples.push(value.parse().unwrap_or(f64::NAN));
                }
            }
            _ => {}
        }
    }

    /// A panic or a broken build ends a package's benchmarks without naming any.
    fn failed_package(&mut self, package: Option<&str>) {
        self.running = false;
        if let Some(package) = package.filter(|&name| !self.explained || self.package != Some(name))
        {
            self.report.gap(package, GapKind::Failed, "");
        }
    }

    fn fact(&mut self, unit: &'a str, fact: &str) {
        match fact {
            "better=higher" => drop(self.directions.insert(unit, Direction::HigherIsBetter)),
            "better=lower" => drop(self.directions.insert(unit, Direction::LowerIsBetter)),
            "assume=exact" => drop(self.exact.insert(unit)),
            _ => {}
        }
    }

    fn qualify(&self, name: &str) -> String {
        bounded(&self.package.map_or_else(|| name.into(), |package| format!("{package}.{name}")))
    }

    fn finish(mut self) -> Report {
        for ((name, unit), samples) in self.samples {
            let name = if unit == TIME { name } else { format!("{name}|{unit}") };
            let series = Series::of_samples(name, &samples, unit);
            let exact = self.exact.contains(unit) && samples.iter().all(|&s| s == samples[0]);
            self.report.push(Series {
                direction: self.directions.get(unit).copied().or(series.direction),
                noise: if exact { Noise::Exact } else { series.noise },
                judged: unit != THROUGHPUT,
                ..series
            });
        }
        self.report
    }
}

/// Go's own rule, which also keeps out prose such as `Benchmarking 3 things`.
fn is_name(word: &str) -> bool {
    word.strip_prefix("Benchmark").is_some_and(|rest| {
        !rest.is_empty() && !rest.starts_with(|c: char| c.is_lowercase() || c == ':')
    })
}
