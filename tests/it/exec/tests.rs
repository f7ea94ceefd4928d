//! Test jobs: when the base runs, what is retried, and what is deleted.

use proofgate::internals::{
    exec,
    judge::PriorEvidence,
    model::{MachineName, Verdict},
    protocol::ExecJob,
    render,
};
use serde_json::{Value, json};

use super::rig::{RUN_SUITE, Rig, assert_outcome, edit_run, job, judged_as, report};
use crate::support::stored;

const HEAD_ONLY: &str = "head checkout, head build, head run";
const BOTH: &str = "head checkout, head build, head run, base checkout, base build, base run";

fn suite_job(rig: &Rig, base: &str, head: &str, rules: Value) -> ExecJob {
    let base = rig.commit(&[("suite.txt", base), ("test/b.ll", "")]);
    let head = rig.commit(&[("suite.txt", head)]);
    let scripts = json!({ "build": "true", "run": RUN_SUITE });
    job(
        Some(&base),
        &head,
        json!({ "scripts": scripts, "judge": judged_as("tests", &["lit.json"], rules) }),
    )
}

fn before_run(job: &mut ExecJob, script: &str) {
    edit_run(job, |run| format!("{script}\n{run}"));
}

#[test]
fn the_base_runs_only_when_the_rules_need_it() {
    for (baseline, head, steps, verdict) in [
        ("on-failure", "a PASS\nb PASS\nc PASS", HEAD_ONLY, Verdict::Pass),
        ("on-failure", "a PASS\nb PASS\nc FAIL", BOTH, Verdict::Pass),
        ("on-failure", "a PASS\nb FAIL\nc FAIL", BOTH, Verdict::Fail),
        ("always", "a PASS\nb PASS\nc PASS", BOTH, Verdict::Pass),
        ("never", "a PASS\nb PASS\nc FAIL", HEAD_ONLY, Verdict::Fail),
        ("always", "", HEAD_ONLY, Verdict::Unknown),
    ] {
        let rig = Rig::new();
        let done = rig.exec(&suite_job(
            &rig,
            "a PASS\nb PASS\nc FAIL",
            head,
            json!({ "baseline": baseline }),
        ));
        assert_eq!(
            (done.steps().as_str(), done.outcome().verdict),
            (steps, verdict),
            "{baseline}: {head}"
        );
    }
}

#[test]
fn a_new_failure_is_annotated_on_its_source() {
    let rig = Rig::new();
    let done = rig.exec(&suite_job(&rig, "a PASS\nb.ll PASS", "a PASS\nb.ll FAIL", json!({})));

    done.assert(Verdict::Fail, "1 new failure");
    let annotations = render::outcome::annotations(&done.outcome());
    assert_eq!(annotations.iter().map(|it| it.path.as_str()).collect::<Vec<_>>(), ["test/b.ll"]);
}

#[test]
fn a_shared_tree_is_touched_only_where_it_differs_and_loses_the_heads_edits() {
    let rig = Rig::new();
    rig.commit(&[("same.c", ""), ("touched.c", ""), ("edited.lock", "clean\n")]);
    let mut job = suite_job(
        &rig,
        "a PASS\nb FAIL",
        "a PASS\nb FAIL\nc PASS",
        json!({ "base_tree": "shared" }),
    );
    job.scripts.build = Some(
        r#"if [ "$PROOFGATE_SIDE" = head ]; then
            echo dirty > edited.lock; touch -t 200001010000 touched.c suite.txt same.c test/b.ll
            touch -t 200101010000 output.o
        else
            { find . -type f -newer output.o ! -path './.git/*' ! -name lit.json | sort; cat edited.lock; } > "$NOTES"
        fi"#
        .into(),
    );
    assert_eq!(rig.exec(&job).outcome().verdict, Verdict::Pass);
    assert_eq!(rig.notes(), "./edited.lock\n./suite.txt\nclean\n");
}

#[test]
fn no_earlier_report_speaks_for_a_run() {
    let rig = Rig::new();
    let passing = r#"{"__version__": [18, 1, 0], "tests": [{"name": "S :: a", "code": "PASS"}]}"#;
    rig.commit(&[("lit.json", passing)]);
    let mut job = suite_job(&rig, "a PASS\nb PASS", "a PASS\nb FAIL", json!({}));

    before_run(&mut job, "[ $PROOFGATE_SIDE = head ] || { echo no tests here; exit 0; }");
    let outcome = rig.exec(&job).outcome();
    assert_eq!(outcome.verdict, Verdict::Unknown, "the commit's report was read as the base's");
    assert!(
        report(&outcome)
            .contains("The log of the base's run (exit code 0) ends:\n\n```text\nno tests here")
    );

    edit_run(&mut job, |_| "true".into());
    assert_eq!(rig.exec(&job).outcome().verdict, Verdict::Unknown, "a committed report counted");
}

#[test]
fn a_base_that_does_not_build_neither_blames_nor_excuses() {
    for (head, verdict) in [("a PASS\nb FAIL", Verdict::Unknown), ("a PASS\nb PASS", Verdict::Pass)]
    {
        let rig = Rig::new();
        let mut job = suite_job(&rig, "a PASS\nb FAIL", head, json!({ "baseline": "always" }));
        job.scripts.build =
            Some("[ $PROOFGATE_SIDE = head ] || { echo undefined symbol; exit 1; }".into());
        let outcome = rig.exec(&job).outcome();
        assert_eq!(outcome.verdict, verdict);
        assert_eq!(report(&outcome).contains("undefined symbol"), verdict == Verdict::Unknown);
    }
}

#[test]
fn a_head_that_is_killed_has_no_verdict_and_one_that_does_not_build_fails() {
    let rig = Rig::new();
    let mut job = suite_job(&rig, "a PASS", "a PASS", json!({}));
    edit_run(&mut job, |run| format!("{run}\nkill -9 $$"));
    rig.exec(&job).assert(Verdict::Unknown, "The commit's run was killed by signal 9");

    job.scripts.build = Some("exit 1".into());
    rig.exec(&job).assert(Verdict::Fail, "The commit's build failed");
}

#[test]
fn a_stored_baseline_blames_on_its_own_machine_and_never_excuses() {
    let rig = Rig::new();
    let base = "a PASS\nb PASS\nc PASS";
    let by_chance = suite_job(&rig, base, "a PASS\nb FAIL\nc PASS", json!({}));
    let push = ExecJob { base: None, ..by_chance };
    let stored = stored(&rig.exec(&push).judge(&PriorEvidence::default()).head_tests.unwrap());
    let prior = PriorEvidence {
        baselines: vec![(MachineName::new("rig"), stored)],
        ..PriorEvidence::default()
    };

    for (head, machine, steps, headline) in [
        ("a PASS\nb PASS\nc FAIL", "rig", HEAD_ONLY, "1 new failure"),
        ("a PASS\nb PASS\nc FAIL", "other", BOTH, "1 new failure"),
        ("a PASS\nb FAIL\nc PASS", "rig", BOTH, "1 new failure"),
    ] {
        let mut job = suite_job(&rig, base, head, json!({}));
        job.stored_baselines =
            serde_json::from_value(json!([{ "machine": machine, "failing": ["S :: b"] }])).unwrap();
        let done = rig.exec(&job);
        assert_eq!(done.steps(), steps, "{head} on {machine}");
        assert_outcome(&done.judge(&prior).outcome, Verdict::Fail, headline);
    }
    let without_its_base = rig.exec(&push).judge(&prior).outcome;
    assert_outcome(&without_its_base, Verdict::Unknown, "the base was not run for this change");
}

#[test]
fn only_new_failures_are_retried_and_on_the_rebuilt_head() {
    let rig = Rig::new();
    let rules = json!({ "retries": 3 });
    let mut job =
        suite_job(&rig, "a PASS\nflaky PASS\nold FAIL", "a PASS\nflaky FAIL\nold FAIL", rules);
    job.scripts.build = Some("git rev-parse HEAD > built".into());
    before_run(
        &mut job,
        r#"if [ -n "$PROOFGATE_RETRY_FILE" ]; then
            [ "$(cat built)" = "$PROOFGATE_HEAD_SHA" ]
            cat "$PROOFGATE_RETRY_FILE" >> "$NOTES"
            [ "$(wc -l < "$NOTES")" -lt 2 ] || echo 'flaky PASS' > suite.txt
        fi"#,
    );
    let done = rig.exec(&job);

    done.assert(Verdict::Pass, "1 flaky");
    assert_eq!(done.steps(), format!("{BOTH}, {HEAD_ONLY}, head run"));
    assert_eq!(rig.notes(), "S :: flaky\nS :: flaky\n");
}

#[test]
fn a_retry_does_not_pass_on_what_an_earlier_run_left() {
    for base_tree in ["clean", "shared"] {
        let rig = Rig::new();
        let rules = json!({ "retries": 2, "base_tree": base_tree });
        let mut job = suite_job(&rig, "a PASS\nb PASS", "a PASS\nb FAIL", rules);
        before_run(&mut job, "if [ -d made ]; then echo 'b PASS' > suite.txt; fi; mkdir -p made");
        rig.exec(&job).assert(Verdict::Fail, "1 new failure");
    }
}

#[test]
fn a_failure_that_stays_blocks_after_its_retries() {
    let rig = Rig::new();
    let done =
        rig.exec(&suite_job(&rig, "a PASS\nb PASS", "a PASS\nb FAIL", json!({ "retries": 2 })));
    done.assert(Verdict::Fail, "1 new failure");
    assert_eq!(done.result.steps.last().unwrap().round, 3);
}

#[test]
fn a_run_of_a_branch_has_no_base_to_excuse_a_failure() {
    let rig = Rig::new();
    let job = suite_job(&rig, "", "a PASS\nb FAIL", json!({}));
    for (event, verdict) in [("schedule", Verdict::Fail), ("push", Verdict::Fail)] {
        let job = ExecJob {
            base: None,
            event: serde_json::from_value(json!(event)).unwrap(),
            ..job.clone()
        };
        assert_eq!(rig.exec(&job).outcome().verdict, verdict, "{event}");
    }
}

#[test]
fn patterns_take_files_and_folders_and_nothing_else() {
    let files = "a.xml deep/b.xml out/c.xml out/sub/d.xml out/sub/e.log out/we:ird.xml nv.json nv.json-bin/0.bin";
    for (patterns, expected) in [
        (&["*.xml"][..], "a.xml"),
        (&["out/*/*.xml"], "out/sub/d.xml"),
        (&["out/sub"], "out/sub/d.xml out/sub/e.log"),
        (&["o*", "!**/*.log"], "out/c.xml out/sub/d.xml out/we%3Aird.xml"),
        (&["**/*.xml", "!out"], "a.xml deep/b.xml"),
        (&["linked/d.xml", "missing/*.xml"], "linked/d.xml"),
        (&["nv.json"], "nv.json nv.json-bin/0.bin"),
    ] {
        let rig = Rig::new();
        let run = format!("mkdir -p deep out/sub nv.json-bin; ln -s out/sub linked; touch {files}");
        let fields =
            json!({ "scripts": { "run": run }, "judge": judged_as("tests", patterns, json!({})) });
        let done = rig.exec(&job(None, &rig.commit(&[]), fields));
        assert_eq!(done.result.steps[1].reports.join(" "), expected, "{patterns:?}");
    }
}

#[test]
fn a_search_goes_no_further_than_its_pattern_can_reach() {
    for (pattern, start, depth) in [
        ("build/lit.json", "build/lit.json", 0),
        ("*.xml", "", 1),
        ("build/test/*/out-?.json", "build/test/", 2),
        ("build/Testing/**/Test.xml", "build/Testing/", usize::MAX),
    ] {
        assert_eq!(exec::search_area(pattern), (start, depth));
    }
}

/// Python's bytecode cache works so, and so does the `make` of macOS.
#[test]
fn a_cache_that_knows_times_to_the_second_sees_each_swap() {
    let rig = Rig::new();
    let mut job = suite_job(&rig, "a PASS\nb PASS", "a PASS\nb FAIL", json!({ "retries": 1 }));
    let caches = "cached=cache-$(date -r suite.txt +%s)\n[ -e $cached ] || cp suite.txt $cached";
    edit_run(&mut job, |run| format!("{caches}\n{}", run.replace("suite.txt", "$cached")));
    rig.exec(&job).assert(Verdict::Fail, "1 new failure");
}

#[test]
fn a_report_that_is_named_or_that_the_base_had_must_be_there() {
    let clean = "a PASS\nb PASS";
    let old = "a PASS\nb FAIL";
    let new = "a FAIL\nb FAIL";
    for (head, second, verdict, headline) in [
        (clean, "gpu.json", Verdict::Unknown, "lacks a report that the policy names"),
        (old, "gpu.json", Verdict::Unknown, "lacks a report that the policy names"),
        (new, "gpu.json", Verdict::Fail, "1 new failure"),
        (clean, "gpu*.json", Verdict::Pass, "1 fixed"),
        (old, "gpu*.json", Verdict::Unknown, "matches no file"),
        (clean, "of-base/*.json", Verdict::Unknown, "lacks reports that the base had"),
    ] {
        let rig = Rig::new();
        let mut job = suite_job(&rig, old, head, json!({}));
        let other = r#"{"tests": [{"name": "T :: c", "code": "PASS"}]}"#;
        let writes =
            format!("mkdir of-$PROOFGATE_SIDE; echo '{other}' > of-$PROOFGATE_SIDE/1.json");
        before_run(&mut job, &writes);
        let judge = judged_as("tests", &["lit.json", second], json!({}));
        job.judge = serde_json::from_value(judge).unwrap();
        let outcome = rig.exec(&job).outcome();
        assert_outcome(&outcome, verdict, headline);
        assert_eq!(report(&outcome).contains(second), verdict == Verdict::Unknown);
    }
}
