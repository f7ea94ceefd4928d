//! The test tools and their report formats, with what is special about each.

use serde::{Deserialize, Serialize};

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
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Lit => Some("lit"),
            Self::CTest => Some("CTest"),
            Self::GoogleTest => Some("GoogleTest"),
            Self::Pytest => Some("pytest"),
            Self::Nextest => Some("nextest"),
            Self::Other => None,
        }
    }

    /// The flag that asks the tool for a report in which an early stop shows.
    pub fn flag_for_proof_of_finish(self) -> Option<&'static str> {
        (self == Self::Lit).then_some("--xunit-xml-output")
    }

    /// Whether this is how the tool, or a wrapper around it, ends when tests fail.
    pub(crate) fn fails_with(self, exit: i32) -> bool {
        match self {
            // A dashboard script gives 255, which Windows shows as -1.
            Self::CTest => matches!(exit, 1 | 8 | 255 | -1),
            Self::Nextest => matches!(exit, 1 | 100),
            // From 124 up, shells and `timeout` report their own trouble and signals.
            Self::Other => (1..124).contains(&exit),
            Self::Lit | Self::GoogleTest | Self::Pytest => exit == 1,
        }
    }
}

/// Of two formats of one tool, the earlier variant says more.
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

    /// Whether the format shows time-outs and crashes as plain failures.
    pub fn hides_kind_of_failure(self) -> bool {
        matches!(self, Self::JUnit(TestTool::Lit | TestTool::CTest))
    }
}
