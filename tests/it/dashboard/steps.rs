//! What got slower, when, and in which phase.

use proofgate::internals::{
    bisect::{BisectOrder, Bisection, Culprit, SearchResult, Symptom, SymptomFinding},
    model::{Branch, CheckId, CommitFacts, PrNumber, RepoId, Sha},
};
use serde_json::json;

use super::{HOME, POLICY, Visitor, history, history_of, visitor::column, world};
use crate::world::World;

/// At night 12 `link` grows by 30 ms: 25 in `check`, 10 in a new phase, and 5 less in `parse`.
async fn stepped(world: &World, nights: u32) -> String {
    history_of(world, nights, |night| {
        let values = if night < 12 {
            vec![
                ("link|total", 100.0),
                ("link|parse", 45.0),
                ("link|check", 50.0),
                ("link|emit", 5.0),
            ]
        } else {
            vec![
                ("link|total", 130.0),
                ("link|parse", 40.0),
                ("link|check", 75.0),
                ("link|emit", 5.0),
                ("link|lint", 10.0),
            ]
        };
        values
            .into_iter()
            .chain([("other|total", 20.0)])
            .map(|(name, ms)| (name.into(), ms))
            .collect()
    })
    .await
}

fn commit(night: u32) -> Sha {
    format!("{night:02}").repeat(20).parse().unwrap()
}

#[tokio::test]
async fn a_step_shows_its_commits_its_series_and_each_phase_largest_first() {
    let world = world().await;
    let track = stepped(&world, 16).await;
    let mut visitor = Visitor::new(&world);
    let url =
        visitor.json(HOME).await["open_regressions"][0]["step_url"].as_str().unwrap().to_owned();
    let page = visitor.json(&url).await;
    assert_eq!(
        (&page["date"], &page["from"]["commit"], &page["to"]["commit"]),
        (&json!("2026-02-26"), &json!(commit(11)), &json!(commit(12)))
    );
    assert_eq!(column(&page["changes"], "series"), ["link|check", "link|total", "link|parse"]);
    assert_eq!(column(&page["workloads"], "name"), ["link"]);
    assert_eq!(
        column(&page["workloads"][0]["phases"], "series"),
        ["link|total", "link|check", "link|lint", "link|parse", "link|emit"]
    );
    let html = visitor.html(&url).await;
    for part in ["50.00 ms → 75.00 ms", "+25.00 ms", "+50.0%", ">new<", "Someone with write access"]
    {
        assert!(html.contains(part), "{part}");
    }
    for absent in ["steps/12", "steps/x", "drifts/13"] {
        assert_eq!(visitor.status(&format!("{track}/{absent}")).await, 404);
    }
}

#[tokio::test]
async fn a_phase_is_read_at_the_same_points_whether_or_not_it_moved_enough_to_count() {
    let world = world().await;
    let track = history_of(&world, 24, |night| {
        let noise = if night < 15 { 1.0 } else { 0.0 };
        let step = if night < 20 { 0.0 } else { 30.0 };
        vec![
            ("link|inner".into(), 100.0 + noise + step),
            ("link|outer".into(), 9000.0 + noise + step),
        ]
    })
    .await;
    let html = Visitor::new(&world).html(&format!("{track}/steps/21")).await;
    assert_eq!(html.matches("<b>+30.00 ms</b>").count(), 2, "{html}");
}

#[tokio::test]
async fn a_drift_has_a_page_too_and_is_accepted_there() {
    let world = world().await;
    let creep = |night| {
        vec![("link|total".into(), 100.0 + f64::from(night) * 0.5), ("link|parse".into(), 9.0)]
    };
    let track = history_of(&world, 30, creep).await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let change = writer.json(&track).await["changes"][0].take();
    let url = change["step_url"].as_str().unwrap();
    assert!(writer.html(url).await.contains("Drift from night-"));
    let chart = writer.html(&format!("{track}/phases?workload=link")).await;
    assert!(chart.contains(&format!(r#"<a href="{url}"><rect class="c-drift"#)));
    assert!(!chart.contains("c-step"));
    let first = change["first"]["id"].to_string();
    let form = [
        ("decision", "accept"),
        ("point", &first),
        ("all", "on"),
        ("drift", "on"),
        ("reason", "More tests"),
    ];
    assert_eq!(writer.submit(url, &form).await.status, 303);
    assert_eq!(writer.json(HOME).await["standing"], "No open regression");
}

#[tokio::test]
async fn a_step_names_its_own_culprit_or_leads_a_writer_to_a_search() {
    let world = world().await;
    let step = history(&world, "sort", 16).await + "/steps/13";
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let form = format!(
        "{HOME}/bisect?check=speed&cell=&good={}&bad={}&names=sort%7Ctotal",
        commit(11),
        commit(12)
    );
    assert_eq!(writer.json(&step).await["start_url"], form);

    // A search from night 10 to night 12, with one commit between the last two nights.
    let blame = async |place: usize| {
        let check = CheckId::new("speed");
        let policy = crate::policy::valid(POLICY);
        let order = BisectOrder {
            check: check.clone(),
            cell: Default::default(),
            inputs: Default::default(),
            branch: Branch::new("main"),
            policy_commit: commit(15),
            good: commit(10),
            bad: commit(12),
            names: vec!["sort|total".into()],
            is_scheduled: false,
            by: None,
        };
        let mut search = Bisection::new(order, &policy.checks[&check], world.clock.now());
        search.commits = vec![commit(11), commit(77), commit(12)];
        let symptom = Symptom::Series("sort|total".into());
        let finding = SymptomFinding {
            symptom,
            after: place - 1,
            last: place,
            confidence: 0.99,
            is_blame: true,
        };
        let facts = CommitFacts { subject: "Check <more>".into(), moved_submodules: Vec::new() };
        let culprit =
            Culprit { commit: search.commit(place).clone(), facts, pull: Some(PrNumber(7)) };
        search.finish(
            SearchResult { findings: vec![finding], cut_short: None },
            vec![culprit],
            world.clock.now(),
        );
        let repo = RepoId(world.repo.id as i64);
        let mut tx = world.server.engine.store.begin().await.unwrap();
        tx.add_bisection(repo, &search).await.unwrap();
        tx.save_bisection(repo, &search).await.unwrap();
        tx.commit().await.unwrap();
    };
    blame(1).await;
    assert_eq!(writer.json(&step).await["culprits"], json!([]), "that commit came before the step");
    blame(2).await;
    let page = writer.json(&step).await;
    assert_eq!(
        (&page["culprits"][0]["commit"], &page["start_url"]),
        (&json!(commit(77)), &json!(null))
    );
    let html = writer.html(&step).await;
    assert!(html.contains("Check &#60;more&#62;") && html.contains("/pull/7"));
}

#[tokio::test]
async fn the_phases_page_marks_an_old_step_and_gives_its_size_as_the_change() {
    let world = world().await;
    let track = stepped(&world, 110).await;
    let mut visitor = Visitor::new(&world);
    let path = format!("{track}/phases?workload=link&sort=-change");
    let row = visitor.json(&path).await["series"][0].take();
    assert_eq!(
        (&row["name"], &row["status"], &row["change"]),
        (&json!("link|check"), &json!("regressed"), &json!(0.0))
    );
    let mark = format!(r#"<a href="{track}/steps/13"><line class="c-step c-worse""#);
    let html = visitor.html(&path).await;
    for part in [
        &mark,
        r#"bad">+50.0%</b> <small>night-12"#,
        "Last 30 points",
        r#"aria-current="true">Last 104 points"#,
    ] {
        assert!(html.contains(part), "{part}");
    }
    assert!(!visitor.html(&format!("{path}&range=20")).await.contains(&mark));

    let steady = format!("{track}/series?name=other|total");
    for (range, points) in [("", 90), ("all", 110), ("20", 20), ("0", 90), ("999", 110)] {
        let html = visitor.html(&format!("{steady}&range={range}")).await;
        assert_eq!(html.matches(r#"<circle class="c-dot""#).count(), points, "{range}");
    }
}

#[tokio::test]
async fn improvements_do_not_hide_a_closed_regression_and_every_mark_has_its_size() {
    let world = world().await;
    let track = history_of(&world, 30, |night| {
        let slow = if (8..11).contains(&night) { 150.0 } else { 100.0 };
        let faster =
            |n: u32| (format!("link|p{n}"), f64::from(if night < 14 { 90 } else { 45 } + n));
        (0..10).map(faster).chain([("link|total".into(), slow)]).collect()
    })
    .await;
    let mut visitor = Visitor::new(&world);
    let phases = format!("{track}/phases?workload=link");
    for path in [&track, &phases, &format!("{track}/changes")] {
        let html = visitor.html(path).await;
        assert!(html.contains(r#"<span class="tag">no longer open"#), "{path}");
        assert!(html.contains("0 open regressions, 1 no longer open, 11 improvements"), "{path}");
    }
    let html = visitor.html(&phases).await;
    assert_eq!([html.matches("c-step").count(), html.matches("c-note").count()], [3, 3]);
    assert!(html.contains("and 3 more series, not drawn"));
}

#[tokio::test]
async fn every_open_regression_is_listed_and_every_workloads_phases_can_be_opened() {
    let world = world().await;
    let track = history_of(&world, 16, |night| {
        let level = |n: u32| if night < 12 { 100.0 } else { 120.0 + f64::from(n) };
        (0..28).map(|n| (format!("w{}|p{}", n / 2, n % 2), level(n))).collect()
    })
    .await;
    let mut visitor = Visitor::new(&world);
    assert!(visitor.html(HOME).await.contains(&format!(r#"href="{HOME}/regressions""#)));
    for list in
        [format!("{HOME}/regressions"), format!("{track}/changes"), format!("{track}/steps/13")]
    {
        assert!(visitor.html(&list).await.contains("1–28 of 28"), "{list}");
    }
    let page = visitor.json(&format!("{track}/steps/13?workload=w0")).await;
    assert_eq!(
        (&page["workloads"][0]["name"], &page["other_workloads"][0]),
        (&json!("w0"), &json!("w6"))
    );
}
