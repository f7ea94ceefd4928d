//! Recognises a file by its content, and reads it.
//!
//! A new format needs a reader, a variant in `tool.rs`, and a case in `read_json` or `read_xml`.

mod console;
mod console_failures;
mod ctest_xml;
mod foreign;
mod gtest_json;
mod junit;
mod junit_case;
pub mod lit;
pub mod report;
mod tool;
mod xml;

use std::{borrow::Cow, io::Read as _};

pub use console::{ConsoleFacts, ToolEnding};
use flate2::bufread::MultiGzDecoder;
pub use junit::fold_retries;
use serde::de::IgnoredAny;
pub use tool::{TestReportFormat, TestTool};

use self::report::TestReport;
use super::case::TestCase;
use crate::{
    accounting::ForeignFormat,
    model::{MAX_REPORT_BYTES, MemoryBudget, ReportFile},
};

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The limit on all the files of a run together, unpacked.
pub const MAX_RUN_BYTES: u64 = 4 * MAX_REPORT_BYTES;

#[derive(Default)]
pub struct TestFileContent {
    pub reports: Vec<TestReport>,
    pub console: ConsoleFacts,
    /// The file's format, if it is one that we recognise and do not read.
    pub foreign: Option<ForeignFormat>,
    pub is_blank: bool,
}

impl TestFileContent {
    /// Whether the file says nothing about tests.
    pub fn is_empty(&self) -> bool {
        self.reports.is_empty() && !self.console.is_recognised
    }
}

/// The error is why a file that should be a report cannot be read.
/// `read_so_far` counts the bytes of the run's files.
pub fn read(
    file: &ReportFile,
    read_so_far: &mut u64,
    budget: &MemoryBudget,
) -> Result<TestFileContent, String> {
    let _file = budget.borrow(file.bytes.len())?;
    let bytes = unpacked(&file.bytes, read_so_far, budget)?;
    let _unpacked = budget.borrow(if matches!(bytes, Cow::Owned(_)) { bytes.len() } else { 0 })?;
    // Decoding copies a text that is not valid UTF-8.
    let is_copied = budget.is_limited() && str::from_utf8(&bytes).is_err();
    let _decoded = budget.borrow(if is_copied { bytes.len() } else { 0 })?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let start = text.trim_start();
    let mut content = read_text(start, &file.name.to_ascii_lowercase(), budget)?;
    budget.spend(content.reports.iter().flat_map(|it| &it.cases).map(TestCase::memory).sum())?;
    if content.is_empty() {
        content.foreign = if start.starts_with('<')
            && let Ok(root) = xml::root(start)
        {
            foreign::of_xml(&root)
        } else {
            foreign::of_text(start)
        };
        content.is_blank = start.is_empty();
    }
    Ok(content)
}

fn read_text(text: &str, name: &str, budget: &MemoryBudget) -> Result<TestFileContent, String> {
    let has_extension = |extension| name.trim_end_matches(".gz").ends_with(extension);
    let report = if text.starts_with('{') {
        // Another tool's JSON may be made of lines, or have keys that look like lit's.
        match read_json(text, has_extension(".json"), budget) {
            Err(_) if foreign::of_text(text).is_some() => None,
            report => report?,
        }
    } else if ["<?", "<!--", "<testsuite", "<Site"].iter().any(|tag| text.starts_with(tag)) {
        read_xml(text, budget)?
    } else {
        let content = read_log(text);
        // The name only ever adds suspicion: a full disk leaves such a file empty, or full of NULs.
        let is_corrupt = (has_extension(".xml") && !xml::is_well_formed(text))
            || (has_extension(".json") && !is_json(text));
        if !is_corrupt || !content.reports.is_empty() {
            return Ok(content);
        }
        let cause =
            if text.is_empty() { "it is empty" } else { "it does not begin as JSON or XML does" };
        return Err(cause.into());
    };
    Ok(TestFileContent { reports: report.into_iter().collect(), ..TestFileContent::default() })
}

/// Of a console that has lost its middle, only the failures that it shows are taken.
pub fn read_console(file: &ReportFile, is_cut: bool) -> TestFileContent {
    let content = read_log(&encoding_rs::UTF_8.decode(&file.bytes).0);
    if !is_cut {
        return content;
    }
    let mut failures_only = TestFileContent::default();
    failures_only.console.failures = content.console.failures;
    failures_only.console.ninja_left_targets = content.console.ninja_left_targets;
    failures_only
}

fn read_log(text: &str) -> TestFileContent {
    let mut lit = lit::LitLogReader::default();
    let mut console = console::ConsoleReader::default();
    for line in text.lines().map(console::as_shown) {
        lit.line(&line);
        console.line(&line);
    }
    let reports = lit.finish();
    let mut console = console.finish();
    // lit's reader has told failing tests from a failing build.
    console.build_failed &= reports.is_empty();
    TestFileContent { reports, console, ..TestFileContent::default() }
}

fn read_json(
    text: &str,
    named_json: bool,
    budget: &MemoryBudget,
) -> Result<Option<TestReport>, String> {
    let has_key = |key: &str| text.contains(&format!("\"{key}\""));
    let error = match lit::json::read(text, budget) {
        Ok(report) => return Ok(Some(report)),
        Err(error) if has_key("__version__") || (has_key("tests") && has_key("code")) => error,
        Err(_) if has_key("testsuites") => match gtest_json::read(text) {
            Ok(report) => return Ok(Some(report)),
            Err(error) => error,
        },
        Err(_) => match serde_json::from_str::<IgnoredAny>(text) {
            Err(error) if named_json || error.is_eof() => error,
            _ => return Ok(None),
        },
    };
    if error.is_eof() {
        return Err("the JSON is cut short".into());
    }
    Err(format!("the JSON is not valid: {error}"))
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn read_xml(text: &str, budget: &MemoryBudget) -> Result<Option<TestReport>, String> {
    match xml::root(text)?.as_str() {
        "testsuites" | "testsuite" => junit::read(text, budget).map(Some),
        "Site" => ctest_xml::read(text, budget),
        _ => Ok(None),
    }
}

fn unpacked<'a>(
    bytes: &'a [u8],
    read_so_far: &mut u64,
    budget: &MemoryBudget,
) -> Result<Cow<'a, [u8]>, String> {
    let limit = MAX_REPORT_BYTES.min(MAX_RUN_BYTES.saturating_sub(*read_so_far));
    let mut plain = Cow::Borrowed(bytes);
    let mut result = Ok(0);
    if bytes.starts_with(&GZIP_MAGIC) {
        let mut buffer = Vec::new();
        result =
            MultiGzDecoder::new(bytes).take(limit.min(budget.left()) + 1).read_to_end(&mut buffer);
        plain = Cow::Owned(buffer);
    }
    let size = plain.len() as u64;
    *read_so_far += size;
    result.map_err(|error| format!("the gzip data is cut or corrupt ({error})"))?;
    if size > MAX_REPORT_BYTES {
        return Err(format!("it unpacks to more than {} MiB", MAX_REPORT_BYTES >> 20));
    }
    if size > limit {
        return Err(format!("the run's files unpack to more than {} GiB", MAX_RUN_BYTES >> 30));
    }
    Ok(plain)
}
