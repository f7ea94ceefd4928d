//! A test job: the head, the base if it is needed, and retries of what is new.

use std::{collections::BTreeSet, io};

use super::{session::ExecSession, snapshot::CheckoutSnapshot, swap::BaseSwap, tree::CheckoutTree};
use crate::{
    accounting::FoundReports,
    judge,
    model::{BaselineMode, Side, TestRules},
    protocol::{StepPhase, StoredBaseline},
    testdiff,
    testdiff::TestRun,
};

/// Sources are found for so many tests, which is more than a report has room to annotate.
pub(super) const MAX_SOURCES: usize = 2_000;

/// The tree holds the head, not yet built.
pub fn run(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    rules: &TestRules,
) -> io::Result<()> {
    let rules = judge::test_rules_for(&session.job, rules);
    let mut swap = None;
    if session.job.base_to_run().is_some() {
        swap = Some(BaseSwap::plan(session, tree, rules.base_tree)?);
    }
    if !session.build(tree, Side::Head)? {
        if session.has_last_step_exited() {
            try_building_the_base(session, tree, swap, StepPhase::Build)?;
        }
        return Ok(());
    }
    let built = if rules.retries > 0 {
        Some(CheckoutSnapshot::listing(tree.folder(), session.own_folders()?)?)
    } else {
        None
    };
    let Some((head, reports)) = run_tests(session, tree, Side::Head, 1, None)? else {
        return Ok(());
    };
    if judge::may_not_have_built(head.summary()) && session.build_error(Side::Head).is_some() {
        return try_building_the_base(session, tree, swap, StepPhase::Run);
    }
    let has_empty_pattern =
        FoundReports { patterns: &session.reports(), names: &reports }.has_empty_pattern();
    let paths = if head.has_failures() { tree.paths(&session.job.head) } else { Vec::new() };
    let mut job = TestJob { session, tree, rules, built, head, base: None, retries: Vec::new() };

    // No base can make up for an incomplete head.
    if let Some(swap) = swap
        && job.head.is_complete()
    {
        if job.needs_base(has_empty_pattern)? {
            job.run_base_and_retry(swap)?;
        }
    } else {
        job.retry(TestJob::new_failures)?;
    }
    let failures = job.new_failures();
    let failing = failures.iter().map(String::as_str).chain(job.head.failing()).take(MAX_SOURCES);
    job.session.sources = testdiff::find_sources(failing, &paths);
    Ok(())
}

/// Takes the base as far as the step in which the head failed to build, so that the author learns
/// whether the change is to blame.
fn try_building_the_base(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    swap: Option<BaseSwap>,
    failed_in: StepPhase,
) -> io::Result<()> {
    let Some(mut swap) = swap else { return Ok(()) };
    // A push has no target, and a base that has a stored result does build.
    if session.job.event.is_on_a_branch() || stored_baseline(session).is_some() {
        return Ok(());
    }
    let is_built = swap.enter_base(session, tree)? && session.build(tree, Side::Base)?;
    if is_built && failed_in == StepPhase::Run {
        session.run(tree, Side::Base, 1, None)?;
    }
    if tree.is_adopted() {
        swap.return_to_head(session, tree)?;
    }
    Ok(())
}

fn stored_baseline<'job>(session: &ExecSession<'job>) -> Option<&'job StoredBaseline> {
    session.sent.stored_baselines.iter().find(|stored| stored.machine == session.site.machine)
}

struct TestJob<'a, 'job> {
    session: &'a mut ExecSession<'job>,
    tree: &'a CheckoutTree<'a>,
    rules: TestRules,
    /// The head's tree as it was built. A retry must not pass on what an earlier run left.
    built: Option<CheckoutSnapshot>,
    head: TestRun,
    base: Option<TestRun>,
    retries: Vec<TestRun>,
}

impl TestJob<'_, '_> {
    /// A stored baseline may blame, which spares the base. Its blames are retried first.
    fn needs_base(&mut self, has_empty_pattern: bool) -> io::Result<bool> {
        let Some(stored) = stored_baseline(self.session) else {
            let is_asked_for = self.rules.baseline == BaselineMode::Always;
            let is_needed = self.head.has_failures() || self.rules.needs_base_without_failures();
            return Ok(is_asked_for || is_needed || has_empty_pattern);
        };
        self.retry(Self::blamed_by_stored_baseline)?;
        if !self.blamed_by_stored_baseline().is_empty() {
            return Ok(false);
        }
        let known: BTreeSet<&str> = stored.failing.iter().map(String::as_str).collect();
        if self.head.failing().any(|name| known.contains(name)) {
            // On a branch an old failure fails the check all the same.
            return Ok(!self.session.job.event.is_on_a_branch());
        }
        Ok(self.rules.needs_base_without_failures() || has_empty_pattern)
    }

    fn run_base_and_retry(&mut self, mut swap: BaseSwap) -> io::Result<()> {
        let tree = self.tree;
        if swap.enter_base(self.session, tree)? && self.session.build(tree, Side::Base)? {
            self.base = run_tests(self.session, tree, Side::Base, 1, None)?.map(|(run, _)| run);
        }
        let wants_retry = self.may_retry() && !self.new_failures().is_empty();
        // The steps that follow ours expect the checkout that they made.
        if !wants_retry && !tree.is_adopted() {
            return Ok(());
        }
        let is_back = swap.return_to_head(self.session, tree)?;
        if !is_back || !wants_retry {
            return Ok(());
        }
        let Some(built) = &mut self.built else { return Ok(()) };
        built.delete_new()?;
        if self.session.build(tree, Side::Head)? {
            built.refresh()?;
            self.retry(Self::new_failures)?;
        }
        Ok(())
    }

    /// Runs the head again until none of `failures` is left or the retries are used up.
    fn retry(&mut self, failures: fn(&Self) -> Vec<String>) -> io::Result<()> {
        while self.may_retry() {
            let failures = failures(self);
            if failures.is_empty() {
                break;
            }
            self.built.iter().try_for_each(CheckoutSnapshot::delete_new)?;
            let round = self.retries.len() as u32 + 2;
            match run_tests(self.session, self.tree, Side::Head, round, Some(&failures))? {
                Some((retry, _)) => self.retries.push(retry),
                None => break,
            }
        }
        Ok(())
    }

    fn may_retry(&self) -> bool {
        self.retries.len() < self.rules.retries as usize
    }

    fn new_failures(&self) -> Vec<String> {
        if self.base.is_none() && self.rules.baseline != BaselineMode::Never {
            return self.blamed_by_stored_baseline();
        }
        let diff = testdiff::compare(self.base.as_ref(), &self.head, &self.retries, &self.rules);
        diff.new_failures().map(|test| test.name.clone()).collect()
    }

    fn blamed_by_stored_baseline(&self) -> Vec<String> {
        let Some(stored) = stored_baseline(self.session) else { return Vec::new() };
        if !self.head.is_complete() {
            return Vec::new();
        }
        let known: BTreeSet<&str> = stored.failing.iter().map(String::as_str).collect();
        let alone = TestRules { baseline: BaselineMode::Never, ..TestRules::default() };
        let diff = testdiff::compare(None, &self.head, &self.retries, &alone);
        let still_failing = diff.new_failures().map(|test| test.name.clone());
        still_failing.filter(|name| !known.contains(name.as_str())).collect()
    }
}

/// The tests of all the check's scripts, and the names of their reports. `None` if one was stopped.
pub(super) fn run_tests(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    side: Side,
    round: u32,
    retry: Option<&[String]>,
) -> io::Result<Option<(TestRun, Vec<String>)>> {
    let mut runs = Vec::new();
    let mut reports = Vec::new();
    for step in session.run(tree, side, round, retry)? {
        let Some(run) = session.read(&step, judge::read_test_step)? else { return Ok(None) };
        runs.push(run);
        reports.extend(step.reports);
    }
    Ok(Some((testdiff::combine(runs), reports)))
}
