//! Pushing the history and its report to a results repository.

use std::time::Duration;

use proofgate::internals::settings::{RawSettings, Settings};

use super::nights::Nightly;
use crate::{
    fake::{Commit, Repo},
    support::git::git,
};

const SETTINGS: [(&str, &str); 2] = [
    ("results_repositories", "acme/compiler:perf=acme/results"),
    ("results_pages_branch", "gh-pages"),
];

fn files(repo: &Repo, branch: &str) -> Vec<String> {
    git(&repo.git_dir(), &["ls-tree", "-r", "--name-only", branch])
        .lines()
        .map(Into::into)
        .collect()
}

#[tokio::test]
async fn a_refused_push_hides_no_verdict_and_is_made_up_for() {
    let nightly = Nightly::new(&SETTINGS).await;
    let results = nightly.github.create_repo("acme/results");
    let theirs = results.push(
        "main",
        Commit::new().write("daily/2025-12-01-old/results.json", super::results(100.0)),
    );
    let installation = results.install();
    let nightly = nightly.seasoned().await;
    let check = nightly.night(100.0).await;
    assert_eq!((check.state(), results.sha("main")), ("success", theirs.clone()));

    installation.grant("contents", "write");
    nightly.wait(Duration::from_mins(10)).await;
    let pushed = files(&results, "main");
    let tonight = format!("daily/2026-03-02-{}/results.json", &check.head_sha[..9]);
    for name in [&tonight, "daily/2025-12-01-old/results.json", "tracking/tracking.json"] {
        assert!(pushed.iter().any(|it| it == name), "{name} in {pushed:?}");
    }
    assert_eq!((results.sha("main~1"), files(&results, "gh-pages").len()), (theirs, 3));

    let tip = results.sha("main");
    let forget = "UPDATE work_items SET due_at = 0, state = NULL WHERE work_key LIKE '%/history'";
    nightly.server.database().execute(forget).await;
    nightly.settle().await;
    assert_eq!(results.sha("main"), tip, "a repeated pass has nothing to push");
    nightly.night(100.0).await;
    assert_eq!(results.sha("main~1"), tip);
}

#[tokio::test]
async fn a_link_in_the_results_repository_leads_nowhere() {
    let nightly = Nightly::new(&SETTINGS).await;
    let outside = tempfile::tempdir().unwrap();
    let results = nightly.github.create_repo("acme/results");
    let theirs =
        results.push("main", Commit::new().symlink("daily", outside.path().to_str().unwrap()));
    results.install().grant("contents", "write");
    let nightly = nightly.seasoned().await;
    assert!(nightly.night(100.0).await.is_green());
    assert_eq!((outside.path().read_dir().unwrap().count(), results.sha("main")), (0, theirs));

    let without_link = results.push("main", Commit::new().delete("daily"));
    nightly.wait(Duration::from_mins(10)).await;
    assert_eq!(results.sha("main~1"), without_link, "only the link stood in the way");
}

#[test]
fn the_setting_names_another_repository_of_the_same_owner() {
    for (value, refusal) in [
        ("a/b:perf=a/c, a/b:size=a/d", None),
        ("a/b=a/c", Some("OWNER/REPO:CHECK")),
        ("a/b:perf=A/B", Some("another repository")),
        ("a/b:perf=z/c", Some("same owner")),
        ("a/b:perf=a/c a/b:size=a/c", Some("of its own")),
    ] {
        let error = Settings::new(RawSettings::default().with("results_repositories", value)).err();
        match (error.map(|error| error.to_string()), refusal) {
            (Some(error), Some(words)) => assert!(error.contains(words), "{error}"),
            (error, words) => assert_eq!(error.as_deref(), words),
        }
    }
}

#[tokio::test]
async fn an_archived_results_repository_is_left_alone_until_it_is_unarchived() {
    let nightly = Nightly::new(&SETTINGS).await;
    let results = nightly.github.create_repo("acme/results");
    results.install().grant("contents", "write");
    results.set_archived(true);
    let nightly = nightly.seasoned().await;
    assert!(nightly.night(100.0).await.is_green());
    assert!(!nightly.server.data_dir().join("results").exists(), "nothing is checked out");

    results.set_archived(false);
    nightly.wait(Duration::from_mins(10)).await;
    assert!(files(&results, "main").contains(&"tracking/tracking.json".into()));
}
