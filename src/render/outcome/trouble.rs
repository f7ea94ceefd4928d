//! What went wrong with a job itself.

use super::{fenced_end, quoted};
use crate::{
    accounting::AbsentReport,
    judge::{Cause, Place, Trouble},
    protocol::End,
    render::markdown::{Budget, clip, code, one_line},
};

const MAX_DETAIL_BYTES: usize = 1_000;

/// Holds none of the job's own text.
pub fn headline(trouble: &Trouble) -> String {
    let step = trouble.place.map_or_else(|| "job".into(), step_name);
    let during = trouble.place.map_or_else(String::new, |_| format!(" during the {step}"));
    match &trouble.cause {
        Cause::Ended(End::Exit(0)) => format!("The {step} ended with exit code 0"),
        Cause::Ended(End::Exit(code)) => format!("The {step} failed with exit code {code}"),
        Cause::Ended(End::Signal(signal)) => format!("The {step} was killed by signal {signal}"),
        Cause::Ended(End::TimedOut) => format!("Timed out{during}"),
        Cause::Ended(End::Cancelled) => format!("Cancelled{during}"),
        Cause::Ended(End::Error(_)) => format!("The {step} could not be carried out"),
        Cause::NoResult => format!("No result: the job stopped{during}"),
        Cause::DamagedResult(_) => match trouble.place {
            Some(_) => format!("The result is cut or unreadable; the last step was the {step}"),
            None => "The result is cut or unreadable".into(),
        },
        Cause::OtherJob => "The result is of another job or other commits".into(),
        Cause::NotRun => format!("The result lacks the {step}"),
        Cause::NoBase => "There is no base to compare with".into(),
        Cause::Reports(_) => format!("The {step} left no readable results"),
        Cause::MissingReport(_) => "The head failed, and one of its reports is missing".into(),
        Cause::AbsentReport(AbsentReport::Named { side, .. }) => {
            format!("The {} lacks a report that the policy names", side.as_str())
        }
        Cause::AbsentReport(AbsentReport::OnlyOnBase { .. }) => {
            "The head lacks reports that the base had".into()
        }
        Cause::AbsentReport(AbsentReport::Unexplained { .. }) => {
            "A pattern of the head's reports matches no file".into()
        }
        Cause::OtherCommit(commit) => {
            format!("The workflow ran on another commit, {}", commit.short())
        }
        Cause::OnBothSides(_) => "A report counts for both the base and the head".into(),
        Cause::FailedConclusion => "The workflow failed".into(),
        Cause::Unreadable(_) => "The job's result could not be read".into(),
    }
}

pub fn markdown(trouble: &Trouble, budget: usize) -> String {
    let mut document = Budget::new(budget);
    if let Some(detail) = detail(&trouble.cause) {
        document.push(&format!("{}\n\n", code(&detail)));
    }
    if let Some(advice) = advice(&trouble.cause) {
        document.push(&format!("{advice}\n\n"));
    }
    if trouble.log.is_empty() {
        if trouble.place.is_some() && matches!(trouble.cause, Cause::Ended(_)) {
            document.push(&format!("{}, and printed nothing.\n", headline(trouble)));
        }
    } else {
        let step = trouble.place.map_or_else(|| "job".into(), step_name);
        let lead = format!("The log of the {step}{} ends:\n\n", ending(&trouble.cause));
        let log = fenced_end(&trouble.log, document.left().saturating_sub(lead.len()));
        if !log.is_empty() {
            document.push(&(lead + &log));
        }
    }
    document.finish()
}

pub fn terminal(trouble: &Trouble) -> String {
    let detail = detail(&trouble.cause).map(|detail| one_line(&detail));
    let advice = advice(&trouble.cause).map(String::from);
    let lines = [headline(trouble)].into_iter().chain(detail).chain(advice);
    lines.map(|line| line + "\n").collect::<String>() + &quoted(&trouble.log)
}

fn step_name(Place { side, phase }: Place) -> String {
    format!("{}'s {}", side.as_str(), phase.as_str())
}

fn ending(cause: &Cause) -> String {
    match cause {
        Cause::Ended(End::Exit(code)) => format!(" (exit code {code})"),
        Cause::Ended(End::Signal(signal)) => format!(" (killed by signal {signal})"),
        Cause::Ended(End::TimedOut) => " (timed out)".into(),
        Cause::Ended(End::Cancelled) => " (cancelled)".into(),
        _ => String::new(),
    }
}

/// Text that may come from the job.
fn detail(cause: &Cause) -> Option<String> {
    match cause {
        Cause::Ended(End::Error(text))
        | Cause::DamagedResult(text)
        | Cause::Reports(text)
        | Cause::MissingReport(text)
        | Cause::AbsentReport(
            AbsentReport::Named { name: text, .. }
            | AbsentReport::OnlyOnBase { pattern: text }
            | AbsentReport::Unexplained { pattern: text },
        )
        | Cause::OnBothSides(text)
        | Cause::Unreadable(text) => Some(clip(text, MAX_DETAIL_BYTES)),
        _ => None,
    }
}

fn advice(cause: &Cause) -> Option<&'static str> {
    match cause {
        Cause::Ended(End::TimedOut) => Some("If it needs longer, raise the check's `timeout`."),
        Cause::NoResult => {
            Some("The runner may have been lost, or have run out of memory or disk.")
        }
        Cause::MissingReport(_) | Cause::AbsentReport(AbsentReport::Named { .. }) => Some(
            "Its suite may not have run. To run every suite whatever the others do, give the check \
             a list of scripts, as in `run: [./suite unit, ./suite e2e]`. Put a `*` in the name of \
             a report that is optional.",
        ),
        Cause::AbsentReport(AbsentReport::Unexplained { .. }) => Some(
            "A failure may have kept its suite from running. To run every suite whatever the others \
             do, give the check a list of scripts, as in `run: [./suite unit, ./suite e2e]`. If the \
             report is optional, let one pattern take it together with the others.",
        ),
        Cause::AbsentReport(AbsentReport::OnlyOnBase { .. }) => Some(
            "A shard or a suite may not have run. If it was deleted on purpose, a writer can accept \
             that, or the policy can have `allow: [removed_reports]`.",
        ),
        Cause::OtherCommit(_) => Some(
            "A dispatched workflow runs on its own branch's tip. Pass it `${{ head.sha }}` as an \
             input, and check that out.",
        ),
        Cause::OnBothSides(_) => Some("Narrow `base-reports` or `head-reports`."),
        Cause::FailedConclusion => Some("The run's log has the cause."),
        _ => None,
    }
}
