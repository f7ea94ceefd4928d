//! A policy that has passed validation, with its defaults filled in.

use std::{collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cell, Inputs, Template, cell_values, with_cell};
use crate::model::{CheckId, Filter, Kind, Patterns, RunnerId, Scripts};

#[derive(Debug, Clone)]
pub struct Policy {
    /// In the file's order, except that a check comes after those it needs.
    pub checks: IndexMap<CheckId, Check>,
    pub flags: BTreeMap<String, Patterns>,
    /// Who may `/override` anything but a benchmark regression, which any writer may accept.
    pub override_needs: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Write,
    Admin,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub id: CheckId,
    pub name: String,
    pub on: Triggers,
    pub paths: Filter,
    pub required: bool,
    pub needs: Vec<CheckId>,
    pub forks: Forks,
    pub inputs: IndexMap<String, Input>,
    /// Never empty.
    pub cells: Vec<Cell>,
    /// Always there for a check with `run`.
    pub runner: Option<Runner>,
    pub timeout: Duration,
    pub work: Work,
    pub kind: Kind,
}

impl Check {
    /// The name of a cell's check run.
    pub fn cell_name(&self, cell: &Cell) -> String {
        with_cell(&self.name, &cell_values(cell))
    }

    pub fn default_inputs(&self) -> Inputs {
        self.inputs.iter().map(|(name, input)| (name.clone(), input.default.clone())).collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Triggers {
    /// Covers the merge queue too.
    pub pull_request: Option<PullRequestTrigger>,
    pub push: Option<Filter>,
    pub command: bool,
    pub manual: bool,
    /// In UTC.
    pub schedule: Vec<croner::Cron>,
}

#[derive(Debug, Clone)]
pub struct PullRequestTrigger {
    pub branches: Filter,
    pub drafts: bool,
}

/// Whether a fork's code may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Forks {
    /// Once a writer has approved the exact commit.
    Approve,
    Run,
    Never,
}

#[derive(Debug, Clone)]
pub struct Input {
    /// Empty if the policy gives none.
    pub default: String,
    pub description: Option<String>,
    /// The allowed values; any if empty.
    pub options: Vec<String>,
    /// Anchored at both ends.
    pub pattern: Option<Regex>,
}

/// How long a job waits for a runner unless the policy says otherwise. GitHub gives up after 24 h.
pub const DEFAULT_QUEUE_TIMEOUT: Duration = Duration::from_hours(12);

#[derive(Debug, Clone)]
pub struct Runner {
    pub id: RunnerId,
    pub group: Option<Template>,
    pub labels: Vec<Template>,
    pub max_parallel: Option<u32>,
    pub queue_timeout: Duration,
}

#[derive(Debug, Clone)]
pub enum Work {
    /// `proofgate exec` runs the check's scripts.
    Exec(Exec),
    /// A team's own workflow does the work.
    Workflow(Workflow),
}

#[derive(Debug, Clone)]
pub struct Exec {
    pub scripts: Scripts,
    pub env: BTreeMap<String, Template>,
    pub container: Option<ContainerTemplate>,
    /// A file name under `.github/workflows`.
    pub job_workflow: String,
}

#[derive(Debug, Clone)]
pub struct ContainerTemplate {
    pub image: Template,
    pub options: Option<Template>,
}

#[derive(Debug, Clone)]
pub struct Workflow {
    /// A file name under `.github/workflows`.
    pub file: String,
    /// The branch or tag whose copy runs; the default branch without one.
    pub git_ref: Option<Template>,
    /// The job whose conclusion counts; the whole run's without one.
    pub job: Option<Template>,
    pub inputs: BTreeMap<String, Template>,
}
