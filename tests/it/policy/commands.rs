use std::{fs, path::Path};

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{with_keys, with_workflow};
use crate::support::{self, git::repository, proofgate};

/// The exit status, and all that was printed.
fn run(folder: &Path, arguments: &[&str]) -> (i32, String) {
    let ran = support::run(proofgate().current_dir(folder).args(arguments));
    (ran.status, ran.printed())
}

#[test]
fn validate_shows_every_error_and_exits_2() {
    let policy = with_keys("timeout: 90\nbuild: make ${{ matrix.os }}\nneeds: [aa]");
    let folder = repository(&[(".github/proofgate.yml", &policy)]);
    let (status, printed) = run(folder.path(), &["validate"]);
    assert_eq!(status, 2);
    assert_snapshot!(printed);

    let (status, printed) = run(folder.path(), &["validate", "--json"]);
    let report: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((status, &report["valid"]), (2, &json!(false)));
    assert_eq!(report["files"][0]["diagnostics"][2]["line"], 9);
}

#[test]
fn validate_holds_the_policy_against_the_repositorys_files_and_workflows() {
    let policy = with_workflow("paths: [src]") + "  b: { runner: r, run: x }";
    let files = [
        (".github/proofgate.yml", policy.as_str()),
        (
            ".github/workflows/w.yml",
            "on: push\nrun-name: ${{ inputs.id }}\ncache-mode: read\njobs: { a: {} }",
        ),
        ("src/main.c", ""),
    ];
    let folder = repository(&files);
    let (status, printed) = run(folder.path(), &["validate"]);
    assert_eq!(status, 0);
    assert_snapshot!(printed);
    let (status, from_below) = run(&folder.path().join("src"), &["validate"]);
    assert!(
        status == 0 && from_below.ends_with("is valid: 2 checks, 2 warnings\n"),
        "{from_below}"
    );
}

#[test]
fn validate_exits_2_without_a_file() {
    let folder = repository(&[("a", "")]);
    for (arguments, cause) in [
        (&["validate"][..], "`proofgate init`"),
        (&["validate", "none.yml"], "cannot read none.yml"),
        (&["validate", ".git"], "cannot read .git"),
    ] {
        let (status, printed) = run(folder.path(), arguments);
        assert!(status == 2 && printed.contains(cause), "{printed}");
    }
}

#[test]
fn init_writes_what_validates_at_the_top_of_the_repository() {
    let folder = repository(&[("src/main.c", "")]);
    let (status, printed) = run(&folder.path().join("src"), &["init"]);
    assert_eq!(status, 0);
    assert_snapshot!(printed);
    let validated = run(folder.path(), &["validate"]);
    assert_eq!(validated, (0, ".github/proofgate.yml is valid: 1 check\n".into()));
}

#[test]
fn init_overwrites_nothing() {
    let folder = repository(&[(".github/proofgate.yml", "mine")]);
    let report: Value = serde_json::from_str(&run(folder.path(), &["init", "--json"]).1).unwrap();
    assert_eq!(report["kept"], json!([".github/proofgate.yml"]));
    assert_eq!(report["written"], json!([".github/workflows/proofgate-job.yml"]));
    assert_eq!(fs::read_to_string(folder.path().join(".github/proofgate.yml")).unwrap(), "mine");
    assert_eq!(run(folder.path(), &["init", "--repo", "none"]).0, 2);
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let (status, script) = run(Path::new("."), &["completions", shell]);
        assert!(status == 0 && script.contains("validate"), "{shell}");
    }
    assert_eq!(run(Path::new("."), &["completions", "dos"]).0, 2);
}

#[test]
fn every_commands_help_has_examples() {
    let help = |arguments: &[&str]| run(Path::new("."), &[arguments, &["--help"]].concat()).1;
    let top = help(&[]);
    let listed = top.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"validate"));
    for name in names.into_iter().filter(|name| *name != "help") {
        assert!(help(&[name]).contains("Example"), "{name}");
    }
}
