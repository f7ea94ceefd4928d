//! A team's own workflow does the work, and its conclusion decides together with its reports.

use serde_json::json;

use crate::{
    fake::{Artifact, Commit, Pr},
    support::MINUTE,
    world::{World, states},
};

const WORKFLOW: &str = "
run-name: Team ${{ inputs.id }}
on:
  workflow_dispatch:
    inputs: { id: {}, head: {}, base: {}, series: {} }
jobs:
  build: { runs-on: big }
";

const RUN: &str =
    "file: team.yml, inputs: { id: '${{ id }}', head: '${{ head.sha }}', base: '${{ base.sha }}' }";

async fn open_under(checks: &str) -> (World, Pr) {
    let policy = format!("version: 1\nchecks:\n{}", checks.replace("RUN", RUN));
    let world =
        World::with(&policy, Commit::new().write(".github/workflows/team.yml", WORKFLOW), &[])
            .await;
    let pr = world.open("work", &["a"]).await;
    (world, pr)
}

const SPEED: &str = "  speed:
    workflow: { RUN }
    benchmark: { base-reports: ['**/base/*.json'], head-reports: ['**/test/*.json'], max-rounds: 5 }
";

/// Finishes the waiting run with one round of these two times.
async fn measure(world: &World, base: f64, head: f64) {
    let result = |time| format!(r#"[{{"name": "reduce", "unit": "ms", "value": {time}}}]"#);
    let files = Artifact::new("bench")
        .file("run/base/t.json", result(base))
        .file("run/test/t.json", result(head));
    world.repo.live_runs()[0].finish("success", vec![files]);
    world.settle().await;
}

#[tokio::test]
async fn only_a_success_passes() {
    let (world, pr) = open_under("  team: { workflow: { RUN } }\n").await;
    for (conclusion, state) in [
        ("success", "success"),
        ("failure", "failure"),
        ("skipped", "failure"),
        ("neutral", "failure"),
        ("startup_failure", "failure"),
        ("timed_out", "timed_out"),
        ("cancelled", "cancelled"),
    ] {
        world.repo.live_runs()[0].finish(conclusion, Vec::new());
        world.settle().await;
        assert_eq!(pr.check("proofgate").state(), state, "{conclusion}");
        pr.push(Commit::new().write("a", conclusion));
        world.settle().await;
    }
}

#[tokio::test]
async fn named_jobs_share_a_run_and_conclude_as_they_end() {
    let checks = ["build", "test", "absent"]
        .map(|job| format!("  {job}: {{ workflow: {{ RUN, job: {job} }} }}\n"));
    let (world, pr) = open_under(&checks.concat()).await;
    let [run] = world.repo.runs().try_into().unwrap();
    assert_eq!((&run.inputs["head"], &run.inputs["base"]), (&pr.head(), &world.repo.sha("main")));
    run.start();
    run.finish_job("build", "success");
    run.finish_job("test (linux)", "success");
    world.settle().await;
    let expected =
        ["absent: in_progress", "build: success", "proofgate: in_progress", "test: in_progress"];
    assert_eq!(states(&pr.checks()), expected);

    run.finish_job("test (windows)", "failure");
    run.finish("failure", Vec::new());
    world.settle().await;
    assert_eq!(
        states(&pr.checks()),
        ["absent: failure", "build: success", "proofgate: failure", "test: failure"]
    );
    assert!(pr.check("absent").summary.contains("no job named absent"));
}

#[tokio::test]
async fn a_suspicious_round_is_followed_by_more_until_it_is_settled() {
    let (world, pr) = open_under(SPEED).await;
    measure(&world, 100.0, 120.0).await;
    assert_eq!(states(&pr.checks()), ["proofgate: in_progress", "speed: queued"]);
    while !world.repo.live_runs().is_empty() {
        let wobble = world.repo.runs().len() as f64 * 0.03;
        measure(&world, 100.0 + wobble, 120.0 - wobble).await;
    }
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 failed");
    assert!((3..=5).contains(&world.repo.runs().len()));
    assert!(world.repo.check_history().iter().all(|check| !check.is_green()));
}

#[tokio::test]
async fn later_runs_are_asked_only_for_the_open_series() {
    let inputs = RUN.replace("inputs: {", "inputs: { series: '${{ open-series }}',");
    let (world, pr) = open_under(&SPEED.replace("RUN", &inputs)).await;
    let mut asked = Vec::new();
    while let Some(run) = world.repo.live_runs().pop() {
        let series = run.inputs.get("series").cloned().unwrap_or_default();
        let wobble = [1.012, 0.988][asked.len() % 2];
        let result = |scan: f64| {
            let mut rows = vec![json!({ "name": "scan", "unit": "ms", "value": scan * 100.123 })];
            if series.is_empty() {
                rows.push(json!({ "name": "reduce", "unit": "ms", "value": 50.123 }));
            }
            json!(rows).to_string()
        };
        let files = Artifact::new("bench")
            .file("run/base/t.json", result(1.0))
            .file("run/test/t.json", result(1.05 * wobble));
        run.finish("success", vec![files]);
        world.settle().await;
        asked.push(series);
    }
    assert_eq!(asked[..4], ["", "", "", "scan"]);
    let check = pr.check("speed");
    assert_eq!(check.state(), "failure");
    assert!(
        check.title.starts_with("1 benchmark regressed") && !check.summary.contains("removed"),
        "{check:?}"
    );
}

#[tokio::test]
async fn a_rerun_adds_to_the_evidence_and_is_no_new_draw() {
    let (world, pr) = open_under(SPEED).await;
    while !world.repo.live_runs().is_empty() {
        measure(&world, 100.0, 120.0).await;
    }
    world.say(&pr, "writer", "/retest").await;
    measure(&world, 100.0, 100.0).await;
    assert!(!pr.check("speed").is_green(), "{}", pr.check("speed").summary);
}

#[tokio::test]
async fn one_quiet_round_is_enough_and_noise_ends_at_max_rounds() {
    let (world, pr) = open_under(SPEED).await;
    measure(&world, 100.0, 100.5).await;
    assert_eq!((pr.check("proofgate").state(), world.repo.runs().len()), ("success", 1));

    pr.push(Commit::new().write("b", ""));
    world.settle().await;
    for head in [140.0, 70.0].into_iter().cycle().take(5) {
        measure(&world, 100.0, head).await;
    }
    assert!(world.repo.live_runs().is_empty());
    assert_eq!(pr.check("speed").status, "completed");
}

#[tokio::test]
async fn a_success_without_its_reports_is_unknown() {
    let (world, pr) = open_under(SPEED).await;
    world.repo.runs()[0].finish("success", vec![Artifact::new("logs").file("build.log", "done")]);
    world.settle().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
}

#[tokio::test]
async fn sides_on_different_devices_are_not_comparable_until_a_rerun_on_one() {
    let (world, pr) = open_under(SPEED).await;
    let result = |host: &str| {
        let row = r#"{"name": "sort", "real_time": 5, "cpu_time": 5, "time_unit": "ms", "iterations": 9}"#;
        format!(
            r#"{{"context": {{"num_cpus": {host}, "mhz_per_cpu": 3000}}, "benchmarks": [{row}]}}"#
        )
    };
    for (head_host, state) in [("64", "failure"), ("8", "success")] {
        let files = Artifact::new("bench")
            .file("base/t.json", result("8"))
            .file("test/t.json", result(head_host));
        world.repo.live_runs()[0].finish("success", vec![files]);
        world.settle().await;
        assert_eq!(pr.check("speed").state(), state, "{}", pr.check("speed").summary);
        world.say(&pr, "writer", "/retest").await;
    }
}

const SHARDS: &str = "  unit:
    workflow: { RUN }
    tests: { base-reports: ['base-*/*.xml'], head-reports: ['head-*/*.xml'] }
";

/// One side of one shard, which has a test that passes and a test that may fail.
fn shard(side: &str, number: u32, fails: bool) -> Artifact {
    let result = if fails { "<failure/>" } else { "" };
    let cases =
        format!("<testcase name='a{number}'/><testcase name='b{number}'>{result}</testcase>");
    let report = format!("<testsuite name='unit'>{cases}</testsuite>");
    Artifact::new(&format!("{side}-{number}")).file("junit.xml", report)
}

#[tokio::test]
async fn a_rerun_of_failed_jobs_keeps_the_artifacts_of_the_others() {
    for (first_shard_fails, state) in [(true, "failure"), (false, "success")] {
        let (world, pr) = open_under(SHARDS).await;
        let run = world.repo.live_runs().remove(0);
        let bases = [shard("base", 1, false), shard("base", 2, false)];
        let heads = [shard("head", 1, first_shard_fails), shard("head", 2, true)];
        run.finish("failure", [bases, heads].concat());
        world.wait(MINUTE).await;

        run.rerun("writer");
        run.start();
        world.wait(MINUTE).await;
        run.finish("success", vec![shard("base", 2, false), shard("head", 2, false)]);
        world.settle().await;
        let check = pr.check("unit");
        assert_eq!(check.state(), state, "{}", check.summary);
        assert_eq!(check.summary.contains("unit.b1"), first_shard_fails);
        assert!(!check.summary.contains("unit.b2"), "{}", check.summary);
    }
}

#[tokio::test]
async fn a_success_that_lacks_a_shard_is_unknown_until_a_writer_accepts_it() {
    let (world, pr) = open_under(SHARDS).await;
    let uploaded = vec![shard("base", 1, false), shard("base", 2, false), shard("head", 1, false)];
    world.repo.live_runs()[0].finish("success", uploaded);
    world.settle().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
    pr.press("writer", "unit", "Accept removal");
    world.settle().await;
    assert!(pr.check("proofgate").is_green());
}

#[tokio::test]
async fn an_old_failure_explains_its_own_job_and_nothing_that_was_skipped_after_it() {
    let steps = |later| [("Unit tests", "failure"), (later, "skipped")];
    for (later_step, other_job, state) in [
        ("Upload test logs", ("Docs", "success"), "success"),
        ("End-to-end tests", ("Docs", "success"), "failure"),
        ("Upload test logs", ("windows", "skipped"), "failure"),
        ("Upload test logs", ("Deploy", "skipped"), "success"),
        ("Upload test logs", ("shard 2", "failure"), "failure"),
        ("Upload test logs", ("shard 2", "cancelled"), "failure"),
        ("Upload test logs", ("Test the base", "failure"), "success"),
    ] {
        let (world, pr) = open_under(SHARDS).await;
        let run = world.repo.live_runs().remove(0);
        run.finish_job_after("build", &steps(later_step), "failure");
        run.finish_job(other_job.0, other_job.1);
        run.finish("failure", vec![shard("base", 1, true), shard("head", 1, true)]);
        world.settle().await;
        assert_eq!(pr.check("unit").state(), state, "{later_step}, {other_job:?}");
    }
}

#[tokio::test]
async fn a_failed_step_that_left_no_report_is_not_explained_by_another() {
    let (world, pr) = open_under(SHARDS).await;
    let run = world.repo.live_runs().remove(0);
    run.finish_job_after("build", &[("Unit", "failure"), ("End to end", "failure")], "failure");
    run.finish("failure", vec![shard("base", 1, true), shard("head", 1, true)]);
    world.settle().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
}

#[tokio::test]
async fn a_removed_benchmark_is_unknown_until_a_writer_or_the_policy_accepts_it() {
    let row = |name| json!({ "name": name, "unit": "ms", "value": 5 });
    let files = Artifact::new("bench")
        .file("run/base/t.json", json!([row("sort"), row("scan")]).to_string())
        .file("run/test/t.json", json!([row("sort")]).to_string());
    let (world, pr) = open_under(&SPEED.replace("max-rounds: 5", "allow: [removed]")).await;
    world.repo.live_runs()[0].finish("success", vec![files.clone()]);
    world.settle().await;
    assert_eq!(pr.check("speed").state(), "success");

    let (world, pr) = open_under(SPEED).await;
    world.repo.live_runs()[0].finish("success", vec![files.clone()]);
    world.settle().await;
    pr.press("visitor", "speed", "Accept removal");
    world.settle().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
    pr.press("writer", "speed", "Accept removal");
    world.settle().await;
    assert!(pr.check("proofgate").is_green());

    let group = pr.enqueue();
    world.settle().await;
    world.repo.live_runs()[0].finish("success", vec![files]);
    world.settle().await;
    assert!(group.check("proofgate").is_green());
}
