//! The check runs that a change wants.

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use crate::{
    check_run::{
        AnnotationLevel, CheckButton, CheckConclusion, CheckRunContent, CheckRunState,
        FileAnnotation,
    },
    model::Digest,
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckRunContent")]
pub struct CheckRunContentRecord {
    name: String,
    #[serde_as(as = "CheckRunStateRecord")]
    state: CheckRunState,
    title: String,
    summary: String,
    details_url: Option<String>,
    #[serde_as(as = "Vec<FileAnnotationRecord>")]
    annotations: Vec<FileAnnotation>,
    #[serde_as(as = "Vec<CheckButtonRecord>")]
    buttons: Vec<CheckButton>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    milestone: Option<Digest>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckRunState", rename_all = "snake_case")]
pub enum CheckRunStateRecord {
    Queued,
    Running,
    Completed(#[serde_as(as = "CheckConclusionRecord")] CheckConclusion),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckConclusion", rename_all = "snake_case")]
pub enum CheckConclusionRecord {
    Neutral,
    Skipped,
    Success,
    ActionRequired,
    Cancelled,
    TimedOut,
    Failure,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckButton", rename_all = "snake_case")]
pub enum CheckButtonRecord {
    Rerun,
    Approve,
    Accept,
    AcceptRemoval,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "FileAnnotation")]
pub struct FileAnnotationRecord {
    path: String,
    line: u32,
    #[serde_as(as = "AnnotationLevelRecord")]
    level: AnnotationLevel,
    title: String,
    message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AnnotationLevel", rename_all = "snake_case")]
pub enum AnnotationLevelRecord {
    Warning,
    Failure,
}

records! {
    CheckRunContentRecord => CheckRunContent,
    CheckRunStateRecord => CheckRunState,
    CheckConclusionRecord => CheckConclusion,
    CheckButtonRecord => CheckButton,
    FileAnnotationRecord => FileAnnotation,
    AnnotationLevelRecord => AnnotationLevel,
}
