//! The gate's evidence, diagnostics, and the overview's figures.

use proofgate::internals::{
    audit::AuditLevel,
    gate::{ExamplePath, PathFilterKey, ScopeEvidence},
    model::{EventName, RunnerId},
    overview::{JobSavings, RunnerQueue},
    policy::{Diagnostic, DiagnosticSeverity},
    public_json::{
        AuditLevelJson, DiagnosticJson, JobSavingsJson, RunnerQueueJson, ScopeEvidenceJson,
    },
};
use serde_with::Same;

use super::{assert_golden, lines, word};

#[test]
fn gate_evidence_diagnostics_and_job_figures_keep_their_names() {
    use EventName::*;

    let evidence = |key| ScopeEvidence {
        key,
        patterns: vec![word()],
        pattern_count: 1,
        files_in_scope: 2,
        examples: vec![ExamplePath { path: word(), pattern: Some(word()) }],
    };
    let diagnostic = |severity| Diagnostic {
        severity,
        line: 1,
        column: 2,
        message: word(),
        hint: Some(word()),
        source_line: word(),
    };
    let severities = [DiagnosticSeverity::Error, DiagnosticSeverity::Warning];
    let queue = RunnerQueue {
        runner: Some(RunnerId::new("x")),
        max_parallel: Some(1),
        running: 2,
        waiting: 3,
        starting: 1,
    };
    assert_golden(
        "others.jsonl",
        &[
            lines::<ScopeEvidenceJson, _>(
                [PathFilterKey::Paths, PathFilterKey::PathsIgnore].map(evidence),
            ),
            lines::<DiagnosticJson, _>(severities.map(diagnostic)),
            lines::<AuditLevelJson, _>([
                AuditLevel::Error,
                AuditLevel::Unknown,
                AuditLevel::Warning,
            ]),
            lines::<RunnerQueueJson, _>([queue]),
            lines::<JobSavingsJson, _>([JobSavings {
                spared: 1,
                started: 2,
                reused: 3,
                spared_seconds: 4,
                reused_seconds: 5,
            }]),
            lines::<Same, _>([PullRequest, MergeGroup, Push, Command, Schedule, Manual]),
        ],
    );
}
