//! Catch2's XML reporter: the mean time of each benchmark, as `test case/section/benchmark`.
//! Its JSON reporter leaves benchmarks out.

use quick_xml::{
    Reader, XmlVersion,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::BenchFile;
use crate::bench::{BenchReport, Measurement, RoundError, report::bounded};

/// The root elements of versions 3 and 2.
const ROOTS: [&str; 2] = ["Catch2TestRun", "Catch"];
const MAX_DEPTH: usize = 256;
const CUT_SHORT: &str = "the XML is cut short";

#[derive(Default)]
struct Run {
    report: BenchReport,
    /// The full names of the open test case and of its open sections.
    scopes: Vec<String>,
    benchmark: Option<Benchmark>,
    /// What the open test case's first failure says.
    failure: Option<String>,
}

struct Benchmark {
    name: String,
    mean: f64,
    deviation: f64,
    failure: Option<String>,
}

/// `None` for any other text, and for the results of tests that all pass without a benchmark.
pub fn read(text: &str, file: &BenchFile) -> Result<Option<BenchReport>, RoundError> {
    match root(text) {
        Some(root) if ROOTS.contains(&root.as_str()) => {
            let report = Run::read(text).map_err(|cause| file.damaged(cause))?;
            Ok((report.size() > 0).then_some(report))
        }
        // The file may have been cut before it could tell whose it is.
        None if file.name.ends_with(".xml") && !text.contains("<BenchmarkResults ") => {
            Err(file.damaged("it does not open with an XML element"))
        }
        _ => Ok(None),
    }
}

fn root(text: &str) -> Option<String> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.name().0.into()),
            Event::Text(text) if !text.trim().is_empty() => return None,
            Event::Eof => return None,
            _ => {}
        }
    }
}

impl Run {
    /// Reads one document, or those of several programs in a row.
    fn read(text: &str) -> Result<BenchReport, String> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        let mut run = Self::default();
        let mut depth = 0;
        // A declaration has come, and the end of its document has not.
        let mut is_open = false;
        loop {
            match reader.read_event().map_err(|error| error.to_string())? {
                Event::Start(tag) if depth == 0 && !ROOTS.contains(&tag.name().0) => {
                    return Err("other output follows the XML".into());
                }
                Event::Text(text) if depth == 0 && !text.trim().is_empty() => {
                    return Err("other output follows the XML".into());
                }
                Event::Start(_) if depth == MAX_DEPTH => {
                    return Err(format!("the XML is nested more than {MAX_DEPTH} deep"));
                }
                Event::Start(tag) if holds_message(&tag) => {
                    let raw = reader.read_text(tag.name()).map_err(|error| error.to_string())?;
                    let raw = raw.into_inner();
                    run.message(&tag, unescape(&raw).as_deref().unwrap_or(&raw).trim());
                }
                Event::Start(tag) => {
                    depth += 1;
                    run.open(&tag)?;
                }
                Event::End(tag) => {
                    depth -= 1;
                    is_open = depth > 0;
                    run.close(tag.name().0);
                }
                Event::Decl(_) => is_open = true,
                Event::Eof if is_open || depth > 0 => return Err(CUT_SHORT.into()),
                Event::Eof => return Ok(run.report),
                _ => {}
            }
        }
    }

    fn open(&mut self, tag: &BytesStart) -> Result<(), String> {
        let number = || attribute(tag, "value").parse().unwrap_or(f64::NAN);
        match (tag.name().0, &mut self.benchmark) {
            ("TestCase" | "Section" | "BenchmarkResults", Some(outer)) => {
                return Err(format!("the benchmark {} never ends", outer.name));
            }
            ("TestCase" | "Section", None) => self.scopes.push(self.full_name(tag)),
            ("BenchmarkResults", None) => {
                let name = self.full_name(tag);
                self.benchmark =
                    Some(Benchmark { name, mean: f64::NAN, deviation: f64::NAN, failure: None });
            }
            ("mean", Some(benchmark)) => benchmark.mean = number(),
            ("standardDeviation", Some(benchmark)) => benchmark.deviation = number(),
            ("failed", Some(benchmark)) => benchmark.failure = Some(attribute(tag, "message")),
            ("Expression", _) if attribute(tag, "success") == "false" => {
                let cause =
                    format!("{} at line {}", attribute(tag, "type"), attribute(tag, "line"));
                self.failure.get_or_insert(cause);
            }
            ("OverallResult", _) => self.end_test_case(attribute(tag, "success") == "true"),
            _ => {}
        }
        Ok(())
    }

    fn message(&mut self, tag: &BytesStart, message: &str) {
        if tag.name().0 != "Skip" {
            self.failure.get_or_insert_with(|| message.into());
        } else if let Some(scope) = self.scopes.last() {
            self.report.skipped(scope, message);
        }
    }

    /// A failure ends a test case, so it stands for the benchmarks that did not start.
    fn end_test_case(&mut self, has_passed: bool) {
        let cause = self.failure.take().unwrap_or_default();
        if !has_passed {
            self.report.failed(self.scopes.first().map_or("a test case", String::as_str), &cause);
        }
    }

    fn close(&mut self, element: &str) {
        match element {
            "TestCase" | "Section" => drop(self.scopes.pop()),
            "BenchmarkResults" => {
                if let Some(benchmark) = self.benchmark.take() {
                    benchmark.add_to(&mut self.report);
                }
            }
            _ => {}
        }
    }

    fn full_name(&self, tag: &BytesStart) -> String {
        let name = attribute(tag, "name");
        match self.scopes.last() {
            Some(scope) => bounded(&format!("{scope}/{name}")),
            None => bounded(&name),
        }
    }
}

impl Benchmark {
    fn add_to(self, report: &mut BenchReport) {
        if let Some(cause) = &self.failure {
            return report.failed(&self.name, cause);
        }
        // `--benchmark-no-analysis` writes a deviation of 0, which is no statement about noise.
        let deviation = if self.deviation > 0.0 { self.deviation } else { f64::NAN };
        report.push(Measurement::new(self.name, self.mean, "ns").with_noise(deviation / self.mean));
    }
}

fn holds_message(tag: &BytesStart) -> bool {
    ["Exception", "Failure", "FatalErrorCondition", "Skip"].contains(&tag.name().0)
}

/// The attribute's value, which is empty if there is none.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let mut attributes = tag.attributes();
    let Some(found) = attributes.with_checks(false).flatten().find(|it| it.key.0 == name) else {
        return String::new();
    };
    found.normalized_value(XmlVersion::Implicit1_0).unwrap_or(found.value).into()
}
