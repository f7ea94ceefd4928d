//! What is sent to GitHub Actions for a cell.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Occasion, job_for};
use crate::{
    model::{Container, Digest, DispatchId, Event, RunsOn, Sha, json},
    policy::{Cell, Check, Inputs, Piece, Template, Work},
    protocol,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    pub id: DispatchId,
    /// A file name under `.github/workflows`.
    pub workflow: String,
    /// The default branch without one.
    pub git_ref: Option<String>,
    pub runs_on: RunsOn,
    pub payload: Payload,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    Exec { job: Box<protocol::Job>, container: Option<Container> },
    Workflow { inputs: BTreeMap<String, String>, carries_id: bool },
}

impl Dispatch {
    pub fn new(
        check: &Check,
        cell: &Cell,
        inputs: &Inputs,
        occasion: &Occasion,
        id: DispatchId,
    ) -> Self {
        let values = occasion.values(id.as_str(), cell, inputs);
        let fill = |template: &Template| template.fill(&values);
        let runs_on = check.runner.as_ref().map_or_else(RunsOn::default, |runner| RunsOn {
            group: runner.group.as_ref().map(fill),
            labels: runner.labels.iter().map(fill).collect(),
        });
        let (workflow, git_ref, payload) = match &check.work {
            Work::Exec(exec) => {
                let job = job_for(check, cell, inputs, occasion, id.clone());
                let container = exec.container.as_ref().map(|container| Container {
                    image: fill(&container.image),
                    options: container.options.as_ref().map(fill),
                });
                let payload = Payload::Exec {
                    job: Box::new(job.expect("a check with scripts has a job")),
                    container: container.filter(|container| !container.image.is_empty()),
                };
                (exec.job_workflow.clone(), None, payload)
            }
            Work::Workflow(workflow) => {
                let given = workflow.inputs.iter();
                let payload = Payload::Workflow {
                    inputs: given.map(|(name, value)| (name.clone(), fill(value))).collect(),
                    carries_id: workflow.inputs.values().any(|value| value.uses(&Piece::Id)),
                };
                (workflow.file.clone(), workflow.git_ref.as_ref().map(fill), payload)
            }
        };
        Self { id, workflow, git_ref, runs_on, payload }
    }

    /// The same for two dispatches that would do the same work.
    pub(super) fn work_digest(
        check: &Check,
        cell: &Cell,
        inputs: &Inputs,
        occasion: &Occasion,
    ) -> Digest {
        let mut dispatch = Self::new(check, cell, inputs, occasion, DispatchId::new(""));
        match &mut dispatch.payload {
            Payload::Exec { job, .. } => {
                job.event = Event::Command;
                (job.timeout_seconds, job.runner_timeout_minutes) = (0, 0);
            }
            Payload::Workflow { .. } => dispatch.runs_on = RunsOn::default(),
        }
        Digest::of(&dispatch)
    }

    /// Names the way that tests are run, leaving aside on which commit and for whom.
    pub fn baseline_key(&self) -> Option<Digest> {
        let Payload::Exec { job, container } = &self.payload else { return None };
        let protocol::Job { check, scripts, judge, env, inputs, matrix, flags, .. } = &**job;
        let place = (&self.workflow, &self.runs_on, container);
        Some(Digest::of(&(place, check, scripts, judge, env, inputs, matrix, flags)))
    }

    /// Whether the run is told to test this commit. Otherwise it tests the tip of its own branch.
    pub fn names_commit(&self, commit: &Sha) -> bool {
        match &self.payload {
            Payload::Exec { .. } => true,
            Payload::Workflow { inputs, .. } => {
                inputs.values().any(|value| value.contains(commit.as_str()))
            }
        }
    }

    /// Whether its run can be found again by its title.
    pub fn is_identifiable(&self) -> bool {
        !matches!(self.payload, Payload::Workflow { carries_id: false, .. })
    }

    pub fn inputs(&self) -> BTreeMap<String, String> {
        match &self.payload {
            Payload::Workflow { inputs, .. } => inputs.clone(),
            Payload::Exec { job, container } => {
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
