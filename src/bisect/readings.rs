//! What a judged job tells a search.

use std::collections::BTreeMap;

use super::probe::{ProbeOutcome, ProbeReadings, SeriesRuns, TestTally};
use crate::{
    bench::{BenchRound, BetterDirection, direction_of, is_included},
    judge::{CheckOutcome, OutcomeDetail, OutcomeWithEvidence, ProblemCause},
    model::{BenchRules, CheckId, CheckKind, Verdict},
    protocol::StepPhase,
    testdiff::{RetryResult, TestRun},
};

/// Keeps the tests or series with these `names`, or all if there are none.
pub fn outcome_of(
    judged: &OutcomeWithEvidence,
    check: &CheckId,
    kind: &CheckKind,
    names: &[String],
) -> ProbeOutcome {
    let readings = match kind {
        CheckKind::Plain => plain(&judged.outcome, check),
        CheckKind::Tests { .. } => tests(judged, names),
        CheckKind::Benchmark { rules, .. } => judged.point.as_ref().map(|first| {
            let rounds = [first].into_iter().chain(&judged.later_points);
            series(rounds, rules, names)
        }),
    };
    let Some(mut readings) = readings else {
        return if is_lost(&judged.outcome) { ProbeOutcome::Lost } else { ProbeOutcome::Broken };
    };
    let stated = judged.point.as_ref().and_then(BenchRound::stated_machine);
    let machine = judged.machine.as_ref().map(|machine| machine.as_str()).or(stated);
    readings.machine = machine.unwrap_or_default().into();
    ProbeOutcome::Measured(readings)
}

fn plain(outcome: &CheckOutcome, check: &CheckId) -> Option<ProbeReadings> {
    let step = outcome.problem.as_ref().and_then(|problem| problem.step);
    let mut readings = ProbeReadings { runs: 1, is_complete: true, ..ProbeReadings::default() };
    match outcome.verdict {
        Verdict::Pass => _ = readings.passed.insert(check.to_string()),
        Verdict::Fail if step.is_none_or(|step| step.phase == StepPhase::Run) => {
            readings.failed.insert(check.to_string(), TestTally { failed: 1, passed: 0 });
        }
        _ => return None,
    }
    Some(readings)
}

/// A run that did not get to its end still tells of the failures that it names.
fn tests(judged: &OutcomeWithEvidence, names: &[String]) -> Option<ProbeReadings> {
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|it| it == name);
    let OutcomeDetail::Tests(diff) = &judged.outcome.detail else { return None };
    let mut failed = BTreeMap::new();
    if let Some(first) = &judged.head_tests {
        for name in first.failing().filter(|name| is_wanted(name)) {
            failed.insert(name.to_owned(), tally(name, first, &judged.head_retries));
        }
    } else {
        for test in diff.unclassified.iter().filter(|test| is_wanted(&test.name)) {
            failed.insert(test.name.clone(), TestTally { failed: 1, passed: 0 });
        }
    }
    // A failure that ended the script early may have kept the test from running.
    let is_complete = judged.head_tests.as_ref().is_some_and(TestRun::has_reached_its_end)
        && judged.outcome.problem.is_none();
    let passed = judged.head_tests.iter().flat_map(TestRun::passed);
    let passed = passed.filter(|name| is_wanted(name)).map(Into::into).collect();
    let runs = failed.values().map(|tally| tally.failed + tally.passed).max().unwrap_or(1);
    let has_run = judged.head_tests.is_some() || !failed.is_empty();
    has_run.then(|| ProbeReadings {
        runs,
        failed,
        is_complete,
        passed,
        failures: diff.head.failed,
        ..ProbeReadings::default()
    })
}

fn tally(name: &str, first: &TestRun, retries: &[TestRun]) -> TestTally {
    let mut tally = TestTally { failed: 1, passed: 0 };
    for retry in retries {
        match retry.result_as_retry(name, first.executions(name)) {
            Some(RetryResult::Failed) => tally.failed += 1,
            Some(RetryResult::Passed) => return TestTally { passed: 1, ..tally },
            None => {}
        }
    }
    tally
}

/// A series with no direction, or with a value that has no logarithm, is left out.
fn series<'a>(
    rounds: impl Iterator<Item = &'a BenchRound>,
    rules: &BenchRules,
    names: &[String],
) -> ProbeReadings {
    let mut readings = ProbeReadings::default();
    for round in rounds {
        readings.runs += 1;
        for measured in round.series() {
            let is_wanted = match names {
                [] => is_included(&measured.name, measured.judged, rules),
                _ => names.contains(&measured.name),
            };
            let direction = direction_of(&measured.name, measured.direction, rules);
            if !is_wanted || direction.is_none() || measured.value <= 0.0 {
                continue;
            }
            let runs = readings.series.entry(measured.name).or_insert_with(|| SeriesRuns {
                values: Vec::new(),
                unit: measured.unit,
                is_higher_better: direction == Some(BetterDirection::HigherIsBetter),
            });
            runs.values.push(measured.value);
        }
    }
    readings
}

/// Whether the fault is the runner's or GitHub's, and not the commit's.
fn is_lost(outcome: &CheckOutcome) -> bool {
    let Some(problem) = &outcome.problem else { return false };
    match problem.cause {
        ProblemCause::Ended(_) => {
            problem.step.is_some_and(|step| step.phase == StepPhase::Checkout)
        }
        ProblemCause::Reports(_)
        | ProblemCause::AbsentReport(_)
        | ProblemCause::FailedConclusion => false,
        _ => true,
    }
}
