//! A head that does not compile, under the real `cc`.

use proofgate::internals::{
    model::{EventName, Verdict},
    protocol::ExecJob,
    render,
};
use serde_json::json;

use super::rig::{RUN_SUITE, Rig, job, judged_as, report};
use crate::{
    fake::Commit,
    support::git,
    world::{self, World},
};

const SOUND: &str = "int main(void) {\n  return 0;\n}\n";
const BROKEN: &str = "int main(void) {\n  return typo;\n}\n";

/// As in a parallel build, much follows the error.
const COMPILE: &str =
    r#"cc -fsyntax-only "$PWD/src/a.c" || { seq -f '[%g/99] Building' 99; exit 1; }"#;

const MEASURE: &str = r#"echo '[{"name": "a", "unit": "ms", "value": 1}]' > out.json"#;

fn job_of(rig: &Rig, kind: &str, has_build: bool, base: &str, head: &str) -> ExecJob {
    let base = rig.commit(&[("src/a.c", base), ("suite.txt", "a PASS")]);
    let head = rig.commit(&[("src/a.c", head)]);
    let (run, report) =
        if kind == "tests" { (RUN_SUITE, "lit.json") } else { (MEASURE, "out.json") };
    let scripts = if has_build {
        json!({ "build": COMPILE, "run": run })
    } else {
        json!({ "run": format!("{COMPILE}\n{run}") })
    };
    job(
        Some(&base),
        &head,
        json!({ "scripts": scripts, "judge": judged_as(kind, &[report], json!({})) }),
    )
}

#[test]
fn it_fails_with_its_first_error_whether_or_not_the_base_builds() {
    for (kind, has_build, base) in
        itertools::iproduct!(["tests", "benchmark"], [true, false], [SOUND, BROKEN])
    {
        let rig = Rig::new();
        let done = rig.exec(&job_of(&rig, kind, has_build, base, BROKEN));
        let headline =
            if has_build { "The commit's build failed" } else { "failed with a build error" };
        done.assert(Verdict::Fail, headline);

        let outcome = done.outcome();
        let report = report(&outcome);
        assert!(report.contains("The first error, in `src/a.c` at line 2:"), "{report}");
        assert!(report.contains("typo") && report.contains("[99/99]"), "{report}");
        assert_eq!(report.contains("does not build either"), base == BROKEN, "{report}");
        let annotations = render::outcome::annotations(&outcome);
        assert_eq!((&*annotations[0].path, annotations[0].line), ("src/a.c", 2));
    }
}

#[test]
fn a_base_that_alone_does_not_build_is_no_failure_and_gets_no_annotation() {
    for has_build in [true, false] {
        let rig = Rig::new();
        let done = rig.exec(&job_of(&rig, "benchmark", has_build, BROKEN, SOUND));
        done.assert(Verdict::Unknown, "The base's");
        assert!(report(&done.outcome()).contains("The first error:"));
        assert!(render::outcome::annotations(&done.outcome()).is_empty());
    }
}

#[test]
fn the_base_is_not_built_where_that_would_tell_nothing() {
    let stored = json!([{ "machine": "rig" }]);
    let edits: [&dyn Fn(&mut ExecJob); 3] = [
        &|job| job.event = EventName::Push,
        &|job| job.stored_baselines = serde_json::from_value(stored.clone()).unwrap(),
        &|job| job.scripts.build = Some("kill -9 $$".into()),
    ];
    for (edit, verdict) in edits.into_iter().zip([Verdict::Fail, Verdict::Fail, Verdict::Unknown]) {
        let rig = Rig::new();
        let mut job = job_of(&rig, "tests", true, SOUND, BROKEN);
        edit(&mut job);
        let done = rig.exec(&job);
        done.assert(verdict, "The commit's build");
        assert_eq!(done.steps(), "head checkout, head build");
    }
}

#[test]
fn an_adopted_checkout_returns_to_the_head() {
    let rig = Rig::new();
    let job = job_of(&rig, "tests", true, SOUND, BROKEN);
    git::git(&rig.path(""), &["clone", "-q", &rig.url(), "clone"]);
    let done = rig.exec_with(&job, |command| {
        command.args(["--repo", "clone"]);
    });
    assert!(done.steps().ends_with("base build, head checkout"), "{}", done.steps());
    assert_eq!(git::head_of(&rig.path("clone")), job.head);
    assert_eq!(render::outcome::annotations(&done.outcome())[0].path, "src/a.c");
}

#[tokio::test]
async fn the_check_and_the_comment_say_that_the_target_is_broken_too() {
    let policy = format!(
        "version: 1\nrunners: {{ any: {{ labels: [linux] }} }}\nchecks:\n  unit:\n    runner: any\n    \
         build: {}\n    run: lit\n    tests: {{ reports: [lit.json] }}",
        json!(COMPILE),
    );
    let world = World::with(&policy, Commit::new().write("src/a.c", BROKEN), &[]).await;
    let pr = world.open("tidy", &["src/b.c"]).await;
    world.run_jobs().await;
    let check = pr.check("unit");
    assert_eq!(
        check.title,
        "The commit's build failed with exit code 1; main does not build either"
    );
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 failed");
    assert_eq!(check.annotations[0]["path"], "src/a.c");
    assert_eq!(check.annotations[0]["start_line"], 2);
    assert!(world::report(&pr).unwrap().contains("typo"));
}
