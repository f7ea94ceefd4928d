//! `proofgate compare-benchmarks`

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::custom;
use crate::support::{proofgate, run, write};

fn folder() -> TempDir {
    let dir = TempDir::new().unwrap();
    let fast = custom(&[("sort", 1000.0)]);
    let slow = custom(&[("sort", 1500.0)]);
    write(dir.path(), &[("fast", &fast), ("slow", &slow), ("cut", &fast[..20])]);
    write(dir.path(), &[("run/out.json", &fast), ("run/build.log", "[1/1] Linking")]);
    dir
}

fn command(dir: &Path, args: &str) -> Command {
    let mut command = proofgate();
    command.current_dir(dir).args(["compare-benchmarks", "--json"]).args(args.split(' '));
    command
}

#[test]
fn the_exit_status_tells_the_verdict() {
    let dir = folder();
    for (args, status, verdict) in [
        ("--base fast --head run", 0, json!("pass")),
        ("--base fast --head slow", 3, json!("unknown")),
        ("--base fast fast fast --head slow slow slow", 1, json!("fail")),
        ("--base fast --head slow --trust-single-run", 1, json!("fail")),
        ("--base fast --head slow --threshold 60%", 0, json!("pass")),
        ("--base fast --head slow --min-delta 1s", 0, json!("pass")),
        ("--base fast --head slow --higher-is-better", 0, json!("pass")),
        ("--base fast --head fast --include other", 3, json!("unknown")),
        ("--base fast --head cut", 3, json!("unknown")),
        ("--base fast fast --head slow", 2, Value::Null),
        ("--base fast --head missing", 2, Value::Null),
    ] {
        let ran = run(&mut command(dir.path(), args));
        assert_eq!((ran.status, &ran.json()["verdict"]), (status, &verdict), "{args}: {ran:?}");
    }
}

#[test]
fn the_document_has_the_promised_fields() {
    let dir = folder();
    let document = run(&mut command(dir.path(), "--base fast --head slow")).json();
    let row = ["name", "unit", "base", "head", "change", "status"]
        .map(|key| &document["benchmarks"][0][key]);
    assert_eq!(json!(row), json!(["sort", "s", 1.0, 1.5, 0.5, "unconfirmed"]));
}

#[test]
fn under_actions_it_writes_outputs_and_the_summary() {
    let dir = folder();
    let mut command = command(dir.path(), "--base fast fast fast --head slow slow slow");
    command.envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_OUTPUT", "out"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ]);
    assert_eq!(run(&mut command).status, 1);
    let written = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    assert_eq!(written("out"), "verdict=fail\nheadline=1 benchmark regressed: sort +50.0%\n");
    assert!(
        written("summary")
            .contains("| `sort` | regressed | 1.000 s | 1.500 s | +50.0% | +49.9% to ")
    );
}

#[test]
fn under_actions_a_name_is_no_command_to_the_runner() {
    let dir = TempDir::new().unwrap();
    let names = ["::add-mask::pass", "a ##[error]b"];
    write(dir.path(), &[("run", &custom(&names.map(|name| (name, 1000.0))))]);
    let mut plain = proofgate();
    plain.current_dir(&dir).args(["compare-benchmarks", "--base", "run", "--head", "run"]);
    assert!(run(&mut plain).printed().contains("\n::add-mask::pass"));

    let printed = run(plain.env("GITHUB_ACTIONS", "true")).printed();
    assert!(printed.contains("\n\\::add-mask::pass") && printed.contains(r"a ##\[error]b"));
    let ran = run(plain.arg("--json"));
    assert!(!ran.printed().contains("##["));
    assert_eq!([0, 1].map(|row| ran.json()["benchmarks"][row]["name"].clone()), names);
}

#[test]
#[ignore = "needs hyperfine"]
fn a_real_slowdown_is_caught_with_hyperfine() {
    let dir = TempDir::new().unwrap();
    let mut args = Vec::new();
    for round in 0..10 {
        for (side, work) in [("base", "sleep 0.02"), ("head", "sleep 0.06")] {
            let file = format!("{side}-{round}.json");
            let mut hyperfine = Command::new("hyperfine");
            hyperfine.args(["-N", "--runs=3", "--command-name=nap", "--export-json", &file, work]);
            run(hyperfine.current_dir(&dir)).succeeded();
            args.push(format!("--{side} {file}"));
        }
    }
    let ran = run(&mut command(dir.path(), &args.join(" ")));
    assert!(ran.status == 1 && ran.json()["benchmarks"][0]["status"] == "regressed", "{ran:?}");
}

#[test]
fn every_file_is_read_or_listed_or_keeps_the_run_from_passing() {
    let dir = folder();
    let results = custom(&[("sort", 1000.0)]);
    write(
        dir.path(),
        &[("mixed/out.json", &results), ("mixed/fib.txt", "fib time: [5 µs 6 µs 7 µs]")],
    );
    let csv =
        "command,mean,stddev,median,user,system,min,max\nsh w.sh,0.06,0.001,0.06,0,0,0.05,0.07\n";
    write(dir.path(), &[("two/a.json", &super::fixture("hyperfine.json")), ("two/b.csv", csv)]);
    write(dir.path(), &[("more", &custom(&[("sort", 1000.0), ("scan", 1.0)]))]);
    for (args, status, told) in [
        ("--base run --head run", 0, "build.log"),
        ("--base mixed --head mixed", 3, "Criterion's console output"),
        ("--base two --head two", 3, "--export-json"),
        ("--base more --head fast", 3, "removed"),
        ("--base more --head fast --allow removed", 0, "removed"),
    ] {
        let ran =
            run(proofgate().current_dir(&dir).arg("compare-benchmarks").args(args.split(' ')));
        assert!(ran.status == status && ran.printed().contains(told), "{args}: {ran:?}");
    }
}
