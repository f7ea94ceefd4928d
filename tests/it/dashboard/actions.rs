//! The forms for writers.

use serde_json::json;

use super::{
    HOME, Visitor, history,
    visitor::{column, text},
    world,
};

#[tokio::test]
async fn every_action_needs_write_access_and_the_sessions_own_token() {
    let world = world().await;
    let track = history(&world, "sort", 16).await;
    world.repo.tag("v1", "main");
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let mut reader = Visitor::signed_in(&world, "reader").await;
    let mut demoted = Visitor::signed_in(&world, "admin").await;
    assert!(demoted.html(&format!("{HOME}/run")).await.contains("Sweep releases"));
    world.repo.grant("admin", "triage");
    let foreign_token = reader.csrf_token().await;
    let form =
        [("check", "speed"), ("tags", "v*"), ("point", "13"), ("all", "on"), ("reason", "x")];
    let runs = ["run", "sweep"].map(|action| (format!("{HOME}/{action}"), ""));
    let decisions = ["accept", "exclude", "include"].map(|it| (format!("{track}/decisions"), it));

    let before = writer.json(&track).await;
    for (path, decision) in runs.iter().chain(&decisions) {
        let form = [&form[..], &[("decision", decision)]].concat();
        let forged = [&form[..], &[("csrf_token", &foreign_token)]].concat();
        let refusals = [
            Visitor::new(&world).post(path, &forged).await,
            reader.submit(path, &form).await,
            demoted.submit(path, &form).await,
            writer.post(path, &form).await,
            writer.post(path, &forged).await,
        ];
        assert_eq!(refusals.map(|answer| answer.status), [403; 5], "{path}");
    }
    world.settle().await;
    assert!(world.repo.runs().is_empty());
    assert_eq!(writer.json(&track).await, before);
    assert!(!reader.html(&format!("{track}/series?name=sort|total")).await.contains("Exclude"));

    for (path, decision) in runs.iter().chain(&decisions) {
        let form = [&form[..], &[("decision", decision)]].concat();
        assert_eq!(writer.submit(path, &form).await.status, 303, "{path}");
    }
}

#[tokio::test]
async fn a_manual_run_takes_its_ref_and_its_inputs() {
    let world = world().await;
    let head = world.open("faster", &["docs/a.md"]).await.head();
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let form = [("check", "speed"), ("ref", "faster"), ("input.size", "large")];
    let answer = writer.submit(&format!("{HOME}/run"), &form).await;
    world.settle().await;
    let job = world.repo.runs()[0].job();
    assert_eq!((&job["head"], &job["inputs"]["size"]), (&json!(head), &json!("large")));
    let queue = writer.html(&answer.headers["location"]).await;
    assert!(queue.contains("The run was asked for") && queue.contains("manual run"));
}

#[tokio::test]
async fn after_a_mistake_the_form_comes_back_as_it_was_filled_in() {
    let world = world().await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let form = [("check", "speed"), ("ref", "no\"such"), ("input.size", "large")];
    let answer = writer.submit(&format!("{HOME}/run"), &form).await;
    assert_eq!(answer.status, 400);
    for part in ["No branch, tag or commit has that name.", "no&#34;such", r#""large" selected"#] {
        assert!(text(&answer).contains(part), "{part}");
    }
}

#[tokio::test]
async fn a_step_is_accepted_with_a_reason() {
    let world = world().await;
    let track = history(&world, "sort", 16).await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let path = format!("{track}/series?name=sort|total");
    let step = [("decision", "accept"), ("series", "sort|total"), ("point", "13")];
    assert!(text(&writer.submit(&path, &step).await).contains("Give a reason"));
    assert_eq!(writer.json(HOME).await["standing"], "1 open regression");

    let answer = writer.submit(&path, &[&step[..], &[("reason", "More checks")]].concat()).await;
    let page = writer.html(&answer.headers["location"]).await;
    assert!(page.contains("accepted by writer: More checks"));
    assert_eq!(writer.json(HOME).await["standing"], "No open regression");
}

#[tokio::test]
async fn an_excluded_point_stays_listed_and_can_be_included_again() {
    let world = world().await;
    let track = history(&world, "sort", 16).await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let excluded = format!("{track}/series?name=sort|total&status=excluded");
    let form = [("series", "sort|total"), ("point", "3"), ("reason", "A backup ran")];
    let series = format!("{track}/series?name=sort|total");
    writer.submit(&series, &[&form[..], &[("decision", "exclude")]].concat()).await;
    let page = writer.json(&excluded).await;
    assert_eq!(column(&page["points"], "label"), ["night-2"]);
    assert_eq!(page["track"]["points"], 15);

    writer.submit(&series, &[&form[..], &[("decision", "include")]].concat()).await;
    assert_eq!(writer.json(&excluded).await["points"], json!([]));
}

#[tokio::test]
async fn a_refused_form_keeps_its_text_and_resumes_only_in_its_own_repository() {
    let world = world().await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let form = [("check", "speed"), ("ref", "<typed>")];
    let stale = text(&writer.post(&format!("{HOME}/run"), &form).await);
    assert!(stale.contains("&#60;typed&#62;") && stale.contains(&writer.csrf_token().await));

    let long = "x".repeat(5000);
    let answer = Visitor::new(&world).post(&format!("{HOME}/run"), &[("ref", &long)]).await;
    assert!(text(&answer).contains(&long) && text(&answer).contains("in a new tab"));

    for (action, status) in [
        ("/repos/acme/compiler/run", 200),
        ("/repos/acme/other/run", 404),
        ("/repos/acme/compiler/../../../auth/sign-out", 404),
        ("//elsewhere.invalid/repos/acme/compiler/run", 404),
    ] {
        let resume = format!("{HOME}/resume?field.check=speed&{}", super::query("action", action));
        assert_eq!(writer.status(&resume).await, status, "{action}");
    }
    world.settle().await;
    assert!(world.repo.runs().is_empty());
}
