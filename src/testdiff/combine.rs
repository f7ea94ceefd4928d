//! One run from the runs of a check's several scripts, or of its shards.

use super::{
    case,
    case::TestCode,
    run::{IncompleteReason, TestRun, TestRunSummary},
};

/// Each script has had to explain its own exit code, so an old failure in one covers for no other.
pub fn combine(mut runs: Vec<TestRun>) -> TestRun {
    if runs.len() == 1 {
        return runs.remove(0);
    }
    for (run, number) in runs.iter_mut().zip(1..) {
        for origin in &mut run.origins {
            origin.file = format!("script {number}/{}", origin.file);
        }
        // A script that succeeds need not be one that tests.
        if run.summary.gap == Some(IncompleteReason::NoReport) {
            let failing_exit = run.summary.exit.filter(|&exit| exit != 0);
            run.summary.gap = failing_exit.map(|exit| IncompleteReason::UnexplainedExit { exit });
        }
    }
    join(runs)
}

/// A retry's filter may leave a script with nothing to run.
pub fn combine_retry(mut runs: Vec<TestRun>) -> TestRun {
    for run in runs.iter_mut().filter(|run| run.is_sound_shard()) {
        run.summary.gap = None;
    }
    combine(runs)
}

/// A test is the same test in whichever shard it ran, so the reports keep their names.
pub fn combine_shards(mut shards: Vec<TestRun>) -> TestRun {
    for shard in shards.iter_mut().filter(|shard| shard.is_sound_shard()) {
        shard.summary.gap = None;
    }
    let mut all = join(shards);
    // Each shard may list the tests of the others as excluded, which sorts last among namesakes.
    let listed = all.cases.len();
    all.cases.dedup_by(|later, kept| later.code == TestCode::Excluded && later.name == kept.name);
    all.summary.skipped = all.summary.skipped.saturating_sub(listed - all.cases.len());
    all
}

impl TestRun {
    /// One shard may hold only tests that are skipped, as long as its report says so.
    pub fn is_sound_shard(&self) -> bool {
        let TestRunSummary { gap, exit, unreported, .. } = &self.summary;
        gap.is_none()
            || (*gap == Some(IncompleteReason::NothingExecuted)
                && *exit == Some(0)
                && unreported.is_empty())
    }
}

fn join(runs: Vec<TestRun>) -> TestRun {
    let mut all = TestRun::new(TestRunSummary::default(), Vec::new(), Vec::new());
    for mut run in runs {
        run.cases.iter_mut().for_each(|case| case.origin += all.origins.len() as u32);
        all.cases.append(&mut run.cases);
        all.origins.append(&mut run.origins);
        if let Some(mut shown) = run.console_failures {
            all.console_failures.get_or_insert_default().append(&mut shown);
        }
        for (tool, has_failed) in run.tools {
            *all.tools.entry(tool).or_default() |= has_failed;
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
