//! The main path through the built `proofgate serve` and `proofgate exec`, on real reports.

use std::path::Path;

use proofgate::internals::Clock;
use tempfile::TempDir;

use crate::{
    exec::real_tools::{SPIRV_REGRESSION, SPIRV_RUN, spirv_suite},
    fake::{Commit, GitHub, Pr, Repo},
    support::shared,
    world::{Binary, installed_repo, report, states},
};

struct Stage {
    github: GitHub,
    repo: Repo,
    server: Binary,
    _data: TempDir,
}

impl Stage {
    fn new(policy: &str, files: Commit) -> Self {
        let (github, data) = (GitHub::start(Clock::System), TempDir::new().unwrap());
        let repo = installed_repo(&github, policy, files);
        Self { server: Binary::start(&github, data.path(), &[]), github, repo, _data: data }
    }

    async fn judge(&self, branch: &str, commit: Commit) -> Pr {
        let pr = self.repo.open_pr(branch, commit);
        self.server.judge(&self.github, &pr).await;
        pr
    }
}

fn policy(run: &str, judge: &str) -> String {
    format!(
        "version: 1
runners:
  gpu: {{ labels: [linux-gfx942] }}
checks:
  translator:
    paths: ['translator/**']
    runner: gpu
    run: {}
    {judge}
",
        serde_json::json!(run),
    )
}

fn vendored() -> Commit {
    Commit::new().many("external/llvm-project", 3100, "vendored")
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap()
}

#[tokio::test]
async fn one_file_among_thousands_decides() {
    let stage = Stage::new(&policy("test -f translator/new.cpp", ""), Commit::new());
    let skipped = stage.judge("bump", vendored()).await;
    assert_eq!(states(&skipped.checks()), ["proofgate: success", "translator: skipped"]);
    assert!(stage.repo.runs().is_empty());

    let run = stage.judge("change", vendored().write("translator/new.cpp", "")).await;
    assert_eq!(states(&run.checks()), ["proofgate: success", "translator: success"]);
    assert!(run.check("translator").summary.contains("3,101"));
    for token in stage.github.tokens() {
        assert!(!stage.server.log().contains(&token));
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn recorded_lit_runs_end_red_with_one_comment() {
    let recorded = shared("tests/lit-real/new-fixed-preexisting");
    let side = |commit: Commit, side: &str| {
        let json = read(&recorded.join(side).join("results.json.gz"));
        commit
            .write("translator/results.json.gz", json)
            .write("translator/sv.log", read(&recorded.join(side).join("sv.log")))
    };
    let replay = "gzip -dc translator/results.json.gz > lit.json; cat translator/sv.log; exit 1";
    let stage =
        Stage::new(&policy(replay, "tests: { reports: [lit.json] }"), side(Commit::new(), "base"));

    let pr = stage.judge("change", side(vendored(), "head")).await;
    assert_eq!(stage.repo.runs()[0].inputs["runs-on"], r#"["linux-gfx942"]"#);
    assert_eq!(states(&pr.checks()), ["proofgate: failure", "translator: failure"]);
    let comment = report(&pr).unwrap();
    assert!(comment.contains("12 new failures, 3 fixed, 12 already failing on main"), "{comment}");
    assert_eq!(pr.app_comments().len(), 1);
    stage.github.assert_contract();
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn replayed_nvbench_results_pass_unless_they_are_slower() {
    let results = |name: &str| {
        Commit::new().write("translator/bench.json", read(&shared("benchmarks/nvbench").join(name)))
    };
    let policy = policy("cp translator/bench.json out.json", "benchmark: { reports: [out.json] }");
    let stage = Stage::new(&policy, results("test_ref.json"));
    assert_eq!(
        stage.judge("same", results("test_cmp.json")).await.check("proofgate").state(),
        "success"
    );

    let slower = stage.judge("slower", results("derived_cmp_scaled.json")).await;
    assert_eq!(slower.check("proofgate").title, "Required checks: 1 failed");
    assert!(report(&slower).unwrap().contains("regress"));
    stage.github.assert_contract();
}

#[tokio::test]
#[ignore = "needs lit, llvm-spirv-15, llvm-15 and llvm-15-tools"]
async fn a_real_lit_suite_blocks_the_pull_request_that_breaks_the_translator() {
    let suite = spirv_suite()
        .into_iter()
        .fold(Commit::new(), |commit, (path, text)| commit.write(path, text));
    let policy =
        policy(SPIRV_RUN, "tests: { reports: [lit.json] }").replace("translator/**", "translator*");
    let stage = Stage::new(&policy, suite);
    let (script, regressed) = SPIRV_REGRESSION;
    let pr = stage.judge("change", Commit::new().write(script, regressed)).await;
    let check = pr.check("translator");
    assert_eq!(
        (check.state(), &*check.title),
        ("failure", "1 new failure, 1 already failing on main")
    );
    assert_eq!(check.annotations[0]["path"], "test/extension.ll");
    // The README shows this comment; `--nocapture` prints it.
    println!("{}", report(&pr).unwrap());
}
