//! Reading the logs and reports that a job saved.

use itertools::Itertools as _;

use super::{BuildError, JobProblem, ProblemCause, StepRef, build_error::first_build_error};
use crate::protocol::SERIES_FILE;
use crate::{
    accounting::FoundReports,
    bench,
    bench::{BenchRound, RoundError},
    model::{FileError, JobFiles, MemoryBudget, Patterns, ReportFile},
    protocol::{ExecStep, LOG_FILE, REPORTS_FOLDER, ScriptReach, StepEnd, StepPhase},
    testdiff,
    testdiff::{EarlyEndReason, ScriptOutput, TestRun},
};

const QUOTED_LOG_BYTES: usize = 6_000;
const QUOTED_LOG_LINES: usize = 40;
const SUMMARY_BYTES: usize = 16_000;

/// The tests of a `run` step, or `None` if its script was stopped before it could exit.
pub fn read_test_step(
    files: &dyn JobFiles,
    step: &ExecStep,
    patterns: &Patterns,
) -> Option<TestRun> {
    let StepEnd::Exit(exit) = step.end else { return None };
    let found = FoundReports { patterns, names: &step.reports };
    let read = || {
        let console = files.read(&log_name(step))?;
        let budget = files.memory_budget();
        let _console = budget.borrow(console.bytes.len());
        let output = ScriptOutput {
            files: &[],
            named: &found.named_outright(),
            console: Some(&console),
            is_console_cut: step.log_cut,
            exit: Some(exit),
        };
        testdiff::read_run_from(&Reports::of(files, step), &step.reports, output)
    };
    let mut run = read().unwrap_or_else(unreadable_run);
    match &step.reach {
        Some(ScriptReach::LastCommand) => {}
        // Each suite has left the report that the policy names for it.
        Some(ScriptReach::CalledScript { suites, .. })
            if found.named_outright().len() >= *suites => {}
        Some(ScriptReach::CalledScript { name, .. }) => {
            run.note_early_end(EarlyEndReason::CalledScript(name.clone()))
        }
        Some(ScriptReach::FailFast(flag)) => {
            run.note_early_end(EarlyEndReason::FailFast(flag.clone()))
        }
        Some(ScriptReach::MakeTarget(target)) => {
            run.note_early_end(EarlyEndReason::Make(target.clone()))
        }
        Some(ScriptReach::EarlierCommand) => run.note_early_end(EarlyEndReason::Script),
        None => run.note_early_end(EarlyEndReason::OldRunner),
    }
    for (line, times) in step.caught_failures.iter().counts() {
        for time in 1..=times {
            run.note_shown_failure(format!(
                "failure {time} of the command in line {line} of the script"
            ));
        }
    }
    Some(run)
}

pub fn read_benchmark_step(
    files: &dyn JobFiles,
    step: &ExecStep,
    patterns: &Patterns,
) -> Result<BenchRound, RoundError> {
    let reports = Reports::of(files, step);
    if step.is_narrowed {
        let asked =
            files.read(format!("{}/{SERIES_FILE}", step.folder).trim_start_matches("./"))?.bytes;
        let asked = String::from_utf8_lossy(&asked).lines().map(Into::into).collect();
        return bench::read_narrowed_round(&reports, &step.reports, asked);
    }
    let named = FoundReports { patterns, names: &step.reports }.named_outright();
    bench::read_round(&reports, &step.reports, &named)
}

pub(super) fn unreadable_run(error: FileError) -> TestRun {
    TestRun::unreadable(error.name, error.cause)
}

/// A problem in a step, with the end of its log.
pub(super) fn problem_in(files: &dyn JobFiles, step: &ExecStep, cause: ProblemCause) -> JobProblem {
    let log = log_end(files, &log_name(step));
    JobProblem { step: Some(StepRef { side: step.side, phase: step.phase }), log, ..cause.into() }
}

/// The problem of a step that did not succeed.
pub(super) fn bad_end(files: &dyn JobFiles, step: &ExecStep) -> JobProblem {
    JobProblem {
        first_error: read_build_error(files, step).map(Box::new),
        ..problem_in(files, step, ProblemCause::Ended(step.end.clone()))
    }
}

/// The first error in the log of a script that has exited with a failure.
pub fn read_build_error(files: &dyn JobFiles, step: &ExecStep) -> Option<BuildError> {
    if step.phase == StepPhase::Checkout || !matches!(step.end, StepEnd::Exit(code) if code != 0) {
        return None;
    }
    first_build_error(&files.read(&log_name(step)).ok()?.bytes)
}

/// Empty without a log: a quotation decides nothing.
pub(super) fn log_end(files: &dyn JobFiles, name: &str) -> String {
    let Ok(ReportFile { bytes, .. }) = files.read(name) else { return String::new() };
    let end = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(QUOTED_LOG_BYTES)..]);
    // A terminal would show only what follows a line's last carriage return.
    let lines: Vec<&str> =
        end.trim_end().lines().filter_map(|line| line.rsplit('\r').next()).collect();
    lines[lines.len().saturating_sub(QUOTED_LOG_LINES)..].join("\n")
}

pub(super) fn summary(files: &dyn JobFiles, name: &str) -> Option<String> {
    let bytes = files.read(name).ok()?.bytes;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SUMMARY_BYTES)]);
    let cut = if bytes.len() > SUMMARY_BYTES { "…" } else { "" };
    Some(format!("{}{cut}", text.trim())).filter(|text| !text.is_empty())
}

fn log_name(step: &ExecStep) -> String {
    format!("{}/{LOG_FILE}", step.folder)
}

/// A step's reports, under the names that they had in the checkout.
struct Reports<'a> {
    files: &'a dyn JobFiles,
    step: &'a ExecStep,
}

impl<'a> Reports<'a> {
    fn of(files: &'a dyn JobFiles, step: &'a ExecStep) -> Self {
        Self { files, step }
    }
}

impl JobFiles for Reports<'_> {
    fn names(&self) -> Vec<String> {
        self.step.reports.clone()
    }

    fn memory_budget(&self) -> MemoryBudget {
        self.files.memory_budget()
    }

    fn read(&self, name: &str) -> Result<ReportFile, FileError> {
        match self.files.read(&format!("{}/{REPORTS_FOLDER}/{name}", self.step.folder)) {
            Ok(file) => Ok(ReportFile { name: name.into(), ..file }),
            Err(error) => Err(FileError { name: name.into(), ..error }),
        }
    }
}
