//! What is kept, for how long, and how much of it.

use std::path::Path;

use super::*;
use crate::{
    fake::Artifact,
    support::DAY,
    world::{Database, Server, report},
};

#[tokio::test]
async fn finished_work_expires_and_an_open_pull_request_keeps_its_verdict() {
    let world = World::with(LINT, Commit::new(), &[("retention", "30d")]).await;
    let (open, closed) = (world.open("a", &["src/a.c"]).await, world.open("b", &["src/b.c"]).await);
    assert_ends_green(&world, &open).await;
    closed.close();
    world.wait(MINUTE).await;
    world.wait(10 * MINUTE).await;
    let database = world.server.database();
    assert_ne!(database.count("deliveries").await, 0);

    world.wait(5 * DAY).await;
    assert_eq!((database.count("deliveries").await, database.count("evidence").await), (0, 2));
    world.wait(26 * DAY).await;
    for table in ["jobs", "evidence", "wanted_checks"] {
        assert_eq!(database.count(table).await, 1, "{table}");
    }
    open.edit_title("Still here");
    world.settle().await;
    assert_eq!(states(&open.checks()), GREEN);
    assert_eq!(world.repo.runs().len(), 2);
}

#[tokio::test]
async fn of_a_jobs_log_only_the_end_is_kept() {
    let (world, pr, run) = dispatched().await;
    let log = "chatter\n".repeat(100_000) + "the last word\n";
    let result = crate::world::result_of(&run, 1, &[]).file("steps/001-head-run/output.log", log);
    run.finish("success", vec![result]);
    world.settle().await;
    assert!(pr.check("lint").summary.contains("the last word"));
    assert_eq!(world.server.database().count("evidence WHERE length(outcome) < 10000").await, 1);
}

#[tokio::test]
async fn a_result_beyond_the_quota_is_unknown_and_not_kept() {
    let world =
        with_team_workflow("tests: { head-reports: ['**.xml'] }", &[("evidence_mib", "1")]).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    let case = |n| format!("<testcase name='{}{n}'><failure/></testcase>", "long".repeat(200));
    let report = format!("<testsuite>{}</testsuite>", (0..1500).map(case).collect::<String>());
    world.repo.runs()[0].finish("failure", vec![Artifact::new("out").file("junit.xml", report)]);
    world.settle().await;
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 unknown");
    assert!(pr.check("team").summary.contains("1 MiB"));
    assert_eq!(world.server.database().count("evidence WHERE length(outcome) < 1000").await, 1);
}

#[tokio::test]
async fn a_result_is_judged_whole_within_the_memory_budget_or_not_at_all() {
    // Each file has 3 MB, and its tests take another 1 MB.
    let file = |shard: usize| {
        let case = |n| format!("<testcase name='{shard}-{n}'>{}</testcase>", " ".repeat(170));
        format!("<testsuite>{}</testsuite>", (0..15_000).map(case).collect::<String>())
    };
    let shards = (0..3).fold(Artifact::new("out"), |all, n| all.file(&format!("{n}.xml"), file(n)));
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, (file(0) + &" ".repeat(9 << 20)).as_bytes()).unwrap();
    let packed = Artifact::new("out").file("0.xml", packer.finish().unwrap());

    for (artifact, mib, state) in [
        (&shards, "7", "success"),
        (&shards, "5", "failure"),
        (&packed, "16", "success"),
        (&packed, "12", "failure"),
    ] {
        let tests = "tests: { head-reports: ['**.xml'] }";
        let world = with_team_workflow(tests, &[("judging_mib", mib)]).await;
        let pr = world.open("tidy", &["src/a.c"]).await;
        world.repo.runs()[0].finish("success", vec![artifact.clone()]);
        world.settle().await;
        let check = pr.check("team");
        assert_eq!(check.state(), state, "{mib}: {}", check.summary);
        assert_eq!(check.summary.contains("judging_mib"), state == "failure");
    }
}

#[tokio::test]
async fn five_thousand_benchmarks_fit_the_comment_and_the_check_with_the_worst_first() {
    let reports = "benchmark: { base-reports: ['out/base.json'], head-reports: ['out/head.json'] }";
    let world = with_team_workflow(reports, &[]).await;
    let pr = world.open("slower", &["src/a.c"]).await;
    let results = |time: &dyn Fn(u32) -> f64| {
        let row = |n| serde_json::json!({ "name": format!("行列積/größe/{n}"), "unit": "ms", "value": time(n) });
        (0..5000).map(row).collect::<serde_json::Value>().to_string()
    };
    while let Some(run) = world.repo.live_runs().pop() {
        let head = results(&|n| if n == 4999 { 900.0 } else { 150.0 });
        let files =
            Artifact::new("out").file("base.json", results(&|_| 100.0)).file("head.json", head);
        run.finish("success", vec![files]);
        world.settle().await;
    }
    assert_eq!(pr.check("team").state(), "failure");
    for text in [report(&pr).unwrap(), pr.check("team").summary] {
        assert!((30_000..=65_535).contains(&text.len()), "{} bytes", text.len());
        let rows: Vec<_> =
            text.lines().filter(|line| line.starts_with('|') && line.contains("行列積")).collect();
        assert!(rows[0].contains("4999"), "{}", rows[0]);
        let omitted = 5000 - rows.len();
        let end = &text[text.floor_char_boundary(text.len() - 1500)..];
        assert!(end.contains(&format!("{},{:03}", omitted / 1000, omitted % 1000)), "{end}");
        assert!(text.contains(&format!("{}/repos/acme/compiler", world.server.url)), "{end}");
    }
}

async fn back_up(database: &Database, folder: &Path) {
    database.execute(&format!("VACUUM INTO '{}'", folder.join("proofgate.db").display())).await;
}

#[tokio::test]
async fn a_backup_older_than_the_delivery_log_leaves_no_check_stuck_or_wrongly_green() {
    for has_rerun_failed in [true, false] {
        let [live, backup] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let live = Database::sqlite(live.path());
        let mut world = World::with(LINT, Commit::new(), &[("database_url", &live.url)]).await;
        let pr = world.open("work", &["src/a.c"]).await;
        world.finish_jobs(0).await;
        back_up(&live, backup.path()).await;
        world.repo.rerun_check("writer", &pr.check("lint"));
        world.settle().await;
        if has_rerun_failed {
            world.finish_jobs(1).await;
        }
        world.clock.advance(4 * DAY);
        world.github.fault_always(Fault::FailBefore(404), |it| it.path.contains("/deliveries/"));

        let restored = Database::sqlite(backup.path()).url;
        world.server = Server::start(&world.github, &[("database_url", &restored)]).await;
        world.wait(5 * MINUTE).await;
        assert!(pr.checks().iter().all(|check| check.status == "completed"));
        pr.edit_title("Another title");
        world.settle().await;
        assert_eq!(pr.check("proofgate").is_green(), !has_rerun_failed);
    }
}

/// As the manual says: the copy is put in place while no server runs.
#[tokio::test]
async fn after_a_restore_the_check_runs_that_count_tell_the_truth() {
    for is_backup_early in [true, false] {
        let [live, backup] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let live = Database::sqlite(live.path());
        let mut world = World::with(LINT, Commit::new(), &[("database_url", &live.url)]).await;

        let pr = world.open("work", &["src/a.c"]).await;
        if is_backup_early {
            back_up(&live, backup.path()).await;
        }
        world.finish_jobs(1).await;
        if !is_backup_early {
            back_up(&live, backup.path()).await;
        }
        world.repo.rerun_check("writer", &pr.check("lint"));
        world.finish_jobs(0).await;
        assert_eq!(states(&pr.checks()), GREEN);

        let restored = Database::sqlite(backup.path()).url;
        world.server = Server::start(&world.github, &[("database_url", &restored)]).await;
        for _ in 0..3 {
            world.wait(5 * MINUTE).await;
            world.finish_jobs(1).await;
        }
        world.say(&pr, "writer", "/test lint").await;
        world.finish_jobs(1).await;
        assert_eq!(states(&pr.checks()), ["lint: failure", "proofgate: failure"]);
        assert!(report(&pr).unwrap().contains("1 failed"));
    }
}
