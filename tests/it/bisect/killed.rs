//! The real binary, from a nightly's step to the comment, with a crash on the way.

use proofgate::internals::Clock;
use serde_json::json;
use tempfile::TempDir;

use super::{FILES, POLICY, TEN_PERCENT};
use crate::{
    fake::{Commit, GitHub},
    support::{proofgate, run, write},
    world::{Binary, Database, installed_repo},
};

#[tokio::test]
async fn a_nightly_step_among_30_commits_ends_in_one_comment_though_the_server_is_killed() {
    let (github, data) = (GitHub::start(Clock::System), TempDir::new().unwrap());
    let files = FILES.iter().fold(Commit::new(), |all, (path, text)| all.write(path, text));
    let policy = POLICY.replace("on: { pull_request: {}, push: { branches: [main] } }", "");
    let repo = installed_repo(&github, &policy, files);
    let good = repo.sha("main");
    let mut pulls = Vec::new();
    for number in 1..=30 {
        let cost = if number == 19 { TEN_PERCENT } else { "" };
        let commit = repo.push("main", Commit::new().write(format!("src/cost/{number}"), cost));
        let pull = repo.open_pr_at(format!("work-{number}").as_str(), &commit);
        pull.close_as_merged(&commit);
        pulls.push(pull);
    }

    let database = Database::of(data.path());
    let mut server = Binary::start(&github, data.path(), &[]);
    while database.count("work_items WHERE state LIKE '%\"speed\":\"20%'").await == 0 {
        server.until(&github, || Some(())).await;
    }
    server.kill();
    import_quiet_nights(&good, &data, &database, &repo.name());
    // The server seems to have been down for a century, so the nightly is due.
    let rewind = "UPDATE work_items SET due_at = 0, state = replace(state, '\"speed\":\"20', '\"speed\":\"19')
                  WHERE work_key LIKE '%/sweep'";
    database.execute(rewind).await;

    let is_told = || (!pulls[18].app_comments().is_empty()).then_some(());
    let mut server = Binary::start(&github, data.path(), &[]);
    // The nightly and its confirmation, both ends, and two commits between them.
    let run_six = || {
        let live = repo.live_runs();
        if repo.runs().len() > 6 {
            return Some(());
        }
        live.iter().for_each(|run| drop(run.execute_with(&[("PROOFGATE_MACHINE", "box")])));
        None
    };
    server.until(&github, run_six).await;
    server.kill();
    assert_eq!(is_told(), None);

    let server = Binary::start(&github, data.path(), &[]);
    let run_all = || {
        for run in repo.live_runs() {
            run.execute_with(&[("PROOFGATE_MACHINE", "box")]);
        }
        is_told()
    };
    server.until(&github, run_all).await;
    let comments: Vec<_> = pulls.iter().flat_map(|pull| pull.app_comments()).collect();
    assert_eq!(comments.len(), 1);
    assert!(comments[0].body.contains("slowed `sort`") && comments[0].body.contains("+10.0%"));
    assert!(repo.runs().len() <= 12, "{:?}", repo.runs().len());
}

fn import_quiet_nights(commit: &str, data: &TempDir, database: &Database, repo: &str) {
    let folder = TempDir::new().unwrap();
    for day in 10..16 {
        let results =
            json!([{ "name": "sort", "unit": "ms", "value": 100.0 + f64::from(day % 3) / 7.0 }]);
        let meta = json!({ "date": format!("2025-01-{day}"), "commit": commit, "runner": "box" });
        let files = [("results.json", &*results.to_string()), ("meta.json", &meta.to_string())];
        write(&folder.path().join(format!("daily/2025-01-{day}")), &files);
    }
    let mut import = proofgate();
    import.env("PROOFGATE_DATA_DIR", data.path()).env("PROOFGATE_DATABASE_URL", &database.url);
    import
        .args(["history", "import"])
        .arg(folder.path())
        .args(["--repo", repo, "--check", "speed"]);
    run(&mut import).succeeded();
}
