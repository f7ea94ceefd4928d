//! Where a test's result was found, which is all that tells two tests of one name apart.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestOrigin {
    /// Empty for the script's own console.
    pub file: String,
    /// The suite, source file or folder, where the test's name does not hold it.
    pub suite: String,
    /// From 1, in a log that has several lit runs.
    pub lit_run: Option<u32>,
}

impl TestOrigin {
    /// The file, or the folder, that counts as one report.
    pub fn report_unit(&self) -> &str {
        class_folder(&self.file).unwrap_or(&self.file)
    }

    /// For a reader who has to find one test among its namesakes.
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

/// A key for each origin of the base, and for each of the head.
pub fn keys(base: &[TestOrigin], head: &[TestOrigin]) -> [Vec<TestOriginKey>; 2] {
    let files = labels([base, head], |origin| &origin.file);
    let suites = labels([base, head], |origin| &origin.suite);
    let mut sides =
        itertools::izip!([base, head], files, suites).map(|(origins, files, suites)| {
            itertools::izip!(origins, files, suites)
                .map(|(origin, file, suite)| TestOriginKey { file, suite, lit_run: origin.lit_run })
                .collect()
        });
    std::array::from_fn(|_| sides.next().unwrap_or_default())
}

fn labels(sides: [&[TestOrigin]; 2], text_of: fn(&TestOrigin) -> &str) -> [Vec<OriginLabel>; 2] {
    [(sides[0], sides[1]), (sides[1], sides[0])].map(|(own, other)| {
        let texts = own.iter().map(text_of).filter(|text| !text.is_empty());
        let sets = texts.map(|text| tokens(text).collect::<BTreeSet<_>>());
        let mut own_words = sets.reduce(|all, next| &all & &next).unwrap_or_default();
        for token in other.iter().map(text_of).flat_map(tokens) {
            own_words.remove(token);
        }
        own.iter().map(|origin| label(text_of(origin), &own_words)).collect()
    })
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
