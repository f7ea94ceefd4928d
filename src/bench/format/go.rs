//! The output of `go test -bench`. Lines that one run of a package repeats are its samples.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use indexmap::IndexMap;
use regex::{Regex, regex};

use super::{BenchFile, unsupported};
use crate::bench::{
    BenchReport, BetterDirection, MAX_SERIES, Measurement, RoundError, SampleNoise, report::bounded,
};

/// A longer line is something that a benchmark printed.
const MAX_LINE_BYTES: usize = 16 << 10;

const TIME: &str = "ns/op";
/// Throughput follows from the time, so it is not judged.
const THROUGHPUT: &str = "MB/s";

#[derive(Default)]
struct Reader<'a> {
    report: BenchReport,
    package: Option<&'a str>,
    /// How many packages' runs have ended. A file may hold two runs of one, built differently.
    ended_runs: usize,
    /// The values, by run, benchmark and unit.
    samples: IndexMap<(usize, String, &'a str), Vec<f64>>,
    /// The benchmark whose name has come, and whose result has not.
    pending: Option<&'a str>,
    directions: HashMap<&'a str, BetterDirection>,
    exact: HashSet<&'a str>,
    /// A package's header has come, and its `PASS` or `FAIL` has not.
    running: bool,
    /// A benchmark of this package is known to have failed.
    has_named_failure: bool,
}

pub fn read(text: &str, file: &BenchFile) -> Result<Option<BenchReport>, RoundError> {
    let mut reader = Reader::default();
    for line in text.lines() {
        reader.line(line.trim_end_matches(' '));
        if reader.samples.len() > MAX_SERIES {
            return Err(RoundError::TooLarge);
        }
    }
    // benchstat's tables repeat the header.
    if reader.samples.is_empty() && unsupported::recognise(text).is_some() {
        return Ok(None);
    }
    if reader.running {
        return Err(file.damaged("it ends without `PASS`, `ok` or `FAIL`"));
    }
    let is_go = reader.package.is_some() || reader.has_named_failure || !reader.samples.is_empty();
    Ok(is_go.then(|| reader.finish()))
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str) {
        // What a benchmark prints comes before its name, or between its name and its result.
        let (name, rest) = split_name(line);
        let has_failed = line.contains("--- FAIL: ") || line.contains("--- SKIP: ");
        if name.is_some() && !has_failed {
            self.abandon_pending();
            self.pending = name;
        }
        if line.len() > MAX_LINE_BYTES {
            return;
        }
        if let Some(measures) = measures_at_the_end(rest).or(name.and(spaced_measures(rest)))
            && let Some(name) = self.pending.take()
        {
            return self.add(name, measures);
        }
        self.other_line(line);
    }

    fn add(&mut self, name: &str, measures: &'a str) {
        let measures: Vec<&str> = measures.split_whitespace().collect();
        if measures.is_empty() || measures.len() % 2 == 1 {
            self.report.unreadable(self.qualify(name), "a unit is missing");
        }
        for &[value, unit] in measures.as_chunks().0 {
            let samples =
                self.samples.entry((self.ended_runs, self.qualify(name), unit)).or_default();
            samples.push(value.parse().unwrap_or(f64::NAN));
        }
    }

    fn abandon_pending(&mut self) {
        if let Some(name) = self.pending.take() {
            self.report.unreadable(self.qualify(name), "its result cannot be found");
        }
    }

    fn other_line(&mut self, line: &'a str) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["goos:", _] => self.running = true,
            ["pkg:", package] => {
                self.package = Some(package);
                self.has_named_failure = false;
            }
            ["cpu:", ref model @ ..] => self.report.machine = Some(model.join(" ")),
            ["PASS"] => self.end_run(),
            // A benchmark may print that word too.
            ["ok", ..] if self.pending.is_none() => self.end_run(),
            ["FAIL", ref rest @ ..] => self.failed_package(rest.first().copied()),
            ["Unit", unit, ref metadata @ ..] => {
                metadata.iter().for_each(|entry| self.describe_unit(unit, entry))
            }
            ["---", "FAIL:", name, ..] | [_, "---", "FAIL:", name, ..] if is_name(name) => {
                self.has_named_failure = true;
                self.pending = None;
                self.report.failed(self.qualify(name), "");
            }
            ["---", "SKIP:", ..] | [_, "---", "SKIP:", ..] => self.pending = None,
            _ => {}
        }
    }

    fn end_run(&mut self) {
        self.abandon_pending();
        self.running = false;
        self.ended_runs += 1;
    }

    /// A panic or a broken build ends a package's benchmarks without naming any.
    fn failed_package(&mut self, package: Option<&str>) {
        self.pending = None;
        self.end_run();
        if let Some(package) = package
            && !(self.has_named_failure && self.package == Some(package))
        {
            self.report.failed(package, "");
        }
    }

    fn describe_unit(&mut self, unit: &'a str, entry: &str) {
        match entry {
            "better=higher" => drop(self.directions.insert(unit, BetterDirection::HigherIsBetter)),
            "better=lower" => drop(self.directions.insert(unit, BetterDirection::LowerIsBetter)),
            "assume=exact" => drop(self.exact.insert(unit)),
            _ => {}
        }
    }

    fn qualify(&self, name: &str) -> String {
        bounded(&self.package.map_or_else(|| name.into(), |package| format!("{package}.{name}")))
    }

    fn finish(mut self) -> BenchReport {
        self.abandon_pending();
        for ((_, name, unit), samples) in self.samples {
            let name = if unit == TIME { name } else { format!("{name}|{unit}") };
            let measurement = Measurement::of_samples(name, &samples, unit);
            let exact = self.exact.contains(unit) && samples.iter().all(|&s| s == samples[0]);
            self.report.push(Measurement {
                direction: self.directions.get(unit).copied().or(measurement.direction),
                noise: if exact { SampleNoise::Exact } else { measurement.noise },
                judged: unit != THROUGHPUT,
                ..measurement
            });
        }
        self.report
    }
}

/// The name that opens a result, and what follows it. With `-v` a name also stands alone on a line,
/// and that opens none.
fn split_name(line: &str) -> (Option<&str>, &str) {
    let found = regex!(r"(Benchmark\S+)(?: *\t| +[0-9]| {2})").captures(line);
    let Some(name) = found.and_then(|found| found.get(1)) else {
        return (None, line);
    };
    let rest = &line[name.end()..];
    // Only Go's own tab marks a name that other output has run into.
    let is_marked = name.start() == 0 || rest.contains('\t');
    if is_marked && is_name(name.as_str()) && !line.starts_with("---") {
        (Some(name.as_str()), rest)
    } else {
        (None, line)
    }
}

/// The values and units after the count of iterations.
fn measures_at_the_end(text: &str) -> Option<&str> {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        let tabbed = r"[0-9]+\t((?:\s*[^\s]+ [^\s]+\t?)+)$";
        let spaced = r"^\s*[0-9]+((?:\s+[-+0-9.eNaInf]+\s+\S+)*\s+\S+ +\S+/op(?:\s+\S+)*)\s*$";
        Regex::new(&format!("{tabbed}|{spaced}")).expect("a valid expression")
    });
    let found = RESULT.captures(text)?;
    found.get(1).or(found.get(2)).map(|measures| measures.as_str())
}

/// Other programs write this format with spaces, and with any units. `text` follows a name.
fn spaced_measures(text: &str) -> Option<&str> {
    let result = regex!(r"^ +[0-9]+((?: +[-+0-9.eNaInf]+(?: +\S+)?)+) *$");
    Some(result.captures(text)?.get(1)?.as_str())
}

/// Go's own rule for a benchmark's name, which also keeps out prose such as `Benchmarking 3 things`.
fn is_name(word: &str) -> bool {
    word.strip_prefix("Benchmark").is_some_and(|rest| {
        !rest.is_empty() && !rest.starts_with(|c: char| c.is_lowercase() || c == ':')
    })
}
