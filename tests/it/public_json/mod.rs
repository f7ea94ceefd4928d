//! The JSON that users read, held to the golden files in `tests/fixtures/public_json`.
//!
//! Scripts depend on these names. A golden file may gain names, but must never lose or change one.

mod benchmarks;
mod documents;
mod histories;
mod others;
mod outcomes;
mod test_diffs;

use itertools::Itertools as _;
use jiff::Timestamp;
use proofgate::internals::{
    accounting::IgnoredFiles, bench::MeasureUnit, model::Sha, public_json::as_json,
};
use serde_with::SerializeAs;

use crate::support::{project, read};

/// A line of JSON for each value.
fn lines<J: SerializeAs<T>, T>(values: impl IntoIterator<Item = T>) -> String {
    let line = |value| serde_json::to_string(&as_json::<J, T>(&value)).unwrap() + "\n";
    values.into_iter().map(line).collect()
}

#[track_caller]
fn assert_golden(name: &str, parts: &[String]) {
    let path = project("tests/fixtures/public_json").join(name);
    let actual = parts.join("\n");
    let golden = read(&path);
    for (index, pair) in actual.lines().zip_longest(golden.lines()).enumerate() {
        let (actual, golden) = pair.left_and_right();
        assert_eq!(actual, golden, "{}:{}", path.display(), index + 1);
    }
}

fn word() -> String {
    "x".into()
}

fn sha() -> Sha {
    "a".repeat(40).parse().unwrap()
}

fn time() -> Timestamp {
    "2026-03-02T12:00:00Z".parse().unwrap()
}

fn seconds() -> MeasureUnit {
    MeasureUnit::normalise(1.0, "s").1
}

fn ignored_files() -> IgnoredFiles {
    IgnoredFiles { names: vec![word()], count: 1 }
}
