//! The documents that commands print with `--json`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    AuditLevelJson, DiagnosticJson, LevelChangeJson, ScopeEvidenceJson, TrendCoverageJson,
    UnreadablePathJson, VerdictJson,
};
use crate::{
    audit::AuditLevel,
    gate::ScopeEvidence,
    history::{
        folder::UnreadablePath,
        trend::{LevelChange, TrendCoverage},
    },
    model::{CheckId, MachineName, RepoName, Sha, Verdict},
    policy::Diagnostic,
};

/// What any command prints when it cannot do its work.
#[derive(Serialize)]
pub struct ErrorDocument<'a> {
    pub error: &'a str,
    pub hint: Option<&'a str>,
}

#[derive(Serialize)]
pub struct GateDocument<'a> {
    pub base: Option<&'a Sha>,
    pub head: &'a Sha,
    pub changed_files: Option<usize>,
    pub doubt: Option<String>,
    pub checks: IndexMap<&'a CheckId, GateCheckEntry<'a>>,
    pub flags: &'a BTreeMap<String, bool>,
}

#[serde_as]
#[derive(Serialize)]
pub struct GateCheckEntry<'a> {
    pub run: bool,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<&ScopeEvidenceJson>")]
    pub evidence: Option<&'a ScopeEvidence>,
}

/// What `compare-benchmarks` prints in place of a comparison when it cannot read a file.
#[serde_as]
#[derive(Serialize)]
pub struct UnreadableBenchmarksDocument<'a> {
    /// An empty list, so that a script can loop over it as it does for a comparison.
    pub benchmarks: &'a [()],
    pub error: &'a str,
    #[serde_as(as = "VerdictJson")]
    pub verdict: Verdict,
}

#[serde_as]
#[derive(Serialize)]
pub struct TrendDocument<'a> {
    #[serde_as(as = "VerdictJson")]
    pub verdict: Verdict,
    pub headline: &'a str,
    pub changes: Vec<TrendChangeEntry<'a>>,
    #[serde_as(as = "TrendCoverageJson")]
    pub coverage: TrendCoverage,
    pub failed: &'a [String],
    #[serde_as(as = "&[UnreadablePathJson]")]
    pub broken: &'a [UnreadablePath],
}

#[serde_as]
#[derive(Serialize)]
pub struct TrendChangeEntry<'a> {
    pub label: &'a str,
    #[serde(flatten)]
    #[serde_as(as = "&LevelChangeJson")]
    pub change: &'a LevelChange,
    pub machine: &'a MachineName,
    /// Whether the newest point confirms the change, or is the first to show it.
    pub new: bool,
}

#[serde_as]
#[derive(Serialize)]
pub struct HistoryImportDocument<'a> {
    pub added: usize,
    pub known: usize,
    #[serde_as(as = "&[UnreadablePathJson]")]
    pub broken: &'a [UnreadablePath],
}

#[derive(Serialize)]
pub struct HistoryExportDocument {
    pub added: usize,
}

#[derive(Default, Serialize)]
pub struct ValidateDocument {
    pub valid: bool,
    pub checks: Vec<CheckId>,
    /// The policy, then the workflows that it dispatches.
    pub files: Vec<ValidatedFileEntry>,
    pub missing_workflows: Vec<String>,
}

#[serde_as]
#[derive(Serialize)]
pub struct ValidatedFileEntry {
    pub path: String,
    #[serde_as(as = "Vec<DiagnosticJson>")]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct BackupDocument {
    pub file: String,
    pub bytes: u64,
}

#[derive(Serialize)]
pub struct InitDocument {
    pub root: String,
    pub written: Vec<String>,
    pub kept: Vec<String>,
}

#[serde_as]
#[derive(Serialize)]
pub struct DoctorDocument<'a> {
    #[serde_as(as = "VerdictJson")]
    pub verdict: Verdict,
    pub app: Option<&'a str>,
    pub repositories: &'a [RepoName],
    pub findings: Vec<DoctorFindingEntry>,
}

#[serde_as]
#[derive(Serialize)]
pub struct DoctorFindingEntry {
    #[serde_as(as = "AuditLevelJson")]
    pub level: AuditLevel,
    pub code: &'static str,
    pub place: String,
    pub message: String,
    pub fix: String,
}

#[derive(Serialize)]
pub struct CompletionsDocument<'a> {
    pub script: &'a str,
}
