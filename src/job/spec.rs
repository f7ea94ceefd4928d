//! What is sent to GitHub Actions for a cell.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{JobContext, job_for};
use crate::{
    model::{Container, Digest, DispatchId, EventName, RunsOn, Sha, json},
    policy::{Check, CheckWork, InputValues, MatrixCell, TemplatePiece, TextTemplate},
    protocol,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JobSpec {
    pub id: DispatchId,
    /// A file name under `.github/workflows`.
    pub workflow: String,
    /// The default branch without one.
    pub git_ref: Option<String>,
    pub runs_on: RunsOn,
    pub payload: JobWork,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobWork {
    Exec { job: Box<protocol::ExecJob>, container: Option<Container> },
    Workflow { inputs: BTreeMap<String, String>, carries_id: bool },
}

impl JobSpec {
    pub fn new(
        check: &Check,
        cell: &MatrixCell,
        inputs: &InputValues,
        occasion: &JobContext,
        id: DispatchId,
    ) -> Self {
        let values = occasion.values(id.as_str(), cell, inputs);
        let fill = |template: &TextTemplate| template.fill(&values);
        let runs_on = check.runner.as_ref().map_or_else(RunsOn::default, |runner| RunsOn {
            group: runner.group.as_ref().map(fill),
            labels: runner.labels.iter().map(fill).collect(),
        });
        let (workflow, git_ref, payload) = match &check.work {
            CheckWork::Exec(exec) => {
                let job = job_for(check, cell, inputs, occasion, id.clone());
                let container = exec.container.as_ref().map(|container| Container {
                    image: fill(&container.image),
                    options: container.options.as_ref().map(fill),
                });
                let payload = JobWork::Exec {
                    job: Box::new(job.expect("a check with scripts has a job")),
                    container: container.filter(|container| !container.image.is_empty()),
                };
                (exec.job_workflow.clone(), None, payload)
            }
            CheckWork::Workflow(workflow) => {
                let given = workflow.inputs.iter();
                let payload = JobWork::Workflow {
                    inputs: given.map(|(name, value)| (name.clone(), fill(value))).collect(),
                    carries_id: workflow
                        .inputs
                        .values()
                        .any(|value| value.uses(&TemplatePiece::Id)),
                };
                (workflow.file.clone(), workflow.git_ref.as_ref().map(fill), payload)
            }
        };
        Self { id, workflow, git_ref, runs_on, payload }
    }

    /// The same for two dispatches that would do the same work.
    pub fn work_digest(
        check: &Check,
        cell: &MatrixCell,
        inputs: &InputValues,
        occasion: &JobContext,
    ) -> Digest {
        let mut dispatch = Self::new(check, cell, inputs, occasion, DispatchId::new(""));
        match &mut dispatch.payload {
            JobWork::Exec { job, .. } => {
                job.event = EventName::Command;
                (job.timeout_seconds, job.runner_timeout_minutes) = (0, 0);
            }
            JobWork::Workflow { .. } => dispatch.runs_on = RunsOn::default(),
        }
        Digest::of(&dispatch)
    }

    /// Names the way that tests are run, leaving aside on which commit and for whom.
    pub fn baseline_key(&self) -> Option<Digest> {
        let JobWork::Exec { job, container } = &self.payload else { return None };
        let protocol::ExecJob { check, scripts, judge, env, inputs, matrix, flags, .. } = &**job;
        let place = (&self.workflow, &self.runs_on, container);
        Some(Digest::of(&(place, check, scripts, judge, env, inputs, matrix, flags)))
    }

    /// Whether the run is told to test this commit. Otherwise it tests the tip of its own branch.
    pub fn names_commit(&self, commit: &Sha) -> bool {
        match &self.payload {
            JobWork::Exec { .. } => true,
            JobWork::Workflow { inputs, .. } => {
                inputs.values().any(|value| value.contains(commit.as_str()))
            }
        }
    }

    /// Whether its run can be found again by its title.
    pub fn is_identifiable(&self) -> bool {
        !matches!(self.payload, JobWork::Workflow { carries_id: false, .. })
    }

    pub fn inputs(&self) -> BTreeMap<String, String> {
        match &self.payload {
            JobWork::Workflow { inputs, .. } => inputs.clone(),
            JobWork::Exec { job, container } => {
                let runs_on = match self.runs_on.group {
                    Some(_) => json::compact(&self.runs_on),
                    None => json::compact(&self.runs_on.labels),
                };
                BTreeMap::from([
                    ("id".into(), self.id.to_string()),
                    ("runs-on".into(), runs_on),
                    (
                        "container".into(),
                        container.as_ref().map_or_else(String::new, json::compact),
                    ),
                    ("job".into(), json::compact(job)),
                ])
            }
        }
    }
}
