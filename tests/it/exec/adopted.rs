//! `exec --repo`: a checkout that earlier steps made.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use proofgate::internals::{model::Verdict, protocol::ExecJob};
use serde_json::json;

use super::rig::{self, Done, RUN_SUITE, Rig, job, judged_as, report};
use crate::support::{
    git::{commit, git, head_of, init},
    write,
};

const NESTED: &str = "llvm-project/llvm/projects/translator";

/// As make does it: compiles only the sources that are newer than their objects.
const BUILD: &str = r#"for source in src/*.c; do
        object=../../../../build/$(basename "$source" .c).o
        if [ "$source" -nt "$object" ]; then cp "$source" "$object"; echo "$PROOFGATE_SIDE $source" >> "$NOTES"; fi
    done"#;

fn date_back(path: &Path, hours: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
}

/// The translator's shape: a shallow, sparse, partial clone inside another project's checkout, and
/// beside that a build tree that was restored after it.
fn translator(rig: &Rig) -> (ExecJob, PathBuf) {
    let base = rig.commit(&[
        ("src/reader.c", "1"),
        ("src/writer.c", "1"),
        ("docs/big", "1"),
        ("NOTICE", ""),
        ("suite.txt", "a PASS\nb PASS\nc FAIL"),
    ]);
    let head = rig.commit(&[
        ("src/writer.c", "2"),
        ("docs/big", "2"),
        ("suite.txt", "a PASS\nb FAIL\nc FAIL"),
    ]);
    git(&rig.origin, &["config", "uploadpack.allowFilter", "true"]);
    init(&rig.path("llvm-project"));
    commit(&rig.path("llvm-project"), &[("llvm/CMakeLists.txt", "")]);

    git(
        &rig.path(""),
        &["clone", "-q", "--depth=1", "--filter=blob:none", "--sparse", &rig.url(), NESTED],
    );
    let checkout = rig.path(NESTED);
    git(&checkout, &["sparse-checkout", "set", "src"]);
    write(&checkout, &[("generated.inc", "untracked")]);
    write(&rig.path("build"), &[("reader.o", "1"), ("writer.o", "2")]);
    for name in ["reader", "writer"] {
        date_back(&checkout.join(format!("src/{name}.c")), 2);
        date_back(&rig.path(&format!("build/{name}.o")), 1);
    }
    let scripts = json!({ "shell": "bash", "build": BUILD, "run": RUN_SUITE });
    let fields =
        json!({ "scripts": scripts, "judge": judged_as("tests", &["lit.json"], json!({})) });
    (job(Some(&base), &head, fields), checkout)
}

fn exec_in(rig: &Rig, job: &ExecJob, checkout: &Path) -> Done {
    rig.exec_with(job, |command| {
        command.arg("--repo").arg(checkout);
    })
}

#[test]
fn a_nested_checkout_is_swapped_and_built_incrementally() {
    let rig = Rig::new();
    let (job, checkout) = translator(&rig);
    let outer = head_of(&rig.path("llvm-project"));

    exec_in(&rig, &job, Path::new(NESTED))
        .assert(Verdict::Fail, "1 new failure, 1 already failing");
    assert_eq!(rig.notes(), "base src/writer.c\n");
    assert_eq!(head_of(&checkout), job.head);
    assert_eq!(head_of(&rig.path("llvm-project")), outer);
    assert!(checkout.join("generated.inc").exists() && !checkout.join("docs").exists());
    assert_eq!(git(&checkout, &["rev-list", "--count", "HEAD"]), "1");
}

#[test]
fn edits_that_earlier_steps_made_are_never_lost() {
    for (edited, verdict) in [("NOTICE", Verdict::Fail), ("src/writer.c", Verdict::Unknown)] {
        let rig = Rig::new();
        let (job, checkout) = translator(&rig);
        write(&checkout, &[(edited, "patched")]);

        let outcome = exec_in(&rig, &job, &checkout).outcome();
        assert_eq!(outcome.verdict, verdict);
        assert_eq!(report(&outcome).contains("would be overwritten"), verdict == Verdict::Unknown);
        assert_eq!(fs::read_to_string(checkout.join(edited)).unwrap(), "patched");
    }
}

#[test]
fn a_folder_inside_another_checkout_is_not_taken_for_one() {
    let rig = Rig::new();
    let (job, _) = translator(&rig);
    let done = exec_in(&rig, &job, Path::new("llvm-project/llvm"));

    done.assert(Verdict::Unknown, "The commit's checkout could not be carried out");
    assert!(report(&done.outcome()).contains("llvm-project/llvm is not the top of a git checkout"));
}

#[test]
fn a_full_clone_on_another_commit_gets_the_head_and_keeps_its_history() {
    let rig = Rig::new();
    rig.commit(&[("file", "old")]);
    git(&rig.path(""), &["clone", "-q", &rig.url(), "clone"]);
    let head = rig.commit(&[("file", "new")]);
    let job = job(None, &head, json!({ "scripts": { "run": "grep new file" } }));

    exec_in(&rig, &job, Path::new("clone")).assert(Verdict::Pass, "Passed");
    assert_eq!(git(&rig.path("clone"), &["rev-list", "--count", "HEAD"]), "2");
}

#[test]
fn a_benchmarks_base_gets_a_tree_of_its_own() {
    let rig = Rig::new();
    let (job, checkout) = translator(&rig);
    let run = r#"echo "[{\"name\": \"write\", \"unit\": \"ms\", \"value\": $(cat src/writer.c)00}]" > out.json"#;
    let fields = json!({ "scripts": { "run": run }, "judge": judged_as("benchmark", &["**/out.json"], json!({})) });
    let job = rig::job(job.base.as_ref(), &job.head, fields);

    assert!(exec_in(&rig, &job, &checkout).outcome().is_benchmark_regression());
    assert_eq!(head_of(&checkout), job.head);
}

#[test]
fn saved_reports_inside_the_checkout_are_not_deleted_as_stale() {
    let rig = Rig::new();
    let base = rig.commit(&[("suite.txt", "a PASS\nb PASS")]);
    let head = rig.commit(&[("suite.txt", "a PASS\nb FAIL")]);
    let fields = json!({ "scripts": { "run": RUN_SUITE }, "judge": judged_as("tests", &["**/lit.json"], json!({})) });
    git(&rig.path(""), &["init", "-q"]);

    exec_in(&rig, &job(Some(&base), &head, fields), Path::new("."))
        .assert(Verdict::Fail, "1 new failure");
}
