//! Time-outs, signals, stray processes and endless output.

use std::{
    fs,
    io::{BufRead as _, BufReader},
    process::{Child, Stdio},
};

use proofgate::internals::{
    files::FolderFiles, judge, judge::PriorEvidence, model::Verdict, protocol::ExecJob,
};
use serde_json::json;

use super::rig::{Rig, assert_outcome, job, report};
use crate::support::{signal, text};

/// Notes the ids of a child, of one that is deaf to SIGTERM, and of one with a bare environment
/// below a shell in a group of its own.
const FAMILY: &str = r#"
    sleep 600 & echo $! >> "$NOTES"
    (trap '' TERM; exec sleep 600) & echo $! >> "$NOTES"
    set -m
    sh -c 'env -i sleep 600 & echo $! >> "$NOTES"; wait' &
    while [ "$(wc -l < "$NOTES")" -lt 3 ]; do sleep 0.05; done
    echo ready
"#;

fn bash_job(rig: &Rig, run: &str, timeout_seconds: u64) -> ExecJob {
    let fields =
        json!({ "scripts": { "shell": "bash", "run": run }, "timeout_seconds": timeout_seconds });
    job(None, &rig.commit(&[]), fields)
}

fn start_until_ready(rig: &Rig, job: &ExecJob) -> Child {
    let mut child = rig.command(job).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));
    child
}

#[track_caller]
fn assert_family_ended(rig: &Rig) {
    let mut system = sysinfo::System::new().unwrap();
    system.refresh_processes(sysinfo::ProcessesToUpdate::All, true);
    let pids: Vec<_> = rig.notes().lines().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.len(), 3);
    for process in pids.into_iter().filter_map(|pid| system.process(pid)) {
        assert_eq!(
            process.status(),
            sysinfo::ProcessStatus::Zombie,
            "{:?} lives on",
            process.name()
        );
    }
}

#[test]
fn a_time_out_ends_the_whole_tree_and_is_never_green() {
    let rig = Rig::new();
    let done = rig.exec(&bash_job(&rig, &format!("trap 'exit 0' TERM\n{FAMILY}\nwait"), 6));

    done.assert(Verdict::Unknown, "Timed out during the commit's run");
    assert!(report(&done.outcome()).contains("ready"));
    assert_family_ended(&rig);
}

#[test]
fn a_cancelled_job_ends_the_whole_tree_and_still_saves() {
    for name in ["TERM", "INT"] {
        let rig = Rig::new();
        let job = bash_job(&rig, &format!("{FAMILY}\nwait"), 300);
        let child = start_until_ready(&rig, &job);
        signal(name, child.id());

        rig.done(&job, child.wait_with_output().unwrap())
            .assert(Verdict::Unknown, "Cancelled during the commit's run");
        assert_family_ended(&rig);
    }
}

#[test]
fn background_children_that_hold_the_pipe_neither_hang_nor_outlive_a_script() {
    let rig = Rig::new();
    rig.exec(&bash_job(&rig, FAMILY, 300)).assert(Verdict::Pass, "Passed");
    assert_family_ended(&rig);
}

#[test]
fn a_killed_job_is_placed_by_its_last_log_and_not_by_an_earlier_result() {
    let rig = Rig::new();
    rig.exec(&bash_job(&rig, "true", 300));
    let job = bash_job(&rig, "echo $$ > \"$NOTES\"; echo linking; echo ready; exec sleep 600", 300);
    let mut child = start_until_ready(&rig, &job);
    child.kill().unwrap();
    child.wait().unwrap();
    signal("KILL", rig.notes().trim().parse().unwrap());

    let outcome = judge::exec_result(
        &job,
        &FolderFiles::open(&rig.path("out")).unwrap(),
        &PriorEvidence::default(),
    )
    .outcome;
    assert_outcome(&outcome, Verdict::Unknown, "No result");
    insta::assert_snapshot!(report(&outcome), @r"
    No result: the job stopped during the commit's run

    The runner may have been lost, or have run out of memory or disk.

    The log of the commit's run ends:

    ```text
    linking
    ready
    ```
    ");
}

#[test]
fn a_log_past_its_limit_keeps_its_start_and_its_end() {
    let rig = Rig::new();
    let job = bash_job(&rig, "echo first; head -c 40000000 /dev/zero; echo last", 300);
    let done = rig.exec_with(&job, |command| {
        command.stdout(Stdio::null());
    });

    let step = done.result.steps.last().unwrap();
    let log = fs::read(done.out.join(&step.folder).join("output.log")).unwrap();
    assert!(step.log_cut && log.starts_with(b"first\n") && log.ends_with(b"last\n"));
    let note = format!("\n[proofgate: {} bytes left out]\n", 40_000_011 - (32 << 20));
    assert_eq!(text(&log[28 << 20..][..note.len()]), note);
    assert_eq!(log.len(), (32 << 20) + note.len());
}
