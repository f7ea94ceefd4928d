//! Whether the default branch is healthy.

use std::time::Duration;

use proofgate::internals::{
    history::SuiteResults,
    model::{Branch, JobId, RepoId},
    store::SuiteKey,
};
use serde_json::json;

use super::{
    HOME, Visitor, build, pipeline_world, push, searched_world, tests, visitor::column, world,
};

#[tokio::test]
async fn a_branch_that_does_not_build_is_not_shown_green() {
    let world = pipeline_world().await;
    let mut visitor = Visitor::new(&world);
    push(&world, build("true")).await;
    assert_eq!(visitor.json(HOME).await["health"], "healthy");
    assert!(visitor.html(HOME).await.contains(&format!("tile good\" href=\"{HOME}/tests")));

    let broken = push(&world, build("exit 1")).await;
    let tip = push(&world, build("exit 2")).await;
    assert!(visitor.html(&format!("{HOME}/tests")).await.contains("without a complete run"));
    let page = visitor.json(&format!("{HOME}/checks")).await;
    assert_eq!(page["health"], "failing");
    assert_eq!(column(&page["checks"], "status"), ["failed", "not run"]);
    assert_eq!(column(&page["checks"], "commit"), [&tip, &tip]);
    let since = &page["checks"][0]["since"];
    assert_eq!((&since["commit"], &since["exact"]), (&json!(broken), &json!(true)));
    let overview = visitor.html(HOME).await;
    assert!(overview.contains("<span>Failing tests</span><b>?</b>"));
    assert!(!overview.contains("No test is failing"));
    world.wait(Duration::from_mins(10)).await;
    assert!(world.repo.check(&tip, "proofgate dashboard").title.contains("2 red checks"));

    world.repo.push("main", build("true"));
    world.settle().await;
    assert_eq!(visitor.json(HOME).await["health"], "failing");
    world.run_jobs().await;
    assert_eq!(visitor.json(HOME).await["health"], "healthy");
}

#[tokio::test]
async fn history_follows_the_commits_whichever_run_ends_first() {
    let world = searched_world(2).await;
    push(&world, tests(&["a", "b", "c"], &[])).await;
    for failing in [["a"], ["b"]] {
        world.repo.push("main", tests(&["c"], &failing));
        world.settle().await;
    }
    let tip = world.repo.sha("main");
    for run in world.repo.live_runs().iter().rev() {
        run.execute();
        world.wait(Duration::from_secs(1)).await;
    }
    let mut visitor = Visitor::new(&world);
    let page = visitor.json(&format!("{HOME}/tests")).await;
    assert_eq!(column(&page["tests"], "name"), ["b", "a"]);
    assert_eq!(column(&page["tests"], "state"), ["failing", "no_longer_failing"]);
    assert_eq!(page["checks"][0]["run"]["commit"], tip);
    // No search starts from the later commit and goes backwards.
    let searches = world.server.engine.store.recent_bisections(RepoId(world.repo.id as i64)).await;
    let searches = searches.unwrap();
    assert!(searches.len() == 2 && searches.iter().all(|it| it.order.good.as_str() != tip));
}

#[tokio::test]
async fn a_failure_that_is_older_than_the_kept_runs_blames_no_commit() {
    let world = world().await;
    let branch = &Branch::new("main");
    let suite = SuiteKey { repo: RepoId(world.repo.id as i64), branch, cell: "unit" };
    for run in 0..60 {
        world.clock.advance(Duration::from_secs(1));
        let failing = (run > 2).then(|| "old".to_owned()).into_iter().collect();
        let results = SuiteResults { failing, ..SuiteResults::default() };
        let commit = format!("{run:040}").parse().unwrap();
        let mut tx = world.server.engine.store.begin().await.unwrap();
        tx.save_test_record(suite, &JobId::new(run.to_string()), &commit, &results).await.unwrap();
        tx.commit().await.unwrap();
    }
    let mut visitor = Visitor::new(&world);
    assert_eq!(visitor.json(HOME).await["tests"][0]["onset"], "before_history");
    let page = visitor.html(&format!("{HOME}/tests")).await;
    assert!(page.contains("in every kept run") && !page.contains("since"));
}

#[tokio::test]
async fn a_searchs_jobs_link_to_it_and_its_culprit_is_the_start_of_the_failure() {
    let world = searched_world(1).await;
    let good = push(&world, tests(&["a", "b"], &[])).await;
    let culprit = world.repo.commit(&good, tests(&["a"], &["b"]));
    let tip = world.repo.commit(&culprit, tests(&["a", "c"], &["b"]));
    world.repo.force_push("main", &tip);
    world.settle().await;
    world.repo.live_runs()[0].execute();
    world.settle().await;
    let mut visitor = Visitor::new(&world);
    let probe = &visitor.json(&format!("{HOME}/queue")).await["jobs"][0];
    assert_eq!(probe["occasion"], "search for a culprit");
    assert_eq!(probe["name"], "unit");

    world.run_jobs().await;
    let onset = &visitor.json(HOME).await["tests"][0]["onset"]["culprit"];
    assert_eq!(onset["commit"], culprit);
    assert_eq!(
        probe["occasion_url"],
        format!("{HOME}/searches/{}", onset["search"].as_str().unwrap())
    );
    assert!(visitor.html(HOME).await.contains("broken by"));
    let search = visitor.html(probe["occasion_url"].as_str().unwrap()).await;
    let first_job = search.split_once(r#"">Job 1<"#).unwrap().0.rsplit_once('"').unwrap().1;
    assert_eq!(column(&visitor.json(first_job).await["jobs"], "id"), [&probe["id"]]);
}

#[tokio::test]
async fn a_flake_that_failed_last_is_a_flake_and_each_run_opens() {
    let world = world().await;
    let mut commits = Vec::new();
    for failing in [&["flaky"][..], &[], &["flaky"], &[], &["flaky"]] {
        commits.push(push(&world, tests(&["a"], failing)).await);
    }
    let mut visitor = Visitor::new(&world);
    let runs = format!("{HOME}/tests/runs?check=unit&name=flaky");
    let page = visitor.json(&runs).await;
    assert_eq!(page["test"]["state"], "flaky");
    assert_eq!(column(&page["runs"], "commit"), commits.iter().rev().collect::<Vec<_>>());
    assert!(page["runs"][0]["output"].as_str().unwrap().contains("output of flaky"));

    let oldest =
        visitor.json(&format!("{runs}&run={}", page["runs"][4]["job"].as_str().unwrap())).await;
    assert!(oldest["runs"][4]["output"].as_str().unwrap().contains("output of flaky"));
    assert_eq!(visitor.status(&format!("{runs}x")).await, 404);
}

#[tokio::test]
async fn every_run_of_an_old_failure_has_its_output() {
    let world = world().await;
    for passing in ["a", "b", "c"] {
        push(&world, tests(&[passing], &["old"])).await;
    }
    let mut visitor = Visitor::new(&world);
    let runs = format!("{HOME}/tests/runs?check=unit&name=old");
    let page = visitor.json(&runs).await;
    assert_eq!(page["runs"].as_array().unwrap().len(), 3);
    for (index, job) in column(&page["runs"], "job").into_iter().enumerate() {
        let opened = visitor.json(&format!("{runs}&run={}", job.as_str().unwrap())).await;
        assert!(opened["runs"][index]["output"].as_str().unwrap().contains("output of old"));
    }
}

#[tokio::test]
async fn a_push_that_is_seen_late_is_not_taken_for_the_tip() {
    let world = world().await;
    push(&world, tests(&["a"], &[])).await;
    world.repo.push("main", tests(&[], &["a"]));
    let late = world.github.take_deliveries();
    let tip = push(&world, tests(&["a", "b"], &[])).await;
    world.clock.advance(Duration::from_secs(1));
    for delivery in late {
        world.github.deliver(&delivery, &world.server.webhook_url()).await;
    }
    world.run_jobs().await;
    let page = Visitor::new(&world).json(HOME).await;
    assert_eq!(column(&page["checks"], "commit"), [&tip]);
    assert_eq!((&page["health"], &page["tests"]), (&json!("healthy"), &json!([])));
}
