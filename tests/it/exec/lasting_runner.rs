//! A runner that takes one job after another, under a workflow whose folders have fixed names.

use std::{
    fs::File,
    os::unix::{fs::MetadataExt as _, process::CommandExt as _},
    process::Command,
};

use proofgate::internals::model::Verdict;
use serde_json::json;

use super::rig::{Rig, job};
use crate::support::{isolate, run, write};

const NOBODY: u32 = 65_534;

#[test]
fn the_tree_of_a_killed_job_is_deleted_and_that_of_a_running_one_is_not() {
    let rig = Rig::new();
    let trees = ["proofgate-work/old", "proofgate-workKILLED/old", "proofgate-workLIVE/new"];
    write(&rig.path(""), &trees.map(|path| (path, "")));
    let live = File::open(rig.path("proofgate-workLIVE")).unwrap();
    live.lock().unwrap();
    let job = job(None, &rig.commit(&[]), json!({ "scripts": { "run": "pwd > $NOTES" } }));
    rig.exec(&job).assert(Verdict::Pass, "Passed");

    assert!(rig.notes().ends_with("/proofgate-work/head/repo\n"), "{}", rig.notes());
    assert_eq!(trees.map(|path| rig.path(path).exists()), [false, false, true]);
}

#[test]
fn folders_that_cannot_be_deleted_neither_fail_a_job_nor_join_its_artifact() {
    let rig = Rig::new();
    let job = job(None, &rig.commit(&[]), json!({ "scripts": { "run": "pwd > $NOTES" } }));
    let root = rig.path("");
    write(&root, &[("out/steps/009-head-run/output.log", ""), ("proofgate-work/head/old", "")]);
    let shell = |script: &str| run(Command::new("sh").args(["-ec", script]).current_dir(&root));
    shell("chmod -R a-w out proofgate-work").succeeded();

    // Nothing is denied to root, so root does this job as another user.
    let usual = rig.command(&job);
    run(Command::new("cp").arg(usual.get_program()).arg(rig.path("binary"))).succeeded();
    let mut exec = Command::new("sh");
    isolate(&mut exec).args(["-c", r#"exec ./binary exec --out "$RUNNER_TEMP/out""#]);
    exec.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if root.metadata().unwrap().uid() == 0 {
        shell(&format!("chown -R {NOBODY} .")).succeeded();
        exec.uid(NOBODY).gid(NOBODY).env("HOME", &root);
    }
    let done = rig.done(&job, exec.current_dir(&root).output().unwrap());

    done.assert(Verdict::Pass, "Passed");
    assert!(!rig.path("out/steps/009-head-run").exists());
    assert!(rig.notes().ends_with("/proofgate-work/head/repo\n"), "{}", rig.notes());
    shell("chmod -R u+w .").succeeded();
}

#[test]
fn only_a_hosted_runner_shortens_a_long_timeout() {
    let head = "a".repeat(40).parse().unwrap();
    for (environment, asked, given) in [
        (Some("github-hosted"), 6 * 3600, 345 * 60),
        (Some("github-hosted"), 60, 60),
        (Some("self-hosted"), 9 * 3600, 9 * 3600),
        (None, 9 * 3600, 9 * 3600),
    ] {
        let mut job =
            job(None, &head, json!({ "scripts": { "run": "" }, "timeout_seconds": asked }));
        job.fit_runner(environment);
        assert_eq!(job.timeout_seconds, given, "{environment:?}");
    }
}
