//! lit's console output, with any number of runs in it.
//!
//! A test's output is printed raw, and may look like lit's own. So a result line counts only if it
//! continues the run's numbering, and a summary only if it adds up and lists the last failure. Of
//! several such summaries the last one stands, and it alone says which tests failed.

use std::collections::BTreeSet;

use super::{
    names,
    summary::{LitSummary, STAR_LINE},
};
use crate::testdiff::{
    case,
    case::{TestCase, TestCode},
    formats::{
        TestReportFormat,
        report::{TestReport, TestTotals, selected, sum, tally},
    },
    run::IncompleteReason,
};

#[derive(Default)]
pub struct LitLogReader {
    reports: Vec<TestReport>,
    run: Option<LoggedRun>,
    shard: Option<String>,
    /// ninja names a target whose tests failed just as it names a failed compile.
    /// The names are kept without their folders, since an outer ninja repeats the target of an inner one.
    failed_targets: BTreeSet<String>,
}

impl LitLogReader {
    pub fn line(&mut self, line: &str) {
        if let Some(run) = &mut self.run {
            run.follow_summary(line);
        }
        let in_output = self.run.as_ref().is_some_and(LoggedRun::is_in_output);
        match (planned_tests(line), &mut self.run) {
            // The progress bar centres the header, and draws it again after each result.
            (Some(_), Some(run)) if run.summary.is_none() && line.starts_with(' ') => {}
            (Some(planned), _) if !in_output => {
                self.end_run();
                self.run =
                    Some(LoggedRun { planned, shard: self.shard.take(), ..LoggedRun::default() });
            }
            (_, Some(run)) if run.summary.is_none() => run.line(line),
            (_, run) => {
                if let Some(targets) = line.strip_prefix("FAILED: ") {
                    self.failed_targets
                        .extend(targets.rsplit(['/', '\\', ' ']).next().map(String::from));
                }
                if let Some((_, shard)) = line.split_once("note: Selecting shard ") {
                    self.shard = Some(shard.into());
                }
                if let Some(run) = run {
                    run.line(line);
                }
            }
        }
    }

    fn end_run(&mut self) {
        self.reports.extend(self.run.take().map(LoggedRun::into_report));
    }

    pub fn finish(mut self) -> Vec<TestReport> {
        self.end_run();
        let failing =
            self.reports.iter().filter(|it| sum(&it.totals, TestCode::is_failure) > 0).count();
        if self.failed_targets.len() > failing
            && let Some(report) = self.reports.last_mut()
        {
            report.incomplete.get_or_insert(IncompleteReason::BuildFailed);
        }
        // A test moves between shards, so their order says nothing of it.
        if self.reports.len() > 1 {
            for (report, number) in self.reports.iter_mut().zip(1..) {
                if report.shard.is_none() {
                    report.lit_run = Some(number);
                }
            }
        }
        self.reports
    }
}

#[derive(Default)]
struct LoggedRun {
    planned: usize,
    shard: Option<String>,
    /// The number on the last result line.
    done: usize,
    results: Vec<TestCase>,
    /// The output of the last result, while it is being read.
    output: Option<TestOutput>,
    /// Lines that may turn out to be the summary.
    candidate: LitSummary,
    summary: Option<LitSummary>,
    says_it_stopped: bool,
    has_own_errors: bool,
}

#[derive(Default)]
struct TestOutput {
    text: String,
    /// Where the line of stars that ends the output stands, as far as is known.
    end: Option<usize>,
    /// Where the last line of stars stands. One that heads a closing list is not the end.
    last_stars: Option<usize>,
    is_after_stars: bool,
}

impl LoggedRun {
    fn is_in_output(&self) -> bool {
        self.summary.is_none() && self.output.as_ref().is_some_and(|it| !it.is_after_stars)
    }

    fn line(&mut self, line: &str) {
        let may_have_ended = self.output.as_ref().is_none_or(|it| it.last_stars.is_some());
        if may_have_ended && let Some((number, case)) = self.result(line) {
            self.end_output();
            self.done = number;
            self.summary = None;
            self.results.push(case);
        } else if self.output.is_none() && self.is_banner(line) {
            self.output = Some(TestOutput::default());
        } else if may_have_ended && line.ends_with(", skipping remaining tests") {
            self.says_it_stopped = true;
        } else if self.summary.is_some() && line.ends_with(" error(s), exiting.") {
            self.has_own_errors = true;
        } else if self.summary.is_none()
            && let Some(output) = &mut self.output
        {
            output.push(line);
        }
    }

    /// `CODE: suite :: path (3 of 10)`, perhaps with `, 2 of 3 attempts` in the brackets.
    fn result(&self, line: &str) -> Option<(usize, TestCase)> {
        let (rest, counts) = line.strip_suffix(')')?.rsplit_once(" (")?;
        let (word, name) = rest.split_once(": ")?;
        let (number, planned) = counts.split(',').next()?.split_once(" of ")?;
        let number = number.parse().ok()?;
        let is_next = planned.parse() == Ok(self.planned) && number > self.done;
        (is_next && word.bytes().all(|byte| byte.is_ascii_uppercase()) && name.contains(" :: "))
            .then(|| (number, TestCase::new(name, names::code(word))))
    }

    fn is_banner(&self, line: &str) -> bool {
        let name = line.strip_prefix(STAR_LINE).and_then(|rest| {
            rest.strip_prefix(" TEST '")?.strip_suffix(STAR_LINE)?.strip_suffix("' FAILED ")
        });
        name.is_some_and(|name| self.results.last().is_some_and(|last| *last.name == *name))
    }

    fn end_output(&mut self) {
        if let Some(output) = self.output.take()
            && let Some(case) = self.results.pop()
        {
            self.results.push(case.with_output(|| output.own_text()));
        }
    }

    fn follow_summary(&mut self, line: &str) {
        if !self.candidate.accepts(line) {
            self.confirm_candidate();
            self.candidate.accepts(line);
        }
    }

    fn confirm_candidate(&mut self) {
        let candidate = std::mem::take(&mut self.candidate);
        if !candidate.adds_up(self.planned) {
            return;
        }
        if let Some(output) = &self.output
            && let Some(last) = self.results.last()
        {
            let is_listed = candidate.listed.iter().any(|it| it.name == last.name);
            // Under `--no-gtest-sharding`, only its output shows a result to be a whole program's.
            let is_of_gtest =
                names::is_gtest_part(&last.name) || output.text.starts_with("Script(shard):");
            let cannot_be_listed = candidate.listed.is_empty() || is_of_gtest;
            let is_counted = cannot_be_listed && sum(&candidate.totals, TestCode::is_failure) > 0;
            if !is_listed && !is_counted {
                return;
            }
        }
        self.summary = Some(candidate);
    }

    fn into_report(mut self) -> TestReport {
        self.confirm_candidate();
        self.end_output();
        let Some(summary) = self.summary else {
            return TestReport {
                incomplete: Some(IncompleteReason::Cut),
                ..TestReport::new(TestReportFormat::LitLog, case::sorted(self.results))
            };
        };
        // GoogleTest's own skips are counted as Skipped too, among more tests than were planned.
        let stopped = summary.totals.contains_key(&TestCode::Skipped)
            && (self.says_it_stopped || selected(&summary.totals) == self.planned);
        let incomplete = if stopped {
            Some(IncompleteReason::StoppedEarly)
        } else if self.has_own_errors {
            Some(IncompleteReason::ToolFailed)
        } else {
            None
        };
        let cases = confirmed(self.results, summary.listed, &summary.totals);
        TestReport {
            totals: summary.totals,
            shard: self.shard,
            incomplete,
            ..TestReport::new(TestReportFormat::LitLog, cases)
        }
    }
}

/// The listed tests, and the result lines that the summary bears out.
fn confirmed(
    mut results: Vec<TestCase>,
    listed: Vec<TestCase>,
    totals: &TestTotals,
) -> Vec<TestCase> {
    let mut listed = case::sorted(listed);
    let in_lists = tally(&listed);
    // Debian's lit counts an XPASS and lists none.
    results.retain_mut(|result| match listed.binary_search_by(|it| it.name.cmp(&result.name)) {
        Ok(index) => {
            listed[index].detail = listed[index].detail.take().or(result.detail.take());
            false
        }
        Err(_) => {
            totals.get(&result.code) > in_lists.get(&result.code)
                && !names::is_gtest_part(&result.name)
        }
    });
    listed.append(&mut results);
    case::sorted(listed)
}

impl TestOutput {
    fn push(&mut self, line: &str) {
        if self.is_after_stars && !line.ends_with("):") {
            self.end = self.last_stars;
        }
        self.is_after_stars = line == STAR_LINE;
        if self.is_after_stars {
            self.last_stars = Some(self.text.len());
        }
        self.text.push_str(line);
        self.text.push('\n');
    }

    fn own_text(&self) -> &str {
        let end = if self.is_after_stars { self.last_stars } else { self.end };
        &self.text[..end.unwrap_or(self.text.len())]
    }
}

/// `-- Testing: 5 tests, 2 workers --`, or `5 of 10 tests` for a selection.
fn planned_tests(line: &str) -> Option<usize> {
    let rest = line.trim().strip_prefix("-- Testing: ")?.strip_suffix(" --")?;
    rest.split(' ').next()?.parse().ok()
}

/// lit echoes each `RUN:` line as it reaches it, so the last one is the one that failed.
pub fn failing_lit_line(output: &str) -> Option<u32> {
    let (_, rest) = output.rsplit_once("RUN: at line ")?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|&line| line > 0)
}
