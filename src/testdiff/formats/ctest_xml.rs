//! CTest's `Testing/TAG/Test.xml`.

use std::{borrow::Cow, collections::BTreeSet, io::Read as _, sync::LazyLock};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use indexmap::IndexSet;
use regex::Regex;

use super::{TestReportFormat, report::TestReport, xml, xml::XmlElement};
use crate::{
    model::MemoryBudget,
    testdiff::{
        case,
        case::{TestCase, TestCode},
    },
};

/// The limit on all of a file's compressed outputs together.
const MAX_INFLATED_BYTES: u64 = 256 << 20;

/// CTest's reason for not starting a test whose set-up test failed.
pub const FIXTURE_FAILED: &str = "Fixture dependency failed";

/// `None` for the dashboard's other files, which have the same root.
pub fn read(text: &str, budget: &MemoryBudget) -> Result<Option<TestReport>, String> {
    let mut cases = Vec::new();
    let mut folders = IndexSet::new();
    let mut bytes_left = MAX_INFLATED_BYTES;
    let mut stop = None;
    let mut memory = 0;
    xml::records(text, "Test", |ancestors, test| {
        if ancestors.last().is_none_or(|parent| parent.name() != "Testing") {
            return Ok(());
        }
        let name = test.child("Name").ok_or("a test has no name")?;
        if measurement(test, "Completion Status") == FIXTURE_FAILED {
            stop = Some(FIXTURE_FAILED.into());
        }
        let command = test.child("FullCommandLine").map_or("", |command| &command.text);
        let name = without_addresses(&name.text, command);
        let folder = test.child("Path").map(|path| path.text.to_string()).unwrap_or_default();
        let origin = folders.insert_full(folder).0 as u32;
        let mut case = TestCase { origin, ..TestCase::new(name, code(test)) };
        if case.code.is_failure() {
            let output = output(test, &mut bytes_left);
            case = case.with_subtests(failing_gtests(&output)).with_output(|| output);
        }
        memory += case.memory();
        budget.check(memory)?;
        cases.push(case);
        Ok(())
    })?;
    let report =
        TestReport::new(TestReportFormat::CTestXml, case::sorted(cases)).with_suites(folders);
    Ok(text.contains("<Testing>").then_some(TestReport { stop, ..report }))
}

/// `gtest_discover_tests` puts a parameter into a test's name, as text or as its bytes. A pointer
/// in it differs after every link. The parameter's index, which is in the filter that the test's
/// command or output shows, takes over telling the tests apart.
pub fn without_addresses<'a>(name: &'a str, shows_filter: &str) -> Cow<'a, str> {
    static INDEX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:gtest_filter=|Google Test filter = )\S*/([0-9]+)")
            .expect("a valid expression")
    });
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let bytes =
            r"(?:[0-9A-F]{2}-[0-9A-F]{2} ){2}[0-9A-F]{2}-(?:[1-9A-F][0-9A-F]|0[1-9A-F]) 00-00";
        Regex::new(&format!(r"(?-u)\b0x(?:0000)?[0-9a-f]{{12}}\b|{bytes}"))
            .expect("a valid expression")
    });
    if !name.contains("0x") && !name.contains("-byte object <") {
        return name.into();
    }
    match (ADDRESS.replace_all(name, "ADDRESS"), INDEX.captures(shows_filter)) {
        (Cow::Owned(name), Some(index)) => format!("{name} #{}", &index[1]).into(),
        (name, _) => name,
    }
}

/// One of CTest's tests may be a whole GoogleTest program, whose tests are then its subtests.
pub fn failing_gtests(output: &str) -> BTreeSet<String> {
    let failures = output.lines().filter_map(|line| line.strip_prefix("[  FAILED  ] "));
    let names = failures.filter_map(|rest| rest.split([' ', ',']).next());
    names.filter(|name| name.contains('.')).map(String::from).collect()
}

fn code(test: &XmlElement<'_>) -> TestCode {
    match (&*test.get("Status"), measurement(test, "Exit Code")) {
        ("passed", _) => TestCode::Pass,
        ("notrun", _) => not_run(measurement(test, "Completion Status")),
        (_, "Timeout") => TestCode::Timeout,
        (_, "Failed" | "Completed" | "") => TestCode::Fail,
        _ => TestCode::Crash,
    }
}

/// CTest files a missing program or a failed fixture with the skips, though it fails for them.
pub fn not_run(reason: &str) -> TestCode {
    if reason.starts_with("SKIP_") || reason == "Disabled" {
        TestCode::Skipped
    } else {
        TestCode::Unresolved
    }
}

fn measurement<'a>(test: &'a XmlElement<'_>, name: &str) -> &'a str {
    let value = test.child("Results").and_then(|results| {
        results.children.iter().find(|it| it.get("name") == name)?.child("Value")
    });
    value.map_or("", |value| &value.text)
}

fn output(test: &XmlElement<'_>, bytes_left: &mut u64) -> String {
    let value = test.child("Results").and_then(|it| it.child("Measurement")?.child("Value"));
    match value {
        Some(value) if value.attribute("compression").is_some() => {
            inflated(&value.text, bytes_left)
                .unwrap_or_else(|| "[The compressed output could not be read.]".into())
        }
        _ => value.map(|value| value.text.to_string()).unwrap_or_default(),
    }
}

/// CTest marks an output as gzip, and writes zlib.
fn inflated(base64: &str, bytes_left: &mut u64) -> Option<String> {
    let packed = BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>()).ok()?;
    let mut reader = flate2::bufread::ZlibDecoder::new(&packed[..]).take(*bytes_left);
    let mut bytes = Vec::new();
    let result = reader.read_to_end(&mut bytes);
    *bytes_left = reader.limit();
    (result.is_ok() && *bytes_left > 0).then(|| String::from_utf8_lossy(&bytes).into())
}
