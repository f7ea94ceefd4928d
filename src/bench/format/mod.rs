//! The formats of result files, told apart by their content.

mod bmf;
mod criterion;
mod custom;
mod go;
mod google;
mod hyperfine;
mod jmh;
mod json;
mod libtest;
mod nvbench;
mod pytest;
mod refused;
mod slang;

use std::collections::BTreeSet;

pub(super) use refused::UnsupportedBenchFormat;
pub use slang::TOTAL as SLANG_TOTAL;

use self::json::RawJsonDocument;
use super::{RoundError, round::BenchReport};
use crate::model::JobFiles;

pub const NAMES: &str = "NVBench, Google Benchmark, hyperfine, pytest-benchmark and JMH JSON, \
    Slang's results.json, Criterion's folder, cargo-criterion's JSON messages, the output of \
    libtest and of `go test -bench`, Bencher Metric Format and github-action-benchmark's \
    custom JSON";

/// The program, or the convention, that results come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BenchTool {
    Criterion,
    Go,
    GoogleBenchmark,
    Hyperfine,
    Jmh,
    Libtest,
    NvBench,
    Pytest,
    Slang,
    Other,
}

pub enum BenchFileContent {
    /// A file has one report, unless it tells of several programs, some of which may be refused.
    Results(BenchTool, Vec<BenchReport>, Option<UnsupportedBenchFormat>),
    /// Results in a form that is not read.
    Refused(UnsupportedBenchFormat),
    /// A file that belongs with the results, and holds none of its own.
    Companion,
    /// No benchmark results.
    Other,
}

/// NVBench's samples, Slang's machine, a job's own words, and the rest of Criterion's folder.
const COMPANIONS: [&str; 6] =
    ["meta.json", "summary.md", "benchmark.json", "sample.json", "tukey.json", "estimates.json"];

/// A file, and the only way to its companions.
pub struct BenchFile<'a> {
    pub name: &'a str,
    pub files: &'a dyn JobFiles,
    /// The files of the round.
    pub given: &'a BTreeSet<&'a str>,
    /// What `files` lists. Of a single file that is only itself.
    pub listed: &'a BTreeSet<String>,
}

impl BenchFile<'_> {
    /// The bytes of a file in or below this one's folder, if there is such a file.
    fn beside(&self, relative: &str) -> Result<Option<Vec<u8>>, RoundError> {
        let name = format!("{}{relative}", self.name.trim_end_matches(|c| c != '/'));
        match self.files.read(&name) {
            Ok(file) => Ok(Some(file.bytes)),
            Err(error) if self.listed.contains(&name) => Err(error.into()),
            Err(_) => Ok(None),
        }
    }

    fn damaged(&self, cause: impl ToString) -> RoundError {
        RoundError::Damaged { file: self.name.into(), cause: cause.to_string() }
    }
}

pub fn read(source: &BenchFile) -> Result<BenchFileContent, RoundError> {
    if source.name.ends_with(".bin") {
        return Ok(BenchFileContent::Companion);
    }
    let file = source.files.read(source.name)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&file.bytes);
    if let Some(report) = criterion::messages(&text, source)? {
        return Ok(BenchFileContent::Results(BenchTool::Criterion, vec![report], None));
    }
    let text = json::quote_bare_numbers(&text);
    let results = match RawJsonDocument::parse(&text) {
        Ok(document) => from_json(&document, source)?.map(|(tool, report)| (tool, vec![report])),
        Err(error) if json::is_cut(&text, &error) => return Err(source.damaged(error)),
        Err(error) => match from_console(&text, source)? {
            None if json::is_meant(source.name) && refused::recognise(&text).is_none() => {
                return Err(source.damaged(error));
            }
            results => results,
        },
    };
    if let Some((tool, reports)) = results {
        // One `cargo bench` may print Criterion's lines for people between those of libtest.
        let beside = refused::recognise(&text)
            .filter(|it| tool == BenchTool::Libtest && it.tool == Some(BenchTool::Criterion));
        return Ok(BenchFileContent::Results(tool, reports, beside));
    }
    if COMPANIONS.iter().any(|name| source.name.rsplit('/').next() == Some(name)) {
        return Ok(BenchFileContent::Companion);
    }
    Ok(refused::recognise(&text).map_or(BenchFileContent::Other, BenchFileContent::Refused))
}

fn from_json(
    document: &RawJsonDocument,
    source: &BenchFile,
) -> Result<Option<(BenchTool, BenchReport)>, RoundError> {
    let has = |key| document.has(key);
    let has_benchmarks =
        |key, row_key| has("benchmarks") && (has(key) || document.rows_have("benchmarks", row_key));
    let found = if has_benchmarks("devices", "states") {
        (BenchTool::NvBench, nvbench::read(document, source)?)
    } else if has_benchmarks("machine_info", "stats") {
        (BenchTool::Pytest, pytest::read(document, source)?)
    } else if has_benchmarks("context", "real_time") {
        (BenchTool::GoogleBenchmark, google::read(document, source)?)
    } else if document.rows_have("results", "command") {
        (BenchTool::Hyperfine, hyperfine::read(document, source)?)
    } else if has("mean") && has("std_dev") && has("median_abs_dev") {
        return Ok(criterion::estimates(document, source)?.map(|it| (BenchTool::Criterion, it)));
    } else if let Some(rows) = document.rows_with(&["workload", "timers"]) {
        (BenchTool::Slang, slang::read(rows, source)?)
    } else if let Some(rows) = document.rows_with(&["benchmark", "primaryMetric"]) {
        (BenchTool::Jmh, jmh::read(rows))
    } else if let Some(rows) = document.rows_with(&["name", "unit", "value"]) {
        (BenchTool::Other, custom::read(rows))
    } else {
        return Ok(bmf::read(document).map(|report| (BenchTool::Other, report)));
    };
    Ok(Some(found))
}

fn from_console(
    text: &str,
    source: &BenchFile,
) -> Result<Option<(BenchTool, Vec<BenchReport>)>, RoundError> {
    // The stripper drops tabs along with the colours.
    let plain = if text.contains('\x1b') {
        &strip_ansi_escapes::strip_str(text.replace('\t', "  "))
    } else {
        text
    };
    let mut reports = libtest::read(plain, source)?;
    let tool = if reports.is_empty() { BenchTool::Go } else { BenchTool::Libtest };
    reports.extend(go::read(plain, source)?);
    Ok((!reports.is_empty()).then_some((tool, reports)))
}
