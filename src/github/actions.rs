//! GitHub Actions: dispatches, runs, their jobs and their artifacts.

use std::{collections::BTreeMap, io::Write, sync::atomic::Ordering, time::Duration};

use http::{Method, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Error, RepoApi, Result, error::found, escape, transport::DownloadSink};
use crate::model::{ArtifactId, CheckRunId, DispatchId, RunId, Sha};

const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(10);

/// Asks a dispatch for its run's id.
const RUN_DETAILS: &str = "return_run_details";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WorkflowRun {
    pub id: RunId,
    pub status: Option<WorkflowRunStatus>,
    pub conclusion: Option<RunConclusion>,
    run_attempt: Option<u32>,
    display_title: Option<String>,
    pub run_started_at: Option<Timestamp>,
    /// The tip of the ref that the run was dispatched on.
    pub head_sha: Option<Sha>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowRunStatus {
    InProgress,
    Completed,
    #[serde(other)]
    NotStarted,
}

/// Of several jobs' conclusions the greatest counts: a failure explains more than a success, and
/// a job that did not run to its end leaves the reports incomplete.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunConclusion {
    Success,
    Failure,
    Cancelled,
    TimedOut,
    Skipped,
    /// Neutral, stale and the like: nothing was shown either way.
    #[serde(other)]
    Undecided,
}

impl WorkflowRun {
    pub fn attempt(&self) -> u32 {
        self.run_attempt.unwrap_or(1)
    }

    pub fn has_started(&self) -> bool {
        matches!(self.status, Some(WorkflowRunStatus::InProgress | WorkflowRunStatus::Completed))
    }

    pub fn is_completed(&self) -> bool {
        self.status == Some(WorkflowRunStatus::Completed)
    }

    /// The id in the run's title, which the workflow's `run-name` puts there.
    pub fn dispatch_id(&self) -> Option<DispatchId> {
        DispatchId::find_in(self.display_title.as_deref()?)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct RunJob {
    /// A job is a check run too, with the same id.
    pub id: CheckRunId,
    pub name: String,
    pub conclusion: Option<RunConclusion>,
    #[serde(default)]
    pub steps: Vec<RunStep>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct RunStep {
    pub name: String,
    pub conclusion: Option<RunConclusion>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct RunArtifact {
    pub id: ArtifactId,
    pub name: String,
    #[serde(default)]
    pub size_in_bytes: u64,
    #[serde(default)]
    pub expired: bool,
    /// `sha256:` and the digest of the download. Older Enterprise Servers give none.
    pub digest: Option<String>,
    pub created_at: Option<Timestamp>,
}

#[derive(Clone, Deserialize)]
struct RunList {
    workflow_runs: Vec<WorkflowRun>,
}

impl RepoApi {
    /// The new run's id, unless the server is too old to tell.
    pub async fn dispatch(
        &self,
        workflow: &str,
        git_ref: &str,
        inputs: &BTreeMap<String, String>,
    ) -> Result<Option<RunId>> {
        #[derive(Deserialize)]
        struct Dispatched {
            workflow_run_id: RunId,
        }
        let path = self.path(format!("/actions/workflows/{}/dispatches", escape(workflow)));
        let plain = json!({ "ref": git_ref, "inputs": inputs });
        let mut detailed = plain.clone();
        detailed[RUN_DETAILS] = true.into();
        let is_refused = &self.github.refuses_run_details;
        let response = if is_refused.load(Ordering::Relaxed) {
            self.post(&path, &plain).await?
        } else {
            match self.post(&path, &detailed).await {
                Err(error) if may_refuse_run_details(&error) => {
                    let response = self.post(&path, &plain).await?;
                    is_refused.store(true, Ordering::Relaxed);
                    response
                }
                other => other?,
            }
        };
        if response.status == StatusCode::NO_CONTENT {
            return Ok(None);
        }
        Ok(Some(response.json::<Dispatched>()?.workflow_run_id))
    }

    pub async fn dispatched_since(
        &self,
        workflow: &str,
        since: Timestamp,
    ) -> Result<Vec<WorkflowRun>> {
        let created = escape(&format!(">={since:.0}"));
        let query = format!("event=workflow_dispatch&created={created}&per_page=100");
        let path = self.path(format!("/actions/workflows/{}/runs?{query}", escape(workflow)));
        self.all(&path, |page: RunList| page.workflow_runs).await
    }

    pub async fn newest_dispatched_runs(&self) -> Result<Vec<WorkflowRun>> {
        let path = self.path("/actions/runs?event=workflow_dispatch&per_page=100");
        Ok(self.get::<RunList>(&path).await?.workflow_runs)
    }

    /// The run's latest attempt.
    pub async fn run(&self, id: RunId) -> Result<WorkflowRun> {
        self.get(&self.path(format!("/actions/runs/{id}"))).await
    }

    pub async fn run_attempt(&self, id: RunId, attempt: u32) -> Result<WorkflowRun> {
        self.get_once(&self.path(format!("/actions/runs/{id}/attempts/{attempt}"))).await
    }

    pub async fn run_jobs(&self, id: RunId, attempt: u32) -> Result<Vec<RunJob>> {
        #[derive(Clone, Deserialize)]
        struct Listed {
            jobs: Vec<RunJob>,
        }
        let path = self.path(format!("/actions/runs/{id}/attempts/{attempt}/jobs?per_page=100"));
        let mut first = self.page::<Listed>(&path).await?;
        if let Some(next) = first.next {
            first.body.jobs.extend(self.all(&next, |page: Listed| page.jobs).await?);
        }
        Ok(first.body.jobs)
    }

    /// The first hundred, which hold the runner's own last words about a job.
    pub async fn annotation_messages(&self, job: CheckRunId) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Annotation {
            message: Option<String>,
        }
        let path = self.path(format!("/check-runs/{job}/annotations?per_page=100"));
        let listed: Vec<Annotation> = self.get_once(&path).await?;
        Ok(listed.into_iter().filter_map(|annotation| annotation.message).collect())
    }

    /// `force` also ends jobs that run `always()`. False if the run cannot be cancelled yet. A run
    /// that has ended or is gone counts as cancelled.
    pub async fn cancel(&self, id: RunId, force: bool) -> Result<bool> {
        let verb = if force { "force-cancel" } else { "cancel" };
        let path = self.path(format!("/actions/runs/{id}/{verb}"));
        match found(self.send(Method::POST, &path, None, None, None).await) {
            // GitHub answers so for a run that has ended, and for one that it has not queued yet.
            Err(error) if error.is(StatusCode::CONFLICT) => {
                Ok(found(self.run(id).await)?.is_none_or(|run| run.is_completed()))
            }
            other => other.map(|_| true),
        }
    }

    pub async fn artifacts(&self, id: RunId) -> Result<Vec<RunArtifact>> {
        #[derive(Deserialize)]
        struct Listed {
            artifacts: Vec<RunArtifact>,
        }
        let path = self.path(format!("/actions/runs/{id}/artifacts?per_page=100"));
        self.all(&path, |page: Listed| page.artifacts).await
    }

    pub async fn download(
        &self,
        id: ArtifactId,
        writer: &mut (dyn Write + Send),
        limit: u64,
    ) -> Result<()> {
        let path = self.path(format!("/actions/artifacts/{id}/zip"));
        let mut sink = DownloadSink { writer, limit, timeout: DOWNLOAD_TIMEOUT };
        self.send(Method::GET, &path, None, None, Some(&mut sink)).await.map(drop)
    }
}

/// Enterprise Server up to 3.20 refuses the key, with 400 or 422, and starts no run.
fn may_refuse_run_details(error: &Error) -> bool {
    let Error::Refused { status, message } = error else { return false };
    let names_a_key = message.contains(RUN_DETAILS) || message.contains("not a permitted key");
    *status == StatusCode::BAD_REQUEST
        || (*status == StatusCode::UNPROCESSABLE_ENTITY && names_a_key)
}
