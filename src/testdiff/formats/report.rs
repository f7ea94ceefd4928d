//! What one file, or one lit run in a log, says.

use std::collections::{BTreeMap, BTreeSet};

use super::tool::TestReportFormat;
use crate::testdiff::{
    case::{TestCase, TestCode},
    origin::TestOrigin,
    run::IncompleteReason,
};

/// A suite is stated once and goes into the name of each test, so a small file could fill memory.
pub const MAX_REPEATED_BYTES: usize = 1 << 30;
pub const REPEATS_TOO_MUCH: &str =
    "its suites' names, repeated for each test, come to more than 1 GiB";

pub type TestTotals = BTreeMap<TestCode, usize>;

#[derive(Debug)]
pub struct TestReport {
    pub format: TestReportFormat,
    /// The report's name, which is empty for the script's own console.
    pub file: String,
    /// Sorted by name. A case's origin is an index into `suites`.
    pub cases: Vec<TestCase>,
    /// The suites, source files or folders, which tell tests of one name apart.
    pub suites: Vec<String>,
    /// A lit log's closing totals, which also count the tests that it does not name.
    pub totals: TestTotals,
    /// The shard that a lit log says it ran.
    pub shard: Option<String>,
    /// The run's number, from 1, in a log that has several lit runs.
    pub lit_run: Option<u32>,
    /// Failures that the file counts, and that none of its tests shows.
    pub unreported: BTreeSet<String>,
    pub is_of_go: bool,
    /// The file's words for a failure that ended its program with tests left.
    pub stop: Option<String>,
    pub incomplete: Option<IncompleteReason>,
}

impl TestReport {
    pub fn new(format: TestReportFormat, cases: Vec<TestCase>) -> Self {
        Self {
            format,
            file: String::new(),
            cases,
            suites: vec![String::new()],
            totals: TestTotals::new(),
            shard: None,
            lit_run: None,
            unreported: BTreeSet::new(),
            is_of_go: false,
            stop: None,
            incomplete: None,
        }
    }

    pub fn with_suites(mut self, suites: impl IntoIterator<Item = String>) -> Self {
        self.suites = suites.into_iter().collect();
        self
    }

    pub fn origins(&self) -> impl Iterator<Item = TestOrigin> {
        self.suites.iter().map(|suite| TestOrigin {
            file: self.file.clone(),
            suite: suite.clone(),
            lit_run: self.lit_run,
        })
    }
}

pub fn tally(cases: &[TestCase]) -> TestTotals {
    let mut totals = TestTotals::new();
    for case in cases {
        *totals.entry(case.code).or_default() += 1;
    }
    totals
}

pub fn sum(totals: &TestTotals, wanted: impl Fn(TestCode) -> bool) -> usize {
    let counts = totals.iter().filter(|(code, _)| wanted(**code));
    counts.fold(0, |sum, (_, count)| count.saturating_add(sum))
}

/// How many tests no filter or shard left out.
pub fn selected(totals: &TestTotals) -> usize {
    sum(totals, |code| code != TestCode::Excluded)
}
