//! The example for Slang.

use std::time::Duration;

use serde_json::json;

use super::{assert_has, example, install, run_step};
use crate::{
    fake::{Artifact, Commit},
    support::{self, git, read},
    world::World,
};

/// Five steady nights on one machine, then a slow one on this. Returns the slow night's commit.
async fn slang_nights(world: &World, last_machine: &str) -> String {
    let steady = [100, 101, 100, 99, 100].map(|millis| (millis, "quiet"));
    let mut commit = String::new();
    for (millis, machine) in steady.into_iter().chain([(112, last_machine)]) {
        commit = world
            .repo
            .push("main", Commit::new().write("source/a.cpp", world.clock.now().to_string()));
        world.wait(Duration::from_hours(24)).await;
        let timers = json!({ "compileInner": { "median": millis } });
        let results = json!([{ "workload": "module_link", "timers": timers }]).to_string();
        while let Some(run) = world.repo.live_runs().first() {
            assert_eq!((&*run.inputs["head"], &*run.inputs["samples"]), (&*commit, "5"));
            world.clock.advance(Duration::from_mins(1));
            let files = Artifact::new("sweep")
                .file(&format!("{commit}/results.json"), &results)
                .file(&format!("{commit}/meta.json"), json!({ "runner": machine }).to_string());
            run.finish("success", vec![files]);
            world.settle().await;
        }
    }
    commit
}

#[tokio::test]
async fn slang_measures_each_night_and_confirms_a_slowdown_the_same_morning() {
    let world = example("slang", "main", Commit::new()).await;
    let check = world.repo.check(&slang_nights(&world, "quiet").await, "Compile times [schedule]");
    assert_eq!(
        (check.state(), &*check.title),
        ("failure", "Regression: module_link|compileInner +12.0%")
    );
    assert_eq!(world.repo.runs().len(), 7);
}

#[tokio::test]
async fn slang_takes_a_slower_machine_for_no_regression() {
    let world = example("slang", "main", Commit::new()).await;
    let check = world.repo.check(&slang_nights(&world, "older").await, "Compile times [schedule]");
    assert!(!check.title.contains("Regression"), "{check:?}");
    assert_eq!(world.repo.runs().len(), 6);
}

#[test]
fn slang_measures_a_release_with_the_default_branchs_suite_and_names_the_machine() {
    let python = r#"echo "$(cat bench.py) $(ls corpus/mdl): $*"
        [ "$1" != fetch_releases.py ] || install -D bench.py "$7/$5/bin/slangc.exe""#;
    let own_suite = ("tools/compile-perf/bench.py", "own");
    for (file, tag, suite, slangc) in [
        (own_suite, "", "own", "/build/Release/bin/slangc.exe"),
        (("README", ""), "", "newest", "/build/Release/bin/slangc.exe"),
        (own_suite, "v2025.1", "newest", "/release/v2025.1/bin/slangc.exe"),
    ] {
        let repo = git::repository(&[file]);
        let top = repo.path().to_str().unwrap();
        let others =
            [("default-branch/tools/compile-perf/bench.py", "newest"), ("mdl/s/a.slang", "")];
        support::write(repo.path(), &others);
        let path = install(&repo.path().join("bin"), &[("python", python)]);
        let output = format!("{top}/output");
        let mut variables = vec![("GITHUB_WORKSPACE", top), ("GITHUB_OUTPUT", &*output)];
        variables.extend([("PATH", &*path), ("SHADERS", "s"), ("CORPUS", "c0"), ("TAG", tag)]);
        let step = |name| {
            run_step("slang/workflows/compile-perf.yml", name, repo.path(), &variables).succeeded()
        };

        git::git(repo.path(), &["tag", if tag.is_empty() { "vulkan-sdk" } else { tag }]);
        step("Look for a release tag");
        assert_eq!(read(&output), format!("tag={tag}\n"));
        let measured = format!("{suite} a.slang: bench.py --slangc {top}{slangc} ");
        let registered = format!("--commit {} --corpus-sha c0", git::head_of(repo.path()));
        assert_has(&step("Measure").stdout, &[&measured, "track.py register", &registered]);
    }
}
