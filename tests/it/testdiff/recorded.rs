//! Runs recorded elsewhere, each with its right answer.

use std::collections::BTreeSet;

use proofgate::internals::{model::Verdict, testdiff::TestCode};
use serde_json::Value;

use super::*;
use crate::support::{shared, stored_json};

const LIT_CHOICES: [&str; 9] = [
    "results.json",
    "sv.log",
    "v.log",
    "xunit.xml",
    "results.json sv.log",
    "results.json xunit.xml",
    "sv.log xunit.xml",
    "results.json sv.log xunit.xml",
    "results.json sv.log v.log xunit.xml",
];

/// Where the files cannot give the right answer, and what they give instead.
const CANNOT_TELL: [(&str, &str, &str); 4] = [
    // Tests were deleted, and the JSON does not show whether the run finished.
    ("revert-to-older-tests", "results.json", "unknown"),
    // Debian's lit counts an XPASS without naming it, and writes it to JUnit as a plain pass.
    ("xpass-debian-lit15", "sv.log", "unknown"),
    ("xpass-debian-lit15", "sv.log xunit.xml", "unknown"),
    ("xpass-debian-lit15", "xunit.xml", "pass"),
];

fn cases(group: &str) -> Vec<(String, PathBuf, Value)> {
    let folders =
        fs::read_dir(shared(&format!("tests/{group}"))).unwrap().map(|it| it.unwrap().path());
    let cases = folders.filter_map(|path| {
        let expected = serde_json::from_slice(&fs::read(path.join("expected.json")).ok()?).unwrap();
        Some((path.file_name().unwrap().to_string_lossy().into(), path, expected))
    });
    cases.collect()
}

fn chosen(path: &Path, choice: &str, exit: Option<&Value>) -> TestRun {
    let mut files = folder(path);
    files.retain(|it| choice == "*" || choice.split(' ').any(|name| it.name.starts_with(name)));
    read(&files, exit.map(|exit| exit.as_i64().unwrap() as i32))
}

fn expected_names<'a>(expected: &'a Value, keys: &[&str]) -> BTreeSet<&'a str> {
    let lists = keys.iter().filter_map(|key| expected[key].as_array());
    lists.flatten().map(|name| name.as_str().unwrap()).collect()
}

#[track_caller]
fn check_every_name(diff: &TestDiff, expected: &Value, label: &str) {
    let lists = [("removed", &diff.removed), ("changed_kind", &diff.changed_kind)];
    let classified = diff.tests.iter().map(|it| (word(&it.status), &*it.test.name));
    let others =
        lists.iter().flat_map(|(key, names)| names.iter().map(|it| (key.to_string(), &**it)));
    let keys = "regressed added_failing fixed preexisting flaky silenced_failing removed_failing \
        no_longer_checked removed changed_kind";
    let wanted = keys.split(' ').flat_map(|key| {
        expected_names(expected, &[key]).into_iter().map(move |name| (key.to_owned(), name))
    });
    let found: BTreeSet<_> = classified.chain(others).collect();
    let wanted: BTreeSet<_> = wanted.collect();
    let wrong: Vec<_> = found.symmetric_difference(&wanted).collect();
    assert!(wrong.is_empty(), "{label}: {wrong:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn every_lit_pair_gives_its_verdict_and_its_names() {
    let pairs = [cases("lit-real"), cases("lit-edge")].concat();
    assert_eq!(pairs.len(), 32);
    for (name, path, expected) in &pairs {
        for (choice, with_exit) in LIT_CHOICES.into_iter().flat_map(|it| [(it, true), (it, false)])
        {
            let [base, head] = ["base", "head"].map(|side| {
                chosen(&path.join(side), choice, with_exit.then(|| &expected[side]["exit"]))
            });
            let diff = diff(&base, &head);
            let label = format!("{name} from {choice}, exit {with_exit}");
            let right = expected["verdict"].as_str().filter(|it| ["pass", "fail"].contains(it));
            let instead = CANNOT_TELL.iter().find(|it| (it.0, it.1) == (name, choice));
            let verdict = instead.map(|it| it.2).or(right).unwrap_or("unknown");
            assert_eq!(word(&diff.verdict()), verdict, "{label}: {}", conclusion(&diff));

            if right.is_none() {
                assert_eq!(names(&diff, TestChangeStatus::Fixed), [""; 0], "{label}");
            } else if choice.contains("results.json") || choice == "v.log" {
                check_every_name(&diff, expected, &label);
                let failures = diff
                    .tests
                    .iter()
                    .filter(|it| it.test.head.unwrap_or(TestCode::Pass).is_failure());
                let codes: serde_json::Map<_, _> = failures
                    .map(|it| (it.test.name.clone(), stored_json(&it.test)["head"].clone()))
                    .collect();
                assert_eq!(Value::from(codes), expected["head_failure_codes"], "{label}");
            } else if instead.is_none() {
                // JUnit alone has lost the dots in the names of folders.
                let spelt =
                    |name: &str| name.replace('.', if choice == "xunit.xml" { "_" } else { "." });
                let found: BTreeSet<_> = diff.new_failures().map(|it| spelt(&it.name)).collect();
                let wanted = expected_names(expected, &["regressed", "added_failing"]);
                assert_eq!(found, wanted.into_iter().map(spelt).collect(), "{label}");
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_other_pair_gives_its_verdict_and_its_names() {
    let pairs = cases("other");
    assert_eq!(pairs.len(), 5);
    for (name, path, expected) in &pairs {
        let files = folder(&path.join("head"));
        let reports =
            files.iter().map(|it| &*it.name).filter(|it| !["TAG", "console.log"].contains(it));
        for (choice, with_exit) in reports.chain(["*"]).flat_map(|it| [(it, true), (it, false)]) {
            let [base, head] = ["base", "head"].map(|side| {
                chosen(&path.join(side), choice, with_exit.then(|| &expected["exit"][side]))
            });
            let diff = diff(&base, &head);
            let label = format!("{name} from {choice}");
            assert_eq!(word(&diff.verdict()), expected["verdict"], "{label}");
            check_every_name(&diff, expected, &label);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn no_single_run_passes_against_a_clean_base() {
    let singles = cases("other/singles");
    assert_eq!(singles.len(), 7);
    for (name, path, expected) in &singles {
        let files = folder(path);
        for choice in files.iter().map(|it| &*it.name).chain(["*"]) {
            for exit in [Some(&expected["exit"]), None] {
                let head = chosen(path, choice, exit);
                let tests: Vec<_> = (head.results().map(|(name, _)| name).chain(["ok"]))
                    .map(|name| json!({ "name": name, "code": "PASS" }))
                    .collect();
                let base = read(&[file("base", json!({ "tests": tests }).to_string())], Some(0));
                // Only the console and the exit code remember a failure in an earlier repeat.
                let cannot_tell =
                    name == "gtest-repeat" && choice.starts_with("report") && exit.is_none();
                let passes = diff(&base, &head).verdict() == Verdict::Pass;
                assert_eq!(passes, cannot_tell, "{name} from {choice}, exit {exit:?}");
            }
        }
    }
}
