//! The policies in `config/examples`, from an event to their checks. Stand-ins take the place of
//! the projects' own tools.

use std::{fs, os::unix::fs::PermissionsExt as _, path::Path, process::Command, time::Duration};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    fake::{Artifact, Commit, NewPr},
    support::{self, Ran, files_below, git, project, read},
    world::{POLICY, World, report, states},
};

fn policy_of(name: &str) -> String {
    read(format!("config/examples/{name}/proofgate.yml"))
}

/// The example on `main`, and on `branch` as well.
async fn example(name: &str, branch: &str, files: Commit) -> World {
    example_under(&policy_of(name), name, branch, files).await
}

async fn example_under(policy: &str, name: &str, branch: &str, mut files: Commit) -> World {
    let dir = project("config/examples").join(name);
    for file in files_below(&dir) {
        let path = format!(".github/{}", file.strip_prefix(&dir).unwrap().display());
        if path != POLICY {
            files = files.write(path, fs::read(file).unwrap());
        }
    }
    let world = World::with(policy, files, &[]).await;
    if branch != "main" {
        world.repo.force_push(branch, &world.repo.sha("main"));
        // The branch's own push jobs are not the story here.
        world.settle().await;
        world.repo.live_runs().iter().for_each(|run| run.cancel());
        world.settle().await;
    }
    world
}

/// Writes these scripts into the folder, and returns a `PATH` that starts with it.
fn install(folder: &Path, tools: &[(&str, &str)]) -> String {
    for &(name, script) in tools {
        support::write(folder, &[(name, &format!("#!/bin/sh\n{script}\n"))]);
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// Executes the waiting jobs with these scripts on the `PATH`, and returns what they printed.
async fn run_with_tools(world: &World, tools: &[(&str, &str)]) -> String {
    let bin = TempDir::new().unwrap();
    let path = install(bin.path(), tools);
    let mut printed = String::new();
    world.settle().await;
    while let Some(run) = world.repo.live_runs().first() {
        printed += &run.execute_with(&[("PATH", &path)]);
        world.settle().await;
    }
    printed
}

fn workflow(path: &str) -> Value {
    serde_saphyr::from_str(&read(path)).unwrap()
}

/// The steps of a workflow that has one job.
fn steps(workflow: &Value) -> &Vec<Value> {
    let job = workflow["jobs"].as_object().unwrap().values().next().unwrap();
    job["steps"].as_array().unwrap()
}

fn bash(script: &str, folder: &Path, variables: &[(&str, &str)]) -> Ran {
    let mut command = Command::new("bash");
    support::isolate(&mut command).args(["-eo", "pipefail", "-c", script]).current_dir(folder);
    support::run(command.envs(variables.iter().copied()))
}

/// Runs one step's script. Its own variables are empty unless they are given.
fn run_step(file: &str, name: &str, folder: &Path, given: &[(&str, &str)]) -> Ran {
    let workflow = workflow(&format!("config/examples/{file}"));
    let step = steps(&workflow).iter().find(|step| step["name"] == name).unwrap();
    let own = step["env"].as_object().into_iter().flatten().map(|(name, _)| (name.as_str(), ""));
    let variables: Vec<_> = own.chain(given.iter().copied()).collect();
    bash(step["run"].as_str().unwrap(), folder, &variables)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn the_extended_job_workflows_keep_the_shipped_ones_steps_for_linux() {
    let shipped = workflow("config/proofgate-job.yml");
    for file in ["rocmlir/workflows/cpp-job.yml", "aqlprofile/workflows/aqlprofile-job.yml"] {
        let text = read(format!("config/examples/{file}"));
        let copy: Value = serde_saphyr::from_str(&text.replace(" --repo .\n", "\n")).unwrap();
        for key in ["on", "env", "permissions", "cache-mode"] {
            assert_eq!(copy[key], shipped[key], "{file}: {key}");
        }
        for step in steps(&shipped).iter().filter(|step| step["shell"] != "powershell") {
            assert!(steps(&copy).contains(step), "{file} lacks the step {}", step["name"]);
        }
    }
}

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

/// The translator's tests are the lines of `suite.txt`, such as `a.ll PASS`.
const SPIRV_NINJA: &str = r#"
echo "$PROOFGATE_SIDE with $(cat llvm-project/version): ninja $*"
case $* in
  *check-amd-llvm-spirv)
    awk 'BEGIN { printf "{\"__version__\": [23, 1, 0], \"elapsed\": 1, \"tests\": [" }
      { printf "%s{\"name\": \"S :: %s\", \"code\": \"%s\"}", (NR > 1 ? "," : ""), $1, $2 }
      END { print "]}" }' build/suite.txt > lit.json
    awk '{ name[NR] = $1; code[NR] = $2; count[$2]++ }
      END {
        print "-- Testing: " NR " tests, 1 workers --"
        for (n = 1; n <= NR; n++) print code[n] ": S :: " name[n] " (" n " of " NR ")"
        print "********************\nFailed Tests (" count["FAIL"] "):"
        for (n = 1; n <= NR; n++) if (code[n] == "FAIL") print "  S :: " name[n]
        print "\n\nTesting Time: 1.00s\n\nTotal Discovered Tests: " NR
        print "  Passed: " count["PASS"] "\n  Failed: " count["FAIL"]
        exit 1
      }' build/suite.txt ;;
  *check-comgr) grep -q stripped build/tool && [ ! -e breaks-comgr ] ;;
  *check-*) [ build/tool -ot build/suite.txt ] ;;
  *llvm-test-depends) touch -d 2020-01-01 build/tool; chmod +x build/tool; cp suite.txt build ;;
  *) touch "$2/product" ;;
esac"#;

const SPIRV_TOOLS: [(&str, &str); 4] = [
    ("cmake", r#"mkdir "$4""#),
    ("ninja", SPIRV_NINJA),
    ("strip", r#"echo stripped > "$2""#),
    ("ctest", r#"echo "logs go to $AMD_COMGR_REDIRECT_LOGS: ctest $*""#),
];

/// With the folder of an LLVM whose branch has moved on since any commit of the story.
async fn spirv() -> (World, TempDir) {
    let llvm = TempDir::new().unwrap();
    let history = "git init -q -b amd-staging
        for year in 2020 2090; do
          echo LLVM of $year > version; git add version
          GIT_COMMITTER_DATE=$year-01-01T00:00:00Z git -c user.name=a -c user.email=a@b commit -qm a
        done";
    bash(history, llvm.path(), &[]).succeeded();
    let (policy, address) = (policy_of("spirv"), "https://github.com/ROCm/llvm-project");
    assert_has(&policy, &[address]);
    let policy = policy.replace(address, &format!("file://{}", llvm.path().display()));
    let files = Commit::new().write("suite.txt", "a.ll PASS\nb.ll PASS\nold.ll FAIL\n");
    (example_under(&policy, "spirv", "amd-staging", files).await, llvm)
}

fn spirv_builds(world: &World) -> Vec<String> {
    world.works().into_iter().filter(|work| work.starts_with("build")).collect()
}

#[tokio::test]
async fn spirv_builds_each_side_once_on_one_llvm_and_lets_a_passing_test_be_renamed() {
    let (world, _llvm) = spirv().await;
    let change = Commit::new().write("suite.txt", "a.ll PASS\nrenamed.ll PASS\nold.ll FAIL\n");
    let pr = world.repo.open_pr(NewPr::from("work").base("amd-staging"), change);
    let printed = run_with_tools(&world, &SPIRV_TOOLS).await;
    let expected = [
        "Build: success",
        "Comgr: success",
        "SPIR-V codegen: success",
        "Translator lit: success",
        "proofgate: success",
    ];
    assert_eq!(states(&pr.checks()), expected, "{:?}\n{printed}", pr.check("Translator lit"));
    assert_has(&printed, &["head with LLVM of 2020", "base with LLVM of 2020"]);
    assert!(!printed.contains("LLVM of 2090"));
    let minutes = world.repo.runs().into_iter().take(4);
    let mut minutes: Vec<_> =
        minutes.map(|run| run.job()["timeout_seconds"].as_u64().unwrap() / 60).collect();
    minutes.sort_unstable();
    assert_eq!(minutes, [15, 30, 30, 120]);

    world.say(&pr, "writer", "/test comgr").await;
    assert_has(&run_with_tools(&world, &SPIRV_TOOLS).await, &["check-comgr"]);
    assert_eq!(spirv_builds(&world), ["build", "build base 1"]);
    assert!(pr.check("Comgr").is_green());
}

#[tokio::test]
async fn spirv_blocks_a_new_failure_and_shows_comgrs_logs() {
    let (world, _llvm) = spirv().await;
    let change = Commit::new()
        .write("suite.txt", "a.ll PASS\nb.ll FAIL\nold.ll FAIL\n")
        .write("breaks-comgr", "");
    let pr = world.repo.open_pr(NewPr::from("work").base("amd-staging"), change);
    let printed = run_with_tools(&world, &SPIRV_TOOLS).await;
    assert_eq!(pr.check("Translator lit").title, "1 new failure, 1 already failing on amd-staging");
    assert_eq!(pr.check("Comgr").state(), "failure");
    assert_has(&printed, &["logs go to stderr: ctest --test-dir build-comgr --rerun-failed"]);
}

#[tokio::test]
async fn cccl_measures_on_the_gpu_that_a_comment_names() {
    let world = example("cccl", "proofgate-bench", Commit::new()).await;
    let pr = world.open("work", &["cub/a.cuh"]).await;
    assert_eq!(states(&pr.checks()), ["proofgate: success"]);
    let command = r"/bench kernels gpu=h100 filter='^cub\.reduce' args='--timeout 30' base=v3.0.0";
    world.say(&pr, "writer", command).await;
    let [run] = world.repo.runs().try_into().unwrap();
    let names = ["gpu", "filter", "args", "base", "arch", "launch-args", "head"];
    let launch = "--cuda 13.3 --host gcc14";
    assert_eq!(
        names.map(|name| run.inputs[name].as_str()),
        ["h100", r"^cub\.reduce", "--timeout 30", "v3.0.0", "native", launch, &pr.head()]
    );

    let result = r#"[{"name": "reduce", "unit": "us", "value": 5}]"#;
    let files = Artifact::new("bench-h100")
        .file("run/base/cub.json", result)
        .file("run/test/cub.json", result);
    run.finish("success", vec![files.file("run/summary.md", "Measured on an H100")]);
    world.settle().await;
    assert!(pr.checks().len() == 2 && pr.checks().iter().all(|check| check.is_green()));
    assert!(report(&pr).unwrap().contains("Measured on an H100"));
}

#[tokio::test]
async fn cccl_measures_a_fork_once_it_is_approved_and_not_as_the_default_branch() {
    let world = example("cccl", "proofgate-bench", Commit::new()).await;
    let change = Commit::new().write("cub/a.cuh", "");
    let fork = world.repo.open_pr(NewPr::from("fork").fork("visitor"), change);
    world.settle().await;
    world.say(&fork, "writer", "/bench").await;
    assert!(world.repo.runs().is_empty());
    world.say(&fork, "writer", &format!("/ok-to-test {}", fork.head())).await;
    world.say(&fork, "writer", "/bench").await;
    assert_eq!(world.repo.runs()[0].branch, "proofgate-bench");
}

/// The tools print their arguments, each in brackets.
fn measure_cccl(inputs: &[(&str, &str)]) -> Ran {
    let dir = TempDir::new().unwrap();
    let show = r#"printf '[%s]' "$@"; echo"#;
    let launch = format!("{show}; \"$RUNNER_TEMP/measure.sh\"");
    let tools = [
        (".devcontainer/launch.sh", &*launch),
        ("ci/util/retry.sh", show),
        ("ci/bench/bench.sh", show),
    ];
    install(dir.path(), &tools);
    let runner = [
        ("RUNNER_TEMP", dir.path().to_str().unwrap()),
        ("AWS_REGION", "east"),
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", "key"),
        ("AWS_SESSION_TOKEN", "token"),
    ];
    let variables = [&runner, inputs].concat();
    run_step("cccl/workflows/bench.yml", "Measure both commits", dir.path(), &variables)
}

#[test]
fn cccl_hands_every_input_to_its_tools_and_evaluates_none() {
    let inputs = [
        ("LAUNCH_ARGS", "--cuda 12.9"),
        ("BASE", "v1"),
        ("TEST", "v2"),
        ("ARCH", "90;100"),
        ("FILTER", r"^cub\.a.* 'b $(c)'"),
        ("PYTHON_FILTER", "*"),
        ("ARGS", "--timeout 30"),
        ("COMPARE_ARGS", "--plot"),
    ];
    let expected = [
        "[-d][--cuda][12.9][--gpus][all]",
        "[--env][AWS_SESSION_TOKEN=token]",
        "[--env][SCCACHE_REGION=east]",
        "[pip][install][colorama][jsondiff][tabulate]",
        r"[v1][v2][--arch][90;100][--cub-filter][^cub\.a.*][--cub-filter][b $(c)][--python-filter][*]",
        "[--nvbench-args][--timeout 30][--nvbench-compare-args][--plot]\n",
    ];
    assert_has(&measure_cccl(&inputs).succeeded().stdout, &expected);

    let raw = [("RAW_ARGS", "a b --x='y z'"), ("FILTER", "c"), ("LAUNCH_ARGS", "--gpus 0")];
    let expected = ["[-d][--gpus][0][--env]", "\n[a][b][--x=y z]\n"];
    assert_has(&measure_cccl(&raw).succeeded().stdout, &expected);

    for (input, cause) in [
        (("FILTER", ""), "Give a filter"),
        (("FILTER", "'a"), "A quote is not closed"),
        (("RAW_ARGS", "a"), "two refs"),
    ] {
        let refused = measure_cccl(&[input]);
        assert!(refused.status == 2 && refused.stdout.contains(cause), "{refused:?}");
    }
}

/// As a dashboard script does, where one of two tests fails on this system only.
async fn run_ctest(world: &World, failing: &str) -> String {
    let ctest = format!(
        r#"
        echo "ctest $*"
        [ "$1" = -S ] || exit 0
        [ "$PROOFGATE_MATRIX_OS" = {failing} ] && status=failed || status=passed
        mkdir -p build/Testing/tag
        echo "<Site><Testing><TestList><Test>./ok</Test><Test>./pmc</Test></TestList>
            <Test Status='passed'><Name>ok</Name><FullName>./ok</FullName></Test>
            <Test Status='$status'><Name>pmc</Name><FullName>./pmc</FullName></Test>
            </Testing></Site>" > build/Testing/tag/Test.xml
        [ $status = passed ] || exit 255"#
    );
    run_with_tools(world, &[("ctest", &ctest)]).await
}

#[tokio::test]
async fn aqlprofile_runs_its_dashboard_on_each_system_and_for_no_fork() {
    // The file and the project have one owner, as at ROCm.
    let policy = policy_of("aqlprofile").replace("repo: ROCm/", "repo: acme/");
    let world = example_under(&policy, "aqlprofile", "main", Commit::new()).await;
    let central = world.github.create_repo("acme/therock-ci-config");
    let labels = json!({ "gpu_runner_labels": { "gfx94x": { "linux": { "test-runs-on": "new" }}}});
    central.push("main", Commit::new().write("runner-config-v2.json", labels.to_string()));
    central.install();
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
    let printed = run_ctest(&world, "sles-15.6").await;
    let run = &world.repo.runs()[0];
    assert_eq!((&*run.workflow, &*run.labels()), ("aqlprofile-job.yml", "new"));
    assert_has(&run.inputs["container"], &["ubuntu-22.04-gfx94X-latest", "SYS_PTRACE"]);
    let name = format!("-DCTEST_BUILD_NAME=PR_{}/merge_acme/compiler-rhel-9.5-mi325", pr.number);
    assert_has(&printed, &["/projects/aqlprofile/dashboard.cmake", &name]);
    assert_eq!(pr.check("proofgate").title, "Required checks: 1 failed, 3 passed", "{printed}");
    assert_has(&pr.check("Core • mi325 • sles-15.6").summary, &["pmc"]);
}

#[tokio::test]
async fn aqlprofile_tests_every_system_each_night_even_without_the_central_file() {
    let world = example("aqlprofile", "main", Commit::new()).await;
    world.wait(Duration::from_hours(19)).await;
    assert_has(&run_ctest(&world, "rhel-8.8").await, &["-DCTEST_BUILD_NAME=PR_develop_"]);
    assert_eq!(world.repo.runs()[0].labels(), "linux-gfx942-1gpu-ccs-csp-ossci-rocm");
    assert_eq!(
        states(&world.repo.checks(&world.repo.sha("main")))
            .iter()
            .filter(|it| it.starts_with("Core"))
            .collect::<Vec<_>>(),
        [
            "Core • mi325 • rhel-8.8 [schedule]: failure",
            "Core • mi325 • rhel-9.5 [schedule]: success",
            "Core • mi325 • sles-15.6 [schedule]: success",
            "Core • mi325 • ubuntu-22.04 [schedule]: success",
        ]
    );
}

/// Five steady nights on one machine, then a slow one on this. Returns the slow night's commit.
async fn slang_nights(world: &World, last_machine: &str) -> String {
    let steady = [100, 101, 100, 99, 100].map(|millis| (millis, "quiet"));
    let mut commit = String::new();
    for (millis, machine) in steady.into_iter().chain([(112, last_machine)]) {
        commit = world
            .repo
            .push("main", Commit::new().write("source/a.cpp", world.clock.now().to_string()));
        world.wait(Duration::from_hours(24)).await;
        let timers = json!({ "compileInner": { "median": millis } });
        let results = json!([{ "workload": "module_link", "timers": timers }]).to_string();
        while let Some(run) = world.repo.live_runs().first() {
            assert_eq!((&*run.inputs["head"], &*run.inputs["samples"]), (&*commit, "5"));
            world.clock.advance(Duration::from_mins(1));
            let files = Artifact::new("sweep")
                .file(&format!("{commit}/results.json"), &results)
                .file(&format!("{commit}/meta.json"), json!({ "runner": machine }).to_string());
            run.finish("success", vec![files]);
            world.settle().await;
        }
    }
    commit
}

#[tokio::test]
async fn slang_measures_each_night_and_confirms_a_slowdown_the_same_morning() {
    let world = example("slang", "main", Commit::new()).await;
    let check = world.repo.check(&slang_nights(&world, "quiet").await, "Compile times [schedule]");
    assert_eq!(
        (check.state(), &*check.title),
        ("failure", "Regression: module_link|compileInner +12.0%")
    );
    assert_eq!(world.repo.runs().len(), 7);
}

#[tokio::test]
async fn slang_takes_a_slower_machine_for_no_regression() {
    let world = example("slang", "main", Commit::new()).await;
    let check = world.repo.check(&slang_nights(&world, "older").await, "Compile times [schedule]");
    assert!(!check.title.contains("Regression"), "{check:?}");
    assert_eq!(world.repo.runs().len(), 6);
}

#[test]
fn slang_measures_a_release_with_the_default_branchs_suite_and_names_the_machine() {
    let python = r#"echo "$(cat bench.py) $(ls corpus/mdl): $*"
        [ "$1" != fetch_releases.py ] || install -D bench.py "$7/$5/bin/slangc.exe""#;
    let own_suite = ("tools/compile-perf/bench.py", "own");
    for (file, tag, suite, slangc) in [
        (own_suite, "", "own", "/build/Release/bin/slangc.exe"),
        (("README", ""), "", "newest", "/build/Release/bin/slangc.exe"),
        (own_suite, "v2025.1", "newest", "/release/v2025.1/bin/slangc.exe"),
    ] {
        let repo = git::repository(&[file]);
        let top = repo.path().to_str().unwrap();
        let others =
            [("default-branch/tools/compile-perf/bench.py", "newest"), ("mdl/s/a.slang", "")];
        support::write(repo.path(), &others);
        let path = install(&repo.path().join("bin"), &[("python", python)]);
        let output = format!("{top}/output");
        let mut variables = vec![("GITHUB_WORKSPACE", top), ("GITHUB_OUTPUT", &*output)];
        variables.extend([("PATH", &*path), ("SHADERS", "s"), ("CORPUS", "c0"), ("TAG", tag)]);
        let step = |name| {
            run_step("slang/workflows/compile-perf.yml", name, repo.path(), &variables).succeeded()
        };

        git::git(repo.path(), &["tag", if tag.is_empty() { "vulkan-sdk" } else { tag }]);
        step("Look for a release tag");
        assert_eq!(read(&output), format!("tag={tag}\n"));
        let measured = format!("{suite} a.slang: bench.py --slangc {top}{slangc} ");
        let registered = format!("--commit {} --corpus-sha c0", git::head_of(repo.path()));
        assert_has(&step("Measure").stdout, &[&measured, "track.py register", &registered]);
    }
}
