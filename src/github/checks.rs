//! Check runs.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{RepoApi, Result, escape};
use crate::{
    check_run::{CheckConclusion, CheckRunContent, CheckRunState, FileAnnotation},
    model::{AppId, CheckRunId, Sha},
    render::markdown::{GITHUB_LIMIT, TITLE_LIMIT, clip},
};

const MAX_MESSAGE_BYTES: usize = 8_000;

#[derive(Debug, Clone, Deserialize)]
pub struct CheckRun {
    pub id: CheckRunId,
    #[serde(default)]
    pub name: String,
    conclusion: Option<String>,
    pub external_id: Option<String>,
    status: Option<String>,
    output: Option<Output>,
}

#[derive(Debug, Clone, Deserialize)]
struct Output {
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
        let conclusion = serde_json::from_value(json!(self.conclusion));
        CheckRunState::Completed(conclusion.unwrap_or(CheckConclusion::Failure))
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
        view: &CheckRunContent,
    ) -> Result<CheckRunId> {
        let mut body = check_body(view, &view.annotations);
        body["head_sha"] = json!(commit);
        body["external_id"] = json!(external_id);
        Ok(self.post(&self.path("/check-runs"), &body).await?.json::<CheckRun>()?.id)
    }

    /// `annotations` are added to those that the run has.
    pub async fn update_check(
        &self,
        id: CheckRunId,
        view: &CheckRunContent,
        annotations: &[FileAnnotation],
    ) -> Result<()> {
        let body = check_body(view, annotations);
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

    /// Those that newer ones have replaced too.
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

fn check_body(view: &CheckRunContent, annotations: &[FileAnnotation]) -> Value {
    let buttons = view.buttons.iter().map(|button| {
        let (label, description) = button.label_and_description();
        json!({ "label": label, "description": description, "identifier": button.identifier() })
    });
    let mut body = json!({
        "name": view.name,
        "status": match view.state {
            CheckRunState::Queued => "queued",
            CheckRunState::Running => "in_progress",
            CheckRunState::Completed(_) => "completed",
        },
        "output": {
            "title": clip(&view.title, TITLE_LIMIT),
            "summary": clip(&view.summary, GITHUB_LIMIT),
        },
        "actions": buttons.collect::<Vec<_>>(),
    });
    if let CheckRunState::Completed(conclusion) = view.state {
        body["conclusion"] = json!(conclusion);
    }
    if let Some(url) = &view.details_url {
        body["details_url"] = json!(url);
    }
    if !annotations.is_empty() {
        body["output"]["annotations"] =
            annotations.iter().take(FileAnnotation::MAX_COUNT).map(note).collect();
    }
    body
}

fn note(annotation: &FileAnnotation) -> Value {
    json!({
        "path": annotation.path,
        "start_line": annotation.line.max(1),
        "end_line": annotation.line.max(1),
        "annotation_level": annotation.level,
        "title": clip(&annotation.title, TITLE_LIMIT),
        "message": clip(&annotation.message, MAX_MESSAGE_BYTES),
    })
}
