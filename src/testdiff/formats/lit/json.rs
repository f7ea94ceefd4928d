//! What `lit -o FILE` writes. It leaves out the tests that an early stop skipped.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer, de,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::names;
use crate::{
    model::MemoryBudget,
    testdiff::{
        case,
        case::TestCase,
        formats::{TestReportFormat, report::TestReport},
    },
};

/// Finds `tests` among a document's keys.
struct DocumentVisitor<'a>(&'a MemoryBudget);

impl<'de> Visitor<'de> for DocumentVisitor<'_> {
    type Value = Vec<TestCase>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut tests = None;
        while let Some(key) = map.next_key::<String>()? {
            if key != "tests" {
                map.next_value::<IgnoredAny>()?;
            } else if tests.replace(map.next_value_seed(TestListVisitor(self.0))?).is_some() {
                return Err(de::Error::duplicate_field("tests"));
            }
        }
        tests.ok_or_else(|| de::Error::missing_field("tests"))
    }
}

/// Converts each test as it is read, so that only one copy of the list is ever held.
struct TestListVisitor<'a>(&'a MemoryBudget);

impl<'de> DeserializeSeed<'de> for TestListVisitor<'_> {
    type Value = Vec<TestCase>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for TestListVisitor<'_> {
    type Value = Vec<TestCase>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut cases = Vec::new();
        let mut memory = 0;
        while let Some(test) = list.next_element::<RawTest<'_>>()? {
            let case = TestCase::from(test);
            memory += case.memory();
            self.0.check(memory).map_err(de::Error::custom)?;
            cases.push(case);
        }
        Ok(cases)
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

impl From<RawTest<'_>> for TestCase {
    fn from(test: RawTest<'_>) -> Self {
        let raw = test.output.map_or("", RawValue::get);
        // Python writes lone surrogates, which do not decode. Escaped output is better than none.
        let output = || serde_json::from_str::<String>(raw).unwrap_or_else(|_| raw.into());
        Self::new(test.name, names::code(&test.code)).with_output(output)
    }
}

pub fn read(text: &str, budget: &MemoryBudget) -> serde_json::Result<TestReport> {
    let mut document = serde_json::Deserializer::from_str(text);
    let cases = document.deserialize_map(DocumentVisitor(budget))?;
    document.end()?;
    Ok(TestReport::new(TestReportFormat::LitJson, case::sorted(cases)))
}
