//! The scripts of docs/without-a-server.md, run as Actions would.

use std::{fs, path::Path};

use proofgate::internals::Clock;
use serde_json::Value;
use tempfile::TempDir;

use super::{shell, succeed};
use crate::{
    fake::{Commit, GitHub},
    support::{self, blocks, project, read},
    world::POLICY,
};

#[derive(Debug)]
struct Step {
    exit: i32,
    outputs: String,
    summary: String,
    log: String,
}

fn run(block: usize, pointer: &str, dir: &Path, variables: &[(&str, &str)]) -> Step {
    let yaml: Value =
        serde_saphyr::from_str(&blocks("docs/without-a-server.md", "yaml")[block]).unwrap();
    let files = TempDir::new().unwrap();
    let [outputs, summary] = ["outputs", "summary"].map(|name| files.path().join(name));
    let mut command = shell(yaml.pointer(pointer).unwrap().as_str().unwrap(), dir);
    command.env("GITHUB_ACTIONS", "true").envs(variables.iter().copied());
    let done =
        support::run(command.env("GITHUB_OUTPUT", &outputs).env("GITHUB_STEP_SUMMARY", &summary));
    let log = done.stderr;
    let [outputs, summary] = [outputs, summary].map(|file| fs::read_to_string(file).expect(&log));
    Step { exit: done.status, outputs, summary, log }
}

#[test]
fn the_gate_job_decides_from_a_shallow_checkout() {
    let github = GitHub::start(Clock::System);
    let repo = github.create_repo("acme/compiler");
    let policy = read("config/examples/rocmlir/proofgate.yml");
    let start = repo.push("main", Commit::new().write(POLICY, policy));
    let own = repo.push("main", Commit::new().write("mlir/a.cpp", ""));
    repo.push("main", Commit::new().write("docs/a.md", ""));
    repo.push("main", Commit::new().many("external/llvm-project", 400, "vendored"));
    let check = |event: &str, before: &str, runs: bool| {
        let dir = TempDir::new().unwrap();
        succeed(
            &format!("git clone --depth=2 --filter=blob:none --no-checkout {} .", repo.clone_url()),
            dir.path(),
        );
        succeed("git sparse-checkout set .github; git checkout main", dir.path());
        let variables = [
            ("GITHUB_EVENT_NAME", event),
            ("GITHUB_BASE_REF", "develop"),
            ("GITHUB_REF_NAME", "develop"),
            ("BEFORE", before),
        ];
        let step = run(1, "/relevant-changes/steps/1/run", dir.path(), &variables);
        assert_eq!(step.exit, 0);
        assert!(step.outputs.contains(&format!("run-cpp={runs}\n")), "{step:?}");
        assert!(
            step.outputs.contains("flag-vendored=true\n") && step.summary.contains("cpp"),
            "{step:?}"
        );
    };
    check("pull_request", "", false);
    check("push", &own, false);
    check("push", &start, true);
    check("push", &"0".repeat(40), true);
}

#[test]
fn the_test_gate_fails_on_new_failures_and_on_a_broken_build() {
    let check = |head: &str, exit: i32, verdict: &str| {
        let dir = TempDir::new().unwrap();
        let checkout =
            "git init; mkdir build test; touch test/xpass.ll; git add .; git commit -m a";
        succeed(checkout, dir.path());
        for (side, suffix) in [("base", "-baseline"), (head, "")] {
            let log = dir.path().join(format!("build/check-amd-llvm-spirv{suffix}.log"));
            fs::copy(project(format!("tests/fixtures/tests/lit/{side}/console.log")), log).unwrap();
        }
        let step = run(2, "/0/run", dir.path(), &[]);
        assert_eq!(step.exit, exit, "{step:?}");
        assert!(step.outputs.contains(&format!("verdict={verdict}\n")) && !step.summary.is_empty());
        assert_eq!(step.log.contains("::error file=test/xpass.ll"), exit == 1, "{step:?}");
    };
    check("base", 0, "pass");
    check("head", 1, "fail");
    check("ninja-build-fails", 3, "unknown");
}

#[test]
fn the_benchmark_step_fails_on_a_slowdown() {
    let check = |head_time: u32, exit: i32, verdict: &str| {
        let dir = TempDir::new().unwrap();
        for (side, time) in [("base", 1000), ("head", head_time)] {
            // The round's digit, from the file's name, is the noise.
            let program = format!(
                "#!/bin/sh\necho \"BenchmarkSum 100 {time}.$(echo \"$1\" | tr -cd 0-9) ns/op\" > \"${{1#*=}}\"\n"
            );
            fs::write(dir.path().join("program"), program).unwrap();
            succeed(
                &format!("mkdir -p {side}/build; install program {side}/build/bench"),
                dir.path(),
            );
        }
        let step = run(3, "/0/run", dir.path(), &[]);
        assert_eq!(step.exit, exit, "{step:?}");
        assert!(
            step.outputs.contains(&format!("verdict={verdict}\n"))
                && step.summary.contains(verdict)
        );
    };
    check(1000, 0, "pass");
    check(1200, 1, "fail");
}
