//! The policies in `config/examples`, from an event to their checks. Stand-ins take the place of
//! the projects' own tools.

mod aqlprofile;
mod cccl;
mod rocmlir;
mod slang;
mod spirv;

use std::{fs, os::unix::fs::PermissionsExt as _, path::Path, process::Command};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    fake::Commit,
    support::{self, Ran, files_below, project, read},
    world::{POLICY, World},
};

fn policy_of(name: &str) -> String {
    read(format!("config/examples/{name}/proofgate.yml"))
}

/// The example on `main`, and on `branch` as well.
async fn example(name: &str, branch: &str, files: Commit) -> World {
    example_under(&policy_of(name), name, branch, files).await
}

async fn example_under(policy: &str, name: &str, branch: &str, mut files: Commit) -> World {
    let dir = project("config/examples").join(name);
    for file in files_below(&dir) {
        let path = format!(".github/{}", file.strip_prefix(&dir).unwrap().display());
        if path != POLICY {
            files = files.write(path, fs::read(file).unwrap());
        }
    }
    let world = World::with(policy, files, &[]).await;
    if branch != "main" {
        world.repo.force_push(branch, &world.repo.sha("main"));
        // The branch's own push jobs are not the story here.
        world.settle().await;
        world.repo.live_runs().iter().for_each(|run| run.cancel());
        world.settle().await;
    }
    world
}

/// Writes these scripts into the folder, and returns a `PATH` that starts with it.
fn install(folder: &Path, tools: &[(&str, &str)]) -> String {
    for &(name, script) in tools {
        support::write(folder, &[(name, &format!("#!/bin/sh\n{script}\n"))]);
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// Executes the waiting jobs with these scripts on the `PATH`, and returns what they printed.
async fn run_with_tools(world: &World, tools: &[(&str, &str)]) -> String {
    let bin = TempDir::new().unwrap();
    let path = install(bin.path(), tools);
    let mut printed = String::new();
    world.settle().await;
    while let Some(run) = world.repo.live_runs().first() {
        printed += &run.execute_with(&[("PATH", &path)]);
        world.settle().await;
    }
    printed
}

fn workflow(path: &str) -> Value {
    serde_saphyr::from_str(&read(path)).unwrap()
}

/// The steps of a workflow that has one job.
fn steps(workflow: &Value) -> &Vec<Value> {
    let job = workflow["jobs"].as_object().unwrap().values().next().unwrap();
    job["steps"].as_array().unwrap()
}

fn bash(script: &str, folder: &Path, variables: &[(&str, &str)]) -> Ran {
    let mut command = Command::new("bash");
    support::isolate(&mut command).args(["-eo", "pipefail", "-c", script]).current_dir(folder);
    support::run(command.envs(variables.iter().copied()))
}

/// Runs one step's script. Its own variables are empty unless they are given.
fn run_step(file: &str, name: &str, folder: &Path, given: &[(&str, &str)]) -> Ran {
    let workflow = workflow(&format!("config/examples/{file}"));
    let step = steps(&workflow).iter().find(|step| step["name"] == name).unwrap();
    let own = step["env"].as_object().into_iter().flatten().map(|(name, _)| (name.as_str(), ""));
    let variables: Vec<_> = own.chain(given.iter().copied()).collect();
    bash(step["run"].as_str().unwrap(), folder, &variables)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn the_extended_job_workflows_keep_the_shipped_ones_steps_for_linux() {
    let shipped = workflow("config/proofgate-job.yml");
    for file in ["rocmlir/workflows/cpp-job.yml", "aqlprofile/workflows/aqlprofile-job.yml"] {
        let text = read(format!("config/examples/{file}"));
        let copy: Value = serde_saphyr::from_str(&text.replace(" --repo .\n", "\n")).unwrap();
        for key in ["on", "env", "permissions", "cache-mode"] {
            assert_eq!(copy[key], shipped[key], "{file}: {key}");
        }
        for step in steps(&shipped).iter().filter(|step| step["shell"] != "powershell") {
            assert!(steps(&copy).contains(step), "{file} lacks the step {}", step["name"]);
        }
    }
}
