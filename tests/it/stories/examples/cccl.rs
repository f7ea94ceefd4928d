//! The example for CCCL.

use tempfile::TempDir;

use super::{assert_has, example, install, run_step};
use crate::{
    fake::{Artifact, Commit, NewPr},
    support::Ran,
    world::{report, states},
};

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
