//! A history that began before machines' names had GPUs in them.

use crate::{fake::Commit, world::World};

const POLICY: &str = r#"
version: 1
runners: { box: { labels: [perf] } }
checks:
  perf:
    on: [push]
    runner: box
    run: echo '[{"name":"x","unit":"ms","value":1}]' > out.json
    benchmark: { reports: [out.json] }
"#;

#[tokio::test]
async fn the_first_gpus_carry_a_history_on_and_others_start_their_own() {
    let world = World::new(POLICY).await;
    world.repo.live_runs().iter().for_each(|run| run.cancel());
    let mut shown = Vec::new();
    for gpus in ["", " + 1x H100", " + 1x A100", " + 1x H100"] {
        let commit = world.repo.push("main", Commit::new().write("a", format!("{}", shown.len())));
        world.settle().await;
        world.live("perf").execute_with(&[("PROOFGATE_MACHINE", &format!("box-4cpu{gpus}"))]);
        world.settle().await;
        let summary = world.repo.check(&commit, "perf [push]").summary;
        shown.push(summary.split('`').find(|text| text.starts_with("box-")).unwrap().to_owned());
    }
    assert_eq!(shown, ["box-4cpu", "box-4cpu", "box-4cpu + 1x A100", "box-4cpu"]);
}
