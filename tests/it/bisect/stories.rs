//! Searches on the server, whose jobs the real `exec` does.

use itertools::Itertools as _;
use serde_json::Value;

use super::{FILES, POLICY};
use crate::{
    dashboard::{
        SIGN_IN,
        visitor::{Visitor, text},
    },
    fake::{Artifact, Commit, Fault, Pr},
    history::slack::Slack,
    support::MINUTE,
    world::{World, shown, steady},
};

const HOME: &str = "/repos/acme/compiler";

fn write(path: &str) -> Commit {
    Commit::new().write(path, "")
}

async fn world(policy: &str, settings: &[(&str, &str)]) -> World {
    let files = FILES.iter().fold(Commit::new(), |all, (path, text)| all.write(path, text));
    let workflow =
        "on: { workflow_dispatch: { inputs: { head: {} } } }\njobs: { a: { runs-on: a } }";
    let files = files.write(".github/workflows/team.yml", workflow);

    let world = World::with(policy, files, &[&SIGN_IN, settings].concat()).await;
    world.repo.push("main", write("src/first"));
    world
}

/// One push of four commits, of which the second is this pull request's. Returns it and its commit.
async fn land(world: &World, change: Commit) -> (Pr, String) {
    world.clock.advance(MINUTE);
    let before = world.repo.sha("main");
    let first = world.repo.commit(&before, write(&format!("src/{before}")));
    let culprit = world.repo.commit(&first, change);
    let pr = world.repo.open_pr_at(format!("work-{before}").as_str(), &culprit);
    pr.close_as_merged(&culprit);
    let third = world.repo.commit(&culprit, write(&format!("src/{first}")));
    world.repo.force_push("main", &world.repo.commit(&third, write(&format!("src/{third}"))));
    world.settle().await;
    (pr, culprit)
}

fn blames(pr: &Pr) -> Vec<String> {
    let bodies = pr.app_comments().into_iter().map(|comment| comment.body);
    bodies.filter(|body| body.starts_with("<!-- proofgate:bisect")).collect()
}

async fn searches(world: &World) -> Vec<Value> {
    let page = Visitor::new(world).json(&format!("{HOME}/searches")).await;
    page["searches"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_new_failure_on_main_is_traced_and_told_everywhere_once() {
    let (slack, url) = Slack::start().await;
    let world = world(POLICY, &[("slack_webhook_url", &url)]).await;
    world.run_jobs().await;
    let (pr, culprit) = land(&world, write("src/fail/a")).await;
    world.github.fault_once("POST", "/comments", Fault::FailAfter(502));
    world.run_jobs().await;
    for _ in 0..3 {
        world.wait(MINUTE).await;
    }
    let told =
        [blames(&pr), vec![shown(&world.repo.check(&culprit, "unit [bisect]"))], slack.take()];
    assert_eq!(told.each_ref().map(Vec::len), [1; 3]);
    insta::assert_snapshot!(steady(&told.concat().join("\n\n")));

    // A probe leaves no check run, and no mark in the history.
    assert!(world.repo.checks(&world.repo.sha("main~3")).is_empty());
    let tests = Visitor::new(&world).json(&format!("{HOME}/tests")).await;
    assert_eq!(tests["tests"][0]["marks"].as_array().unwrap().len(), 2);
    let id = searches(&world).await[0]["id"].as_str().unwrap().to_owned();
    let page = Visitor::new(&world).html(&format!("{HOME}/searches/{id}")).await;
    assert!(page.contains(&format!("/pull/{}", pr.number)) && page.contains("Confidence: 99."));

    let other = world.open("other", &["src/other"]).await;
    world.run_jobs().await;
    let since = format!("failing on main since #{}", pr.number);
    assert!(other.check("unit").title.ends_with(&since), "{}", other.check("unit").title);

    // Mended and broken again, it is no longer that pull request's doing.
    for change in [Commit::new().delete("src/fail/a"), write("src/fail/a")] {
        world.clock.advance(MINUTE);
        world.repo.push("main", change);
        world.run_jobs().await;
    }
    other.push(write("src/more"));
    world.run_jobs().await;
    let newest = &world.repo.sha("main")[..9];
    assert!(other.check("unit").title.ends_with(&format!("since {newest}")));
}

#[tokio::test]
async fn a_range_tells_no_pull_request_and_a_submodules_move_is_shown() {
    let world = world(&POLICY.replace("bisect: true", "bisect: { max-jobs: 4 }"), &[]).await;
    world.run_jobs().await;
    let (pr, _) = land(&world, write("src/fail/a").write("src/broken", "")).await;
    world.repo.live_runs()[0].cancel();
    world.repo.push("main", Commit::new().delete("src/broken"));
    world.run_jobs().await;
    assert_eq!(searches(&world).await[0]["verdict"], "range");
    assert!(blames(&pr).is_empty());

    let run =
        "git ls-tree HEAD src/lib | grep -q 2222 && mkdir src/fail && touch src/fail/b; sh unit.sh";
    let world = self::world(&POLICY.replace("run: sh unit.sh", &format!("run: {run}")), &[]).await;
    let at = |digit: &str| Commit::new().submodule("src/lib", "../lib", &digit.repeat(40));
    world.repo.push("main", at("1"));
    world.run_jobs().await;
    let (pr, _) = land(&world, at("2")).await;
    world.run_jobs().await;
    let moved = format!("`src/lib` over `{}..{}`", "1".repeat(40), "2".repeat(40));
    assert!(blames(&pr)[0].contains(&moved), "{:?}", blames(&pr));
}

#[tokio::test]
async fn a_teams_own_workflow_is_searched_and_its_cells_share_the_search() {
    let policy = "
version: 1
checks:
  unit:
    on: { push: { branches: [main] } }
    matrix: { os: [a, b] }
    bisect: true
    workflow: { file: team.yml, inputs: { head: '${{ head.sha }}' } }
    tests: { reports: ['**/junit.xml'] }
";
    let world = world(policy, &[]).await;
    let run_all = async |bad: &[String]| {
        world.settle().await;
        while let Some(run) = world.repo.live_runs().pop() {
            let (inner, conclusion) = if bad.contains(&run.inputs["head"]) {
                ("<failure/>", "failure")
            } else {
                ("", "success")
            };
            let report = format!("<testsuite><testcase name=\"a\">{inner}</testcase></testsuite>");
            run.finish(conclusion, vec![Artifact::new("tests").file("junit.xml", report)]);
            world.settle().await;
        }
    };
    run_all(&[]).await;
    let (pr, culprit) = land(&world, write("src/bad")).await;
    run_all(&["main", "main~1", "main~2"].map(|name| world.repo.sha(name))).await;
    let found = searches(&world).await;
    assert_eq!((found.len(), &found[0]["culprits"][0]), (1, &Value::from(culprit)));
    assert!(!blames(&pr)[0].contains("proofgate bisect"));
}

#[tokio::test]
async fn a_writer_starts_and_stops_a_search_whose_jobs_give_way_to_all_others() {
    let world = world(POLICY, &[]).await;
    world.repo.push("main", write("src/second"));
    world.run_jobs().await;
    let path = format!("{HOME}/bisect");
    let good = world.repo.sha("main~1");
    let form = [("check", "unit"), ("good", &good), ("names", "a\r\nb\r\n")];
    assert_eq!(Visitor::signed_in(&world, "reader").await.submit(&path, &form).await.status, 403);
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let backwards =
        writer.submit(&path, &[("check", "unit"), ("good", "main"), ("names", "<a>")]).await;
    assert!(
        text(&backwards).contains("must come before") && text(&backwards).contains("&#60;a&#62;")
    );

    world.open("first", &["src/a"]).await;
    let search = writer.submit(&path, &form).await.headers["location"].clone();
    world.wait(MINUTE * 60).await;
    world.open("second", &["src/b"]).await;
    let mut events = Vec::new();
    for _ in 0..2 {
        world.repo.live_runs()[0].execute();
        world.settle().await;
        events
            .push(world.repo.live_runs().iter().map(|run| run.job()["event"].to_string()).join(""));
    }
    assert_eq!(events, ["\"pull_request\"", "\"manual\""]);

    let stop = format!("{search}/stop");
    assert_eq!(Visitor::signed_in(&world, "reader").await.submit(&stop, &[]).await.status, 403);
    assert_eq!(writer.submit(&stop, &[]).await.status, 303);
    world.wait(MINUTE).await;
    assert!(world.repo.live_runs().is_empty());
    assert!(writer.html(&search).await.contains("It was stopped by writer."));
    assert_eq!(searches(&world).await[0]["verdict"], "unknown");
}
