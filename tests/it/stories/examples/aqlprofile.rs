//! The example for AQLprofile.

use std::time::Duration;

use serde_json::json;

use super::{assert_has, example, example_under, policy_of, run_with_tools};
use crate::{
    fake::{Commit, NewPr},
    world::{World, states},
};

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
