//! The target moves on under a pull request: new merge previews, and the merge queue.

use crate::{
    fake::{Commit, Fault, Mergeability, Pr},
    support::{MINUTE, SECOND},
    world::{POLICY, World, finish, states},
};

const TWO_CHECKS: &str = "
version: 1
runners: { hosted: { labels: [linux] } }
checks:
  lint: { runner: hosted, run: 'true' }
  unit: { runner: hosted, run: 'test ! -e broken' }
";

/// As GitHub does once a preview is 12 hours old.
fn renew_preview(pr: &Pr) -> String {
    pr.set_mergeability(Mergeability::Computed);
    pr.merge_preview().unwrap()
}

#[tokio::test]
async fn a_retest_takes_the_mended_target_and_keeps_what_has_passed() {
    for is_preview_renewed in [true, false] {
        let world = World::with(TWO_CHECKS, Commit::new().write("broken", ""), &[]).await;
        let pr = world.open("work", &["src/a.c"]).await;
        world.run_jobs().await;
        assert_eq!(pr.check("unit").state(), "failure");

        world.repo.push("main", Commit::new().delete("broken"));
        if is_preview_renewed {
            renew_preview(&pr);
        }
        world.say(&pr, "writer", "/retest").await;
        world.run_jobs().await;
        assert_eq!(states(&pr.checks()), ["lint: success", "proofgate: success", "unit: success"]);
        assert_eq!(world.repo.runs().len(), 3);
    }
}

#[tokio::test]
async fn a_new_check_finds_the_script_that_came_with_it() {
    for is_preview_renewed in [true, false] {
        let world = World::new(TWO_CHECKS).await;
        let pr = world.open("work", &["src/a.c"]).await;
        world.run_jobs().await;

        let policy = format!("{TWO_CHECKS}  new: {{ runner: hosted, run: 'sh new.sh' }}");
        world
            .repo
            .push("main", Commit::new().write(POLICY, policy).write("new.sh", "test -e src/a.c"));
        if is_preview_renewed {
            renew_preview(&pr);
        }
        world.run_jobs().await;
        assert!(pr.check("new").is_green() && pr.check("proofgate").is_green());
        assert_eq!(world.repo.runs().len(), 3);
    }
}

#[tokio::test]
async fn the_runners_merge_is_compared_with_the_tip_and_a_conflict_leaves_the_head() {
    let policy = TWO_CHECKS
        .replace(
            "run: 'test ! -e broken'",
            "run: 'echo $PROOFGATE_SIDE $(cat src/a.c later) >>$NOTES; cp r.xml out.xml', \
         tests: { reports: [out.xml], baseline: always }",
        )
        .replace("later)", "later || true)");
    let report = Commit::new().write("r.xml", "<testsuite><testcase name='t'/></testsuite>");
    for (moved, expected) in
        [("later", "head work tip\nbase tip\n"), ("src/a.c", "head work\nbase\n")]
    {
        let world = World::with(&policy, report.clone(), &[]).await;
        let pr = world.repo.open_pr("work", Commit::new().write("src/a.c", "work\n"));
        world.repo.push("main", Commit::new().write(moved, "tip"));
        world.settle().await;

        let notes = tempfile::NamedTempFile::new().unwrap();
        world.repo.runs()[1].execute_with(&[("NOTES", notes.path().to_str().unwrap())]);
        world.settle().await;
        assert_eq!(crate::support::read(notes.path()), expected);
        assert!(pr.check("unit").is_green());
    }
}

#[tokio::test]
async fn a_job_whose_preview_is_gone_runs_again_on_the_next_one() {
    let world = World::new(TWO_CHECKS).await;
    let pr = world.open("work", &["src/a.c"]).await;
    let runs = world.repo.runs();
    finish(&runs[0], 0);
    world.settle().await;

    let old = format!("/git/commits/{}", pr.merge_preview().unwrap());
    world.repo.push("main", Commit::new().write("later", ""));
    let new = renew_preview(&pr);
    world.github.fault_always(Fault::FailBefore(404), move |it| it.is("GET", &old));
    runs[1].finish("failure", Vec::new());
    world.settle().await;
    world.wait(MINUTE).await;

    let [run] = &world.repo.live_runs()[..] else { panic!("one job runs again") };
    assert!(run.job()["check"] == "unit" && run.job()["head"] == new);
    world.finish_jobs(0).await;
    assert!(pr.check("proofgate").is_green());
}

#[tokio::test]
async fn an_override_reaches_its_own_entry_in_the_queue_and_no_other() {
    for (check, is_queued_first) in [("unit", false), ("unit", true), ("proofgate", false)] {
        let world = World::new(TWO_CHECKS).await;
        let pr = world.open("breaks", &["broken"]).await;
        let behind = world.open("innocent", &["src/a.c"]).await;
        world.run_jobs().await;

        let early = is_queued_first.then(|| pr.enqueue());
        world.settle().await;
        world.say(&pr, "admin", &format!("/override {check} it is known")).await;
        let own = early.unwrap_or_else(|| pr.enqueue());
        let next = behind.enqueue();
        world.run_jobs().await;
        assert!(
            own.check("proofgate").is_green() && own.check(check).summary.contains("it is known")
        );
        assert_eq!(next.check("proofgate").state(), "failure");
    }
}

#[tokio::test]
async fn a_cancel_that_was_written_before_a_push_leaves_the_new_head_alone() {
    let world = World::new(TWO_CHECKS).await;
    let pr = world.open("work", &["src/a.c"]).await;
    pr.comment("writer", "/cancel");
    world.clock.advance(2 * SECOND);
    pr.push(Commit::new().write("src/a.c", "more"));
    world.finish_jobs(0).await;
    assert!(pr.check("proofgate").is_green());
    assert!(pr.app_comments()[0].body.contains("say it again"));
}
