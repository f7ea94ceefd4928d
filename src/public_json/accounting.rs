//! Reports that are absent, and files that were not read.

use serde::Serialize;

use super::serialize_as::serialize_as;
use crate::{
    accounting::{AbsentReport, IgnoredFiles},
    model::Side,
};

#[derive(Serialize)]
#[serde(remote = "AbsentReport", rename_all = "snake_case")]
pub enum AbsentReportJson {
    Named { side: Side, name: String },
    OnlyOnBase { pattern: String },
    Unexplained { pattern: String },
}

#[derive(Serialize)]
#[serde(remote = "IgnoredFiles")]
pub struct IgnoredFilesJson {
    #[serde(rename = "ignored_files")]
    names: Vec<String>,
    #[serde(rename = "ignored_count")]
    count: usize,
}

serialize_as! {
    AbsentReport => AbsentReportJson,
    IgnoredFiles => IgnoredFilesJson,
}
