//! What a job with `checkout` or `reuse` finds on its runner.

use proofgate::internals::{model::Verdict, protocol::ExecJob};
use serde_json::{Value, json};

use crate::{
    exec::rig::{RUN_SUITE, Rig, job, judged_as, report},
    support::git,
};

const FILES: [(&str, &str); 4] =
    [("src/a.c", "1"), ("src/a.md", "never fetched"), ("docs/a", "1"), ("src/.gitattributes", "")];
const LIST: &str = r#"find . -type f ! -path './.git/*' | sort | xargs >> "$NOTES""#;

fn rig_and_job(scripts: Value) -> (Rig, ExecJob) {
    let rig = Rig::new();
    git::git(&rig.origin, &["config", "uploadpack.allowFilter", "true"]);
    let base = rig.commit(&FILES);
    let head = rig.commit(&[("src/a.c", "2"), ("docs/a", "2")]);
    let job = job(Some(&base), &head, json!({ "scripts": scripts }));
    (rig, job)
}

#[test]
fn a_job_gets_only_the_files_that_match_and_git_shows_the_real_commit() {
    let run = format!(
        r#"{LIST}
        test -z "$(git status --porcelain)"
        test "$(git rev-parse HEAD)" = "$PROOFGATE_HEAD_SHA"
        xargs -0 < "$PROOFGATE_CHANGED_FILES" >> "$NOTES"
        git config remote.origin.url /nowhere
        git diff "$PROOFGATE_BASE_SHA" -- src | tail -n 2 | head -n 1 >> "$NOTES"
        git rev-list --objects --missing=print HEAD | grep -c '^?' >> "$NOTES""#
    );
    let (rig, job) = rig_and_job(json!({ "run": run, "checkout": ["src/**", "!**.md"] }));
    rig.exec(&job).assert(Verdict::Pass, "Passed");
    assert_eq!(rig.notes(), "./src/.gitattributes ./src/a.c\nsrc/a.c\n+2\n1\n");
}

#[test]
fn a_reusable_job_sees_nothing_of_its_commit_but_its_files() {
    let run = format!(
        r#"{LIST}; git log --all --reflog --stat >> "$NOTES"; env | grep -v MARK= | sort >> "$NOTES""#
    );
    let scripts = json!({ "run": run, "checkout": ["src/**"], "is_reusable": true });
    let (rig, first) = rig_and_job(scripts.clone());
    let later = rig.commit(&[("docs/a", "3")]);
    let second =
        job(Some(&first.head), &later, json!({ "scripts": scripts, "event": "push", "pr": null }));

    let mut seen = Vec::new();
    for job in [&first, &second] {
        let done = rig.exec_with(job, |command| {
            command
                .env("GITHUB_SHA", job.head.as_str())
                .env("GITHUB_EVENT_PATH", job.head.as_str());
        });
        done.assert(Verdict::Pass, "Passed");
        seen.push(rig.notes());
        std::fs::remove_file(rig.path("notes")).unwrap();
    }
    assert!(seen[0].starts_with("./src/.gitattributes ./src/a.c ./src/a.md\ncommit "));
    assert_eq!(seen[0], seen[1]);
}

#[test]
fn the_base_gets_the_same_checkout_in_a_clean_tree_and_a_shared_one() {
    for (base_tree, is_reusable) in itertools::iproduct!(["clean", "shared"], [false, true]) {
        let rig = Rig::new();
        git::git(&rig.origin, &["config", "uploadpack.allowFilter", "true"]);
        let base =
            rig.commit(&[("suite.txt", "a PASS\nold FAIL\n"), ("src/old", ""), ("docs/a", "1")]);
        let head =
            rig.commit(&[("suite.txt", "a FAIL\nold FAIL\n"), ("src/new", ""), ("docs/a", "2")]);
        let run = format!("rm -f lit.json; {LIST}\n{RUN_SUITE}");
        let fields = json!({
            "scripts": { "run": run, "checkout": ["suite.txt", "src/**"], "is_reusable": is_reusable },
            "judge": judged_as("tests", &["lit.json"], json!({ "base_tree": base_tree, "retries": 1 })),
        });
        rig.exec(&job(Some(&base), &head, fields))
            .assert(Verdict::Fail, "1 new failure, 1 already failing");
        let (of_head, of_base) = ("./src/new ./src/old ./suite.txt\n", "./src/old ./suite.txt\n");
        assert_eq!(rig.notes(), [of_head, of_base, of_head].concat());
    }
}

#[test]
fn a_checkout_without_files_and_an_adopted_one_are_never_green() {
    let (rig, job) = rig_and_job(json!({ "run": "true", "checkout": ["lib/**"] }));
    let outcome = rig.exec(&job).outcome();
    assert!(
        outcome.verdict == Verdict::Unknown
            && report(&outcome).contains("`checkout` matches no file")
    );

    let (rig, job) = rig_and_job(json!({ "run": "true", "is_reusable": true }));
    let done = rig.exec_with(&job, |command| _ = command.arg("--repo").arg(&rig.origin));
    let outcome = done.outcome();
    assert!(
        outcome.verdict == Verdict::Unknown && report(&outcome).contains("cannot adopt a checkout")
    );
}

#[test]
fn only_the_submodules_that_match_are_checked_out() {
    let rig = Rig::new();
    let library = git::repository(&[("lib.c", "")]);
    for path in ["wanted/lib", "other/lib"] {
        let add = ["-c", "protocol.file.allow=always", "submodule", "add", "-q"];
        git::git(&rig.origin, &[&add[..], &[library.path().to_str().unwrap(), path]].concat());
    }
    let head = rig.commit(&[]);
    let run = r#"find . -name '*.c' >> "$NOTES""#;
    let scripts = json!({ "run": run, "checkout": ["wanted/lib/**"], "submodules": "top_level" });
    let done = rig.exec_with(&job(None, &head, json!({ "scripts": scripts })), |command| {
        command.env("GIT_ALLOW_PROTOCOL", "file");
    });
    done.assert(Verdict::Pass, "Passed");
    assert_eq!(rig.notes(), "./wanted/lib/lib.c\n");
}
