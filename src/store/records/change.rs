//! What is kept of a change, and the commands that it was given.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::bisect::ProbeOutcomeRecord;
use super::{check_run::CheckButtonRecord, gate::GateDecisionRecord};
use crate::{
    bisect::ProbeOutcome,
    change::{
        BranchResult, BranchResults, BranchState, CheckOverride, CheckRequest, GateResult,
        OverrideScope, PolicyEdit, PostedComment, Revision, SavedChange,
    },
    check_run::CheckButton,
    commands::{ButtonPress, CommandInput, CommandRequest},
    gate::GateDecision,
    job::MergePreview,
    model::{Branch, CheckId, CommentId, Digest, Login, Sha},
    policy::{Diagnostic, DiagnosticSeverity, InputValues, MatrixCell},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "SavedChange", default = "SavedChange::default")]
pub struct SavedChangeRecord {
    #[serde_as(as = "Option<RevisionRecord>")]
    revision: Option<Revision>,
    #[serde(rename = "unreadable_since")]
    policy_unreadable_since: Option<Timestamp>,
    #[serde(rename = "vanished")]
    has_vanished: bool,
    base_held: Option<(Sha, Sha)>,
    is_edit_accepted: bool,
    #[serde_as(as = "PostedCommentRecord")]
    comment: PostedComment,
    comments_read: Option<(Timestamp, Option<u64>)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<ProbeOutcomeRecord>")]
    probe_outcome: Option<ProbeOutcome>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PostedComment", default = "PostedComment::default")]
pub struct PostedCommentRecord {
    id: Option<CommentId>,
    body: Option<Digest>,
    sent_at: Option<Timestamp>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Revision")]
pub struct RevisionRecord {
    number: u32,
    head: Sha,
    target: Branch,
    base_ref: Branch,
    since: Timestamp,
    #[serde_as(as = "Option<GateResultRecord>")]
    #[serde(rename = "gated")]
    gate: Option<GateResult>,
    #[serde_as(as = "MergePreviewRecord")]
    preview: MergePreview,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    preview_dropped_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_backlog: bool,
    idle: bool,
    last_asked: Option<Timestamp>,
    approved_by: Option<Login>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    is_writers_fork: Option<bool>,
    cancelled_by: Option<Login>,
    #[serde_as(as = "Vec<CheckRequestRecord>")]
    requests: Vec<CheckRequest>,
    #[serde_as(as = "Vec<CheckOverrideRecord>")]
    overrides: Vec<CheckOverride>,
    follows: Option<Sha>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "GateResult")]
pub struct GateResultRecord {
    policy: Digest,
    #[serde_as(as = "Option<GateDecisionRecord>")]
    decision: Option<GateDecision>,
    #[serde_as(as = "Option<PolicyEditRecord>")]
    policy_edit: Option<PolicyEdit>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    absent_labels: BTreeSet<String>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "PolicyEdit", rename_all = "snake_case")]
pub enum PolicyEditRecord {
    Valid {
        #[serde_as(as = "Vec<DiagnosticRecord>")]
        warnings: Vec<Diagnostic>,
    },
    Invalid {
        #[serde_as(as = "Vec<DiagnosticRecord>")]
        errors: Vec<Diagnostic>,
    },
    Removed,
    BreaksWorkflow {
        path: String,
        cause: String,
    },
    Unread {
        cause: String,
    },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Diagnostic")]
pub struct DiagnosticRecord {
    #[serde_as(as = "DiagnosticSeverityRecord")]
    severity: DiagnosticSeverity,
    line: u32,
    column: u32,
    message: String,
    hint: Option<String>,
    source_line: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DiagnosticSeverity", rename_all = "snake_case")]
pub enum DiagnosticSeverityRecord {
    Error,
    Warning,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MergePreview", rename_all = "snake_case")]
pub enum MergePreviewRecord {
    Unsettled,
    Unused,
    Used { merge: Sha, parent: Sha },
    OnRunner { target: Sha },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckRequest")]
pub struct CheckRequestRecord {
    check: CheckId,
    inputs: InputValues,
    own_policy: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cell: Option<MatrixCell>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckOverride")]
pub struct CheckOverrideRecord {
    #[serde_as(as = "OverrideScopeRecord")]
    #[serde(rename = "covers")]
    scope: OverrideScope,
    by: Login,
    reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OverrideScope", rename_all = "snake_case")]
pub enum OverrideScopeRecord {
    Rollup,
    Cell { check: CheckId, cell: MatrixCell },
    Regression { check: CheckId, cell: MatrixCell },
    Removal { check: CheckId, cell: MatrixCell },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BranchResults")]
pub struct BranchResultsRecord {
    #[serde_as(as = "BTreeMap<_, BranchResultRecord>")]
    cells: BTreeMap<String, BranchResult>,
    open_flags: BTreeSet<String>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BranchResult")]
pub struct BranchResultRecord {
    #[serde_as(as = "BranchStateRecord")]
    state: BranchState,
    red_since: Option<Sha>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BranchState", rename_all = "snake_case")]
pub enum BranchStateRecord {
    Green,
    Pending,
    Red,
    Unconcluded,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CommandRequest")]
pub struct CommandRequestRecord {
    by: Login,
    at: Timestamp,
    #[serde_as(as = "CommandInputRecord")]
    #[serde(rename = "words")]
    input: CommandInput,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CommandInput", rename_all = "snake_case")]
pub enum CommandInputRecord {
    Comment(String),
    #[serde(rename = "press")]
    Button {
        head: Sha,
        #[serde_as(as = "ButtonPressRecord")]
        press: ButtonPress,
    },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ButtonPress")]
pub struct ButtonPressRecord {
    #[serde_as(as = "CheckButtonRecord")]
    button: CheckButton,
    check: Option<String>,
}

records! {
    SavedChangeRecord => SavedChange,
    PostedCommentRecord => PostedComment,
    RevisionRecord => Revision,
    GateResultRecord => GateResult,
    PolicyEditRecord => PolicyEdit,
    DiagnosticRecord => Diagnostic,
    DiagnosticSeverityRecord => DiagnosticSeverity,
    MergePreviewRecord => MergePreview,
    CheckRequestRecord => CheckRequest,
    CheckOverrideRecord => CheckOverride,
    OverrideScopeRecord => OverrideScope,
    BranchResultsRecord => BranchResults,
    BranchResultRecord => BranchResult,
    BranchStateRecord => BranchState,
    CommandRequestRecord => CommandRequest,
    CommandInputRecord => CommandInput,
    ButtonPressRecord => ButtonPress,
}
