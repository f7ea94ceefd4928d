//! Plain jobs, and what every script can count on.

use std::fs;

use proofgate::internals::{exec::fingerprint, model::Verdict};
use serde_json::{Value, json};

use super::rig::{Done, Rig, job, report};
use crate::support::{
    self,
    git::{commit, git, init},
};

fn exec(rig: &Rig, scripts: Value) -> Done {
    let base = rig.commit(&[("file", "base\n")]);
    let head = rig.commit(&[("file", "head\n")]);
    rig.exec(&job(Some(&base), &head, json!({ "scripts": scripts })))
}

#[test]
fn only_the_pinned_head_is_fetched_and_run() {
    let rig = Rig::new();
    let base = rig.commit(&[("file", "base\n")]);
    let head = rig.commit(&[("file", "pinned\n")]);
    rig.commit(&[("file", "pushed since\n")]);
    let scripts =
        json!({ "build": "cp file built", "run": "cat built; git rev-list --count HEAD" });
    let done = rig.exec(&job(Some(&base), &head, json!({ "scripts": scripts })));

    done.assert(Verdict::Pass, "Passed");
    assert_eq!(done.steps(), "head checkout, head build, head run");
    assert!(done.console.contains("head: run\npinned\n1\n"), "{}", done.console);
    assert_eq!(
        fs::read_to_string(done.out.join("steps/003-head-run/output.log")).unwrap(),
        "pinned\n1\n"
    );
    assert!(!rig.path("proofgate-work").exists());
}

#[test]
fn a_failing_build_fails_with_the_end_of_its_log() {
    let build =
        "seq 1 100; printf '10%%\\r90%%\\r\\033[31merror:\\033[0m ``` @team\\n' >&2; exit 2";
    let rig = Rig::new();
    let done = exec(&rig, json!({ "build": build, "run": "true" }));

    done.assert(Verdict::Fail, "The commit's build failed with exit code 2");
    assert_eq!(done.steps(), "head checkout, head build");
    let report = report(&done.outcome());
    assert!(report.contains("ends:\n\n````text\n62\n"), "{report}");
    assert!(report.ends_with("100\nerror: ``` @team\n````\n"), "{report}");
}

#[test]
fn shells_stop_at_the_first_failure() {
    for (shell, run, verdict) in [
        (json!("sh"), "false\ntrue", Verdict::Fail),
        (json!("sh"), "false | true", Verdict::Pass),
        (json!("bash"), "false\ntrue", Verdict::Fail),
        (json!("bash"), "false | true", Verdict::Fail),
        (json!(null), "false | true", Verdict::Fail),
        (json!("sh"), "kill -9 $$", Verdict::Fail),
        (json!("sh"), "cat", Verdict::Pass),
    ] {
        let outcome = exec(&Rig::new(), json!({ "shell": shell, "run": run })).outcome();
        assert_eq!(outcome.verdict, verdict, "{shell}: {run}");
    }
}

#[test]
#[ignore = "needs pwsh"]
fn powershell_stops_at_the_first_failure_and_keeps_its_exit_code() {
    for (run, headline) in [
        ("if ($env:PROOFGATE_SIDE -ne 'head' -or 'é'.Length -ne 1) { exit 9 }", "Passed"),
        ("sh -c 'exit 8'\nsh -c 'exit 0'", "exit code 8"),
        ("Get-Item missing\nexit 0", "exit code 1"),
    ] {
        let rig = Rig::new();
        let verdict = if headline == "Passed" { Verdict::Pass } else { Verdict::Fail };
        exec(&rig, json!({ "shell": "pwsh", "run": run })).assert(verdict, headline);
    }
}

#[test]
fn scripts_get_the_jobs_values_and_no_credentials() {
    let rig = Rig::new();
    let base = rig.commit(&[]);
    let head = rig.commit(&[]);
    let run = "env > \"$NOTES\"; cat .git/config >> \"$NOTES\"";
    let job = job(
        Some(&base),
        &head,
        json!({
            "scripts": { "run": run }, "env": { "CC": "clang", "PROOFGATE_SIDE": "forged" },
            "inputs": { "extra-args": "-v" }, "matrix": { "os": "rhel-9.5" }, "flags": { "vendored": true },
        }),
    );
    let secrets = [
        "GITHUB_TOKEN",
        "ACTIONS_RUNTIME_TOKEN",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
        "GIT_CONFIG_VALUE_0",
        "PROOFGATE_INPUT_STALE",
        "PROOFGATE_CLIENT_SECRET",
        "PROOFGATE_METRICS_TOKEN",
        "PROOFGATE_SLACK_WEBHOOK_URL",
    ];
    let done = rig.exec_with(&job, |command| {
        command.envs(secrets.map(|name| (name, "hush-hush")));
    });

    let seen = rig.notes();
    let mut ours: Vec<&str> = seen.lines().filter(|line| line.starts_with("PROOFGATE_")).collect();
    ours.retain(|line| {
        !line.starts_with("PROOFGATE_PROCESS_MARK=")
            && !line.starts_with("PROOFGATE_CHANGED_FILES=")
    });
    ours.sort_unstable();
    let expected = format!(
        "PROOFGATE_BASE_SHA={base} PROOFGATE_EVENT=pull_request PROOFGATE_FLAG_VENDORED=true \
         PROOFGATE_HEAD_SHA={head} PROOFGATE_INPUT_EXTRA_ARGS=-v PROOFGATE_MACHINE=rig \
         PROOFGATE_MATRIX_OS=rhel-9.5 PROOFGATE_PR=7 PROOFGATE_SHARD=1 PROOFGATE_SHARDS=1 \
         PROOFGATE_SIDE=head"
    );
    assert_eq!(ours.join(" "), expected);
    assert!(seen.lines().any(|line| line == "CC=clang"));
    for text in [&seen, &done.console] {
        assert!(!text.contains("hush-hush") && !text.contains("Authorization"));
    }
}

#[test]
fn hostile_text_reaches_a_script_only_as_data() {
    let rig = Rig::new();
    let trap = rig.path("sprung").display().to_string();
    let hostile =
        format!("\"; touch {trap}; ' $(touch {trap}) `touch {trap}` ${{{{ x }}}}\ntouch {trap} é");
    let run =
        r#"printf '%s|' "$PROOFGATE_INPUT_FILTER" "$PROOFGATE_MATRIX_OS" "$BRANCH" > "$NOTES""#;
    let fields = json!({
        "scripts": { "run": run },
        "inputs": { "filter": hostile }, "matrix": { "os": hostile }, "env": { "BRANCH": hostile },
    });
    rig.exec(&job(None, &rig.commit(&[]), fields)).assert(Verdict::Pass, "Passed");

    assert_eq!(rig.notes(), format!("{hostile}|").repeat(3));
    assert!(!rig.path("sprung").exists());
}

#[test]
fn a_commit_that_cannot_be_fetched_is_saved_as_unknown() {
    let rig = Rig::new();
    rig.commit(&[]);
    let gone = "1".repeat(40).parse().unwrap();
    let done = rig.exec(&job(None, &gone, json!({ "scripts": { "run": "true" } })));

    done.assert(Verdict::Unknown, "The commit's checkout failed");
    assert!(report(&done.outcome()).contains("not our ref"));
}

#[test]
fn submodules_are_checked_out_as_deep_as_the_check_says() {
    let rig = Rig::new();
    let inner = rig.path("acme/inner");
    let outer = rig.path("acme/outer");
    for (repository, submodule) in [(&inner, None), (&outer, Some("../inner"))] {
        init(repository);
        submodule.map(|url| git(repository, &["submodule", "-q", "add", url]));
        commit(repository, &[("present", "")]);
    }
    git(&rig.origin, &["submodule", "-q", "add", "../outer"]);
    let head = rig.commit(&[]);
    fs::write(rig.path("gitconfig"), "[protocol \"file\"]\nallow = always\n").unwrap();

    for (submodules, expected) in [
        ("none", ""),
        ("top_level", "./outer/present\n"),
        ("recursive", "./outer/inner/present\n./outer/present\n"),
    ] {
        let scripts =
            json!({ "run": "find . -name present | sort > \"$NOTES\"", "submodules": submodules });
        let done = rig.exec_with(&job(None, &head, json!({ "scripts": scripts })), |command| {
            command.env("GIT_CONFIG_GLOBAL", rig.path("gitconfig"));
        });
        done.assert(Verdict::Pass, "Passed");
        assert_eq!(rig.notes(), expected);
    }
}

#[test]
fn the_machine_is_named_by_its_system_and_processor() {
    let rig = Rig::new();
    let done = rig.exec_with(
        &job(None, &rig.commit(&[]), json!({ "scripts": { "run": "true" } })),
        |command| {
            command.env_remove("PROOFGATE_MACHINE");
        },
    );
    let shape = format!(r"^{}-{}-\S.*-\d+cpu$", std::env::consts::OS, std::env::consts::ARCH);
    assert!(regex::Regex::new(&shape).unwrap().is_match(done.result.machine.as_str()));
}

#[test]
fn hosts_share_a_fingerprint_only_by_the_model_of_their_cpu() {
    let of = |model: Option<&str>, host: Option<&str>| {
        fingerprint(model.map(Into::into), host.map(Into::into))
    };
    assert_eq!(of(Some("EPYC"), Some("a")), of(Some("EPYC"), Some("b")));
    assert_eq!(of(None, Some("a")), of(None, Some("a")));
    assert_ne!(of(None, Some("a")), of(None, Some("b")));
    assert_ne!(of(None, None), of(None, None));
}

#[test]
fn a_job_that_cannot_be_understood_is_refused() {
    let rig = Rig::new();
    let job = job(None, &rig.commit(&[]), json!({ "scripts": { "run": "true" } }));
    for (name, value, message) in [
        (
            "PROOFGATE_JOB",
            r#"{"version": 99, "head": {}}"#,
            "version 99, and this proofgate knows versions up to 5\nhint: update",
        ),
        ("PROOFGATE_JOB", r#"{"version": 1}"#, "missing field `id`"),
        ("PROOFGATE_JOB", "", "PROOFGATE_JOB is not set"),
        ("GITHUB_REPOSITORY", "", "GITHUB_REPOSITORY is not set"),
        ("GITHUB_REPOSITORY", "../..", "OWNER/NAME"),
    ] {
        support::run(rig.command(&job).env(name, value)).assert_refused(message);
        assert!(!rig.path("out").exists());
    }
}
