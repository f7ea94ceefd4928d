//! What `lit -o FILE` writes. It leaves out the tests that an early stop skipped.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::names;
use crate::testdiff::{
    case,
    case::TestCase,
    formats::{TestReportFormat, report::TestReport},
};

#[derive(Deserialize)]
struct Document {
    tests: Vec<Test>,
}

/// A test is converted as it is read, so that only one copy of the list is ever held.
struct Test(TestCase);

impl<'de> Deserialize<'de> for Test {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RawTest::deserialize(deserializer).map(Self::from)
    }
}

#[derive(Deserialize)]
struct RawTest<'a> {
    name: Box<str>,
    #[serde(borrow)]
    code: Cow<'a, str>,
    /// Most of the file is the output of passing tests, which is never decoded.
    #[serde(borrow)]
    output: Option<&'a RawValue>,
}

impl From<RawTest<'_>> for Test {
    fn from(test: RawTest<'_>) -> Self {
        let raw = test.output.map_or("", RawValue::get);
        // Python writes lone surrogates, which do not decode. Escaped output is better than none.
        let output = || serde_json::from_str::<String>(raw).unwrap_or_else(|_| raw.into());
        Self(TestCase::new(test.name, names::code(&test.code)).with_output(output))
    }
}

pub fn read(text: &str) -> serde_json::Result<TestReport> {
    let Document { tests } = serde_json::from_str(text)?;
    let cases = tests.into_iter().map(|Test(case)| case).collect();
    Ok(TestReport::new(TestReportFormat::LitJson, case::sorted(cases)))
}
