//! The recipes for `PROOFGATE_SERIES_FILE` in `docs/benchmark-formats.md`, each run with a stand-in
//! for its tool.

use std::{env, fs, os::unix::fs::PermissionsExt as _, process::Command};

use regex::Regex;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{blocks, isolate, read, run, write};

const PAGE: &str = "docs/benchmark-formats.md";

const STAND_IN: &str = r#"#!/bin/sh
if [ "$1" = --jsonlist-benches ]; then cat list.json; else printf '%s\n' "$@" >> arguments; fi
"#;

/// A name that leaves a file behind if it is run as shell.
const AS_SHELL: &str = r#"x'"$(touch ran)`touch ran`;touch ran;*"#;

/// What the recipe that runs `command` passes to its tool, in a round that needs these series, or all.
fn arguments(command: &str, series: Option<&[&str]>) -> Vec<String> {
    let recipes = blocks(PAGE, "bash");
    let recipe = recipes.iter().find(|recipe| recipe.contains(command)).unwrap();
    let dir = TempDir::new().unwrap();
    let dir = dir.path();
    write(dir, &[("list.json", &nvbench_list()), ("recipe.sh", recipe), ("stand-in", STAND_IN)]);
    fs::set_permissions(dir.join("stand-in"), fs::Permissions::from_mode(0o755)).unwrap();
    // A file that this process wrote may still be open in another test's child, and so not run.
    for tool in ["bench", "cargo", "go", "pytest"] {
        run(Command::new("cp").current_dir(dir).args(["stand-in", tool])).succeeded();
    }
    let mut bash = Command::new("bash");
    isolate(&mut bash).current_dir(dir).args(["-euo", "pipefail", "recipe.sh"]);
    bash.env("PATH", format!("{}:{}", dir.display(), env::var("PATH").unwrap()));
    if let Some(series) = series {
        write(dir, &[("open series", &(series.join("\n") + "\n"))]);
        bash.env("PROOFGATE_SERIES_FILE", "open series");
    }
    assert_eq!(run(&mut bash).succeeded().printed(), "");
    assert!(!dir.join("ran").exists());
    read(dir.join("arguments")).lines().map(Into::into).collect()
}

/// As `--jsonlist-benches` prints it.
fn nvbench_list() -> String {
    let axis = |name: &str, kind: &str, flags: &str, values: &[&str]| {
        let values = Vec::from_iter(values.iter().map(|value| json!({ "input_string": value })));
        json!({ "name": name, "type": kind, "flags": flags, "values": values })
    };
    let types = axis("T{ct}", "type", "", &["I8", "unsigned long", "pair<I8, I8>"]);
    let sizes = axis("Block Size", "int64", "pow2", &["2", "20", "24"]);
    let shares = axis("Share", "float64", "", &["0.25", "0.33333"]);
    let modes = axis("Mode", "string", "", &["fast", AS_SHELL]);
    json!({ "benchmarks": [
        { "name": "copy", "index": 0, "axes": [types, sizes] },
        { "name": "2d (tiled) scan", "index": 1, "axes": [shares, modes] },
        { "name": "copy_host", "index": 2, "axes": [] },
    ] })
    .to_string()
}

#[test]
fn every_recipe_is_tested_and_has_at_most_two_lines() {
    let lengths = Vec::from_iter(blocks(PAGE, "bash").iter().map(|recipe| recipe.lines().count()));
    assert_eq!(lengths, [2; 5]);
}

#[test]
#[ignore = "needs jq"]
fn nvbench_is_asked_for_each_open_state_once() {
    let selection = |series| arguments("--jsonlist-benches", series)[2..].join(" ");
    assert_eq!(selection(None), "");
    let as_shell = format!("2d (tiled) scan Device=0 Share=0.25 Mode={AS_SHELL}");
    let cases: [(&[&str], &str); 7] = [
        (
            &[
                "copy Device=0 T{ct}=I8 Block Size=2^24",
                "copy Device=1 T{ct}=I8 Block Size=2^24|batch",
                "copy Device=0 T{ct}=unsigned long Block Size=2^2 #2",
            ],
            "-b 0 -a T{ct}[]=I8 -a Block Size[pow2]=24 \
             -b 0 -a T{ct}[]=unsigned long -a Block Size[pow2]=2",
        ),
        (
            &[
                "copy Device=0 T{ct}=pair<I8, I8> Block Size=2^20",
                "copy Device=0 T{ct}=I8 Block Size=2^20",
            ],
            "-b 0 -a Block Size[pow2]=20",
        ),
        // A size that the script's own `-a` gave.
        (&["copy Device=0 T{ct}=I8 Block Size=2^30"], "-b 0 -a T{ct}[]=I8"),
        (&["2d (tiled) scan Device=0 Share=0.33333 Mode=fast"], "-b 1 -a Mode[]=fast"),
        (&[&as_shell], &format!("-b 1 -a Mode[]={AS_SHELL}")),
        (&["copy_host"], "-b 2"),
        (&["of another program Device=0"], ""),
    ];
    for (series, expected) in cases {
        assert_eq!(selection(Some(series)), expected);
    }
}

#[test]
fn google_benchmark_and_criterion_get_an_expression_for_the_open_series() {
    let long = "é".repeat(600);
    let cut = format!("{}…0123456789abcdef", &long[..1004]);
    let wanted = [
        ("BM_Sum/256/real_time/threads:4", "BM_Sum/256/real_time/threads:4"),
        (r"-BM_Map<int, f(T*)>/[a+b]{2}^$\?", r"-BM_Map<int, f(T*)>/[a+b]{2}^$\?"),
        ("BM_Copy/8|cpu_time", "BM_Copy/8"),
        ("a|b/min_time:0.100", "a|b/min_time:0.100"),
        ("twice #2", "twice"),
        (&cut, &long),
        (AS_SHELL, AS_SHELL),
    ];
    let series = wanted.map(|(series, _)| series);
    for (command, at) in [("--benchmark_filter", 0), ("cargo bench", 2)] {
        let filter = |series| {
            let argument = &arguments(command, series)[at];
            Regex::new(argument.trim_start_matches("--benchmark_filter=")).unwrap()
        };
        let some = filter(Some(&series));
        for (_, name) in wanted {
            assert!(some.is_match(name), "{some} misses {name}");
        }
        let all = filter(None);
        for other in ["BM_Sum/256", "BM_Sum/256/real_time/threads:48", "BM_Copy/16"] {
            assert!(!some.is_match(other) && all.is_match(other), "{other}");
        }
    }
}

#[test]
fn go_gets_a_pattern_for_each_level_of_each_open_series() {
    let pattern = |series: Option<&[&str]>| arguments("go test", series).swap_remove(4);
    assert_eq!(pattern(None), ".");
    let as_shell = format!("p.BenchmarkX/{AS_SHELL}");
    assert!(pattern(Some(&[&as_shell])).ends_with("($|[-|])"));
    let cases: [(&[&str], &str); 5] = [
        (&["example.com/a.v2.BenchmarkSum-8|B/op"], "^BenchmarkSum"),
        (&["BenchmarkSum/f(x)+[1]/n=8-16 #2"], "^BenchmarkSum/^f.x...1./^n=8"),
        (&["p.BenchmarkSum/a|b-8"], "^BenchmarkSum/^a"),
        (&["p.BenchmarkSum/long…0123456789abcdef"], "^BenchmarkSum"),
        (&["p.BenchmarkA/x/y-8", "q.BenchmarkA/x-z-8"], "^BenchmarkA/^x-z|^BenchmarkA/^x/^y"),
    ];
    for (series, expected) in cases {
        assert_eq!(pattern(Some(series)).replace("($|[-|])", ""), expected);
    }
}

#[test]
fn pytest_gets_the_file_itself_unless_a_name_is_cut() {
    let tests = |series| arguments("pytest ", series).pop().unwrap();
    assert_eq!(tests(None), "benchmarks");
    assert_eq!(tests(Some(&["a.py::test_sum[a b-8]", AS_SHELL])), "@open series");
    assert_eq!(tests(Some(&["a.py::test_sum[long…0123456789abcdef"])), "benchmarks");
}
