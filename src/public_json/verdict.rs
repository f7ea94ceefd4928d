//! A verdict.

use serde::Serialize;

use super::serialize_as::serialize_as;
use crate::model::Verdict;

#[derive(Serialize)]
#[serde(remote = "Verdict", rename_all = "snake_case")]
pub enum VerdictJson {
    Skipped,
    Pass,
    Unknown,
    Fail,
}

serialize_as! {
    Verdict => VerdictJson,
}
