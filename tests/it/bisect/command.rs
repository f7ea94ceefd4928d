//! `proofgate bisect`, on real repositories.

use serde_json::json;
use tempfile::TempDir;

use super::{FILES, POLICY, TEN_PERCENT};
use crate::{
    support::{Ran, git, proofgate, run},
    world::{POLICY as POLICY_PATH, steady},
};

/// A commit for each file after the one that is tagged `good`, with their ids.
fn history(policy: &str, files: &[(&str, &str)]) -> (TempDir, Vec<String>) {
    let repository = git::repository(&[&FILES[..], &[(POLICY_PATH, policy)]].concat());
    git::git(repository.path(), &["tag", "good"]);
    let commit = |file: &(&str, &str)| git::commit(repository.path(), &[*file]).to_string();
    let commits = files.iter().map(commit).collect();
    (repository, commits)
}

fn bisect(repository: &TempDir, arguments: &str) -> Ran {
    let mut command = proofgate();
    command.args(["bisect", "--good", "good", "--bad", "HEAD"]).args(arguments.split(' '));
    run(command.current_dir(repository.path()))
}

#[test]
fn it_finds_each_tests_culprit_by_itself() {
    let files =
        [("src/1", ""), ("src/fail/a", ""), ("docs/1", ""), ("src/fail/b", ""), ("src/2", "")];
    let (repository, commits) = history(POLICY, &files);
    let found = bisect(&repository, "unit --json").succeeded().json();
    assert_eq!(found["verdict"], "culprit");
    assert_eq!(
        (&found["culprits"], &found["suspects"]),
        (&json!([commits[1], commits[3]]), &json!([]))
    );
    assert!(found["runs"].as_u64() > found["builds"].as_u64());
    insta::assert_snapshot!(steady(&bisect(&repository, "unit --test b").stdout));
}

#[test]
fn a_commit_that_does_not_build_leaves_a_range_and_can_be_the_culprit() {
    let (repository, commits) = history(POLICY, &[("src/1", ""), ("src/broken", "")]);
    assert_eq!(bisect(&repository, "speed --json").json()["culprits"], json!([commits[1]]));

    git::git(repository.path(), &["rm", "-q", "src/broken"]);
    let mended = git::commit(repository.path(), &[("src/cost/a", TEN_PERCENT)]);
    let found = bisect(&repository, "speed --series sort --json").succeeded().json();
    assert_eq!(
        (&found["verdict"], &found["suspects"]),
        (&json!("range"), &json!([commits[1], mended]))
    );
}

#[test]
fn it_searches_plain_checks_and_those_with_builds_and_shards() {
    let policy = "
version: 1
runners: { r: { labels: [r] } }
checks:
  build: { runner: r, run: 'test ! -e src/broken; cp -r src out', outputs: [out] }
  smoke: { needs: [build], shards: 2, matrix: { os: [a, b] }, runner: r, run: test ! -e out/fail }
";
    let (repository, commits) =
        history(policy, &[("src/1", ""), ("src/fail/a", ""), ("src/2", "")]);
    assert_eq!(
        bisect(&repository, "smoke --matrix os=b --json").json()["culprits"],
        json!([commits[1]])
    );
    bisect(&repository, "smoke").assert_refused("--matrix os=a");
}

#[test]
fn without_a_difference_it_blames_nothing_and_a_mistake_is_refused() {
    let (repository, _) = history(POLICY, &[("src/1", "")]);
    assert_eq!(bisect(&repository, "speed --json").succeeded().json()["verdict"], "none");
    let unknown = bisect(&repository, "speed --series srot --json");
    assert_eq!((unknown.status, &unknown.json()["verdict"]), (3, &json!("unknown")));
    let misspelt = bisect(&repository, "unit --test c --json");
    assert_eq!((misspelt.status, &misspelt.json()["verdict"]), (3, &json!("unknown")));

    bisect(&repository, "uint").assert_refused("did you mean `unit`?");
    bisect(&repository, "unit --series sort").assert_refused("has no `benchmark`");
    git::git(repository.path(), &["tag", "-f", "good"]);
    bisect(&repository, "unit").assert_refused("do not lead to --good");
}
