//! Why one side's run is not complete.

use super::quoting::{quoted, quoted_path};
use crate::{
    model::Side,
    render::{
        markdown::{QuoteFn, count, thousands},
        side_name,
    },
    testdiff::{IncompleteReason, TestRunSummary},
};

pub fn in_brief(run: &TestRunSummary, side: Side) -> String {
    let what = match run.gap {
        None => "'s run is complete",
        Some(IncompleteReason::NoReport) => " has no test results",
        Some(IncompleteReason::Unreadable { .. }) => "'s report cannot be read",
        Some(IncompleteReason::Cut) => "'s log is cut short",
        Some(IncompleteReason::BuildFailed) => "'s build failed",
        Some(IncompleteReason::ToolFailed) => "'s test runner failed",
        Some(IncompleteReason::StoppedEarly) => "'s run stopped early",
        Some(IncompleteReason::NothingExecuted) => " executed no test",
        Some(IncompleteReason::UnnamedFailures { .. }) => "'s log does not name all its failures",
        Some(IncompleteReason::UnreportedFailure { .. }) => "'s report leaves out a failure",
        Some(IncompleteReason::Unstarted { .. }) => " has tests that never started",
        Some(IncompleteReason::UnexplainedExit { .. }) => {
            "'s report does not explain its exit code"
        }
    };
    format!("the {}{what}", side_name(side))
}

pub fn in_full(run: &TestRunSummary, side: Side, quote: QuoteFn) -> String {
    let side = side_name(side);
    let exit = run.exit.map(|exit| format!(" It exited with {exit}.")).unwrap_or_default();
    match &run.gap {
        None => String::new(),
        Some(IncompleteReason::NoReport) => format!(
            "The {side} left no test report.{exit} Its build may have failed, the run may have been killed, or the report may be somewhere else."
        ),
        Some(IncompleteReason::Unreadable { file, cause }) => format!(
            "The {side}'s report {} cannot be read: {}.",
            quoted_path(file, quote),
            quoted(cause, quote)
        ),
        Some(IncompleteReason::Cut) => format!(
            "The {side}'s log ends before lit's closing totals: the run was killed, or the log was cut.{exit}"
        ),
        Some(IncompleteReason::BuildFailed) => {
            format!(
                "The {side}'s log shows a failed build step, so its test results are missing or incomplete."
            )
        }
        Some(IncompleteReason::ToolFailed) => format!(
            "The {side}'s test runner reported an error of its own, in its configuration, in a suite's set-up or while collecting tests.{exit}"
        ),
        Some(IncompleteReason::StoppedEarly) => format!(
            "The {side}'s run stopped before all its tests had run: it reached a limit on time or on failures, crashed or was interrupted. Run it to the end, without fail-fast."
        ),
        Some(IncompleteReason::NothingExecuted) => format!(
            "The {side} executed no test ({} skipped). Check its filters, and what its tests require of the machine.",
            thousands(run.skipped)
        ),
        Some(IncompleteReason::UnnamedFailures { count: failures }) => format!(
            "The {side}'s log counts {} that it does not name, as Debian's lit does with XPASS. Add lit's JSON ({}) to the reports.",
            count(*failures, "failure"),
            quote("-o FILE")
        ),
        Some(IncompleteReason::UnreportedFailure { name }) => {
            format!(
                "The {side}'s console shows a failure that its report leaves out: {}.",
                quoted(name, quote)
            )
        }
        Some(IncompleteReason::Unstarted { count: tests }) => format!(
            "The {side} never started {}, as after a failed {}. Give its exit code to show that nothing failed.",
            count(*tests, "test"),
            quote("SetUpTestSuite")
        ),
        Some(IncompleteReason::UnexplainedExit { exit }) if run.failed == 0 => {
            format!(
                "The {side} exited with {exit}, but its report shows no failure. Something else went wrong."
            )
        }
        Some(IncompleteReason::UnexplainedExit { exit }) => format!(
            "The {side} exited with {exit}, which is not how its test runner ends when tests fail. It may have been killed, or something else went wrong."
        ),
    }
}
