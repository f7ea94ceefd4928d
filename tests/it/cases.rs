//! Small inputs that were recorded elsewhere, each with the exit statuses that are right for it.

use std::fs;

use serde::Deserialize;

use crate::support::{proofgate, read, run, shared};

#[derive(Deserialize)]
struct Case {
    why: String,
    args: Vec<String>,
    exit: Vec<i32>,
}

#[test]
#[ignore = "needs ../shared"]
fn every_case_gives_a_right_status() {
    let folders: Vec<_> =
        fs::read_dir(shared("cases")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(folders.len() >= 16);
    for folder in folders {
        let case: Case = serde_json::from_str(&read(folder.join("case.json"))).unwrap();
        let ran = run(proofgate().current_dir(&folder).args(&case.args));
        assert!(case.exit.contains(&ran.status), "{}: {ran:?}", case.why);
    }
}
