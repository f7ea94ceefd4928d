//! One check in several jobs, judged together.

use crate::{
    fake::{Commit, Pr},
    world::{World, report},
};

/// Deals the lines of `suite.txt`, such as `a PASS`, out to the shards in turn, as lit does.
pub const SHARDED_SUITE: &str = r#"awk -v shard=$PROOFGATE_SHARD -v shards=$PROOFGATE_SHARDS '
BEGIN { printf "{\"__version__\": [18, 1, 0], \"elapsed\": 1, \"tests\": [" }
{ code = (NR - 1) % shards == shard - 1 ? $2 : "EXCLUDED" }
{ printf "%s{\"name\": \"S :: %s\", \"code\": \"%s\"}", (NR > 1 ? "," : ""), $1, code }
code == "FAIL" { failed = 1 }
END { print "]}"; exit failed }' "${1:-suite.txt}" > lit.json"#;

const POLICY: &str = "
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  unit: { runner: hosted, shards: 2, run: sh suite.sh, tests: { reports: [lit.json] } }
";

const OLD_FAILURE: &str = "b FAIL\nc PASS\nd PASS\ne PASS\n";

async fn change(policy: &str, base: &str, head: &str) -> (World, Pr) {
    let files = Commit::new().write("suite.sh", SHARDED_SUITE).write("suite.txt", base);
    let world = World::with(policy, files, &[]).await;
    let pr = world.repo.open_pr("work", Commit::new().write("suite.txt", head).write("other", ""));
    world.settle().await;
    (world, pr)
}

fn shown(pr: &Pr) -> String {
    let check = pr.check("unit");
    format!("{}: {}", check.state(), check.title)
}

#[tokio::test]
async fn a_head_without_failures_never_runs_the_base() {
    let (world, pr) = change(POLICY, OLD_FAILURE, "b PASS\nc PASS\nd PASS\n").await;
    world.live("unit head 1").execute();
    world.settle().await;
    assert_eq!(shown(&pr), "in_progress: Running: 1 of 2 shards have ended");
    world.run_jobs().await;
    assert_eq!(world.works(), ["unit head 1", "unit head 2"]);
    assert!(shown(&pr).starts_with("success: ") && shown(&pr).contains("3 "), "{}", shown(&pr));
}

#[tokio::test]
async fn an_old_failure_that_moves_to_another_shard_is_still_old() {
    let (world, pr) = change(POLICY, OLD_FAILURE, &format!("a PASS\n{OLD_FAILURE}")).await;
    world.run_jobs().await;
    assert_eq!(world.works(), ["unit head 1", "unit head 2", "unit base 1", "unit base 2"]);
    assert_eq!(shown(&pr), "success: 0 new failures, 1 already failing on main");
    assert!(pr.check("unit").summary.contains("[shard 2 of 2 of the base]("));
}

#[tokio::test]
async fn a_new_failure_blocks_and_a_retest_runs_every_shard_again() {
    let (world, pr) = change(POLICY, OLD_FAILURE, "a PASS\nb FAIL\nc FAIL\nd PASS\ne PASS\n").await;
    world.run_jobs().await;
    assert_eq!(shown(&pr), "failure: 1 new failure, 1 already failing on main");
    assert!(report(&pr).unwrap().contains("S :: c"));
    world.say(&pr, "writer", "/retest").await;
    assert_eq!(world.works()[4..], ["unit head 1", "unit head 2"]);
    assert_eq!(pr.check("proofgate").state(), "in_progress");
}

#[tokio::test]
async fn a_missing_shard_is_unknown_and_only_it_runs_again() {
    for missing in ["unit head 2", "unit base 2"] {
        let (world, pr) = change(POLICY, OLD_FAILURE, OLD_FAILURE).await;
        while let Some(run) = world.repo.live_runs().first() {
            if run.work() == missing {
                run.finish("success", Vec::new());
            } else {
                run.execute();
            }
            world.wait_out_late_artifacts().await;
        }
        assert!(shown(&pr).starts_with("failure: Unknown"), "{}", shown(&pr));

        world.say(&pr, "writer", "/retest").await;
        assert_eq!(
            world.repo.live_runs().iter().map(|run| run.work()).collect::<Vec<_>>(),
            [missing]
        );
        world.run_jobs().await;
        assert!(pr.check("proofgate").is_green(), "{}", shown(&pr));
        assert_eq!(world.repo.runs().len(), 5);
    }
}

#[tokio::test]
async fn a_shard_that_leaves_no_report_is_never_a_pass() {
    let policy = POLICY
        .replace("run: sh suite.sh", "run: '[ $PROOFGATE_SHARD = 2 ] || sh suite.sh'")
        .replace("[lit.json]", "['*.json']");
    let (world, pr) = change(&policy, "a PASS\nb PASS\n", "a PASS\nb FAIL\n").await;
    world.run_jobs().await;
    assert!(shown(&pr).starts_with("failure: Unknown. In shard 2 of 2"), "{}", shown(&pr));
}

#[tokio::test]
async fn a_failure_is_not_excused_by_an_unlike_machine() {
    // `b` fails on the old GPU whatever the commit, and the change breaks it on the new one too.
    let policy = POLICY.replace("run: sh suite.sh", "run: sh suite.sh $LIST");
    let files = Commit::new().write("suite.sh", SHARDED_SUITE).write("old-gpu.txt", OLD_FAILURE);
    let world =
        World::with(&policy, files.write("suite.txt", OLD_FAILURE.replace("FAIL", "PASS")), &[])
            .await;
    let pr = world.repo.open_pr("work", Commit::new().write("suite.txt", OLD_FAILURE));
    world.settle().await;
    while let Some(run) = world.repo.live_runs().first() {
        if run.work().starts_with("unit base") {
            run.execute_with(&[("PROOFGATE_MACHINE", "old"), ("LIST", "old-gpu.txt")]);
        } else {
            run.execute_with(&[("PROOFGATE_MACHINE", "new")]);
        }
        world.settle().await;
    }
    assert_eq!(world.works()[4..], ["unit head 1 base 1"]);
    assert_eq!(shown(&pr), "failure: 1 new failure");
}

#[tokio::test]
async fn a_rule_against_deleted_tests_looks_across_the_shards() {
    let policy = POLICY.replace("[lit.json]", "[lit.json], fail-on: [removed]");
    for (head, state) in [("a PASS\nb PASS\nc PASS\n", "success"), ("a PASS\nc PASS\n", "failure")]
    {
        let (world, pr) = change(&policy, "b PASS\nc PASS\n", head).await;
        assert_eq!(world.repo.live_runs().len(), 4);
        world.run_jobs().await;
        assert_eq!(pr.check("unit").state(), state, "{}", shown(&pr));
    }
}

#[tokio::test]
async fn a_stored_run_of_all_shards_blames_and_spares_the_base() {
    let policy = POLICY.replace("runners:", "on: [pull_request, push]\nrunners:");
    let files = Commit::new().write("suite.sh", SHARDED_SUITE);
    let world = World::with(&policy, files, &[]).await;
    world.repo.push("main", Commit::new().write("suite.txt", "a PASS\nb PASS\n"));
    world.run_jobs().await;
    let before = world.repo.runs().len();
    let pr = world.repo.open_pr(
        crate::fake::NewPr::from("work").fork("writer"),
        Commit::new().write("suite.txt", "a PASS\nb FAIL\n"),
    );
    world.settle().await;
    world.say(&pr, "writer", &format!("/ok-to-test {}", pr.head())).await;
    world.run_jobs().await;
    assert_eq!(world.works()[before..], ["unit head 1", "unit head 2"]);
    assert_eq!(shown(&pr), "failure: 1 new failure");
}

#[tokio::test]
async fn every_shard_of_a_plain_check_must_succeed() {
    let policy = "version: 1\nrunners: { r: { labels: [linux] } }\nchecks:
  unit: { runner: r, shards: 3, run: '! grep -x $PROOFGATE_SHARD suite.txt' }";
    for (head, expected) in [
        ("", "success: Passed in 3 shards"),
        ("2", "failure: In shard 2 of 3: The commit's run failed with exit code 1"),
    ] {
        let (world, pr) = change(policy, "base", head).await;
        world.run_jobs().await;
        assert_eq!(shown(&pr), expected);
    }
}
