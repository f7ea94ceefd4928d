//! The gate's decision.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use crate::{
    gate::{CheckScope, ExamplePath, GateDecision, PathFilterKey, ScopeEvidence},
    model::{Branch, CheckId, PatternTrap, PatternTrapKind, RunAllReason, Sha},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "GateDecision")]
pub struct GateDecisionRecord {
    against: Sha,
    base: Option<Sha>,
    head: Sha,
    changed_files: Option<usize>,
    #[serde_as(as = "Option<RunAllReasonRecord>")]
    doubt: Option<RunAllReason>,
    #[serde_as(as = "IndexMap<_, CheckScopeRecord>")]
    checks: IndexMap<CheckId, CheckScope>,
    flags: BTreeMap<String, bool>,
    touches_policy: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunAllReason", rename_all = "snake_case")]
pub enum RunAllReasonRecord {
    NewBranch,
    ForcePush,
    UnrelatedHistories,
    EmptyDiff,
    MovedOnTarget { path: String, changed_files: usize },
    TooLarge,
    Unreadable { cause: String },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckScope", rename_all = "snake_case")]
pub enum CheckScopeRecord {
    NoTrigger,
    OtherBranch { branch: Branch },
    OtherTarget { target: Branch },
    Always,
    Doubted,
    Trapped(#[serde_as(as = "PatternTrapRecord")] PatternTrap),
    Matched(#[serde_as(as = "ScopeEvidenceRecord")] ScopeEvidence),
    Unmatched(#[serde_as(as = "ScopeEvidenceRecord")] ScopeEvidence),
    QueueOnly,
    FlagsUnset(Vec<String>),
    FlagRefused(String),
    Unlabelled(Vec<String>),
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ScopeEvidence")]
pub struct ScopeEvidenceRecord {
    #[serde_as(as = "PathFilterKeyRecord")]
    key: PathFilterKey,
    patterns: Vec<String>,
    pattern_count: usize,
    files_in_scope: usize,
    #[serde_as(as = "Vec<ExamplePathRecord>")]
    examples: Vec<ExamplePath>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PathFilterKey", rename_all = "snake_case")]
pub enum PathFilterKeyRecord {
    Paths,
    PathsIgnore,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ExamplePath")]
pub struct ExamplePathRecord {
    path: String,
    pattern: Option<String>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "PatternTrap")]
pub struct PatternTrapRecord {
    pattern: String,
    #[serde_as(as = "PatternTrapKindRecord")]
    kind: PatternTrapKind,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PatternTrapKind", rename_all = "snake_case")]
pub enum PatternTrapKindRecord {
    PlusSigns,
    Braces,
    Rooted,
    FolderAlone,
    FullRef,
    CurlyQuotes,
    OnlyNegations,
}

records! {
    GateDecisionRecord => GateDecision,
    RunAllReasonRecord => RunAllReason,
    CheckScopeRecord => CheckScope,
    ScopeEvidenceRecord => ScopeEvidence,
    PathFilterKeyRecord => PathFilterKey,
    ExamplePathRecord => ExamplePath,
    PatternTrapRecord => PatternTrap,
    PatternTrapKindRecord => PatternTrapKind,
}
