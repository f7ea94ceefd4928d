//! The job workflow that we ship.

use std::{
    io::{BufRead as _, BufReader},
    os::unix::fs::symlink,
    path::Path,
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use axum::{Router, http::StatusCode, routing::get};
use itertools::Itertools as _;
use proofgate::internals::model::Digest;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::rig::{Rig, job};
use crate::support::{isolate, read, run, serve, write};

fn workflow() -> Value {
    serde_saphyr::from_str(&read("config/proofgate-job.yml")).unwrap()
}

#[test]
fn it_gives_a_pull_requests_code_nothing_to_take() {
    let workflow = workflow();
    assert_eq!(workflow["permissions"], json!({ "actions": "read", "contents": "read" }));
    assert_eq!(workflow["cache-mode"], "read");
    assert!(!workflow.to_string().contains("secrets"));
    let pinned = regex::Regex::new("@[0-9a-f]{40}$").unwrap();
    for step in workflow["jobs"]["exec"]["steps"].as_array().unwrap() {
        match step["run"].as_str() {
            Some(script) => assert!(!script.contains("${{"), "{script}"),
            None => assert!(pinned.is_match(step["uses"].as_str().unwrap())),
        }
    }
}

fn script(step: &str) -> String {
    let workflow = workflow();
    let steps = workflow["jobs"]["exec"]["steps"].as_array().unwrap();
    steps.iter().find(|it| it["name"] == step).unwrap()["run"].as_str().unwrap().into()
}

const BUILD: &str = "#!/bin/sh\necho the build\n";
const TOO_NEW: &str = "#!/bin/sh\necho GLIBC_2.99 not found >&2; exit 1\n";

fn sha256(text: &str) -> String {
    Digest::of_bytes(text.as_bytes()).to_string()
}

/// Serves `BUILD`, also as a release, `TOO_NEW`, and at `/busy` `BUILD` after two failures.
async fn build_server() -> String {
    let asked = Arc::new(AtomicU32::new(0));
    let busy = async move || match asked.fetch_add(1, Ordering::SeqCst) {
        0 | 1 => Err(StatusCode::SERVICE_UNAVAILABLE),
        _ => Ok(BUILD),
    };
    let routes = Router::new()
        .route("/build", get(async || BUILD))
        .route("/v1.2.3/{file}", get(async || BUILD))
        .route("/too-new", get(async || TOO_NEW))
        .route("/busy", get(busy));
    serve(routes).await
}

/// Runs the step that gets `proofgate`. `Ok` says whether it added a download to the `PATH`, and
/// `Err` is what the check will show.
fn set_up(mut step: Command, variables: &[(&str, &str)]) -> Result<bool, String> {
    let temp = TempDir::new().unwrap();
    step.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("PROOFGATE_FOLDER", "run")]);
    step.env("RUNNER_TEMP", temp.path()).env("GITHUB_PATH", temp.path().join("path"));
    let ran = run(step.env("HOME", temp.path()).envs(variables.iter().copied()));
    let is_added = temp.path().join("path").exists();
    if ran.status == 0 {
        return Ok(is_added);
    }
    assert!(!is_added && ran.stdout.contains("::error::"), "{ran:?}");
    Err(read(temp.path().join("run/out/setup.log")))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl, wget and sha256sum"]
async fn it_installs_only_a_verified_build_that_runs_and_else_says_why() {
    let host = build_server().await;
    let on = |tools: &str, variables: &[(&str, &str)]| {
        let bin = TempDir::new().unwrap();
        // `true` stands in for `sleep`, and for a `proofgate` that is installed.
        for tool in format!("mkdir chmod awk sleep {tools}").split_whitespace() {
            let real = if matches!(tool, "sleep" | "proofgate") { "true" } else { tool };
            symlink(format!("/usr/bin/{real}"), bin.path().join(tool)).unwrap();
        }
        let mut step = Command::new("/bin/sh");
        step.args(["-ec", &script("Find or download proofgate")]);
        step.env_clear().env("PATH", bin.path());
        set_up(step, variables)
    };
    let offered = |tools: &str, path: &str, content: &str| {
        on(
            tools,
            &[("OFFERED_URL", &format!("{host}{path}")), ("OFFERED_SHA256", &sha256(content))],
        )
    };
    let pinned = |content: &str, file: &str| {
        let pins = format!("{}  other\n{}  {file}\n", "0".repeat(64), sha256(content));
        let release = [("PROOFGATE_RELEASES", &*host), ("PROOFGATE_VERSION", "1.2.3")];
        let offer = ("OFFERED_URL", &*format!("{host}/too-new"));
        on(USUAL, &[release[0], release[1], ("PROOFGATE_SHA256", &pins), offer])
    };
    const USUAL: &str = "curl sha256sum";
    const FILE: &str = "proofgate-x86_64-unknown-linux-musl";

    assert_eq!(offered(USUAL, "/build", BUILD), Ok(true));
    assert_eq!(offered("wget sha256sum", "/build", BUILD), Ok(true));
    assert_eq!(offered(USUAL, "/busy", BUILD), Ok(true));
    assert_eq!(offered("proofgate", "/too-new", TOO_NEW), Ok(false));
    assert_eq!(pinned(BUILD, FILE), Ok(true));
    for (result, cause) in [
        (on(USUAL, &[]), "offers no build for Linux-X64"),
        (offered(USUAL, "/build", "another"), "has the SHA-256"),
        (offered(USUAL, "/gone", BUILD), "error: 404"),
        (offered(USUAL, "/too-new", TOO_NEW), "does not run here.\nGLIBC_2.99 not found"),
        (offered("sha256sum", "/build", BUILD), "neither curl nor wget"),
        (offered("curl", "/build", BUILD), "neither sha256sum nor shasum"),
        (pinned("another", FILE), "has the SHA-256"),
        (pinned(BUILD, "proofgate-other"), "has no line for"),
    ] {
        assert!(result.as_ref().is_err_and(|log| log.contains(cause)), "{cause}: {result:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs pwsh"]
async fn on_windows_it_verifies_the_build_too() {
    let host = build_server().await;
    let offered = |url: &str, content: &str| {
        // Functions stand in for the pauses, and for a file system where any file can be run.
        let script = script("Find or download proofgate (Windows)");
        let stand_ins = r"$ErrorActionPreference = 'Stop'
            function Start-Sleep {}
            function Get-Command {}
            function Get-FileHash($Algorithm, $Path) {
                chmod +x $Path; Microsoft.PowerShell.Utility\Get-FileHash -Algorithm $Algorithm $Path
            }";
        let mut step = Command::new("pwsh");
        step.args(["-NoProfile", "-Command", &format!("{stand_ins}\n{script}")]);
        step.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        step.envs([("POWERSHELL_TELEMETRY_OPTOUT", "1"), ("POWERSHELL_UPDATECHECK", "Off")]);
        set_up(step, &[("OFFERED_URL", url), ("OFFERED_SHA256", &sha256(content))])
    };
    assert_eq!(offered(&format!("{host}/busy"), BUILD), Ok(true));
    for (result, cause) in [
        (offered("", BUILD), "offers no build for Windows-X64"),
        (offered(&format!("{host}/gone"), BUILD), "Could not download"),
        (offered(&format!("{host}/build"), "another"), "has the SHA-256"),
        (offered(&format!("{host}/too-new"), TOO_NEW), "does not run here"),
    ] {
        assert!(result.as_ref().is_err_and(|log| log.contains(cause)), "{cause}: {result:?}");
    }
}

/// Cancelling a container's step ends only `docker exec`, so here nothing signals the step.
#[test]
fn a_cancelled_container_job_is_stopped_saves_its_logs_and_leaves_nothing() {
    let rig = Rig::new();
    let scripts = json!({ "scripts": { "run": "touch product; echo ready; sleep 600" } });
    let job = job(None, &rig.commit(&[]), scripts);
    let exec = rig.command(&job);
    let step = |name: &str| {
        let bin = Path::new(exec.get_program()).parent().unwrap().display();
        let mut step = Command::new("sh");
        isolate(&mut step).args(["-ec", &script(name)]);
        step.envs(exec.get_envs().filter_map(|(name, value)| Some((name, value?))));
        step.env("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap()));
        step.env("PROOFGATE_FOLDER", "proofgate-run-2-1");
        step
    };
    write(&rig.path(""), &[("proofgate-run-1-1/out/of-a-killed-job", ""), ("not-ours", "")]);
    run(&mut step("Find or download proofgate")).succeeded();
    let mut running = step("Run the job").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(running.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));
    assert!(rig.path("proofgate-work/head/repo/product").exists());

    run(&mut step("Stop the job")).succeeded();
    assert!(read(rig.path("proofgate-run-2-1/out/result.json")).contains("cancelled"));
    assert!(running.wait().unwrap().success());
    run(&mut step("Clean up")).succeeded();
    let left = rig.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(left.sorted().collect_vec(), ["acme", "not-ours"]);
}
