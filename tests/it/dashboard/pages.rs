//! What the pages say.

use serde_json::json;

use super::{
    HOME, MARKUP, Visitor, every_page, history, judged, push, query, tests,
    visitor::{column, text},
    world,
};

#[tokio::test]
async fn names_stay_text_under_a_policy_that_allows_nothing_inline() {
    let world = world().await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    for path in every_page(&world).await {
        let searched = format!(
            "{path}{}{}",
            if path.contains('?') { '&' } else { '?' },
            query(MARKUP, MARKUP)
        );
        let answer = writer.get(&searched).await;
        let page = text(&answer);
        let policy = &answer.headers["content-security-policy"];
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        assert_eq!(answer.headers["cache-control"], "no-store");
        assert!(page.contains("&#60;img src=x&#62;"), "{path}");
        for forbidden in ["<img src=x", "<style", " style=", "<script>", "href=\"b\""] {
            assert!(!page.contains(forbidden), "{path} has {forbidden}");
        }
    }
}

#[tokio::test]
async fn every_page_is_there_as_json_by_header_or_by_parameter() {
    let world = world().await;
    let mut visitor = Visitor::new(&world);
    for path in every_page(&world).await {
        let separator = if path.contains('?') { '&' } else { '?' };
        let answer = visitor.get(&format!("{path}{separator}format=json")).await;
        assert_eq!((answer.status, &*answer.headers["content-type"]), (200, "application/json"));
        assert_eq!(answer.json(), visitor.json(&path).await);
    }
    assert_eq!(visitor.json("/nonesuch").await["error"], "Not found");
}

#[tokio::test]
async fn a_new_repository_says_what_to_do_and_claims_nothing() {
    let world = world().await;
    let mut visitor = Visitor::new(&world);
    for (page, advice) in [
        ("", "proofgate init"),
        ("/tracks", "No benchmark history yet"),
        ("/tests", "No test history yet"),
        ("/queue", "No job is waiting"),
        ("/jobs", "No job yet"),
    ] {
        assert!(visitor.html(&format!("{HOME}{page}")).await.contains(advice), "{page}");
    }
    history(&world, "sort", 3).await;
    let page = visitor.html(HOME).await;
    assert!(page.contains("Too little history to judge") && !page.contains("No open regression"));
}

#[tokio::test]
async fn the_overview_has_regressions_movers_tests_queues_and_savings() {
    let world = world().await;
    history(&world, "sort", 16).await;
    push(&world, tests(&["a"], &["b"])).await;
    for (branch, path) in [("one", "src/a.c"), ("two", "src/b.c"), ("three", "docs/a.md")] {
        world.open(branch, &[path]).await;
    }
    world.repo.live_runs()[0].start();
    world.settle().await;
    let page = Visitor::new(&world).json(HOME).await;
    assert_eq!(column(&page["open_regressions"], "series"), ["sort|total"]);
    let commits = format!("/acme/compiler/compare/{}...{}", "11".repeat(20), "12".repeat(20));
    assert_eq!(page["open_regressions"][0]["commits_url"], world.github.url() + &commits);
    assert_eq!(column(&page["top_movers"], "name"), ["sort|total"]);
    assert_eq!(column(&page["tests"], "name"), ["b"]);
    let gpu =
        json!({ "runner": "gpu", "max_parallel": 1, "running": 1, "waiting": 1, "starting": 0 });
    assert_eq!(page["runners"], json!([gpu]));
    assert_eq!(
        page["jobs"],
        json!({ "spared": 1, "started": 3, "reused": 0, "spared_seconds": 0, "reused_seconds": 0 })
    );
}

#[tokio::test]
async fn the_details_link_follows_a_job_from_its_line_to_its_verdict() {
    let world = world().await;
    world.open("first", &["src/a.c"]).await;
    world.clock.advance(std::time::Duration::from_secs(1));
    let pr = world.repo.open_pr("second", tests(&["a"], &["b"]));
    world.settle().await;
    let link = pr.check("unit").details_url.replace(&world.server.url, "");
    let mut visitor = Visitor::new(&world);
    assert!(visitor.html(&link).await.contains("In line for gpu"));
    let queue = visitor.json(&format!("{HOME}/queue")).await;
    assert_eq!(column(&queue["jobs"], "place"), [&json!(null), &json!(1)]);

    world.repo.live_runs()[0].execute();
    world.settle().await;
    world.repo.live_runs()[0].start();
    world.settle().await;
    assert!(visitor.html(&link).await.contains("Running on gpu"));

    world.run_jobs().await;
    let page = visitor.html(&link).await;
    for part in ["1 new failure", "output of b", "proofgate run --base", "/actions/runs/"] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(visitor.json(&link).await["outcome"]["verdict"], "fail");
}

#[tokio::test]
async fn a_job_that_was_stopped_says_why() {
    let world = world().await;
    let pr = world.open("slow", &["src/a.c"]).await;
    let link = pr.check("unit").details_url.replace(&world.server.url, "");
    world.wait(std::time::Duration::from_hours(13)).await;
    let page = Visitor::new(&world).html(&link).await;
    assert!(page.contains("Timed out waiting for gpu") && page.contains("<code>/retest</code>"));
}

#[tokio::test]
async fn the_full_report_has_what_github_cut_in_pages_that_sort_and_search() {
    let world = world().await;
    let names: Vec<String> =
        (0..2500).map(|n| format!("suite/with/a/long/name/case-{n:04}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let link = judged(&world, tests(&["a"], &names)).await;

    assert!(world.repo.check_history().iter().all(|check| !check.summary.contains("case-2499")));

    let mut visitor = Visitor::new(&world);
    for (parameters, range, shown, hidden) in [
        ("", "1–100 of 2,501", "case-0099", "case-0100"),
        ("page=999", "2,501–2,501 of 2,501", "<code>b</code>", "case-"),
        ("sort=-test", "1–100 of 2,501", "case-2499", "case-2399"),
        ("q=CASE-249+suite", "1–10 of 10", "case-2490", "case-2489"),
        ("status=missing", "1–1 of 1", "<code>b</code>", "case-"),
    ] {
        let page = visitor.html(&format!("{link}?{parameters}")).await;
        assert!(page.contains(range) && page.contains(shown), "{parameters}");
        assert!(!page.contains(hidden), "{parameters}");
    }
    let refusal = visitor.json(&format!("{HOME}/jobs?sort=colour")).await;
    assert_eq!(
        refusal["message"],
        "This table sorts by check, status, for, runner, waited, time, queued."
    );
}

#[tokio::test]
async fn test_history_tells_failing_from_flaky_from_mended() {
    let world = world().await;
    let mut commits = Vec::new();
    for failing in [&["flaky", "mended"][..], &[], &["flaky", "broken"], &["broken"]] {
        commits.push(push(&world, tests(&["a"], failing)).await);
    }
    let page = Visitor::new(&world).json(&format!("{HOME}/tests")).await;
    assert_eq!(column(&page["tests"], "name"), ["broken", "flaky", "mended"]);
    assert_eq!(column(&page["tests"], "state"), ["failing", "flaky", "no_longer_failing"]);
    assert_eq!(page["tests"][0]["run"]["commit"], commits[2]);
    assert_eq!(page["tests"][1]["marks"], json!(["failed", "clear", "failed", "clear"]));
}

#[tokio::test]
async fn an_address_that_names_nothing_is_not_found() {
    let world = world().await;
    let track = history(&world, "sort", 2).await;
    let job = judged(&world, tests(&["a"], &[])).await;
    for path in [
        format!("{HOME}/jobs/0"),
        format!("{HOME}/jobs/%00"),
        format!("{HOME}/jobs/%ff"),
        format!("{job}?part=1"),
        format!("{HOME}/tracks/0"),
        format!("{track}/series?name=other"),
        format!("{track}/phases"),
        "/repos/acme/com%2Fpiler".into(),
    ] {
        assert_eq!(Visitor::new(&world).status(&path).await, 404, "{path}");
    }
}

#[tokio::test]
async fn a_measured_point_leads_to_its_history() {
    let world = world().await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    writer.submit(&format!("{HOME}/run"), &[("check", "speed")]).await;
    world.run_jobs().await;
    let url = |list: &serde_json::Value| list[0]["url"].as_str().unwrap().to_owned();
    let job = url(&writer.json(&format!("{HOME}/jobs")).await["jobs"]);
    let track = url(&writer.json(&format!("{HOME}/tracks")).await["tracks"]);
    let page = writer.html(&job).await;
    for part in ["Too little history", "10.00 ms", &track] {
        assert!(page.contains(part), "{part}");
    }
}
