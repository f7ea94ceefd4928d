//! Reading and comparing test reports. `tests/fixtures/tests/record.sh` makes the fixtures.

mod command;
mod flakes;
mod formats;
mod hidden;
mod planted;
mod properties;
mod recorded;
mod report;
mod rules;

use std::{
    fs,
    path::{Path, PathBuf},
};

use proofgate::internals::{
    model::{ReportFile, TestRules},
    store::records::Stored,
    testdiff::{ScriptOutput, TestChangeStatus, TestDiff, TestRun, compare, read_run},
};
use serde_json::json;

use crate::support::{files_below, project, stored, stored_json};

fn fixture(path: &str) -> PathBuf {
    project("tests/fixtures/tests").join(path)
}

fn file(name: &str, bytes: impl Into<Vec<u8>>) -> ReportFile {
    ReportFile { name: name.into(), bytes: bytes.into() }
}

fn load(path: &Path) -> ReportFile {
    file(&path.file_name().unwrap().to_string_lossy(), fs::read(path).unwrap())
}

fn text(path: &str) -> String {
    fs::read_to_string(fixture(path)).unwrap()
}

fn read(files: &[ReportFile], exit: Option<i32>) -> TestRun {
    read_run(ScriptOutput { files, exit, ..ScriptOutput::default() })
}

fn folder(path: &Path) -> Vec<ReportFile> {
    files_below(path).iter().map(|file| load(file)).collect()
}

/// The files of a fixture's run whose names are in `names`, or all of them for `*`.
fn files(run: &str, names: &str) -> Vec<ReportFile> {
    match names {
        "*" => folder(&fixture(run)),
        _ => names.split(' ').map(|name| load(&fixture(run).join(name))).collect(),
    }
}

/// A fixture's run, with the exit code that it had.
fn run(run: &str, names: &str) -> TestRun {
    read(&files(run, names), Some(text(&format!("{run}/exit")).trim().parse().unwrap()))
}

/// The base run of the same tool.
fn base_of(head: &str) -> TestRun {
    run(&format!("{}/base", head.split('/').next().unwrap()), "*")
}

/// lit's JSON for results written as `a=PASS b=FAIL`.
fn lit_json(results: &str) -> ReportFile {
    let tests: Vec<_> = (results.split_whitespace().map(|it| it.split_once('=').unwrap()))
        .map(|(name, code)| json!({ "name": name, "code": code, "output": format!("of {name}") }))
        .collect();
    file("lit.json", json!({ "__version__": [23, 1, 8], "tests": tests }).to_string())
}

fn lit(results: &str) -> TestRun {
    read(&[lit_json(results)], None)
}

fn diff(base: &TestRun, head: &TestRun) -> TestDiff {
    compare(Some(base), head, &[], &TestRules::default())
}

fn word(value: &impl Stored) -> String {
    let value = stored_json(value);
    value.get("reason").unwrap_or(&value).as_str().unwrap().into()
}

fn names(diff: &TestDiff, status: TestChangeStatus) -> Vec<&str> {
    diff.with_status(status).map(|test| test.name.as_str()).collect()
}

/// The verdict, with the doubt and the head's gap if there are any: `unknown head_incomplete cut`.
fn conclusion(diff: &TestDiff) -> String {
    let reasons = diff.doubt.iter().map(word).chain(diff.head.gap.iter().map(word));
    reasons.fold(word(&diff.verdict()), |all, reason| format!("{all} {reason}"))
}

/// Everything that a comparison says of each test: `a:regressed b:removed`.
fn findings(diff: &TestDiff) -> String {
    let mut all: Vec<_> =
        diff.tests.iter().map(|it| format!("{}:{}", it.test.name, word(&it.status))).collect();
    all.extend(diff.unclassified.iter().map(|it| format!("{}:unclassified", it.name)));
    for (names, label) in [
        (&diff.removed, "removed"),
        (&diff.no_longer_failing, "no_longer_failing"),
        (&diff.changed_kind, "changed_kind"),
    ] {
        all.extend(names.iter().map(|name| format!("{name}:{label}")));
    }
    all.join(" ")
}
