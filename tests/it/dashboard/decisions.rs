//! Excluding, accepting and undoing: nobody's decision is lost.

use serde_json::{Value, json};

use super::{
    HOME, Visitor, history, history_of,
    visitor::{column, text},
    world,
};
use crate::fake::Answer;

/// Sends a form of the series' page. The step of `history` starts at point 13.
async fn decide(
    visitor: &mut Visitor,
    page: &str,
    decision: &str,
    point: &str,
    reason: &str,
    more: &[(&str, &str)],
) -> Answer {
    let series = page.split(['=', '&']).nth(1).unwrap_or("");
    let form = [("decision", decision), ("point", point), ("reason", reason), ("series", series)];
    visitor.submit(page, &[&form, more].concat()).await
}

/// The key in the page's first form that undoes something.
async fn key_on(visitor: &mut Visitor, page: &str) -> String {
    let html = visitor.html(page).await;
    let mut keys =
        html.split(r#"name="undoes" value=""#).skip(1).map(|rest| rest.split('"').next().unwrap());
    keys.find(|key| !key.is_empty()).unwrap().into()
}

async fn reasons(visitor: &mut Visitor, track: &str) -> Vec<Value> {
    let mut changes = visitor.json(track).await["changes"].as_array().unwrap().clone();
    changes.sort_by_key(|change| change["series"].to_string());
    changes.iter().map(|change| change["accepted"]["reason"].clone()).collect()
}

#[tokio::test]
async fn an_acceptance_outlasts_including_the_steps_first_point_and_can_be_undone() {
    let world = world().await;
    let track = history(&world, "sort", 18).await;
    let page = format!("{track}/series?name=sort|total");
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let mut admin = Visitor::signed_in(&world, "admin").await;
    for (decision, point, reason) in [
        ("exclude", "13", "A backup ran"),
        ("accept", "14", "More checks"),
        ("include", "13", "It did not"),
    ] {
        assert_eq!(decide(&mut writer, &page, decision, point, reason, &[]).await.status, 303);
    }
    assert_eq!(reasons(&mut writer, &track).await, ["More checks"]);
    assert_eq!(writer.json(HOME).await["standing"], "No open regression");

    let step = format!("{track}/steps/13");
    let key = key_on(&mut admin, &step).await;
    world.clock.advance(crate::support::SECOND);
    let undone = decide(&mut admin, &step, "reopen", "15", "Too slow", &[("undoes", &key)]).await;
    assert!(admin.html(&undone.headers["location"]).await.contains("The acceptance is undone."));
    assert_eq!(writer.json(HOME).await["standing"], "1 open regression");
    assert_eq!(
        decide(&mut admin, &step, "reopen", "15", "Again", &[("undoes", &key)]).await.status,
        400
    );

    let log = Visitor::new(&world).json(&format!("{track}/decisions")).await;
    let told = |it: &Value| {
        json!([
            it["kind"],
            it["made"]["by"],
            it["made"]["reason"],
            it["undone"]["by"],
            it["undone"]["reason"]
        ])
    };
    assert_eq!(
        log["decisions"].as_array().unwrap().iter().map(told).collect::<Value>(),
        json!([
            ["acceptance", "writer", "More checks", "admin", "Too slow"],
            ["exclusion", "writer", "A backup ran", "writer", "It did not"]
        ])
    );
}

#[tokio::test]
async fn accepting_every_series_keeps_the_reasons_of_others() {
    let world = world().await;
    let level = |night| if night < 12 { 100.0 } else { 130.0 };
    let track = history_of(&world, 16, |night| {
        ["a", "b", "c"].map(|name| (name.into(), level(night))).into()
    })
    .await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let mut admin = Visitor::signed_in(&world, "admin").await;
    let [a, b] = ["a", "b"].map(|name| format!("{track}/series?name={name}"));
    decide(&mut writer, &a, "accept", "13", "Mine", &[]).await;
    decide(&mut admin, &b, "accept", "13", "All", &[("all", "on")]).await;
    assert_eq!(reasons(&mut writer, &track).await, ["Mine", "All", "All"]);

    let late = decide(&mut admin, &a, "accept", "13", "Late", &[]).await;
    assert!(late.status == 400 && text(&late).contains("as writer accepted this step"));

    let key = key_on(&mut admin, &b).await;
    decide(&mut admin, &b, "reopen", "14", "Not this one", &[("undoes", &key)]).await;
    assert_eq!(reasons(&mut writer, &track).await, [json!("Mine"), json!(null), json!("All")]);
}

#[tokio::test]
async fn a_form_left_open_neither_replaces_nor_undoes_anothers_exclusion() {
    let world = world().await;
    let track = history(&world, "sort", 16).await;
    let page = format!("{track}/series?name=sort|total");
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let mut admin = Visitor::signed_in(&world, "admin").await;
    decide(&mut writer, &page, "exclude", "3", "A backup ran", &[]).await;
    let refused = decide(&mut admin, &page, "exclude", "3", "It was <hot>", &[]).await;
    assert_eq!(refused.status, 400);
    for part in ["as writer excluded this point", "You wrote: <q>It was &#60;hot&#62;</q>"] {
        assert!(text(&refused).contains(part), "{part}");
    }

    let stale = key_on(&mut admin, &page).await;
    decide(&mut writer, &page, "include", "3", "It did not", &[("undoes", &stale)]).await;
    decide(&mut writer, &page, "exclude", "3", "The fan broke", &[]).await;
    assert_eq!(
        decide(&mut admin, &page, "include", "3", "Fine", &[("undoes", &stale)]).await.status,
        400
    );
    let excluded = admin.json(&format!("{page}&status=excluded")).await;
    assert_eq!(excluded["points"][0]["excluded"]["reason"], "The fan broke");
}

#[tokio::test]
async fn a_refused_form_comes_back_open_among_the_same_rows_with_its_text() {
    let world = world().await;
    let track = history(&world, "sort", 16).await;
    let page = format!("{track}/series?name=sort|total&q=night-1");
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let long = "x".repeat(501);
    let refused = decide(&mut writer, &page, "exclude", "12", &long, &[]).await;
    let html = text(&refused);
    assert_eq!((refused.status, html.matches(r#"class="act" open"#).count()), (400, 1));
    for part in ["Give a reason", &format!(r#"value="{long}" autofocus"#), "1–7 of 7"] {
        assert!(html.contains(part), "{part}");
    }

    let taken = decide(&mut writer, &page, "exclude", "12", "A backup ran", &[]).await;
    assert_eq!(column(&writer.json(&taken.headers["location"]).await["points"], "label").len(), 7);
}

#[tokio::test]
async fn only_a_writer_decides_on_any_page() {
    let world = world().await;
    let track = history(&world, "sort", 16).await;
    let mut reader = Visitor::signed_in(&world, "reader").await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    let form = [("decision", "exclude"), ("point", "3"), ("reason", "x")];
    for page in ["series?name=sort|total", "steps/13", "drifts/13", "decisions"] {
        let page = format!("{track}/{page}");
        let statuses =
            [reader.submit(&page, &form).await.status, writer.post(&page, &form).await.status];
        assert_eq!(statuses, [403; 2], "{page}");
    }
    assert_eq!(reader.json(&format!("{track}/decisions")).await["decisions"], json!([]));
}
