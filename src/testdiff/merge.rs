//! One list of tests from the files of a run.
//!
//! Files of different formats describe the same executions, as lit's JSON and its log do. Two files
//! of one format are two executions, so a name that both have stands for two tests.

use itertools::Itertools as _;

use super::{
    case,
    case::{TestCase, TestCode},
    formats::lit_names,
    origin::TestOrigin,
    report::{TestReport, TestReportFormat, TestTool},
};

/// Takes the cases out of the reports. Each case refers to one of the origins.
pub fn merge(reports: &mut [TestReport]) -> (Vec<TestCase>, Vec<TestOrigin>) {
    restore_lit_names(reports);
    let mut cases = Vec::new();
    let mut origins = Vec::new();
    let mut formats = Vec::new();
    for report in reports.iter_mut() {
        let mut own = std::mem::take(&mut report.cases);
        own.iter_mut().for_each(|case| case.origin += origins.len() as u32);
        origins.extend(report.origins());
        formats.resize(origins.len(), report.format);
        if cases.is_empty() {
            cases = own;
        } else {
            cases.append(&mut own);
        }
    }
    if reports.len() < 2 {
        return (cases, origins);
    }
    let mut sorted = case::sorted(cases).into_iter().peekable();
    let mut merged = Vec::with_capacity(sorted.len());
    while let Some(first) = sorted.next() {
        if sorted.peek().is_none_or(|next| next.name != first.name) {
            merged.push(first);
            continue;
        }
        let mut results = vec![first];
        while let Some(next) = sorted.next_if(|next| next.name == results[0].name) {
            results.push(next);
        }
        merged.extend(executions(results, &formats));
    }
    (merged, origins)
}

/// The script's console repeats a log that it also wrote to a file, and a run may have a terse log
/// and a full one. Of such copies, the one that names the most tests stays.
pub fn drop_repeated_logs(reports: &mut Vec<TestReport>) {
    // Without another format to count the runs, logs in two files may be two runs that ended alike.
    let is_counted = reports
        .iter()
        .any(|it| it.format.tool() == TestTool::Lit && it.format != TestReportFormat::LitLog);
    let mut kept: Vec<(TestReport, Vec<String>)> = Vec::new();
    for report in reports.drain(..) {
        let is_copy = |(earlier, copies): &&mut (TestReport, Vec<String>)| {
            (is_counted || report.file.is_empty())
                && report.is_same_lit_run_as(earlier)
                && !copies.contains(&report.file)
        };
        let original = if report.format == TestReportFormat::LitLog {
            kept.iter_mut().find(is_copy)
        } else {
            None
        };
        match original {
            Some((earlier, copies)) => {
                copies.push(report.file.clone());
                if report.cases.len() > earlier.cases.len() {
                    earlier.cases = report.cases;
                }
            }
            None => {
                let file = report.file.clone();
                kept.push((report, vec![file]));
            }
        }
    }
    reports.extend(kept.into_iter().map(|(report, _)| report));
}

fn restore_lit_names(reports: &mut [TestReport]) {
    let is_junit = |report: &TestReport| report.format == TestReportFormat::JUnit(TestTool::Lit);
    if !reports.iter().any(is_junit) {
        return;
    }
    let exact = reports
        .iter()
        .filter(|it| matches!(it.format, TestReportFormat::LitJson | TestReportFormat::LitLog));
    let spellings = lit_names::spellings(exact.flat_map(|report| &report.cases));
    for report in reports.iter_mut().filter(|report| is_junit(report)) {
        lit_names::restore(&mut report.cases, &spellings);
    }
}

/// The executions that the results of one name, worst first, stand for.
fn executions(mut results: Vec<TestCase>, formats: &[TestReportFormat]) -> Vec<TestCase> {
    // Each shard lists the tests of the others as excluded.
    let selected = results.iter().take_while(|case| case.code != TestCode::Excluded).count();
    results.truncate(selected.max(1));
    let by_format = results.into_iter().into_group_map_by(|case| formats[case.origin as usize]);
    // The format that has the most of them tells, and among equals the most exact one.
    let mut lists =
        by_format.into_iter().sorted_by_key(|(format, list)| (usize::MAX - list.len(), *format));
    let mut executions = lists.next().map(|(_, list)| list).unwrap_or_default();
    for (_, others) in lists {
        match &mut executions[..] {
            [only] => others.into_iter().for_each(|other| only.absorb(other)),
            _ => add_further_failures(&mut executions, others),
        }
    }
    executions
}

/// With several executions nothing says which is which, but no failure may get lost.
fn add_further_failures(executions: &mut Vec<TestCase>, others: Vec<TestCase>) {
    let known = executions.iter().filter(|case| case.code.is_failure()).count();
    let further = others.into_iter().filter(|case| case.code.is_failure()).skip(known);
    executions.splice(known..known, further);
}
