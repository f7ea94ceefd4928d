//! The formats of result files, told apart by their content. A new format needs a reader, a branch
//! in `from_json` or `from_console`, and its names in `tool.rs`.

mod asv;
mod bmf;
mod catch2;
mod criterion;
mod custom;
mod file;
mod go;
mod google;
mod hyperfine;
mod jmh;
mod json;
mod libtest;
mod lit;
mod llvm_metric;
mod lnt;
mod nvbench;
mod pytest;
mod slang;
mod tool;
mod unsupported;

pub use file::BenchFile;
pub use slang::TOTAL as SLANG_TOTAL;
pub use tool::FORMAT_NAMES;

use self::{json::RawJsonDocument, tool::BenchTool, unsupported::UnsupportedBenchFormat};
use super::{BenchReport, RoundError};

pub enum BenchFileContent {
    /// A file has one report, unless it tells of several programs, some of which may be unsupported.
    Results(BenchTool, Vec<BenchReport>, Option<UnsupportedBenchFormat>),
    /// Results in a form that is not read.
    Unsupported(UnsupportedBenchFormat),
    /// A file that belongs with the results, and holds none of its own.
    Companion,
    /// No benchmark results.
    Other,
}

/// Files without results of their own: Slang's metadata, a job's summary and Criterion's extras.
const COMPANIONS: [&str; 6] =
    ["meta.json", "summary.md", "benchmark.json", "sample.json", "tukey.json", "estimates.json"];

pub fn read(file: &BenchFile) -> Result<BenchFileContent, RoundError> {
    if file.name.ends_with(".bin") {
        return Ok(BenchFileContent::Companion);
    }
    let bytes = file.files.read(file.name)?.bytes;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if let Some(report) = catch2::read(&text, file)? {
        return Ok(BenchFileContent::Results(BenchTool::Catch2, vec![report], None));
    }
    if let Some(report) = criterion::messages(&text, file)? {
        return Ok(BenchFileContent::Results(BenchTool::Criterion, vec![report], None));
    }
    let text = json::quote_bare_numbers(&text);
    let results = match RawJsonDocument::parse(&text) {
        Ok(document) if asv::is_companion(&document, file) => {
            return Ok(BenchFileContent::Companion);
        }
        Ok(document) => from_json(&document, file)?.map(|(tool, report)| (tool, vec![report])),
        Err(error) if json::is_cut(&text, &error) => return Err(file.damaged(error)),
        Err(error) => match from_console(&text, file)? {
            None if file.name.ends_with(".json") && unsupported::recognise(&text).is_none() => {
                return Err(file.damaged(error));
            }
            results => results,
        },
    };
    if let Some((tool, reports)) = results {
        // One `cargo bench` may print Criterion's lines for people between those of libtest.
        let unsupported = unsupported::recognise(&text)
            .filter(|it| tool == BenchTool::Libtest && it.tool == Some(BenchTool::Criterion));
        return Ok(BenchFileContent::Results(tool, reports, unsupported));
    }
    if COMPANIONS.iter().any(|name| file.name.rsplit('/').next() == Some(name)) {
        return Ok(BenchFileContent::Companion);
    }
    Ok(unsupported::recognise(&text).map_or(BenchFileContent::Other, BenchFileContent::Unsupported))
}

fn from_json(
    document: &RawJsonDocument,
    file: &BenchFile,
) -> Result<Option<(BenchTool, BenchReport)>, RoundError> {
    let has = |key| document.has(key);
    let has_benchmarks =
        |key, row_key| has("benchmarks") && (has(key) || document.rows_have("benchmarks", row_key));
    let found = if has_benchmarks("devices", "states") {
        (BenchTool::NvBench, nvbench::read(document, file)?)
    } else if has_benchmarks("machine_info", "stats") {
        (BenchTool::Pytest, pytest::read(document, file)?)
    } else if has_benchmarks("context", "real_time") {
        (BenchTool::GoogleBenchmark, google::read(document, file)?)
    } else if document.rows_have("results", "command") {
        (BenchTool::Hyperfine, hyperfine::read(document, file)?)
    } else if has("result_columns") {
        (BenchTool::Asv, asv::read(document, file)?)
    } else if has("tests") && has("machine") && has("run") {
        (BenchTool::Lnt, lnt::read(document, file)?)
    } else if has("Tests") && has("Machine") && has("Run") {
        (BenchTool::Lnt, lnt::read_format_1(document, file)?)
    } else if document.rows_have("tests", "code") {
        return Ok(lit::read(document, file)?.map(|report| (BenchTool::Lit, report)));
    } else if has("mean") && has("std_dev") && has("median_abs_dev") {
        return Ok(criterion::estimates(document, file)?.map(|it| (BenchTool::Criterion, it)));
    } else if let Some(rows) = document.rows_with(&["workload", "timers"]) {
        (BenchTool::Slang, slang::read(rows, file)?)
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
    file: &BenchFile,
) -> Result<Option<(BenchTool, Vec<BenchReport>)>, RoundError> {
    // The stripper drops tabs along with the colours.
    let plain = if text.contains('\x1b') {
        &strip_ansi_escapes::strip_str(text.replace('\t', "  "))
    } else {
        text
    };
    let mut reports = libtest::read(plain, file)?;
    let tool = if reports.is_empty() { BenchTool::Go } else { BenchTool::Libtest };
    reports.extend(go::read(plain, file)?);
    Ok((!reports.is_empty()).then_some((tool, reports)))
}
