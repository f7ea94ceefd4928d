//! A test job: the head, the base if it is needed, and retries of what is new.

use std::{collections::BTreeSet, io};

use super::{
    retries::SideRuns, session::ExecSession, snapshot::CheckoutSnapshot, swap::BaseSwap,
    tree::CheckoutTree,
};
use crate::{
    accounting::FoundReports,
    judge,
    model::{BaselineMode, Side, TestRules},
    protocol::{StepPhase, StoredBaseline},
    testdiff,
    testdiff::RetryEvidence,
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
    let built = if rules.retries > 0 || !session.sent.known_flakes.is_empty() {
        Some(CheckoutSnapshot::listing(tree.folder(), session.own_folders()?)?)
    } else {
        None
    };
    let Some(head) = SideRuns::start(session, tree, Side::Head, rules.retries)? else {
        return Ok(());
    };
    if judge::may_not_have_built(head.first.summary()) && session.build_error(Side::Head).is_some()
    {
        return try_building_the_base(session, tree, swap, StepPhase::Run);
    }
    let has_empty_pattern =
        FoundReports { patterns: &session.reports(), names: &head.reports }.has_empty_pattern();
    let paths = if head.first.has_failures() { tree.paths(&session.job.head) } else { Vec::new() };
    let mut job = TestJob { session, tree, rules, built, head, base: None };
    // Known flakes come first: one that passes needs no proof on the base, and no second build.
    let flakes = &job.session.sent.known_flakes;
    job.retry(|name| flakes.contains_key(name))?;

    // No base can make up for an incomplete head.
    if let Some(swap) = swap
        && job.head.first.is_complete()
    {
        if job.needs_base(has_empty_pattern)? {
            job.run_base_and_retry(swap)?;
        }
    } else {
        job.retry_among(job.new_failures())?;
    }
    let failures = job.new_failures();
    let failing =
        failures.iter().map(String::as_str).chain(job.head.first.failing()).take(MAX_SOURCES);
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
    head: SideRuns<'job>,
    base: Option<SideRuns<'job>>,
}

impl TestJob<'_, '_> {
    /// A stored baseline may blame, which spares the base. Its blames are retried first.
    fn needs_base(&mut self, has_empty_pattern: bool) -> io::Result<bool> {
        let Some(stored) = stored_baseline(self.session) else {
            let is_asked_for = self.rules.baseline == BaselineMode::Always;
            let is_needed =
                self.head.first.has_failures() || self.rules.needs_base_without_failures();
            return Ok(is_asked_for || is_needed || has_empty_pattern);
        };
        self.retry_among(self.blamed_by_stored_baseline())?;
        if !self.blamed_by_stored_baseline().is_empty() {
            return Ok(false);
        }
        let known: BTreeSet<&str> = stored.failing.iter().map(String::as_str).collect();
        if self.head.first.failing().any(|name| known.contains(name)) {
            // On a branch an old failure fails the check all the same.
            return Ok(!self.session.job.event.is_on_a_branch());
        }
        Ok(self.rules.needs_base_without_failures() || has_empty_pattern)
    }

    fn run_base_and_retry(&mut self, mut swap: BaseSwap) -> io::Result<()> {
        let tree = self.tree;
        if swap.enter_base(self.session, tree)? && self.session.build(tree, Side::Base)? {
            self.run_base()?;
        }
        let failures = self.new_failures();
        let wants_retry = self.head.open_failures().iter().any(|name| failures.contains(name));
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
            self.retry_among(failures)?;
        }
        Ok(())
    }

    /// One failure of a known flake on the base excuses nothing, so it is run until that is settled.
    fn run_base(&mut self) -> io::Result<()> {
        let flakes = &self.session.sent.known_flakes;
        let may_excuse = !self.session.job.event.is_on_a_branch();
        let needs_proof = |name: &str| {
            may_excuse
                && flakes.contains_key(name)
                && self.head.first.has_failed(name)
                && !self.head.has_passed_since(name)
        };
        let mut built = None;
        if self.head.first.failing().any(needs_proof) {
            let own_folders = self.session.own_folders()?;
            built = Some(CheckoutSnapshot::listing(self.tree.folder(), own_folders)?);
        }
        self.base = SideRuns::start(self.session, self.tree, Side::Base, 0)?;
        let Some((base, built)) = self.base.as_mut().zip(built) else { return Ok(()) };
        base.retry(self.session, self.tree, &built, needs_proof)
    }

    fn retry_among(&mut self, failures: BTreeSet<String>) -> io::Result<()> {
        self.retry(|name| failures.contains(name))
    }

    fn retry(&mut self, wanted: impl Fn(&str) -> bool) -> io::Result<()> {
        let Some(built) = &self.built else { return Ok(()) };
        self.head.retry(self.session, self.tree, built, wanted)
    }

    fn evidence(&self) -> RetryEvidence<'_> {
        RetryEvidence {
            head: &self.head.retries,
            base: self.base.as_ref().map_or(&[], |base| &base.retries),
            allowed: self.rules.retries,
            flakes: &self.session.sent.known_flakes,
        }
    }

    fn new_failures(&self) -> BTreeSet<String> {
        if self.base.is_none() && self.rules.baseline != BaselineMode::Never {
            return self.blamed_by_stored_baseline();
        }
        let base = self.base.as_ref().map(|base| &base.first);
        let diff = testdiff::compare_with(base, &self.head.first, self.evidence(), &self.rules);
        diff.new_failures().map(|test| test.name.clone()).collect()
    }

    fn blamed_by_stored_baseline(&self) -> BTreeSet<String> {
        let Some(stored) = stored_baseline(self.session) else { return BTreeSet::new() };
        if !self.head.first.is_complete() {
            return BTreeSet::new();
        }
        let known: BTreeSet<&str> = stored.failing.iter().map(String::as_str).collect();
        let alone = TestRules { baseline: BaselineMode::Never, ..TestRules::default() };
        let diff = testdiff::compare_with(None, &self.head.first, self.evidence(), &alone);
        let still_failing = diff.new_failures().map(|test| test.name.clone());
        still_failing.filter(|name| !known.contains(name.as_str())).collect()
    }
}
