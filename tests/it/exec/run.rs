//! `proofgate run`.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufRead as _, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::rig::Rig;
use crate::support::{Ran, files_below, git::git, proofgate, run, signal, write};

const CHECKS: &str = r#"
  docs: { runner: any, paths: ['docs/**'], run: 'echo docs >> "$NOTES"' }
  lint: { runner: any, needs: [docs], run: 'echo noise; echo "lint $(cat src/a)" >> "$NOTES"' }
  build:
    runner: any
    needs: [lint]
    matrix: { os: [old, new] }
    run: 'echo "build $PROOFGATE_MATRIX_OS" >> "$NOTES"; echo no compiler; [ $PROOFGATE_MATRIX_OS = new ]'
  package: { runner: any, needs: [build], run: 'echo package >> "$NOTES"' }
  sweep:
    runner: any
    on: { command: {} }
    required: false
    inputs: { gpu: { default: a100, options: [a100, h100] }, filter: {} }
    run: 'echo "$PROOFGATE_EVENT $PROOFGATE_INPUT_GPU $PROOFGATE_INPUT_FILTER" >> "$NOTES"'
"#;

/// `main` has these checks and has moved on since `change`, which edits `src/a` and the policy.
fn project(checks: &str) -> Rig {
    let rig = Rig::new();
    let policy = format!("version: 1\nrunners: {{ any: {{ labels: [linux] }} }}\nchecks:{checks}");
    rig.commit(&[(".github/proofgate.yml", &policy), ("src/a", "base")]);
    git(&rig.origin, &["checkout", "-q", "-b", "change"]);
    rig.commit(&[("src/a", "head"), (".github/proofgate.yml", "not: a policy")]);
    git(&rig.origin, &["checkout", "-q", "main"]);
    rig.commit(&[("docs/later", "")]);
    rig
}

fn command(rig: &Rig, arguments: &[&str]) -> Command {
    let mut command = proofgate();
    command.current_dir(rig.origin.join("src")).env("NOTES", rig.path("notes"));
    command.args(["run", "--base", "main", "--head", "change"]).args(arguments);
    command
}

/// The exit status, the verdict and each check's verdict.
fn verdicts(ran: &Ran) -> String {
    let document = ran.json();
    let checks = document["checks"].as_object().unwrap().iter();
    let mut checks: Vec<_> =
        checks.map(|(id, check)| format!("{id}={}", check["verdict"])).collect();
    checks.sort();
    let line = format!("{} {}: {}", ran.status, document["verdict"], checks.join(" "));
    line.replace('"', "")
}

fn judged(rig: &Rig, arguments: &[&str]) -> String {
    verdicts(&run(command(rig, arguments).arg("--json")))
}

#[test]
fn checks_in_scope_run_in_order_under_the_targets_policy() {
    let rig = project(CHECKS);
    let ran = run(&mut command(&rig, &[]));

    assert_eq!(ran.status, 1);
    assert_eq!(rig.notes(), "lint head\nbuild old\nbuild new\n");
    insta::with_settings!({ filters => vec![("[0-9a-f]{9}", "[commit]")] }, {
        insta::assert_snapshot!(ran.stdout);
    });
}

#[test]
fn named_checks_run_whatever_the_paths_with_what_they_need() {
    for (arguments, expected, notes) in [
        (&["docs"][..], "0 pass: docs=pass", "docs\n"),
        (&["lint"], "0 pass: docs=skipped lint=pass", "lint head\n"),
        (
            &["package", "--matrix", "os=new"],
            "0 pass: build=pass docs=skipped lint=pass package=pass",
            "lint head\nbuild new\npackage\n",
        ),
        (
            &["sweep", "--input", "gpu=h100", "--input", "filter=a=$(id); b"],
            "0 pass: sweep=pass",
            "command h100 a=$(id); b\n",
        ),
    ] {
        let rig = project(CHECKS);
        assert_eq!((judged(&rig, arguments).as_str(), rig.notes().as_str()), (expected, notes));
    }
}

#[test]
fn a_mistake_is_refused_before_anything_runs() {
    let rig = project(CHECKS);
    for (arguments, message) in [
        (&["lnit"][..], "no check \"lnit\"\nhint: did you mean `lint`?"),
        (
            &["sweep", "--input", "filtre=a"],
            "has the input \"filtre\"\nhint: did you mean `filter`?",
        ),
        (&["lint", "sweep", "--input", "gpu=t4"], "\"t4\" is not one of"),
        (&["--input", "gpu"], "write KEY=VALUE"),
        (&["--matrix", "os=none"], "no cell of check `build`"),
        (&["--matrix", "arch=arm"], "has the matrix key \"arch\""),
        (&["--policy", "missing.yml"], "cannot read missing.yml"),
        (&["--repo", "missing"], "no such folder"),
    ] {
        run(&mut command(&rig, arguments)).assert_refused(message);
    }
    assert_eq!(rig.notes(), "");
}

#[test]
fn a_teams_workflow_cannot_run_here_and_does_not_pass() {
    let rig = project(
        "
  remote: { workflow: { file: ci.yml, inputs: { ref: '${{ head.sha }}' } } }
  after: { runner: any, needs: [remote], run: 'true' }",
    );
    assert_eq!(judged(&rig, &[]), "3 unknown: after=unknown remote=unknown");
    assert_eq!(judged(&rig, &["after"]), "0 pass: after=pass");
    let ran = run(&mut command(&rig, &["remote"]));
    assert!(ran.stdout.contains("its workflow ci.yml runs only on GitHub Actions"));
}

#[test]
fn a_check_that_is_not_required_counts_only_when_it_is_named() {
    let rig = project(
        "
  main: { runner: any, run: 'true' }
  extra: { runner: any, required: false, run: 'false' }",
    );
    assert_eq!(judged(&rig, &[]), "0 pass: extra=fail main=pass");
    assert_eq!(judged(&rig, &["extra"]), "1 fail: extra=fail");
}

#[test]
fn script_output_goes_to_stderr_and_to_the_logs() {
    let rig = project(CHECKS);
    let ran = run(command(&rig, &["lint", "--json", "--verbose", "--out"]).arg(rig.path("logs")));

    assert_eq!(verdicts(&ran), "0 pass: docs=skipped lint=pass");
    assert!(ran.stderr.contains("lint, head: run\nnoise\n"));
    assert_eq!(
        fs::read_to_string(rig.path("logs/lint/steps/002-head-run/output.log")).unwrap(),
        "noise\n"
    );
}

#[test]
fn each_cell_can_be_chosen_by_any_of_its_keys_and_has_a_folder_of_its_own() {
    let rig = project(
        "
  u: { runner: any, matrix: [{ os: a }, { os: b, gpu: x }], run: 'echo cell' }
  u.2: { runner: any, run: 'echo check' }",
    );
    let ran = run(command(&rig, &["--json", "--matrix", "gpu=x", "--out"]).arg(rig.path("logs")));
    assert_eq!(verdicts(&ran), "0 pass: u.2=pass u=pass");
    assert_eq!(fs::read_dir(rig.path("logs")).unwrap().count(), 3);
}

#[test]
fn an_interrupted_run_is_unknown_and_starts_nothing_more() {
    let checks = "
  slow: { runner: any, run: 'echo ready; sleep 600' }
  later: { runner: any, run: 'true' }";
    assert_eq!(interrupted(checks), "3 unknown: later=unknown slow=unknown");
}

#[test]
fn an_interruption_hides_no_failure_and_leaves_no_pass() {
    let failed = "
  m: { runner: any, matrix: { n: [1, 2, 3] }, run: 'test $PROOFGATE_MATRIX_N != 1; echo ready; sleep 600' }";
    assert_eq!(interrupted(failed), "1 fail: m=fail");
    let optional = "
  first: { runner: any, run: 'true' }
  slow: { runner: any, required: false, run: 'echo ready; sleep 600' }";
    assert_eq!(interrupted(optional), "3 unknown: first=pass slow=unknown");
}

/// The verdicts after Ctrl-C, which comes once a script has printed `ready`.
fn interrupted(checks: &str) -> String {
    let rig = project(checks);
    let mut child = command(&rig, &["--json", "-v"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    assert!(
        BufReader::new(child.stderr.as_mut().unwrap()).lines().any(|line| line.unwrap() == "ready")
    );
    signal("INT", child.id());

    verdicts(&child.wait_with_output().unwrap().into())
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    files_below(folder).into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

#[test]
fn the_users_repository_stays_byte_for_byte_as_it_was() {
    let rig = project(
        r#"
  speed:
    runner: any
    build: git tag "built-$PROOFGATE_SIDE"; git rm -q -r .github; git gc -q
    run: |
      if grep -q head src/a; then ms=20; else ms=10; fi
      echo "[{\"name\": \"a\", \"unit\": \"ms\", \"value\": $ms}]" > out.json
    benchmark: { reports: [out.json] }"#,
    );
    write(&rig.origin, &[("src/a", "staged"), ("out.json", "mine")]);
    git(&rig.origin, &["add", "src/a"]);
    write(&rig.origin, &[("src/a", "not staged")]);
    let before = contents(&rig.origin);

    // As from a hook, where git's variables point at the user's repository.
    let mut command = command(&rig, &["--json"]);
    command
        .env("GIT_DIR", rig.origin.join(".git"))
        .env("GIT_INDEX_FILE", rig.origin.join(".git/index"));
    assert_eq!(verdicts(&run(&mut command)), "1 fail: speed=fail");
    assert!(contents(&rig.origin) == before);
}
