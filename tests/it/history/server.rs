//! From a nightly job to the history and the check run.

use std::time::Duration;

use insta::assert_snapshot;
use proofgate::internals::engine::{AcceptScope, ActionError, UndoTarget};

use super::nights::{Nightly, POLICY, writer};
use crate::{
    fake::{Artifact, Commit},
    world::{self, shown},
};

#[tokio::test]
async fn too_little_history_is_never_green() {
    let nightly = Nightly::new(&[]).await;
    assert_snapshot!(shown(&nightly.night(100.0).await));
    for points in 2..6 {
        let title = format!("Unknown. Too little history to judge: {points} of 6 points");
        assert_eq!(nightly.night(100.0).await.title, title);
    }
    let sixth = nightly.night(100.0).await;
    assert_eq!((sixth.state(), &*sixth.title), ("success", "No new regression in 2 series"));
}

#[tokio::test]
async fn too_little_history_is_no_failure_and_lets_no_required_check_pass() {
    let optional = POLICY.replace("manual: {}", "push: {}");
    let required = optional.replace("    required: false\n", "");
    for (policy, state, rollup) in
        [(optional, "neutral", "success"), (required, "action_required", "action_required")]
    {
        let nightly = Nightly::under(&policy, &[]).await;
        let commit = nightly.commit("main");
        nightly.settle().await;
        nightly.measure(100.0).await;
        let states = ["perf [push]", "proofgate [push]"]
            .map(|name| nightly.repo.check(&commit, name).state().to_owned());
        assert_eq!(states, [state, rollup]);
    }
}

#[tokio::test]
async fn a_suspicious_night_is_measured_again_at_once_and_fails_once() {
    let nightly = Nightly::new(&[]).await.seasoned().await;
    let good = nightly.night(100.0).await.head_sha;
    let bad = nightly.dusk().await;
    nightly.measure(120.0).await;
    assert_eq!(nightly.repo.live_runs()[0].inputs["head"], bad);

    nightly.measure(120.0).await;
    let check = nightly.repo.check(&bad, "perf [schedule]");
    assert!(check.summary.contains(&format!("/compare/{good}...{bad}")));
    assert_eq!(check.state(), "failure");
    assert_snapshot!(shown(&check));
    assert!(nightly.repo.live_runs().is_empty());

    let next = nightly.night(120.0).await;
    assert_eq!(
        (next.state(), &*next.title),
        ("success", "No new regression in 2 series; 1 still open")
    );
}

#[tokio::test]
async fn a_confirming_run_clears_a_spike_and_starts_no_other() {
    for (again, title) in [(100.0, "No new regression"), (400.0, "Not yet confirmed")] {
        let nightly = Nightly::new(&[]).await.seasoned().await;
        let commit = nightly.night(120.0).await.head_sha;
        nightly.measure(again).await;
        let check = nightly.repo.check(&commit, "perf [schedule]");
        assert!(check.is_green() && check.title.starts_with(title), "{}", shown(&check));
        assert_eq!(nightly.repo.runs().len(), 2);
    }
}

#[tokio::test]
async fn a_point_outlives_a_failure_to_keep_its_verdict_and_is_not_stored_twice() {
    let nightly = Nightly::new(&[]).await.seasoned().await;
    let commit = nightly.night(120.0).await.head_sha;
    let database = nightly.server.database();
    database.execute("ALTER TABLE evidence RENAME TO away").await;
    nightly.measure(120.0).await;
    assert_eq!(nightly.labels().await.len(), 8);
    assert!(!nightly.repo.check(&commit, "perf [schedule]").is_green());

    database.execute("ALTER TABLE away RENAME TO evidence").await;
    nightly.wait(Duration::from_mins(2)).await;
    assert!(nightly.repo.check(&commit, "perf [schedule]").title.starts_with("Regression"));
    assert_eq!((nightly.labels().await.len(), nightly.repo.runs().len()), (8, 2));
}

#[tokio::test]
async fn only_pushes_to_the_default_branch_add_points() {
    let nightly = Nightly::under(&POLICY.replace("manual: {}", "push: {}"), &[]).await;
    let side = nightly.commit("side");
    nightly.settle().await;
    nightly.measure(100.0).await;
    assert_eq!(nightly.repo.check(&side, "perf [push]").title, "Measured 4 benchmarks");
    let main = nightly.commit("main");
    nightly.settle().await;
    nightly.measure(100.0).await;
    assert_eq!(nightly.labels().await, [format!("2026-03-02-{}", &main[..9])]);
}

#[tokio::test]
async fn pushes_stay_red_while_a_regression_is_open() {
    let nightly =
        Nightly::under(&POLICY.replace("manual: {}", "push: {}"), &[]).await.seasoned().await;
    let mut states = Vec::new();
    for millis in [100.0, 120.0, 120.0, 100.0, 100.0] {
        let commit = nightly.commit("main");
        nightly.settle().await;
        while !nightly.repo.live_runs().is_empty() {
            nightly.measure(millis).await;
        }
        states.push(nightly.repo.check(&commit, "perf [push]").state().to_owned());
    }
    // One good point may be a spike. The second shows that the regression is mended.
    assert_eq!(states, ["success", "failure", "failure", "failure", "success"]);
}

#[tokio::test]
async fn a_failed_job_adds_no_point() {
    let nightly = Nightly::new(&[]).await;
    let commit = nightly.dusk().await;
    let artifact = Artifact::new("sweep").file("results.json", super::results(1.0));
    nightly.repo.live_runs()[0].finish("failure", vec![artifact]);
    nightly.settle().await;
    assert_eq!(nightly.repo.check(&commit, "perf [schedule]").state(), "failure");
    assert_eq!(nightly.tracks().await, []);
}

#[tokio::test]
async fn a_new_series_starts_a_new_baseline() {
    let nightly = Nightly::new(&[]).await.seasoned().await;
    nightly
        .repo
        .push("main", Commit::new().write(world::POLICY, POLICY.replace("corpus", "newer")));
    assert_eq!(
        nightly.night(200.0).await.title,
        "Unknown. Too little history to judge: 1 of 6 points"
    );
    assert_eq!((nightly.tracks().await.len(), nightly.repo.runs().len()), (2, 1));
}

#[tokio::test]
async fn a_script_is_filed_under_its_runners_fingerprint() {
    let policy = r#"
version: 1
runners:
  box: { labels: [perf] }
checks:
  perf:
    on: { schedule: [{ cron: '0 6 * * *' }] }
    required: false
    runner: box
    matrix: { size: [small, large] }
    run: echo '[{"name":"sort","unit":"ops/s","value":4455}]' > out.json
    benchmark: { reports: [out.json] }
"#;
    let nightly = Nightly::under(policy, &[]).await;
    nightly.dusk().await;
    nightly.run_jobs().await;
    let tracks = nightly.tracks().await;
    assert_eq!(
        tracks.iter().map(|it| &*it.name).collect::<Vec<_>>(),
        ["perf (large)", "perf (small)"]
    );
    assert_eq!(tracks[0].key.machine, proofgate::internals::exec::this_machine());
    assert_eq!(tracks[0].trend.series[0].latest, 4455.0);
}

#[tokio::test]
async fn a_maintainer_accepts_a_step_or_excludes_a_point() {
    let nightly = Nightly::new(&[]).await.seasoned().await;
    nightly.night(120.0).await;
    nightly.measure(120.0).await;
    let engine = nightly.engine();
    let repo = nightly.stored_repo().await;
    let track = nightly.tracks().await.remove(0);
    let step = track.trend.open_regressions()[0];
    let by = writer();

    let other = proofgate::internals::store::ServedRepo {
        id: proofgate::internals::model::RepoId(1 << 40),
        ..repo.clone()
    };
    for refused in [
        engine.accept_step(&repo, &by, &track.id, step.first.id, AcceptScope::Steps, " ").await,
        engine
            .accept_step(&repo, &by, &track.id, step.previous.id, AcceptScope::Steps, "why")
            .await,
        engine
            .accept_step(
                &repo,
                &by,
                &track.id,
                step.first.id,
                AcceptScope::Series("steady|compileInner"),
                "why",
            )
            .await,
        engine.exclude_point(&other, &by, &track.id, step.first.id, "why").await,
    ] {
        assert!(matches!(refused, Err(ActionError::Mistake(_))), "{refused:?}");
    }

    engine.exclude_point(&repo, &by, &track.id, step.confirmed.id, "a backup ran").await.unwrap();
    assert!(nightly.tracks().await[0].trend.open_regressions().is_empty());
    let exclusion = UndoTarget::Exclusion { key: None };
    engine
        .undo_decision(&repo, &by, &track.id, step.confirmed.id, exclusion, "it did not")
        .await
        .unwrap();
    assert_eq!(nightly.tracks().await[0].trend, track.trend);

    engine
        .accept_step(&repo, &by, &track.id, step.first.id, AcceptScope::Steps, "a new pass")
        .await
        .unwrap();
    assert_eq!(
        nightly.tracks().await[0].trend.changes[0].accepted.as_ref().unwrap().reason,
        "a new pass"
    );
    assert_eq!(nightly.night(120.0).await.title, "No new regression in 2 series");
}

#[tokio::test]
async fn one_series_or_workload_is_read_without_the_rest() {
    let nightly = Nightly::new(&[]).await.seasoned().await;
    let store = &nightly.engine().store;
    let id = nightly.tracks().await.remove(0).id;
    let whole = store.history(&id, None).await.unwrap();
    let series = store.series_history(&id, "steady|compileInner").await.unwrap();
    assert_eq!((&series.points, &series.columns[..]), (&whole.points, &whole.columns[2..3]));
    assert_eq!(store.workload_history(&id, "steady").await.unwrap().columns, whole.columns[2..]);
    assert_eq!(store.series_history(&id, "absent").await.unwrap().columns, []);
}
