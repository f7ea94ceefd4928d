//! A test that the target's own runs show to flake, under `retries: 0`.

use std::fs;

use tempfile::TempDir;

use super::shards::SHARDED_SUITE;
use crate::{
    fake::{Artifact, Commit, Pr},
    world::World,
};

const POLICY: &str = "
version: 1
on: { pull_request: {}, push: { branches: [main] } }
runners: { hosted: { labels: [linux] } }
checks:
  unit: { runner: hosted, SHARDS run: sh suite.sh, tests: { reports: [lit.json] } }
";

/// The results of the test `t` come from a file for each side, which has one for each run.
struct Flake {
    world: World,
    results: TempDir,
}

impl Flake {
    async fn known(shards: &str) -> Self {
        let results = TempDir::new().unwrap();
        let script = format!(
            r#"file={}/$PROOFGATE_SIDE; code=PASS
            if [ $PROOFGATE_SHARD = 1 ] && [ -s $file ]; then
                code=$(head -n 1 $file); tail -n +2 $file > $file.rest; mv $file.rest $file
            fi
            printf 't %s\nu PASS\nv PASS\n' $code > now.txt; set now.txt
            {SHARDED_SUITE}"#,
            results.path().display()
        );
        let files = Commit::new().write("suite.sh", script);
        let world = World::with(&POLICY.replace("SHARDS", shards), files, &[]).await;
        let flake = Self { world, results };
        flake.world.repo.push("main", Commit::new().write("notes", "flakes"));
        flake.run("", "r").await;
        // The pull requests' base has no stored result.
        flake.world.repo.push("main", Commit::new().write("notes", ""));
        flake.world.settle().await;
        flake.world.repo.live_runs().iter().for_each(|run| run.cancel());
        flake
    }

    /// Runs the waiting jobs, and says how many of each side's results were left over.
    async fn run(&self, base: &str, head: &str) -> [usize; 2] {
        let file = |side| self.results.path().join(side);
        for (side, letters) in [("base", base), ("head", head)] {
            let codes =
                letters.replace('p', "PASS\n").replace('f', "FAIL\n").replace('r', "FLAKYPASS\n");
            fs::write(file(side), codes).unwrap();
        }
        self.world.run_jobs().await;
        ["base", "head"].map(|side| fs::read_to_string(file(side)).unwrap().lines().count())
    }
}

fn shown(pr: &Pr) -> String {
    let check = pr.check("unit");
    format!("{}: {}", check.state(), check.title)
}

/// A flake in the only run so far calls for ten retries.
async fn is_retried_on_both_sides(shards: &str) {
    let flake = Flake::known(shards).await;
    let always = &*"f".repeat(12);
    for (branch, base, head, left, expected) in [
        ("innocent", "p", "ffpp", [0, 1], "success: 0 new failures, 1 flaky"),
        ("breaks", "ffpp", always, [1, 1], "failure: 1 new failure"),
        ("broken", always, always, [1, 1], "success: 0 new failures, 1 already failing on main"),
    ] {
        let pr = flake.world.repo.open_pr(branch, Commit::new().write(branch, ""));
        assert_eq!(flake.run(base, head).await, left, "{branch}");
        assert_eq!(shown(&pr), expected);
    }
}

#[tokio::test]
async fn a_known_flake_is_retried_on_both_sides() {
    is_retried_on_both_sides("").await;
}

#[tokio::test]
async fn a_known_flake_is_retried_in_its_shard() {
    is_retried_on_both_sides("shards: 2,").await;
}

#[tokio::test]
async fn in_a_teams_workflow_one_failure_of_a_known_flake_on_the_base_excuses_nothing() {
    let policy = "
version: 1
on: { pull_request: {}, push: { branches: [main] } }
checks:
  unit:
    workflow: { file: team.yml, inputs: { id: '${{ id }}', head: '${{ head.sha }}' } }
    tests: { base-reports: ['*/base.json'], head-reports: ['*/head.json'] }
";
    let workflow = "
run-name: Team ${{ inputs.id }}
on: { workflow_dispatch: { inputs: { id: {}, head: {} } } }
jobs: { build: { runs-on: big } }
";
    let files = Commit::new().write(".github/workflows/team.yml", workflow);
    let world = World::with(policy, files, &[]).await;
    let finish = async |code: &str| {
        let tests = format!(
            r#"{{"tests": [{{"name": "S :: t", "code": "{code}"}}, {{"name": "S :: u", "code": "PASS"}}]}}"#
        );
        let files = Artifact::new("tests").file("base.json", &*tests).file("head.json", &*tests);
        world.settle().await;
        world.repo.live_runs()[0].finish("success", vec![files]);
        world.settle().await;
    };
    let push = async |codes: &[&str]| {
        for code in codes {
            let name = world.repo.runs().len().to_string();
            world.repo.push("main", Commit::new().write(name, ""));
            finish(code).await;
        }
    };

    push(&["FAIL", "PASS", "FAIL", "PASS"]).await;
    let pr = world.repo.open_pr("work", Commit::new().write("work", ""));
    finish("FAIL").await;
    assert!(shown(&pr).starts_with("failure: Unknown"), "{}", shown(&pr));
    assert!(pr.check("unit").summary.contains("is known to flake"));

    push(&["FAIL"; 8]).await;
    world.say(&pr, "writer", "/retest").await;
    finish("FAIL").await;
    assert_eq!(shown(&pr), "success: 0 new failures, 1 already failing on main");
}

#[tokio::test]
async fn more_known_flakes_than_a_dispatch_can_hold_stop_no_job() {
    let suite: String = (0..1_000).map(|number| format!("{number:0100} FLAKYPASS\n")).collect();
    let files = Commit::new().write("suite.sh", SHARDED_SUITE).write("suite.txt", suite);
    let world = World::with(&POLICY.replace("SHARDS", ""), files, &[]).await;
    world.repo.push("main", Commit::new().write("notes", ""));
    world.run_jobs().await;

    let pr = world.repo.open_pr("work", Commit::new().write("work", ""));
    world.run_jobs().await;
    assert!(pr.check("unit").is_green(), "{}", shown(&pr));
    assert!(pr.check("unit").summary.contains("known flake"));
}
