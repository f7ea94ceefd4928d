//! One list of tests from the files of a run.
//!
//! Files of different formats describe the same executions, as lit's JSON and its log do. Two files
//! of one format are two executions, so a name that both have stands for two tests.

use std::cmp::Reverse;

use itertools::Itertools as _;

use super::{
    case,
    case::{TestCase, TestCode},
    formats::{TestReportFormat, report::TestReport},
    origin::TestOrigin,
};

/// Takes the cases out of the reports. Each case refers to one of the origins.
pub fn merge(reports: &mut [TestReport]) -> (Vec<TestCase>, Vec<TestOrigin>) {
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
        let mut results = sorted.peeking_take_while(|next| next.name == first.name).collect_vec();
        if results.is_empty() {
            merged.push(first);
        } else {
            results.insert(0, first);
            merged.extend(executions(results, &formats));
        }
    }
    (merged, origins)
}

/// The executions that the results of one name, worst first, stand for.
fn executions(mut results: Vec<TestCase>, formats: &[TestReportFormat]) -> Vec<TestCase> {
    // Each shard lists the tests of the others as excluded.
    let selected = results.iter().take_while(|case| case.code != TestCode::Excluded).count();
    results.truncate(selected.max(1));
    let by_format = results.into_iter().into_group_map_by(|case| formats[case.origin as usize]);
    // The format with the most results decides, and among equals the most exact one.
    let mut lists =
        by_format.into_iter().sorted_by_key(|(format, list)| (Reverse(list.len()), *format));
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
