//! The job workflow that `init` writes, run by nektos/act and read by GitHub's own parser.
//!
//! act opens a socket towards a public address whenever it starts, even for `--version`. So it is
//! only ever run in a network namespace that has loopback alone.

use std::{env, fs, path::Path, process::Command};

use proofgate::internals::Clock;
use serde_json::json;
use tempfile::TempDir;

use super::{job_workflow_for, shell, succeed};
use crate::{
    fake::{Artifact, Commit, GitHub, Run},
    support::{self, write},
    world::{Binary, installed_repo, states},
};

/// Set for the copy of a test that runs in the namespace.
const ISOLATED: &str = "IN_NETWORK_NAMESPACE";

/// Takes the place of upload-artifact, whose client does not work with act's artifact server.
const UPLOAD: &str = r#"
inputs: { name: {}, path: {}, include-hidden-files: {}, retention-days: {} }
runs:
  using: composite
  steps:
    - shell: sh
      run: cp -R "${{ inputs.path }}" "$UPLOADS/${{ inputs.name }}"
"#;

const CHECKS: &str = "version: 1
runners: { hosted: { labels: [ubuntu-latest] } }
checks:
  build: { runner: hosted, run: 'test -f change && command -v proofgate | grep proofgate-run-' }";

/// Runs the named test again in a new namespace, so that the server and the fake are there too.
fn rerun_in_namespace(test: &str) {
    let mut command = Command::new("unshare");
    command.args([
        "--map-root-user",
        "--net",
        "sh",
        "-ec",
        r#"ip link set lo up; exec "$@""#,
        "sh",
    ]);
    command.arg(env::current_exe().unwrap()).args(["--ignored", "--exact", test]);
    let ran = support::run(command.env(ISOLATED, "1").env_remove("PROOFGATE_TEST_POSTGRES"));
    assert!(ran.succeeded().stdout.contains(" 1 passed"));
}

fn act_command() -> Command {
    let devices = fs::read_to_string("/proc/self/net/dev").unwrap();
    let names = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
    assert_eq!(names.collect::<Vec<_>>(), ["lo"], "act must have no network");
    let mut command = Command::new("act");
    command.env_clear().env("ACT_DISABLE_VERSION_CHECK", "1");
    // The runner has this machine's tools, but no `proofgate`.
    let path = env::var_os("PATH").unwrap();
    let folders = env::split_paths(&path).filter(|folder| !folder.join("proofgate").exists());
    command.env("PATH", env::join_paths(folders).unwrap());
    command
}

/// Does what Actions does with a run, and returns its log.
fn run_under_act(run: &Run, workflow: &str) -> String {
    let home = TempDir::new().unwrap();
    let uploads = home.path().join("uploads");
    fs::create_dir(&uploads).unwrap();
    let event = json!({ "inputs": run.inputs }).to_string();
    let files = [("job.yml", workflow), ("event.json", &event), ("upload/action.yml", UPLOAD)];
    write(home.path(), &files);
    let action = workflow.split_whitespace().find(|word| word.starts_with("actions/upload-"));

    let mut act = act_command();
    act.current_dir(&home).env("HOME", home.path());
    act.args(["workflow_dispatch", "--workflows", "job.yml", "--eventpath", "event.json"]);
    act.args(["--platform", "ubuntu-latest=-self-hosted", "--action-offline-mode"]);
    act.args(["--no-cache-server", "--container-daemon-socket", "-", "--local-repository"]);
    act.arg(format!("{}={}", action.unwrap(), home.path().join("upload").display()));
    act.arg("--env").arg(format!("UPLOADS={}", uploads.display()));
    for (name, value) in run.git_variables() {
        act.arg(if name == "GITHUB_TOKEN" { "--secret" } else { "--env" });
        act.arg(format!("{name}={value}"));
    }
    run.start();
    let ran = support::run(&mut act);
    let artifacts = fs::read_dir(uploads).unwrap().map(|entry| {
        let entry = entry.unwrap();
        Artifact::folder(entry.file_name().to_str().unwrap(), &entry.path())
    });
    run.finish(if ran.status == 0 { "success" } else { "failure" }, artifacts.collect());
    ran.printed()
}

/// Neither act nor the parser knows the key yet.
fn without_cache_mode(workflow: &str) -> String {
    workflow.replace("\ncache-mode: read\n", "\n")
}

#[tokio::test]
#[ignore = "needs act, curl, unshare and ip"]
async fn a_bare_runner_goes_from_dispatch_to_a_green_check() {
    if env::var_os(ISOLATED).is_none() {
        return rerun_in_namespace("setup::act::a_bare_runner_goes_from_dispatch_to_a_green_check");
    }
    // The namespace is this test's own, so the port is free.
    let address = [("listen", "127.0.0.1:8080"), ("public_url", "http://127.0.0.1:8080")];
    for (product, is_offered) in [("cloud", true), ("enterprise-server", true), ("cloud", false)] {
        let (github, data) = (GitHub::start(Clock::System), TempDir::new().unwrap());
        if product == "enterprise-server" {
            github.become_enterprise_server(422);
        }
        let workflow = job_workflow_for(product);
        let repo = installed_repo(&github, CHECKS, Commit::new());
        repo.push("main", Commit::new().write(".github/workflows/proofgate-job.yml", &workflow));
        let server = Binary::start(&github, data.path(), if is_offered { &address } else { &[] });
        let pr = repo.open_pr("change", Commit::new().write("change", ""));

        let run = server.until(&github, || repo.live_runs().pop()).await;
        let log = run_under_act(&run, &without_cache_mode(&workflow));
        server.judge(&github, &pr).await;
        if is_offered {
            assert_eq!(states(&pr.checks()), ["build: success", "proofgate: success"], "{log}");
            assert_eq!(run.state(), "success", "{log}");
        } else {
            let summary = pr.check("build").summary;
            assert!(summary.contains("the server offers no build for Linux-"), "{summary}\n{log}");
        }
    }
}

const PARSE: &str = r#"
import { readFileSync } from "node:fs";
import { convertWorkflowTemplate, NoOperationTraceWriter, parseWorkflow } from "@actions/workflow-parser";
const file = { name: "job.yml", content: readFileSync("job.yml", "utf8") };
const { context, value } = parseWorkflow(file, new NoOperationTraceWriter());
convertWorkflowTemplate(context, value).then(() => {
    for (const error of context.errors.getErrors()) console.log(error.message);
});
"#;

fn parser_errors(folder: &Path, workflow: &str) -> String {
    write(folder, &[("job.yml", workflow)]);
    support::run(&mut shell("node parse.cjs", folder)).succeeded().stdout
}

#[test]
#[ignore = "needs node, esbuild, and @actions/workflow-parser on NODE_PATH"]
fn githubs_parser_reads_the_job_workflow() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    write(folder, &[("parse.mjs", PARSE)]);
    // The package imports JSON in a way that only a bundler takes.
    succeed("esbuild parse.mjs --bundle --platform=node --outfile=parse.cjs", folder);

    let workflow = job_workflow_for("enterprise-server");
    assert_eq!(parser_errors(folder, &workflow), "");
    assert_eq!(parser_errors(folder, &without_cache_mode(&job_workflow_for("cloud"))), "");
    let misspelt = workflow.replace("runner.arch", "runer.arch");
    assert!(parser_errors(folder, &misspelt).contains("runer"));
}
