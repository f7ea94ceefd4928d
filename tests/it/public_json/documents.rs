//! The keys of whole documents, as the real commands and pages give them.

use std::{fs, path::Path, process::Command};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools as _;
use proofgate::internals::model::RepoId;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::assert_golden;
use crate::{
    dashboard::{
        SIGN_IN,
        visitor::{Visitor, text},
    },
    fake::Commit,
    support::{git, proofgate, read, run, write},
    world::{Binary, World},
};

/// A JSON document without its values.
#[derive(Deserialize)]
#[serde(untagged)]
enum Shape {
    Object(IndexMap<String, Shape>),
    List(Vec<Shape>),
    Scalar(IgnoredAny),
}

impl Shape {
    fn collect_keys(&self, path: &str, keys: &mut IndexMap<String, IndexSet<String>>) {
        match self {
            Self::Object(fields) => {
                keys.entry(path.into()).or_default().extend(fields.keys().cloned());
                for (key, field) in fields {
                    field.collect_keys(&format!("{path}.{key}"), keys);
                }
            }
            Self::List(items) => {
                for item in items {
                    item.collect_keys(&format!("{path}[]"), keys);
                }
            }
            Self::Scalar(_) => {}
        }
    }
}

/// The title, then a line for each object in the document: its path, and its keys in order.
fn outline(title: &str, document: &str) -> String {
    let shape: Shape = serde_json::from_str(document).expect(title);
    let mut keys = IndexMap::new();
    shape.collect_keys("$", &mut keys);
    let line =
        |(path, keys): (String, IndexSet<_>)| format!("{path} {{{}}}", keys.iter().join(" "));
    format!("# {title}\n{}\n", keys.into_iter().map(line).join("\n"))
}

fn command_outline(command: &mut Command, arguments: &str) -> String {
    outline(arguments, &run(command.args(arguments.split(' ')).arg("--json")).stdout)
}

const POLICY: &str = "
version: 1
runners: { gpu: { labels: [gpu] } }
checks:
  unit:
    on: { pull_request: {}, push: { branches: [main] } }
    paths: ['src/**']
    runner: gpu
    run: cp src/junit.xml junit.xml; false
    tests: { reports: [junit.xml] }
  speed:
    on: { manual: {} }
    required: false
    inputs: { size: { default: small } }
    runner: gpu
    run: cp src/speed.json out.json
    benchmark: { reports: [out.json] }
";
const JUNIT: &str = r#"<testsuite><testcase name="a"><failure/></testcase></testsuite>"#;

/// A results folder in which one series gets slower near the end, and the first night is broken.
fn write_nights(folder: &Path) {
    for day in 10..26 {
        let median = if day < 22 { 100.0 } else { 130.0 } + f64::from(day % 3) / 10.0;
        let results = json!([{
            "workload": "link", "ok": true, "primary_timers": ["compileInner"],
            "timers": { "compileInner": { "median": median, "min": median, "stdev": 0.1, "n": 5 } },
        }]);
        let meta = json!({ "date": format!("2026-02-{day}"), "commit": day.to_string().repeat(20), "runner": "box" });
        let night = folder.join(format!("daily/2026-02-{day}"));
        write(&night, &[("results.json", &results.to_string()), ("meta.json", &meta.to_string())]);
    }
    fs::write(folder.join("daily/2026-02-10/results.json"), "{").unwrap();
}

#[test]
fn commands_without_a_server_keep_their_keys() {
    let speed = r#"[{ "name": "sort", "unit": "ms", "value": 10 }]"#;
    let files =
        [(".github/proofgate.yml", POLICY), ("src/junit.xml", JUNIT), ("speed.json", speed)];
    let folder = git::repository(&files);
    git::commit(folder.path(), &[("src/a.c", "")]);
    write_nights(&folder.path().join("nights"));
    let commands = [
        "gate --base HEAD~1 --head HEAD",
        "run --base HEAD~1 --head HEAD",
        "compare-tests --base src/junit.xml --head src/junit.xml",
        "compare-benchmarks --base speed.json --head speed.json",
        "compare-benchmarks --base speed.json --head src/junit.xml",
        "trend nights",
        "trend nonesuch",
        "validate speed.json",
        "init",
        "completions bash",
        "replay",
        "bisect --good HEAD~1 --bad HEAD unit",
    ];
    let outlines = commands.map(|it| command_outline(proofgate().current_dir(&folder), it));
    assert_golden("commands.txt", &outlines);
}

#[tokio::test]
async fn the_servers_commands_and_pages_keep_their_keys() {
    let world = World::with(POLICY, Commit::new(), &SIGN_IN).await;
    world.repo.push("main", Commit::new().write("src/junit.xml", JUNIT));
    world.run_jobs().await;
    world.open("waiting", &["src/a.c"]).await;

    let folder = tempfile::tempdir().unwrap();
    write_nights(&folder.path().join("nights"));
    let server = Binary::command(&world.github, world.server.data_dir(), &[]);
    let commands = [
        "history import nights --repo acme/compiler --check speed",
        "history export copy --repo acme/compiler --check speed",
        "doctor",
    ];
    let outlines = commands.map(|arguments| {
        let settings = server.get_envs().filter_map(|(name, value)| Some((name, value?)));
        command_outline(proofgate().envs(settings).current_dir(&folder), arguments)
    });
    assert_golden("server_commands.txt", &outlines);
    let exported = ["daily/2026-02-11/meta.json", "runner.json", "tracking/tracking.json"];
    let outlines = exported.map(|name| outline(name, &read(folder.path().join("copy").join(name))));
    assert_golden("exported_files.txt", &outlines);
    world.server.engine.store.refresh_trends(RepoId(world.repo.id as i64)).await.unwrap();

    let home = "/repos/acme/compiler";
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let jobs = writer.json(&format!("{home}/jobs?sort=status")).await;
    let tracks = writer.json(&format!("{home}/tracks")).await;
    let job = jobs["jobs"][0]["url"].as_str().unwrap();
    let track = tracks["tracks"][0]["url"].as_str().unwrap();
    for decision in ["exclude", "include"] {
        let form = [("decision", decision), ("point", "1"), ("reason", "x")];
        writer.submit(&format!("{track}/decisions"), &form).await;
    }
    let changes = writer.json(track).await;
    let step = changes["changes"][0]["step_url"].as_str().unwrap();
    let mut outlines = Vec::new();
    for page in [
        "/?",
        "/nonesuch?",
        "HOME?",
        "HOME/queue?",
        "HOME/jobs?",
        "JOB?",
        "HOME/tests?",
        "HOME/checks?",
        "HOME/changes/pull/1?",
        "JOB/logs?",
        "HOME/run?",
        "HOME/tracks?",
        "TRACK?",
        "TRACK/series?name=link%7CcompileInner&",
        "TRACK/phases?workload=link&",
        "HOME/regressions?",
        "TRACK/changes?",
        "STEP?",
        "TRACK/decisions?",
    ] {
        let page = format!("{page}format=json");
        let path = page
            .replace("HOME", home)
            .replace("JOB", job)
            .replace("TRACK", track)
            .replace("STEP", step);
        outlines.push(outline(&page, &text(&writer.get(&path).await)));
    }
    assert_golden("pages.txt", &outlines);
}
