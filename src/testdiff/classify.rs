//! Sets the tests of two runs side by side, and says what became of each.

use std::{borrow::Cow, cmp::Ordering};

use super::{
    case::{self, Case, Code},
    diff::{Change, Entry, Status},
    formats::lit_names,
    run::{BlindSpot, TestRun},
};

/// Only so many failures keep their output, which is more than any report has room for.
const MAX_OUTPUTS: usize = 100;

/// A retry is asked for by name, which means nothing for a name that so many tests share.
const MAX_RETRIED_NAMESAKES: u32 = 100;

#[derive(Default)]
pub struct Findings {
    pub tests: Vec<Change>,
    pub unclassified: Vec<Entry>,
    pub no_longer_failing: Vec<String>,
    pub removed: Vec<String>,
    pub changed_kind: Vec<String>,
    /// How many tests ran on the base and are absent from the head.
    pub missing: usize,
    /// How many tests ran on the base and were never started on the head.
    pub unstarted: usize,
    outputs: usize,
}

/// For a head without a base. A failure is flaky if it passes in one of `retries`.
pub fn alone(head: &TestRun, retries: &[TestRun]) -> Findings {
    let mut findings = Findings::default();
    for case in &head.cases {
        if case.code == Code::FlakyPass || (case.code.is_failure() && recovers(case, retries)) {
            findings.add(Status::Flaky, case, None, Some(case.code));
        } else if case.code.is_failure() {
            let entry = findings.entry(case, None, Some(case.code), true);
            findings.unclassified.push(entry);
        }
    }
    findings
}

/// For a complete base. Of an incomplete head, only the failures are believed.
pub fn against(base: &TestRun, head: &TestRun, retries: &[TestRun]) -> Findings {
    let sides = Sides { base, head, retries };
    let (base_cases, head_cases) = (respelled(base, head), respelled(head, base));
    let mut findings = Findings::default();
    for pair in pairs(&base_cases, &head_cases) {
        match pair {
            (before, Some(now)) if now.code.is_failure() => {
                sides.failing(before, now, &mut findings)
            }
            _ if !head.is_complete() => {}
            (before, Some(now)) => sides.not_failing(before, now, &mut findings),
            (Some(before), None) => sides.absent(before, &mut findings),
            (None, None) => {}
        }
    }
    findings
}

struct Sides<'a> {
    base: &'a TestRun,
    head: &'a TestRun,
    retries: &'a [TestRun],
}

impl Sides<'_> {
    fn failing(&self, before: Option<&Case>, now: &Case, findings: &mut Findings) {
        let before = before.map(|case| case.code);
        let status = match before {
            Some(code) if code.is_failure() => Status::Preexisting,
            Some(_) if recovers(now, self.retries) => Status::Flaky,
            Some(_) => Status::Regressed,
            None if self.base.summary.unnamed > 0 => Status::Regressed,
            None => Status::AddedFailing,
        };
        let blind = |run: &TestRun| run.summary.blind_spots.contains(&BlindSpot::KindOfFailure);
        let kinds_differ = before != Some(now.code) && !blind(self.base) && !blind(self.head);
        if status == Status::Preexisting && kinds_differ {
            findings.changed_kind.push(now.name.to_string());
        }
        findings.add(status, now, before, Some(now.code));
    }

    fn not_failing(&self, before: Option<&Case>, now: &Case, findings: &mut Findings) {
        let before = before.map(|case| case.code);
        let (failed, passed) =
            (before.is_some_and(Code::is_failure), before.is_some_and(Code::is_pass));
        if now.code == Code::Unstarted && before.is_some_and(Code::was_executed) {
            findings.unstarted += 1;
        }
        let status = match now.code {
            Code::FlakyPass => Status::Flaky,
            Code::Pass if failed => Status::Fixed,
            Code::Pass => return,
            _ if failed => Status::SilencedFailing,
            _ if passed => Status::NoLongerChecked,
            _ => return,
        };
        findings.add(status, now, before, Some(now.code));
    }

    fn absent(&self, before: &Case, findings: &mut Findings) {
        findings.missing += usize::from(before.code.was_executed());
        match (before.code.is_failure(), self.head.summary.unnamed > 0) {
            (true, true) => findings.no_longer_failing.push(before.name.to_string()),
            (true, false) => findings.add(Status::RemovedFailing, before, Some(before.code), None),
            (false, false) if before.code > Code::Skipped => {
                findings.removed.push(before.name.to_string());
            }
            // lit's JSON leaves out what is skipped or excluded, so that may well be there still.
            (false, _) => {}
        }
    }
}

impl Findings {
    fn add(&mut self, status: Status, case: &Case, base: Option<Code>, head: Option<Code>) {
        let shows_output = status.is_new_failure();
        let test = self.entry(case, base, head, shows_output);
        self.tests.push(Change { test, status });
    }

    fn entry(&mut self, case: &Case, base: Option<Code>, head: Option<Code>, shown: bool) -> Entry {
        let output = case.output.as_deref().filter(|_| shown && self.outputs < MAX_OUTPUTS);
        self.outputs += usize::from(output.is_some());
        let (name, output) = (case.name.to_string(), output.map(String::from));
        Entry { name, base, head, output, source: None, known_flakes: None }
    }
}

/// Whether a complete retry ran the test, and all its namesakes, without a failure.
fn recovers(failure: &Case, retries: &[TestRun]) -> bool {
    retries.iter().filter(|retry| retry.is_complete()).any(|retry| {
        let start = retry.cases.partition_point(|case| case.name < failure.name);
        let mut namesakes = retry.cases[start..].iter().take_while(|it| it.name == failure.name);
        failure.nth < MAX_RETRIED_NAMESAKES
            && case::find(&retry.cases, failure.key()).is_some()
            && namesakes.all(|case| case.code.was_executed() && !case.code.is_failure())
    })
}

/// The run's cases, with the names that lit's JUnit changed spelt as the other side spells them.
fn respelled<'a>(run: &'a TestRun, other: &TestRun) -> Cow<'a, [Case]> {
    if !run.summary.approximate_names {
        return Cow::Borrowed(&run.cases);
    }
    let mut spellings = lit_names::spellings(&other.cases);
    spellings.retain(|_, exact| case::find(&run.cases, (exact, 0)).is_none());
    let mut cases = run.cases.clone();
    lit_names::restore(&mut cases, &spellings);
    Cow::Owned(cases)
}

/// Walks two sorted lists in step.
fn pairs<'a>(
    mut base: &'a [Case],
    mut head: &'a [Case],
) -> impl Iterator<Item = (Option<&'a Case>, Option<&'a Case>)> {
    std::iter::from_fn(move || {
        let order = match (base.first(), head.first()) {
            (None, None) => return None,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(before), Some(now)) => before.key().cmp(&now.key()),
        };
        let before = order.is_le().then(|| base.split_off_first()).flatten();
        Some((before, order.is_ge().then(|| head.split_off_first()).flatten()))
    })
}
