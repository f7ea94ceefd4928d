//! `proofgate replay`

use serde_json::json;
use tempfile::TempDir;

use crate::support::{git, proofgate, run};

const POLICY: &str = "
version: 1
runners: { r: { labels: [linux] } }
checks:
  build: { paths: ['src/**', 'cmake/**'], checkout: [src, vendor], reuse: true, runner: r, run: x, outputs: [out] }
  unit:
    paths: ['src/**', 'tests/**']
    needs: [build]
    matrix: { gpu: [a, b] }
    shards: 2
    checkout: ['tests/**', '!**.md']
    reuse: true
    runner: r
    run: x
  docs: { paths: ['docs/**'], runner: r, run: x }
  nightly: { on: { schedule: [{ cron: '0 0 * * *' }] }, required: false, runner: r, run: x }
";

fn history() -> TempDir {
    let repository = git::repository(&[
        (".github/proofgate.yml", POLICY),
        ("docs/a", ""),
        ("src/a", ""),
        ("tests/a", ""),
    ]);
    git::git(repository.path(), &["branch", "before"]);
    for path in ["src/b", "tests/README.md", "tests/b", "tools/x"] {
        git::commit(repository.path(), &[(path, "")]);
    }
    repository
}

fn replay(repository: &TempDir, arguments: &[&str]) -> crate::support::Ran {
    run(proofgate().arg("replay").args(arguments).current_dir(repository.path()))
}

#[test]
fn it_counts_each_checks_jobs_and_names_what_does_not_fit() {
    let repository = history();
    let found = replay(&repository, &["--commits", "4", "--json"]).succeeded().json();
    assert_eq!([&found["commits"], &found["jobs"], &found["spared"]], [4, 24, 15]);
    let checks = json!({
        "build": { "ran": 1, "skipped": 2, "reused": 1 },
        "unit": { "ran": 8, "skipped": 4, "reused": 4 },
        "docs": { "ran": 0, "skipped": 4, "reused": 0 },
    });
    assert_eq!(found["checks"], checks);
    assert_eq!(found["uncovered_files"], json!([{ "path": "tools/x", "commits": 1 }]));
    assert_eq!(
        found["unmatched_patterns"][0],
        json!({ "key": "checks.build.paths", "pattern": "cmake/**", "matches_a_file": false })
    );
    insta::assert_snapshot!(replay(&repository, &["--commits", "4"]).succeeded().stdout);
}

#[test]
fn in_a_pull_request_every_push_has_the_whole_change_in_scope() {
    let found = replay(&history(), &["--into", "before", "--json"]).succeeded().json();
    assert_eq!(found["checks"]["unit"], json!({ "ran": 8, "skipped": 0, "reused": 8 }));
}

#[test]
fn the_first_commit_runs_everything_and_a_mistake_is_refused() {
    let repository = history();
    let found = replay(&repository, &["--json"]).succeeded().json();
    assert_eq!((&found["commits"], &found["checks"]["docs"]["ran"]), (&json!(5), &json!(1)));
    replay(&repository, &["nowhere"]).assert_refused("nowhere");
    replay(&repository, &["--into", "HEAD", "before"]).assert_refused("has every commit");
}
