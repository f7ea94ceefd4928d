//! Whose results later jobs may rely on.

use proofgate::internals::{
    job::JobCell,
    model::{Branch, CheckId, Login, PrNumber},
    run_reason::{RunReason, RunRequest},
    trust::{may_enter_history, may_keep_tests},
};

use crate::plan::{PULL_REQUEST, sha, started};

#[test]
fn only_a_branchs_own_runs_with_default_inputs_are_relied_on() {
    let main = Branch::new("main");
    let request = RunRequest::at_tip("run".into(), &CheckId::new("first"), &main, &sha('2'));
    let elsewhere = RunRequest { head: sha('3'), ..request.clone() };
    let manual =
        |request| RunReason::Manual { request, by: Login::new("writer"), git_ref: "x".into() };
    let push = |branch| RunReason::Push {
        branch: Branch::new(branch),
        before: sha('1'),
        after: sha('2'),
        forced: false,
    };
    let release = RunReason::Release {
        request: elsewhere.clone(),
        by: Login::new("writer"),
        tag: "v1".into(),
    };

    let cell = started(PULL_REQUEST).jobs.remove(0).cells.remove(0);
    let with_inputs = JobCell { has_default_inputs: false, ..cell.clone() };
    for (reason, keeps_tests, enters_history) in [
        (PULL_REQUEST, false, false),
        (RunReason::Command { pull_request: Some(PrNumber(1)) }, false, false),
        (RunReason::MergeGroup { head: sha('2'), target: main.clone() }, false, false),
        (push("main"), true, true),
        (push("release"), true, false),
        (RunReason::Schedule { request: request.clone() }, true, true),
        (RunReason::Confirmation { request: request.clone() }, true, true),
        (manual(request), false, true),
        (manual(elsewhere), false, false),
        (release, false, true),
        (RunReason::Local, false, false),
    ] {
        let trusted =
            |cell| (may_keep_tests(&reason, cell), may_enter_history(&reason, cell, &main));
        assert_eq!(trusted(&cell), (keeps_tests, enters_history), "{reason:?}");
        assert_eq!(trusted(&with_inputs), (false, false), "{reason:?}");
    }
}
