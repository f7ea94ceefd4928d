//! Labels, matrices, needs, and the line for a scarce runner.

use std::time::Duration;

use serde_json::json;

use crate::{
    fake::{Commit, Pr},
    support::SECOND,
    world::{World, finish, report, states},
};

const SCARCE: &str = "
version: 1
runners:
  gpu: { labels: [h100], max-parallel: 1, queue-timeout: 6h }
checks:
  kernels: { runner: gpu, timeout: 1h, run: 'true' }
";

#[tokio::test]
async fn each_cell_gets_its_runner_and_container_and_fails_alone() {
    let world = World::new(
        "
version: 1
runners:
  gpu: { group: perf, labels: [linux, '${{ matrix.gpu }}'] }
checks:
  core:
    runner: gpu
    matrix: { gpu: [gfx90a, gfx942], os: [rhel] }
    container: { image: 'example/build:${{ matrix.os }}', options: --privileged }
    env: { TARGET: '${{ matrix.gpu }}' }
    shell: sh
    run: test $TARGET = gfx942 && test $PROOFGATE_MATRIX_OS = rhel
",
    )
    .await;
    let pr = world.open("work", &["a"]).await;
    let sent = |name: &str| {
        serde_json::from_str::<serde_json::Value>(&world.repo.runs()[0].inputs[name]).unwrap()
    };
    assert_eq!(sent("runs-on"), json!({ "group": "perf", "labels": ["linux", "gfx90a"] }));
    assert_eq!(
        sent("container"),
        json!({ "image": "example/build:rhel", "options": "--privileged" })
    );
    world.run_jobs().await;
    assert!(report(&pr).unwrap().contains("--matrix 'gpu=gfx90a' --matrix 'os=rhel' core"));
    let expected =
        ["core (gfx90a, rhel): failure", "core (gfx942, rhel): success", "proofgate: failure"];
    assert_eq!(states(&pr.checks()), expected);
}

#[tokio::test]
async fn a_need_that_is_out_of_scope_is_met_and_one_that_fails_blocks() {
    let world = World::new(
        "
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  test: { needs: [lint], runner: hosted, run: 'true' }
  lint: { paths: ['src/**'], runner: hosted, run: '! grep -r broken src' }
  extra: { required: false, runner: hosted, run: 'false' }
",
    )
    .await;
    let docs = world.open("docs", &["docs/a.md"]).await;
    world.run_jobs().await;
    assert_eq!(
        states(&docs.checks()),
        ["extra: failure", "lint: skipped", "proofgate: success", "test: success"]
    );

    let pr = world.open("broken", &["src/a.c"]).await;
    assert_eq!(pr.check("test").title, "Waiting for lint");
    world.run_jobs().await;
    assert_eq!(
        states(&pr.checks()),
        ["extra: failure", "lint: failure", "proofgate: failure", "test: failure"]
    );
    assert_eq!(pr.check("test").title, "Not run: it needs lint");

    world.say(&pr, "admin", "/override lint a false alarm").await;
    world.run_jobs().await;
    assert_eq!(pr.check("proofgate").state(), "success");
}

async fn open_in_turn(world: &World, count: usize) -> Vec<Pr> {
    let mut prs = Vec::new();
    for n in 0..count {
        world.clock.advance(SECOND);
        prs.push(world.open(&format!("work-{n}"), &[&format!("file-{n}")]).await);
    }
    prs
}

#[tokio::test]
async fn the_merge_queue_goes_first_and_then_the_oldest() {
    let world = World::new(SCARCE).await;
    let prs = open_in_turn(&world, 3).await;
    let titles = || prs.iter().map(|pr| pr.check("kernels").title).collect::<Vec<_>>();
    assert_eq!(
        titles(),
        [
            "Waiting for h100",
            "Waiting for h100: place 1 in line",
            "Waiting for h100: place 2 in line"
        ]
    );

    let group = prs[0].enqueue();
    world.settle().await;
    let mut order = Vec::new();
    while let [run] = &world.repo.live_runs()[..] {
        order.push(run.job()["pr"].clone());
        finish(run, 0);
        world.settle().await;
        if order.len() == 2 {
            assert_eq!(titles()[1..], ["Waiting for h100", "Waiting for h100: place 1 in line"]);
        }
    }
    assert_eq!(
        order,
        [json!(prs[0].number), json!(null), json!(prs[1].number), json!(prs[2].number)]
    );
    assert_eq!(group.check("proofgate").state(), "success");
}

#[tokio::test]
async fn a_busy_merge_queue_starves_nobody() {
    let world = World::new(SCARCE).await;
    let prs = open_in_turn(&world, 2).await;
    world.wait(Duration::from_hours(3)).await;
    prs[0].enqueue();
    world.settle().await;
    finish(&world.repo.runs()[0], 0);
    world.settle().await;
    assert_eq!(world.repo.live_runs()[0].job()["pr"], prs[1].number);
}

#[tokio::test]
async fn a_cancelled_jobs_slot_goes_to_the_next() {
    let world = World::new(SCARCE).await;
    let prs = open_in_turn(&world, 2).await;
    prs[0].push(Commit::new().write("more", ""));
    world.wait(SECOND).await;
    assert_eq!(
        world.repo.live_runs().iter().map(|run| run.job()["pr"].clone()).collect::<Vec<_>>(),
        [prs[1].number]
    );
}

#[tokio::test]
async fn a_job_that_no_runner_takes_times_out_and_is_cancelled() {
    let world = World::new(SCARCE).await;
    let prs = open_in_turn(&world, 2).await;
    world.wait(Duration::from_mins(359)).await;
    assert_eq!(prs[0].check("kernels").state(), "queued");
    world.wait(Duration::from_mins(1)).await;
    for pr in &prs {
        assert_eq!(states(&pr.checks()), ["kernels: timed_out", "proofgate: timed_out"]);
        assert!(report(pr).unwrap().contains("Timed out waiting for h100"));
    }
    assert_eq!(world.repo.runs().iter().map(|run| run.state()).collect::<Vec<_>>(), ["cancelled"]);
}

#[tokio::test]
async fn a_run_that_outlasts_its_time_out_is_cancelled() {
    let world = World::new(SCARCE).await;
    let pr = world.open("work", &["a"]).await;
    world.repo.runs()[0].start();
    world.settle().await;
    world.wait(Duration::from_hours(1)).await;
    assert_eq!(pr.check("kernels").title, "Running on h100");
    world.wait(Duration::from_mins(15)).await;
    assert_eq!(states(&pr.checks()), ["kernels: timed_out", "proofgate: timed_out"]);
    assert!(world.repo.live_runs().is_empty());
}

#[tokio::test]
async fn each_pull_request_gets_its_own_run_with_or_without_an_id_from_the_dispatch() {
    for bare in [false, true] {
        let world =
            World::new(&SCARCE.replace(" max-parallel: 1,", "").replace("'true'", "test -f good"))
                .await;
        world.github.set_bare_dispatch(bare);
        let good = world.repo.open_pr("good", Commit::new().write("good", ""));
        let bad = world.repo.open_pr("bad", Commit::new().write("bad", ""));
        world.run_jobs().await;
        assert_eq!(
            [good.check("proofgate").state(), bad.check("proofgate").state()],
            ["success", "failure"]
        );
        assert_eq!(world.repo.runs().len(), 2);
    }
}

#[tokio::test]
async fn a_missing_job_workflow_is_named() {
    let world = World::new(SCARCE).await;
    world.repo.push("main", Commit::new().delete(".github/workflows/proofgate-job.yml"));
    let pr = world.open("work", &["a"]).await;
    assert_eq!(states(&pr.checks()), ["kernels: failure", "proofgate: failure"]);
    assert!(
        pr.check("kernels")
            .summary
            .contains("`.github/workflows/proofgate-job.yml` is on the default branch")
    );
}
