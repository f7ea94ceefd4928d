//! `proofgate demo`.

use std::fs;

use serde_json::Value;

use super::rig::text;
use crate::support;

#[test]
fn the_demo_finds_what_its_sample_hides_and_leaves_nothing_behind() {
    let temp = tempfile::tempdir().unwrap();
    let output =
        support::proofgate().args(["demo", "--once"]).env("TMPDIR", temp.path()).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 0);

    // The benchmark's table is measured, and differs from run to run.
    let filters = vec![
        ("[0-9a-f]{9}", "[commit]"),
        (r"(?s)(── speed ─+\n).*(── Checks)", "$1[measured]\n$2"),
        (r"(?m)^(fail +speed +).*", "$1[measured]"),
    ];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(text(&output.stdout)) });
}

#[test]
fn the_demos_slowdown_is_measured_and_its_sample_can_be_kept() {
    let temp = tempfile::tempdir().unwrap();
    let output =
        support::proofgate().args(["demo", "--json"]).env("TMPDIR", temp.path()).output().unwrap();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();

    let rows = document["checks"]["speed"]["jobs"][0]["finding"]["benchmarks"]["benchmarks"]
        .as_array()
        .unwrap();
    let row = |name: &str| rows.iter().find(|row| row["name"] == name).unwrap();
    assert_eq!(row("interpret/name-lookups")["status"], "regressed");
    assert_eq!(row("interpret/output-size")["status"], "same");
    assert!(row("interpret/cpu-time")["base"].as_f64().unwrap() > 0.0);

    let kept = fs::read_dir(temp.path()).unwrap().next().unwrap().unwrap().path();
    assert!(kept.join("src/calc.awk").exists());
    assert!(text(&output.stderr).contains(kept.to_str().unwrap()));
}
