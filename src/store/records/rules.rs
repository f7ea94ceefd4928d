//! How a check is run and judged.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use crate::model::{
    BaseTree, BaselineMode, BenchAllowance, BenchRules, CheckKind, CheckScripts, Container,
    Patterns, Quantity, Ratio, ReportLocation, RunScripts, RunsOn, Shell, SubmoduleMode,
    TestAllowance, TestConcern, TestRules,
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckKind", tag = "kind", rename_all = "snake_case")]
pub enum CheckKindRecord {
    Plain,
    Tests {
        #[serde_as(as = "ReportLocationRecord")]
        reports: ReportLocation,
        #[serde_as(as = "TestRulesRecord")]
        rules: TestRules,
    },
    Benchmark {
        #[serde_as(as = "ReportLocationRecord")]
        reports: ReportLocation,
        #[serde_as(as = "BenchRulesRecord")]
        rules: BenchRules,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ReportLocation", rename_all = "snake_case")]
pub enum ReportLocationRecord {
    Written(Patterns),
    Uploaded { base: Patterns, head: Patterns },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestRules", default = "TestRules::default")]
pub struct TestRulesRecord {
    #[serde_as(as = "BaselineModeRecord")]
    baseline: BaselineMode,
    retries: u32,
    #[serde_as(as = "BTreeSet<TestConcernRecord>")]
    fail_on: BTreeSet<TestConcern>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    #[serde_as(as = "BTreeSet<TestAllowanceRecord>")]
    allow: BTreeSet<TestAllowance>,
    #[serde(skip_serializing_if = "BaseTree::is_clean")]
    #[serde_as(as = "BaseTreeRecord")]
    base_tree: BaseTree,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BaselineMode", rename_all = "kebab-case")]
pub enum BaselineModeRecord {
    OnFailure,
    Always,
    Never,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BaseTree", rename_all = "kebab-case")]
pub enum BaseTreeRecord {
    Clean,
    Shared,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestConcern", rename_all = "snake_case")]
pub enum TestConcernRecord {
    SilencedFailing,
    RemovedFailing,
    NoLongerChecked,
    Removed,
    ChangedKind,
    Flaky,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestAllowance", rename_all = "snake_case")]
pub enum TestAllowanceRecord {
    RemovedReports,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BenchRules", default = "BenchRules::default")]
pub struct BenchRulesRecord {
    threshold: Ratio,
    #[serde_as(as = "Option<QuantityRecord>")]
    min_delta: Option<Quantity>,
    include: Patterns,
    higher_is_better: Patterns,
    lower_is_better: Patterns,
    max_rounds: u32,
    trust_single_run: bool,
    series: String,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    #[serde_as(as = "BTreeSet<BenchAllowanceRecord>")]
    allow: BTreeSet<BenchAllowance>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BenchAllowance", rename_all = "snake_case")]
pub enum BenchAllowanceRecord {
    Removed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Quantity")]
pub struct QuantityRecord {
    value: f64,
    unit: String,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckScripts")]
pub struct CheckScriptsRecord {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    build: Option<String>,
    #[serde_as(as = "RunScriptsRecord")]
    run: RunScripts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<ShellRecord>")]
    shell: Option<Shell>,
    #[serde(default)]
    #[serde_as(as = "SubmoduleModeRecord")]
    submodules: SubmoduleMode,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    lfs: bool,
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    outputs: Patterns,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shards: Option<u32>,
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    checkout: Patterns,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_reusable: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunScripts", untagged)]
pub enum RunScriptsRecord {
    One(String),
    Several(Vec<String>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Shell", rename_all = "snake_case")]
pub enum ShellRecord {
    Bash,
    Sh,
    Pwsh,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SubmoduleMode", rename_all = "snake_case")]
pub enum SubmoduleModeRecord {
    None,
    TopLevel,
    Recursive,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Container")]
pub struct ContainerRecord {
    image: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    options: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunsOn")]
pub struct RunsOnRecord {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
}

records! {
    CheckKindRecord => CheckKind,
    ReportLocationRecord => ReportLocation,
    TestRulesRecord => TestRules,
    BaselineModeRecord => BaselineMode,
    BaseTreeRecord => BaseTree,
    TestConcernRecord => TestConcern,
    TestAllowanceRecord => TestAllowance,
    BenchRulesRecord => BenchRules,
    BenchAllowanceRecord => BenchAllowance,
    QuantityRecord => Quantity,
    CheckScriptsRecord => CheckScripts,
    RunScriptsRecord => RunScripts,
    ShellRecord => Shell,
    SubmoduleModeRecord => SubmoduleMode,
    ContainerRecord => Container,
    RunsOnRecord => RunsOn,
}
