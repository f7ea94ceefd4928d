use serde_json::{Value, json};

use super::Setup;
use crate::fake::{Answer, Artifact, Commit, send};

const WORKFLOW: &str = "
on:
  workflow_dispatch:
    inputs:
      id: { required: true }
      gpu: { type: choice, default: h100, options: [h100, a100] }
run-name: Bench ${{ inputs.id }} on ${{ inputs.gpu }}
jobs:
  measure: { runs-on: gpu }
";

fn with_workflow() -> Setup {
    let it = Setup::new();
    it.repo.push("main", Commit::new().write(".github/workflows/bench.yml", WORKFLOW));
    it
}

fn dispatch(it: &Setup, git_ref: &str, inputs: Value) -> Answer {
    let body = json!({ "ref": git_ref, "inputs": inputs, "return_run_details": true });
    it.call("POST", "~/actions/workflows/bench.yml/dispatches", body)
}

#[test]
fn a_dispatch_needs_a_branch_and_the_declared_inputs() {
    assert_eq!(dispatch(&Setup::new(), "main", json!({})).status, 404);
    let it = with_workflow();
    assert_eq!(dispatch(&it, &it.repo.sha("main"), json!({ "id": "1" })).status, 422);
    for inputs in [
        json!({}),
        json!({ "id": "1", "other": "x" }),
        json!({ "id": "1", "gpu": "t4" }),
        json!({ "id": "x".repeat(65_536) }),
    ] {
        assert_eq!(dispatch(&it, "main", inputs).status, 422);
    }
    let id = dispatch(&it, "main", json!({ "id": "1" })).json()["workflow_run_id"].clone();
    assert_eq!(it.get(&format!("~/actions/runs/{id}")).json()["display_title"], "Bench 1 on h100");

    it.wait(10);
    it.github.set_bare_dispatch(true);
    assert_eq!(dispatch(&it, "main", json!({ "id": "2" })).status, 204);
    let recent = it.get("~/actions/workflows/bench.yml/runs?created=%3E%3D2026-03-01T00:00:10Z");
    assert_eq!((&recent.json()["total_count"], it.repo.runs().len()), (&json!(1), 2));
}

#[test]
fn attempts_are_kept_apart() {
    let it = with_workflow();
    dispatch(&it, "main", json!({ "id": "1" }));
    let run = it.repo.runs().remove(0);
    let path = format!("~/actions/runs/{}", run.id);
    let post = |verb| it.call("POST", &format!("{path}/{verb}"), Value::Null).status;
    run.finish_job("measure", "success");
    run.finish("failure", vec![]);
    assert_eq!(post("cancel"), 409);
    run.rerun("maintainer");
    run.ignore_cancel();
    assert_eq!((post("cancel"), &*run.state()), (202, "queued"));
    assert_eq!((post("force-cancel"), &*run.state()), (202, "cancelled"));
    assert_eq!(it.get(&format!("{path}/attempts/1")).json()["conclusion"], "failure");
    assert_eq!(
        it.get(&format!("{path}/attempts/1/jobs")).json()["jobs"][0]["conclusion"],
        "success"
    );
}

#[test]
fn an_artifact_comes_from_an_origin_that_refuses_our_token() {
    let it = with_workflow();
    dispatch(&it, "main", json!({ "id": "1" }));
    let (run, artifact) = (it.repo.runs().remove(0), Artifact::new("out").file("a/b.json", "{}"));
    run.finish("success", vec![artifact.clone()]);
    let listed = it.get(&format!("~/actions/runs/{}/artifacts", run.id)).json();
    let path = format!("~/actions/artifacts/{}/zip", listed["artifacts"][0]["id"]);
    let location = it.get(&path).headers["location"].clone();
    let download = |headers: &[_]| send("GET", &location, headers, b"").unwrap();
    assert_eq!(download(&[]).body, artifact.zip());
    assert_eq!(download(&[("authorization", it.token.clone())]).status, 400);
    it.wait(61);
    assert_eq!(download(&[]).status, 403);
    run.expire_artifacts();
    assert_eq!(it.get(&path).status, 410);
}

#[test]
fn the_shipped_job_workflow_runs_the_real_exec() {
    let it = Setup::new();
    it.repo.set_private(true);
    it.repo.push("main", Commit::new().job_workflow());
    let pr = it.repo.open_pr("fix", Commit::new().write("word", "fetched"));
    let job = json!({
        "version": 1, "id": "j1", "check": "lint", "event": "pull_request",
        "base": null, "head": pr.merge_preview(), "scripts": { "run": "cat word" },
        "judge": { "kind": "plain" },
        "timeout_seconds": 60, "runner_timeout_minutes": 2,
    });
    let inputs = json!({ "id": "j1", "runs-on": "[]", "container": "", "job": job.to_string() });
    let body = json!({ "ref": "main", "inputs": inputs });
    it.call("POST", "~/actions/workflows/proofgate-job.yml/dispatches", body);
    let run = it.repo.runs().remove(0);
    assert_eq!(run.title, "Proofgate lint j1");

    let printed = run.execute();
    assert!(run.state() == "success" && printed.contains("fetched"), "{printed}");
    let listed = it.get(&format!("~/actions/runs/{}/artifacts", run.id)).json();
    assert_eq!(listed["artifacts"][0]["name"], "proofgate-j1-1");
}
