//! Nothing that the head's scripts made is there when the base is built.

use std::fs;

use proofgate::internals::{
    model::{Sha, Verdict},
    protocol::ExecJob,
};
use serde_json::{Value, json};

use super::rig::{Done, RUN_SUITE, Rig, job, judged_as, report};
use crate::support::{
    git::{commit, git, init},
    write,
};

/// Links whatever `src` holds, and is up to date as long as no source is newer.
const MAKEFILE: &str = "tool: $(wildcard src/*.c)\n\tcc -o $@ $^\n";
const MAIN: &str =
    "__attribute__((weak)) int hook(void) { return 0; } int main(void) { return hook(); }";

fn test_job(sides: [Sha; 2], build: &str, list_results: &str, rules: Value) -> ExecJob {
    let run = format!("{{ echo sound PASS; {list_results}; }} > suite.txt\n{RUN_SUITE}");
    let scripts = json!({ "build": build, "run": run });
    let fields = json!({ "scripts": scripts, "judge": judged_as("tests", &["lit.json"], rules) });
    job(Some(&sides[0]), &sides[1], fields)
}

fn adds_a_breaking_source(rig: &Rig, rules: Value) -> ExecJob {
    let base = rig.commit(&[("Makefile", MAKEFILE), ("src/main.c", MAIN), (".gitignore", "tool")]);
    let head = rig.commit(&[("src/hook.c", "int hook(void) { return 1; }")]);
    test_job([base, head], "make", "./tool && echo tool PASS || echo tool FAIL", rules)
}

fn adds_a_test_that_is_copied(rig: &Rig, to: &str) -> ExecJob {
    let base = rig.commit(&[("tests/old", "old PASS\n")]);
    let head = rig.commit(&[("tests/new", "new FAIL\n")]);
    let build = format!("mkdir -p {to}; cp tests/* {to}");
    test_job([base, head], &build, &format!("cat {to}/*"), json!({}))
}

/// `prepare` stands for the workflow's earlier steps.
fn exec_adopted(rig: &Rig, job: &ExecJob, prepare: &[(&str, &str)]) -> Done {
    git(&rig.path(""), &["clone", "-q", &rig.url(), "clone"]);
    write(&rig.path("clone"), prepare);
    rig.exec_with(job, |command| {
        command.args(["--repo", "clone"]);
    })
}

#[test]
#[ignore = "needs make"]
fn a_new_source_does_not_stay_linked_into_the_base() {
    let rig = Rig::new();
    let job = adds_a_breaking_source(&rig, json!({}));
    rig.exec(&job).assert(Verdict::Fail, "1 new failure");
    exec_adopted(&rig, &job, &[]).assert(Verdict::Fail, "1 new failure");

    let rig = Rig::new();
    let shared = adds_a_breaking_source(&rig, json!({ "base_tree": "shared" }));
    rig.exec(&shared).assert(Verdict::Pass, "1 already failing");
}

#[test]
fn a_new_test_that_was_copied_is_not_left_for_the_base() {
    for to in ["staged", "../build"] {
        let rig = Rig::new();
        rig.exec(&adds_a_test_that_is_copied(&rig, to)).assert(Verdict::Fail, "1 new failure");
    }
}

#[test]
fn an_adopted_checkout_keeps_what_earlier_steps_made_and_gets_the_heads_products_back() {
    let rig = Rig::new();
    let mut job = adds_a_test_that_is_copied(&rig, "staged");
    let build = job.scripts.build.get_or_insert_default();
    *build += r#"; cat staged/cached >> "$NOTES"; echo "$PROOFGATE_SIDE PASS" > staged/cached"#;
    exec_adopted(&rig, &job, &[("staged/cached", "restored PASS\n")])
        .assert(Verdict::Fail, "1 new failure");

    assert_eq!(rig.notes(), "restored PASS\nrestored PASS\n");
    assert_eq!(fs::read_to_string(rig.path("clone/staged/cached")).unwrap(), "head PASS\n");
    assert!(rig.path("clone/staged/new").exists());
}

#[test]
fn a_build_tree_beside_an_adopted_checkout_is_cleared_too() {
    let rig = Rig::new();
    let job = adds_a_test_that_is_copied(&rig, "../../build");
    let workspace = rig.path("workspace");
    init(&workspace.join("outer"));
    commit(&workspace.join("outer"), &[("README", "")]);
    git(&workspace, &["clone", "-q", &rig.url(), "outer/inner"]);
    write(&workspace, &[("build/cached", "restored PASS\n")]);
    let done = rig.exec_with(&job, |command| {
        command.env("GITHUB_WORKSPACE", &workspace).args(["--repo", "workspace/outer/inner"]);
    });

    done.assert(Verdict::Fail, "1 new failure");
    assert!(report(&done.outcome()).contains("Base: 3 passed"));
    assert!(workspace.join("build/new").exists() && workspace.join("outer/README").exists());
}

#[test]
fn each_side_of_a_benchmark_has_its_own_cargo_target_dir() {
    let rig = Rig::new();
    let main = |ms| {
        format!(
            r##"fn main() {{ print!(r#"[{{{{"name": "a", "unit": "ms", "value": {ms}}}}}]"#) }}"##
        )
    };
    let manifest = "[package]\nname = 'demo'\nedition = '2021'\n[workspace]";
    let base = rig.commit(&[("Cargo.toml", manifest), ("src/main.rs", &main(10))]);
    let head = rig.commit(&[("src/main.rs", &main(20))]);
    let scripts = json!({
        "build": "\"$CARGO\" build --offline",
        "run": "\"$CARGO_TARGET_DIR/debug/demo\" > out.json",
    });
    let fields =
        json!({ "scripts": scripts, "judge": judged_as("benchmark", &["out.json"], json!({})) });
    let done = rig.exec_with(&job(Some(&base), &head, fields), |command| {
        let toolchain =
            std::env::vars().filter(|(name, _)| name == "HOME" || name.starts_with("RUSTUP"));
        command
            .envs(toolchain)
            .env("CARGO", env!("CARGO"))
            .env("CARGO_TARGET_DIR", rig.path("target"));
    });
    done.assert(Verdict::Fail, "1 benchmark regressed");
}
