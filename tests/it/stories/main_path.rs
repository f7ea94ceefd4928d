//! From a pull request's webhook to a required check and a comment.

use insta::assert_snapshot;

use crate::{
    fake::{Artifact, Commit, NewPr, send},
    world::{POLICY, World, report, shown, states, steady},
};

const LINT: &str = "
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  lint:
    paths: ['src/**']
    runner: hosted
    run: '! grep -rn forbidden src'
";

#[tokio::test]
async fn a_check_in_scope_runs_and_passes_without_a_comment() {
    let world = World::new(LINT).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    assert_eq!(states(&pr.checks()), ["lint: queued", "proofgate: in_progress"]);
    assert_eq!(world.repo.runs()[0].inputs["runs-on"], r#"["ubuntu-latest"]"#);
    assert_eq!(world.repo.runs()[0].branch, "main");
    assert_snapshot!(shown(&pr.check("lint")));

    world.run_jobs().await;
    assert_eq!(states(&pr.checks()), ["lint: success", "proofgate: success"]);
    assert_eq!(world.repo.all_checks(&pr.head()).len(), 2);
    assert_eq!(report(&pr), None);
}

#[tokio::test]
async fn a_check_out_of_scope_is_skipped_with_the_evidence() {
    let world = World::new(LINT).await;
    let pr = world.open("typo", &["docs/a.md"]).await;
    assert_eq!(states(&pr.checks()), ["lint: skipped", "proofgate: success"]);
    assert!(world.repo.runs().is_empty());
    assert_snapshot!(format!("{}\n{}", shown(&pr.check("lint")), shown(&pr.check("proofgate"))));
}

#[tokio::test]
async fn a_failure_gets_one_comment_which_the_fix_edits_in_place() {
    let world = World::new(LINT).await;
    let pr = world.open("forbidden", &["src/a.c"]).await;
    world.run_jobs().await;
    assert_eq!(states(&pr.checks()), ["lint: failure", "proofgate: failure"]);
    assert_snapshot!(steady(&report(&pr).unwrap()));

    pr.push(Commit::new().write("src/a.c", "allowed"));
    world.run_jobs().await;
    assert_eq!(pr.check("proofgate").state(), "success");
    assert_eq!(pr.app_comments().len(), 1);
    assert_snapshot!(steady(&report(&pr).unwrap()));
}

#[tokio::test]
async fn an_invalid_policy_shows_its_line_its_cause_and_a_hint() {
    let world = World::new(&LINT.replace("paths:", "pahts:")).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    assert_eq!(states(&pr.checks()), ["proofgate: action_required"]);
    assert_snapshot!(shown(&pr.check("proofgate")));
}

#[tokio::test]
async fn a_successful_run_without_a_result_is_unknown() {
    let world = World::new(LINT).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    world.repo.runs()[0].finish("success", Vec::new());
    world.wait_out_late_artifacts().await;
    assert_eq!(states(&pr.checks()), ["lint: failure", "proofgate: failure"]);
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
    assert_snapshot!(shown(&pr.check("lint")));
}

#[tokio::test]
async fn a_cut_result_is_unknown_and_names_the_side_and_the_phase() {
    let policy = LINT.replace("'! grep -rn forbidden src'", "echo linking; kill -9 $PPID");
    let world = World::new(&policy).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    world.run_jobs().await;
    let lint = pr.check("lint");
    assert_eq!(lint.state(), "failure");
    for told in ["Unknown", "the commit's run", "/actions/runs/"] {
        assert!(lint.summary.contains(told), "{told} is not in:\n{}", lint.summary);
    }
}

#[tokio::test]
async fn another_jobs_result_proves_nothing() {
    let world = World::new(LINT).await;
    world.open("good", &["src/a.c"]).await;
    let bad = world.open("forbidden", &["src/b.c"]).await;
    let runs = world.repo.runs();
    let (_, passed) = runs[0].run_exec(&[]);
    runs[1].finish("success", vec![Artifact { name: runs[1].artifact_name(), ..passed.unwrap() }]);
    world.settle().await;
    assert_eq!(bad.check("proofgate").title, "Required checks: 1 unknown");
}

#[tokio::test]
async fn a_forks_code_is_not_dispatched() {
    let world = World::new(LINT).await;
    let pr =
        world.repo.open_pr(NewPr::from("tidy").fork("visitor"), Commit::new().write("src/a.c", ""));
    world.settle().await;
    assert_eq!(states(&pr.checks()), ["lint: action_required", "proofgate: action_required"]);
    assert!(world.repo.runs().is_empty());
    assert_snapshot!(steady(&report(&pr).unwrap()));
}

#[tokio::test]
async fn a_push_gets_check_runs_of_its_own() {
    let world =
        World::new(&format!("{LINT}on: {{ pull_request: {{}}, push: {{ branches: [main] }} }}\n"))
            .await;
    let elsewhere = world.repo.push("topic", Commit::new().write("src/b.c", ""));
    let pushed = world.repo.push("main", Commit::new().write("src/a.c", ""));
    world.run_jobs().await;
    assert_eq!(
        states(&world.repo.checks(&pushed)),
        ["lint [push]: success", "proofgate [push]: success"]
    );
    assert!(world.repo.checks(&elsewhere).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_signature_is_refused_and_stores_nothing() {
    let world = World::new(LINT).await;
    let pr = world.repo.open_pr("tidy", Commit::new().write("src/a.c", ""));
    for delivery in world.github.take_deliveries() {
        let headers = delivery.headers("another secret");
        let unsigned: Vec<_> = headers
            .iter()
            .filter(|(name, _)| !name.to_lowercase().contains("signature"))
            .cloned()
            .collect();
        for headers in [headers, unsigned] {
            let answer = send("POST", &world.server.webhook_url(), &headers, &delivery.body());
            assert_eq!(answer.unwrap().status, 401);
        }
    }
    assert_eq!(world.server.engine.store.unread_deliveries(1).await.unwrap(), []);
    world.settle().await;
    assert!(pr.checks().is_empty());
}

#[tokio::test]
async fn the_policy_comes_from_the_target() {
    let world = World::new(LINT).await;
    let lenient = LINT.replace("src/**", "nothing/**");
    let pr = world
        .repo
        .open_pr("sneak", Commit::new().write(POLICY, lenient).write("src/a.c", "forbidden"));
    world.run_jobs().await;
    assert_eq!(
        states(&pr.checks()),
        ["lint: failure", "proofgate policy: success", "proofgate: failure"]
    );
}

#[tokio::test]
async fn a_deleted_comment_comes_back_when_there_is_something_to_say() {
    let world = World::new(LINT).await;
    let pr = world.open("forbidden", &["src/a.c"]).await;
    world.run_jobs().await;
    pr.delete_comment(&pr.app_comments()[0]);
    let head = pr.push(Commit::new().write("src/b.c", ""));
    world.settle().await;
    assert_eq!(report(&pr), None);
    world.run_jobs().await;
    assert!(report(&pr).unwrap().contains(&head[..9]));
}
