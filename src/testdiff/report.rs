//! What one file, or one lit run in a log, says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    case::{Case, Code},
    run::Gap,
};

/// The program that ran the tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Lit,
    CTest,
    GoogleTest,
    Pytest,
    Nextest,
    /// Any other writer of JUnit XML.
    Other,
}

impl Tool {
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    LitJson,
    LitLog,
    CTestXml,
    GoogleTestJson,
    JUnit(Tool),
}

impl Format {
    pub fn tool(self) -> Tool {
        match self {
            Self::LitJson | Self::LitLog => Tool::Lit,
            Self::CTestXml => Tool::CTest,
            Self::GoogleTestJson => Tool::GoogleTest,
            Self::JUnit(tool) => tool,
        }
    }
}

pub type Totals = BTreeMap<Code, usize>;

#[derive(Debug)]
pub struct Report {
    pub format: Format,
    /// Sorted, and each test once.
    pub cases: Vec<Case>,
    /// A lit log's closing totals, which also count the tests that it does not name.
    pub totals: Totals,
    /// The shard that a lit log says it ran.
    pub shard: Option<String>,
    pub gap: Option<Gap>,
}

impl Report {
    pub fn new(format: Format, cases: Vec<Case>) -> Self {
        Self { format, cases, totals: Totals::new(), shard: None, gap: None }
    }
}

pub fn tally(cases: &[Case]) -> Totals {
    let mut totals = Totals::new();
    for case in cases {
        *totals.entry(case.code).or_default() += 1;
    }
    totals
}

pub fn sum(totals: &Totals, wanted: impl Fn(Code) -> bool) -> usize {
    let counts = totals.iter().filter(|(code, _)| wanted(**code));
    counts.fold(0, |sum, (_, count)| count.saturating_add(sum))
}
