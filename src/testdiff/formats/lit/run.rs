//! What lit's files of one run say when they are read together.

use std::collections::BTreeSet;

use super::names;
use crate::testdiff::{
    case::{TestCase, TestCode},
    formats::{
        ConsoleFacts, TestReportFormat, TestTool, ToolEnding,
        report::{TestReport, TestTotals, selected, tally},
    },
    run::{ReportBlindSpot, TestRunSummary},
};

const JUNIT: TestReportFormat = TestReportFormat::JUnit(TestTool::Lit);

pub struct LitEvidence {
    has_json: bool,
    has_log: bool,
    has_junit: bool,
    /// How many tests the logs or the JUnit cover. Both would show an early stop; the JSON does not.
    covered: usize,
    /// The sum of the logs' closing totals.
    logged: TestTotals,
}

impl LitEvidence {
    /// Also drops repeated logs, and restores the names that the JUnit changed.
    pub fn reconcile(reports: &mut Vec<TestReport>) -> Self {
        let in_logs = of_format(reports, TestReportFormat::LitLog).map(|it| selected(&it.totals));
        let in_junit = of_format(reports, JUNIT).map(|it| selected(&tally(&it.cases)));
        let has = |format| of_format(reports, format).next().is_some();
        let mut lit = Self {
            has_json: has(TestReportFormat::LitJson),
            has_log: has(TestReportFormat::LitLog),
            has_junit: has(JUNIT),
            covered: in_logs.fold(0, usize::saturating_add).max(in_junit.sum()),
            logged: TestTotals::new(),
        };

        drop_repeated_logs(reports, lit.has_json || lit.has_junit);
        if lit.has_junit {
            restore_names(reports);
        }
        for (&code, &count) in
            of_format(reports, TestReportFormat::LitLog).flat_map(|log| &log.totals)
        {
            let total = lit.logged.entry(code).or_default();
            *total = total.saturating_add(count);
        }
        lit
    }

    /// What the logs count beyond the tests that any file names.
    pub fn unnamed(&self, cases: &[TestCase]) -> TestTotals {
        let mut counted = self.logged.clone();
        counted.remove(&TestCode::Excluded);
        if self.has_json {
            // The JSON never lists skipped tests, on either side.
            counted.remove(&TestCode::Skipped);
        }
        for case in cases {
            if let Some(count) = counted.get_mut(&case.code)
                && is_of_lit(case)
            {
                *count = count.saturating_sub(1);
            }
        }
        counted.retain(|_, count| *count > 0);
        counted
    }

    /// The JUnit names every test. What a log counts besides is among the JUnit's apparent passes.
    pub fn names_every_test(&self) -> bool {
        self.has_junit
    }

    pub fn note_blind_spots(&self, unnamed: &TestTotals, summary: &mut TestRunSummary) {
        let relies_on_junit = self.has_junit && !self.has_json;
        summary.approximate_names = relies_on_junit;
        if relies_on_junit && (!self.has_log || unnamed.contains_key(&TestCode::XFail)) {
            summary.blind_spots.insert(ReportBlindSpot::KindOfPass);
        }
        if unnamed.contains_key(&TestCode::FlakyPass) {
            summary.blind_spots.insert(ReportBlindSpot::FlakyNames);
        }
    }

    pub fn note_ending(&self, cases: &[TestCase], console: &mut ConsoleFacts) {
        let selected = cases.iter().filter(|it| it.code != TestCode::Excluded && is_of_lit(it));
        if self.covered > 0 && self.covered >= selected.count() {
            console.note_ending(TestTool::Lit, ToolEnding::Finished);
        }
    }
}

fn of_format(
    reports: &[TestReport],
    format: TestReportFormat,
) -> impl Iterator<Item = &TestReport> {
    reports.iter().filter(move |report| report.format == format)
}

fn is_of_lit(case: &TestCase) -> bool {
    case.name.contains(" :: ")
}

/// The script's console repeats a log that it also wrote to a file, and a run may have a terse log
/// and a full one. Of such copies, the one that names the most tests stays.
fn drop_repeated_logs(reports: &mut Vec<TestReport>, has_other_format: bool) {
    let mut kept: Vec<(TestReport, Vec<String>)> = Vec::new();
    for report in reports.drain(..) {
        let file = report.file.clone();
        // Without another format to count the runs, logs in two files may be two runs that ended alike.
        let may_be_copy =
            report.format == TestReportFormat::LitLog && (has_other_format || file.is_empty());
        if may_be_copy
            && let Some((original, files)) = kept
                .iter_mut()
                .find(|(earlier, files)| ended_alike(&report, earlier) && !files.contains(&file))
        {
            files.push(file);
            if report.cases.len() > original.cases.len() {
                original.cases = report.cases;
            }
        } else {
            kept.push((report, vec![file]));
        }
    }
    reports.extend(kept.into_iter().map(|(report, _)| report));
}

fn ended_alike(one: &TestReport, other: &TestReport) -> bool {
    if one.format != other.format || one.shard != other.shard || one.totals != other.totals {
        return false;
    }
    // A terse log of Debian's lit does not name an XPASS.
    let [one, other] = [one, other].map(failing_names);
    one.is_subset(&other) || other.is_subset(&one)
}

fn failing_names(report: &TestReport) -> BTreeSet<&str> {
    report.cases.iter().filter(|case| case.code.is_failure()).map(|case| &*case.name).collect()
}

fn restore_names(reports: &mut [TestReport]) {
    let exact = reports.iter().filter(|it| it.format.tool() == TestTool::Lit && it.format != JUNIT);
    let spellings = names::spellings(exact.flat_map(|report| &report.cases));
    for report in reports.iter_mut().filter(|report| report.format == JUNIT) {
        names::restore(&mut report.cases, &spellings);
    }
}
