//! lit's console output, with any number of runs in it.
//!
//! A test's output is printed raw, and may look like lit's own. So a result line counts only if it
//! continues the run's numbering, and a summary only if it adds up and lists the last failure. Of
//! several such summaries the last one stands, and it alone says which tests failed.

use std::collections::BTreeSet;

use super::{
    lit_names,
    lit_summary::{LitSummary, RULE},
};
use crate::testdiff::{
    case,
    case::{TestCase, TestCode},
    report::{TestReport, TestReportFormat, TestTotals, sum, tally},
    run::IncompleteReason,
};

#[derive(Default)]
pub struct LitLogReader {
    reports: Vec<TestReport>,
    run: Option<Run>,
    shard: Option<String>,
    /// ninja names a target whose tests failed just as it names a failed compile.
    /// Without their folders, since an outer ninja repeats the target of an inner one.
    failed_targets: BTreeSet<String>,
}

impl LitLogReader {
    pub fn line(&mut self, line: &str) {
        if let Some(run) = &mut self.run {
            run.follow_summary(line);
        }
        let in_output = self.run.as_ref().is_some_and(Run::is_in_output);
        match (planned_tests(line), &mut self.run) {
            // The progress bar centres the header, and draws it again after each result.
            (Some(_), Some(run)) if run.summary.is_none() && line.starts_with(' ') => {}
            (Some(planned), _) if !in_output => {
                self.end_run();
                self.run = Some(Run { planned, shard: self.shard.take(), ..Run::default() });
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
                run.iter_mut().for_each(|run| run.line(line));
            }
        }
    }

    fn end_run(&mut self) {
        self.reports.extend(self.run.take().map(Run::into_report));
    }

    pub fn finish(mut self) -> Vec<TestReport> {
        self.end_run();
        let failing =
            self.reports.iter().filter(|it| sum(&it.totals, TestCode::is_failure) > 0).count();
        if let Some(report) =
            self.reports.last_mut().filter(|_| self.failed_targets.len() > failing)
        {
            report.gap.get_or_insert(IncompleteReason::BuildFailed);
        }
        // A test moves between shards, so their order says nothing of it.
        if self.reports.len() > 1 {
            for (report, number) in
                self.reports.iter_mut().zip(1..).filter(|(it, _)| it.shard.is_none())
            {
                report.lit_run = Some(number);
            }
        }
        self.reports
    }
}

#[derive(Default)]
struct Run {
    planned: usize,
    shard: Option<String>,
    /// The number on the last result line.
    done: usize,
    results: Vec<TestCase>,
    /// The output of the last result, while it is being read.
    output: Option<Output>,
    /// Lines that may turn out to be the summary.
    candidate: LitSummary,
    summary: Option<LitSummary>,
    says_it_stopped: bool,
    has_own_errors: bool,
}

#[derive(Default)]
struct Output {
    text: String,
    /// Where the rule of stars that ends the output stands, as far as is known.
    end: Option<usize>,
    /// Where the last rule stands. One that heads a closing list is not the end.
    last_rule: Option<usize>,
    after_rule: bool,
}

impl Run {
    fn is_in_output(&self) -> bool {
        self.summary.is_none() && self.output.as_ref().is_some_and(|it| !it.after_rule)
    }

    fn line(&mut self, line: &str) {
        let may_have_ended = self.output.as_ref().is_none_or(|it| it.last_rule.is_some());
        if let Some((number, case)) = self.result(line).filter(|_| may_have_ended) {
            self.end_output();
            (self.done, self.summary) = (number, None);
            self.results.push(case);
        } else if self.output.is_none() && self.is_banner(line) {
            self.output = Some(Output::default());
        } else if may_have_ended && line.ends_with(", skipping remaining tests") {
            self.says_it_stopped = true;
        } else if self.summary.is_some() && line.ends_with(" error(s), exiting.") {
            self.has_own_errors = true;
        } else if let Some(output) = self.output.as_mut().filter(|_| self.summary.is_none()) {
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
            .then(|| (number, TestCase::new(name, lit_names::code(word))))
    }

    fn is_banner(&self, line: &str) -> bool {
        let name = line.strip_prefix(RULE).and_then(|rest| {
            rest.strip_prefix(" TEST '")?.strip_suffix(RULE)?.strip_suffix("' FAILED ")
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
            self.weigh_candidate();
            self.candidate.accepts(line);
        }
    }

    fn weigh_candidate(&mut self) {
        let candidate = std::mem::take(&mut self.candidate);
        if !candidate.adds_up(self.planned) {
            return;
        }
        let open = self.results.last().filter(|_| self.output.is_some());
        let lists_last_failure = open.is_none_or(|last| {
            let is_listed = candidate.listed.iter().any(|it| it.name == last.name);
            let cannot_be = candidate.listed.is_empty() || lit_names::is_gtest_part(&last.name);
            is_listed || (cannot_be && sum(&candidate.totals, TestCode::is_failure) > 0)
        });
        if lists_last_failure {
            self.summary = Some(candidate);
        }
    }

    fn into_report(mut self) -> TestReport {
        self.weigh_candidate();
        self.end_output();
        let Some(summary) = self.summary else {
            let gap = Some(IncompleteReason::Cut);
            return TestReport {
                gap,
                ..TestReport::new(TestReportFormat::LitLog, case::sorted(self.results))
            };
        };
        // GoogleTest's own skips are counted as Skipped too, among more tests than were planned.
        let stopped = summary.totals.contains_key(&TestCode::Skipped)
            && (self.says_it_stopped || summary.selected() == self.planned);
        let gap = stopped
            .then_some(IncompleteReason::StoppedEarly)
            .or(self.has_own_errors.then_some(IncompleteReason::ToolFailed));
        let cases = confirmed(self.results, summary.listed, &summary.totals);
        TestReport {
            totals: summary.totals,
            shard: self.shard,
            gap,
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
                && !lit_names::is_gtest_part(&result.name)
        }
    });
    listed.append(&mut results);
    case::sorted(listed)
}

impl Output {
    fn push(&mut self, line: &str) {
        if self.after_rule && !line.ends_with("):") {
            self.end = self.last_rule;
        }
        self.after_rule = line == RULE;
        if self.after_rule {
            self.last_rule = Some(self.text.len());
        }
        self.text.push_str(line);
        self.text.push('\n');
    }

    fn own_text(&self) -> &str {
        let end = if self.after_rule { self.last_rule } else { self.end };
        &self.text[..end.unwrap_or(self.text.len())]
    }
}

/// `-- Testing: 5 tests, 2 workers --`, or `5 of 10 tests` for a selection.
fn planned_tests(line: &str) -> Option<usize> {
    let rest = line.trim().strip_prefix("-- Testing: ")?.strip_suffix(" --")?;
    rest.split(' ').next()?.parse().ok()
}
