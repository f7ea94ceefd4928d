//! A build that is handed on to the checks that need it.

use super::shards::SHARDED_SUITE;
use crate::{
    fake::{Commit, Mergeability, Pr},
    support::MINUTE,
    world::{POLICY as POLICY_PATH, World, states},
};

const POLICY: &str = "
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  build:
    paths: ['src/**']
    runner: hosted
    run: mkdir build && cp src/* build
    outputs: [build]
  unit: { needs: [build], runner: hosted, run: sh suite.sh build/unit, tests: { reports: [lit.json] } }
  e2e: { needs: [build], runner: hosted, run: sh suite.sh build/e2e, tests: { reports: [lit.json] } }
  smoke: { needs: [build], runner: hosted, run: test -e build/unit }
";

async fn world(policy: &str) -> World {
    let files = Commit::new().write("suite.sh", SHARDED_SUITE);
    let files =
        files.write("src/unit", "a PASS\nold FAIL\n").write("src/e2e", "b PASS\nold FAIL\n");
    World::with(policy, files, &[]).await
}

fn builds(world: &World) -> Vec<String> {
    world.works().into_iter().filter(|work| work.starts_with("build")).collect()
}

async fn built(world: &World) -> Pr {
    let pr = world.open("work", &["src/new"]).await;
    world.live("build").execute();
    world.settle().await;
    pr
}

#[tokio::test]
async fn each_side_is_built_once_and_the_base_never_gets_the_heads_files() {
    let world = world(POLICY).await;
    let pr = world.repo.open_pr("work", Commit::new().write("src/unit", "a FAIL\nold FAIL\n"));
    world.settle().await;
    assert_eq!(pr.check("unit").title, "Waiting for build");
    world.run_jobs().await;

    assert_eq!(builds(&world), ["build", "build base 1"]);
    assert_eq!(pr.check("unit").title, "1 new failure, 1 already failing on main");
    assert_eq!(
        states(&pr.checks()),
        ["build: success", "e2e: success", "proofgate: failure", "smoke: success", "unit: failure"]
    );

    world.say(&pr, "writer", "/test e2e").await;
    world.run_jobs().await;
    assert_eq!(builds(&world).len(), 2);
    assert!(pr.check("e2e").is_green());
}

#[tokio::test]
async fn a_build_that_is_out_of_scope_runs_for_those_that_need_it() {
    let world = world(POLICY).await;
    let pr = world.open("work", &["README"]).await;
    assert_eq!(world.works(), ["build"]);
    world.run_jobs().await;
    assert!(pr.check("build").summary.contains("another check needs its outputs"));
    assert_eq!(pr.check("proofgate").state(), "success");
}

#[tokio::test]
async fn outputs_that_are_gone_or_damaged_are_built_again() {
    for is_damaged in [false, true] {
        let world = world(POLICY).await;
        let pr = built(&world).await;
        let build = &world.repo.runs()[0];
        if is_damaged {
            build.corrupt_artifacts()
        } else {
            build.expire_artifacts()
        }
        world.run_jobs().await;
        assert_eq!(builds(&world), ["build", "build", "build base 1"]);
        assert_eq!(pr.check("proofgate").state(), "success");
    }
}

#[tokio::test]
async fn outputs_that_keep_vanishing_end_as_unknown() {
    let world = world(POLICY).await;
    let pr = world.open("work", &["src/new"]).await;
    while let Some(run) = world.repo.live_runs().first() {
        run.execute();
        world.settle().await;
        if run.work() == "build" {
            run.expire_artifacts();
        }
    }
    assert_eq!(builds(&world).len(), 3);
    assert_eq!(pr.check("smoke").title, "Unknown. The outputs that the job needs are gone");
    assert_eq!(pr.check("proofgate").state(), "failure");
}

#[tokio::test]
async fn a_job_workflow_that_cannot_upload_says_so_before_it_builds() {
    let world = world(POLICY).await;
    let pr = world.open("work", &["src/new"]).await;
    let printed = world.live("build").execute_with(&[("PROOFGATE_OUTPUTS", "")]);
    world.settle().await;
    assert!(!printed.contains("head: run"));
    assert!(pr.check("build").summary.contains("the job workflow cannot upload outputs"));
    assert_eq!(pr.check("unit").title, "Not run: it needs build");
}

#[tokio::test]
async fn a_base_that_does_not_build_excuses_nothing() {
    let policy = POLICY.replace("run: mkdir build", "run: test -e src/new || exit 1; mkdir build");
    let world = world(&policy).await;
    let pr = built(&world).await;
    world.run_jobs().await;
    let unit = pr.check("unit");
    assert!(unit.title.starts_with("Unknown") && unit.summary.contains("base's run"), "{unit:?}");
    assert!(pr.check("build").is_green() && pr.check("smoke").is_green());
    assert_eq!(builds(&world), ["build", "build base 1"]);
}

#[tokio::test]
async fn a_moved_target_gives_a_new_build_and_never_mixes_two() {
    for is_preview_renewed in [true, false] {
        let world = world(POLICY).await;
        let pr = built(&world).await;
        world.repo.push("main", Commit::new().write("src/unit", "a PASS\nold PASS\n"));
        if is_preview_renewed {
            pr.set_mergeability(Mergeability::Computed);
        }
        world.run_jobs().await;
        assert!(pr.check("unit").title.contains("1 already failing"));

        world.say(&pr, "writer", "/test unit").await;
        world.run_jobs().await;
        assert_eq!(builds(&world), ["build", "build base 1", "build"]);
        assert!(!pr.check("unit").title.contains("already failing"));
        assert_eq!(pr.check("proofgate").state(), "success");
    }
}

#[tokio::test]
async fn a_changed_build_runs_again_what_was_tested_with_the_old_one() {
    let world = world(POLICY).await;
    let pr = built(&world).await;
    world.run_jobs().await;
    world
        .repo
        .push("main", Commit::new().write(POLICY_PATH, POLICY.replace("cp src/*", "cp src/e2e")));
    world.run_jobs().await;
    assert_eq!(pr.check("smoke").state(), "failure");
}

#[tokio::test]
async fn builds_may_need_builds_and_a_benchmark_gets_both_sides_at_one_path() {
    let policy = r#"
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  library: { runner: hosted, run: mkdir lib && cp cost lib, outputs: [lib] }
  program:
    needs: [library]
    runner: hosted
    run: test -e lib/cost && mkdir bin && echo "cat $PWD/lib/cost" > bin/measure
    outputs: [bin]
  speed:
    needs: [library, program]
    runner: hosted
    run: git log -1 >/dev/null; echo "[{\"name\":\"x\",\"unit\":\"ms\",\"value\":$(sh bin/measure)}]" > out.json
    benchmark: { reports: [out.json] }
"#;
    let world = World::with(policy, Commit::new().write("cost", "100"), &[]).await;
    let pr = world.repo.open_pr("slow", Commit::new().write("cost", "150"));
    world.run_jobs().await;
    assert_eq!(world.works(), ["library", "program", "library base 1", "program base 1", "speed"]);
    assert!(
        pr.check("speed").title.starts_with("1 benchmark regressed"),
        "{:?}",
        pr.check("speed")
    );
}

#[tokio::test]
async fn a_cell_needs_only_the_cells_that_agree_with_it() {
    let policy = "
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  build: { runner: hosted, matrix: { os: [linux, windows] }, run: '[ $PROOFGATE_MATRIX_OS = linux ]' }
  test: { needs: [build], runner: hosted, matrix: { os: [linux, windows], gpu: [a] }, run: 'true' }
  package: { needs: [build], runner: hosted, run: 'true' }
";
    let world = World::new(policy).await;
    let pr = world.open("work", &["a"]).await;
    world.run_jobs().await;
    assert!(pr.check("test (linux, a)").is_green());
    for blocked in ["test (windows, a)", "package"] {
        assert_eq!(pr.check(blocked).title, "Not run: it needs build (windows)");
    }
}

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)
project(tool C)
add_library(sum SHARED sum.c)
target_precompile_headers(sum PRIVATE sum.h)
set_target_properties(sum PROPERTIES VERSION 1.0 SOVERSION 1)
add_executable(tool main.c)
target_link_libraries(tool sum)
enable_testing()
add_test(NAME starts COMMAND tool 0 0)
add_test(NAME ends COMMAND tool 1 1)
";

const LIT_CONFIG: &str = "import lit.formats, os
config.name = 'tool'
config.test_format = lit.formats.ShTest()
config.suffixes = ['.test']
config.substitutions.append(('%tool', os.path.abspath('build/tool')))
";

#[tokio::test]
#[ignore = "needs cmake, ninja and lit"]
async fn one_real_build_feeds_a_sharded_lit_suite_and_two_other_checks() {
    let policy = r#"
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  build: { runner: hosted, run: cmake -G Ninja -B build && ninja -C build, outputs: [build] }
  lit:
    needs: [build]
    runner: hosted
    shards: 2
    run: lit -sv -o lit.json --num-shards "$PROOFGATE_SHARDS" --run-shard "$PROOFGATE_SHARD" test
    tests: { reports: [lit.json] }
  ctest:
    needs: [build]
    runner: hosted
    shards: 2
    run: ctest --test-dir build -I "$PROOFGATE_SHARD,,$PROOFGATE_SHARDS" --output-junit ctest.xml
    tests: { reports: [build/ctest.xml] }
  fresh: { needs: [build], runner: hosted, run: ninja -C build | grep 'no work to do' }
"#;
    let sum = |body: &str| format!("int sum(int a, int b) {{ return {body}; }}");
    let test = |a: u32, b: u32, expected: u32| format!("RUN: %tool {a} {b} | grep -x {expected}");
    let main = r#"#include <stdio.h>
#include <stdlib.h>
#include "sum.h"
int main(int n, char **v) { printf("%d\n", sum(atoi(v[1]), atoi(v[2]))); }"#;
    let files = Commit::new()
        .write("CMakeLists.txt", CMAKE)
        .write("main.c", main)
        .write("sum.h", "int sum(int, int);")
        .write("sum.c", sum("a + b"))
        .write("test/lit.cfg.py", LIT_CONFIG)
        .write("test/large.test", test(70, 30, 100))
        .write("test/old.test", test(2, 2, 5))
        .write("test/small.test", test(1, 2, 3));
    let world = World::with(policy, files, &[]).await;
    // The added test moves each of the others to another shard.
    let change =
        Commit::new().write("test/added.test", test(0, 0, 0)).write("sum.c", sum("(a + b) % 64"));
    let pr = world.repo.open_pr("work", change);
    world.settle().await;
    world.live("build").execute();
    world.settle().await;
    world.live("lit head 2").lose_runner("failure");
    world.run_jobs().await;

    assert_eq!(
        pr.check("lit").title,
        "1 new failure, 1 already failing on main (sent again after a lost runner)"
    );
    assert!(pr.check("lit").summary.contains("tool :: large.test"));
    assert_eq!(
        states(&pr.checks()),
        [
            "build: success",
            "ctest: success",
            "fresh: success",
            "lit: failure",
            "proofgate: failure"
        ]
    );
    assert_eq!(builds(&world), ["build", "build base 1"]);
}

/// Jobs wait a little for GitHub's preview whenever the target is read anew.
async fn run_all(world: &World) {
    for _ in 0..3 {
        world.run_jobs().await;
        world.wait(MINUTE).await;
    }
}

#[tokio::test]
async fn a_retest_after_the_target_is_mended_gives_all_builds_the_same_commits() {
    let policy = "
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  lib: { runner: hosted, run: cp a a.out, outputs: [a.out] }
  tools: { runner: hosted, run: grep good b >b.out, outputs: [b.out] }
  unit: { needs: [lib, tools], runner: hosted, run: cat a.out b.out }
";
    let world = World::with(policy, Commit::new().write("a", "good").write("b", "bad"), &[]).await;
    let pr = world.open("work", &["c"]).await;
    run_all(&world).await;
    assert!(!pr.check("unit").is_green());
    world.repo.push("main", Commit::new().write("b", "good"));
    world.say(&pr, "writer", "/retest").await;
    run_all(&world).await;
    assert!(pr.check("proofgate").is_green(), "{:?}", states(&pr.checks()));
}

#[tokio::test]
async fn a_first_job_tests_the_target_as_it_is_and_not_as_an_earlier_build_had_it() {
    let policy = "
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  build: { runner: hosted, run: cp a a.out, outputs: [a.out] }
  unit: { needs: [build], paths: ['other/**'], runner: hosted, run: grep good a.out }
";
    let world = World::with(policy, Commit::new().write("a", "good"), &[]).await;
    let pr = world.open("work", &["c"]).await;
    run_all(&world).await;
    world.repo.push("main", Commit::new().write("a", "bad"));
    world.say(&pr, "writer", "/test unit").await;
    run_all(&world).await;
    assert_eq!(pr.check("unit").state(), "failure");
}
