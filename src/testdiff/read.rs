//! Combines the files of one run, and decides whether the run is complete.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

use super::{
    case,
    case::{TestCase, TestCode},
    formats,
    formats::{ConsoleFacts, TestFileContent, ToolEnding},
    merge, origin,
    report::{TestReport, TestReportFormat, TestTool, TestTotals, sum, tally},
    run::{EarlyEndReason, IncompleteReason, ReportBlindSpot, TestRun, TestRunSummary},
};
use crate::model::ReportFile;

const MAKE_FAILURE: i32 = 2;

/// What one run of a script left.
#[derive(Debug, Clone, Copy, Default)]
pub struct ScriptOutput<'a> {
    pub files: &'a [ReportFile],
    /// The files that were asked for by their very name, and so must be read.
    pub named: &'a [String],
    /// What the script printed. It is used as far as it is recognised.
    pub console: Option<&'a ReportFile>,
    /// The console has lost its middle, so only the failures that it shows are believed.
    pub is_console_cut: bool,
    pub exit: Option<i32>,
}

/// Never fails: a report that cannot be read makes the run incomplete.
pub fn read_run(output: ScriptOutput<'_>) -> TestRun {
    let mut evidence = Evidence::default();
    evidence.summary.exit = output.exit;
    let named: BTreeSet<&String> = output.named.iter().collect();
    let mut read_so_far = 0;
    for file in output.files {
        let added = formats::read(file, &mut read_so_far)
            .and_then(|content| evidence.add_file(content, &file.name, named.contains(&file.name)));
        if let Err(cause) = added {
            evidence.lacks(IncompleteReason::Unreadable { file: file.name.clone(), cause });
        }
    }
    if let Some(console) = output.console {
        evidence.add(formats::read_console(console, output.is_console_cut), "");
        evidence.console.is_recognised = true;
    }
    evidence.into_run()
}

#[derive(Default)]
struct Evidence {
    reports: Vec<TestReport>,
    console: ConsoleFacts,
    summary: TestRunSummary,
}

impl Evidence {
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
            if let Some(gap) = report.gap.take() {
                self.lacks(gap);
            }
            report.file = name.into();
            self.summary.unreported.append(&mut report.unreported);
            self.reports.push(report);
        }
    }

    /// The first gap found is the one that is told.
    fn lacks(&mut self, gap: IncompleteReason) {
        self.summary.gap.get_or_insert(gap);
    }

    fn has(&self, format: TestReportFormat) -> bool {
        self.reports.iter().any(|report| report.format == format)
    }

    fn of(&self, format: TestReportFormat) -> impl Iterator<Item = &TestReport> {
        self.reports.iter().filter(move |report| report.format == format)
    }

    fn into_run(mut self) -> TestRun {
        let tools: BTreeSet<TestTool> = self.reports.iter().map(|it| it.format.tool()).collect();
        let vouched = self.lit_tests_seen_to_the_end();
        merge::drop_repeated_logs(&mut self.reports);
        self.credit_own_retries();
        self.summary.parts = self.parts();
        let (cases, origins) = merge::merge(&mut self.reports);
        let named = tally(&cases);
        let unnamed = self.unnamed(&cases);
        self.count(&named, &unnamed);
        self.note_blind_spots(&cases, &unnamed);
        for &tool in &tools {
            match self.ending(tool, &cases, vouched) {
                ToolEnding::Finished => {}
                ToolEnding::Stopped => self.lacks(IncompleteReason::StoppedEarly),
                ToolEnding::Unknown => drop(self.summary.unproven.insert(tool)),
            }
        }
        self.note_unreported_failures(&tools, &cases);
        if let Some(gap) = self.gap(&tools, &named, &unnamed) {
            self.lacks(gap);
        }
        let stop = self.runners_stop(&tools);
        let mut run = TestRun::new(self.summary, cases, origins);
        if self.console.ninja_left_targets {
            run.note_early_end(EarlyEndReason::Ninja);
        }
        if let Some(words) = stop {
            run.note_early_end(EarlyEndReason::Runner(words));
        }
        run.console_failures = self.console.is_recognised.then_some(self.console.failures.shown);
        run
    }

    /// Some runners list each attempt as a test of its own. An exit code of 0 shows that they were
    /// attempts, unless a failure is left standing: then the script has hidden the code. In Go they
    /// are attempts, unless nothing else explains a failing exit, as under `-count`.
    fn credit_own_retries(&mut self) {
        let mut cases = self.reports.iter().flat_map(|report| &report.cases);
        let has_other_failure = cases.any(|case| !case.is_attempt && case.code.is_failure());
        let exit = self.summary.exit;
        for report in &mut self.reports {
            let is_shown_by_exit = exit == Some(0) && !has_other_failure;
            if is_shown_by_exit || (report.is_of_go && (exit.is_none() || has_other_failure)) {
                report.fold_attempts();
            }
        }
    }

    /// What shows that a failure kept other tests from running, as it will have on the base too.
    fn runners_stop(&self, tools: &BTreeSet<TestTool>) -> Option<String> {
        let in_report = self.reports.iter().find_map(|report| report.stop.clone());
        if in_report.is_none() && tools.contains(&TestTool::Other) {
            return self.console.failures.stop.clone();
        }
        in_report
    }

    fn note_unreported_failures(&mut self, tools: &BTreeSet<TestTool>, cases: &[TestCase]) {
        let failures = &mut self.console.failures;
        if tools.contains(&TestTool::GoogleTest) {
            let is_reported =
                |name: &str| case::named(cases, name).iter().any(|it| it.code.is_failure());
            failures.of_gtest.retain(|name| !is_reported(name));
            self.summary.unreported.append(&mut failures.of_gtest);
        }
        // What a test of lit or pytest prints may look like any runner's words.
        if tools.contains(&TestTool::Other) {
            self.summary.unreported.append(&mut failures.never_reported);
        }
    }

    /// Each format has a report for every part, so the most in any one format is their number.
    fn parts(&self) -> usize {
        let formats = self.reports.iter().map(|report| report.format).unique();
        let parts = formats.map(|format| {
            let folders = self.of(format).filter_map(|report| origin::class_folder(&report.file));
            let files = self.of(format).filter(|it| origin::class_folder(&it.file).is_none());
            folders.unique().count() + files.count()
        });
        parts.max().unwrap_or(0)
    }

    /// What the logs count beyond the tests that any file names.
    fn unnamed(&self, cases: &[TestCase]) -> TestTotals {
        let mut counted = BTreeMap::new();
        for (&code, &count) in self.of(TestReportFormat::LitLog).flat_map(|log| &log.totals) {
            let total: &mut usize = counted.entry(code).or_default();
            *total = total.saturating_add(count);
        }
        counted.remove(&TestCode::Excluded);
        if self.has(TestReportFormat::LitJson) {
            // The JSON never lists these, on either side.
            counted.remove(&TestCode::Skipped);
        }
        for case in cases {
            if let Some(count) = counted.get_mut(&case.code).filter(|_| is_of_lit(case)) {
                *count = count.saturating_sub(1);
            }
        }
        counted.retain(|_, count| *count > 0);
        counted
    }

    fn count(&mut self, named: &TestTotals, unnamed: &TestTotals) {
        // lit's JUnit names every test. What a log counts besides is among its apparent passes.
        let listed = self.has(TestReportFormat::JUnit(TestTool::Lit));
        let extra = |wanted: fn(TestCode) -> bool| if listed { 0 } else { sum(unnamed, wanted) };
        let count = |wanted: fn(TestCode) -> bool| sum(named, wanted).saturating_add(extra(wanted));
        self.summary.passed = count(TestCode::is_pass);
        self.summary.failed = count(TestCode::is_failure);
        self.summary.expected_failures = count(|code| code == TestCode::XFail);
        self.summary.skipped = count(|code| code != TestCode::Excluded && !code.was_executed());
        self.summary.unnamed = extra(|_| true);
    }

    fn note_blind_spots(&mut self, cases: &[TestCase], unnamed: &TestTotals) {
        let lit_junit = self.has(TestReportFormat::JUnit(TestTool::Lit))
            && !self.has(TestReportFormat::LitJson);
        let lit_junit_alone = lit_junit && !self.has(TestReportFormat::LitLog);
        let ctest_junit_alone = self.has(TestReportFormat::JUnit(TestTool::CTest))
            && !self.has(TestReportFormat::CTestXml);
        self.summary.approximate_names = lit_junit;
        let unnamed = |code| unnamed.contains_key(&code);
        let spots = [
            (
                ReportBlindSpot::KindOfPass,
                lit_junit_alone || (lit_junit && unnamed(TestCode::XFail)),
            ),
            (ReportBlindSpot::KindOfFailure, lit_junit_alone || ctest_junit_alone),
            (ReportBlindSpot::FlakyNames, unnamed(TestCode::FlakyPass)),
            (ReportBlindSpot::Disagreement, cases.iter().any(|case| case.is_disputed)),
        ];
        self.summary.blind_spots.extend(spots.into_iter().filter(|it| it.1).map(|it| it.0));
    }

    /// lit's log and its JUnit show an early stop, so they vouch for the tests that they cover.
    fn lit_tests_seen_to_the_end(&self) -> usize {
        let selected = |totals: &TestTotals| sum(totals, |code| code != TestCode::Excluded);
        let logged = self.of(TestReportFormat::LitLog).map(|it| selected(&it.totals));
        let listed =
            self.of(TestReportFormat::JUnit(TestTool::Lit)).map(|it| selected(&tally(&it.cases)));
        logged.fold(0, usize::saturating_add).max(listed.sum())
    }

    fn ending(&self, tool: TestTool, cases: &[TestCase], vouched: usize) -> ToolEnding {
        let selected = |case: &&TestCase| case.code != TestCode::Excluded && is_of_lit(case);
        match tool {
            TestTool::Lit if vouched > 0 && vouched >= cases.iter().filter(selected).count() => {
                ToolEnding::Finished
            }
            _ => self.console.ending(tool),
        }
    }

    fn gap(
        &self,
        tools: &BTreeSet<TestTool>,
        named: &TestTotals,
        unnamed: &TestTotals,
    ) -> Option<IncompleteReason> {
        let summary = &self.summary;
        let unnamed_failures = sum(unnamed, TestCode::is_failure);
        if self.console.build_failed && tools.iter().all(|&tool| tool == TestTool::Lit) {
            return Some(IncompleteReason::BuildFailed);
        } else if tools.is_empty() {
            return Some(IncompleteReason::NoReport);
        } else if unnamed_failures > 0 {
            return Some(IncompleteReason::UnnamedFailures { count: unnamed_failures });
        } else if [summary.passed, summary.failed, summary.expected_failures] == [0; 3] {
            return Some(IncompleteReason::NothingExecuted);
        }
        let has_failures = summary.failed > 0;
        if let Some(name) = summary.unreported.first().filter(|_| !has_failures) {
            return Some(IncompleteReason::UnreportedFailure { name: name.clone() });
        }
        match summary.exit {
            None if !has_failures => {
                // With neither an exit code nor a flake, nothing explains what the console shows.
                let shown = self.console.failures.shown.first();
                match shown.filter(|_| !named.contains_key(&TestCode::FlakyPass)) {
                    Some(name) => Some(IncompleteReason::UnreportedFailure { name: name.clone() }),
                    None => named
                        .get(&TestCode::Unstarted)
                        .map(|&count| IncompleteReason::Unstarted { count }),
                }
            }
            None | Some(0) => None,
            Some(exit) => {
                let through_make = exit == MAKE_FAILURE && self.console.make_failed;
                let usual = through_make || tools.iter().any(|tool| tool.fails_with(exit));
                (!(has_failures && usual)).then_some(IncompleteReason::UnexplainedExit { exit })
            }
        }
    }
}

fn is_of_lit(case: &TestCase) -> bool {
    case.name.contains(" :: ")
}
