//! The example for the SPIR-V translator.

use tempfile::TempDir;

use super::{assert_has, bash, example_under, policy_of, run_with_tools};
use crate::{
    fake::{Commit, NewPr},
    world::{World, states},
};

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
