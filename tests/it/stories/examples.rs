//! The policies in `config/examples`, from an event to their checks. Stand-ins take the place of
//! the projects' own tools.

use std::{fs, os::unix::fs::PermissionsExt as _, time::Duration};

use serde_json::json;
use tempfile::TempDir;

use crate::{
    fake::{Artifact, Commit, NewPr},
    support::{project, read},
    world::{World, report, states},
};

/// The example on `main`, and on `branch` as well.
async fn example(name: &str, branch: &str, mut files: Commit) -> World {
    let dir = project("config/examples").join(name);
    for workflow in fs::read_dir(dir.join("workflows")).into_iter().flatten().map(Result::unwrap) {
        let path = format!(".github/workflows/{}", workflow.file_name().display());
        files = files.write(path, fs::read(workflow.path()).unwrap());
    }
    let world = World::with(&read(dir.join("proofgate.yml")), files, &[]).await;
    if branch != "main" {
        world.repo.force_push(branch, &world.repo.sha("main"));
        // The branch's own push jobs are not the story here.
        world.settle().await;
        world.repo.live_runs().iter().for_each(|run| run.cancel());
        world.settle().await;
    }
    world
}

/// Executes the waiting jobs with these scripts on the `PATH`, and returns what they printed.
async fn run_with_tools(world: &World, tools: &[(&str, &str)]) -> String {
    let bin = TempDir::new().unwrap();
    for (name, script) in tools {
        fs::write(bin.path().join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(bin.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", bin.path().display(), std::env::var("PATH").unwrap());
    let mut printed = String::new();
    world.settle().await;
    while let Some(run) = world.repo.live_runs().first() {
        printed += &run.execute_with(&[("PATH", &path)]);
        world.settle().await;
    }
    printed
}

#[tokio::test]
async fn rocmlir_takes_no_runner_for_a_vendored_bump_and_flags_a_mixed_one() {
    let world = example("rocmlir", "develop", Commit::new()).await;
    let (before, vendored) =
        (world.repo.runs().len(), || Commit::new().many("external/llvm-project", 400, "new"));
    let bump = world.repo.open_pr(NewPr::from("bump").base("develop"), vendored());
    world.settle().await;
    assert_eq!((bump.check("proofgate").state(), world.repo.runs().len()), ("success", before));

    let mixed = world
        .repo
        .open_pr(NewPr::from("mixed").base("develop"), vendored().write("mlir/café.py", ""));
    let tools = [
        ("cmake", "mkdir -p build && touch build/compile_commands.json"),
        ("ninja", "echo 'MLIRRockIncGen: phony'"),
        ("python3", r#"echo "python3 $*""#),
        ("pip", ""),
        ("flake8", r#"echo "flake8 $*""#),
        ("yapf", ""),
        (
            "pytest",
            r#"echo '<testsuite><testcase classname="t" name="a"/></testsuite>' > pytest.xml"#,
        ),
    ];
    let printed = run_with_tools(&world, &tools).await;
    let expected = [
        "C/C++ premerge checks: success",
        "Python format and lint checks: success",
        "Python performance script tests: success",
        "proofgate: success",
    ];
    assert_eq!(states(&mixed.checks()), expected, "{printed}");
    assert!(
        printed.contains("--ignore-external") && printed.contains("W605 mlir/café.py"),
        "{printed}"
    );
}

#[tokio::test]
async fn spirv_builds_once_for_four_checks() {
    let world = example("spirv", "amd-staging", Commit::new()).await;
    let pr = world
        .repo
        .open_pr(NewPr::from("work").base("amd-staging"), Commit::new().write("lib/a.cpp", ""));
    world.settle().await;
    let lit = |second| {
        let tests = [("a.ll", "PASS"), ("b.ll", second), ("old.ll", "FAIL")];
        let tests = tests.map(|(name, code)| json!({ "name": format!("SPIRV :: {name}"), "code": code, "output": "" }));
        json!({ "__version__": [23, 1, 0], "elapsed": 1.0, "tests": tests }).to_string()
    };
    let reports = Artifact::new("translator-reports")
        .file("base.json", lit("PASS"))
        .file("head.json", lit("FAIL"));
    let [run] = world.repo.runs().try_into().unwrap();
    for job in ["build", "translator", "codegen", "comgr"] {
        run.finish_job(job, "success");
    }
    run.finish("success", vec![Artifact::new("build-tree").file("out.tar", "large"), reports]);
    world.settle().await;

    let expected = [
        "Build: success",
        "Comgr: success",
        "SPIR-V codegen: success",
        "Translator lit: failure",
        "proofgate: failure",
    ];
    assert_eq!(states(&pr.checks()), expected);
    assert_eq!(pr.check("Translator lit").title, "1 new failure, 1 already failing on amd-staging");
    assert_eq!(
        world.github.requests().iter().filter(|request| request.is("GET", "/zip")).count(),
        1
    );
}

#[tokio::test]
async fn cccl_measures_on_the_gpu_that_a_comment_names() {
    let world = example("cccl", "main", Commit::new()).await;
    let pr = world.open("work", &["cub/a.cuh"]).await;
    assert_eq!(states(&pr.checks()), ["proofgate: success"]);
    let command =
        r"/bench kernels gpu=h100 filter='^cub\.reduce' python-filter='sum.*' args='--timeout 30'";
    world.say(&pr, "writer", command).await;
    let [run] = world.repo.runs().try_into().unwrap();
    let sent = ["gpu", "cub", "python", "args", "head"].map(|name| run.inputs[name].as_str());
    assert_eq!(sent, ["h100", r"^cub\.reduce", "sum.*", "--timeout 30", &pr.head()]);

    let result = r#"[{"name": "reduce", "unit": "us", "value": 5}]"#;
    let files =
        Artifact::new("bench").file("run/base/cub.json", result).file("run/test/cub.json", result);
    run.finish("success", vec![files.file("run/summary.md", "Measured on an H100")]);
    world.settle().await;
    assert!(pr.checks().len() == 2 && pr.checks().iter().all(|check| check.is_green()));
    assert!(report(&pr).unwrap().contains("Measured on an H100"));
}

/// One of two tests fails, for this event, system and side only.
async fn run_ctest(world: &World, failing: &str) -> String {
    let ctest = format!(
        r#"
        [ "$PROOFGATE_EVENT $PROOFGATE_MATRIX_OS $PROOFGATE_SIDE" = "{failing}" ] && s=fail f='<failure/>' || s=run f=
        echo "<testsuite name='x'><testcase name='ok' classname='ok' status='run'/>
            <testcase name='pmc' classname='pmc' status='$s'>$f</testcase></testsuite>" > build/ctest.xml
        [ $s = run ]"#
    );
    run_with_tools(world, &[("cmake", "mkdir -p build"), ("ctest", &ctest)]).await
}

#[tokio::test]
async fn aqlprofile_tests_each_system_in_its_container_and_no_fork() {
    let world = example("aqlprofile", "main", Commit::new()).await;
    let docs = world.open("docs", &["projects/aqlprofile/README.md", "projects/other/a.c"]).await;
    let source = || Commit::new().write("projects/aqlprofile/a.c", "");
    let fork = world.repo.open_pr(NewPr::from("fork").fork("visitor"), source().write("notes", ""));
    world.settle().await;
    assert_eq!(
        [docs.check("proofgate").state(), fork.check("proofgate").state()],
        ["success", "action_required"]
    );
    assert!(world.repo.runs().is_empty());

    let pr = world.repo.open_pr("work", source());
    let printed = run_ctest(&world, "pull_request sles-15.6 head").await;
    let run = &world.repo.runs()[0];
    assert_eq!(
        (&*run.workflow, &*run.inputs["runs-on"]),
        ("aqlprofile-job.yml", r#"["linux-gfx94X-gpu-rocm"]"#)
    );
    assert!(run.inputs["container"].contains("ubuntu-22.04-gfx94X-latest"));
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 failed, 3 passed", "{printed}");
    assert_eq!(pr.check("Core (gfx94X, sles-15.6)").title, "1 new failure");
}

#[tokio::test]
async fn aqlprofile_tests_every_system_each_night_whatever_has_changed() {
    let world = example("aqlprofile", "main", Commit::new()).await;
    world.wait(Duration::from_hours(19)).await;
    run_ctest(&world, "schedule rhel-8.8 head").await;
    assert_eq!(
        states(&world.repo.checks(&world.repo.sha("main")))
            .iter()
            .filter(|it| it.starts_with("Core"))
            .collect::<Vec<_>>(),
        [
            "Core (gfx94X, rhel-8.8) [schedule]: failure",
            "Core (gfx94X, rhel-9.5) [schedule]: success",
            "Core (gfx94X, sles-15.6) [schedule]: success",
            "Core (gfx94X, ubuntu-22.04) [schedule]: success",
        ]
    );
}

#[tokio::test]
async fn slang_measures_each_night_and_confirms_a_slowdown_the_same_morning() {
    let world = example("slang", "main", Commit::new()).await;
    let mut commit = String::new();
    for millis in [100, 101, 100, 99, 100, 112] {
        commit = world
            .repo
            .push("main", Commit::new().write("source/a.cpp", world.clock.now().to_string()));
        world.wait(Duration::from_hours(24)).await;
        let timers = json!({ "compileInner": { "median": millis } });
        let results = json!([{ "workload": "module_link", "timers": timers }]).to_string();
        while let Some(run) = world.repo.live_runs().first() {
            assert_eq!((&*run.inputs["head"], &*run.inputs["samples"]), (&*commit, "5"));
            world.clock.advance(Duration::from_mins(1));
            run.finish("success", vec![Artifact::new("sweep").file("head/results.json", &results)]);
            world.settle().await;
        }
    }
    let check = world.repo.check(&commit, "Compile times [schedule]");
    assert_eq!(
        (check.state(), &*check.title),
        ("failure", "Regression: module_link|compileInner +12.0%")
    );
    assert_eq!(world.repo.runs().len(), 7);
}
