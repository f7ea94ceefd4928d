//! A cell's state in words: one line, and what to do about it.

use std::time::Duration;

use super::{ChangeReport, parts};
use crate::{
    change::CheckOverride,
    check_run::{CheckConclusion, CheckRunState},
    job::{AbortReason, CellResult, EXACT_PLACES, Job},
    model::{RunsOn, Sha, Verdict},
    plan::{CellState, CellStatus, HoldReason},
    render::{
        gate,
        markdown::{clip, code, fenced, names, one_line},
        outcome,
    },
};

pub fn icon(state: CheckRunState) -> &'static str {
    match state {
        CheckRunState::Queued | CheckRunState::Running => "⏳",
        CheckRunState::Completed(CheckConclusion::Success) => "✅",
        CheckRunState::Completed(CheckConclusion::Skipped | CheckConclusion::Neutral) => "⏭️",
        CheckRunState::Completed(CheckConclusion::ActionRequired) => "✋",
        CheckRunState::Completed(CheckConclusion::Cancelled) => "🚫",
        CheckRunState::Completed(CheckConclusion::TimedOut | CheckConclusion::Failure) => "❌",
    }
}

pub const FAILING_SINCE: &str = "Failing since ";

/// One plain line.
pub fn line(report: &ChangeReport<'_>, cell: &CellStatus) -> String {
    let job = report.job_of(cell);
    let runner = job.map_or_else(|| "a runner".into(), runner_of);
    let line = match (&cell.state, cell.job) {
        (CellState::OutOfScope, _) => match report.change.revision.decision() {
            Some(decision) => gate::reason(decision, &cell.key.check),
            None => "Out of scope".into(),
        },
        (CellState::StillRed, _) => "Still failing, as this push changes none of its files".into(),
        (CellState::AwaitsEarlierPush, _) => {
            format!("Waiting for its result on {}", earlier_commit(cell))
        }
        (CellState::Held(hold), _) => hold_line(hold),
        (CellState::Needs(needs), _) => format!("Waiting for {}", needs.join(", ")),
        (CellState::Blocked { by, .. }, _) => format!("Not run: it needs {}", by.join(", ")),
        (CellState::Starting, _) if !report.plan.reuse_questions.is_empty() => {
            "Looking for a result to reuse".into()
        }
        (CellState::Starting, _) => "Waiting for GitHub's merge preview".into(),
        (CellState::InLine { place }, _) if *place > EXACT_PLACES => {
            format!("Waiting for {runner}: at least {} jobs are ahead", place - 1)
        }
        (CellState::InLine { place }, _) => place_line(&runner, *place),
        (CellState::AwaitingRunner, _) => format!("Waiting for {runner}"),
        (CellState::Running, _) => format!("Running on {runner}"),
        (CellState::InParts(progress), _) => parts::progress_line(progress),
        (CellState::Ended(CellResult::Collected), _) => "No result".into(),
        (CellState::Ended(CellResult::Aborted(reason)), _) => abort_line(reason, &runner),
        (CellState::Ended(CellResult::Judged(summary)), at) => {
            match at.and_then(|at| Some((report.outcomes.get(&at)?, at))) {
                Some((found, at)) => outcome::headline(found, &report.context(at)),
                None if summary.verdict == Verdict::Pass => "Passed".into(),
                None => summary.verdict.as_str().into(),
            }
        }
    };
    let line = parts::with_its_jobs(report, cell, line);
    let lead =
        if cell.state.is_unknown() && !line.starts_with("Unknown") { "Unknown. " } else { "" };
    let mut line = clip(&format!("{lead}{}", one_line(&line)), 400);
    if cell.is_reused {
        line = format!("Reused: {line}");
    }
    if let Some(since) = cell.failing_since() {
        line = format!("{FAILING_SINCE}{}. {line}", since.short());
    }
    match &cell.overridden {
        Some(granted) => format!("Overridden by {}: {line}", granted.by),
        None => line,
    }
}

pub fn place_line(runner: &str, place: usize) -> String {
    format!("Waiting for {runner}: place {place} in line")
}

/// Markdown that follows the line, in at most `budget` bytes if that is a few thousand.
pub fn body(report: &ChangeReport<'_>, cell: &CellStatus, budget: usize) -> String {
    let job = report.job_of(cell);
    match (&cell.state, cell.job, job) {
        (CellState::Held(hold), ..) => hold_advice(hold, &report.change.revision.head),
        (CellState::StillRed | CellState::AwaitsEarlierPush, ..) => format!(
            "This push is out of the check's scope, so its result is that of {}. On a branch, a \
             check stays red until it is mended.\n",
            code(earlier_commit(cell)),
        ),
        (CellState::Needs(needs), ..) => format!("It starts once {} passed.\n", have(needs)),
        (CellState::Blocked { by, .. }, ..) => {
            format!("It cannot start, as {} not passed.\n", have(by))
        }
        (CellState::InLine { .. } | CellState::AwaitingRunner, _, Some(job)) => format!(
            "If no runner has taken it by {}, it times out.\n",
            (job.queued_at + job.placement.queue_timeout).strftime("%F %R UTC"),
        ),
        (CellState::Running, _, Some(job)) => {
            format!("It times out after {}.\n", span(job.timeout))
        }
        (CellState::Ended(CellResult::Aborted(reason)), _, Some(job)) => abort_advice(reason, job),
        (CellState::Ended(CellResult::Judged(_)), Some(at), _) => match report.outcomes.get(&at) {
            Some(found) => outcome::markdown(found, &report.context(at), budget),
            None => String::new(),
        },
        _ => String::new(),
    }
}

pub(super) fn earlier_commit(cell: &CellStatus) -> &str {
    cell.inherited.as_ref().map_or("the push before", |inherited| inherited.from.short())
}

pub fn override_note(granted: &CheckOverride) -> String {
    let by = code(granted.by.as_str());
    let reason = code(&clip(&granted.reason, 1000));
    format!("Overridden by {by}, for this commit and target only: {reason}\n")
}

pub fn approval(head: &Sha) -> String {
    format!(
        "A fork's code runs only after a writer has approved that exact commit. Once you have read \
         it, press **Approve this commit** on the check in GitHub, or comment:\n\n{}",
        fenced(&format!("/ok-to-test {head}")),
    )
}

pub fn hold_line(hold: &HoldReason) -> String {
    match hold {
        HoldReason::Draft => "Waiting until the pull request is ready for review".into(),
        HoldReason::Approval => "Waiting for a writer to approve this fork's commit".into(),
        HoldReason::ForksRefused => "Not run for forks".into(),
        HoldReason::NoBase => "There is no base to compare with".into(),
        HoldReason::Cancelled(by) => format!("Cancelled by {by}"),
    }
}

pub fn hold_advice(hold: &HoldReason, head: &Sha) -> String {
    match hold {
        HoldReason::Approval => return approval(head),
        HoldReason::Draft => "The policy leaves drafts out. Mark it ready, or comment `/test`.\n",
        HoldReason::ForksRefused => {
            "The target's policy does not open this check, or its runner, container or workflow, \
             to a fork's code. A maintainer can push the commits to a branch of this repository, or \
             `/override` the check.\n"
        }
        HoldReason::NoBase => "No merge base could be found. `/retest` looks again.\n",
        HoldReason::Cancelled(_) => "`/retest` starts it.\n",
    }
    .into()
}

pub fn abort_line(reason: &AbortReason, runner: &str) -> String {
    match reason {
        AbortReason::Obsolete => "Cancelled: no longer needed".into(),
        AbortReason::Command { by } => format!("Cancelled by {by}"),
        AbortReason::CancelledInActions => "Cancelled in GitHub Actions".into(),
        AbortReason::QueueTimeout => format!("Timed out waiting for {runner}"),
        AbortReason::Timeout => "Timed out".into(),
        AbortReason::Refused { .. } => "GitHub refused to start the workflow".into(),
        AbortReason::Unidentified => "The workflow's run could not be identified".into(),
        AbortReason::ResultLost { .. } => "The job's result could not be had".into(),
        AbortReason::RunnerLost => format!("A runner with {runner} was lost during the job"),
        AbortReason::NotPickedUp => {
            format!("No runner with {runner} took the job, so it went to another")
        }
        AbortReason::OutputsMissing { artifact: Some(_) } => {
            "The outputs that the job needs are gone".into()
        }
        AbortReason::OutputsMissing { artifact: None } => {
            "The job's outputs were not uploaded".into()
        }
    }
}

pub fn abort_advice(reason: &AbortReason, job: &Job) -> String {
    let workflow = code(&format!(".github/workflows/{}", job.spec.workflow));
    let advice = match reason {
        AbortReason::Obsolete | AbortReason::Command { .. } | AbortReason::CancelledInActions => {
            String::new()
        }
        AbortReason::QueueTimeout => format!(
            "No runner took it within {}. See that one with these labels is online.\n",
            span(job.placement.queue_timeout),
        ),
        AbortReason::Timeout => {
            format!("It ran for longer than its `timeout` of {}.\n", span(job.timeout))
        }
        AbortReason::Refused { message } => format!(
            "{}\nSee that {workflow} is on the default branch, is enabled, and declares these \
             inputs. `proofgate init` writes the job workflow.\n",
            fenced(&clip(message, 1000)),
        ),
        AbortReason::NotPickedUp => return String::new(),
        AbortReason::RunnerLost => "Such a job is sent again, twice at most. If it goes on, the job itself may be ending its \
             machine, as by using up the memory or the disk.\n".into(),
        AbortReason::OutputsMissing { .. } => format!(
            "Outputs are built again, twice at most. See that {workflow} uploads them and has \
             `actions: read`, as the one from `proofgate init` does, and that the account has room for artifacts.\n"
        ),
        AbortReason::Unidentified => format!(
            "GitHub did not say which run it started, so it was not sent again. Give {workflow} an \
             input for `${{{{ id }}}}`, and show that in its `run-name`.\n"
        ),
        AbortReason::ResultLost { cause } => fenced(&clip(cause, 1000)),
    };
    format!("{advice}\nRe-run the check, or comment `/retest`, to try again.\n").trim_start().into()
}

pub fn runner_of(job: &Job) -> String {
    let RunsOn { group, labels } = &job.placement.runs_on;
    match (group, labels.join(", ")) {
        (None, labels)
            if labels.is_empty()
                && let Some(pool) = &job.placement.runner
                && job.placement.pool.is_some() =>
        {
            format!("pool {pool}")
        }
        (None, labels) if labels.is_empty() => format!("workflow {}", job.spec.workflow),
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
