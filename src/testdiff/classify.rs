//! Sets the tests of two runs side by side, and says what became of each.

use std::{borrow::Cow, collections::BTreeMap};

use super::{
    case::{TestCase, TestCode},
    diff::{MAX_OUTPUTS, TestChange, TestChangeStatus, TestDoubt, TestEntry},
    excuse,
    excuse::FailureRuling,
    formats::lit,
    pairing::{TestPair, TestPairing},
    retries::RetryEvidence,
    run::TestRun,
};

#[derive(Default)]
pub struct ClassifiedTests {
    pub tests: Vec<TestChange>,
    pub unclassified: Vec<TestEntry>,
    /// Why the first failure that has a counterpart on the base is unclassified all the same.
    pub undecided: Option<TestDoubt>,
    pub no_longer_failing: Vec<String>,
    pub removed: Vec<String>,
    pub changed_kind: Vec<String>,
    /// How many tests ran on the base and are absent from the head.
    pub missing: usize,
    /// How many tests the head never started.
    pub unstarted: usize,
    /// A file of the base of which the head has neither the name nor any test.
    pub lost_file: Option<String>,
    outputs: usize,
}

/// Classifies a head without a base. A failure is flaky if it passes in one of `retries`.
pub fn alone(head: &TestRun, retries: RetryEvidence<'_>) -> ClassifiedTests {
    let mut tests = ClassifiedTests::default();
    TestPairing::new(&[], &head.origins).for_each(&[], &head.cases, |pair| {
        let Some(case) = pair.head else { return };
        let recovers = || retries.passes_on_the_head(&case.name, pair.head_executions);
        if case.code == TestCode::FlakyPass || (case.code.is_failure() && recovers()) {
            tests.add(TestChangeStatus::Flaky, case, &pair, head);
        } else if case.code.is_failure() {
            tests.add_unclassified(case, &pair, head);
        }
    });
    tests
}

/// Classifies a head against a complete base. Of an incomplete head, only the failures are believed.
pub fn against(base: &TestRun, head: &TestRun, retries: RetryEvidence<'_>) -> ClassifiedTests {
    let runs = ComparedRuns { base, head, retries };
    let base_cases = respelled(base, head);
    let head_cases = respelled(head, base);
    let pairing = TestPairing::new(&base.origins, &head.origins);
    let mut tests = ClassifiedTests::default();
    let mut presence = vec![Presence::NothingExecuted; base.origins.len()];
    pairing.for_each(&base_cases, &head_cases, |pair| {
        if let Some(before) = pair.base.filter(|before| before.code.was_executed()) {
            let seen = if pair.head.is_some() { Presence::SomeKept } else { Presence::AllMissing };
            let known = &mut presence[before.origin as usize];
            *known = seen.max(*known);
        }
        match (pair.base, pair.head) {
            (_, Some(now)) if now.code.is_failure() => runs.failing(now, &pair, &mut tests),
            _ if !head.is_complete() => {}
            (_, Some(now)) => runs.not_failing(now, &pair, &mut tests),
            (Some(before), None) => runs.absent(before, &pair, &mut tests),
            (None, None) => {}
        }
    });
    // A terse log names too few of its tests to show that they are gone.
    if head.summary.unnamed == 0 {
        tests.lost_file = lost_file(base, &presence, &pairing);
    }
    tests
}

/// What the head has of the tests that the base executed in one file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Presence {
    NothingExecuted,
    AllMissing,
    SomeKept,
}

fn lost_file(base: &TestRun, by_origin: &[Presence], pairing: &TestPairing) -> Option<String> {
    let mut by_file = BTreeMap::new();
    for (index, (origin, &presence)) in base.origins.iter().zip(by_origin).enumerate() {
        let (known, _) = by_file.entry(origin.report_unit()).or_insert((presence, index));
        *known = presence.max(*known);
    }
    let is_lost = |&(presence, index): &(Presence, usize)| {
        presence == Presence::AllMissing && !pairing.head_has_file_of(index)
    };
    by_file.into_iter().find(|(_, found)| is_lost(found)).map(|(file, _)| file.into())
}

struct ComparedRuns<'a> {
    base: &'a TestRun,
    head: &'a TestRun,
    retries: RetryEvidence<'a>,
}

impl ComparedRuns<'_> {
    fn failing(&self, now: &TestCase, pair: &TestPair<'_>, tests: &mut ClassifiedTests) {
        let status = match excuse::rule_on(now, pair, self.base, self.retries) {
            FailureRuling::Classified(status) => status,
            FailureRuling::BaseFlaked => {
                let before = TestCase::new(now.name.clone(), TestCode::FlakyPass);
                let pair = TestPair { base: Some(&before), ..*pair };
                return tests.add(TestChangeStatus::Regressed, now, &pair, self.head);
            }
            FailureRuling::Undecided(doubt) => {
                tests.undecided.get_or_insert(doubt);
                return tests.add_unclassified(now, pair, self.head);
            }
        };
        let is_hidden =
            self.base.summary.hides_kind_of_failure() || self.head.summary.hides_kind_of_failure();
        let kinds_differ = pair.base.is_some_and(|before| before.code != now.code);
        if status == TestChangeStatus::Preexisting && kinds_differ && !is_hidden {
            tests.changed_kind.push(now.name.to_string());
        }
        tests.add(status, now, pair, self.head);
    }

    fn not_failing(&self, now: &TestCase, pair: &TestPair<'_>, tests: &mut ClassifiedTests) {
        let before = pair.base.map(|case| case.code);
        let failed = before.is_some_and(TestCode::is_failure);
        if now.code == TestCode::Unstarted {
            tests.unstarted += 1;
        }
        let status = match now.code {
            TestCode::FlakyPass => TestChangeStatus::Flaky,
            TestCode::Pass if failed => TestChangeStatus::Fixed,
            TestCode::Pass => return,
            _ if failed => TestChangeStatus::SilencedFailing,
            _ if before.is_some_and(TestCode::is_pass) => TestChangeStatus::NoLongerChecked,
            _ => return,
        };
        tests.add(status, now, pair, self.head);
    }

    fn absent(&self, before: &TestCase, pair: &TestPair<'_>, tests: &mut ClassifiedTests) {
        tests.missing += usize::from(before.code.was_executed());
        let is_head_terse = self.head.summary.unnamed > 0;
        // lit's JSON leaves out what is skipped or excluded, so such a test may well be there still.
        let would_be_listed = before.code > TestCode::Skipped;
        if before.code.is_failure() && is_head_terse {
            tests.no_longer_failing.push(before.name.to_string());
        } else if before.code.is_failure() {
            tests.add(TestChangeStatus::RemovedFailing, before, pair, self.base);
        } else if would_be_listed && !is_head_terse {
            tests.removed.push(before.name.to_string());
        }
    }
}

impl ClassifiedTests {
    fn add(
        &mut self,
        status: TestChangeStatus,
        case: &TestCase,
        pair: &TestPair<'_>,
        run: &TestRun,
    ) {
        let mut test = entry(case, pair, run);
        if status.is_new_failure() {
            test.output = self.output_of(case);
        }
        self.tests.push(TestChange { test, status });
    }

    fn add_unclassified(&mut self, case: &TestCase, pair: &TestPair<'_>, run: &TestRun) {
        let output = self.output_of(case);
        self.unclassified.push(TestEntry { output, ..entry(case, pair, run) });
    }

    fn output_of(&mut self, case: &TestCase) -> Option<String> {
        let output = case.output()?;
        self.outputs += 1;
        (self.outputs <= MAX_OUTPUTS).then(|| output.into())
    }
}

/// `case` is one of the pair, and `run` its side.
fn entry(case: &TestCase, pair: &TestPair<'_>, run: &TestRun) -> TestEntry {
    let place = pair.has_namesakes.then(|| run.origins[case.origin as usize].describe());
    TestEntry {
        name: case.name.to_string(),
        place: place.filter(|place| !place.is_empty()),
        base: pair.base.map(|case| case.code),
        head: pair.head.map(|case| case.code),
        more_failures: pair.base.is_some_and(|before| case.fails_more_than(before)),
        output: None,
        source: None,
        known_flakes: None,
    }
}

/// The run's cases, with the names that lit's JUnit changed spelt as the other side spells them.
fn respelled<'a>(run: &'a TestRun, other: &TestRun) -> Cow<'a, [TestCase]> {
    if !run.summary.approximate_names {
        return Cow::Borrowed(&run.cases);
    }
    let mut spellings = lit::names::spellings(&other.cases);
    spellings.retain(|_, exact| run.named(exact).is_empty());
    let mut cases = run.cases.clone();
    lit::names::restore(&mut cases, &spellings);
    Cow::Owned(cases)
}
