//! The plan, from facts alone.

use jiff::Timestamp;
use proofgate::internals::{
    change::{ChangeState, GateResult, LoadedPolicy, Revision},
    check_run::{CheckConclusion, CheckRunState},
    gate,
    gate::GateTrigger,
    job::{
        AbortReason, CellKey, CellResult, JobIds, JobState, MergePreview, OutcomeSummary, RunRef,
    },
    model::{
        Branch, ChangeSet, ChangedPaths, Digest, DispatchId, JobId, PrNumber, RepoId, RunId, Sha,
        Verdict,
    },
    plan::plan,
    protocol::JobPart,
    queue::{ChangeKey, RepoWork, WorkKey},
    run_reason::RunReason,
};

use crate::policy::valid;

const POLICY: &str = "
version: 1
runners: { hosted: { labels: [ubuntu-latest] } }
checks:
  first: { runner: hosted, run: a }
  second: { runner: hosted, run: b }
  optional: { runner: hosted, run: c, required: false }
";

pub fn sha(digit: char) -> Sha {
    digit.to_string().repeat(40).parse().unwrap()
}

pub const PULL_REQUEST: RunReason = RunReason::PullRequest { number: PrNumber(1) };
pub const RUN: RunRef = RunRef { id: RunId(7), attempt: 1 };

/// A change whose three jobs have been made.
pub fn started(reason: RunReason) -> ChangeState {
    started_under(POLICY, reason)
}

pub fn started_under(policy: &str, reason: RunReason) -> ChangeState {
    let digest = Digest::of(&policy);
    let policy = valid(policy);
    let paths = ChangedPaths::Complete(vec!["a".into()]);
    let changes = ChangeSet { against: sha('1'), base: Some(sha('1')), head: sha('2'), paths };
    let decision =
        Some(gate::decide(&policy, &GateTrigger::PullRequest { target: None }, &changes));
    let main = Branch::new("main");
    let revision = Revision {
        gate: Some(GateResult {
            policy: digest.clone(),
            decision,
            policy_edit: None,
            absent_labels: Default::default(),
        }),
        preview: MergePreview::Unused,
        ..Revision::at(None, &sha('2'), &main, &main, Timestamp::UNIX_EPOCH)
    };
    let policy = LoadedPolicy::Valid { digest, policy: policy.into(), warnings: [].into() };
    let mut change = ChangeState::new(reason, policy, revision);
    change.jobs = plan(&change, Timestamp::UNIX_EPOCH, &mut ids).start;
    change
}

pub fn ids(cell: &CellKey, _: Option<&JobPart>) -> JobIds {
    JobIds { job: JobId::new(cell.check.as_str()), dispatch: DispatchId::new(cell.check.as_str()) }
}
pub fn judged(verdict: Verdict) -> Option<CellResult> {
    let summary = OutcomeSummary {
        verdict,
        wants_more_rounds: false,
        is_regression: false,
        is_removal: false,
        is_noteworthy: false,
        lacks_history: false,
    };
    Some(CellResult::Judged(summary))
}

/// The roll-up once the jobs have ended so. `None` is a job that has not.
fn rollup(reason: RunReason, results: [Option<CellResult>; 3]) -> CheckRunState {
    let mut change = started(reason);
    for (job, result) in change.jobs.iter_mut().zip(results) {
        job.state = JobState::AwaitingRunner { run: RUN };
        job.cells[0].result = result;
    }
    let plan =
        plan(&change, Timestamp::UNIX_EPOCH, &mut |_, _| unreachable!("nothing is to start"));
    plan.rollup.unwrap().state
}

#[test]
fn the_roll_up_is_green_only_if_every_required_check_has_passed() {
    let stops = [
        AbortReason::CancelledInActions,
        AbortReason::QueueTimeout,
        AbortReason::Timeout,
        AbortReason::Unidentified,
        AbortReason::Refused { message: String::new() },
        AbortReason::ResultLost { cause: String::new() },
    ];
    let verdicts = [Verdict::Pass, Verdict::Fail, Verdict::Unknown, Verdict::Skipped].map(judged);
    let results: Vec<_> = stops
        .map(|stop| Some(CellResult::Aborted(stop)))
        .into_iter()
        .chain(verdicts)
        .chain([None])
        .collect();
    for first in &results {
        for second in &results {
            let state =
                rollup(PULL_REQUEST, [first.clone(), second.clone(), judged(Verdict::Fail)]);
            let passed = [first, second] == [&judged(Verdict::Pass); 2];
            assert_eq!(state.is_green(), passed, "{first:?}, {second:?}");
            assert_eq!(state.is_completed(), first.is_some() && second.is_some());
        }
    }
}

#[test]
fn only_the_merge_queue_fails_before_every_check_has_ended() {
    let early = |reason| rollup(reason, [judged(Verdict::Fail), None, None]);
    assert_eq!(early(PULL_REQUEST), CheckRunState::Running);
    assert_eq!(
        early(RunReason::MergeGroup { head: sha('2'), target: Branch::new("main") }),
        CheckRunState::Completed(CheckConclusion::Failure)
    );
}

#[test]
fn every_wait_has_a_deadline_at_which_the_job_stops() {
    let at = Timestamp::UNIX_EPOCH;
    for state in [
        JobState::Queued { place: Some(3) },
        JobState::Unsent,
        JobState::Sent { at, accepted: true },
        JobState::AwaitingRunner { run: RUN },
        JobState::Running { run: RUN, since: at },
    ] {
        let mut change = started(PULL_REQUEST);
        change.jobs.iter_mut().for_each(|job| job.state = state);
        let waiting = plan(&change, at, &mut ids);
        assert_eq!(waiting.abort, []);
        assert_eq!(plan(&change, waiting.wake.unwrap(), &mut ids).abort.len(), 3, "{state:?}");
    }
}

#[test]
fn a_work_key_is_read_back_from_its_text() {
    let changes = [
        ChangeKey::pull_request(PrNumber(12)),
        ChangeKey::push(&sha('a'), &Branch::new("release/1/pull/2")),
        ChangeKey::merge_group(&sha('b')),
        ChangeKey::request("schedule/kernels/2026-03-02T06:00:00Z"),
    ];
    let others = [RepoWork::Resync, RepoWork::History, RepoWork::Publish(sha('c'))];
    let of_repo = changes
        .map(RepoWork::Change)
        .into_iter()
        .chain(others)
        .map(|work| WorkKey::Repo(RepoId(7), work));
    for key in of_repo.chain([WorkKey::Inbox, WorkKey::App]) {
        assert_eq!(key.to_string().parse::<WorkKey>().unwrap(), key);
    }
}
