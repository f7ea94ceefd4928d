//! What one file, or one lit run in a log, says.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    case::{TestCase, TestCode},
    origin::TestOrigin,
    run::IncompleteReason,
};

/// The program that ran the tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestTool {
    Lit,
    CTest,
    GoogleTest,
    Pytest,
    Nextest,
    /// Any other writer of JUnit XML.
    Other,
}

impl TestTool {
    /// Whether this is how the tool, or a wrapper around it, ends when tests fail.
    pub(super) fn fails_with(self, exit: i32) -> bool {
        exit == 1
            || match self {
                // A dashboard script gives 255, which Windows shows as -1.
                Self::CTest => matches!(exit, 8 | 255 | -1),
                Self::Nextest => exit == 100,
                // From 124 up, shells and `timeout` report their own trouble and signals.
                Self::Other => (1..124).contains(&exit),
                Self::Lit | Self::GoogleTest | Self::Pytest => false,
            }
    }
}

/// Of two formats of one tool, the earlier says more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TestReportFormat {
    LitJson,
    LitLog,
    CTestXml,
    GoogleTestJson,
    JUnit(TestTool),
}

impl TestReportFormat {
    pub fn tool(self) -> TestTool {
        match self {
            Self::LitJson | Self::LitLog => TestTool::Lit,
            Self::CTestXml => TestTool::CTest,
            Self::GoogleTestJson => TestTool::GoogleTest,
            Self::JUnit(tool) => tool,
        }
    }
}

pub type TestTotals = BTreeMap<TestCode, usize>;

#[derive(Debug)]
pub struct TestReport {
    pub format: TestReportFormat,
    /// Empty for the script's own console.
    pub file: String,
    /// Sorted. Each one's origin is an index into `suites`.
    pub cases: Vec<TestCase>,
    /// What tells namesakes in this file apart.
    pub suites: Vec<String>,
    /// A lit log's closing totals, which also count the tests that it does not name.
    pub totals: TestTotals,
    /// The shard that a lit log says it ran.
    pub shard: Option<String>,
    /// From 1, in a log that has several lit runs.
    pub lit_run: Option<u32>,
    /// Failures that the file counts, and that none of its tests shows.
    pub unreported: BTreeSet<String>,
    pub is_of_go: bool,
    /// What shows that a failure ended its program, with tests left.
    pub stop: Option<String>,
    pub gap: Option<IncompleteReason>,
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
            gap: None,
        }
    }

    pub fn with_suites(mut self, suites: impl IntoIterator<Item = String>) -> Self {
        self.suites = suites.into_iter().collect();
        self
    }

    pub fn origins(&self) -> impl Iterator<Item = TestOrigin> {
        let origin = |suite: &String| TestOrigin {
            file: self.file.clone(),
            suite: suite.clone(),
            lit_run: self.lit_run,
        };
        self.suites.iter().map(origin)
    }

    /// Whether two logs tell of runs that ended alike.
    pub fn is_same_lit_run_as(&self, other: &Self) -> bool {
        // A terse log of Debian's lit does not name an XPASS.
        let names_agree = || {
            let [own, others] = [self, other].map(|it| it.failing().collect::<BTreeSet<_>>());
            own.is_subset(&others) || others.is_subset(&own)
        };
        (self.format, &self.shard, &self.totals) == (other.format, &other.shard, &other.totals)
            && names_agree()
    }

    /// Leaves one result, a flaky pass, of each test's attempts.
    pub fn fold_attempts(&mut self) {
        self.cases.retain(|case| !(case.is_attempt && case.code.is_failure()));
        for case in self.cases.iter_mut().filter(|case| case.is_attempt) {
            case.code = TestCode::FlakyPass;
        }
    }

    fn failing(&self) -> impl Iterator<Item = &str> {
        self.cases.iter().filter(|case| case.code.is_failure()).map(|case| &*case.name)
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
