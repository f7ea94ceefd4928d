//! `proofgate demo`.

use std::{
    env, fs,
    io::{BufRead as _, BufReader},
    os::unix::fs::symlink,
    path::Path,
    process::Stdio,
};

use serde_json::Value;

use crate::{
    fake::send,
    support::{proofgate, run},
};

#[test]
fn the_demo_finds_what_its_sample_hides_and_leaves_nothing_behind() {
    let temp = tempfile::tempdir().unwrap();
    let ran = run(proofgate().args(["demo", "--once"]).env("TMPDIR", temp.path())).succeeded();
    assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 0);

    // The benchmark's table is measured, and differs from run to run.
    let filters = vec![
        ("[0-9a-f]{9,40}", "[commit]"),
        (r"(?s)(── speed ─+\n).*(── Checks)", "$1[measured]\n$2"),
        (r"(?m)^(fail +speed +).*", "$1[measured]"),
    ];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(ran.stdout) });
}

#[test]
fn a_demo_that_cannot_run_its_checks_does_not_succeed() {
    let only_git = tempfile::tempdir().unwrap();
    let git = env::split_paths(&env::var_os("PATH").unwrap())
        .map(|folder| folder.join("git"))
        .find(|git| git.is_file());
    symlink(git.unwrap(), only_git.path().join("git")).unwrap();
    let ran = run(proofgate().args(["demo", "--once"]).env("PATH", only_git.path()));
    assert!(ran.stdout.contains("The runner lacks a program"), "{}", ran.stdout);
    assert_eq!(ran.status, 3);
}

#[test]
fn the_demo_measures_its_slowdown_keeps_its_sample_and_serves_its_dashboard() {
    let temp = tempfile::tempdir().unwrap();
    let mut demo = proofgate();
    demo.args(["demo", "--json"]).env("TMPDIR", temp.path());
    let mut demo = demo.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(demo.stderr.take().unwrap()).lines().map_while(Result::ok);
    let mut word_after = |lead: &str| {
        said.find_map(|line| Some(line.split_once(lead)?.1.split(' ').next()?.to_owned())).unwrap()
    };
    let kept = word_after("--repo ");
    let home = word_after("The dashboard is at ");
    let get = |path: &str| send("GET", &format!("{home}{path}"), &[], &[]);
    let overview = get("?format=json");
    let jobs = get("/jobs?format=json&q=pull");
    let form = get("/run");
    demo.kill().unwrap();
    let document: Value = serde_json::from_slice(&demo.wait_with_output().unwrap().stdout).unwrap();

    let rows = document["checks"]["speed"]["jobs"][0]["finding"]["benchmarks"]["benchmarks"]
        .as_array()
        .unwrap();
    let row = |name: &str| rows.iter().find(|row| row["name"] == name).unwrap();
    assert_eq!(row("interpret/name-lookups")["status"], "regressed");
    assert_eq!(row("interpret/output-size")["status"], "same");
    assert!(row("interpret/cpu-time")["base"].as_f64().unwrap() > 0.0);

    let culprit = document["bisect"]["culprits"][0].as_str().unwrap();
    let subject =
        crate::support::git::git(Path::new(&kept), &["log", "-1", "--format=%s", culprit]);
    assert_eq!(subject, "Give blocks their own scope");

    assert!(Path::new(&kept).join("src/calc.awk").exists());

    let overview = overview.unwrap().json();
    let regressions = overview["open_regressions"].as_array().unwrap();
    assert!(regressions.iter().any(|change| change["series"] == "many-names|lookups"));
    assert_eq!(overview["tests"][0]["name"], "tests/unknown-name.calc");
    assert_eq!(jobs.unwrap().json()["jobs"].as_array().unwrap().len(), 3);
    assert_eq!(form.unwrap().status, 404);
}
