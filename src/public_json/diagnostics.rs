//! What `validate` and `doctor` find.

use serde::Serialize;
use serde_with::serde_as;

use super::serialize_as::serialize_as;
use crate::{
    audit::AuditLevel,
    policy::{Diagnostic, DiagnosticSeverity},
};

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "Diagnostic")]
pub struct DiagnosticJson {
    #[serde_as(as = "DiagnosticSeverityJson")]
    severity: DiagnosticSeverity,
    line: u32,
    column: u32,
    message: String,
    hint: Option<String>,
    source_line: String,
}

#[derive(Serialize)]
#[serde(remote = "DiagnosticSeverity", rename_all = "snake_case")]
pub enum DiagnosticSeverityJson {
    Error,
    Warning,
}

#[derive(Serialize)]
#[serde(remote = "AuditLevel", rename_all = "snake_case")]
pub enum AuditLevelJson {
    Error,
    Unknown,
    Warning,
}

serialize_as! {
    Diagnostic => DiagnosticJson,
    DiagnosticSeverity => DiagnosticSeverityJson,
    AuditLevel => AuditLevelJson,
}
