//! JUnit XML. Each tool means something else by it, and none can be trusted to count.

use std::{cell::RefCell, collections::BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools as _;

use super::{
    TestReportFormat, TestTool, ctest_xml,
    junit_case::JUnitCase,
    report::{MAX_REPEATED_BYTES, REPEATS_TOO_MUCH, TestReport},
    xml,
    xml::XmlElement,
};
use crate::{
    model::MemoryBudget,
    testdiff::{
        case,
        case::{TestCase, TestCode},
        run::IncompleteReason,
    },
};

pub fn read(text: &str, budget: &MemoryBudget) -> Result<TestReport, String> {
    let reader = RefCell::new(JUnitReader { budget: budget.clone(), ..JUnitReader::default() });
    xml::records_and_rest(
        text,
        "testcase",
        |ancestors, element| reader.borrow_mut().test(ancestors, element),
        |depth, element| reader.borrow_mut().outside_tests(depth, element),
    )?;
    Ok(reader.into_inner().finish())
}

#[derive(Default)]
struct JUnitReader {
    tool: Option<TestTool>,
    cases: Vec<TestCase>,
    /// The tests since the last end of a suite, in the file's order.
    suite: Vec<TestCase>,
    contexts: IndexSet<String>,
    /// For each open element, how many failures the tests below it have shown.
    shown: Vec<u64>,
    unreported: BTreeSet<String>,
    /// Go has one test of a name in a package, so a name that comes again is another attempt.
    is_go: bool,
    stop: Option<String>,
    incomplete: Option<IncompleteReason>,
    uncollected: usize,
    repeated_bytes: usize,
    budget: MemoryBudget,
    /// What the tests so far take.
    memory: usize,
}

impl JUnitReader {
    fn test(
        &mut self,
        ancestors: &[XmlElement<'_>],
        element: &XmlElement<'_>,
    ) -> Result<(), String> {
        let suite = ancestors.last().ok_or("a test case stands outside any suite")?;
        self.repeated_bytes += ancestors.iter().map(XmlElement::tag_bytes).sum::<usize>();
        if self.repeated_bytes > MAX_REPEATED_BYTES {
            return Err(REPEATS_TOO_MUCH.into());
        }
        let test = JUnitCase { suite, element, root: &ancestors[0] };
        let tool = *self.tool.get_or_insert_with(|| test.writer());
        if test.shows_early_stop(tool) {
            self.incomplete = Some(IncompleteReason::StoppedEarly);
            return Ok(());
        }
        self.uncollected += usize::from(test.message("error") == "collection failure");
        if self.is_go && test.has_panicked() {
            self.stop = Some(format!("{} panicked", element.get("name")));
        }
        if tool == TestTool::CTest && test.message("skipped") == ctest_xml::FIXTURE_FAILED {
            self.stop = Some(ctest_xml::FIXTURE_FAILED.into());
        }
        let mut case = test.read(tool)?;
        case.origin = self.contexts.insert_full(test.context(ancestors, tool)).0 as u32;
        self.shown.resize(ancestors.len(), 0);
        let failures = test.failures_shown(case.code);
        self.shown.iter_mut().for_each(|shown| *shown += failures);
        self.memory += case.memory();
        self.budget.check(self.memory)?;
        self.suite.push(case);
        Ok(())
    }

    /// Called at the end of an element that has `depth` ancestors.
    fn outside_tests(&mut self, depth: usize, element: &XmlElement<'_>) {
        let shown = self.shown.get(depth).copied().unwrap_or(0);
        self.shown.truncate(depth);
        match element.name() {
            "error" | "failure" => {
                self.incomplete.get_or_insert(IncompleteReason::ToolFailed);
            }
            "property" => self.is_go |= element.get("name") == "go.version",
            "testsuite" | "testsuites" => {
                self.check_failure_count(element, shown);
                self.end_suite();
            }
            _ => {}
        }
    }

    fn check_failure_count(&mut self, suite: &XmlElement<'_>, shown: u64) {
        let count = |what| suite.get(what).parse::<u64>().unwrap_or(0);
        let counted = count("errors").saturating_add(count("failures"));
        if counted > 0 && shown == 0 {
            self.incomplete.get_or_insert(IncompleteReason::ToolFailed);
        } else if counted > shown {
            let more = counted - shown;
            let name = suite.get("name");
            let name = &name[..name.floor_char_boundary(200)];
            self.unreported
                .insert(format!("{} {name} counts {more} more than it shows", suite.name()));
        }
    }

    fn end_suite(&mut self) {
        let mut cases = std::mem::take(&mut self.suite);
        if self.tool == Some(TestTool::Pytest) {
            return self.cases.extend(one_case_per_pytest(cases));
        }
        if self.tool == Some(TestTool::Other) && cases.iter().any(|case| case.code.is_failure()) {
            // A stable sort, which leaves each test's attempts in their order.
            cases.sort_by(|a, b| (&a.name, a.origin).cmp(&(&b.name, b.origin)));
            let by_test = cases.chunk_by_mut(|a, b| (&a.name, a.origin) == (&b.name, b.origin));
            for attempt in by_test.filter(|results| looks_retried(results)).flatten() {
                attempt.is_attempt = true;
            }
            if self.is_go {
                cases.dedup_by(|next, first| {
                    next.name == first.name && next.code.is_failure() && first.code.is_failure()
                });
            }
        }
        // A file of one large suite is not held twice.
        if self.cases.is_empty() {
            self.cases = cases;
        } else {
            self.cases.append(&mut cases);
        }
    }

    fn finish(mut self) -> TestReport {
        self.end_suite();
        let executed = self.cases.iter().filter(|case| case.code.was_executed()).count();
        if self.uncollected > 0 && executed == self.uncollected {
            self.incomplete = Some(IncompleteReason::ToolFailed);
        }
        let format = TestReportFormat::JUnit(self.tool.unwrap_or(TestTool::Other));
        TestReport {
            incomplete: self.incomplete,
            is_of_go: self.is_go,
            stop: self.stop,
            unreported: self.unreported,
            ..TestReport::new(format, case::sorted(self.cases)).with_suites(self.contexts)
        }
    }
}

/// Whether these are failures and then a pass, of a test that is named by an identifier. A title
/// with spaces, as JavaScript's runners take, may be that of two tests.
fn looks_retried(attempts: &[TestCase]) -> bool {
    let Some((last, earlier)) = attempts.split_last() else { return false };
    last.code == TestCode::Pass
        && !earlier.is_empty()
        && earlier.iter().all(|case| case.code.is_failure())
        && !last.name.contains(' ')
}

/// pytest writes a case for each attempt and phase, in which a failed attempt looks like a pass.
fn one_case_per_pytest(cases: Vec<TestCase>) -> impl Iterator<Item = TestCase> {
    case::sorted(cases).into_iter().coalesce(|worst, other| {
        if worst.name != other.name {
            return Err((worst, other));
        }
        let failures = worst.failures.saturating_add(other.failures);
        Ok(match (worst.code, other.code) {
            (TestCode::Pass, TestCode::Pass) => TestCase { code: TestCode::FlakyPass, ..worst },
            // The test's own failure says more than the error in its teardown.
            (_, TestCode::Fail) => TestCase { failures, ..other },
            _ => TestCase { failures, ..worst },
        })
    })
}

/// Some runners list each attempt as a test of its own. An exit code of 0 shows that they were
/// attempts, unless a failure is left standing: then the script has hidden the code. In Go they
/// are attempts, unless nothing else explains a failing exit, as under `-count`.
///
/// Leaves one result, a flaky pass, of each test's attempts.
pub fn fold_retries(reports: &mut [TestReport], exit: Option<i32>) {
    let mut cases = reports.iter().flat_map(|report| &report.cases);
    let has_other_failure = cases.any(|case| !case.is_attempt && case.code.is_failure());
    let is_shown_by_exit = exit == Some(0) && !has_other_failure;
    let is_shown_in_go = exit.is_none() || has_other_failure;
    for report in reports {
        if is_shown_by_exit || (report.is_of_go && is_shown_in_go) {
            report.cases.retain(|case| !(case.is_attempt && case.code.is_failure()));
            for case in report.cases.iter_mut().filter(|case| case.is_attempt) {
                case.code = TestCode::FlakyPass;
            }
        }
    }
}
