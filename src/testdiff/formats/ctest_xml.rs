//! CTest's `Testing/TAG/Test.xml`.

use std::io::Read as _;

use base64::{Engine as _, prelude::BASE64_STANDARD};

use super::xml::{self, Element};
use crate::testdiff::{
    case::{self, Case, Code},
    report::{Format, Report},
};

/// For all of a file's compressed outputs together.
const MAX_INFLATED_BYTES: u64 = 256 << 20;

/// `None` for the dashboard's other files, which have the same root.
pub fn read(text: &str) -> Result<Option<Report>, String> {
    let (mut tests, mut allowance) = (Vec::new(), MAX_INFLATED_BYTES);
    xml::records(text, "Test", |ancestors, test| {
        if ancestors.last().is_some_and(|parent| parent.name() == "Testing") {
            let name = test.child("Name").ok_or("a test has no name")?;
            let case = Case::new(&*name.text, code(test));
            let folder = test.child("Path").map(|path| path.text.clone());
            tests.push((case.with_output(|| output(test, &mut allowance)), folder));
        }
        Ok(())
    })?;
    tests.sort_by(|a, b| (&a.0.name, &a.1).cmp(&(&b.0.name, &b.1)));
    let mut cases: Vec<Case> = tests.into_iter().map(|(case, _)| case).collect();
    case::number_namesakes(&mut cases);
    Ok(text.contains("<Testing>").then(|| Report::new(Format::CTestXml, cases)))
}

fn code(test: &Element<'_>) -> Code {
    match (&*test.get("Status"), measurement(test, "Exit Code")) {
        ("passed", _) => Code::Pass,
        ("notrun", _) => not_run(measurement(test, "Completion Status")),
        (_, "Timeout") => Code::Timeout,
        (_, "Failed" | "Completed" | "") => Code::Fail,
        _ => Code::Crash,
    }
}

/// CTest files a missing program or a failed fixture with the skips, though it fails for them.
pub fn not_run(reason: &str) -> Code {
    match reason.starts_with("SKIP_") || reason == "Disabled" {
        true => Code::Skipped,
        false => Code::Unresolved,
    }
}

fn measurement<'a>(test: &'a Element<'_>, name: &str) -> &'a str {
    let value = test.child("Results").and_then(|results| {
        results.children.iter().find(|it| it.get("name") == name)?.child("Value")
    });
    value.map_or("", |value| &value.text)
}

fn output(test: &Element<'_>, allowance: &mut u64) -> String {
    let value = test.child("Results").and_then(|it| it.child("Measurement")?.child("Value"));
    match value {
        Some(value) if value.attribute("compression").is_some() => inflated(&value.text, allowance)
            .unwrap_or_else(|| "[The compressed output could not be read.]".into()),
        _ => value.map(|value| value.text.to_string()).unwrap_or_default(),
    }
}

/// It is marked as gzip, and is zlib.
fn inflated(base64: &str, allowance: &mut u64) -> Option<String> {
    let packed = BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>()).ok()?;
    let mut reader = flate2::bufread::ZlibDecoder::new(&packed[..]).take(*allowance);
    let mut bytes = Vec::new();
    let result = reader.read_to_end(&mut bytes);
    *allowance = reader.limit();
    (result.is_ok() && *allowance > 0).then(|| String::from_utf8_lossy(&bytes).into())
}
