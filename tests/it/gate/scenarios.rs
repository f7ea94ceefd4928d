//! Faults that users of other gates have met, from real repositories to the check's title.

use proofgate::internals::{
    gate,
    gate::GateTrigger,
    git::CommitSpan,
    model::{CheckId, Sha},
    render,
};
use tempfile::TempDir;

use super::repo::*;
use crate::policy::valid;

fn start() -> (Repo, Sha) {
    let repo = Repo::new();
    let main = repo.commit(&[], &["docs/a.cpp", "mlir/b.cpp"]);
    (repo, main)
}

fn numbered(folder: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{folder}/{n}.cpp")).collect()
}

#[track_caller]
fn check(repo: &Repo, span: &CommitSpan, paths: &str, expected: &str) {
    let policy = valid(&format!(
        "version: 1\non: [pull_request, push]\nrunners: {{ any: {{ labels: [linux] }} }}\n\
         checks: {{ build: {{ runner: any, run: make, paths: [{paths}] }} }}"
    ));
    let trigger = match span {
        CommitSpan::Merge { .. } => GateTrigger::PullRequest { target: None },
        CommitSpan::Push { .. } => GateTrigger::Push { branch: None },
    };
    let dir = TempDir::new().unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let change = runtime.block_on(mirrors(&dir).change_set(&repo.remote(), span));
    let decision = gate::decide(&policy, &trigger, &change);
    let id = CheckId::new("build");
    let action = if decision.checks[&id].runs() { "run" } else { "skip" };
    assert_eq!(format!("{action}: {}", render::gate::reason(&decision, &id)), expected);
}

#[test]
fn the_one_file_in_scope_is_found_past_every_limit_of_the_api() {
    let (repo, main) = start();
    for (before, after, total) in [(414, 0, "415"), (3453, 0, "3,454"), (1499, 500, "2,000")] {
        let paths = [numbered("external", before), numbered("mlir", 1), numbered("tools", after)];
        let head = repo.commit(&[&main], &paths.concat());
        let expected =
            format!("run: 1 of {total} changed files is in scope: mlir/0.cpp matches mlir/**");
        check(&repo, &merge(&main, &head), "mlir/**", &expected);
        check(&repo, &push(&main, &head), "mlir/**", &expected);
    }
}

#[test]
fn a_move_out_of_scope_counts_as_much_as_a_move_into_it() {
    let (repo, main) = start();
    for (from, to, name) in [("mlir", "docs", "b.cpp"), ("docs", "mlir", "a.cpp")] {
        let head = repo.edit(&[&main], |files| {
            let file = files.remove(format!("{from}/{name}").as_bytes()).unwrap();
            files.insert(format!("{to}/{name}").into(), file);
        });
        let expected =
            format!("run: 1 of 2 changed files is in scope: mlir/{name} matches mlir/**");
        check(&repo, &merge(&main, &head), "mlir/**", &expected);
    }
}

#[test]
fn a_push_without_a_start_runs_the_check() {
    let (repo, main) = start();
    let head = repo.commit(&[&main], &["docs/a.cpp"]);
    for (before, why) in
        [('1', "the push rewrote the branch's history"), ('0', "the branch is new")]
    {
        let expected = format!("run: Nothing is skipped, because {why}");
        check(&repo, &push(&absent(before), &head), "mlir/**", &expected);
    }
}

#[test]
fn what_the_target_gains_is_not_part_of_the_change() {
    let (repo, main) = start();
    let span =
        merge(&repo.commit(&[&main], &["mlir/b.cpp"]), &repo.commit(&[&main], &["docs/a.cpp"]));
    check(&repo, &span, "mlir/**", "skip: The one changed file is out of scope");
}

#[test]
fn a_negated_pattern_takes_files_out_and_brings_none_in() {
    let (repo, main) = start();
    let out = "skip: The one changed file is out of scope";
    let within = "run: 1 of 1 changed file is in scope: mobile/a.kt matches mobile/**";
    for (path, expected) in [("web/x.ts", out), ("mobile/a.md", out), ("mobile/a.kt", within)] {
        let span = merge(&main, &repo.commit(&[&main], &[path]));
        check(&repo, &span, "'mobile/**', '!mobile/**/*.md'", expected);
    }
}

#[test]
fn names_that_git_would_quote_are_in_scope() {
    let (repo, main) = start();
    for (path, shown) in [("mlir/café.cpp", "mlir/café.cpp"), ("mlir/a\tb.cpp", r"mlir/a\tb.cpp")]
    {
        let expected = format!("run: 1 of 1 changed file is in scope: {shown} matches mlir/**");
        check(&repo, &merge(&main, &repo.commit(&[&main], &[path])), "mlir/**", &expected);
    }
}
