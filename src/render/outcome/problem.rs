//! What went wrong with a job itself.

use super::{
    build_error,
    quoting::{fenced_end, quoted},
};
use crate::{
    accounting::AbsentReport,
    judge::{JobProblem, ProblemCause, StepRef},
    protocol::{StepEnd, StepPhase},
    render::markdown::{BoundedDocument, clip, code, one_line},
    render::side_name,
};

const MAX_DETAIL_BYTES: usize = 1_000;

/// Holds none of the job's own text.
pub fn headline(problem: &JobProblem) -> String {
    let step = problem.step.map_or_else(|| "job".into(), step_name);
    let during = problem.step.map_or_else(String::new, |_| format!(" during the {step}"));
    match &problem.cause {
        ProblemCause::Ended(StepEnd::Exit(0)) => format!("The {step} ended with exit code 0"),
        ProblemCause::Ended(StepEnd::Exit(_)) if is_build_error_of_a_run(problem) => {
            format!("The {step} failed with a build error")
        }
        ProblemCause::Ended(StepEnd::Exit(code)) => {
            format!("The {step} failed with exit code {code}")
        }
        ProblemCause::Ended(StepEnd::Signal(signal)) => {
            format!("The {step} was killed by signal {signal}")
        }
        ProblemCause::Ended(StepEnd::TimedOut) => format!("Timed out{during}"),
        ProblemCause::Ended(StepEnd::Cancelled) => format!("Cancelled{during}"),
        ProblemCause::Ended(StepEnd::Error(_))
            if problem.step.is_some_and(|step| step.phase == StepPhase::Outputs) =>
        {
            format!("The {step} could not be handed on")
        }
        ProblemCause::Ended(StepEnd::Error(_)) => format!("The {step} could not be carried out"),
        ProblemCause::NotStarted => "The runner could not get or run proofgate".into(),
        ProblemCause::NoResult => format!("No result: the job stopped{during}"),
        ProblemCause::DamagedResult(_) => match problem.step {
            Some(_) => format!("The result is cut or unreadable; the last step was the {step}"),
            None => "The result is cut or unreadable".into(),
        },
        ProblemCause::OtherJob => "The result is of another job or other commits".into(),
        ProblemCause::NotRun => format!("The result lacks the {step}"),
        ProblemCause::NoBase => "There is no base to compare with".into(),
        ProblemCause::Reports(_) => format!("The {step} left no readable results"),

        ProblemCause::AbsentReport(AbsentReport::Named { side, .. }) => {
            format!("The {} lacks a report that the policy names", side_name(*side))
        }
        ProblemCause::AbsentReport(AbsentReport::OnlyOnBase { .. }) => {
            "The commit lacks reports that the base had".into()
        }
        ProblemCause::AbsentReport(AbsentReport::Unexplained { .. }) => {
            "A pattern of the commit's reports matches no file".into()
        }
        ProblemCause::OtherCommit(commit) => {
            format!("The workflow ran on another commit, {}", commit.short())
        }
        ProblemCause::OnBothSides(_) => "A report counts for both the base and the commit".into(),
        ProblemCause::FailedConclusion => "The workflow failed".into(),
        ProblemCause::Unreadable(_) => "The job's result could not be read".into(),
        ProblemCause::RunnerLacks(_) => "The runner lacks a program that the job needs".into(),
        ProblemCause::UnlikeMachines(_) => "The two sides ran on unlike machines".into(),
    }
}

fn is_build_error_of_a_run(problem: &JobProblem) -> bool {
    problem.first_error.is_some() && problem.step.is_some_and(|step| step.phase == StepPhase::Run)
}

pub fn markdown(problem: &JobProblem, budget: usize) -> String {
    let mut document = BoundedDocument::new(budget);
    if let Some(detail) = detail(&problem.cause) {
        document.push(&format!("{}\n\n", code(&detail)));
    }
    if let Some(advice) = advice(problem) {
        document.push(&format!("{advice}\n\n"));
    }
    if let Some(error) = &problem.first_error {
        document.push(&build_error::markdown(error, document.left() * 2 / 3));
    }
    if problem.log.is_empty() {
        if problem.step.is_some() && matches!(problem.cause, ProblemCause::Ended(_)) {
            document.push(&format!("{}, and printed nothing.\n", headline(problem)));
        }
    } else {
        let step = problem.step.map_or_else(|| "job".into(), step_name);
        let lead = format!("The log of the {step}{} ends:\n\n", ending(&problem.cause));
        let log = fenced_end(&problem.log, document.left().saturating_sub(lead.len()));
        if !log.is_empty() {
            document.push(&(lead + &log));
        }
    }
    document.finish()
}

pub fn terminal(problem: &JobProblem) -> String {
    let detail = detail(&problem.cause).map(|detail| one_line(&detail));
    let advice = advice(problem).map(String::from);
    let lines = [headline(problem)].into_iter().chain(detail).chain(advice);
    let error = problem.first_error.as_deref().map_or_else(String::new, build_error::terminal);
    let log_lead = if error.is_empty() { "" } else { "The log ends:\n" };
    lines.map(|line| line + "\n").collect::<String>() + &error + log_lead + &quoted(&problem.log)
}

fn step_name(StepRef { side, phase }: StepRef) -> String {
    format!("{}'s {}", side_name(side), phase.as_str())
}

fn ending(cause: &ProblemCause) -> String {
    match cause {
        ProblemCause::Ended(StepEnd::Exit(code)) => format!(" (exit code {code})"),
        ProblemCause::Ended(StepEnd::Signal(signal)) => format!(" (killed by signal {signal})"),
        ProblemCause::Ended(StepEnd::TimedOut) => " (timed out)".into(),
        ProblemCause::Ended(StepEnd::Cancelled) => " (cancelled)".into(),
        _ => String::new(),
    }
}

/// Text that may come from the job.
fn detail(cause: &ProblemCause) -> Option<String> {
    match cause {
        ProblemCause::Ended(StepEnd::Error(text))
        | ProblemCause::DamagedResult(text)
        | ProblemCause::Reports(text)
        | ProblemCause::AbsentReport(
            AbsentReport::Named { name: text, .. }
            | AbsentReport::OnlyOnBase { pattern: text }
            | AbsentReport::Unexplained { pattern: text },
        )
        | ProblemCause::OnBothSides(text)
        | ProblemCause::RunnerLacks(text)
        | ProblemCause::UnlikeMachines(text)
        | ProblemCause::Unreadable(text) => Some(clip(text, MAX_DETAIL_BYTES)),
        _ => None,
    }
}

fn advice(problem: &JobProblem) -> Option<&'static str> {
    let is_checkout = problem.step.is_some_and(|step| step.phase == StepPhase::Checkout);
    match &problem.cause {
        ProblemCause::Ended(_) if problem.base_fails_too => Some(
            "The target does not build either. That excuses nothing, as nothing was tested: mend it \
             in this change, or mend it first and run the check again.",
        ),
        ProblemCause::Ended(_) if is_checkout && problem.log.contains("certificate") => Some(
            "git does not trust the host. The runner, or the check's `container` if it has one, needs \
             CA certificates: the package `ca-certificates`, and your own CA's if you have one.",
        ),
        ProblemCause::RunnerLacks(_) => Some(
            "Install it on the runner. If the check has a `container`, install it in that image: \
             the runner's own programs are not there.",
        ),
        ProblemCause::Ended(StepEnd::TimedOut) => {
            Some("If it needs longer, raise the check's `timeout`.")
        }
        ProblemCause::NoResult => {
            Some("The runner may have been lost, or have run out of memory or disk.")
        }
        ProblemCause::AbsentReport(AbsentReport::Named { .. }) => Some(
            "Its suite may not have run. To run every suite whatever the others do, give the check \
             a list of scripts, as in `run: [./suite unit, ./suite e2e]`. Put a `*` in the name of \
             a report that is optional.",
        ),
        ProblemCause::AbsentReport(AbsentReport::Unexplained { .. }) => Some(
            "A failure may have kept its suite from running. To run every suite whatever the others \
             do, give the check a list of scripts, as in `run: [./suite unit, ./suite e2e]`. If the \
             report is optional, let one pattern take it together with the others.",
        ),
        ProblemCause::AbsentReport(AbsentReport::OnlyOnBase { .. }) => Some(
            "A shard or a suite may not have run. If it was deleted on purpose, a writer can accept \
             that, or the policy can have `allow: [removed_reports]`.",
        ),
        ProblemCause::OtherCommit(_) => Some(
            "A dispatched workflow runs on its own branch's tip. Pass it `${{ head.sha }}` as an \
             input, and check that out.",
        ),
        ProblemCause::UnlikeMachines(_) => Some(
            "Their results are not compared. Other tests failed when both sides ran on one machine, \
             so some may be flaky. Run the check again.",
        ),
        ProblemCause::OnBothSides(_) => Some("Narrow `base-reports` or `head-reports`."),
        ProblemCause::FailedConclusion => Some("The run's log has the cause."),
        _ => None,
    }
}
