//! Combines the files of one run, and decides whether the run is complete.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    case::{self, Case, Code},
    formats::{self, Console, Content, Ending, lit_names},
    report::{Format, Report, Tool, Totals, sum, tally},
    run::{BlindSpot, Gap, Summary, TestRun},
};
use crate::model::ReportFile;

const MAX_IGNORED_NAMES: usize = 10;
const MAKE_FAILURE: i32 = 2;

/// Never fails: a report that cannot be read makes the run incomplete.
pub fn read_run(files: &[ReportFile], exit: Option<i32>) -> TestRun {
    read_run_with_log(files, None, exit)
}

/// `console` is what the script printed. It is used as far as it is recognised.
pub fn read_run_with_log(
    files: &[ReportFile],
    console: Option<&ReportFile>,
    exit: Option<i32>,
) -> TestRun {
    let mut evidence = Evidence::default();
    evidence.summary.exit = exit;
    let mut read_so_far = 0;
    for file in files {
        match formats::read(file, &mut read_so_far) {
            Ok(content) => evidence.add(content, Some(&file.name)),
            Err(cause) => evidence.lacks(Gap::Unreadable { file: file.name.clone(), cause }),
        }
    }
    if let Some(console) = console {
        evidence.add(formats::read_console(console), None);
    }
    evidence.into_run()
}

#[derive(Default)]
struct Evidence {
    reports: Vec<Report>,
    console: Console,
    summary: Summary,
}

impl Evidence {
    fn add(&mut self, content: Content, name: Option<&str>) {
        if let Some(name) = name.filter(|_| content.is_empty()) {
            self.summary.ignored_count += 1;
            if self.summary.ignored_files.len() < MAX_IGNORED_NAMES {
                self.summary.ignored_files.push(name.into());
            }
        }
        self.console.absorb(content.console);
        for mut report in content.reports {
            if let Some(gap) = report.gap.take() {
                self.lacks(gap);
            }
            self.reports.push(report);
        }
    }

    /// The first gap found is the one that is told.
    fn lacks(&mut self, gap: Gap) {
        self.summary.gap.get_or_insert(gap);
    }

    fn has(&self, format: Format) -> bool {
        self.reports.iter().any(|report| report.format == format)
    }

    fn of(&self, format: Format) -> impl Iterator<Item = &Report> {
        self.reports.iter().filter(move |report| report.format == format)
    }

    fn into_run(mut self) -> TestRun {
        let tools: BTreeSet<Tool> = self.reports.iter().map(|it| it.format.tool()).collect();
        let vouched = self.lit_tests_seen_to_the_end();
        self.summary.parts = self.parts();
        let cases = self.take_cases();
        let named = tally(&cases);
        let unnamed = self.unnamed(&cases);
        self.count(&named, &unnamed);
        self.note_blind_spots(&unnamed);
        for &tool in &tools {
            match self.ending(tool, &cases, vouched) {
                Ending::Finished => {}
                Ending::Stopped => self.lacks(Gap::StoppedEarly),
                Ending::Unknown => drop(self.summary.unproven.insert(tool)),
            }
        }
        if tools.contains(&Tool::GoogleTest) {
            let reported = |name: &str| {
                case::find(&cases, (name, 0)).is_some_and(|case| case.code.is_failure())
            };
            self.summary.unreported = std::mem::take(&mut self.console.gtest_failures);
            self.summary.unreported.retain(|name| !reported(name));
        }
        if let Some(gap) = self.gap(&tools, &named, &unnamed) {
            self.lacks(gap);
        }
        TestRun { summary: self.summary, cases }
    }

    fn take_cases(&mut self) -> Vec<Case> {
        if let [only] = &mut self.reports[..] {
            return std::mem::take(&mut only.cases);
        }
        self.restore_lit_names();
        self.drop_ambiguous_ctest_cases();
        if self.has_disagreement() {
            self.summary.blind_spots.insert(BlindSpot::Disagreement);
        }
        case::merged(self.reports.iter_mut().flat_map(|report| report.cases.drain(..)).collect())
    }

    fn restore_lit_names(&mut self) {
        let exact = self.of(Format::LitJson).chain(self.of(Format::LitLog));
        let spellings = lit_names::spellings(exact.flat_map(|report| &report.cases));
        for report in self.reports.iter_mut().filter(|it| it.format == Format::JUnit(Tool::Lit)) {
            lit_names::restore(&mut report.cases, &spellings);
        }
    }

    /// `Test.xml` tells namesakes apart by their folders, which CTest's JUnit leaves out.
    fn drop_ambiguous_ctest_cases(&mut self) {
        let cases = self.of(Format::CTestXml).flat_map(|report| &report.cases);
        let shared: BTreeSet<_> = cases.filter(|it| it.nth > 0).map(|it| it.name.clone()).collect();
        for report in self.reports.iter_mut().filter(|it| it.format == Format::JUnit(Tool::CTest)) {
            report.cases.retain(|case| !shared.contains(&case.name));
        }
    }

    fn has_disagreement(&self) -> bool {
        let cases = || self.reports.iter().flat_map(|it| it.cases.iter().map(|c| (it.format, c)));
        let failing: BTreeSet<_> = cases()
            .filter(|(_, case)| case.code.is_failure())
            .map(|(format, case)| (format, case.key()))
            .collect();
        cases().any(|(format, case)| case.code.is_pass() && failing.contains(&(format, case.key())))
    }

    /// Logs with equal totals are taken for one run, unless they are different shards.
    fn logged_runs(&self) -> BTreeSet<(&Option<String>, &Totals)> {
        self.of(Format::LitLog).map(|it| (&it.shard, &it.totals)).collect()
    }

    /// Each format has a report for every part, so the most in any one format is their number.
    fn parts(&self) -> usize {
        let formats: BTreeSet<_> = self.reports.iter().map(|it| it.format).collect();
        let parts = formats.into_iter().map(|format| match format {
            Format::LitLog => self.logged_runs().len(),
            _ => self.of(format).count(),
        });
        parts.max().unwrap_or(0)
    }

    /// What the logs count beyond the tests that any file names.
    fn unnamed(&self, cases: &[Case]) -> Totals {
        let mut counted = BTreeMap::new();
        for (&code, &count) in self.logged_runs().into_iter().flat_map(|(_, totals)| totals) {
            let total: &mut usize = counted.entry(code).or_default();
            *total = total.saturating_add(count);
        }
        counted.remove(&Code::Excluded);
        if self.has(Format::LitJson) {
            // The JSON never lists these, on either side.
            counted.remove(&Code::Skipped);
        }
        for case in cases {
            if let Some(count) = counted.get_mut(&case.code).filter(|_| is_of_lit(case)) {
                *count = count.saturating_sub(1);
            }
        }
        counted.retain(|_, count| *count > 0);
        counted
    }

    fn count(&mut self, named: &Totals, unnamed: &Totals) {
        // lit's JUnit names every test. What a log counts besides is among its apparent passes.
        let listed = self.has(Format::JUnit(Tool::Lit));
        let extra = |wanted: fn(Code) -> bool| if listed { 0 } else { sum(unnamed, wanted) };
        let count = |wanted: fn(Code) -> bool| sum(named, wanted).saturating_add(extra(wanted));
        self.summary.passed = count(Code::is_pass);
        self.summary.failed = count(Code::is_failure);
        self.summary.expected_failures = count(|code| code == Code::XFail);
        self.summary.skipped = count(|code| code != Code::Excluded && !code.was_executed());
        self.summary.unnamed = extra(|_| true);
    }

    fn note_blind_spots(&mut self, unnamed: &Totals) {
        let lit_junit = self.has(Format::JUnit(Tool::Lit)) && !self.has(Format::LitJson);
        let lit_junit_alone = lit_junit && !self.has(Format::LitLog);
        let ctest_junit_alone = self.has(Format::JUnit(Tool::CTest)) && !self.has(Format::CTestXml);
        self.summary.approximate_names = lit_junit;
        let unnamed = |code| unnamed.contains_key(&code);
        let spots = [
            (BlindSpot::KindOfPass, lit_junit_alone || (lit_junit && unnamed(Code::XFail))),
            (BlindSpot::KindOfFailure, lit_junit_alone || ctest_junit_alone),
            (BlindSpot::FlakyNames, unnamed(Code::FlakyPass)),
        ];
        self.summary.blind_spots.extend(spots.into_iter().filter(|it| it.1).map(|it| it.0));
    }

    /// lit's log and its JUnit show an early stop, so they vouch for the tests that they cover.
    fn lit_tests_seen_to_the_end(&self) -> usize {
        let selected = |totals: &Totals| sum(totals, |code| code != Code::Excluded);
        let logged = self.of(Format::LitLog).map(|it| selected(&it.totals));
        let listed = self.of(Format::JUnit(Tool::Lit)).map(|it| selected(&tally(&it.cases)));
        logged.fold(0, usize::saturating_add).max(listed.sum())
    }

    fn ending(&self, tool: Tool, cases: &[Case], vouched: usize) -> Ending {
        let selected = |case: &&Case| case.code != Code::Excluded && is_of_lit(case);
        match tool {
            Tool::Lit if vouched > 0 && vouched >= cases.iter().filter(selected).count() => {
                Ending::Finished
            }
            _ => self.console.ending(tool),
        }
    }

    fn gap(&self, tools: &BTreeSet<Tool>, named: &Totals, unnamed: &Totals) -> Option<Gap> {
        let summary = &self.summary;
        let unnamed_failures = sum(unnamed, Code::is_failure);
        if self.console.build_failed && tools.iter().all(|&tool| tool == Tool::Lit) {
            return Some(Gap::BuildFailed);
        } else if tools.is_empty() {
            return Some(Gap::NoReport);
        } else if unnamed_failures > 0 {
            return Some(Gap::UnnamedFailures { count: unnamed_failures });
        } else if [summary.passed, summary.failed, summary.expected_failures] == [0; 3] {
            return Some(Gap::NothingExecuted);
        }
        let has_failures = summary.failed > 0;
        if let Some(name) = summary.unreported.first().filter(|_| !has_failures) {
            return Some(Gap::UnreportedFailure { name: name.clone() });
        }
        match summary.exit {
            None if !has_failures => {
                named.get(&Code::Unstarted).map(|&count| Gap::Unstarted { count })
            }
            None | Some(0) => None,
            Some(exit) => {
                let through_make = exit == MAKE_FAILURE && self.console.make_failed;
                let usual = through_make || tools.iter().any(|tool| tool.fails_with(exit));
                (!(has_failures && usual)).then_some(Gap::UnexplainedExit { exit })
            }
        }
    }
}

fn is_of_lit(case: &Case) -> bool {
    case.name.contains(" :: ")
}
