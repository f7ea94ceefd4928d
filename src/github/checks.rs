//! Check runs.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{RepoApi, Result, escape};
use crate::{
    check_run::{AnnotationLevel, CheckConclusion, CheckRunContent, CheckRunState, FileAnnotation},
    model::{
        AppId, CheckRunId, Sha,
        text::{GITHUB_LIMIT, TITLE_LIMIT, clip},
    },
};

const CONCLUSIONS: [(CheckConclusion, &str); 7] = [
    (CheckConclusion::Neutral, "neutral"),
    (CheckConclusion::Skipped, "skipped"),
    (CheckConclusion::Success, "success"),
    (CheckConclusion::ActionRequired, "action_required"),
    (CheckConclusion::Cancelled, "cancelled"),
    (CheckConclusion::TimedOut, "timed_out"),
    (CheckConclusion::Failure, "failure"),
];

const MAX_MESSAGE_BYTES: usize = 8_000;

#[derive(Debug, Clone, Deserialize)]
pub struct CheckRun {
    pub id: CheckRunId,
    #[serde(default)]
    pub name: String,
    conclusion: Option<String>,
    pub external_id: Option<String>,
    status: Option<String>,
    output: Option<CheckOutput>,
}

#[derive(Debug, Clone, Deserialize)]
struct CheckOutput {
    annotations_count: Option<u64>,
}

impl CheckRun {
    pub fn is_completed(&self) -> bool {
        self.status.as_deref() == Some("completed")
    }

    pub fn state(&self) -> CheckRunState {
        if !self.is_completed() {
            return CheckRunState::Queued;
        }
        // GitHub's own `stale` is no pass either.
        let known = CONCLUSIONS.iter().find(|(_, name)| Some(*name) == self.conclusion.as_deref());
        CheckRunState::Completed(
            known.map_or(CheckConclusion::Failure, |(conclusion, _)| *conclusion),
        )
    }
    pub fn has_annotations(&self) -> bool {
        self.output.as_ref().is_some_and(|output| output.annotations_count > Some(0))
    }
}

impl RepoApi {
    pub async fn create_check(
        &self,
        commit: &Sha,
        external_id: &str,
        content: &CheckRunContent,
    ) -> Result<CheckRunId> {
        let mut body = check_body(content, &content.annotations);
        body["head_sha"] = json!(commit);
        body["external_id"] = json!(external_id);
        Ok(self.post(&self.path("/check-runs"), &body).await?.json::<CheckRun>()?.id)
    }

    /// `annotations` are added to those that the run has.
    pub async fn update_check(
        &self,
        id: CheckRunId,
        content: &CheckRunContent,
        annotations: &[FileAnnotation],
    ) -> Result<()> {
        let body = check_body(content, annotations);
        self.patch(&self.path(format!("/check-runs/{id}")), &body).await.map(drop)
    }

    pub async fn check(&self, id: CheckRunId) -> Result<CheckRun> {
        self.get_once(&self.path(format!("/check-runs/{id}"))).await
    }

    pub async fn checks_named(
        &self,
        commit: &Sha,
        name: &str,
        app: AppId,
    ) -> Result<Vec<CheckRun>> {
        self.list_checks(commit, &format!("check_name={}&app_id={app}", escape(name))).await
    }

    /// The App's check runs on the commit, including those that newer ones have replaced.
    pub async fn checks_of(&self, commit: &Sha, app: AppId) -> Result<Vec<CheckRun>> {
        self.list_checks(commit, &format!("app_id={app}")).await
    }

    async fn list_checks(&self, commit: &Sha, query: &str) -> Result<Vec<CheckRun>> {
        #[derive(Deserialize)]
        struct Listed {
            check_runs: Vec<CheckRun>,
        }
        let path =
            self.path(format!("/commits/{commit}/check-runs?{query}&filter=all&per_page=100"));
        self.all(&path, |page: Listed| page.check_runs).await
    }
}

fn check_body(content: &CheckRunContent, annotations: &[FileAnnotation]) -> Value {
    let buttons = content.buttons.iter().map(|button| {
        let (label, description) = button.label_and_description();
        json!({ "label": label, "description": description, "identifier": button.identifier() })
    });
    let mut body = json!({
        "name": content.name,
        "status": match content.state {
            CheckRunState::Queued => "queued",
            CheckRunState::Running => "in_progress",
            CheckRunState::Completed(_) => "completed",
        },
        "output": {
            "title": clip(&content.title, TITLE_LIMIT),
            "summary": clip(&content.summary, GITHUB_LIMIT),
        },
        "actions": buttons.collect::<Vec<_>>(),
    });
    if let CheckRunState::Completed(conclusion) = content.state {
        let named = CONCLUSIONS.iter().find(|(known, _)| *known == conclusion);
        body["conclusion"] = json!(named.map_or("failure", |(_, name)| name));
    }
    if let Some(url) = &content.details_url {
        body["details_url"] = json!(url);
    }
    if !annotations.is_empty() {
        body["output"]["annotations"] =
            annotations.iter().take(FileAnnotation::MAX_COUNT).map(annotation_body).collect();
    }
    body
}

fn annotation_body(annotation: &FileAnnotation) -> Value {
    json!({
        "path": annotation.path,
        "start_line": annotation.line.max(1),
        "end_line": annotation.line.max(1),
        "annotation_level": match annotation.level {
            AnnotationLevel::Warning => "warning",
            AnnotationLevel::Failure => "failure",
        },
        "title": clip(&annotation.title, TITLE_LIMIT),
        "message": clip(&annotation.message, MAX_MESSAGE_BYTES),
    })
}
