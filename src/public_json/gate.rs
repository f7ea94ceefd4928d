//! Why the gate takes a check to be in or out of scope.

use serde::Serialize;
use serde_with::serde_as;

use super::serialize_as::serialize_as;
use crate::gate::{ExamplePath, PathFilterKey, ScopeEvidence};

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "ScopeEvidence")]
pub struct ScopeEvidenceJson {
    #[serde_as(as = "PathFilterKeyJson")]
    key: PathFilterKey,
    patterns: Vec<String>,
    pattern_count: usize,
    files_in_scope: usize,
    #[serde_as(as = "Vec<ExamplePathJson>")]
    examples: Vec<ExamplePath>,
}

#[derive(Serialize)]
#[serde(remote = "PathFilterKey", rename_all = "snake_case")]
pub enum PathFilterKeyJson {
    Paths,
    PathsIgnore,
}

#[derive(Serialize)]
#[serde(remote = "ExamplePath")]
pub struct ExamplePathJson {
    path: String,
    pattern: Option<String>,
}

serialize_as! {
    ScopeEvidence => ScopeEvidenceJson,
    PathFilterKey => PathFilterKeyJson,
    ExamplePath => ExamplePathJson,
}
