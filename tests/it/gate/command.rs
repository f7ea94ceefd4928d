//! `proofgate gate`

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

use super::{decisions::POLICY, repo::*};
use crate::support::{Ran, proofgate, run};

/// `main` has the policy and has moved on. `topic` changes three files and loosens the policy.
fn project() -> Repo {
    let repo = Repo::new();
    let with_policy = |parent, text: &str| {
        let policy = (FILE, text.to_string());
        repo.edit(&[parent], |files| drop(files.insert(".github/proofgate.yml".into(), policy)))
    };
    let root = repo.commit(&[], &["docs/a"]);
    let base = with_policy(&root, POLICY);
    let loosened = with_policy(&base, &POLICY.replace("'mlir/**'", "'nothing/**'"));
    repo.point("refs/tags/root", &root);
    repo.point("refs/heads/main", &repo.commit(&[&base], &["tools/a"]));
    repo.point("refs/heads/docs", &repo.commit(&[&base], &["docs/a"]));
    repo.point(
        "refs/heads/topic",
        &repo.commit(&[&loosened], &["mlir/café.cpp", "external/llvm/a"]),
    );
    repo
}

fn gate(dir: &Path, arguments: &str) -> Command {
    let mut command = proofgate();
    command.current_dir(dir).arg("gate").args(shell_words::split(arguments).unwrap());
    command
}

#[track_caller]
fn document(dir: &Path, arguments: &str) -> Value {
    run(gate(dir, arguments).arg("--json")).succeeded().json()
}

#[test]
fn a_change_is_judged_by_the_bases_policy() {
    let clone = project().clone_with(&["--branch=topic"]);
    let Ran { status, stdout, stderr } =
        run(&mut gate(clone.path(), "--base origin/main --head HEAD"));
    assert_eq!((status, stderr.as_str()), (0, ""));
    insta::assert_snapshot!(stdout);

    let own =
        document(clone.path(), "--base origin/main --head HEAD --policy .github/proofgate.yml");
    assert_eq!(own["checks"]["build"]["run"], false);
    assert_eq!((&own["changed_files"], &own["flags"]), (&json!(3), &json!({ "vendored": true })));
}

#[test]
fn a_base_without_a_policy_is_judged_by_the_working_trees() {
    let clone = project().clone_with(&[]);
    let Ran { status, stderr, .. } =
        run(&mut gate(&clone.path().join("docs"), "--base root --head main"));
    assert!(status == 0 && stderr.contains("working tree"), "{stderr}");
}

#[test]
fn the_branch_comes_from_the_base_unless_it_is_given() {
    let repo = project();
    for (arguments, runs) in [
        ("--base main", true),
        ("--base docs", false),
        ("--base docs^0", true),
        ("--base docs --branch refs/heads/release/1", true),
        ("--base main^ --event push --branch release/1", false),
    ] {
        let document = document(repo.path(), &format!("{arguments} --head topic"));
        assert_eq!(document["checks"]["build"]["run"], runs, "{arguments}");
    }
}

#[test]
fn a_base_that_an_event_names_and_the_clone_lacks_runs_everything() {
    let repo = project();
    let full = repo.clone_with(&[]);
    let shallow = repo.clone_with(&["--depth=1"]);
    for (clone, arguments, why) in [
        (&full, format!("--event push --base {}", absent('0')), "the branch is new"),
        (&full, format!("--event push --base {}", absent('1')), "force push"),
        (&shallow, format!("--base {}", absent('1')), "fetch-depth: 0"),
    ] {
        let document = document(clone.path(), &format!("{arguments} --head HEAD"));
        let build = &document["checks"]["build"];
        assert_eq!((&document["changed_files"], &build["run"]), (&json!(null), &json!(true)));
        assert!(build["reason"].as_str().unwrap().contains(why), "{build}");
    }
}

#[test]
fn bad_usage_exits_with_2_and_names_the_cause() {
    let repo = project();
    let shallow = repo.clone_with(&["--depth=1"]);
    fs::write(repo.path().join("bad.yml"), "version: 1\nchekcs: {}\n").unwrap();
    for (dir, arguments, cause) in [
        (repo.path(), "--base mian --head topic", "`mian` names no commit"),
        (repo.path(), &format!("--base {} --head topic", absent('1')), "names no commit"),
        (repo.path(), "--base main --head topic --repo nowhere", "no such folder"),
        (repo.path(), "--base main --head topic --policy none.yml", "none.yml"),
        (repo.path(), "--base main --head topic --policy bad.yml", "chekcs"),
        (repo.path(), "--base root --head topic", "proofgate init"),
        (shallow.path(), "--base origin/docs --head HEAD", "fetch-depth: 0"),
    ] {
        let ran = run(&mut gate(dir, arguments));
        ran.assert_refused(cause);
        assert_eq!(ran.stdout, "");
    }
}

/// As a step: what it printed, its outputs and its summary.
fn step(dir: &Path, arguments: &str) -> (Ran, String, String) {
    let outputs = dir.join("outputs");
    let summary = dir.join("summary");
    fs::write(&outputs, "earlier=kept\n").unwrap();
    let mut command = gate(dir, arguments);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_OUTPUT", &outputs);
    let printed = run(command.env("GITHUB_STEP_SUMMARY", &summary));
    (printed, fs::read_to_string(outputs).unwrap(), fs::read_to_string(summary).unwrap())
}

#[test]
fn a_step_sets_outputs_and_a_summary_whose_command_repeats_it() {
    let repo = project();
    let (ran, outputs, summary) = step(repo.path(), "--base main --head docs");
    insta::assert_snapshot!(format!("{outputs}\n{summary}"));
    let repeat = summary.lines().find_map(|line| line.strip_prefix("proofgate gate ")).unwrap();
    assert_eq!(run(&mut gate(repo.path(), repeat)).stdout, ran.stdout);
}

#[test]
fn a_step_warns_of_a_shallow_clone_beside_its_json() {
    let clone = project().clone_with(&["--depth=1", "--no-single-branch"]);
    let (ran, outputs, _) = step(clone.path(), "--base main --head origin/docs --json");
    assert!(ran.status == 0 && outputs.contains("run-build=true\n"));
    assert!(ran.json()["doubt"].is_string());
    assert!(
        ran.stderr.starts_with("::warning title=proofgate gate::Nothing is skipped"),
        "{ran:?}"
    );
}
