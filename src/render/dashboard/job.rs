//! One job in words, whether it waits, runs or has ended.

use super::{StatusBadge, StatusTone};
use crate::{
    check_run::{CheckConclusion, CheckRunState},
    job::{CellResult, Job, JobCell, JobState, JobWork},
    judge::CheckOutcome,
    model::{EventName, Verdict},
    overview::ChangeJob,
    plan::CellState,
    queue::Change,
    render::{
        ReportContext,
        check::{repeat_command, status},
        outcome,
    },
};

pub fn badge(job: &Job, part: &JobCell) -> StatusBadge<'static> {
    let (tone, words) = match (&part.ending, job.phase) {
        (None, JobState::Running { .. }) => (StatusTone::Busy, "running"),
        (None, _) => (StatusTone::Plain, "waiting"),
        (Some(CellResult::Judged(summary)), _) => match summary.verdict {
            Verdict::Pass => (StatusTone::Good, "passed"),
            Verdict::Fail => (StatusTone::Bad, "failed"),
            Verdict::Unknown | Verdict::Skipped => (StatusTone::Warn, "unknown"),
        },
        (Some(stopped), _) => match CellState::Ended(stopped.clone()).state() {
            CheckRunState::Completed(CheckConclusion::Cancelled) => {
                (StatusTone::Plain, "cancelled")
            }
            CheckRunState::Completed(CheckConclusion::TimedOut) => (StatusTone::Bad, "timed out"),
            _ => (StatusTone::Warn, "unknown"),
        },
    };
    StatusBadge::new(tone, words)
}

/// One plain line.
pub fn headline(entry: &ChangeJob, part: &JobCell, found: Option<&CheckOutcome>) -> String {
    let runner = status::runner_of(&entry.job);
    match (found, &part.ending, entry.job.phase) {
        (Some(found), ..) => outcome::headline(found, &context(entry, part)),
        (_, Some(CellResult::Stopped(stop)), _) => status::stop_line(stop, &runner),
        (.., JobState::Running { .. }) => format!("Running on {runner}"),
        (.., JobState::Queued { .. }) => format!("In line for {runner}"),
        _ => format!("Waiting for {runner}"),
    }
}

/// Markdown: how long a job without a result may take, or what to do now that it has stopped.
pub fn advice(job: &Job, part: &JobCell) -> String {
    let deadline = job.deadline().map(|(time, _)| time.strftime("%F %R UTC"));
    match (&part.ending, deadline) {
        (Some(CellResult::Stopped(stop)), _) => status::stop_advice(stop, job),
        (None, Some(deadline)) => format!("If nothing has moved by {deadline}, it is given up."),
        _ => String::new(),
    }
}

/// Why the job ran.
pub fn occasion(ChangeJob { change, job }: &ChangeJob) -> String {
    match (change, job.event) {
        (Change::Pull(number), EventName::Command) => format!("command on #{number}"),
        (Change::Pull(number), _) => format!("pull request #{number}"),
        (Change::Push { branch, .. }, _) => format!("push to {branch}"),
        (Change::Group(_), _) => "merge queue".into(),
        (Change::Errand(_), EventName::Schedule) => "schedule".into(),
        (Change::Errand(_), _) => "manual run".into(),
    }
}

pub fn context(ChangeJob { job, .. }: &ChangeJob, part: &JobCell) -> ReportContext {
    let base = match &job.dispatch.payload {
        JobWork::Exec { job: sent, .. } => sent.base.as_ref(),
        JobWork::Workflow { .. } => None,
    };
    ReportContext { target: None, repeat: base.map(|base| repeat_command(base, &job.head, part)) }
}
