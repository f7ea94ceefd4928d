//! A row's status in words: one line, and what to do about it.

use std::time::Duration;

use super::Report;
use crate::{
    model::{RunsOn, Sha},
    plan::{CheckState, Conclusion, Ending, Hold, Job, Override, Row, Status, Stop},
    render::{
        gate,
        markdown::{clip, code, fenced, names, one_line},
        outcome,
    },
};

pub fn icon(state: CheckState) -> &'static str {
    match state {
        CheckState::Queued | CheckState::Running => "⏳",
        CheckState::Completed(Conclusion::Success) => "✅",
        CheckState::Completed(Conclusion::Skipped | Conclusion::Neutral) => "⏭️",
        CheckState::Completed(Conclusion::ActionRequired) => "✋",
        CheckState::Completed(Conclusion::Cancelled) => "🚫",
        CheckState::Completed(Conclusion::TimedOut | Conclusion::Failure) => "❌",
    }
}

/// One plain line.
pub fn line(report: &Report<'_>, row: &Row) -> String {
    let job = row.part.map(|at| &report.case.jobs[at.job]);
    let runner = job.map_or_else(|| "a runner".into(), runner_of);
    let line = match (&row.status, row.part) {
        (Status::OutOfScope, _) => match report.case.revision.decision() {
            Some(decision) => gate::reason(decision, &row.slot.check),
            None => "Out of scope".into(),
        },
        (Status::StillRed, _) => "This push changes none of its files".into(),
        (Status::AwaitsEarlierPush, _) => {
            format!("Waiting for its result on {}", earlier_commit(row))
        }
        (Status::Held(hold), _) => hold_line(hold),
        (Status::Needs(needs), _) => format!("Waiting for {}", needs.join(", ")),
        (Status::Blocked { by, .. }, _) => format!("Not run: it needs {}", by.join(", ")),
        (Status::Starting, _) => "Waiting for GitHub's merge preview".into(),
        (Status::InLine { place }, _) => format!("Waiting for {runner}: place {place} in line"),
        (Status::AwaitingRunner, _) => format!("Waiting for {runner}"),
        (Status::Running, _) => format!("Running on {runner}"),
        (Status::Ended(Ending::Stopped(stop)), _) => stop_line(stop, &runner),
        (Status::Ended(Ending::Judged(gist)), at) => {
            match at.and_then(|at| Some((report.outcomes.get(&at)?, at))) {
                Some((found, at)) => outcome::headline(found, &report.context(at)),
                None => gist.verdict.as_str().into(),
            }
        }
    };
    let lead =
        if row.status.is_unknown() && !line.starts_with("Unknown") { "Unknown. " } else { "" };
    let mut line = clip(&format!("{lead}{}", one_line(&line)), 400);
    if let Some(since) = row.failing_since() {
        line = format!("Failing since {}. {line}", since.short());
    }
    match &row.overridden {
        Some(granted) => format!("Overridden by {}: {line}", granted.by),
        None => line,
    }
}

/// Markdown that follows the line, in at most `budget` bytes if that is a few thousand.
pub fn body(report: &Report<'_>, row: &Row, budget: usize) -> String {
    let job = row.part.map(|at| &report.case.jobs[at.job]);
    match (&row.status, row.part, job) {
        (Status::Held(hold), ..) => hold_advice(hold, &report.case.revision.head),
        (Status::StillRed | Status::AwaitsEarlierPush, ..) => format!(
            "This push is out of the check's scope, so its result is that of {}. On a branch, a \
             check stays red until it is mended.\n",
            code(earlier_commit(row)),
        ),
        (Status::Needs(needs), ..) => format!("It starts once {} passed.\n", have(needs)),
        (Status::Blocked { by, .. }, ..) => format!("It starts once {} passed.\n", have(by)),
        (Status::InLine { .. } | Status::AwaitingRunner, _, Some(job)) => format!(
            "If no runner has taken it by {}, it times out.\n",
            (job.queued_at + job.queue_timeout).strftime("%F %R UTC"),
        ),
        (Status::Running, _, Some(job)) => format!("It times out after {}.\n", span(job.timeout)),
        (Status::Ended(Ending::Stopped(stop)), _, Some(job)) => stop_advice(stop, job),
        (Status::Ended(Ending::Judged(_)), Some(at), _) => match report.outcomes.get(&at) {
            Some(found) => outcome::markdown(found, &report.context(at), budget),
            None => String::new(),
        },
        _ => String::new(),
    }
}

pub(super) fn earlier_commit(row: &Row) -> &str {
    row.inherited.as_ref().map_or("the push before", |inherited| inherited.from.short())
}

pub fn override_note(granted: &Override) -> String {
    let (by, reason) = (code(granted.by.as_str()), code(&clip(&granted.reason, 1000)));
    format!("Overridden by {by}, for this head and target only: {reason}\n")
}

pub fn approval(head: &Sha) -> String {
    format!(
        "A fork's code runs only after a writer has approved that exact commit. Once you have read \
         it, press **Approve this commit** on the check, or comment:\n\n{}",
        fenced(&format!("/ok-to-test {head}")),
    )
}

pub fn hold_line(hold: &Hold) -> String {
    match hold {
        Hold::Draft => "Waiting until the pull request is ready for review".into(),
        Hold::Approval => "Waiting for a writer to approve this fork's commit".into(),
        Hold::ForksRefused => "Not run for forks".into(),
        Hold::NoBase => "There is no base to compare with".into(),
        Hold::Cancelled(by) => format!("Cancelled by {by}"),
    }
}

pub fn hold_advice(hold: &Hold, head: &Sha) -> String {
    match hold {
        Hold::Approval => return approval(head),
        Hold::Draft => "The policy leaves drafts out. Mark it ready, or comment `/test`.\n",
        Hold::ForksRefused => {
            "The target's policy does not open this check, or its runner, container or workflow, \
             to a fork's code. A maintainer can push the commits to a branch of this repository, or \
             `/override` the check.\n"
        }
        Hold::NoBase => "No merge base could be found. `/retest` looks again.\n",
        Hold::Cancelled(_) => "`/retest` starts it.\n",
    }
    .into()
}

pub fn stop_line(stop: &Stop, runner: &str) -> String {
    match stop {
        Stop::Obsolete => "Cancelled: no longer needed".into(),
        Stop::Command { by } => format!("Cancelled by {by}"),
        Stop::CancelledInActions => "Cancelled in GitHub Actions".into(),
        Stop::QueueTimeout => format!("Timed out waiting for {runner}"),
        Stop::Timeout => "Timed out".into(),
        Stop::Refused { .. } => "GitHub refused to start the workflow".into(),
        Stop::Unidentified => "The workflow's run could not be identified".into(),
        Stop::Trouble { .. } => "The job's result could not be had".into(),
    }
}

pub fn stop_advice(stop: &Stop, job: &Job) -> String {
    let workflow = code(&format!(".github/workflows/{}", job.dispatch.workflow));
    let advice = match stop {
        Stop::Obsolete | Stop::Command { .. } | Stop::CancelledInActions => String::new(),
        Stop::QueueTimeout => format!(
            "No runner took it within {}. See that one with these labels is online.\n",
            span(job.queue_timeout),
        ),
        Stop::Timeout => {
            format!("It ran for longer than its `timeout` of {}.\n", span(job.timeout))
        }
        Stop::Refused { message } => format!(
            "{}\nSee that {workflow} is on the default branch, is enabled, and declares these \
             inputs. `proofgate init` writes the job workflow.\n",
            fenced(&clip(message, 1000)),
        ),
        Stop::Unidentified => format!(
            "GitHub did not say which run it started, so it was not sent again. Give {workflow} an \
             input for `${{{{ id }}}}`, and show that in its `run-name`.\n"
        ),
        Stop::Trouble { cause } => fenced(&clip(cause, 1000)),
    };
    format!("{advice}\nRe-run the check, or comment `/retest`, to try again.\n").trim_start().into()
}

pub fn runner_of(job: &Job) -> String {
    let RunsOn { group, labels } = &job.dispatch.runs_on;
    match (group, labels.join(", ")) {
        (None, labels) if labels.is_empty() => format!("workflow {}", job.dispatch.workflow),
        (None, labels) => labels,
        (Some(group), labels) if labels.is_empty() => format!("group {group}"),
        (Some(group), labels) => format!("{labels} in group {group}"),
    }
}

fn have(checks: &[String]) -> String {
    format!("{} {}", names(checks.iter()), if checks.len() == 1 { "has" } else { "have" })
}

fn span(duration: Duration) -> humantime::FormattedDuration {
    humantime::format_duration(duration)
}
