//! The plan, from facts alone.

use std::collections::BTreeSet;

use jiff::Timestamp;
use proofgate::internals::{
    gate::{self, Trigger},
    model::{Branch, ChangeSet, ChangedPaths, Digest, Event, PrNumber, RepoId, Sha, Verdict},
    plan::{
        Case, Change, CheckState, Conclusion, Ending, Gated, Gist, Phase, Preview, Revision, Rules,
        Standing, Stop, Subject, TestRecord, Topic, known_flakes, plan,
    },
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
fn started(event: Event) -> Case {
    let (policy, digest) = (valid(POLICY), Digest::of(&POLICY));
    let paths = ChangedPaths::Complete(vec!["a".into()]);
    let changes = ChangeSet { against: sha('1'), base: Some(sha('1')), head: sha('2'), paths };
    let decision = Some(gate::decide(&policy, &Trigger::PullRequest { target: None }, &changes));
    let main = Branch::new("main");
    let mut case = Case {
        standing: Standing { event, pr: None, open: true, draft: false, fork: false },
        revision: Revision {
            gated: Some(Gated { policy: digest.clone(), decision, policy_edit: None }),
            preview: Preview::Unused,
            ..Revision::at(None, &sha('2'), &main, &main, Timestamp::UNIX_EPOCH)
        },
        rules: Rules::Valid { digest, policy: policy.into(), warnings: [].into() },
        own_rules: None,
        earlier_push: None,
        jobs: Vec::new(),
    };
    case.jobs = plan(&case, Timestamp::UNIX_EPOCH, &mut rand::random).start;
    case
}

fn judged(verdict: Verdict) -> Option<Ending> {
    let gist = Gist {
        verdict,
        wants_more_rounds: false,
        is_regression: false,
        is_removal: false,
        is_noteworthy: false,
    };
    Some(Ending::Judged(gist))
}

/// The roll-up once the jobs have ended so. `None` is a job that has not.
fn rollup(event: Event, endings: [Option<Ending>; 3]) -> CheckState {
    let mut case = started(event);
    for (job, ending) in case.jobs.iter_mut().zip(endings) {
        job.phase = if ending.is_some() { Phase::Done } else { Phase::AwaitingRunner };
        job.parts[0].ending = ending;
    }
    let plan = plan(&case, Timestamp::UNIX_EPOCH, &mut || unreachable!("nothing is to start"));
    plan.rollup.unwrap().state
}

#[test]
fn the_roll_up_is_green_only_if_every_required_check_has_passed() {
    let stops = [
        Stop::CancelledInActions,
        Stop::QueueTimeout,
        Stop::Timeout,
        Stop::Unidentified,
        Stop::Refused { message: String::new() },
        Stop::Trouble { cause: String::new() },
    ];
    let verdicts = [Verdict::Pass, Verdict::Fail, Verdict::Unknown, Verdict::Skipped].map(judged);
    let endings: Vec<_> = stops
        .map(|stop| Some(Ending::Stopped(stop)))
        .into_iter()
        .chain(verdicts)
        .chain([None])
        .collect();
    for first in &endings {
        for second in &endings {
            let state =
                rollup(Event::PullRequest, [first.clone(), second.clone(), judged(Verdict::Fail)]);
            let passed = [first, second] == [&judged(Verdict::Pass); 2];
            assert_eq!(state.is_green(), passed, "{first:?}, {second:?}");
            assert_eq!(state.is_completed(), first.is_some() && second.is_some());
        }
    }
}

#[test]
fn only_the_merge_queue_fails_before_every_check_has_ended() {
    let early = |event| rollup(event, [judged(Verdict::Fail), None, None]);
    assert_eq!(early(Event::PullRequest), CheckState::Running);
    assert_eq!(early(Event::MergeGroup), CheckState::Completed(Conclusion::Failure));
}

#[test]
fn every_wait_has_a_deadline_at_which_the_job_stops() {
    let at = Timestamp::UNIX_EPOCH;
    for phase in [
        Phase::Queued { place: Some(3) },
        Phase::Unsent,
        Phase::Sent { at, accepted: true },
        Phase::AwaitingRunner,
        Phase::Running { since: at },
    ] {
        let mut case = started(Event::PullRequest);
        case.jobs.iter_mut().for_each(|job| job.phase = phase);
        let waiting = plan(&case, at, &mut rand::random);
        assert_eq!(waiting.stop, []);
        assert_eq!(
            plan(&case, waiting.wake.unwrap(), &mut rand::random).stop.len(),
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
    let topics =
        changes.map(Topic::Change).into_iter().chain([Topic::Sweep, Topic::Publish(sha('c'))]);
    for subject in
        topics.map(|topic| Subject::In(RepoId(7), topic)).chain([Subject::Inbox, Subject::App])
    {
        assert_eq!(subject.to_string().parse::<Subject>().unwrap(), subject);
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
            |run| TestRecord { passed: 1, failing: named(run == 'f'), flaky: named(run == 'r') };
        let history: Vec<_> = runs.chars().map(record).collect();
        assert_eq!(known_flakes(&history).get("t").copied(), times, "{runs}");
    }
}
