//! A test job: the head, the base if it is needed, and retries of what is new.

use std::{collections::BTreeSet, io};

use super::{session::Session, tree::Tree};
use crate::{
    judge,
    model::{Baseline, Side, TestConcern, TestRules},
    protocol::StoredBaseline,
    testdiff::{self, TestRun},
};

/// More than a report has room to annotate.
const MAX_SOURCES: usize = 2_000;

/// The tree holds the head, built.
pub fn run(session: &mut Session<'_>, tree: &Tree<'_>, rules: &TestRules) -> io::Result<()> {
    let rules = judge::test_rules_for(session.job, rules);
    let Some(head) = run_tests(session, tree, Side::Head, 1, None)? else { return Ok(()) };
    let (job, machine) = (session.job, &session.site.machine);
    let stored = job.stored_baselines.iter().find(|stored| stored.machine == *machine);
    let wants_base = match rules.baseline {
        // A silenced or deleted test shows only beside the base, however clean the head is.
        Baseline::OnFailure => {
            head.has_failures() || rules.fail_on.iter().any(|it| *it != TestConcern::Flaky)
        }
        Baseline::Always => true,
        Baseline::Never => false,
    };
    // No base can make up for an incomplete head.
    let swaps = wants_base && head.is_complete() && stored.is_none() && job.base.is_some();
    let base = match swaps && session.prepare(tree, Side::Base)? {
        true => run_tests(session, tree, Side::Base, 1, None)?,
        false => None,
    };

    let evidence = Evidence { head: &head, base: base.as_ref(), stored, rules: &rules };
    let mut failures = evidence.new_failures(&[]);
    if head.has_failures() {
        let telling = failures.iter().map(String::as_str).chain(head.failing()).take(MAX_SOURCES);
        session.sources = testdiff::find_sources(telling, &tree.paths(&job.head));
    }

    if rules.retries == 0 || failures.is_empty() {
        // The steps that follow ours expect the checkout that they made.
        if swaps && tree.is_adopted() {
            session.check_out(tree, Side::Head)?;
        }
        return Ok(());
    }
    if swaps && !session.prepare(tree, Side::Head)? {
        return Ok(());
    }
    let mut retries = Vec::new();
    while retries.len() < rules.retries as usize && !failures.is_empty() {
        let round = retries.len() as u32 + 2;
        let Some(retry) = run_tests(session, tree, Side::Head, round, Some(&failures))? else {
            break;
        };
        retries.push(retry);
        failures = evidence.new_failures(&retries);
    }
    Ok(())
}

fn run_tests(
    session: &mut Session<'_>,
    tree: &Tree<'_>,
    side: Side,
    round: u32,
    retry: Option<&[String]>,
) -> io::Result<Option<TestRun>> {
    let step = session.run(tree, side, round, retry)?;
    session.read(&step, judge::read_test_step)
}

struct Evidence<'a> {
    head: &'a TestRun,
    base: Option<&'a TestRun>,
    stored: Option<&'a StoredBaseline>,
    rules: &'a TestRules,
}

impl Evidence<'_> {
    fn new_failures(&self, retries: &[TestRun]) -> Vec<String> {
        match self
            .stored
            .filter(|_| self.head.is_complete() && self.rules.baseline != Baseline::Never)
        {
            Some(stored) => {
                let excused = stored.failing.iter().map(String::as_str);
                let excused: BTreeSet<&str> =
                    excused.chain(retries.iter().flat_map(TestRun::passed)).collect();
                self.head
                    .failing()
                    .filter(|name| !excused.contains(name))
                    .map(String::from)
                    .collect()
            }
            None => {
                let diff = testdiff::compare(self.base, self.head, retries, self.rules);
                diff.new_failures().map(|test| test.name.clone()).collect()
            }
        }
    }
}
