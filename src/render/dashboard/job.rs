//! One job in words, whether it waits, runs or has ended.

use super::{StatusBadge, StatusTone};
use crate::{
    check_run::CheckConclusion,
    job::{CellResult, Job, JobCell, JobState},
    judge::CheckOutcome,
    model::Verdict,
    render::check::parts,
    render::{
        ReportContext,
        check::{repeat_command, status},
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

/// Markdown: how long a job without a result may take, or what to do now that it has stopped.
pub fn advice(job: &Job, cell: &JobCell) -> String {
    let deadline = job.deadline().map(|(time, _)| time.strftime("%F %R UTC"));
    match (&cell.result, deadline) {
        (Some(CellResult::Aborted(reason)), _) => status::abort_advice(reason, job),
        (None, Some(deadline)) => format!("If nothing has moved by {deadline}, it is given up."),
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

pub fn context(job: &Job, cell: &JobCell) -> ReportContext {
    ReportContext { repeat: repeat_command(job, cell), ..ReportContext::default() }
}
