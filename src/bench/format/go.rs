//! The output of `go test -bench`. Lines that one run of a package repeats are its samples.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use indexmap::IndexMap;
use regex::Regex;

use super::{BenchFile, refused};
use crate::bench::{
    BetterDirection, MAX_SERIES, Measurement, MissingValueKind, RoundError, SampleNoise,
    round::{BenchReport, bounded},
};

/// A longer line is something that a benchmark printed.
const MAX_LINE_BYTES: usize = 16 << 10;

const TIME: &str = "ns/op";
/// Follows from the time.
const THROUGHPUT: &str = "MB/s";

#[derive(Default)]
struct Reader<'a> {
    report: BenchReport,
    package: Option<&'a str>,
    /// How many packages' runs have ended. A file may hold two runs of one, built differently.
    ended: usize,
    /// By run, benchmark and unit.
    samples: IndexMap<(usize, String, &'a str), Vec<f64>>,
    /// The benchmark whose name has come, and whose result has not.
    awaited: Option<&'a str>,
    directions: HashMap<&'a str, BetterDirection>,
    exact: HashSet<&'a str>,
    /// A package's header has come, and its `PASS` or `FAIL` has not.
    running: bool,
    /// A benchmark of this package is known to have failed.
    explained: bool,
}

pub fn read(text: &str, source: &BenchFile) -> Result<Option<BenchReport>, RoundError> {
    let mut reader = Reader::default();
    for line in text.lines() {
        reader.line(line.trim_end_matches(' '));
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
        // What a benchmark prints comes before its name, or between its name and its result.
        let (name, rest) = split_name(line);
        let has_failed = line.contains("--- FAIL: ") || line.contains("--- SKIP: ");
        if name.is_some() && !has_failed {
            self.lose_awaited();
            self.awaited = name;
        }
        if line.len() <= MAX_LINE_BYTES
            && let Some(measures) = measures_at_the_end(rest).or(name.and(spaced_measures(rest)))
            && let Some(name) = self.awaited.take()
        {
            return self.add(name, measures);
        }
        if line.len() <= MAX_LINE_BYTES {
            self.other_line(line);
        }
    }

    fn add(&mut self, name: &str, measures: &'a str) {
        let measures: Vec<&str> = measures.split_whitespace().collect();
        if measures.is_empty() || measures.len() % 2 == 1 {
            self.report.gap(self.qualify(name), MissingValueKind::Unreadable, "a unit is missing");
        }
        for &[value, unit] in measures.as_chunks().0 {
            let samples = self.samples.entry((self.ended, self.qualify(name), unit)).or_default();
            samples.push(value.parse().unwrap_or(f64::NAN));
        }
    }

    fn lose_awaited(&mut self) {
        if let Some(name) = self.awaited.take() {
            self.report.gap(
                self.qualify(name),
                MissingValueKind::Unreadable,
                "its result cannot be found",
            );
        }
    }

    fn other_line(&mut self, line: &'a str) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["goos:", _] => self.running = true,
            ["pkg:", package] => (self.package, self.explained) = (Some(package), false),
            ["cpu:", ref model @ ..] => self.report.machine = Some(model.join(" ")),
            ["PASS"] => self.end_run(),
            // A benchmark may print that word too.
            ["ok", ..] if self.awaited.is_none() => self.end_run(),
            ["FAIL", ref rest @ ..] => self.failed_package(rest.first().copied()),
            ["Unit", unit, ref facts @ ..] => facts.iter().for_each(|fact| self.fact(unit, fact)),
            ["---", "FAIL:", name, ..] | [_, "---", "FAIL:", name, ..] if is_name(name) => {
                self.explained = true;
                self.awaited = None;
                self.report.gap(self.qualify(name), MissingValueKind::Failed, "");
            }
            ["---", "SKIP:", ..] | [_, "---", "SKIP:", ..] => self.awaited = None,
            _ => {}
        }
    }

    fn end_run(&mut self) {
        self.lose_awaited();
        self.running = false;
        self.ended += 1;
    }

    /// A panic or a broken build ends a package's benchmarks without naming any.
    fn failed_package(&mut self, package: Option<&str>) {
        self.awaited = None;
        self.end_run();
        if let Some(package) = package.filter(|&name| !self.explained || self.package != Some(name))
        {
            self.report.gap(package, MissingValueKind::Failed, "");
        }
    }

    fn fact(&mut self, unit: &'a str, fact: &str) {
        match fact {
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
        self.lose_awaited();
        for ((_, name, unit), samples) in self.samples {
            let name = if unit == TIME { name } else { format!("{name}|{unit}") };
            let series = Measurement::of_samples(name, &samples, unit);
            let exact = self.exact.contains(unit) && samples.iter().all(|&s| s == samples[0]);
            self.report.push(Measurement {
                direction: self.directions.get(unit).copied().or(series.direction),
                noise: if exact { SampleNoise::Exact } else { series.noise },
                judged: unit != THROUGHPUT,
                ..series
            });
        }
        self.report
    }
}

/// The name that opens a result, and what follows it. With `-v` a name also stands alone on a line,
/// and that opens none.
fn split_name(line: &str) -> (Option<&str>, &str) {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(Benchmark\S+)(?: *\t| +[0-9]| {2})").expect("a valid expression")
    });
    let name = NAME.captures(line).and_then(|found| found.get(1));
    // Only Go's own tab marks a name that other output has run into.
    match name.filter(|name| {
        is_name(name.as_str()) && (name.start() == 0 || line[name.end()..].contains('\t'))
    }) {
        Some(name) if !line.starts_with("---") => (Some(name.as_str()), &line[name.end()..]),
        _ => (None, line),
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
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^ +[0-9]+((?: +[-+0-9.eNaInf]+(?: +\S+)?)+) *$").expect("a valid expression")
    });
    Some(RESULT.captures(text)?.get(1)?.as_str())
}

/// Go's own rule, which also keeps out prose such as `Benchmarking 3 things`.
fn is_name(word: &str) -> bool {
    word.strip_prefix("Benchmark").is_some_and(|rest| {
        !rest.is_empty() && !rest.starts_with(|c: char| c.is_lowercase() || c == ':')
    })
}
