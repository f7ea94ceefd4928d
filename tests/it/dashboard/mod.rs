//! The dashboards: the server's pages, and the check run in GitHub.

mod access;
mod actions;
mod browser;
mod changes;
mod check_run;
mod decisions;
mod health;
mod pages;
mod sign_in;
mod steps;
pub mod visitor;

use std::time::Duration;

use proofgate::internals::{
    bench::{BenchRound, Measurement},
    history::{HistoryPoint, PointKind},
    model::{CheckId, MachineName, RepoId},
    store::{NewPoint, TrackKey},
};
use visitor::Visitor;

use crate::{
    fake::{CLIENT_ID, CLIENT_SECRET, Commit},
    world::World,
};

const HOME: &str = "/repos/acme/compiler";

/// Markup, and Markdown, that must stay text wherever it is shown.
const MARKUP: &str = "<img src=x>\"'`[a](b)";

const POLICY: &str = "
version: 1
runners:
  gpu: { labels: [gpu], max-parallel: 1 }
checks:
  unit:
    on: { pull_request: {}, push: { branches: [main] } }
    paths: ['src/**']
    runner: gpu
    run: cp src/report.xml junit.xml; ! grep -q failure junit.xml
    tests: { reports: [junit.xml] }
  speed:
    on: { manual: {} }
    required: false
    inputs: { size: { default: small, options: [small, large] }, filter: { pattern: '[a-z]*' } }
    runner: gpu
    run: cp src/speed.json out.json
    benchmark: { reports: [out.json] }
";

/// `unit` needs `build`, which runs what [`build`] writes.
const PIPELINE: &str = "
version: 1
runners:
  gpu: { labels: [gpu], max-parallel: 1 }
checks:
  build:
    on: { pull_request: {}, push: { branches: [main] } }
    paths: ['src/**']
    runner: gpu
    run: sh src/build.sh
  unit:
    on: { pull_request: {}, push: { branches: [main] } }
    paths: ['src/**']
    needs: [build]
    runner: gpu
    run: cp src/report.xml junit.xml; ! grep -q failure junit.xml
    tests: { reports: [junit.xml] }
";

pub const SIGN_IN: [(&str, &str); 2] = [("client_id", CLIENT_ID), ("client_secret", CLIENT_SECRET)];

async fn pipeline_world() -> World {
    World::with(PIPELINE, tests(&["a"], &[]), &SIGN_IN).await
}

fn build(script: &str) -> Commit {
    Commit::new().write("src/build.sh", script)
}

/// A new failure of `unit` on `main` starts a search for its culprit.
async fn searched_world(slots: u32) -> World {
    let policy = POLICY.replace("max-parallel: 1", &format!("max-parallel: {slots}"));
    let policy = policy.replace("run: cp src/report", "run: cat src/report.xml; cp src/report");
    let policy = policy.replace("  unit:\n", "  unit:\n    bisect: true\n");
    World::with(&policy, tests(&["a"], &[]), &SIGN_IN).await
}

async fn world() -> World {
    world_with(&[]).await
}

async fn world_with(settings: &[(&str, &str)]) -> World {
    let speed = r#"[{ "name": "sort", "unit": "ms", "value": 10 }]"#;
    let files = tests(&["a", "b"], &[]).write("src/speed.json", speed);
    World::with(POLICY, files, &[&SIGN_IN, settings].concat()).await
}

async fn private_world() -> World {
    let world = world().await;
    world.repo.grant("reader", "read");
    world.repo.set_private(true);
    world.settle().await;
    world
}

/// A commit at which `unit` has these tests. A failing one prints its name.
fn tests(passing: &[&str], failing: &[&str]) -> Commit {
    let escaped = |name: &&str| quick_xml::escape::escape(*name).into_owned();
    let passing = passing.iter().map(escaped).map(|name| format!("<testcase name=\"{name}\"/>"));
    let failing = failing.iter().map(escaped).map(|name| {
        format!("<testcase name=\"{name}\"><failure>output of {name}</failure></testcase>")
    });
    let cases: String = passing.chain(failing).collect();
    Commit::new().write("src/report.xml", format!("<testsuite>{cases}</testsuite>"))
}

/// Judges a pull request with that commit, and returns the path of its check's details link.
async fn judged(world: &World, commit: Commit) -> String {
    let pr = world.repo.open_pr("change", commit);
    world.run_jobs().await;
    let link = pr.check("unit").details_url;
    link.strip_prefix(&world.server.url).unwrap().into()
}

async fn push(world: &World, commit: Commit) -> String {
    world.clock.advance(Duration::from_secs(1));
    let pushed = world.repo.push("main", commit);
    world.run_jobs().await;
    pushed
}

/// A history in which `workload|total` goes from 100 to 130 ms at its 13th point. Returns its path.
async fn history(world: &World, workload: &str, points: u32) -> String {
    history_of(world, points, |night| {
        let noise = f64::from(night * 7 % 5) / 10.0;
        let total = if night < 12 { 100.0 } else { 130.0 };
        vec![
            (format!("{workload}|total"), total + noise),
            (format!("{workload}|parse"), 50.0 - noise),
        ]
    })
    .await
}

/// `values` gives each night's series, in milliseconds.
async fn history_of(
    world: &World,
    points: u32,
    values: impl Fn(u32) -> Vec<(String, f64)>,
) -> String {
    let store = &world.server.engine.store;
    let repo = RepoId(world.repo.id as i64);
    let check = CheckId::new("speed");
    let machine = MachineName::new("bench-1");
    let key = TrackKey { repo, check, cell: String::new(), machine, series: String::new() };
    let mut tx = store.begin().await.unwrap();
    for night in 0..points {
        let series = |(name, ms): (String, f64)| Measurement::new(name, ms, "ms");
        let round: &BenchRound = &values(night).into_iter().map(series).collect();
        let time = world.clock.now() - Duration::from_hours(24) * (points - night);
        let label = format!("night-{night}");
        let commit = format!("{night:02}").repeat(20);
        let point = HistoryPoint::new(&label, PointKind::Daily, commit.parse().ok(), Some(time));
        let new = NewPoint { key: &key, check: None, source: &label, point, round };
        tx.add_point(new).await.unwrap().unwrap();
    }
    tx.commit().await.unwrap();
    store.refresh_trends(repo).await.unwrap();
    format!("{HOME}/tracks/{}", key.id())
}

fn query(name: &str, value: &str) -> String {
    serde_urlencoded::to_string([(name, value)]).unwrap()
}

/// Fills the repository with one of everything, all named [`MARKUP`], and returns each page's path.
async fn every_page(world: &World) -> Vec<String> {
    push(world, tests(&["a"], &[MARKUP])).await;
    let job = judged(world, tests(&[], &["a", MARKUP])).await;
    world.open("waiting", &["src/a.c"]).await;
    let track = history(world, MARKUP, 16).await;
    let series = format!("{track}/series?{}", query("name", &format!("{MARKUP}|total")));
    let phases = format!("{track}/phases?{}", query("workload", MARKUP));
    let step = format!("{track}/steps/13");
    let changes = format!("{track}/changes");
    let lists =
        ["", "/queue", "/jobs", "/tests", "/regressions"].map(|page| format!("{HOME}{page}"));
    let runs = format!("{HOME}/tests/runs?check=unit&{}", query("name", MARKUP));
    lists.into_iter().chain([job, track, series, phases, step, changes, runs]).collect()
}

/// The pages that show none of the names of [`every_page`], whose result `pages` is.
fn pages_without_names(pages: &[String]) -> [String; 3] {
    [format!("{}/logs", pages[5]), format!("{HOME}/changes/pull/1"), format!("{HOME}/checks")]
}
