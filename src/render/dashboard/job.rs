//! One job in words, whether it waits, runs or has ended.

use super::{Badge, Tone};
use crate::{
    judge::Outcome,
    model::{Event, Verdict},
    plan::{Change, ChangeJob, CheckState, Conclusion, Ending, Job, Part, Payload, Phase, Status},
    render::{
        Context,
        check::{repeat_command, status},
        outcome,
    },
};

pub fn badge(job: &Job, part: &Part) -> Badge<'static> {
    let (tone, words) = match (&part.ending, job.phase) {
        (None, Phase::Running { .. }) => (Tone::Busy, "running"),
        (None, _) => (Tone::Plain, "waiting"),
        (Some(Ending::Judged(gist)), _) => match gist.verdict {
            Verdict::Pass => (Tone::Good, "passed"),
            Verdict::Fail => (Tone::Bad, "failed"),
            Verdict::Unknown | Verdict::Skipped => (Tone::Warn, "unknown"),
        },
        (Some(stopped), _) => match Status::Ended(stopped.clone()).state() {
            CheckState::Completed(Conclusion::Cancelled) => (Tone::Plain, "cancelled"),
            CheckState::Completed(Conclusion::TimedOut) => (Tone::Bad, "timed out"),
            _ => (Tone::Warn, "unknown"),
        },
    };
    Badge::new(tone, words)
}

/// One plain line.
pub fn headline(entry: &ChangeJob, part: &Part, found: Option<&Outcome>) -> String {
    let runner = status::runner_of(&entry.job);
    match (found, &part.ending, entry.job.phase) {
        (Some(found), ..) => outcome::headline(found, &context(entry, part)),
        (_, Some(Ending::Stopped(stop)), _) => status::stop_line(stop, &runner),
        (.., Phase::Running { .. }) => format!("Running on {runner}"),
        (.., Phase::Queued { .. }) => format!("In line for {runner}"),
        _ => format!("Waiting for {runner}"),
    }
}

/// Markdown: how long a job without a result may take, or what to do now that it has stopped.
pub fn advice(job: &Job, part: &Part) -> String {
    let deadline = job.deadline().map(|(time, _)| time.strftime("%F %R UTC"));
    match (&part.ending, deadline) {
        (Some(Ending::Stopped(stop)), _) => status::stop_advice(stop, job),
        (None, Some(deadline)) => format!("If nothing has moved by {deadline}, it is given up."),
        _ => String::new(),
    }
}

/// Why the job ran.
pub fn occasion(ChangeJob { change, job }: &ChangeJob) -> String {
    match (change, job.event) {
        (Change::Pull(number), Event::Command) => format!("command on #{number}"),
        (Change::Pull(number), _) => format!("pull request #{number}"),
        (Change::Push { branch, .. }, _) => format!("push to {branch}"),
        (Change::Group(_), _) => "merge queue".into(),
        (Change::Errand(_), Event::Schedule) => "schedule".into(),
        (Change::Errand(_), _) => "manual run".into(),
    }
}

pub fn context(ChangeJob { job, .. }: &ChangeJob, part: &Part) -> Context {
    let base = match &job.dispatch.payload {
        Payload::Exec { job: sent, .. } => sent.base.as_ref(),
        Payload::Workflow { .. } => None,
    };
    Context { target: None, repeat: base.map(|base| repeat_command(base, &job.head, part)) }
}
