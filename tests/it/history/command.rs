//! `proofgate trend`

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use super::{QUIET, changes, folder, json_of, label, results, trend_of, write, write_night};
use crate::support::{files_below, proofgate, read, run};

fn quiet_then(nights: &[f64]) -> tempfile::TempDir {
    folder(&[&QUIET, nights].concat())
}

#[test]
fn only_the_point_that_confirms_a_regression_fails() {
    for (nights, exit, verdict, status) in [
        (&[][..], 0, "pass", None),
        (&[120.0], 0, "pass", Some("unconfirmed")),
        (&[120.0, 120.0], 1, "fail", Some("regressed")),
        (&[120.0, 120.0, 120.0], 0, "pass", Some("regressed")),
        (&[80.0, 80.0], 0, "pass", Some("improved")),
    ] {
        let (code, document) = trend_of(quiet_then(nights).path());
        assert_eq!((code, &document["verdict"]), (exit, &json!(verdict)), "{nights:?}");
        let expected = status.map(|status| format!("link|compileInner {} {status}", label(7)));
        assert_eq!(changes(&document), Vec::from_iter(expected));
        if let Some(level) = nights.first() {
            let change = document["changes"][0]["change"].as_f64().unwrap();
            assert!((change - (level / 100.0 - 1.0)).abs() < 1e-9);
        }
    }
}

#[test]
fn too_little_history_is_unknown_and_a_wrong_path_is_bad_usage() {
    for dir in [folder(&[]), folder(&QUIET[..5])] {
        let (code, document) = trend_of(dir.path());
        assert_eq!((code, &document["verdict"]), (3, &json!("unknown")));
        assert!(document["headline"].as_str().unwrap().starts_with("Too little history"));
    }
    let dir = folder(&QUIET);
    assert_eq!(trend_of(&dir.path().join("absent")).0, 2);
    assert_eq!(trend_of(&dir.path().join(format!("daily/{}/meta.json", label(1)))).0, 2);
}

#[test]
fn the_floors_can_be_raised() {
    let dir = quiet_then(&[120.0, 120.0]);
    for flags in [["--min-delta", "25ms"], ["--threshold", "25%"], ["--include", "steady|*"]] {
        let (code, document) = json_of(proofgate().arg("trend").arg(dir.path()).args(flags));
        assert_eq!((code, changes(&document)), (0, vec![]), "{flags:?}");
    }
}

#[test]
fn another_machine_corpus_or_size_starts_a_new_baseline() {
    let edits = [
        ("meta", "\"box\"", "\"other\""),
        ("meta", "\"corpus\"", "\"newer\""),
        ("results", ":10,", ":20,"),
    ];
    for (file, old, new) in edits {
        let dir = quiet_then(&[150.0, 150.0]);
        for day in [7, 8] {
            let path = dir.path().join(format!("daily/{}/{file}.json", label(day)));
            fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
        }
        let (code, document) = trend_of(dir.path());
        assert_eq!((code, changes(&document)), (3, vec![]), "{new}");
    }
    let dir = quiet_then(&[120.0, 0.0, 120.0]);
    write_night(dir.path(), 8, "other", 100.0);
    assert_eq!(trend_of(dir.path()).0, 1, "another machine's night does not come between");
}

#[test]
fn releases_are_ordered_by_the_index_or_else_by_their_numbers() {
    let dir = folder(&[]);
    for (number, millis) in (5..).zip([&QUIET[..], &[120.0, 120.0]].concat()) {
        write(dir.path(), &format!("releases/v1.{number}/results.json"), results(millis));
    }
    assert_eq!(changes(&trend_of(dir.path()).1), ["link|compileInner v1.11 regressed"]);

    let dated = (5..13).map(|n| json!({ "tag": format!("v1.{n}"), "date": format!("2025-01-{:02}", if n > 10 { n - 10 } else { n }) }));
    write(dir.path(), "index.json", json!(dated.collect::<Vec<_>>()).to_string());
    assert_eq!(changes(&trend_of(dir.path()).1), [""; 0]);
}

#[test]
fn a_broken_point_is_named_and_only_the_newest_costs_the_verdict() {
    let dir = quiet_then(&[100.0, 120.0, 120.0]);
    write(dir.path(), &format!("daily/{}/results.json", label(2)), &results(100.0)[..90]);
    write(dir.path(), &format!("daily/{}/meta.json", label(3)), "{");
    write(dir.path(), "runner.json", "");
    let marked = format!("\u{feff}{}\r\n", results(120.0));
    write(dir.path(), &format!("daily/{}/results.json", label(9)), marked);
    let (code, document) = trend_of(dir.path());
    let paths: Vec<_> = document["broken"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["path"].as_str().unwrap())
        .collect();
    assert_eq!(code, 1);
    assert_eq!(
        paths,
        ["runner.json", &format!("daily/{}", label(2)), &format!("daily/{}", label(3))]
    );

    write(dir.path(), &format!("daily/{}/meta.json", label(10)), "{}");
    let (code, document) = trend_of(dir.path());
    assert_eq!((code, changes(&document).len()), (3, 1));
    assert_eq!(
        document["headline"],
        format!("The newest point, daily/{}, cannot be read", label(10))
    );
}

#[test]
fn a_point_without_any_value_says_why() {
    let dir = quiet_then(&[100.0]);
    let rows = json!([{ "workload": "link", "size": 0.5, "timers": {} }]);
    write(dir.path(), &format!("daily/{}/results.json", label(7)), rows.to_string());
    let (code, document) = trend_of(dir.path());
    let cause = document["broken"][0]["cause"].as_str().unwrap();
    assert_eq!(code, 3);
    assert!(cause.starts_with("no benchmark gave a value; link cannot be read: "), "{cause}");
    assert!(cause.contains("`0.5`"), "{cause}");
}

#[test]
fn a_workload_that_starts_to_fail_is_no_pass() {
    let dir = quiet_then(&[100.0]);
    let crashed = results(100.0).replacen("\"ok\":true", "\"ok\":false", 1);
    write(dir.path(), &format!("daily/{}/results.json", label(7)), crashed);
    let (code, document) = trend_of(dir.path());
    assert_eq!((code, &document["failed"]), (3, &json!(["link"])));
}

#[test]
fn the_terminal_lists_every_change_with_its_commits() {
    let dir = quiet_then(&[80.0, 80.0, 80.0, 96.0, 96.0]);
    assert_snapshot!(run(proofgate().arg("trend").arg(dir.path())).stdout);
}

#[test]
fn the_site_stands_alone_and_keeps_names_as_text() {
    let dir = quiet_then(&[120.0, 120.0]);
    let out = tempfile::tempdir().unwrap();
    for day in 1..=8 {
        let path = dir.path().join(format!("daily/{}/results.json", label(day)));
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("link", "../<b>link")).unwrap();
    }
    let mut command = proofgate();
    command.arg("trend").arg(dir.path()).arg("--html").arg(out.path().join("site"));
    assert_eq!(json_of(command.args(["--repo-url", "https://git.example/a/b"])).0, 1);

    let site = out.path().join("site");
    let pages: Vec<_> = files_below(&site).iter().map(read).collect();
    assert_eq!((pages.len(), fs::read_dir(out.path()).unwrap().count()), (4, 1));
    for page in &pages {
        assert!(!page.contains("<b>") && !page.contains("<script") && !page.contains(" src="));
        for target in
            page.split("href=\"").skip(1).map(|rest| rest.split(['"', '#']).next().unwrap())
        {
            assert!(
                target.starts_with("https://git.example/a/b/") || site.join(target).is_file(),
                "{target}"
            );
        }
    }
    let step = pages.iter().find(|page| page.contains("<h1>Step on 2026-01-07")).unwrap();
    assert!(step.contains("+5.000 ms") && step.contains("25.00 ms → 30.00 ms"), "{step}");
    let landing = fs::read_to_string(site.join("index.html")).unwrap();
    assert!(landing.contains("Top movers") && landing.contains("/compare/000000006"));
    assert_eq!(
        pages
            .iter()
            .filter(|page| page.contains("Phases of") && page.contains("History of"))
            .count(),
        2
    );
}
