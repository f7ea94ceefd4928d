//! How a check's results are judged. The policy states these rules, and a job carries them.

use std::collections::BTreeSet;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Patterns, Quantity, Ratio};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CheckKind {
    /// The exit status decides.
    Plain,
    Tests {
        reports: ReportLocation,
        rules: TestRules,
    },
    Benchmark {
        reports: ReportLocation,
        rules: BenchRules,
    },
}

impl CheckKind {
    pub fn reports(&self) -> Option<&ReportLocation> {
        match self {
            Self::Plain => None,
            Self::Tests { reports, .. } | Self::Benchmark { reports, .. } => Some(reports),
        }
    }
}

/// Where a check's reports are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportLocation {
    /// Files or folders that `run` writes, relative to the checkout.
    Written(Patterns),
    /// Files in the artifacts of a team's own workflow. `base` is empty if it runs only the head.
    Uploaded { base: Patterns, head: Patterns },
}

impl ReportLocation {
    pub fn of_head(&self) -> &Patterns {
        let (Self::Written(head) | Self::Uploaded { head, .. }) = self;
        head
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestRules {
    pub baseline: BaselineMode,
    /// How often the head's new failures are run again.
    pub retries: u32,
    /// What blocks besides new failures.
    pub fail_on: BTreeSet<TestConcern>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allow: BTreeSet<TestAllowance>,
    #[serde(skip_serializing_if = "BaseTree::is_clean")]
    pub base_tree: BaseTree,
}

impl TestRules {
    /// A silenced or deleted test shows only beside the base, however clean the head is.
    pub fn needs_base_without_failures(&self) -> bool {
        self.fail_on.iter().any(|concern| *concern != TestConcern::Flaky)
    }
}

/// What the base is built on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BaseTree {
    /// A tree that holds nothing that the head's scripts made.
    #[default]
    Clean,
    /// The head's tree, products and all. Only for builds that notice removed inputs.
    Shared,
}

impl BaseTree {
    pub fn is_clean(&self) -> bool {
        *self == Self::Clean
    }
}

/// What a test check passes only if the policy says so.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum TestAllowance {
    /// A head without failures lacks whole reports that the base had.
    #[value(alias = "removed-reports")]
    RemovedReports,
}

/// What a benchmark check passes only if the policy says so.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum BenchAllowance {
    /// The base measured a benchmark, and the head did not.
    Removed,
}

/// When the base's tests are run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Baseline", rename_all = "kebab-case")]
pub enum BaselineMode {
    #[default]
    OnFailure,
    Always,
    /// Every failure of the head blocks.
    Never,
}

/// A change to the tests that is always shown, and blocks only if the policy says so.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum TestConcern {
    #[value(alias = "silenced-failing")]
    SilencedFailing,
    #[value(alias = "removed-failing")]
    RemovedFailing,
    #[value(alias = "no-longer-checked")]
    NoLongerChecked,
    Removed,
    #[value(alias = "changed-kind")]
    ChangedKind,
    Flaky,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BenchRules {
    pub threshold: Ratio,
    /// A smaller absolute change is no change.
    pub min_delta: Option<Quantity>,
    /// The series that are judged; all of them if empty.
    pub include: Patterns,
    pub higher_is_better: Patterns,
    pub lower_is_better: Patterns,
    pub max_rounds: u32,
    /// Believe one run's own noise instead of asking for more rounds.
    pub trust_single_run: bool,
    /// A new value starts a new baseline in the history.
    pub series: String,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allow: BTreeSet<BenchAllowance>,
}

impl Default for BenchRules {
    fn default() -> Self {
        Self {
            threshold: Ratio(0.02),
            min_delta: None,
            include: Patterns::default(),
            higher_is_better: Patterns::default(),
            lower_is_better: Patterns::default(),
            max_rounds: 10,
            trust_single_run: false,
            series: String::new(),
            allow: BTreeSet::new(),
        }
    }
}
