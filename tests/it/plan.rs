//! The plan, from facts alone.

use std::collections::BTreeSet;

use jiff::Timestamp;
use proofgate::internals::{
    change::{ChangeState, GateResult, LoadedPolicy, MergePreview, PullRequestState, Revision},
    check_run::{CheckConclusion, CheckRunState},
    gate,
    gate::GateTrigger,
    history::{SuiteResults, known_flakes},
    job::{AbortReason, CellResult, JobState, OutcomeSummary},
    model::{Branch, ChangeSet, ChangedPaths, Digest, EventName, PrNumber, RepoId, Sha, Verdict},
    plan::plan,
    queue::{Change, RepoWork, WorkKey},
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

fn sha(digit: char) -> Sha {
    digit.to_string().repeat(40).parse().unwrap()
}

/// A change whose three jobs have been made.
fn started(event: EventName) -> ChangeState {
    let (policy, digest) = (valid(POLICY), Digest::of(&POLICY));
    let paths = ChangedPaths::Complete(vec!["a".into()]);
    let changes = ChangeSet { against: sha('1'), base: Some(sha('1')), head: sha('2'), paths };
    let decision =
        Some(gate::decide(&policy, &GateTrigger::PullRequest { target: None }, &changes));
    let main = Branch::new("main");
    let mut change = ChangeState {
        standing: PullRequestState { event, pr: None, open: true, draft: false, fork: false },
        revision: Revision {
            gated: Some(GateResult { policy: digest.clone(), decision, policy_edit: None }),
            preview: MergePreview::Unused,
            ..Revision::at(None, &sha('2'), &main, &main, Timestamp::UNIX_EPOCH)
        },
        policy: LoadedPolicy::Valid { digest, policy: policy.into(), warnings: [].into() },
        own_policy: None,
        earlier_push: None,
        jobs: Vec::new(),
    };
    change.jobs = plan(&change, Timestamp::UNIX_EPOCH, &mut rand::random).start;
    change
}

fn judged(verdict: Verdict) -> Option<CellResult> {
    let summary = OutcomeSummary {
        verdict,
        wants_more_rounds: false,
        is_regression: false,
        is_removal: false,
        is_noteworthy: false,
    };
    Some(CellResult::Judged(summary))
}

/// The roll-up once the jobs have ended so. `None` is a job that has not.
fn rollup(event: EventName, endings: [Option<CellResult>; 3]) -> CheckRunState {
    let mut change = started(event);
    for (job, ending) in change.jobs.iter_mut().zip(endings) {
        job.phase = if ending.is_some() { JobState::Done } else { JobState::AwaitingRunner };
        job.parts[0].ending = ending;
    }
    let plan = plan(&change, Timestamp::UNIX_EPOCH, &mut || unreachable!("nothing is to start"));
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
        AbortReason::Trouble { cause: String::new() },
    ];
    let verdicts = [Verdict::Pass, Verdict::Fail, Verdict::Unknown, Verdict::Skipped].map(judged);
    let endings: Vec<_> = stops
        .map(|stop| Some(CellResult::Stopped(stop)))
        .into_iter()
        .chain(verdicts)
        .chain([None])
        .collect();
    for first in &endings {
        for second in &endings {
            let state = rollup(
                EventName::PullRequest,
                [first.clone(), second.clone(), judged(Verdict::Fail)],
            );
            let passed = [first, second] == [&judged(Verdict::Pass); 2];
            assert_eq!(state.is_green(), passed, "{first:?}, {second:?}");
            assert_eq!(state.is_completed(), first.is_some() && second.is_some());
        }
    }
}

#[test]
fn only_the_merge_queue_fails_before_every_check_has_ended() {
    let early = |event| rollup(event, [judged(Verdict::Fail), None, None]);
    assert_eq!(early(EventName::PullRequest), CheckRunState::Running);
    assert_eq!(early(EventName::MergeGroup), CheckRunState::Completed(CheckConclusion::Failure));
}

#[test]
fn every_wait_has_a_deadline_at_which_the_job_stops() {
    let at = Timestamp::UNIX_EPOCH;
    for phase in [
        JobState::Queued { place: Some(3) },
        JobState::Unsent,
        JobState::Sent { at, accepted: true },
        JobState::AwaitingRunner,
        JobState::Running { since: at },
    ] {
        let mut change = started(EventName::PullRequest);
        change.jobs.iter_mut().for_each(|job| job.phase = phase);
        let waiting = plan(&change, at, &mut rand::random);
        assert_eq!(waiting.stop, []);
        assert_eq!(
            plan(&change, waiting.wake.unwrap(), &mut rand::random).stop.len(),
            3,
            "{phase:?}"
        );
    }
}

#[test]
fn a_subject_is_read_back_from_its_key() {
    let changes = [
        Change::Pull(PrNumber(12)),
        Change::Push { head: sha('a'), branch: Branch::new("release/1/pull/2") },
        Change::Group(sha('b')),
        Change::Errand("schedule/kernels/2026-03-02T06:00:00Z".into()),
    ];
    let topics = changes
        .map(RepoWork::Change)
        .into_iter()
        .chain([RepoWork::Resync, RepoWork::Publish(sha('c'))]);
    for subject in
        topics.map(|topic| WorkKey::Repo(RepoId(7), topic)).chain([WorkKey::Inbox, WorkKey::App])
    {
        assert_eq!(subject.to_string().parse::<WorkKey>().unwrap(), subject);
    }
}

#[test]
fn a_flake_has_passed_on_a_retry_or_recovered_twice() {
    // A run to each letter: it passed, failed, or passed on a retry.
    for (runs, times) in [
        ("ppp", None),
        ("pffp", None),
        ("pfpf", None),
        ("fpfp", Some(2)),
        ("prp", Some(1)),
        ("fpfpr", Some(3)),
    ] {
        let named = |is: bool| BTreeSet::from_iter(is.then(|| "t".into()));
        let record =
            |run| SuiteResults { passed: 1, failing: named(run == 'f'), flaky: named(run == 'r') };
        let history: Vec<_> = runs.chars().map(record).collect();
        assert_eq!(known_flakes(&history).get("t").copied(), times, "{runs}");
    }
}
