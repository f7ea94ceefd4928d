//! The example for rocMLIR.

use std::fs;

use tempfile::TempDir;

use super::{assert_has, bash, example, install, run_with_tools, steps, workflow};
use crate::{
    fake::{Commit, NewPr},
    support::{git, read},
    world::{World, states},
};

const ROCMLIR_TOOLS: [(&str, &str); 5] = [
    ("cmake", "touch build/compile_commands.json"),
    ("python3", r#"echo "python3 $*""#),
    ("flake8", r#"echo "flake8 $*"; ! grep -qs unused -- "$@""#),
    ("yapf", r#"echo "yapf $*""#),
    (
        "python",
        r#"[ "$2" != pytest ] ||
        echo '<testsuite><testcase classname="t" name="a"/></testsuite>' > pytest.xml"#,
    ),
];

async fn rocmlir() -> World {
    let files = Commit::new()
        .write("external/llvm-project/clang/tools/clang-format/git-clang-format", "")
        .write("mlir/utils/performance/tests/old.py", "unused")
        .write("mlir/gone.py", "");
    example("rocmlir", "develop", files).await
}

#[tokio::test]
async fn rocmlir_takes_no_runner_for_a_vendored_bump_and_flags_a_mixed_one() {
    let world = rocmlir().await;
    let before = world.repo.runs().len();
    let vendored = || Commit::new().many("external/llvm-project", 400, "new");
    let bump = world.repo.open_pr(NewPr::from("bump").base("develop"), vendored());
    world.settle().await;
    assert_eq!((bump.check("proofgate").state(), world.repo.runs().len()), ("success", before));

    let change = vendored().write("mlir/café.py", "").delete("mlir/gone.py");
    let mixed = world.repo.open_pr(NewPr::from("mixed").base("develop"), change);
    let printed = run_with_tools(&world, &ROCMLIR_TOOLS).await;
    let expected = [
        "C/C++ premerge checks: success",
        "Python format and lint checks: success",
        "Python performance script tests: success",
        "proofgate: success",
    ];
    assert_eq!(states(&mixed.checks()), expected, "{printed}");
    assert_has(&printed, &["--ignore-external", "W605 mlir/café.py\n"]);
}

#[tokio::test]
async fn rocmlir_lints_in_the_merge_queue_too() {
    let world = rocmlir().await;
    let change = Commit::new().write("mlir/a.py", "unused");
    let pr = world.repo.open_pr(NewPr::from("work").base("develop"), change);
    world.settle().await;
    world.repo.live_runs().iter().for_each(|run| run.cancel());
    let group = pr.enqueue();
    world.settle().await;

    // The queue gives up at the first failure, so the C/C++ check goes first.
    let bin = TempDir::new().unwrap();
    let path = install(bin.path(), &ROCMLIR_TOOLS);
    let printed = world.live("cpp").execute_with(&[("PATH", &path)]);
    assert_has(&printed, &[&format!("premerge-checks.py --base-commit={}\n", group.parent)]);
    let printed = world.live("python-lint").execute_with(&[("PATH", &path)]);
    assert_has(&printed, &["yapf --diff mlir/a.py"]);
    world.settle().await;
    assert_eq!(group.check("Python format and lint checks").state(), "failure");
}

#[tokio::test]
async fn rocmlir_saves_its_cache_only_for_a_push_under_the_key_that_it_restores() {
    let world = rocmlir().await;
    let saved = || {
        let runs = world.repo.live_runs().into_iter();
        let saving = runs.filter(|run| run.workflow == "cpp-cache.yml");
        saving.map(|run| run.inputs["head"].clone()).collect::<Vec<_>>()
    };
    let change = || Commit::new().write("mlir/a.td", "");
    world.repo.open_pr(NewPr::from("work").base("develop"), change());
    world.settle().await;
    assert!(saved().is_empty());
    let pushed = world.repo.push("develop", change().write("mlir/b.td", ""));
    world.settle().await;
    assert_eq!(saved(), [pushed]);

    let [restored, saved] = ["cpp-job.yml", "cpp-cache.yml"].map(|file| {
        let workflow = workflow(&format!("config/examples/rocmlir/workflows/{file}"));
        let restoring = steps(&workflow).iter().find(|step| step["with"]["key"].is_string());
        restoring.unwrap()["with"].clone()
    });
    assert_eq!(restored, saved);
}

#[test]
fn rocmlir_makes_only_changed_sources_newer_than_a_cached_build() {
    let repo = git::repository(&[("same.td", ""), ("edited.td", "")]);
    let bin = TempDir::new().unwrap();
    let cmake = r#"[ "$1" = --build ] || exit 0
        find . -name '*.td' -newer build/compile_commands.json"#;
    let path = install(bin.path(), &[("cmake", cmake)]);
    let script = read("config/examples/rocmlir/scripts/generate-headers.sh");
    let rebuilt = || {
        let cached = "mkdir -p build; touch -d 2020-01-01 build/compile_commands.json; touch *.td";
        bash(cached, repo.path(), &[]).succeeded();
        bash(&script, repo.path(), &[("PATH", &path)]).succeeded().stdout
    };
    assert_eq!(rebuilt().lines().count(), 2);
    fs::write(repo.path().join("edited.td"), "more").unwrap();
    git::git(repo.path(), &["add", "edited.td"]);
    assert_eq!(rebuilt(), "./edited.td\n");
}
