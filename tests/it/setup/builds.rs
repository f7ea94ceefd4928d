//! The builds that the server offers to runners.

use std::fs;

use proofgate::internals::model::Digest;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    fake::{Answer, Artifact, Commit, send},
    support::write,
    world::{World, states},
};

const CHECKS: &str =
    "version: 1\nrunners: { a: { labels: [a] } }\nchecks: { lint: { runner: a, run: 'true' } }";
const FOR_MACOS: &str = "proofgate-aarch64-apple-darwin";

async fn get(world: &World, path: &str) -> Answer {
    let url = format!("{}{path}", world.server.url);
    tokio::task::spawn_blocking(move || send("GET", &url, &[], &[]).unwrap()).await.unwrap()
}

fn path_of(build: &str) -> String {
    format!("/builds/macOS-ARM64/{}", Digest::of_bytes(build.as_bytes()))
}

#[tokio::test]
async fn a_job_names_each_build_and_still_gets_it_after_an_upgrade() {
    let builds = TempDir::new().unwrap();
    let first = "longer than one chunk ".repeat(20_000);
    write(builds.path(), &[(FOR_MACOS, &first), ("notes.txt", "")]);
    let setting = ("builds_dir", builds.path().to_str().unwrap());
    let mut world = World::with(CHECKS, Commit::new(), &[setting]).await;
    let pr = world.open("work", &["a"]).await;
    let offered = serde_json::json!({ "macOS-ARM64": {
        "url": format!("{}{}", world.server.url, path_of(&first)),
        "sha256": Digest::of_bytes(first.as_bytes()),
    } });
    assert_eq!(world.repo.runs()[0].job()["builds"], offered);

    write(builds.path(), &[(FOR_MACOS, "second")]);
    world.server.restart().await;
    assert_eq!(get(&world, &path_of(&first)).await.body, first.as_bytes());
    assert_eq!(get(&world, &path_of("second")).await.body, b"second");
    world.run_jobs().await;
    assert_eq!(states(&pr.checks()), ["lint: success", "proofgate: success"]);
    assert_eq!(world.repo.runs().len(), 1);

    for build in ["third", "fourth"] {
        write(builds.path(), &[(FOR_MACOS, build)]);
        world.server.restart().await;
    }
    assert_eq!(get(&world, &path_of("fourth")).await.status, 200);
    assert_eq!(
        fs::read_dir(world.server.data_dir().join("offered/macOS-ARM64")).unwrap().count(),
        3
    );
    for path in
        [&*path_of("unknown"), "/builds/macOS-ARM64/..%2F..%2Fapp.pem", "/builds/%2E%2E/app.pem"]
    {
        assert_eq!(get(&world, path).await.status, 404, "{path}");
    }
}

#[tokio::test]
async fn the_check_says_why_a_runner_could_not_start() {
    let world = World::new(CHECKS).await;
    let pr = world.open("work", &["a"]).await;
    let run = &world.repo.runs()[0];
    assert_eq!(run.job()["builds"], Value::Object(Default::default()));
    let cause = "version `GLIBC_2.34' not found";
    run.finish("failure", vec![Artifact::new(&run.artifact_name()).file("setup.log", cause)]);
    world.settle().await;

    let check = pr.check("lint");
    assert_eq!(check.state(), "failure");
    assert!(check.title.contains("could not get or run proofgate"), "{}", check.title);
    assert!(check.summary.contains(cause), "{}", check.summary);
}

#[tokio::test]
async fn by_default_a_job_ends_before_a_hosted_runner_is_taken_away() {
    let world = World::new(CHECKS).await;
    world.open("work", &["a"]).await;
    let job = world.repo.runs()[0].job();
    let on_runner = job["runner_timeout_minutes"].as_u64().unwrap();
    assert!(job["timeout_seconds"].as_u64().unwrap() < on_runner * 60 && on_runner < 360);
}
