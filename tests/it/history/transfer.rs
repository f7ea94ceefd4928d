//! `proofgate history import` and `export`, beside a running server.

use std::{fs, path::Path};

use proofgate::internals::{
    bench::{BenchRound, Measurement},
    engine::{AcceptScope, UndoTarget},
    history::{HistoryPoint, PointKind},
    model::{CheckId, MachineName},
    store::{NewPoint, TrackKey},
};
use serde_json::{Value, json};

use super::{
    QUIET, changes, folder, label,
    nights::{Nightly, writer},
    results, trend_of, write,
};

fn read(dir: &Path, name: &str) -> Value {
    serde_json::from_slice(&fs::read(dir.join(name)).unwrap()).unwrap()
}

#[tokio::test]
async fn a_history_leaves_as_it_came_with_what_was_measured_and_decided_since() {
    let from = folder(&QUIET);
    let out = tempfile::tempdir().unwrap();
    let index = json!([{ "tag": "v1", "date": "2026-01-03", "cached": false, "version": "1" }]);
    write(from.path(), "releases/v1/results.json", results(90.0));
    write(from.path(), "index.json", index.to_string());
    write(from.path(), "runner.json", r#"{ "fingerprint": "box" }"#);
    let nightly = Nightly::new(&[]).await;
    assert_eq!(
        nightly.transfer("import", from.path(), &[]),
        (0, json!({ "added": 7, "known": 0, "broken": [] }))
    );
    assert_eq!(nightly.transfer("import", from.path(), &[]).1["known"], 7);
    nightly.night(120.0).await;
    nightly.measure(120.0).await;
    let repo = nightly.stored_repo().await;
    let track = nightly.tracks().await.remove(0);
    let engine = nightly.engine();
    let step = &track.trend.changes[0];
    engine
        .accept_step(&repo, &writer(), &track.id, step.first.id, AcceptScope::Steps, "a new pass")
        .await
        .unwrap();
    engine
        .exclude_point(&repo, &writer(), &track.id, step.previous.id, "a backup ran")
        .await
        .unwrap();

    assert_eq!(nightly.transfer("export", out.path(), &[]), (0, json!({ "added": 9 })));
    assert_eq!(nightly.transfer("export", out.path(), &[]).1["added"], 0);
    let night = format!("daily/{}", label(2));
    for name in [
        "index.json",
        "releases/v1/results.json",
        &format!("{night}/results.json"),
        &format!("{night}/meta.json"),
    ] {
        assert_eq!(read(out.path(), name), read(from.path(), name), "{name}");
    }
    let tracking = read(out.path(), "tracking/tracking.json");
    assert_eq!((&tracking["last_release"], &tracking["runner"]), (&json!("v1"), &json!("box")));
    let tracked = tracking["points"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["metrics"]["link|compileInner"].clone());
    assert_eq!(tracked.collect::<Value>(), json!([90.0, 100.2, 99.5, 120.0, 120.0]));
    let (code, document) = trend_of(out.path());
    assert_eq!(
        (code, changes(&document)),
        (0, vec![format!("link|compileInner {} regressed", step.first.label)])
    );

    let second = Nightly::new(&[]).await;
    second.transfer("import", out.path(), &[]);
    let history = async |it: &Nightly| {
        it.engine().store.history(&it.tracks().await[0].id, None).await.unwrap()
    };
    assert_eq!(history(&second).await, history(&nightly).await);
}

#[tokio::test]
async fn series_of_other_tools_keep_their_names_units_and_directions() {
    let nightly = Nightly::new(&[]).await;
    let second = Nightly::new(&[]).await;
    let series = [
        ("sort", 4455.0, "ops/s"),
        ("sort|allocs", 3.0, "allocs"),
        ("a|b|compileInner", 1.5, "ns"),
        ("heap", 7.0, "B"),
    ];
    let round: BenchRound =
        series.into_iter().map(|(name, value, unit)| Measurement::new(name, value, unit)).collect();
    let check = CheckId::new("perf");
    let machine = MachineName::new("box");
    let key = TrackKey {
        repo: nightly.stored_repo().await.id,
        check,
        cell: String::new(),
        machine,
        series: String::new(),
    };
    let point = HistoryPoint::new("../v1/rc", PointKind::Release, None, None);
    let mut tx = nightly.engine().store.begin().await.unwrap();
    let id = tx
        .add_point(NewPoint { key: &key, check: None, source: "job", point, round: &round })
        .await
        .unwrap()
        .unwrap();
    tx.commit().await.unwrap();

    let out = tempfile::tempdir().unwrap();
    nightly.transfer("export", out.path(), &[]);
    assert!(out.path().join("releases/-.-v1-rc/results.json").is_file());
    second.transfer("import", out.path(), &[]);
    let mut back = second.engine().store.values(&second.tracks().await[0].id, id).await.unwrap();
    back.sort_by_key(|it| series.iter().position(|(name, ..)| *name == it.name));
    let without_tick = |it| Measurement { tick: None, ..it };
    assert_eq!(back, round.series().map(without_tick).collect::<Vec<_>>());
}

#[tokio::test]
async fn an_import_can_be_filed_elsewhere_and_names_what_it_leaves_out() {
    let nightly = Nightly::new(&[]).await;
    let dir = folder(&[100.0, 100.0]);
    assert_eq!(nightly.transfer("export", dir.path(), &[]).0, 2);
    assert_eq!(nightly.transfer("import", folder(&[]).path(), &[]).0, 2);
    write(dir.path(), &format!("daily/{}/results.json", label(1)), "[");
    let (code, document) = nightly.transfer(
        "import",
        dir.path(),
        &["--machine", "pool", "--series", "s", "--cell", "h100"],
    );
    assert_eq!(
        (code, &document["added"], &document["broken"][0]["path"]),
        (3, &json!(1), &json!(format!("daily/{}", label(1))))
    );
    let key = nightly.tracks().await.remove(0).key;
    assert_eq!([key.machine.as_str(), &key.series, &key.cell], ["pool", "s", "h100"]);
    assert_eq!(
        nightly.transfer("export", dir.path(), &[]).1["hint"],
        "it has one for --check perf --cell h100"
    );
}

#[tokio::test]
async fn an_import_tells_of_points_that_only_the_tracking_file_may_hold() {
    let nightly = Nightly::new(&[]).await;
    let listing = |label: &str| json!({ "points": [{ "label": label }] }).to_string();
    for (tracking, expected) in [
        (listing(&label(2)), None),
        (listing("v0"), Some("these points have no results.json: v0")),
        (r#"{"points": ["#.into(), Some("EOF while parsing a list at line 1 column 12")),
    ] {
        let from = folder(&QUIET);
        write(from.path(), "tracking/tracking.json", tracking);
        let (status, document) = nightly.transfer("import", from.path(), &[]);
        let told = document["broken"][0]["cause"].as_str();
        assert_eq!((status, told), (if expected.is_some() { 3 } else { 0 }, expected));
    }
}

#[tokio::test]
async fn an_import_for_another_machine_keeps_points_whose_labels_are_taken() {
    let nightly = Nightly::new(&[]).await;
    let dir = folder(&[100.0, 101.0]);
    let counts = |dir: &Path, flags: &[&str]| {
        let (status, document) = nightly.transfer("import", dir, flags);
        json!([status, document["added"], document["known"]])
    };
    assert_eq!(counts(dir.path(), &[]), json!([0, 2, 0]));
    // A confirming run's label is the one that the first night is about to get.
    let confirming = format!("daily/{}~2", label(1));
    write(dir.path(), &format!("{confirming}/results.json"), results(102.0));
    assert_eq!(counts(dir.path(), &["--machine", "new"]), json!([0, 3, 0]));
    assert_eq!(counts(dir.path(), &["--machine", "new"]), json!([0, 0, 3]));

    let out = tempfile::tempdir().unwrap();
    assert_eq!(nightly.transfer("export", out.path(), &[]).1["added"], 5);
    assert_eq!(counts(out.path(), &[]), json!([0, 0, 5]));
}

#[tokio::test]
async fn neither_side_loses_a_decision_and_an_undone_one_stays_undone() {
    let nightly = Nightly::new(&[]).await;
    let dir = folder(&QUIET);
    nightly.transfer("import", dir.path(), &[]);
    let name = format!("daily/{}/meta.json", label(2));
    let note = json!({ "by": "ann", "reason": "a backup ran", "at": "2026-01-03T00:00:00Z" });
    let mut meta = read(dir.path(), &name);
    meta["excluded"] = note.clone();
    write(dir.path(), &name, meta.to_string());
    nightly.transfer("export", dir.path(), &[]);
    nightly.transfer("import", dir.path(), &[]);
    let track = nightly.tracks().await.remove(0);
    assert_eq!(track.trend.points, 5);

    let repo = nightly.stored_repo().await;
    let point = nightly.engine().store.points(&track.id).await.unwrap()[1].id;
    let exclusion = UndoTarget::Exclusion { key: None };
    nightly
        .engine()
        .undo_decision(&repo, &writer(), &track.id, point, exclusion, "it did not")
        .await
        .unwrap();
    nightly.transfer("import", dir.path(), &[]);
    assert_eq!(nightly.tracks().await[0].trend.points, 6);
    nightly.transfer("export", dir.path(), &[]);
    let meta = read(dir.path(), &name);
    assert_eq!((&meta["excluded"], &meta["undone"][0]["made"]), (&Value::Null, &note));
    assert_eq!(meta["undone"][0]["undone"]["reason"], "it did not");
}
