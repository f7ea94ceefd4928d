//! lit's words for results, and the way its JUnit changes the names of tests.

use std::collections::HashMap;

use crate::testdiff::{
    case,
    case::{TestCase, TestCode},
};

/// Each result's code in the JSON and on a test's line, and its label in the closing summary.
const RESULTS: [(&str, &str, TestCode); 11] = [
    ("PASS", "Passed", TestCode::Pass),
    ("UNSUPPORTED", "Unsupported", TestCode::Unsupported),
    ("XFAIL", "Expectedly Failed", TestCode::XFail),
    ("FAIL", "Failed", TestCode::Fail),
    ("FLAKYPASS", "Passed With Retry", TestCode::FlakyPass),
    ("FIXED", "Passed After Update", TestCode::Pass),
    ("XPASS", "Unexpectedly Passed", TestCode::XPass),
    ("UNRESOLVED", "Unresolved", TestCode::Unresolved),
    ("TIMEOUT", "Timed Out", TestCode::Timeout),
    ("SKIPPED", "Skipped", TestCode::Skipped),
    ("EXCLUDED", "Excluded", TestCode::Excluded),
];

/// A suite may define codes of its own. They count as errors.
pub fn code(word: &str) -> TestCode {
    RESULTS.iter().find(|it| it.0 == word).map_or(TestCode::Error, |it| it.2)
}

pub fn labelled(label: &str) -> TestCode {
    RESULTS.iter().find(|it| it.1 == label).map_or(TestCode::Error, |it| it.2)
}

/// lit runs a GoogleTest program in parts named `PROGRAM/3/10`, and then reports the tests in them.
pub fn is_gtest_part(name: &str) -> bool {
    let is_number = |part: &str| part.parse::<u32>().is_ok();
    name.rsplit('/').take(2).filter(|part| is_number(part)).count() == 2
}

/// The name of a JUnit case, as near as it can be recovered.
pub fn from_junit(suite: &str, class: &str, name: &str) -> Option<String> {
    Some(match class.strip_prefix(suite)?.strip_prefix('.')? {
        folder if folder == suite => format!("{suite} :: {name}"),
        folder => format!("{suite} :: {folder}/{name}"),
    })
}

/// What [`from_junit`] makes of this name, if that differs.
pub fn through_junit(name: &str) -> Option<String> {
    let (suite, path) = name.split_once(" :: ")?;
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    if !suite.contains('.') && !folder.contains('.') && folder != suite {
        return None;
    }
    let suite = suite.replace('.', "-");
    let folder = if folder.is_empty() { suite.clone() } else { folder.replace('.', "_") };
    from_junit(&suite, &format!("{suite}.{folder}"), file)
}

/// Maps a name as JUnit changes it to the exact name.
pub type LitSpellings = HashMap<Box<str>, Box<str>>;

pub fn spellings<'a>(exact: impl IntoIterator<Item = &'a TestCase>) -> LitSpellings {
    let changed = |case: &TestCase| Some((through_junit(&case.name)?.into(), case.name.clone()));
    exact.into_iter().filter_map(changed).collect()
}

pub fn restore(cases: &mut Vec<TestCase>, spellings: &LitSpellings) {
    if spellings.is_empty() {
        return;
    }
    for case in cases.iter_mut() {
        if let Some(exact) = spellings.get(&case.name) {
            case.name = exact.clone();
        }
    }
    *cases = case::sorted(std::mem::take(cases));
}
