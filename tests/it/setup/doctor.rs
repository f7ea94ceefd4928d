//! `proofgate doctor`, against the fake.

use proofgate::internals::Clock;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    fake::{APP_ID, App, Commit, Fault, GitHub, Repo, WEBHOOK_SECRET, private_key_pem},
    support,
    world::POLICY,
};

const CHECKS: &str = "version: 1
runners: { gpu: { labels: [gpu] } }
checks:
  lint: { name: Static checks, runner: gpu, run: ci/lint.sh }
  tests: { runner: gpu, run: ci/test.sh, matrix: [{ os: linux }] }
  speed: { on: [command], required: false, runner: gpu, run: ci/bench.sh }
";
const OURS: Option<u64> = Some(APP_ID);
const CLEAN: [&str; 0] = [];

struct Stage {
    github: GitHub,
    repo: Repo,
    dir: TempDir,
}

impl Stage {
    /// Sound, but for the branch's rules.
    fn unruled(edit: impl FnOnce(&mut App)) -> Self {
        let github = GitHub::start(Clock::System);
        let dir = TempDir::new().unwrap();
        github.edit_app(edit);
        github.set_webhook_url("https://ci.example.com/webhook");
        let repo = github.create_repo("acme/compiler");
        repo.push("main", Commit::new().write(POLICY, CHECKS).job_workflow());
        repo.install();
        std::fs::write(dir.path().join("app.pem"), private_key_pem()).unwrap();
        let settings = format!(
            "app_id = {APP_ID}\nprivate_key_file = 'app.pem'\nwebhook_secret = {WEBHOOK_SECRET:?}\n\
            github_url = '{}'\npublic_url = 'https://ci.example.com'\nallowed_owners = ['acme']",
            github.url()
        );
        std::fs::write(dir.path().join("server.toml"), settings).unwrap();
        Self { github, repo, dir }
    }

    fn with_app(edit: impl FnOnce(&mut App)) -> Self {
        let stage = Self::unruled(edit);
        stage.repo.require_check("main", "proofgate", OURS);
        stage
    }

    fn sound() -> Self {
        Self::with_app(|_| {})
    }

    fn answer_deliveries(&self, status: Option<u16>) {
        for delivery in self.github.take_deliveries() {
            self.github.record_outcome(&delivery, status);
        }
    }

    fn run(&self, args: &[&str], variables: &[(&str, &str)]) -> (i32, String) {
        self.answer_deliveries(Some(202));
        let mut command = support::proofgate();
        command.args(["doctor", "--config", "server.toml"]).args(args);
        let ran = support::run(command.envs(variables.iter().copied()).current_dir(&self.dir));
        (ran.status, ran.stdout.replace(&self.github.url(), "GITHUB"))
    }

    /// Each finding is `level code`. The exit status must follow from the levels.
    #[track_caller]
    fn check_with(&self, args: &[&str], variables: &[(&str, &str)], expected: &[&str]) -> String {
        let (exit, printed) = self.run(&[args, &["--json"]].concat(), variables);
        let document: Value = serde_json::from_str(&printed).unwrap();
        let brief = |it: &Value| format!("{} {}", it["level"], it["code"]).replace('"', "");
        let found: Vec<_> = document["findings"].as_array().unwrap().iter().map(brief).collect();
        assert_eq!(found, expected, "{printed}");
        let has = |level| found.iter().any(|finding| finding.starts_with(level));
        assert_eq!(exit, if has("error") { 1 } else { i32::from(has("unknown")) * 3 });
        printed
    }

    #[track_caller]
    fn check(&self, expected: &[&str]) -> String {
        self.check_with(&[], &[], expected)
    }
}

#[test]
fn a_sound_installation_has_no_findings_and_nothing_is_written() {
    let stage = Stage::sound();
    assert!(stage.check(&CLEAN).contains("acme/compiler"));
    let requests = stage.github.requests();
    assert!(requests.iter().all(|it| it.method == "GET" || it.is("POST", "/access_tokens")));
    assert_eq!(stage.dir.path().read_dir().unwrap().count(), 2);
}

#[test]
fn the_terminal_says_how_to_mend_each_finding() {
    let stage = Stage::unruled(|app| app.events.retain(|event| event != "merge_group"));
    stage.github.set_webhook_url("https://old.example.com/webhook");
    stage.repo.push("main", Commit::new().delete(".github/workflows/proofgate-job.yml"));
    stage.repo.require_check("main", "Static check", OURS);
    stage.repo.protect("main", "tests (linux)", None);
    stage.github.create_repo("acme/docs").install();
    stage.github.create_repo("stranger/tool").install();
    stage.github.fault_once("GET", "/deliveries", Fault::FailBefore(502));
    let (exit, printed) = stage.run(&[], &[]);
    assert_eq!(exit, 1);
    insta::assert_snapshot!(printed);
}

#[test]
fn a_key_that_does_not_work_ends_the_audit() {
    let stage = Stage::sound();
    stage.check_with(&[], &[("PROOFGATE_APP_ID", "7")], &["error key_refused"]);
    std::fs::write(stage.dir.path().join("app.pem"), "not a key").unwrap();
    stage.check(&["error key_invalid"]);
    std::fs::write(stage.dir.path().join("server.toml"), "").unwrap();
    assert_eq!(stage.run(&[], &[]).0, 2);
}

#[test]
fn grants_are_held_against_the_manifest() {
    let stage = Stage::with_app(|app| {
        app.events.remove("merge_group");
        app.permissions.insert("checks".into(), "read".into());
        app.permissions.insert("contents".into(), "write".into());
    });
    let missing = ["error permission_missing", "error event_missing"];
    let printed = stage.check(&[missing[0], missing[1], "warning permission_unneeded"]);
    assert!(printed.contains("`merge_group`") && printed.contains("`checks: write`"));

    stage.github.edit_app(|app| {
        app.events.insert("merge_group".into());
        app.permissions = App::default().permissions;
    });
    assert!(stage.check(&missing).contains("have an owner accept"));
}

#[test]
fn a_results_repository_needs_the_app_and_the_right_to_push() {
    let setting = [("PROOFGATE_RESULTS_REPOSITORIES", "acme/compiler:speed=acme/results")];
    Stage::sound().check_with(&[], &setting, &["error permission_missing", "error not_installed"]);
    let stage =
        Stage::with_app(|app| app.permissions.extend([("contents".into(), "write".into())]));
    stage.github.create_repo("acme/results").install();
    stage.check_with(&[], &setting, &CLEAN);
}

#[test]
fn failed_deliveries_are_an_error_only_while_they_go_on() {
    let stage = Stage::sound();
    stage.answer_deliveries(Some(401));
    assert!(stage.check(&["error deliveries_failed"]).contains("webhook_secret"));
    stage.repo.push("main", Commit::new().write("a", ""));
    assert!(stage.check(&["warning deliveries_failed"]).contains("1 of the last 2"));
    stage.github.set_webhook_url("");
    stage.check(&["error webhook_off", "warning deliveries_failed"]);
}

#[test]
fn a_delivery_that_arrived_on_a_later_attempt_has_not_failed() {
    let stage = Stage::sound();
    for delivery in stage.github.take_deliveries() {
        stage.github.record_outcome(&delivery, None);
        stage.github.record_outcome(&delivery, Some(202));
    }
    stage.check(&CLEAN);
}

#[test]
fn named_repositories_are_the_only_ones_audited_and_must_be_served() {
    let stage = Stage::sound();
    stage.github.create_repo("acme/docs").install();
    stage.github.create_repo("stranger/tool").install();
    stage.check(&["warning owner_not_allowed", "warning policy_missing"]);
    stage.check_with(&["ACME/Compiler"], &[], &CLEAN);
    stage.check_with(&["acme/other", "nobody/else"], &[], &["error not_installed"; 2]);
    stage.check_with(&["stranger/tool"], &[], &["error repository_not_served"]);
    let everyone = [("PROOFGATE_ALLOWED_OWNERS", ",")];
    stage.check_with(&["acme/compiler"], &everyone, &["warning owners_unrestricted"]);
    stage.repo.installation().suspend();
    stage.check_with(&["acme/compiler"], &[], &["error suspended"]);
}

#[test]
fn the_policy_and_its_workflows_are_reviewed() {
    let stage = Stage::sound();
    let write = |path: &str, text: &str| stage.repo.push("main", Commit::new().write(path, text));
    write(POLICY, &CHECKS.replace("run: ci/lint", "rnu: ci/lint"));
    assert!(stage.check(&["error policy_invalid"]).contains("did you mean `run`?"));
    write(POLICY, &CHECKS.replace("[gpu]", "[ubuntu-latest]"));
    stage.check(&CLEAN);
    write(POLICY, &CHECKS.replace("[gpu]", "[macos-15]"));
    assert!(stage.check(&["warning build_not_offered"]).contains("proofgate-aarch64-apple-darwin"));
    support::write(stage.dir.path(), &[("builds/proofgate-aarch64-apple-darwin", "")]);
    stage.check_with(&[], &[("PROOFGATE_BUILDS_DIR", "builds")], &CLEAN);
    let older = support::read("config/proofgate-job.yml").replace(".builds[", ".other[");
    write(".github/workflows/proofgate-job.yml", &older);
    stage.check(&["warning download_unpinned"]);
    stage.repo.push("main", Commit::new().job_workflow());

    let team = |more: &str| {
        format!(
            "{CHECKS}  own: {{ workflow: {{ file: own.yml, inputs: {{ sha: '${{{{ head.sha }}}}' }}{more} }} }}"
        )
    };
    write(POLICY, &team(""));
    stage.check(&["error workflow_missing"]);
    let workflow =
        "on: workflow_dispatch\npermissions: { contents: read }\ncache-mode: read\njobs: { a: {} }";
    write(".github/workflows/own.yml", workflow);
    let printed = stage.check(&["warning workflow_warning", "error workflow_refuses"]);
    assert!(printed.contains("undeclared input `sha`") && printed.contains("run-name"));
    write(POLICY, &team(", ref: stable"));
    assert!(stage.check(&["error workflow_missing"]).contains("on `stable`"));

    write(POLICY, CHECKS);
    stage.repo.disable_workflow("proofgate-job.yml");
    stage.check(&["error workflow_disabled"]);
}

#[test]
fn a_job_workflow_must_fit_the_product() {
    let stage = Stage::sound();
    let workflow = super::job_workflow_for("enterprise-server");
    let for_enterprise = || Commit::new().write(".github/workflows/proofgate-job.yml", &workflow);
    stage.repo.push("main", for_enterprise());
    stage.check(&["warning workflow_warning", "error workflow_refuses", "error workflow_refuses"]);

    stage.github.become_enterprise_server(422);
    stage.check(&CLEAN);
    stage.repo.push("main", Commit::new().job_workflow());
    let printed = stage.check(&["error workflow_refuses"; 3]);
    assert!(printed.contains("no `cache-mode`") && printed.contains("upload-artifact fails"));
}

#[test]
fn required_names_are_held_against_those_that_are_reported() {
    let check = |rules: &[(&str, Option<u64>)], expected: &[&str]| {
        for require in [Repo::require_check, Repo::protect] {
            let stage = Stage::unruled(|_| {});
            rules.iter().for_each(|(name, app)| require(&stage.repo, "main", name, *app));
            stage.check(expected);
        }
    };
    let rollup = ("proofgate", OURS);
    check(&[rollup, ("tests (linux)", OURS), ("Jenkins", Some(7)), ("proofgate", None)], &CLEAN);
    check(&[], &["warning rollup_not_required"]);
    check(&[("proofgate", None)], &["warning unpinned"]);
    check(&[("proofgate", Some(7))], &["error pinned_elsewhere"]);
    check(&[rollup, ("Jenkins", None)], &["warning never_reported"]);
    let never =
        [rollup, ("lint", OURS), ("tests", OURS), ("speed", OURS), ("proofgate [push]", None)];
    check(&never, &["error never_reported"; 4]);
}

#[test]
fn a_rule_for_a_cell_that_shares_its_check_run_is_found() {
    let stage = Stage::sound();
    let policy = CHECKS.replace("matrix: [", "check-runs: one, matrix: [");
    stage.repo.push("main", Commit::new().write(POLICY, policy));
    stage.repo.require_check("main", "tests (linux)", OURS);
    stage.check(&["error cell_not_reported"]);
}

#[test]
fn a_protected_branch_is_judged_by_its_own_policy() {
    let stage = Stage::sound();
    stage.repo.force_push("release/1", &stage.repo.commit("main", Commit::new().delete(POLICY)));
    stage.repo.protect("release/1", "Jenkins", None);
    stage.check(&CLEAN);
    stage.repo.require_check("release/1", "proofgate", OURS);
    assert!(stage.check(&["error required_without_policy"]).contains("branch release/1"));
}

#[test]
fn classic_protection_that_the_app_may_not_read_is_unknown() {
    let hidden = |stage: Stage| {
        stage.repo.protect("main", "proofgate", None);
        stage.github.hide_protection();
        stage
    };
    let printed = hidden(Stage::unruled(|_| {})).check(&["unknown unread"]);
    assert!(printed.contains("administration: read"));
    let grant =
        |app: &mut App| drop(app.permissions.insert("administration".into(), "read".into()));
    hidden(Stage::unruled(grant)).check(&["warning unpinned"]);
}

#[test]
fn whichever_request_fails_the_answer_is_unknown() {
    let stage = Stage::sound();
    stage.check(&CLEAN);
    for failing in stage.github.requests() {
        stage
            .github
            .fault_always(Fault::FailBefore(502), move |request| request.path == failing.path);
        stage.check(&["unknown unread"]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn its_requests_are_in_githubs_api_description() {
    let stage = Stage::sound();
    stage.repo.protect("main", "proofgate", OURS);
    stage.github.hide_protection();
    stage.check(&["unknown unread"]);
    stage.github.assert_contract();
}

#[test]
fn git_is_tried_on_the_first_repository_that_has_a_commit() {
    let stage = Stage::sound();
    let empty = stage.github.create_repo("acme/blank");
    empty.empty();
    empty.install();
    stage.github.refuse_git(404, 1);
    stage.check(&["warning policy_missing"]);
    stage.github.set_git_down(true);
    let printed = stage.check(&["error git_fails", "warning policy_missing"]);
    assert!(printed.contains("GITHUB/acme/compiler.git") && printed.contains("503"), "{printed}");
    stage.github.set_git_down(false);
    let printed =
        stage.check_with(&["acme/compiler"], &[("PATH", "/nowhere")], &["error git_fails"]);
    assert!(printed.contains("cannot run git"), "{printed}");
}

#[test]
fn an_archived_repository_is_mentioned_only_if_it_is_named() {
    let stage = Stage::sound();
    let old = stage.github.create_repo("acme/old");
    old.set_archived(true);
    old.install();
    stage.check(&CLEAN);
    stage.check_with(&["acme/old"], &[], &["warning archived"]);
}
