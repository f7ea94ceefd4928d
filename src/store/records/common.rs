//! Small values that several records hold.

use serde::{Deserialize, Serialize};

use crate::{
    accounting::IgnoredFiles,
    model::{Side, Verdict},
};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Verdict", rename_all = "snake_case")]
pub enum VerdictRecord {
    Skipped,
    Pass,
    Unknown,
    Fail,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Side", rename_all = "snake_case")]
pub enum SideRecord {
    Base,
    Head,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "IgnoredFiles", default = "IgnoredFiles::default")]
pub struct IgnoredFilesRecord {
    #[serde(rename = "ignored_files")]
    names: Vec<String>,
    #[serde(rename = "ignored_count")]
    count: usize,
}

records! {
    VerdictRecord => Verdict,
    SideRecord => Side,
    IgnoredFilesRecord => IgnoredFiles,
}
