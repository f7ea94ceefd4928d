//! `proofgate compare-tests`

use std::process::Command;

use serde_json::Value;

use super::*;
use crate::support::{self, git::repository, proofgate};

fn command(args: &str) -> Command {
    let mut command = proofgate();
    command.current_dir(fixture("")).arg("compare-tests").args(args.split(' '));
    command
}

fn finish(command: &mut Command) -> (i32, String) {
    let ran = support::run(command);
    (ran.status, ran.printed())
}

#[test]
fn the_exit_status_is_the_verdict() {
    for (args, exit, start) in [
        ("--base lit/base --head lit/ninja", 0, "0 new failures, 5 already failing on the base\n"),
        (
            "--base lit/base --head lit/ninja --target main",
            0,
            "0 new failures, 5 already failing on main",
        ),
        ("--base ctest/base --head ctest/head --head-exit 8", 1, "4 new failures, 1 fixed"),
        ("--base lit/base --head lit/clean --fail-on flaky,silenced-failing", 1, "0 new failures"),
        (
            "--base lit/base --head lit/base --head-exit -9",
            3,
            "No verdict: the commit's report does not",
        ),
        (
            "--head lit/base/lit.json lit/base/xunit.xml",
            3,
            "No verdict: 5 failures, and no baseline",
        ),
        ("--base lit/base --head record.sh.missing", 2, "error: record.sh.missing: "),
        ("--base lit/base --head lit/base --fail-on typo", 2, "error: invalid value 'typo'"),
    ] {
        let (status, printed) = finish(&mut command(args));
        assert!(status == exit && printed.starts_with(start), "{args}: {status} {printed}");
    }
}

#[test]
fn json_lists_every_test_that_does_not_pass_on_both_sides() {
    let (_, printed) = finish(&mut command("--json --base gtest/base --head gtest/head"));
    let document: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(document["verdict"], "fail");
    let rows = document["tests"].as_array().unwrap().iter();
    let rows: Vec<_> = rows
        .map(|test| {
            ["name", "base", "head", "status"].map(|key| test[key].as_str().unwrap().to_owned())
        })
        .collect();
    assert_eq!(
        rows,
        [
            ["Gpu.Fixed", "FAIL", "PASS", "fixed"],
            ["Gpu.Old", "FAIL", "FAIL", "preexisting"],
            ["Gpu.Regresses", "PASS", "FAIL", "regressed"],
            ["Gpu.Skips", "PASS", "SKIPPED", "no_longer_checked"],
        ]
    );
}

#[test]
fn a_report_past_the_limit_is_refused() {
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(513 << 20).unwrap();
    let (status, printed) = finish(command("--base lit/base --head lit/base").arg(huge.path()));
    assert!(status == 3 && printed.contains("it is larger than 512 MiB"), "{printed}");
}

#[test]
fn under_actions_it_writes_outputs_a_summary_and_annotations() {
    let checkout = repository(&[("hangs.ll", "; RUN: sleep 9\n")]);
    let at = |name: &str| checkout.path().join(name);

    let mut command = command("--base");
    command.arg(fixture("lit/base")).arg("--head").arg(fixture("lit/head"));
    command
        .current_dir(checkout.path())
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_BASE_REF", "main");
    let (status, printed) = finish(
        command.env("GITHUB_OUTPUT", at("outputs")).env("GITHUB_STEP_SUMMARY", at("summary")),
    );

    assert_eq!(status, 1);
    assert!(printed.contains("\n::error file=hangs.ll,line=1,title=demo %3A%3A hangs.ll::TIMEOUT"));
    let outputs = fs::read_to_string(at("outputs")).unwrap();
    assert!(outputs.starts_with("verdict=fail\nheadline=5 new failures"), "{outputs}");
    assert!(outputs.ends_with("on main\nnew-failures=5\n"), "{outputs}");
    assert!(fs::read_to_string(at("summary")).unwrap().starts_with("### 5 new failures"));
}

#[test]
fn under_actions_a_verdict_without_a_file_is_annotated_on_the_step() {
    let elsewhere = repository(&[("README", "")]);
    let annotations = |head: &str| {
        let mut command = command("--base");
        command.arg(fixture("lit/base")).arg("--head").arg(fixture(head));
        let (_, printed) = finish(command.current_dir(&elsewhere).env("GITHUB_ACTIONS", "true"));
        printed.lines().filter(|line| line.starts_with("::")).collect::<Vec<_>>().join("\n")
    };
    let failed = annotations("lit/head");
    assert!(failed.starts_with("::error title=Tests%3A fail::5 new failures"), "{failed}");
    assert_eq!(annotations("lit/base"), "");
}
