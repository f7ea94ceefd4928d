//! Where a test's result was found, which is all that tells two tests of one name apart.

use std::collections::BTreeSet;

use itertools::Itertools as _;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TestOrigin {
    /// The report's name, which is empty for the script's own console.
    pub file: String,
    /// The suite, source file or folder, where the test's name does not hold it.
    pub suite: String,
    /// The run's number, from 1, in a log that has several lit runs.
    pub lit_run: Option<u32>,
}

impl TestOrigin {
    /// The file, or the folder, that counts as one report.
    pub fn report_unit(&self) -> &str {
        class_folder(&self.file).unwrap_or(&self.file)
    }

    /// The origin in words, for a reader who has to find one of several tests of a name.
    pub fn describe(&self) -> String {
        let file = self.file.rsplit('/').take(2).collect_vec().into_iter().rev().join("/");
        let run = self.lit_run.map(|number| format!("lit run {number}")).unwrap_or_default();
        [&file, &self.suite, &run].into_iter().filter(|part| !part.is_empty()).join(", ")
    }
}

/// Java's tools write a file for each class, so that a deleted class takes its file along. There the
/// folder is the report.
pub fn class_folder(file: &str) -> Option<&str> {
    let folder = file.trim_end_matches(|c| c != '/');
    file[folder.len()..].starts_with("TEST-").then_some(folder)
}

/// An origin as it compares with those of the other side.
///
/// Words that only one side has, as `base` in `base/a.xml`, are left out. Numbers stand apart from
/// words, since a test moves from `shard-1` to `shard-2` and stays the same test.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct TestOriginKey {
    pub file: OriginLabel,
    pub suite: OriginLabel,
    pub lit_run: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct OriginLabel {
    pub words: String,
    numbers: String,
}

impl TestOriginKey {
    /// What the shards of one suite have in common.
    pub fn across_shards(&self) -> (&str, &str) {
        (&self.file.words, &self.suite.words)
    }
}

/// A key for each of one side's origins. `other` are the origins of the other side.
pub fn keys(own: &[TestOrigin], other: &[TestOrigin]) -> Vec<TestOriginKey> {
    let in_files = one_sided_tokens(own, other, |origin| &origin.file);
    let in_suites = one_sided_tokens(own, other, |origin| &origin.suite);
    let key = |origin: &TestOrigin| TestOriginKey {
        file: label(&origin.file, &in_files),
        suite: label(&origin.suite, &in_suites),
        lit_run: origin.lit_run,
    };
    own.iter().map(key).collect()
}

/// The tokens that every text of `own` has, and no text of `other`.
fn one_sided_tokens<'a>(
    own: &'a [TestOrigin],
    other: &[TestOrigin],
    text_of: fn(&TestOrigin) -> &str,
) -> BTreeSet<&'a str> {
    let texts = own.iter().map(text_of).filter(|text| !text.is_empty());
    let sets = texts.map(|text| tokens(text).collect::<BTreeSet<_>>());
    let mut common = sets.reduce(|all, next| &all & &next).unwrap_or_default();
    for token in other.iter().map(text_of).flat_map(tokens) {
        common.remove(token);
    }
    common
}

fn label(text: &str, left_out: &BTreeSet<&str>) -> OriginLabel {
    let kept = tokens(text).filter(|token| !left_out.contains(token));
    let (numbers, words): (Vec<_>, Vec<_>) =
        kept.partition(|token| token.starts_with(char::is_numeric));
    OriginLabel { words: words.join(" "), numbers: numbers.join(" ") }
}

/// The runs of letters and the runs of digits.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let is_number = rest.chars().next()?.is_numeric();
        let end = rest.find(|c: char| !c.is_alphanumeric() || c.is_numeric() != is_number);
        let (token, tail) = rest.split_at(end.unwrap_or(rest.len()));
        rest = tail;
        Some(token)
    })
}
