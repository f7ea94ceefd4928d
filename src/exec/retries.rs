//! Running a side's failed tests again, each as often as the policy or its rate of flaking calls for.

use std::{collections::BTreeMap, io};

use super::{
    retry_filter::{RetryRequest, ScriptTools},
    session::ExecSession,
    snapshot::CheckoutSnapshot,
    steps::RunSubset,
    tree::CheckoutTree,
};
use crate::{
    judge,
    model::{KnownFlakes, Side},
    testdiff,
    testdiff::{RetryResult, TestRun},
};

/// How little the next retry may run. It only ever widens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum RetryScope {
    /// Only the failed tests, where a tool has a filter.
    Filtered,
    /// A filter has left a test without a result. The scripts are still told the tests' names.
    Named,
    /// A test has passed alone. The scripts are told nothing, so that they too leave nothing out.
    AsAtFirst,
}

/// A side's first run of its tests, and the retries that have followed it.
pub struct SideRuns<'job> {
    pub first: TestRun,
    /// The names of the first run's reports.
    pub reports: Vec<String>,
    pub retries: Vec<TestRun>,
    side: Side,
    /// How often a test is retried that is no known flake.
    allowed: u32,
    flakes: &'job KnownFlakes,
    tools: Vec<ScriptTools>,
    scope: RetryScope,
    /// For each test, the whole retries that were for it and gave it no result.
    wasted: BTreeMap<String, u32>,
}

impl<'job> SideRuns<'job> {
    /// Runs all tests. `None` if a script was stopped.
    pub fn start(
        session: &mut ExecSession<'job>,
        tree: &CheckoutTree<'_>,
        side: Side,
        allowed: u32,
    ) -> io::Result<Option<Self>> {
        let mut runs = Vec::new();
        let mut reports = Vec::new();
        for step in session.run(tree, side, 1, None)? {
            let Some(run) = session.read(&step, judge::read_test_step)? else { return Ok(None) };
            runs.push(run);
            reports.extend(step.reports);
        }
        Ok(Some(Self {
            tools: runs.iter().map(ScriptTools::of).collect(),
            first: testdiff::combine(runs),
            reports,
            retries: Vec::new(),
            side,
            allowed,
            flakes: &session.sent.known_flakes,
            scope: RetryScope::Filtered,
            wasted: BTreeMap::new(),
        }))
    }

    /// The failures that have not passed since, and have a retry left.
    pub fn open_failures(&self) -> Vec<String> {
        if !self.first.is_complete() {
            return Vec::new();
        }
        let mut open: Vec<&str> = self.first.failing().collect();
        open.dedup();
        open.into_iter().filter(|name| self.retries_left(name) > 0).map(Into::into).collect()
    }

    pub fn has_passed_since(&self, name: &str) -> bool {
        self.results(name).any(|result| result == RetryResult::Passed)
    }

    /// Retries the open failures that are `wanted`, until none is left. Each retry starts from the
    /// tree as it was `built`, so that none passes on what an earlier run left.
    pub fn retry(
        &mut self,
        session: &mut ExecSession<'_>,
        tree: &CheckoutTree<'_>,
        built: &CheckoutSnapshot,
        wanted: impl Fn(&str) -> bool,
    ) -> io::Result<()> {
        loop {
            let mut names = self.open_failures();
            names.retain(|name| wanted(name));
            if names.is_empty() || !session.may_go_on() {
                return Ok(());
            }
            let is_narrowed = self.may_narrow(&names);
            let tools = if is_narrowed { &self.tools[..] } else { &[] };
            let may_be_partial = self.scope != RetryScope::AsAtFirst;
            let subset =
                may_be_partial.then_some(RunSubset::Retry(RetryRequest { names: &names, tools }));
            built.delete_new()?;
            let round = self.retries.len() as u32 + 2;
            let mut runs = Vec::new();
            for step in session.run(tree, self.side, round, subset)? {
                runs.push(session.read(&step, judge::read_test_step)?);
            }
            // A script was stopped, for which a filter may be to blame.
            let Some(runs) = runs.into_iter().collect() else {
                if !is_narrowed {
                    return Ok(());
                }
                self.add_void("it was stopped", RetryScope::Named);
                continue;
            };
            let retry = testdiff::combine_retry(runs);
            if may_be_partial && self.has_a_lone_pass(&retry) {
                session.void_last_retry();
                self.add_void("a test passed alone", RetryScope::AsAtFirst);
                continue;
            }
            self.add(retry, names, is_narrowed);
        }
    }

    /// A change can break a test only where others have run before it in its process. So a pass
    /// without them shows nothing, unless the test is known to flake.
    fn has_a_lone_pass(&self, retry: &TestRun) -> bool {
        let executed = |run: &TestRun| run.summary().executed();
        if !self.shares_a_process() || executed(retry) >= executed(&self.first) {
            return false;
        }
        let has_passed = |name: &str| {
            retry.result_as_retry(name, self.first.executions(name)) == Some(RetryResult::Passed)
        };
        self.first.failing().filter(|name| !self.flakes.contains_key(*name)).any(has_passed)
    }

    fn shares_a_process(&self) -> bool {
        self.tools.iter().any(ScriptTools::shares_a_process)
    }

    /// A retry that counts for no test.
    fn add_void(&mut self, cause: &str, next: RetryScope) {
        self.scope = next;
        self.retries.push(TestRun::unreadable(String::new(), cause.into()));
    }

    /// A narrowed retry that misses a test is not counted against it.
    fn add(&mut self, retry: TestRun, asked: Vec<String>, was_narrowed: bool) {
        for name in asked {
            if retry.result_as_retry(&name, self.first.executions(&name)).is_some() {
                continue;
            }
            if was_narrowed {
                self.scope = RetryScope::Named;
            } else {
                *self.wasted.entry(name).or_default() += 1;
            }
        }
        self.retries.push(retry);
    }

    fn may_narrow(&self, names: &[String]) -> bool {
        if self.scope != RetryScope::Filtered || !self.tools.iter().any(ScriptTools::has_a_filter) {
            return false;
        }
        // A test may fail only for lack of those that ran before it in its process. So no known
        // flake is called broken without one more whole run.
        let is_last_of_a_flake =
            |name: &String| self.flakes.contains_key(name) && self.retries_left(name) == 1;
        // A session's teardown is reported as an error of its last test, which then passes alone.
        let needs_the_others =
            |name: &String| is_last_of_a_flake(name) || self.first.has_error(name);
        !(self.shares_a_process() && names.iter().any(needs_the_others))
    }

    fn retries_left(&self, name: &str) -> u32 {
        if self.has_passed_since(name) {
            return 0;
        }
        let by_rate = self.flakes.get(name).map_or(0, |rate| rate.retries());
        let spent = self.results(name).count() as u32 + self.wasted.get(name).unwrap_or(&0);
        by_rate.max(self.allowed).saturating_sub(spent)
    }

    fn results(&self, name: &str) -> impl Iterator<Item = RetryResult> {
        let executions = self.first.executions(name);
        self.retries.iter().filter_map(move |retry| retry.result_as_retry(name, executions))
    }
}
