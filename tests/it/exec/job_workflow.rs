//! The job workflow that we ship.

use std::process::Command;

use proofgate::internals::model::Digest;
use serde_json::{Value, json};

use crate::support::{read, run, write};

fn workflow() -> Value {
    serde_saphyr::from_str(&read("config/proofgate-job.yml")).unwrap()
}

#[test]
fn it_gives_a_pull_requests_code_nothing_to_take() {
    let workflow = workflow();
    assert_eq!(workflow["permissions"], json!({ "contents": "read" }));
    assert_eq!(workflow["cache-mode"], "read");
    assert!(!workflow.to_string().contains("secrets"));
    let pinned = regex::Regex::new("@[0-9a-f]{40}$").unwrap();
    for step in workflow["jobs"]["exec"]["steps"].as_array().unwrap() {
        match step["run"].as_str() {
            Some(script) => assert!(!script.contains("${{"), "{script}"),
            None => assert!(pinned.is_match(step["uses"].as_str().unwrap())),
        }
    }
}

#[test]
#[ignore = "needs curl"]
fn it_installs_only_the_build_that_it_pins() {
    const FILE: &str = "proofgate-x86_64-unknown-linux-musl";
    let script = workflow()["jobs"]["exec"]["steps"][0]["run"].as_str().unwrap().to_owned();
    let right = format!("{}  other\n{}  {FILE}\n", "0".repeat(64), Digest::of_bytes(b"the build"));
    let wrong = format!("{}  {FILE}", Digest::of_bytes(b"another build"));
    for (pins, complaint) in
        [(&*right, None), (&wrong, Some("not the pinned")), ("", Some("no download of"))]
    {
        let temp = tempfile::tempdir().unwrap();
        write(temp.path(), &[(&format!("v1.2.3/{FILE}"), "the build")]);
        let mut step = Command::new("sh");
        step.args(["-ec", &script]).env_clear().env("PATH", "/usr/bin:/bin");
        step.envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("PROOFGATE_VERSION", "1.2.3"),
            ("PROOFGATE_SHA256", pins),
        ]);
        step.env("PROOFGATE_RELEASES", format!("file://{}", temp.path().display()));
        let ran =
            run(step.env("RUNNER_TEMP", temp.path()).env("GITHUB_PATH", temp.path().join("path")));

        assert_eq!(ran.status == 0, complaint.is_none(), "{ran:?}");
        assert_eq!(temp.path().join("path").exists(), complaint.is_none());
        assert!(complaint.is_none_or(|complaint| ran.stdout.contains(complaint)));
    }
}
