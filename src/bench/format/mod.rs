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

use self::json::Document;
pub(super) use slang::TOTAL as SLANG_TOTAL;

use super::{RoundError, round::Report};
use crate::model::Files;

pub const NAMES: &str = "NVBench, Google Benchmark, hyperfine, pytest-benchmark and JMH JSON, \
    Slang's results.json, Criterion's folder, cargo-criterion's JSON messages, the output of \
    libtest and of `go test -bench`, Bencher Metric Format and github-action-benchmark's \
    custom JSON";

pub enum Reading {
    Results(Report),
    /// Results in a form that is meant for people.
    Refused {
        what: &'static str,
        advice: &'static str,
    },
    /// No benchmark results.
    Other,
}

/// A file, and the only way to its companions.
pub struct Source<'a> {
    pub name: &'a str,
    pub files: &'a dyn Files,
    /// The files of the round.
    pub given: &'a BTreeSet<&'a str>,
    /// What `files` lists. Of a single file that is only itself.
    pub listed: &'a BTreeSet<String>,
}

impl Source<'_> {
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

pub fn read(source: &Source) -> Result<Reading, RoundError> {
    let file = source.files.read(source.name)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&file.bytes);
    if let Some(report) = criterion::messages(&text, source)? {
        return Ok(Reading::Results(report));
    }
    let text = json::quote_bare_numbers(&text);
    let report = match Document::parse(&text) {
        Ok(document) => from_json(&document, source)?,
        Err(error) if json::is_cut(&text, &error) => return Err(source.damaged(error)),
        Err(error) => match from_console(&text, source)? {
            None if json::is_meant(source.name) && refused::recognise(&text).is_none() => {
                return Err(source.damaged(error));
            }
            report => report,
        },
    };
    Ok(report.map(Reading::Results).or_else(|| refused::recognise(&text)).unwrap_or(Reading::Other))
}

fn from_json(document: &Document, source: &Source) -> Result<Option<Report>, RoundError> {
    let has = |key| document.has(key);
    Ok(Some(
        if has("benchmarks") && (has("devices") || document.rows_have("benchmarks", "states")) {
            nvbench::read(document, source)?
        } else if has("benchmarks")
            && (has("machine_info") || document.rows_have("benchmarks", "stats"))
        {
            pytest::read(document, source)?
        } else if has("benchmarks")
            && (has("context") || document.rows_have("benchmarks", "real_time"))
        {
            google::read(document, source)?
        } else if document.rows_have("results", "command") {
            hyperfine::read(document, source)?
        } else if has("mean") && has("std_dev") && has("median_abs_dev") {
            return criterion::estimates(document, source);
        } else if let Some(rows) = document.rows_with(&["workload", "timers"]) {
            slang::read(rows, source)?
        } else if let Some(rows) = document.rows_with(&["benchmark", "primaryMetric"]) {
            jmh::read(rows)
        } else if let Some(rows) = document.rows_with(&["name", "unit", "value"]) {
            custom::read(rows)
        } else {
            return Ok(bmf::read(document));
        },
    ))
}

fn from_console(text: &str, source: &Source) -> Result<Option<Report>, RoundError> {
    let plain = match text.contains('\x1b') {
        // The stripper drops tabs along with the colours.
        true => &strip_ansi_escapes::strip_str(text.replace('\t', " ")),
        false => text,
    };
    match libtest::read(plain, source)? {
        None => go::read(plain, source),
        report => Ok(report),
    }
}
