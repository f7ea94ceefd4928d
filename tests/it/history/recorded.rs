//! The rule and the folder's reader on what Slang really measured.

use std::fs;

use proofgate::internals::history::trend::folder_rules;
use serde_json::{Value, json};

use super::{
    changes,
    nights::Nightly,
    slang::{KNOWN_STEPS, Nights},
    trend_of, write,
};
use crate::support::shared;

#[test]
#[ignore = "needs ../shared"]
fn the_known_steps_fail_once_each_as_the_nights_come_in() {
    let nights = Nights::read(&shared("benchmarks/slang"));
    let dir = tempfile::tempdir().unwrap();
    let mut alerts = Vec::new();
    for (night, label) in nights.labels.iter().enumerate() {
        let known =
            nights.series.iter().filter(|(name, _)| KNOWN_STEPS.iter().any(|it| it.0 == name));
        let rows = known.filter(|(_, values)| !values[night].is_nan()).map(|(name, values)| {
            let (workload, timer) = name.split_once('|').unwrap();
            json!({ "workload": workload, "timers": { timer: { "median": values[night] } }, "primary_timers": [timer] })
        });
        let meta = json!({ "commit_time": format!("{}T00:00:{night:02}Z", &label[..10]) });
        write(
            dir.path(),
            &format!("daily/{label}/results.json"),
            rows.collect::<Value>().to_string(),
        );
        write(dir.path(), &format!("daily/{label}/meta.json"), meta.to_string());
        let (status, document) = trend_of(dir.path());
        let listed = document["changes"].as_array().unwrap().iter();
        let new: Vec<_> =
            listed.filter(|it| it["new"] == true && it["status"] == "regressed").collect();
        assert_eq!(status == 1, !new.is_empty(), "{label}");
        let text = |change: &Value, key| change[key].as_str().unwrap().to_owned();
        alerts
            .extend(new.iter().map(|it| (text(it, "series"), text(it, "label")[..10].to_owned())));
    }
    assert_eq!(alerts, KNOWN_STEPS.map(|(series, day)| (series.to_owned(), day.to_owned())));
    for (series, day) in KNOWN_STEPS {
        assert_eq!(nights.regressions(series, &folder_rules()), [day]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn quiet_nights_raise_few_alarms_and_show_a_tenth() {
    let errors = Nights::read(&shared("benchmarks/slang")).errors(&folder_rules(), 0.1, 30);
    assert!(errors.false_alarms_per_1000 <= 0.5 && errors.caught >= 0.95, "{errors:?}");
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn slangs_own_folder_comes_back_as_it_went_in() {
    let raw = shared("benchmarks/slang/raw");
    let out = tempfile::tempdir().unwrap();
    let nightly = Nightly::new(&[]).await;
    let (_, imported) = nightly.transfer("import", &raw, &[]);
    assert_eq!(
        (&imported["added"], &imported["broken"][0]["path"]),
        (&json!(5), &json!("tracking/tracking.json"))
    );
    assert_eq!(nightly.tracks().await.len(), 1, "the release joins the nights' machine and corpus");
    assert_eq!(nightly.transfer("export", out.path(), &[]).0, 0);

    let both = |name: &str| {
        [&raw, out.path()]
            .map(|dir| serde_json::from_slice::<Value>(&fs::read(dir.join(name)).unwrap()).unwrap())
    };
    let night = "daily/2026-07-15-336dd0f49";
    for name in [
        &format!("{night}/results.json"),
        &format!("{night}/meta.json"),
        "releases/v2026.12/results.json",
    ] {
        let [theirs, ours] = both(name);
        assert_eq!(theirs, ours, "{name}");
    }
    let [theirs, ours] = both("tracking/tracking.json");
    for label in ["v2026.12", "2026-08-22-bec577b36"] {
        let point = |all: &Value| {
            all["points"]
                .as_array()
                .unwrap()
                .iter()
                .find(|it| it["label"] == label)
                .unwrap()
                .clone()
        };
        let mut theirs = point(&theirs);
        let mut ours = point(&ours);
        let their_metrics = theirs["metrics"].take();
        let our_metrics = ours["metrics"].take();
        assert_eq!(theirs, ours);
        for (name, value) in their_metrics.as_object().unwrap() {
            assert_eq!(&our_metrics[name], value, "{label} {name}");
        }
    }
    assert_eq!(changes(&trend_of(&raw).1), changes(&trend_of(out.path()).1));
}
