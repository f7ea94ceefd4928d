//! Jobs that run real tools.

use proofgate::internals::{judge::OutcomeDetail, model::Verdict, render};
use serde_json::json;

use super::rig::{Rig, job, judged_as, report};
use crate::support::{files_below, project, read};

/// Runs [`spirv_suite`], and writes `lit.json`.
pub const SPIRV_RUN: &str = "lit -sv -o lit.json test";

/// A change to [`spirv_suite`] that breaks `SPIRV :: extension.ll`.
pub const SPIRV_REGRESSION: (&str, &str) =
    ("translator.sh", include_str!("../../fixtures/spirv-suite/regressed-translator.sh"));

/// The files of a repository with a lit suite for llvm-spirv, of which `known-bug.ll` always fails.
pub fn spirv_suite() -> Vec<(String, String)> {
    let root = project("tests/fixtures/spirv-suite");
    let files = files_below(&root.join("test")).into_iter().chain([root.join("translator.sh")]);
    files
        .map(|path| (path.strip_prefix(&root).unwrap().display().to_string(), read(path)))
        .collect()
}

#[test]
#[ignore = "needs lit, llvm-spirv-15, llvm-15 and llvm-15-tools"]
fn a_real_lit_suite_blocks_only_on_its_regression() {
    let rig = Rig::new();
    let suite = spirv_suite();
    let base = rig.commit(&suite.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    let harmless = rig.commit(&[("README", "")]);
    let regressed = rig.commit(&[SPIRV_REGRESSION]);
    let fields = json!({ "scripts": { "run": SPIRV_RUN }, "judge": judged_as("tests", &["lit.json"], json!({})) });

    rig.exec(&job(Some(&base), &harmless, fields.clone()))
        .assert(Verdict::Pass, "1 already failing");
    let done = rig.exec(&job(Some(&base), &regressed, fields));
    done.assert(Verdict::Fail, "1 new failure, 1 already failing");
    assert_eq!(render::outcome::annotations(&done.outcome())[0].path, "test/extension.ll");
}

#[test]
#[ignore = "needs hyperfine"]
fn a_real_slowdown_is_caught_with_hyperfine() {
    let rig = Rig::new();
    let work = |n| format!("BEGIN {{ for (i = 0; i < {n}; i++) sum += i }}");
    let base = rig.commit(&[("work.awk", &work(300_000))]);
    let head = rig.commit(&[("work.awk", &work(3_000_000))]);
    let run = "hyperfine -N --runs 5 --export-json out.json --command-name sum 'awk -f work.awk'";
    let fields = json!({ "scripts": { "run": run }, "judge": judged_as("benchmark", &["out.json"], json!({})) });
    let outcome = rig.exec(&job(Some(&base), &head, fields)).outcome();

    assert!(outcome.is_benchmark_regression(), "{}", report(&outcome));
    let OutcomeDetail::Benchmarks(comparison) = outcome.detail else { panic!("no comparison") };
    assert_eq!(comparison.benchmarks[0].name, "sum");
}
