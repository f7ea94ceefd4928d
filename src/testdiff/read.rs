//! Combines the files of one run, and decides whether the run is complete.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

use super::{
    case::{TestCase, TestCode},
    formats,
    formats::{
        ConsoleFacts, TestFileContent, TestTool, ToolEnding,
        lit::LitEvidence,
        report::{TestReport, TestTotals, sum, tally},
    },
    merge, origin,
    run::{EarlyEndReason, IncompleteReason, ReportBlindSpot, TestRun, TestRunSummary},
};
use crate::model::{FileError, JobFiles, MemoryBudget, ReportFile};

/// What one run of a script left.
#[derive(Debug, Clone, Copy, Default)]
pub struct ScriptOutput<'a> {
    pub files: &'a [ReportFile],
    /// The files that were asked for by their very name, and so must be read.
    pub named: &'a [String],
    /// What the script printed, which is used as far as it is recognised.
    pub console: Option<&'a ReportFile>,
    /// The console has lost its middle, so only the failures that it shows are believed.
    pub is_console_cut: bool,
    pub exit: Option<i32>,
}

/// Never fails: a report that cannot be read makes the run incomplete.
pub fn read_run(output: ScriptOutput<'_>) -> TestRun {
    RunBuilder::new(output, MemoryBudget::default()).finish(output)
}

/// As [`read_run`], with these of a job's files besides. Only one of them is in memory at a time.
pub fn read_run_from(
    files: &dyn JobFiles,
    names: &[String],
    output: ScriptOutput<'_>,
) -> Result<TestRun, FileError> {
    let mut builder = RunBuilder::new(output, files.memory_budget());
    for name in names {
        builder.read(&files.read(name)?);
    }
    Ok(builder.finish(output))
}

#[derive(Default)]
struct RunBuilder {
    reports: Vec<TestReport>,
    console: ConsoleFacts,
    summary: TestRunSummary,
    named: BTreeSet<String>,
    /// The bytes of the files that have been read, unpacked.
    read_so_far: u64,
    budget: MemoryBudget,
}

impl RunBuilder {
    fn new(output: ScriptOutput<'_>, budget: MemoryBudget) -> Self {
        let named = output.named.iter().cloned().collect();
        let mut builder = Self { named, budget, ..Self::default() };
        builder.summary.exit = output.exit;
        output.files.iter().for_each(|file| builder.read(file));
        builder
    }

    fn read(&mut self, file: &ReportFile) {
        let is_named = self.named.contains(&file.name);
        let added = formats::read(file, &mut self.read_so_far, &self.budget)
            .and_then(|content| self.add_file(content, &file.name, is_named));
        if let Err(cause) = added {
            self.mark_incomplete(IncompleteReason::Unreadable { file: file.name.clone(), cause });
        }
    }

    fn finish(mut self, output: ScriptOutput<'_>) -> TestRun {
        if let Some(console) = output.console {
            self.add(formats::read_console(console, output.is_console_cut), "");
            self.console.is_recognised = true;
        }
        self.into_run()
    }

    fn add_file(
        &mut self,
        content: TestFileContent,
        name: &str,
        is_named: bool,
    ) -> Result<(), String> {
        if content.is_empty() {
            // A log of what went to stderr is often blank, and then there is nothing to read.
            let is_named = is_named && !content.is_blank;
            let listed = self.summary.ignored.account_for(name, is_named, content.foreign);
            return listed.map_err(|unread| unread.to_string());
        }
        self.add(content, name);
        Ok(())
    }

    fn add(&mut self, content: TestFileContent, name: &str) {
        self.console.absorb(content.console);
        for mut report in content.reports {
            if let Some(reason) = report.incomplete.take() {
                self.mark_incomplete(reason);
            }
            report.file = name.into();
            self.summary.unreported.append(&mut report.unreported);
            self.reports.push(report);
        }
    }

    /// The first reason found is the one that is told.
    fn mark_incomplete(&mut self, reason: IncompleteReason) {
        self.summary.gap.get_or_insert(reason);
    }

    fn into_run(mut self) -> TestRun {
        let tools: BTreeSet<TestTool> = self.reports.iter().map(|it| it.format.tool()).collect();
        let lit = LitEvidence::reconcile(&mut self.reports);
        formats::fold_retries(&mut self.reports, self.summary.exit);
        self.summary.parts = self.parts();
        let failures_by_tool = self.failures_by_tool();
        let (cases, origins) = merge::merge(&mut self.reports);

        let named = tally(&cases);
        let unnamed = lit.unnamed(&cases);
        self.count(&named);
        if !lit.names_every_test() {
            self.count(&unnamed);
            self.summary.unnamed = sum(&unnamed, |_| true);
        }
        lit.note_blind_spots(&unnamed, &mut self.summary);
        self.note_blind_spots(&tools, &cases);

        lit.note_ending(&cases, &mut self.console);
        for &tool in &tools {
            match self.console.ending(tool) {
                ToolEnding::Finished => {}
                ToolEnding::Stopped => self.mark_incomplete(IncompleteReason::StoppedEarly),
                ToolEnding::Unknown => {
                    self.summary.unproven.insert(tool);
                }
            }
        }
        self.summary.unreported.extend(self.console.failures.take_unreported(&tools, &cases));
        if let Some(reason) = self.incomplete_reason(&tools, &named, &unnamed) {
            self.mark_incomplete(reason);
        }

        let mut run = TestRun::new(self.summary, cases, origins);
        run.tools = failures_by_tool;
        if self.console.ninja_left_targets {
            run.note_early_end(EarlyEndReason::Ninja);
        }
        let stop = self.reports.into_iter().find_map(|report| report.stop);
        if let Some(words) = stop.or_else(|| self.console.failures.stop(&tools)) {
            run.note_early_end(EarlyEndReason::Runner(words));
        }
        run.console_failures = self.console.is_recognised.then_some(self.console.failures.shown);
        run
    }

    fn failures_by_tool(&self) -> BTreeMap<TestTool, bool> {
        let mut tools = BTreeMap::new();
        for report in &self.reports {
            let has_failed = report.cases.iter().any(|case| case.code.is_failure());
            *tools.entry(report.format.tool()).or_default() |= has_failed;
        }
        tools
    }

    /// Each format has a report for every part, so the most in any one format is their number.
    fn parts(&self) -> usize {
        let by_format = self.reports.iter().into_group_map_by(|report| report.format);
        let parts = by_format.values().map(|reports| {
            let folders = reports.iter().map(|report| origin::class_folder(&report.file));
            folders.clone().flatten().unique().count() + folders.filter(Option::is_none).count()
        });
        parts.max().unwrap_or(0)
    }

    fn count(&mut self, totals: &TestTotals) {
        for (&code, &count) in totals {
            let total = match code {
                TestCode::Excluded => continue,
                TestCode::XFail => &mut self.summary.expected_failures,
                _ if code.is_pass() => &mut self.summary.passed,
                _ if code.is_failure() => &mut self.summary.failed,
                _ => &mut self.summary.skipped,
            };
            *total = total.saturating_add(count);
        }
    }

    fn note_blind_spots(&mut self, tools: &BTreeSet<TestTool>, cases: &[TestCase]) {
        for &tool in tools {
            let formats = self.reports.iter().map(|report| report.format);
            if formats.filter(|it| it.tool() == tool).all(|it| it.hides_kind_of_failure()) {
                self.summary.blind_spots.insert(ReportBlindSpot::KindOfFailure);
            }
        }
        if cases.iter().any(|case| case.is_disputed) {
            self.summary.blind_spots.insert(ReportBlindSpot::Disagreement);
        }
    }

    fn incomplete_reason(
        &self,
        tools: &BTreeSet<TestTool>,
        named: &TestTotals,
        unnamed: &TestTotals,
    ) -> Option<IncompleteReason> {
        let summary = &self.summary;
        let has_failures = summary.failed > 0;
        let unnamed_failures = sum(unnamed, TestCode::is_failure);
        if self.console.shows_failed_build(tools) {
            return Some(IncompleteReason::BuildFailed);
        } else if tools.is_empty() {
            return Some(IncompleteReason::NoReport);
        } else if unnamed_failures > 0 {
            return Some(IncompleteReason::UnnamedFailures { count: unnamed_failures });
        } else if summary.executed_nothing() {
            return Some(IncompleteReason::NothingExecuted);
        } else if !has_failures && let Some(name) = summary.unreported.first() {
            return Some(IncompleteReason::UnreportedFailure { name: name.clone() });
        }

        match summary.exit {
            None if !has_failures => {
                // With neither an exit code nor a flake, nothing explains what the console shows.
                if !named.contains_key(&TestCode::FlakyPass)
                    && let Some(name) = self.console.failures.shown.first()
                {
                    return Some(IncompleteReason::UnreportedFailure { name: name.clone() });
                }
                named.get(&TestCode::Unstarted).map(|&count| IncompleteReason::Unstarted { count })
            }
            None | Some(0) => None,
            Some(exit) if has_failures && self.console.is_exit_of_failed_tests(exit, tools) => None,
            Some(exit) => Some(IncompleteReason::UnexplainedExit { exit }),
        }
    }
}
