//! No secret that `exec` can know of is in what it saves.

use std::io::Read as _;

use bstr::ByteSlice as _;
use proofgate::internals::model::Verdict;
use serde_json::json;

use super::rig::{Done, RUN_SUITE, Rig, job, judged_as};
use crate::support::files_below;

const SECRET: &str = "s3cr3t<&\"'>/value";

fn exec(rig: &Rig, run: &str, variable: (&str, &str)) -> Done {
    let scripts = json!({ "shell": "bash", "run": run });
    let fields =
        json!({ "scripts": scripts, "judge": judged_as("tests", &["lit.json*"], json!({})) });
    let head = rig.commit(&[("suite.txt", "a PASS")]);
    rig.exec_with(&job(None, &head, fields), |command| {
        command.env(variable.0, variable.1);
    })
}

/// Every saved file, unpacked.
fn saved(done: &Done) -> String {
    let mut all = Vec::new();
    for path in files_below(&done.out) {
        let bytes = std::fs::read(path).unwrap();
        if flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut all).is_err() {
            all.extend(bytes);
        }
    }
    all.to_str_lossy().into()
}

#[test]
fn a_variables_name_marks_its_value() {
    for (name, is_secret) in [
        ("NPM_TOKEN", true),
        ("AWS_SECRET_ACCESS_KEY", true),
        ("db_password", true),
        ("PGPASSWORD", true),
        ("DEPLOY_KEY", true),
        ("TOKEN_FILE", false),
        ("TOKENIZERS_PARALLELISM", false),
        ("KEYBOARD", false),
    ] {
        let rig = Rig::new();
        let done = exec(&rig, &format!("echo \"is ${name}\""), (name, "tr0ub4dor"));
        assert_eq!(saved(&done).contains("tr0ub4dor"), !is_secret, "{name}");
        assert_eq!(saved(&done).contains("is ***"), is_secret, "{name}");
    }
}

#[test]
fn a_secret_is_masked_however_it_is_printed() {
    for (run, variable) in [
        ("set -x; test \"$API_TOKEN\"", ("API_TOKEN", SECRET)),
        (
            "printf %s \"${API_TOKEN:0:4}\"; sleep 0.2; echo \"${API_TOKEN:4}\"",
            ("API_TOKEN", SECRET),
        ),
        ("echo \"$API_TOKEN\" | gzip > lit.json.gz", ("API_TOKEN", SECRET)),
        ("echo \"$SSH_KEY\" | tail -1", ("SSH_KEY", "first line\ns3cr3t second line")),
        ("echo \"$MIRROR\"", ("MIRROR", "https://ci:s3cr3t-word@example.com/simple")),
        ("echo \"$DB\"", ("DB", "jdbc:postgresql://ci:s3cr3t%2f!@db/tests")),
        ("echo \"$MIRROR\"", ("MIRROR", "https://s3cr3t-0123456789@example.com")),
        ("printf '%q\\n' \"$API_TOKEN\"; export -p | grep API_TOKEN", ("API_TOKEN", SECRET)),
        ("LC_ALL=C; set -x; : \"$SSHPASS\"", ("SSHPASS", "s3cr3t-ä")),
        ("set -x; export DEPLOY_TOKEN=$(printenv PLAIN)", ("PLAIN", SECRET)),
        ("echo \"$PLAIN\" | tee lit.json; echo \"::add-mask::$PLAIN\"", ("PLAIN", SECRET)),
    ] {
        let rig = Rig::new();
        let saved = saved(&exec(&rig, run, variable));
        assert!(saved.contains("***") && !saved.contains("s3cr3t"), "{run}: {saved}");
    }
    let rig = Rig::new();
    let done = exec(&rig, "printf 'ci:%s' \"$API_TOKEN\" | base64", ("API_TOKEN", SECRET));
    assert!(saved(&done).contains("Y2k6***"), "{}", saved(&done));
}

#[test]
fn a_value_that_is_a_word_of_the_report_does_not_spoil_it() {
    for value in ["PASS", "true", "1"] {
        let rig = Rig::new();
        assert_eq!(exec(&rig, RUN_SUITE, ("USE_TOKEN", value)).outcome().verdict, Verdict::Pass);
    }
}

#[test]
fn tests_whose_names_differ_only_in_a_secret_stay_apart() {
    let rig = Rig::new();
    let base = rig.commit(&[("suite.txt", "a PASS\nquery[mysql] FAIL\nquery[postgres] PASS")]);
    let head = rig.commit(&[("suite.txt", "a PASS\nquery[mysql] PASS\nquery[postgres] FAIL")]);
    let fields = json!({
        "scripts": { "run": RUN_SUITE },
        "env": { "POSTGRES_PASSWORD": "postgres", "MYSQL_PASSWORD": "mysql" },
        "judge": judged_as("tests", &["lit.json"], json!({})),
    });
    rig.exec(&job(Some(&base), &head, fields)).assert(Verdict::Fail, "1 new failure, 1 fixed");
}
