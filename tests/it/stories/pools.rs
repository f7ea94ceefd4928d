//! A runner with several members, from the policy or from a central file.

use itertools::Itertools as _;

use crate::{
    fake::{Commit, Run},
    support::MINUTE,
    world::{POLICY as POLICY_PATH, World, finish},
};

fn policy(runner: &str, cells: usize) -> String {
    let values = (1..=cells).join(", ");
    format!(
        "version: 1\nrunners: {{ gpu: {runner} }}\nchecks:
  unit: {{ runner: gpu, run: ./test, matrix: {{ n: [{values}] }} }}"
    )
}

const POOL: &str =
    "{ pool: [{ labels: [lab], max-parallel: 1 }, { labels: [cloud], max-parallel: 3 }] }";

fn live_labels(world: &World) -> Vec<String> {
    world.repo.live_runs().iter().map(Run::labels).collect()
}

#[tokio::test]
async fn a_job_goes_to_the_most_free_room_and_waits_while_there_is_none() {
    let world = World::new(&policy(POOL, 5)).await;
    let pr = world.open("work", &["a"]).await;
    assert_eq!(live_labels(&world), ["cloud", "cloud", "lab", "cloud"]);
    assert_eq!(pr.check("unit (5)").title, "Waiting for pool gpu: place 1 in line");
    finish(&world.repo.runs()[2], 0);
    world.settle().await;
    assert_eq!(world.live("unit 5").labels(), "lab");
}

#[tokio::test]
async fn a_job_leaves_a_member_that_does_not_start_it_and_keeps_its_place() {
    let world = World::new(&policy(POOL, 5)).await;
    let pr = world.open("work", &["a"]).await;
    let on_cloud =
        || world.repo.live_runs().into_iter().filter(|run| run.labels() == "cloud").collect_vec();
    on_cloud().iter().for_each(Run::start);
    world.settle().await;
    world.wait(MINUTE * 5).await;
    world.wait(MINUTE).await;
    assert_eq!(live_labels(&world), ["cloud"; 3]);

    while let Some(run) = on_cloud().first() {
        finish(run, 0);
        world.settle().await;
    }
    assert_eq!(pr.check("proofgate").state(), "success");
    assert_eq!(world.repo.runs().len(), 6);

    // The member is tried again in time.
    world.wait(MINUTE * 15).await;
    world.open("later", &["b"]).await;
    assert!(live_labels(&world).contains(&"lab".into()));
}

#[tokio::test]
async fn a_lost_job_goes_elsewhere_and_so_do_the_next() {
    let world = World::new(&policy(POOL, 1)).await;
    world.open("work", &["a"]).await;
    world.live("unit 1").lose_runner("failure");
    world.finish_jobs(0).await;
    world.open("later", &["b"]).await;
    assert_eq!(world.repo.runs().iter().map(Run::labels).collect_vec(), ["cloud", "lab", "lab"]);
}

#[tokio::test]
async fn a_new_member_takes_waiting_jobs_and_runs_nothing_again() {
    let world = World::new(&policy(POOL, 5)).await;
    world.open("work", &["a"]).await;
    let larger = POOL.replace("pool: [", "pool: [{ labels: [new], max-parallel: 1 }, ");
    world.repo.push("main", Commit::new().write(POLICY_PATH, policy(&larger, 5)));
    world.settle().await;
    assert_eq!(
        world.repo.runs().iter().map(Run::labels).collect_vec(),
        ["cloud", "cloud", "lab", "cloud", "new"]
    );
}

#[tokio::test]
async fn labels_come_from_a_central_file_and_else_from_the_policy() {
    let runner =
        "{ labels: [own], from: { repo: acme/config, path: runners.json, pointer: /gpu } }";
    let counted =
        r#"{"gpu": [{"label": "a", "weight": 9, "count": 1}, {"label": "b", "count": 2}]}"#;
    let weighted = r#"{"gpu": [{"label": "a", "weight": 0.75}, {"label": "b", "weight": 0.25}, {"label": "c", "weight": 0}]}"#;
    for (file, is_private, setting, expected) in [
        ("\u{feff}{\"gpu\": \"one\"}", false, "", "one one one one"),
        (counted, false, "", "a b b"),
        (weighted, false, "", "a a a b"),
        (r#"{"gpu": []}"#, false, "", "own own own own"),
        (r#"{"cpu": "one"}"#, false, "", "own own own own"),
        ("{", false, "", "own own own own"),
        (r#"{"gpu": "secret"}"#, true, "", "own own own own"),
        (r#"{"gpu": "one"}"#, true, "acme/config", "one one one one"),
    ] {
        let world =
            World::with(&policy(runner, 4), Commit::new(), &[("label_repos", setting)]).await;
        let config = world.github.create_repo("acme/config");
        config.push("main", Commit::new().write("runners.json", file));
        config.install();
        config.set_private(is_private);
        world.open("work", &["a"]).await;
        assert_eq!(live_labels(&world).iter().sorted().join(" "), expected, "{file}");
    }
}
