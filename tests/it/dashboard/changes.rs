//! A change's page, its jobs' logs, and the queue.

use std::{collections::BTreeSet, time::Duration};

use serde_json::{Value, json};

use super::{
    HOME, MARKUP, PIPELINE, Visitor, build, pipeline_world, query, tests, visitor::column, world,
};
use crate::{
    fake::{Commit, NewPr},
    world::World,
};

fn path_of(url: &Value) -> &str {
    url.as_str().unwrap().split('#').next().unwrap()
}

#[tokio::test]
async fn the_roll_up_leads_to_what_each_check_waits_for_and_to_earlier_heads() {
    let world = pipeline_world().await;
    let pr = world.repo.open_pr("change", build("echo no; exit 3"));
    world.settle().await;
    let link = pr.check("proofgate").details_url.replace(&world.server.url, "");
    let mut visitor = Visitor::new(&world);
    let page = visitor.json(&link).await;
    assert_eq!(page["title"], "Pull request #1");
    assert_eq!(page["status"], "waiting");
    assert_eq!(column(&page["cells"], "result"), ["Waiting for gpu", "Waiting for build"]);

    let abandoned = pr.head();
    let red = pr.push(build("exit 4"));
    world.run_jobs().await;
    let page = visitor.json(&link).await;
    assert_eq!(column(&page["cells"], "status"), ["failed", "not run"]);

    let green = pr.push(build("true"));
    world.run_jobs().await;
    let page = visitor.json(&link).await;
    assert_eq!(page["status"], "passed");
    assert_eq!(column(&page["heads"], "commit"), [&green, &red, &abandoned]);
    assert_eq!(column(&page["heads"], "status"), ["passed", "failed", "cancelled"]);
    let earlier = visitor.json(path_of(&page["heads"][2]["url"])).await;
    assert_eq!(column(&earlier["cells"], "status"), ["cancelled", "cancelled"]);
    assert!(visitor.html(path_of(&page["heads"][1]["url"])).await.contains("an earlier commit"));

    world.open("other", &["src/a.c"]).await;
    let attempts = format!("{HOME}/jobs?change=pull/1");
    assert!(visitor.html(&link).await.contains(&attempts));
    let jobs = &visitor.json(&attempts).await["jobs"];
    let commits: BTreeSet<_> =
        column(jobs, "commit").into_iter().filter_map(Value::as_str).collect();
    assert_eq!(commits, [&*green, &red, &abandoned].into());

    for path in
        ["/jobs?change=sweep", "/changes/pull/9", "/changes/sweep", "/changes/pull/1?head=x"]
    {
        assert_eq!(visitor.status(&format!("{HOME}{path}")).await, 404, "{path}");
    }
}

#[tokio::test]
async fn a_fork_is_told_who_must_act_and_a_large_matrix_lists_its_cells() {
    let values = (0..150).map(|n| format!("v{n}")).collect::<Vec<_>>().join(", ");
    let policy =
        PIPELINE.replace("    needs: [build]\n", &format!("    matrix: {{ n: [{values}] }}\n"));
    let world = World::new(&policy).await;
    let pr = world.repo.open_pr(NewPr::from("change").fork("stranger"), build("true"));
    world.settle().await;
    let mut visitor = Visitor::new(&world);
    let page = visitor.html(&format!("{HOME}/changes/pull/1")).await;
    assert!(page.contains("1–100 of 151") && page.contains("v42"), "{page}");
    assert_eq!(page.matches("/ok-to-test").count(), 1, "{page}");
    assert!(!page.contains("Every attempt"));
    let page = visitor.json(&format!("{HOME}/changes/pull/1?q=v149")).await;
    assert_eq!(column(&page["cells"], "status"), ["needs a person"]);

    let queue = format!("{HOME}/queue");
    assert!(visitor.html(&queue).await.contains(&format!("{HOME}/changes/pull/1\"")));
    pr.close();
    world.settle().await;
    assert_eq!(visitor.json(&queue).await["held"], json!([]));
}

#[tokio::test]
async fn a_change_far_back_in_line_has_the_place_that_the_queue_gives() {
    let world = pipeline_world().await;
    for number in 1..=8 {
        world.open(&format!("change-{number}"), &["src/a.c"]).await;
        world.wait(Duration::from_secs(1)).await;
    }
    let mut visitor = Visitor::new(&world);
    assert_eq!(visitor.json(&format!("{HOME}/queue")).await["jobs"][7]["place"], 7);
    let page = visitor.json(&format!("{HOME}/changes/pull/8")).await;
    assert_eq!(page["cells"][0]["result"], "Waiting for gpu: place 7 in line");
}

#[tokio::test]
async fn a_large_log_keeps_its_ends_is_searched_stays_text_and_expires() {
    let world = pipeline_world().await;
    let script = "echo first; seq 1 400000; printf '\\033[31mred\\033[0m\\n10%%\\r100%%\\n'; cat src/text; exit 3";
    world.repo.open_pr("change", build(script).write("src/text", MARKUP));
    world.run_jobs().await;
    let mut visitor = Visitor::signed_in(&world, "stranger").await;
    let change = visitor.json(&format!("{HOME}/changes/pull/1")).await;
    let job = visitor.json(path_of(&change["cells"][0]["jobs"][0]["url"])).await;
    let failed =
        job["steps"].as_array().unwrap().iter().find(|it| it["succeeded"] == false).unwrap();
    assert!(failed["end"].as_str().unwrap().starts_with("Exited with 3"));
    let end = visitor.html(path_of(&failed["url"])).await;
    for part in ["<samp>red</samp>", "<samp>100%</samp>", "&#60;img src=x&#62;"] {
        assert!(end.contains(part), "{part}");
    }
    assert!(!end.contains("<img src=x") && !end.contains("<samp>first"));

    let logs = path_of(&change["cells"][0]["jobs"][0]["logs_url"]);
    assert_eq!(Visitor::new(&world).status(logs).await, 403);
    for (words, found) in [("FIRST", 1), ("left out", 1), ("399999", 1), ("200000", 0)] {
        let page = visitor.json(&format!("{logs}?{}", query("q", words))).await;
        assert_eq!(page["lines"].as_array().unwrap().len(), found, "{words}");
    }

    world.clock.advance(Duration::from_hours(15 * 24));
    world.server.engine.store.expire(Duration::from_hours(90 * 24)).await.unwrap();
    let mut visitor = Visitor::signed_in(&world, "stranger").await;
    assert!(visitor.html(logs).await.contains("No log is kept"));
}

#[tokio::test]
async fn the_queue_tells_wait_from_run_the_cause_of_each_wait_and_who_asked() {
    let world = world().await;
    world.repo.tag("v1", "main");
    world.repo.open_pr("change", tests(&["a"], &[]).write("src/a.c", "a"));
    world.wait(Duration::from_secs(1)).await;
    let mut writer = Visitor::signed_in(&world, "writer").await;
    writer.submit(&format!("{HOME}/run"), &[("check", "speed"), ("ref", "change")]).await;
    world.wait(Duration::from_secs(1)).await;
    writer.submit(&format!("{HOME}/sweep"), &[("check", "speed"), ("tags", "v*")]).await;
    world.wait(Duration::from_secs(1)).await;
    let queue = format!("{HOME}/queue");
    let jobs = &writer.json(&queue).await["jobs"];
    assert_eq!(
        column(jobs, "waits_for"),
        [
            "Sent to GitHub, where no machine with gpu has taken it",
            "The only slot is taken",
            "The only slot is taken, with 1 job ahead"
        ]
    );
    assert!(writer.html(&queue).await.contains(" (1 with a slot)"));
    assert_eq!(jobs[1]["occasion_detail"], "of change, by writer");
    assert_eq!(jobs[2]["occasion_detail"], "of v1, in a sweep by writer");
    assert_eq!(writer.status(path_of(&jobs[2]["occasion_url"])).await, 200);

    world.clock.advance(Duration::from_secs(598));
    world.repo.live_runs()[0].start();
    world.settle().await;
    world.clock.advance(Duration::from_mins(2));
    let job = &writer.json(&queue).await["jobs"][0];
    assert_eq!((&job["waited_seconds"], &job["ran_seconds"]), (&json!(600), &json!(120)));
}

#[tokio::test]
async fn a_branch_with_an_odd_name_has_a_page() {
    let world = World::new(&PIPELINE.replace("{ branches: [main] }", "{}")).await;
    let head = world.repo.push("a/b#c%d+e", Commit::new().write("src/a.c", "a"));
    world.settle().await;
    let link = world.repo.check(&head, "proofgate [push]").details_url;
    let page = Visitor::new(&world).json(&link.replace(&world.server.url, "")).await;
    assert_eq!(page["title"], "Push to a/b#c%d+e");
}
