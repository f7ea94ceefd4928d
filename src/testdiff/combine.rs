//! One run from the runs of a check's several scripts.

use super::{
    case,
    run::{IncompleteReason, TestRun, TestRunSummary},
};

/// Each script has had to explain its own exit code, so an old failure in one covers for no other.
pub fn combine(mut runs: Vec<TestRun>) -> TestRun {
    if runs.len() == 1 {
        return runs.remove(0);
    }
    let mut all = TestRun::new(TestRunSummary::default(), Vec::new(), Vec::new());
    for (mut run, number) in runs.into_iter().zip(1..) {
        run.cases.iter_mut().for_each(|case| case.origin += all.origins.len() as u32);
        for origin in &mut run.origins {
            origin.file = format!("script {number}/{}", origin.file);
        }
        all.cases.append(&mut run.cases);
        all.origins.append(&mut run.origins);
        if let Some(mut shown) = run.console_failures {
            all.console_failures.get_or_insert_default().append(&mut shown);
        }
        all.early_end = all.early_end.or(run.early_end);
        add_summary(&mut all.summary, run.summary);
    }
    all.cases = case::sorted(all.cases);
    if all.summary.executed_nothing() {
        let reason = if all.summary.parts == 0 {
            IncompleteReason::NoReport
        } else {
            IncompleteReason::NothingExecuted
        };
        all.summary.gap.get_or_insert(reason);
    }
    all
}

fn add_summary(all: &mut TestRunSummary, mut one: TestRunSummary) {
    // A script that succeeds need not be one that tests.
    if one.gap == Some(IncompleteReason::NoReport) {
        let failing_exit = one.exit.filter(|&exit| exit != 0);
        one.gap = failing_exit.map(|exit| IncompleteReason::UnexplainedExit { exit });
    }
    if all.gap.is_none() && (one.gap.is_some() || matches!(all.exit, None | Some(0))) {
        all.gap = one.gap;
        all.exit = one.exit;
    }
    all.passed = all.passed.saturating_add(one.passed);
    all.failed = all.failed.saturating_add(one.failed);
    all.expected_failures = all.expected_failures.saturating_add(one.expected_failures);
    all.skipped = all.skipped.saturating_add(one.skipped);
    all.unnamed = all.unnamed.saturating_add(one.unnamed);
    all.parts += one.parts;
    all.unproven.append(&mut one.unproven);
    all.unreported.append(&mut one.unreported);
    all.blind_spots.append(&mut one.blind_spots);
    all.approximate_names |= one.approximate_names;
    all.ignored.absorb(one.ignored);
}
