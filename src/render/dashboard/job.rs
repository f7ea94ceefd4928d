//! One job in words, whether it waits, runs or has ended.

use jiff::SignedDuration;

use super::{StatusBadge, StatusTone, span};
use crate::{
    check_run::CheckConclusion,
    job::{CellResult, Job, JobCell, JobState},
    judge::{CheckOutcome, LoggedStep},
    model::{Side, Verdict},
    protocol::{StepEnd, StepPhase},
    render::check::parts,
    render::{
        ReportContext,
        check::{repeat_command, status},
        markdown::{count, one_line},
        outcome,
    },
    run_reason::RunReason,
};

pub fn badge(job: &Job, cell: &JobCell) -> StatusBadge<'static> {
    let (tone, words) = match (&cell.result, job.state) {
        _ if job.source.origin().is_some() && cell.is_judged() => (StatusTone::Good, "reused"),
        (None, JobState::Running { .. }) => (StatusTone::Busy, "running"),
        (None, _) => (StatusTone::Plain, "waiting"),
        (Some(CellResult::Judged(summary)), _) => match summary.verdict {
            Verdict::Pass => (StatusTone::Good, "passed"),
            Verdict::Fail => (StatusTone::Bad, "failed"),
            Verdict::Unknown | Verdict::Skipped => (StatusTone::Warn, "unknown"),
        },
        (Some(CellResult::Collected), _) => (StatusTone::Plain, "collected"),
        (Some(aborted), _) => match aborted.conclusion() {
            CheckConclusion::Cancelled => (StatusTone::Plain, "cancelled"),
            CheckConclusion::TimedOut => (StatusTone::Bad, "timed out"),
            _ => (StatusTone::Warn, "unknown"),
        },
    };
    StatusBadge::new(tone, words)
}

/// The cell's name, and which part of it the job does.
pub fn name(job: &Job, cell: &JobCell) -> String {
    match parts::part_name(job, cell) {
        Some(part) => format!("{}: {part}", cell.name),
        None => cell.name.clone(),
    }
}

/// One plain line.
pub fn headline(job: &Job, cell: &JobCell, found: Option<&CheckOutcome>) -> String {
    let runner = status::runner_of(job);
    match (found, &cell.result, job.state) {
        (Some(found), ..) => outcome::headline(found, &context(job, cell)),
        (_, Some(CellResult::Aborted(reason)), _) => status::abort_line(reason, &runner),
        (_, Some(CellResult::Collected), _) => {
            "It is judged together with the check's other jobs".into()
        }
        (.., JobState::Running { .. }) => format!("Running on {runner}"),
        (.., JobState::Queued { .. }) => format!("In line for {runner}"),
        _ => format!("Waiting for {runner}"),
    }
}

/// As a check run says it, but exact in a line of any length.
pub fn place_line(job: &Job, place: usize) -> String {
    status::place_line(&status::runner_of(job), place)
}

/// Markdown: how long a job without a result may take, or what to do now that it has stopped.
pub fn advice(job: &Job, cell: &JobCell) -> String {
    let deadline = job.deadline().map(|(time, _)| time.strftime("%F %R UTC"));
    match (&cell.result, deadline) {
        (Some(CellResult::Aborted(reason)), _) => status::abort_advice(reason, job),
        (None, Some(deadline)) => format!("If nothing has moved by {deadline}, it times out."),
        _ => String::new(),
    }
}

pub fn reason(reason: &RunReason) -> String {
    match reason {
        RunReason::PullRequest { number } => format!("pull request #{number}"),
        RunReason::Command { pull_request: Some(number) } => format!("command on #{number}"),
        RunReason::Push { branch, .. } => format!("push to {branch}"),
        RunReason::MergeGroup { .. } => "merge queue".into(),
        RunReason::Probe { .. } => "search for a culprit".into(),
        RunReason::Schedule { .. } | RunReason::Confirmation { .. } => "schedule".into(),
        RunReason::Manual { .. } | RunReason::Release { .. } => "manual run".into(),
        RunReason::Command { pull_request: None } | RunReason::Local => "local run".into(),
    }
}

/// What [`reason`] leaves out: the ref or the tag, and who asked.
pub fn reason_detail(reason: &RunReason) -> Option<String> {
    match reason {
        RunReason::Manual { request, by, git_ref } if git_ref.is_empty() => {
            Some(format!("of {}, by {by}", request.branch))
        }
        RunReason::Manual { by, git_ref, .. } => Some(format!("of {git_ref}, by {by}")),
        RunReason::Release { by, tag, .. } => Some(format!("of {tag}, in a sweep by {by}")),
        RunReason::Confirmation { .. } => Some("to confirm a slowdown".into()),
        RunReason::MergeGroup { target, .. } => Some(format!("for {target}")),
        _ => None,
    }
}

/// Why a live job is not running. `place` is in its runner's line, and `taken` its slots in use.
pub fn wait_cause(job: &Job, place: Option<usize>, taken: usize) -> Option<String> {
    Some(match job.state {
        JobState::Done { .. } => return None,
        _ if job.outage.is_some() => "GitHub is not answering about this job".into(),
        _ if job.cancel.is_some() => "It is being cancelled".into(),
        JobState::Running { .. } => return None,
        JobState::Queued { .. } => cause_in_line(job, place.unwrap_or(1), taken),
        JobState::Unsent | JobState::Sent { .. } => "GitHub has yet to start the workflow".into(),
        JobState::AwaitingRunner { .. } => {
            format!("Sent to GitHub, where no machine with {} has taken it", status::runner_of(job))
        }
    })
}

fn cause_in_line(job: &Job, place: usize, taken: usize) -> String {
    let mut cause = match job.placement.max_parallel {
        Some(1) if taken >= 1 => "The only slot is taken".into(),
        Some(slots) if taken >= slots as usize => format!("All {slots} slots are taken"),
        _ if job.placement.pool.is_some() => "No member of the pool can take it".into(),
        _ => String::from("A slot is about to be given out"),
    };
    if place > 1 {
        cause += &format!(", with {} ahead", count(place - 1, "job"));
    }
    if job.reason.probe().is_some() {
        cause += ". A search gives way to all other jobs";
    } else if job.is_backlog {
        cause += ". It came with a new policy or installation, and gives way to newer jobs";
    }
    cause
}

/// `2. Build`, `5. Run on the base`.
pub fn step_name(logged: &LoggedStep) -> String {
    let phase = match logged.step.phase {
        StepPhase::Checkout => "Checkout",
        StepPhase::Build => "Build",
        StepPhase::Run => "Run",
        StepPhase::Outputs => "Outputs",
    };
    let side = if logged.step.side == Side::Base { " on the base" } else { "" };
    format!("{}. {phase}{side}", logged.number)
}

/// How the step ended, and after how long.
pub fn step_end(logged: &LoggedStep) -> String {
    let end = match &logged.end {
        None => return "The job ended before it told how".into(),
        Some(StepEnd::Exit(0)) => "Succeeded".into(),
        Some(StepEnd::Exit(code)) => format!("Exited with {code}"),
        Some(StepEnd::Signal(signal)) => format!("Killed by signal {signal}"),
        Some(StepEnd::TimedOut) => "Timed out".into(),
        Some(StepEnd::Cancelled) => "Cancelled".into(),
        Some(StepEnd::Error(cause)) => return one_line(cause),
    };
    let millis = logged.milliseconds.unwrap_or(0).try_into().unwrap_or(i64::MAX);
    format!("{end} after {}", span(SignedDuration::from_millis(millis)))
}

pub fn context(job: &Job, cell: &JobCell) -> ReportContext {
    ReportContext { repeat: repeat_command(job, cell), ..ReportContext::default() }
}
