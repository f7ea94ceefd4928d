//! Recognises a file by its content, and reads it.

mod console;
mod console_failures;
mod ctest_xml;
mod foreign;
mod gtest_json;
mod junit;
mod junit_case;
mod lit_json;
mod lit_log;
pub mod lit_names;
mod lit_summary;
mod xml;

use std::{borrow::Cow, io::Read as _};

pub use console::{ConsoleFacts, ToolEnding};
use flate2::bufread::MultiGzDecoder;
use serde::de::IgnoredAny;

use super::report::TestReport;
use crate::{
    accounting::ForeignFormat,
    model::{MAX_REPORT_BYTES, ReportFile},
};

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// For all the files of a run together, unpacked.
pub const MAX_RUN_BYTES: u64 = 4 * MAX_REPORT_BYTES;

/// A suite is stated once and goes into the name of each test, so a small file could fill memory.
const MAX_REPEATED_BYTES: usize = 1 << 30;
const REPEATS_TOO_MUCH: &str = "its suites' names, repeated for each test, come to more than 1 GiB";

#[derive(Default)]
pub struct TestFileContent {
    pub reports: Vec<TestReport>,
    pub console: ConsoleFacts,
    /// Set for a file that says nothing that we read.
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
pub fn read(file: &ReportFile, read_so_far: &mut u64) -> Result<TestFileContent, String> {
    let bytes = unpacked(&file.bytes, read_so_far)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let start = text.trim_start();
    let mut content = read_text(start, &file.name.to_ascii_lowercase())?;
    if content.is_empty() {
        let root = start.starts_with('<').then(|| xml::root(start).ok()).flatten();
        content.foreign =
            root.map_or_else(|| foreign::of_text(start), |root| foreign::of_xml(&root));
        content.is_blank = start.is_empty();
    }
    Ok(content)
}

fn read_text(text: &str, name: &str) -> Result<TestFileContent, String> {
    let has_ending = |ending| name.trim_end_matches(".gz").ends_with(ending);
    let report = if text.starts_with('{') {
        // Another tool's JSON may be made of lines, or have keys that look like lit's.
        match read_json(text, has_ending(".json")) {
            Err(_) if foreign::of_text(text).is_some() => None,
            report => report?,
        }
    } else if ["<?", "<!--", "<testsuite", "<Site"].iter().any(|tag| text.starts_with(tag)) {
        read_xml(text)?
    } else {
        let content = read_log(text);
        // The name only ever adds suspicion: a full disk leaves such a file empty, or full of NULs.
        let is_spoilt = (has_ending(".xml") && !xml::is_well_formed(text))
            || (has_ending(".json") && !is_json(text));
        if !is_spoilt || !content.reports.is_empty() {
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
    let (mut lit, mut console) =
        (lit_log::LitLogReader::default(), console::ConsoleReader::default());
    for line in text.lines().map(console::as_shown) {
        lit.line(&line);
        console.line(&line);
    }
    let (reports, mut console) = (lit.finish(), console.finish());
    // lit's reader has told failing tests from a failing build.
    console.build_failed &= reports.is_empty();
    TestFileContent { reports, console, ..TestFileContent::default() }
}

fn read_json(text: &str, named_json: bool) -> Result<Option<TestReport>, String> {
    let has_key = |key: &str| text.contains(&format!("\"{key}\""));
    let error = match lit_json::read(text) {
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
    Err(match error.is_eof() {
        true => "the JSON is cut short".into(),
        false => format!("the JSON is not valid: {error}"),
    })
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn read_xml(text: &str) -> Result<Option<TestReport>, String> {
    match xml::root(text)?.as_str() {
        "testsuites" | "testsuite" => junit::read(text).map(Some),
        "Site" => ctest_xml::read(text),
        _ => Ok(None),
    }
}

fn unpacked<'a>(bytes: &'a [u8], read_so_far: &mut u64) -> Result<Cow<'a, [u8]>, String> {
    let limit = MAX_REPORT_BYTES.min(MAX_RUN_BYTES.saturating_sub(*read_so_far));
    let (mut plain, mut result) = (Cow::Borrowed(bytes), Ok(0));
    if bytes.starts_with(&GZIP_MAGIC) {
        let mut buffer = Vec::new();
        result = MultiGzDecoder::new(bytes).take(limit + 1).read_to_end(&mut buffer);
        plain = Cow::Owned(buffer);
    }
    let size = plain.len() as u64;
    *read_so_far += size;
    match result {
        Err(error) => Err(format!("the gzip data is cut or corrupt ({error})")),
        _ if size > MAX_REPORT_BYTES => {
            Err(format!("it unpacks to more than {} MiB", MAX_REPORT_BYTES >> 20))
        }
        _ if size > limit => {
            Err(format!("the run's files unpack to more than {} GiB", MAX_RUN_BYTES >> 30))
        }
        _ => Ok(plain),
    }
}
