//! A policy that has passed validation, with its defaults filled in.

use std::{collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{InputValues, MatrixCell, TextTemplate, cell_values, with_cell};
use crate::model::{CheckId, CheckKind, CheckScripts, PatternFilter, Patterns, RunnerId};

#[derive(Debug, Clone)]
pub struct Policy {
    /// In the file's order, except that a check comes after those it needs.
    pub checks: IndexMap<CheckId, Check>,
    pub flags: BTreeMap<String, Patterns>,
    /// Who may `/override` anything but a benchmark regression, which any writer may accept.
    pub override_needs: RepoRole,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename = "Role", rename_all = "snake_case")]
pub enum RepoRole {
    Write,
    Admin,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub id: CheckId,
    pub name: String,
    pub on: CheckTriggers,
    pub paths: PatternFilter,
    pub required: bool,
    pub needs: Vec<CheckId>,
    pub forks: ForkPolicy,
    pub inputs: IndexMap<String, InputDefinition>,
    /// There is at least one cell.
    pub cells: Vec<MatrixCell>,
    pub check_runs: CheckRunLayout,
    /// A check with `run` always has a runner.
    pub runner: Option<RunnerDefinition>,
    pub timeout: Duration,
    pub work: CheckWork,
    pub kind: CheckKind,
}

/// How the cells of a matrix are reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename = "CheckRuns", rename_all = "kebab-case")]
pub enum CheckRunLayout {
    /// A check run for each cell.
    PerCell,
    /// One check run, with a table of the cells.
    One,
}

impl Check {
    pub fn check_run_names(&self) -> Vec<String> {
        match self.check_runs {
            CheckRunLayout::PerCell => self.cells.iter().map(|cell| self.cell_name(cell)).collect(),
            CheckRunLayout::One => vec![self.name.clone()],
        }
    }
    /// The name of a cell's check run.
    pub fn cell_name(&self, cell: &MatrixCell) -> String {
        with_cell(&self.name, &cell_values(cell))
    }

    pub fn default_inputs(&self) -> InputValues {
        self.inputs.iter().map(|(name, input)| (name.clone(), input.default.clone())).collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct CheckTriggers {
    /// This trigger covers the merge queue too.
    pub pull_request: Option<PullRequestTrigger>,
    pub push: Option<PatternFilter>,
    pub command: bool,
    pub manual: bool,
    /// The times are in UTC.
    pub schedule: Vec<croner::Cron>,
}

#[derive(Debug, Clone)]
pub struct PullRequestTrigger {
    pub branches: PatternFilter,
    pub drafts: bool,
}

/// Whether a fork's code may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename = "Forks", rename_all = "snake_case")]
pub enum ForkPolicy {
    /// Once a writer has approved the exact commit.
    Approve,
    Run,
    Never,
}

#[derive(Debug, Clone)]
pub struct InputDefinition {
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
pub struct RunnerDefinition {
    pub id: RunnerId,
    pub group: Option<TextTemplate>,
    pub labels: Vec<TextTemplate>,
    pub max_parallel: Option<u32>,
    pub queue_timeout: Duration,
}

#[derive(Debug, Clone)]
pub enum CheckWork {
    /// `proofgate exec` runs the check's scripts.
    Exec(ScriptWork),
    /// A team's own workflow does the work.
    Workflow(TeamWorkflow),
}

#[derive(Debug, Clone)]
pub struct ScriptWork {
    pub scripts: CheckScripts,
    pub env: BTreeMap<String, TextTemplate>,
    pub container: Option<ContainerTemplate>,
    /// A file name under `.github/workflows`.
    pub job_workflow: String,
}

#[derive(Debug, Clone)]
pub struct ContainerTemplate {
    pub image: TextTemplate,
    pub options: Option<TextTemplate>,
}

#[derive(Debug, Clone)]
pub struct TeamWorkflow {
    /// A file name under `.github/workflows`.
    pub file: String,
    /// The branch or tag whose copy runs; the default branch without one.
    pub git_ref: Option<TextTemplate>,
    /// The job whose conclusion counts; the whole run's without one.
    pub job: Option<TextTemplate>,
    pub inputs: BTreeMap<String, TextTemplate>,
}
